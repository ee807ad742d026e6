"""Keeps card numbers out of the hypotheses, although one number may be spread over several windows."""

import math
from collections.abc import Callable

from msgspec.structs import replace

from agents.agent import OutputFilter
from agents.shared.cards import Secret, find_secrets, masked_word, undecided_from
from agents.shared.spoken_numbers import is_number_word
from schemas.audio import RATE, Heard, Hypothesis
from schemas.record import Record

_DRIFT = 0.25
"""Seconds by which two windows may disagree about the time of one word."""


def _without(hypothesis: Hypothesis, secret: Secret, joined: list[Heard]) -> Hypothesis:
    """Drop whatever this window heard while the secret was said. If it heard the secret's end, put the mask there."""
    start, end, mask = joined[secret.start].start, joined[secret.end - 1].end, masked_word(joined, secret)
    # This window may have heard digits that the joined words lack, anywhere between the secret's two neighbours.
    digits_from = min(start - _DRIFT, joined[secret.start - 1].end if secret.start else 0)
    digits_to = max(end + _DRIFT, joined[secret.end].start if secret.end < len(joined) else math.inf)

    def is_part(word: Heard) -> bool:
        middle = (word.start + word.end) / 2
        return digits_from <= middle <= digits_to if is_number_word(word.text) else start <= middle <= end

    words = [word for word in hypothesis.words if not is_part(word)]
    if hypothesis.context_start / RATE <= mask.start < hypothesis.window.end / RATE:
        words.insert(sum(word.start < mask.start for word in words), mask)
    return replace(hypothesis, words=words)


class CardFilter(OutputFilter):
    """Joins the windows as the confidence stage will, and holds them back while they end in a possible card number."""

    def __init__(self, join: Callable[[list[Heard], Hypothesis], list[Heard]]) -> None:
        self._join = join
        self._words: list[Heard] = []
        self._held: list[Hypothesis] = []
        self._last_index = -1

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def push(self, record: Record) -> list[Record]:
        if not isinstance(record, Hypothesis):
            return [*self.flush(), record]
        if record.index == 0:
            self._words, self._held = [], []
        elif record.index <= self._last_index:
            return []
        self._last_index = record.index
        self._words = self._join(self._words, record)
        self._held.append(record)
        return [] if undecided_from([word.text for word in self._words]) < len(self._words) else self.flush()

    def flush(self) -> list[Record]:
        released, self._held = self._held, []
        for secret in find_secrets([word.text for word in self._words]) if released else ():
            released = [_without(hypothesis, secret, self._words) for hypothesis in released]
        return list(released)
