"""Keeps card numbers out of the hypotheses, although one number may be spread over several windows."""

from collections.abc import Callable

from msgspec.structs import replace

from agents.agent import OutputFilter
from agents.shared.cards import find_secrets, masked_word, undecided_from
from agents.shared.spoken_numbers import is_number_word
from schemas.audio import RATE, Heard, Hypothesis
from schemas.record import Record

_DRIFT = 0.25
"""Seconds by which two windows may disagree about the time of one word."""


def _without(hypothesis: Hypothesis, secret: list[Heard], mask: Heard) -> Hypothesis:
    """Drop whatever this window heard while the secret was said. If it heard the secret's end, put the mask there."""

    def is_part(word: Heard) -> bool:
        margin = _DRIFT if is_number_word(word.text) else 0
        return secret[0].start - margin <= (word.start + word.end) / 2 <= secret[-1].end + margin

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
            said, mask = self._words[secret.start : secret.end], masked_word(self._words, secret)
            released = [_without(hypothesis, said, mask) for hypothesis in released]
        return list(released)
