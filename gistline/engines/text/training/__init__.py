"""Fits models to labelled voicemails, which `examples` reads: what `gistline train` runs.

`tagger` fine-tunes the `network` on `targets`, and alone needs PyTorch. `text` fits the term weights and the
classifiers of `category`, whose scorer is `linear`. `slots` finds key facts in an SMS.
"""
