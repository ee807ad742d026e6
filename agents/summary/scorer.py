"""A small network that says, for each token, how much of a key fact it is and whether it names the caller.

The first layer reads a token's features. The second reads the first's output for the token, its two neighbours on
each side, its sentence and the whole message.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.shared.encoder import Vectors

_OFFSETS = (-2, -1, 0, 1, 2)
VIEWS = len(_OFFSETS) + 2


class Scores(NamedTuple):
    """One value a token, from 0 to 1."""

    fact: Vectors
    context: Vectors
    """The chance that its clause holds a key fact."""
    name: Vectors
    organisation: Vectors


class Layers(NamedTuple):
    token: Vectors
    token_bias: Vectors
    context: Vectors
    context_bias: Vectors
    output: Vectors
    output_bias: Vectors


def _means(rows: Vectors, groups: Sequence[int]) -> Vectors:
    """Replace each row by the mean of its group. Groups are numbered from 0, in order."""
    sizes = np.bincount(groups)
    sums = np.add.reduceat(rows, np.cumsum(sizes) - sizes)
    means: Vectors = np.repeat(sums / sizes[:, None].astype(np.float32), sizes, axis=0)
    return means


def _shifted(rows: Vectors, offset: int) -> Vectors:
    reach = max(_OFFSETS)
    padded = np.zeros((len(rows) + 2 * reach, rows.shape[1]), np.float32)
    padded[reach:-reach] = rows
    return padded[reach + offset : reach + offset + len(rows)]


def gather(hidden: Vectors, sentences: Sequence[int]) -> Vectors:
    """Set each token's `VIEWS` side by side."""
    near = [_shifted(hidden, offset) for offset in _OFFSETS]
    return np.hstack([*near, _means(hidden, sentences), np.broadcast_to(hidden.mean(axis=0), hidden.shape)])


def scatter(gradient: Vectors, sentences: Sequence[int]) -> Vectors:
    """The transpose of `gather`, for training."""
    *near, sentence, message = np.hsplit(gradient, VIEWS)
    total: Vectors = _means(sentence, sentences) + message.mean(axis=0)
    for offset, view in zip(_OFFSETS, near, strict=True):
        total += _shifted(view, -offset)
    return total


def sigmoid(logits: Vectors) -> Vectors:
    chances: Vectors = (1 + np.tanh(logits / 2)) / 2
    return chances


def score(layers: Layers, features: Vectors, sentences: Sequence[int]) -> Scores:
    hidden = np.maximum(features @ layers.token + layers.token_bias, 0)
    hidden = np.maximum(gather(hidden, sentences) @ layers.context + layers.context_bias, 0)
    return Scores(*sigmoid(hidden @ layers.output + layers.output_bias).T)
