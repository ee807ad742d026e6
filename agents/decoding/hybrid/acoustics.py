"""The acoustic model: one perceptron for each stream of features, combined frame by frame."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from agents.shared.signals import Floats

REACH = 4
"""A perceptron sees this many frames on each side of the one that it classifies."""
_BLOCK = 2048


def in_context(frames: Floats) -> Floats:
    """A view with nine frames in each row. The first and last frames stand in for those beyond the ends."""
    padded = np.pad(frames, ((REACH, REACH), (0, 0)), "edge")
    width = frames.shape[1]
    return sliding_window_view(padded.ravel(), (2 * REACH + 1) * width)[::width]


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


class Acoustics(NamedTuple):
    perceptrons: Mapping[str, Callable[[Floats], Floats]]
    """By stream. Each maps rows of `in_context` to log posteriors."""
    log_priors: Floats

    def log_posteriors(self, streams: Mapping[str, Floats]) -> Floats:
        """[frames, phones]: the mean of the streams' log posteriors, made to sum to one again."""
        each = []
        for name, perceptron in self.perceptrons.items():
            rows = in_context(streams[name])
            each.append(np.vstack([perceptron(rows[at : at + _BLOCK].copy()) for at in range(0, len(rows), _BLOCK)]))
        return log_softmax(np.mean(each, axis=0))

    def log_likelihoods(self, log_posteriors: Floats) -> Floats:
        """Scaled likelihoods, the HMMs' emission scores: posteriors divided by priors."""
        return log_posteriors - self.log_priors
