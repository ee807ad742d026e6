"""Joins windows for an engine whose search carries on across them, and so has no overlap to merge."""

import math

import msgspec

from agents.confidence.calibration import Calibration
from agents.shared.spoken_numbers import digit_runs
from schemas.audio import RATE, Heard, Hypothesis

_DICTATED_DIGITS = 3


def revise(calibration: Calibration, words: list[Heard], later: Hypothesis) -> list[Heard]:
    """The hypothesis replaces every word from its `context_start` on. A dictated number is judged as a whole."""
    kept = [word for word in words if word.start < later.context_start / RATE]
    words = [msgspec.structs.replace(word, settled=None) for word in kept + later.words]
    for run in digit_runs([word.text for word in words]):
        if len(run.digits) >= _DICTATED_DIGITS:
            number = words[run.start : run.end]
            all_right = math.prod(calibration.word(word).confidence for word in number)
            words[run.start : run.end] = [msgspec.structs.replace(word, settled=all_right) for word in number]
    return words
