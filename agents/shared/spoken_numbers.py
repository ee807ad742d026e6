"""Reads English number words, and numerals however they are grouped, as digits.

There are two readings. `digit_runs` takes words as a dictated code: "twenty-one sixty" is 2160, and "eight hundred
five five five" is 800555. `quantity` takes them as one amount: "eight hundred five" is 805.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

_BELOW_TWENTY = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: value for value, word in enumerate(_BELOW_TWENTY.split())}
VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS.split())}
VALUES |= {"nought": 0, "naught": 0, "niner": 9}
SCALES = {"hundred": 100, "thousand": 1000}
_OH = {"oh", "o"}
_SEPARATORS = {"dash", "hyphen"}
_REPEATS = {"double": 2, "triple": 3, "treble": 3, "quadruple": 4}
_EDGES = "\"'“”‘’()[].,;:!?…¿¡+#-–—"
_LETTER_O = re.compile(r"^o(?=[0-9]{3})")
_JOINTS = re.compile(r"[-‐‑–—.,()\s]+")


class DigitRun(NamedTuple):
    """Digits that were said in a row, in `words[start:end]`."""

    start: int
    end: int
    groups: tuple[str, ...]
    """The digits, divided where the text has punctuation or a numeral ends."""

    @property
    def digits(self) -> str:
        return "".join(self.groups)


class _Part(NamedTuple):
    """A word, or a piece of a hyphenated one."""

    text: str
    word: int
    paused: bool


def _is_numeral(text: str) -> bool:
    return text.isascii() and text.isdigit()


@lru_cache(maxsize=2048)
def _split(word: str) -> tuple[str, ...]:
    pieces = _JOINTS.split(_LETTER_O.sub("0", word.strip(_EDGES).lower()))
    spoken = all(_is_numeral(p) or p in VALUES or p in SCALES or p in _OH or p in _REPEATS for p in pieces)
    return tuple(pieces) if spoken else (word.strip(_EDGES).lower() if len(pieces) == 1 else word,)


def is_number_word(word: str) -> bool:
    """Whether the word can be part of a dictated number: "504-55", "twenty-one,", "double" or "oh"."""
    first = _split(word)[0]
    return _is_numeral(first) or first in VALUES or first in SCALES or first in _OH or first in _REPEATS


def _parts(words: Sequence[str]) -> list[_Part]:
    parts = []
    for index, word in enumerate(words):
        *inner, last = _split(word)
        parts += [_Part(piece, index, False) for piece in inner]
        parts.append(_Part(last, index, word.endswith(tuple(".,;:!?…"))))
    return parts


def _next(parts: list[_Part], at: int) -> str:
    """The part at `at`, if it follows the one before without a pause."""
    return parts[at].text if at < len(parts) and not parts[at - 1].paused else ""


def _below_hundred(parts: list[_Part], at: int) -> tuple[int, int] | None:
    value = VALUES.get(parts[at].text) if at < len(parts) else None
    if value is None:
        return None
    unit = VALUES.get(_next(parts, at + 1), 0)
    return (value + unit, at + 2) if value >= 20 and 0 < unit < 10 else (value, at + 1)


def _quantity(parts: list[_Part], at: int, *, dictated: bool, below: int = 10_000) -> tuple[int, int] | None:
    found = _below_hundred(parts, at)
    if parts[at].text == "a" and _next(parts, at + 1) in SCALES and not dictated:
        found = 1, at + 1
    elif _is_numeral(parts[at].text) and len(parts[at].text) < 3 and _next(parts, at + 1) in SCALES:
        found = int(parts[at].text), at + 1
    if found is None:
        return None
    value, at = found
    for name, scale in SCALES.items():
        if _next(parts, at) != name or scale >= below or value >= scale:
            continue
        value, at = value * scale, at + 1
        joined = _next(parts, at) == "and"
        rest = _quantity(parts, at + joined, dictated=dictated, below=scale) if _next(parts, at + joined) else None
        if not rest or not 0 < rest[0] < scale or _begins_another(parts, at + joined, rest[1], value, scale):
            continue
        last = scale == 1000 and not _is_digit(parts, rest[1])  # "Extension two thousand one".
        if joined or last or rest[0] >= 10 or not dictated:
            value, at = value + rest[0], rest[1]
    return value, at


def _begins_another(parts: list[_Part], start: int, end: int, value: int, scale: int) -> bool:
    """Whether the words after a scale start a second amount, as in "one hundred and two hundred"."""
    following = SCALES.get(_next(parts, end), 0)
    return 0 < following <= scale or (following > 0 and (value >= following or parts[start].text == "a"))


def quantity(words: Sequence[str], start: int) -> tuple[int, int] | None:
    """Read number words from `words[start]` as one amount below a million: its value, and where it ends."""
    parts = _parts(words[start : start + 12])
    found = _quantity(parts, 0, dictated=False) if parts else None
    if found is None:
        return None
    value, end = found
    whole_words = end == len(parts) or parts[end].word != parts[end - 1].word
    return (value, start + parts[end - 1].word + 1) if whole_words else None


def _is_digit(parts: list[_Part], at: int) -> bool:
    return at < len(parts) and (parts[at].text in VALUES or parts[at].text in _REPEATS or _is_numeral(parts[at].text))


def _starts_digit(parts: list[_Part], at: int) -> bool:
    return _is_digit(parts, at) or (_is_digit(parts, at + 1) and parts[at].text in _OH)


def _oh_is_zero(parts: list[_Part], at: int, in_run: bool) -> bool:
    """Tell the digit from the exclamation in "Oh, five people came" and "555-0120, oh, and bring it"."""
    after = at + 1
    while after < min(len(parts), at + 8) and parts[after].text in _OH:
        after += 1
    if in_run:
        return _is_digit(parts, after) or not parts[at - 1].paused or after == len(parts)
    if not _is_digit(parts, after):
        return False
    one_by_one = parts[after].paused and len(parts[after].text) < 6 and _is_digit(parts, after + 1)
    return not parts[at].paused or (one_by_one and not _is_numeral(parts[after].text[1:]))


def _slurred_hundreds(parts: list[_Part], at: int) -> tuple[int, int] | None:
    """Beside a "dash", "three and twelve" is "three hundred and twelve", with the "hundred" swallowed."""
    hundreds = VALUES.get(parts[at].text, 0)
    rest = _below_hundred(parts, at + 2) if 0 < hundreds < 10 and _next(parts, at + 1) == "and" else None
    if rest and rest[0] >= 10 and _SEPARATORS & {parts[at - 1].text if at else "", _next(parts, rest[1])}:
        return 100 * hundreds + rest[0], rest[1]
    return None


def _dictated(parts: list[_Part], at: int, in_run: bool) -> tuple[str, int] | None:
    text = parts[at].text
    if text in _REPEATS and at + 1 < len(parts):
        repeated = parts[at + 1].text
        digit = "0" if repeated in _OH else str(VALUES.get(repeated, repeated))
        if _is_numeral(digit) and (len(digit) == 1 or _is_numeral(repeated)):
            return digit[0] * _REPEATS[text] + digit[1:], at + 2
    if text in _OH:
        return ("0", at + 1) if _oh_is_zero(parts, at, in_run) else None
    if found := _slurred_hundreds(parts, at) or _quantity(parts, at, dictated=True):
        return str(found[0]), found[1]
    return (text, at + 1) if _is_numeral(text) else None


def digit_runs(words: Sequence[str]) -> list[DigitRun]:
    """Find each stretch of dictated digits. "five oh four double five" and "504-55" both give 50455.

    Neither punctuation nor a spoken "dash" ends a run. A time ("3:15") or an amount ("$40") is no part of one.
    """
    parts = _parts(words)
    runs: list[DigitRun] = []
    groups: list[str] = []
    at = first = 0
    while at <= len(parts):
        found = _dictated(parts, at, bool(groups)) if at < len(parts) else None
        if groups and at < len(parts) and parts[at].text in _SEPARATORS and _starts_digit(parts, at + 1):
            groups, at = [*groups, ""], at + 1
            continue
        if found is None:
            if groups:
                runs.append(DigitRun(parts[first].word, parts[at - 1].word + 1, tuple(groups)))
            groups, at = [], at + 1
            continue
        if not groups:
            first = at
        if not groups or (groups[-1] and (parts[at - 1].paused or _is_numeral(parts[at - 1].text))):
            groups.append("")
        groups[-1] += found[0]
        at = found[1]
    return runs


def spoken_digits(text: str) -> str:
    """All the dictated digits in a text, in order."""
    return "".join(run.digits for run in digit_runs(text.split()))
