"""Joins a window's words to those before it, where both have heard the same stretch of context.

Two decodings give a word slightly different times, so a cut by the clock would lose some words and double others.
They are joined at a word that both have, at about the same time, near the middle of the overlap: there each has heard
what came before and what came after.
"""

import msgspec

from agents.shared.spoken_numbers import is_number_word
from schemas.audio import RATE, Heard, Hypothesis

_SAME_TIME = 0.25
_UNSURE = 0.5
_LEAST_SHARED_CHARACTERS = 3


def _doubt_number(word: Heard) -> Heard:
    if not is_number_word(word.text):
        return word
    return msgspec.structs.replace(word, settled=min(word.settled or _UNSURE, _UNSURE))


def _carried_on(last: Heard, later_words: list[Heard]) -> Heard:
    """The last word so far, made whole.

    One word can hold a whole number ("1488-0343-64"), and so be longer than the context. The later window then starts
    inside it, and the two are spliced where their text overlaps.
    """
    for new in later_words:
        if new.start < last.end < new.end - _SAME_TIME and is_number_word(last.text) and is_number_word(new.text):
            stem = last.text.rstrip(".,")
            for shared in range(len(new.text), _LEAST_SHARED_CHARACTERS - 1, -1):
                if stem.endswith(new.text[:shared]):
                    return _doubt_number(msgspec.structs.replace(last, text=stem + new.text[shared:], end=new.end))
            return _doubt_number(last)
    return last


def join(words: list[Heard], later: Hypothesis) -> list[Heard]:
    context_start, window_start = later.context_start / RATE, later.window.start / RATE
    first = len(words)
    while first and words[first - 1].end > context_start:
        first -= 1
    if first == len(words) or context_start == window_start:
        return words + later.words
    middle = (first + len(words) - 1) / 2
    # Digits repeat, so a pair of them may be a false match: they are a last resort, and the closest in time wins.
    shared_words = [
        (is_number_word(old.text), abs(place - middle), abs(old.start - new.start), place, later_place)
        for place, old in enumerate(words[first:], first)
        for later_place, new in enumerate(later.words)
        if abs(old.start - new.start) < _SAME_TIME and old.bare == new.bare
    ]
    heard_it_all = first == 0 and later.words and later.words[0].start < words[0].end
    if heard_it_all:
        return later.words
    if shared_words:
        *_, place, later_place = min(shared_words)
        return words[: place + 1] + later.words[later_place + 1 :]
    # With no word in common, go by the clock, and vouch for no number that the cut may have split.
    last = _carried_on(words[-1], later.words)
    new_words = [word for word in later.words if (word.start + word.end) / 2 > last.end]
    if new_words and is_number_word(last.text) and is_number_word(new_words[0].text):
        new_words[0] = _doubt_number(new_words[0])
    return [*words[:-1], last, *new_words]
