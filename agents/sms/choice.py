"""Chooses the terms of a shortened message, to fit an exact budget."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from schemas.summary import FACT_WORTH, Term

DOUBT = "(?)"
GAP = "..."
_ABBREVIATION_COST = FACT_WORTH * 80 // 1000
_SKIP_COST = FACT_WORTH * 10 // 1000
_FRAGMENT_COST = FACT_WORTH * 600 // 1000
"""For a phrase such as "at 4", which begins no statement of its own."""
_BROKEN_OFF = FACT_WORTH // 2
_STOPS = (".", "!", "?", GAP)
_UNREACHED = -(2**30)


class Pick(NamedTuple):
    """A term that the SMS holds. With no text, it ends some terms that a phrase leaves out."""

    term: int
    text: str
    opens: bool = False
    """It starts a phrase."""


class _Step(NamedTuple):
    source: int
    size: int
    gain: int
    pick: Pick | None = None


def shown(term: Term, text: str | None = None) -> str:
    return (text or term.text) + DOUBT * term.doubtful


def _stop(term: Term) -> str:
    """What follows a phrase that ends with the term. A statement that is broken off must not look finished."""
    if term.mark in ("?", "!"):
        return term.mark
    return GAP if (term.closing or 0) >= _BROKEN_OFF else "."


def _forms(index: int, term: Term, measure: Callable[[str], int]) -> Iterator[tuple[Pick, int, int]]:
    """Each way for a phrase to get past the term, with the room that it takes and its worth."""
    if term.skip:
        yield Pick(index + term.skip - 1, ""), 0, -_SKIP_COST
    if term.worth is None:
        return
    size = measure(shown(term) + term.mark) + 1
    yield Pick(index, term.text), size, term.worth
    if term.short:
        yield Pick(index, term.short), size - measure(term.text) + measure(term.short), term.worth - _ABBREVIATION_COST


class PhraseChooser:
    """Finds the phrases of greatest worth, less the costs of their cuts, for every budget up to a limit at once.

    It is a knapsack over a graph. Before each term the text is either inside a phrase or outside any. A state holds
    the best score for each length, so the work is terms x budget.
    """

    def __init__(self, terms: Sequence[Term], limit: int, measure: Callable[[str], int]) -> None:
        self._limit = limit
        self._scores = [np.zeros(limit + 1, np.int32)]
        self._steps: list[list[_Step]] = [[]]
        outside, inside = 0, None
        ending_at: defaultdict[int, list[_Step]] = defaultdict(list)
        for index, term in enumerate(terms):
            for pick, size, worth in _forms(index, term, measure):
                if inside is not None:
                    ending_at[pick.term].append(_Step(inside, size, worth, pick))
                if term.opening is not None:
                    gain = worth - term.opening - _FRAGMENT_COST * (not term.onset)
                    ending_at[pick.term].append(_Step(outside, size, gain, pick._replace(opens=True)))
            inside = self._state(ending_at.pop(index, []))
            if inside is not None and term.closing is not None:
                closed = _Step(inside, max(len(_stop(term)) - measure(term.mark), 0), -term.closing)
                outside = self._state([_Step(outside, 0, 0), closed]) or outside
        self._last = outside

    def _state(self, steps: list[_Step]) -> int | None:
        steps = [step for step in steps if step.size <= self._limit]
        if not steps:
            return None
        scores = np.full(self._limit + 1, _UNREACHED, np.int32)
        for source, size, gain, _ in steps:
            reached = scores[size:]
            np.maximum(reached, self._scores[source][: len(reached)] + gain, out=reached)
        self._scores.append(scores)
        self._steps.append(steps)
        return len(self._scores) - 1

    def score(self, budget: int) -> int:
        return int(self._scores[self._last][min(budget, self._limit)]) if budget >= 0 else _UNREACHED

    def choose(self, budget: int) -> list[Pick]:
        """The best picks whose text, with a stop and a space after each phrase, is no longer than the budget."""
        picks, state, room = [], self._last, min(budget, self._limit)
        while state and room >= 0:
            best = self._scores[state][room]
            step = next(
                s
                for s in self._steps[state]
                if s.size <= room and self._scores[s.source][room - s.size] + s.gain == best
            )
            if step.pick:
                picks.append(step.pick)
            state, room = step.source, room - step.size
        return picks[::-1]


def drop_words(terms: Sequence[Term], budget: int, measure: Callable[[str], int]) -> list[Pick]:
    """The first paper's method: abbreviate, then drop the lowest-scoring words until the rest fits."""
    picks = {at: Pick(at, term.short or term.text) for at, term in enumerate(terms) if term.worth is not None}
    sizes = {at: measure(shown(terms[at], pick.text)) + 1 for at, pick in picks.items()}
    excess = sum(sizes.values()) - 1 - budget
    for at in sorted(picks, key=lambda at: (terms[at].worth, -at)):
        if excess <= 0:
            break
        excess -= sizes[at]
        del picks[at]
    return list(picks.values())


def _capitalised(word: str) -> str:
    return word[0].upper() + word[1:] if word.islower() and word[0].isascii() and "@" not in word else word


def _mark_after_omission(terms: Sequence[Term], last: int, mark: str) -> str:
    """The punctuation in place of terms that were left out. An aside takes its own commas with it."""
    if terms[last].mark in (",", ";", ":") and mark not in _STOPS:
        return "," if last + 1 < len(terms) and terms[last + 1].onset and mark else ""
    return mark if mark in _STOPS else terms[last].mark or mark


def write_phrases(terms: Sequence[Term], picks: Sequence[Pick]) -> str:
    """Join picks as sentences. Something was left out, so the text holds "..." at a gap, or else at its end."""
    text = mark = stop = ""
    for pick, following in zip_longest(picks, picks[1:]):
        term = terms[pick.term]
        mark = stop if pick.opens else mark
        if pick.text:
            ends = not term.mark and (following is None or following.opens)
            word = shown(term, pick.text.removesuffix("'s") if ends else pick.text)  # "The van['s broken]".
            word = _capitalised(word) if not text or mark in _STOPS else word
            text += f"{mark} {word}" if text else word
            mark, stop = term.mark, _stop(term)
        else:
            mark = _mark_after_omission(terms, pick.term, mark)
            stop = mark if mark in _STOPS else _stop(term) if term.mark else stop
    if not text:
        return ""
    return text + (stop if GAP in text else "?" * (stop == "?") + GAP)
