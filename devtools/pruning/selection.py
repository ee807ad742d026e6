"""Keeps the units that do most for their arithmetic, up to a share of the encoder's."""

from collections.abc import Mapping

import numpy as np

from agents.shared.signals import Floats
from devtools.pruning.importance import Scores
from gistline.engines.parakeet.conformer import BLOCKS
from gistline.engines.parakeet.pruning import Pruning

_LAYERS = 24
_GROUP = 32
"""Neurons and channels are kept in multiples of this, which the kernels work in."""
_HEAD = 128
_SHAPES = {"feed_forward1": (4096, 2), "self_attn": (1024, 4), "conv": (1024, 3), "feed_forward2": (4096, 2)}
"""A block's units, and the rows and columns of weights that each has."""
_HEAD_COHERENCE = 2
"""A head's values err together, so the sum of their own scores understates the head's."""
_TRUST = 0.7
"""The power of a unit's variance. Many neurons fire for only a few words, so calibration understates the quiet."""
_EARLY_HARM, _EARLY_DECAY = 4, 0.6
"""Gradients understate the harm of pruning the first layers: the first three do about three times what they predict."""


def blended(scores: Mapping[str, Scores], shares: Mapping[str, float]) -> tuple[Floats, Floats]:
    """Each unit's mean and importance over a mix of kinds of speech."""

    def mix(values: list[Floats]) -> Floats:
        return np.average(values, axis=0, weights=list(shares.values()))

    kinds = [scores[name] for name in shares]
    mean = mix([kind.mean for kind in kinds])
    variance = mix([kind.variance + (kind.mean - mean) ** 2 for kind in kinds])
    return mean, variance**_TRUST * mix([kind.sensitivity for kind in kinds])


def select(mean: Floats, importance: Floats, share: float) -> Pruning:
    """Keep at most this share of the weights, and something of each block. Other units are held at their means."""
    blocks = {f"{layer}.{name}": _SHAPES[name] for layer in range(_LAYERS) for name in BLOCKS}
    ends = np.cumsum([units for units, _ in blocks.values()])[:-1]
    pruning = dict(zip(blocks, np.split(mean.astype(np.float16), ends), strict=True))
    groups = []
    for (name, (units, cost)), scores in zip(blocks.items(), np.split(importance, ends), strict=True):
        if name.endswith("self_attn"):
            members, scores = np.arange(units).reshape(-1, _HEAD), scores * _HEAD_COHERENCE
        else:
            members = np.argsort(-scores, kind="stable").reshape(-1, _GROUP)
        worth = scores[members].mean(axis=1) / cost * (1 + _EARLY_HARM * _EARLY_DECAY ** int(name.partition(".")[0]))
        worth[worth.argmax()] = np.inf
        groups += [(each, name, group, cost * len(group)) for each, group in zip(worth, members, strict=True)]
    left = share * sum(cost for *_, cost in groups)
    for _, name, group, cost in sorted(groups, key=lambda group: -group[0]):
        if (left := left - cost) < 0:
            break
        pruning[name][group] = np.nan
    return pruning
