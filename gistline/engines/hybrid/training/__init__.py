"""Trains the hybrid engine from recordings and their transcripts, with no pretrained recogniser.

`command` reads a `plan`, and `recipe` carries it out. Speech comes from `recordings` and `synthesis`, varied by
`augmentation`. `embedded_training` alternates between fitting each `perceptron` and realigning the frames' `labels`.
Text goes through `spelling` into a `language` model, which `compiler` joins with the `lexicon` into the search graph.
`tuning` chooses the search's weights on held-out speech.
"""
