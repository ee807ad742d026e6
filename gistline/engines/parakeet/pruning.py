"""Which units of the transducer are left out. `make pruning` writes the list.

A unit is an input of a block's last product: a feed-forward neuron, a convolution channel, or one value of an
attention head. One that is left out is held at its mean, which joins that product's bias.
"""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

LIST = Path(__file__).with_name("pruned") / "transducer.npz"

Pruning = Mapping[str, NDArray[Any]]
"""By a block's name, such as `0.conv`: the mean of each unit that is left out, and NaN for each that is kept."""


def shipped() -> Pruning:
    with np.load(LIST) as blocks:
        return dict(blocks)


def version() -> str:
    """Changes whenever the shipped list does."""
    return hashlib.sha256(LIST.read_bytes()).hexdigest()[:8]


def kept(means: NDArray[Any]) -> NDArray[Any]:
    """The places of a block's units that stay in the graph."""
    return np.flatnonzero(np.isnan(means))


def with_units_held(weight: NDArray[Any], bias: NDArray[Any], means: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """A block's last product, for the kept units alone."""
    return weight.take(kept(means), axis=1), bias + weight @ np.nan_to_num(means).astype(np.float32)
