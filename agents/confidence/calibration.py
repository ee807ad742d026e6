"""Turns an engine's raw evidence for a word into the chance that the word is right."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from schemas.audio import Heard
from schemas.speech import Word

_DOUBTFUL_BELOW = 0.8
_NUMBER_DOUBTFUL_BELOW = 0.9
"""Stricter, since one wrong digit makes the whole number useless."""


class Calibration(NamedTuple):
    """A logistic regression on the evidence. A measure that a word lacks counts as 0; `odds` overrules it."""

    bias: float
    weights: Mapping[str, float]

    def words(self, heard: Sequence[Heard]) -> list[Word]:
        return list(map(self.word, heard))

    def word(self, heard: Heard, doubtful_below: float = _DOUBTFUL_BELOW) -> Word:
        if heard.settled is None:
            odds = self.bias + sum(weight * heard.evidence.get(name, 0) for name, weight in self.weights.items())
            confidence, least = (1 + math.tanh(heard.evidence.get("odds", odds) / 2)) / 2, doubtful_below
        else:
            confidence, least = heard.settled, _NUMBER_DOUBTFUL_BELOW
        return Word(heard.text, round(heard.start, 2), round(heard.end, 2), round(confidence, 4), confidence < least)
