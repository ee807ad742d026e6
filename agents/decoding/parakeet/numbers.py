"""Settles each dictated number by score.

The transducer drops and repeats digits. So the CTC model reads the same stretch, held to number words. If that leaves
doubt, the transducer hears the stretch again, at normal speed and held to the same words. Each string of digits gets
the product of the chances that the models give it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec.structs import replace

from agents.decoding.parakeet.pieces import Reading
from agents.decoding.parakeet.rescoring import Gap, Rescorer
from agents.shared.phones import is_complete
from agents.shared.spoken_numbers import SCALES, VALUES, is_number_word, spoken_digits
from schemas.audio import Heard

Chances = defaultdict[str, float]

_SPOKEN = [*(VALUES.keys() - {"niner", "naught"}), *SCALES, "oh", "o", "double", "triple", "treble"]
_BETWEEN_DIGITS = ["and", "dash", "point", "uh", "um"]
_MARKS = ".,?!"
_LEAST_DIGITS = 3
_MISHEARD_WORDS = 3
_MISHEARD_LETTERS = 5
_MISHEARD_BELOW = -0.15
"""A short word beside a number, with a lower log posterior than this, may be one of its digits."""

_LEAST_FIT = 1e-12
"""Below these odds, the CTC model heard nothing like a number: it may be in another language."""
_AGREED_FROM = 0.9
"""When the CTC model gives the transducer's digits this chance, the transducer does not decode them a second time."""
_SKIPPED_DIGITS = 3
_UNLISTED = 0.02
"""The chance that a search gives to digits that it did not list."""
_FIRST_HEARING = 3
"""The odds that the transducer's first reading adds."""
_WHOLE_NUMBER = 10
"""The odds that the numbering plan gives a string of a possible length: enough to break a near tie, and no more."""
_PAIRED = 0.3
"""The odds of a word such as "seventeen" among single digits, where it is often "seven, two"."""


def _digits(words: list[Heard]) -> str:
    """What readings are compared by. A 1 before ten digits dials the same, and is often the "on" of "call me on"."""
    digits = spoken_digits(f" {' '.join(word.text for word in words)}".replace(" a hundred", " one hundred"))
    return digits.removeprefix("1") if len(digits) == 11 else digits


def _may_be_digit(word: Heard) -> bool:
    unsure = word.evidence.get("posterior", -math.inf) < _MISHEARD_BELOW
    return is_number_word(word.text) or (unsure and word.bare.isalpha() and len(word.bare) <= _MISHEARD_LETTERS)


def _number_spans(words: list[Heard]) -> Iterator[slice]:
    """Runs of number words, across any one other word, and across or up to a few that may be misheard digits."""
    runs: list[list[int]] = []
    for place in (place for place, word in enumerate(words) if is_number_word(word.text)):
        between = words[runs[-1][1] : place] if runs else []
        lone = len(between) == 1 and between[0].bare.isalpha()
        if runs and (lone or (len(between) <= _MISHEARD_WORDS and all(map(_may_be_digit, between)))):
            runs[-1][1] = place + 1
        else:
            runs.append([place, place + 1])
    done = 0
    for first, last in runs:
        if len(_digits(words[first:last])) >= _LEAST_DIGITS:
            start, end = first, last
            while start > max(done, first - _MISHEARD_WORDS) and _may_be_digit(words[start - 1]):
                start -= 1
            while end < min(len(words), last + _MISHEARD_WORDS) and _may_be_digit(words[end]):
                end += 1
            yield slice(start, done := end)


def _pairing_odds(words: list[Heard]) -> float:
    """Below 1 for a reading that has words such as "seventeen" in a number that is otherwise said digit by digit."""
    values = [VALUES[word.bare] for word in words if word.bare in VALUES]
    paired = sum(value >= 10 for value in values)
    by_digit = len(values) - paired > 2 * paired and not any(word.bare in SCALES for word in words)
    return _PAIRED**paired if by_digit else 1


