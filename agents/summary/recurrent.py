"""A small network that reads a message in both directions, and scores each token.

Its two middle layers are quasi-recurrent: the gates come from the input alone, so only a running mean is computed token
by token.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.shared.encoder import Vectors
from agents.summary.scorer import sigmoid


class Weights(NamedTuple):
    """The last row of each matrix is its bias."""

    token: Vectors
    lower: Vectors
    upper: Vectors
    hidden: Vectors
    output: Vectors


class Sweep(NamedTuple):
    """What a quasi-recurrent layer worked out. The last three are `mirrored`."""

    inputs: Vectors
    keep: Vectors
    offer: Vectors
    states: Vectors


class Pass(NamedTuple):
    """The scores, with each layer's work for training to go back through."""

    token: Vectors
    lower: Sweep
    upper: Sweep
    joined: Vectors
    hidden: Vectors
    chances: Vectors


def linear(rows: Vectors, matrix: Vectors) -> Vectors:
    product: Vectors = rows @ matrix[:-1] + matrix[-1]
    return product


def mirrored(rows: Vectors) -> Vectors:
    """Turn the second half of the columns upside down: those read the message from its end."""
    half = rows.shape[1] // 2
    return np.hstack([rows[:, :half], rows[::-1, half:]])


def scan(keep: Vectors, added: Vectors) -> Vectors:
    """Each row is what was added, plus what is kept of the row before."""
    states = added.copy()
    for share, before, state in zip(keep[1:], states, states[1:], strict=False):
        state += share * before
    return states


def _sweep(rows: Vectors, matrix: Vectors) -> Sweep:
    edge = np.zeros_like(rows[:1])
    inputs = np.hstack([np.vstack([edge, rows[:-1]]), rows, np.vstack([rows[1:], edge])])
    gates, offers = np.hsplit(linear(inputs, matrix), 2)
    keep, offer = mirrored(sigmoid(gates)), mirrored(np.tanh(offers))
    return Sweep(inputs, keep, offer, scan(keep, (1 - keep) * offer))


def forward(weights: Weights, features: Vectors, dropout: Callable[[Vectors], Vectors] = np.asarray) -> Pass:
    token = dropout(np.maximum(linear(features, weights.token), 0))
    lower = _sweep(token, weights.lower)
    upper = _sweep(dropout(mirrored(lower.states)), weights.upper)
    joined = np.hstack([token, dropout(mirrored(upper.states))])
    hidden = dropout(np.maximum(linear(joined, weights.hidden), 0))
    return Pass(token, lower, upper, joined, hidden, sigmoid(linear(hidden, weights.output)))
