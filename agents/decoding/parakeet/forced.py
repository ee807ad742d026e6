"""Forces the transducer through a given text, and gives its likelihood: the forward algorithm, over every timing."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agents.decoding.parakeet.transducer import Place, Transducer
from agents.shared.signals import Floats

_REACH = 4
"""Frames that are searched beyond those where a token is likely to start. It is the longest duration too."""
_LEAST_SHARE = 0.01
"""A frame is unlikely to start a token when its chance is below this share of the best frame's."""
_HOPELESS = -4
"""The log of how much less likely the sound may make a text than it was without."""
_TINY = 1e-9


class Forced(NamedTuple):
    """All chances are logarithms."""

    heard: list[float]
    """Of each token, given the sound and the words before."""
    expected: list[float]
    """Of each token, given only the words before: the internal language model (Meng et al., 2021)."""
    best: float
    """Of the likeliest token at each of those steps, summed."""
    name_heard: float
    name_expected: float
    """Of any capital at the start, with and without the sound."""
    finished: float
    """That the word ends after the last token."""
    end: Place
    """Where a search would most likely carry on."""


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return np.asarray(powers)


def _log(chance: float) -> float:
    return math.log(max(chance, 0) + _TINY)


def _advance(arrivals: list[float], low: int, blanks: Floats, emitted: Floats, durations: Floats) -> list[float]:
    """The chance of being at each frame once a token is out. Waiting for it adds to `arrivals`, from `low` on."""
    onward = [0.0] * len(arrivals)
    by_frame = zip(blanks.tolist(), emitted.tolist(), durations.tolist(), strict=True)
    for frame, (waits, emits, shares) in enumerate(by_frame, low):
        here = arrivals[frame]
        for duration, share in enumerate(shares):
            arrivals[frame + (duration or 1)] += here * waits * share
            onward[frame + duration] += here * emits * share
    return onward


def force(model: Transducer, frames: Floats, start: Place, latest: int, tokens: Sequence[int]) -> Forced | None:
    """`latest` is the frame by which the first token is likely to have come. None as soon as the text is hopeless."""
    pieces, (low, prediction, state), high = model.pieces, start, latest
    arrivals = [0.0] * (len(frames) + _REACH + 1)
    arrivals[low] = 1
    heard: list[float] = []
    expected: list[float] = []
    best = name_heard = name_expected = 0.0
    for token in [*tokens, None]:
        low, high = min(low, len(frames) - 1), min(high + _REACH, len(frames))
        place = Place(arrivals.index(max(arrivals)), prediction, state)
        rows = np.concatenate([frames[low:high], np.zeros_like(frames[:1])])  # The last row has no sound.
        [logits] = model.joint(frame=rows, prediction=prediction.repeat(len(rows), axis=0))
        chances, durations = _softmax(logits[:-1, : pieces.blank + 1]), _softmax(logits[:-1, pieces.blank + 1 :])
        emitted = chances[:, :-1] @ pieces.continuing if token is None else chances[:, token]
        onward = _advance(arrivals, low, chances[:, -1], emitted, durations)
        total = sum(onward)
        if token is None:
            break
        by_sound = (np.array(arrivals[low:high], np.float32) @ chances)[:-1]
        by_text = _softmax(logits[-1, : pieces.blank])
        if not heard:
            name_heard, name_expected = _log(float(by_sound @ pieces.naming)), _log(float(by_text @ pieces.naming))
        heard.append(_log(total))
        expected.append(_log(by_text[token]))
        best += _log(by_sound.max())
        if not total or sum(heard) - sum(expected) < _HOPELESS:
            return None
        arrivals = [chance / total for chance in onward]
        least = _LEAST_SHARE * max(arrivals)
        likely = [frame for frame in range(low, high + _REACH) if arrivals[frame] >= least]
        low, high = likely[0], likely[-1]
        prediction, state = model.predictor(token=np.array([token]), state=state)
    return Forced(heard, expected, best, name_heard, name_expected, _log(1 - total), place) if heard else None