def _by_digits(readings: list[Reading]) -> Chances:
    """One search's chance for each string of digits, summed over the readings that give it."""
    weights: Chances = defaultdict(float)
    for reading in readings:
        weights[_digits(reading.words)] += reading.odds * _pairing_odds(reading.words)
    weights.pop("", None)
    total = sum(weights.values())
    return defaultdict(float, {digits: weight / total for digits, weight in weights.items()})


def _unless_skipped(readings: list[Reading], length: int) -> list[Reading]:
    """The readings that are about as long as the number; none, if the transducer would sooner skip part of it."""
    whole = [reading for reading in readings if len(_digits(reading.words)) > length - _SKIPPED_DIGITS]
    return whole if 2 * sum(one.odds for one in whole) > sum(one.odds for one in readings) else []


def _best_digits(own: list[Heard], rescorings: list[Chances], region: str) -> tuple[str, float]:
    """The likeliest digits and their chance. Digits that win only because the rest do worse stay doubtful."""
    own_digits = _digits(own)
    # Subtract the weight of digits that no search listed, or a long list of unlikely ones would outweigh the best.
    floor = _UNLISTED ** len(rescorings)
    weights = {
        digits: math.prod(chances[digits] + _UNLISTED for chances in rescorings) - floor
        for digits in sorted({own_digits}.union(*rescorings))
    }
    weights[own_digits] = (weights[own_digits] + floor) * _FIRST_HEARING * _pairing_odds(own)
    weights = {digits: weight * _WHOLE_NUMBER ** is_complete(digits, region) for digits, weight in weights.items()}
    best = max(weights, key=weights.__getitem__)
    backing = 1 - math.prod(1 - chances[best] for chances in rescorings) / (2 if best == own_digits else 1)
    return best, weights[best] / sum(weights.values()) * backing


def _punctuated(new: list[Heard], old: list[Heard]) -> list[Heard]:
    """The new words, written as the old ones were wherever they are the same, and ending as those end."""
    words = [replace(word, text=word.text.rstrip(_MARKS)) for word in new]
    matcher = SequenceMatcher(None, [word.bare for word in new], [word.bare for word in old], autojunk=False)
    for at, old_at, size in matcher.get_matching_blocks():
        for place, twin in enumerate(old[old_at : old_at + size], at):
            words[place] = replace(twin, start=new[place].start, end=new[place].end)
    ending = old[-1].text[len(old[-1].text.rstrip(_MARKS)) :]
    return [*words[:-1], replace(words[-1], text=words[-1].text.rstrip(_MARKS) + ending)]


def _rescored(own: list[Heard], gap: Gap, rescorer: Rescorer, region: str) -> list[Heard]:
    """One number's words, replaced if other digits win, each with the winner's chance. `own` lies in `gap`."""
    others = [word.text.lower().strip(_MARKS) for word in own if not is_number_word(word.text)]
    allowed = [*_SPOKEN, *_BETWEEN_DIGITS, *others]
    readings = rescorer.ctc_readings(gap, allowed)
    if sum(reading.odds for reading in readings) < _LEAST_FIT:
        return own
    own_digits, rescorings = _digits(own), [_by_digits(readings)]
    if rescorings[0].get(own_digits, 0) < _AGREED_FROM:
        again = _unless_skipped(
            rescorer.transducer_readings(gap, allowed), min(len(own_digits), len(_digits(readings[0].words)))
        )
        readings += again
        rescorings += [_by_digits(again)] if again else []
    digits, chance = _best_digits(own, rescorings, region)
    if digits != own_digits:
        own = _punctuated(next(reading.words for reading in readings if _digits(reading.words) == digits), own)
    return [replace(word, settled=chance) if is_number_word(word.text) else word for word in own]


def settle_numbers(words: list[Heard], rescorer: Rescorer, region: str) -> list[Heard]:
    """Mend each run of three digits or more, and give its words the chance that all of it is right."""
    edged: list[Heard | None] = [None, *words, None]
    settled: list[Heard] = []
    done = 0
    for stretch in _number_spans(words):
        gap = Gap(edged[stretch.start], edged[stretch.stop + 1])
        settled += [*words[done : stretch.start], *_rescored(words[stretch], gap, rescorer, region)]
        done = stretch.stop
    return settled + words[done:]
