"""Chooses the neurons, channels and attention heads that the transducer's encoder can do without: `make pruning`.

`speech` gathers the calibration speech, `gradients` runs a built encoder under PyTorch, `importance` scores each unit
by how much it sways the decoder, and `selection` keeps the units that do most for their arithmetic.
No weight is trained.
"""
