"""The hybrid recogniser: perceptrons give phone posteriors, and a beam search over phone HMMs finds the words.

`agent` feeds each window to `acoustics`, which scores the classes of `phones`, and then to `search`. `recogniser` holds
a trained model, and gives the best path's words their times and confidence by `alignment`.
"""
