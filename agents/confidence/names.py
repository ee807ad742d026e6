"""Calibrates names by themselves. A rare name is often spelt wrong although the model was fairly sure of each sound."""

import calendar
from collections.abc import Sequence
from typing import NamedTuple

from agents.confidence.calibration import Calibration
from agents.shared.language import is_english
from agents.shared.names import is_title, proper_nouns
from schemas.audio import Heard
from schemas.speech import Word

_DATE_WORDS = frozenset(filter(None, map(str.lower, [*calendar.day_name, *calendar.month_name])))


def are_names(words: Sequence[Heard]) -> list[bool]:
    """The proper nouns, but for titles, days and months. Only in English: in German, every noun has a capital."""
    texts = [word.text for word in words]
    english = is_english(" ".join(texts))
    return [
        english and proper and not is_title(word.text) and word.bare.removesuffix("s") not in _DATE_WORDS
        for word, proper in zip(words, proper_nouns(texts), strict=True)
    ]


class WithNames(NamedTuple):
    """A name that lacks the first measure of `names`, as one in an older record does, counts as an ordinary word."""

    ordinary: Calibration
    names: Calibration
    doubtful_below: float
    """For a name."""

    def words(self, heard: Sequence[Heard]) -> list[Word]:
        needed = next(iter(self.names.weights))
        return [
            self.names.word(word, self.doubtful_below)
            if is_name and needed in word.evidence
            else self.ordinary.word(word)
            for word, is_name in zip(heard, are_names(heard), strict=True)
        ]
