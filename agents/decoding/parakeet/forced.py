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
_TINY = 1e-12


class Forced(NamedTuple):
    """All chances are logarithms."""

    heard: list[float]
    """Of each token, given the sound and the words before; and last, that the word ends there."""
    expected: float
    """Of all the tokens, given only the words before: the internal language model (Meng et al., 2021)."""
    name_heard: float
    name_expected: float
    """Both of those, for any capital at the start."""
    end: Place
    """Where a search would most likely carry on."""


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _log(chance: float) -> float:
    return math.log(chance + _TINY)


def force(model: Transducer, frames: Floats, start: Place, latest: int, tokens: Sequence[int]) -> Forced:
    """`latest` is the frame by which the first token is likely to have come."""
    pieces, (low, prediction, state), high = model.pieces, start, latest
    arrivals = [0.0] * (len(frames) + _REACH + 1)
    arrivals[low] = 1
    heard: list[float] = []
    expected = name_heard = name_expected = 0.0
    for token in [*tokens, None]:
        low, high = min(low, len(frames) - 1), min(high + _REACH, len(frames))
        peak = arrivals.index(max(arrivals))
        rows = np.concatenate([frames[low:high], np.zeros_like(frames[:1])])
        [logits] = model.joint(frame=rows, prediction=prediction.repeat(len(rows), axis=0))
        chances, durations = (_softmax(part) for part in np.split(logits[:-1], [pieces.blank + 1], axis=1))
        by_sound, blanks, by_text = chances[:, :-1], chances[:, -1], _softmax(logits[-1, : pieces.blank])
        emitted = by_sound @ pieces.continuing if token is None else by_sound[:, token]
        onward = [0.0] * len(arrivals)
        for frame, (waits, emits, shares) in enumerate(
            zip(blanks.tolist(), emitted.tolist(), durations.tolist(), strict=True), low
        ):
            here = arrivals[frame]
            for duration, share in enumerate(shares):
                arrivals[frame + max(duration, 1)] += here * waits * share
                onward[frame + duration] += here * emits * share
        total = sum(onward)
        if token is None:
            break
        if not heard:
            name_heard = _log(float(by_sound @ pieces.naming @ arrivals[low:high]))
            name_expected = _log(float(by_text @ pieces.naming))
        heard.append(_log(total))
        expected += _log(by_text[token])
        arrivals = [chance / (total or 1) for chance in onward]
        least = _LEAST_SHARE * max(arrivals)
        likely = [frame for frame in range(low, high + _REACH) if arrivals[frame] >= least]
        low, high = likely[0], likely[-1]
        prediction, state = model.predictor(token=np.array([token]), state=state)
    return Forced(
        [*heard, _log(max(1 - total, 0))], expected, name_heard, name_expected, Place(peak, prediction, state)
    )
