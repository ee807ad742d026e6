"""Finds dates, times, amounts and references, and writes them in digits.

A reading that the context does not settle keeps the caller's words: "twelve fifty" may be a time, $12.50 or $1,250.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from agents.shared.spoken_numbers import SCALES, VALUES, digit_runs, is_number_word, quantity
from agents.summary.lexicon import (
    DAYS,
    DETERMINERS,
    FUNCTION_WORDS,
    MEASURES,
    MONTHS,
    NUMBERED_PLACES,
    PREPOSITIONS,
    REFERENCE_NOUNS,
    STREETS,
    TIME_LEADS,
    WEEKDAYS,
    words,
)
from agents.summary.tokens import Kind, Token, key_at, merge, next_key, phrase, starts_sentence

_ORDINAL_WORDS = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_ORDINALS = {word: place for place, word in enumerate(_ORDINAL_WORDS.split(), 1)} | {"thirtieth": 30}
_ORDINALS |= {f"twenty-{word}": 20 + place for word, place in _ORDINALS.items() if place < 10} | {"thirty-first": 31}
_HALVES = {"am": "am", "a.m": "am", "a.m.": "am", "pm": "pm", "p.m": "pm", "p.m.": "pm"}
_TIME_TAILS = DAYS | set(_HALVES) | words("sharp this o'clock train bus flight meeting appointment slot")
_CURRENCIES = {"dollars": "$", "dollar": "$", "bucks": "$", "quid": "£", "euros": "€", "euro": "€"}
_MONEY = words("rent cost costs price pay paid owe owes quote quoted total comes fee deposit charge bill each balance")
_LABEL_LINKS = words("number number's is it's was in ends no. #")
_LARGE = frozenset(SCALES) | words("million billion grand dozen k")
_UNITS = MEASURES | set(_CURRENCIES) | words("percent pound gallon cent")
_FRACTIONS = frozenset(_ORDINALS) - {"second"} | {"quarter"}
_RANGES = words("or to and")
_WINDOW = 24

Reading = tuple[int, str, Kind]
"""How many tokens a value takes up, its written form, and its kind."""


def _said(tokens: Sequence[Token], at: int) -> list[str]:
    """The words from `at`, as far as a value might reach."""
    said = []
    for token in tokens[at : at + _WINDOW]:
        if token.kind is not Kind.WORD:
            break
        said.append(token.key + token.mark)
    return said


def _small(tokens: Sequence[Token], at: int) -> tuple[int, int] | None:
    """A number below 100, in words or digits: its value and its end."""
    if re.fullmatch(r"[0-9]{1,2}", key_at(tokens, at)):
        return int(tokens[at].key), at + 1
    found = quantity(_said(tokens, at), 0)
    return (found[0], at + found[1]) if found and found[0] < 100 else None


def is_labelled(tokens: Sequence[Token], at: int) -> bool:
    """Whether the number is what a thing is called, as in "room two twelve" or "order number is 4 4 1"."""
    before = at - 1
    while before > at - 4 and (key_at(tokens, before) in _LABEL_LINKS or _is_letters(tokens, before)):
        before -= 1
    noun = key_at(tokens, before).removesuffix("'s")
    named = noun in REFERENCE_NOUNS | NUMBERED_PLACES and not tokens[before].ends_sentence
    return named or (_is_letters(tokens, at - 1) and not tokens[at - 1].mark)


def _is_letters(tokens: Sequence[Token], at: int) -> bool:
    return at >= 0 and re.fullmatch(r"[B-HJ-Z]|[A-Z]{2,3}", tokens[at].text) is not None


def _relative_time(tokens: Sequence[Token], at: int) -> Reading | None:
    """Read "quarter past three". "Half three" keeps its words, and "ten to four" might be a range."""
    fraction = {"quarter": 15, "half": 30}.get(tokens[at].key)
    minutes, end = (fraction, at + 1) if fraction else _small(tokens, at) or (0, at)
    way = next_key(tokens, end)
    if fraction == 30 and way and (named := _small(tokens, end)) and 0 < named[0] <= 12:
        return _with_half(tokens, at, named[1], f"{tokens[at].text} {named[0]}")
    forward = way == "past" or (way == "after" and fraction == 15)
    backward = way in ("to", "till", "til", "of") and fraction == 15
    hour = _small(tokens, end + 1) if (forward or backward) and next_key(tokens, end + 1) else None
    if not (hour and 0 < minutes <= 30 and 0 < hour[0] <= 12):
        return None
    text = f"{hour[0]}:{minutes:02}" if forward else f"{hour[0] - 1 or 12}:45"
    return _with_half(tokens, at, hour[1], text)


def _with_half(tokens: Sequence[Token], at: int, end: int, text: str) -> Reading:
    half = _HALVES.get(next_key(tokens, end), "")
    return end + bool(half) - at, (text.removesuffix(":00") if half else text) + half, Kind.TIME


def _hour_and_minutes(tokens: Sequence[Token], at: int) -> tuple[int, int, int] | None:
    if written := re.fullmatch(r"([0-9]{1,2})\.?([0-5][05])", tokens[at].key):
        return int(written[1]), int(written[2]), at + 1
    if hyphenated := re.fullmatch(r"([a-z]+)-(fifteen|thirty|forty-five)", tokens[at].key):
        return VALUES.get(hyphenated[1], 0), {"fifteen": 15, "thirty": 30}.get(hyphenated[2], 45), at + 1
    hour = _small(tokens, at)
    if not hour or not next_key(tokens, hour[1]):
        return None
    zero = tokens[hour[1]].key in ("oh", "o", "zero")
    minutes = _small(tokens, hour[1] + zero)
    if not minutes or minutes[0] > 59 or (minutes[0] < 10) != zero:
        return None
    more = next_key(tokens, minutes[1])
    return None if more and is_number_word(more) else (hour[0], *minutes)


def _counts_things(tokens: Sequence[Token], end: int) -> bool:
    """Whether a plural follows, as in "two thirty amp fuses"."""
    following = takewhile(lambda key: key and key not in FUNCTION_WORDS, (next_key(tokens, end + i) for i in (0, 1)))
    return any(key.endswith("s") for key in following)


def _clock_time(tokens: Sequence[Token], at: int) -> Reading | None:
    if re.fullmatch(r"[0-9]{1,2}:[0-9]{2}", tokens[at].key):
        return _with_half(tokens, at, at + 1, tokens[at].text)
    if (hour := _small(tokens, at)) and 0 < hour[0] <= 12:
        if next_key(tokens, hour[1]) == "o'clock":
            return _with_half(tokens, at, hour[1] + 1, f"{hour[0]}:00")
        if next_key(tokens, hour[1]) in _HALVES:
            return _with_half(tokens, at, hour[1], str(hour[0]))
    found = _hour_and_minutes(tokens, at)
    if not found or not 0 < found[0] <= 12:
        return None
    hours, minutes, end = found
    after = next_key(tokens, end)
    nearby = {token.key for token in tokens[max(at - 6, 0) : end + 1]}
    if after not in _HALVES:
        street = after and tokens[end].capitalised and after not in DAYS
        if street or after in _UNITS | _LARGE or nearby & _MONEY or is_labelled(tokens, at):
            return None
        led = key_at(tokens, at - 1) in TIME_LEADS | WEEKDAYS
        if tokens[at].key[0].isdigit() and end == at + 1:
            if not (led and "." in tokens[at].key and (not after or after in _TIME_TAILS | PREPOSITIONS)):
                return None
        elif not (led or after in _TIME_TAILS or (minutes in (15, 30, 45) and not _counts_things(tokens, end))):
            return None
    return _with_half(tokens, at, end, f"{hours}:{minutes:02}")


def _date(tokens: Sequence[Token], at: int) -> Reading | None:
    if re.fullmatch(r"[0-9]{1,2}(st|nd|rd|th)", tokens[at].key):
        return 1, tokens[at].text, Kind.DATE
    size = 2 if f"{tokens[at].key}-{next_key(tokens, at + 1)}" in _ORDINALS else 1
    said = "-".join(token.key for token in tokens[at : at + size])
    day, before, after = _ORDINALS.get(said), key_at(tokens, at - 1), next_key(tokens, at + size)
    if day is None or before in ("a", "an", "one"):
        return None
    if said.endswith("th"):
        return size, f"{day}th", Kind.DATE
    dated = day > 3 or before in MONTHS or (before == "the" and (not after or after in PREPOSITIONS))
    return (size, said, Kind.DATE) if dated else None


def _decimal(tokens: Sequence[Token], at: int) -> tuple[str, int] | None:
    """One amount with any "point five", in words or digits: its written form and its end."""
    if found := quantity(_said(tokens, at), 0):
        text, end = f"{found[0]:,}" if found[0] >= 10_000 else str(found[0]), at + found[1]
    elif re.fullmatch(r"[0-9][0-9,]*(\.[0-9]+)?", tokens[at].key):
        text, end = tokens[at].key, at + 1
    else:
        return None
    while next_key(tokens, end) == "point" and next_key(tokens, end + 1):
        stop = next((i for i in range(end + 1, min(end + 5, len(tokens))) if tokens[i].mark), end + 4)
        runs = digit_runs(_said(tokens[: stop + 1], end + 1))
        if not runs or runs[0].start or any(token.key in _LARGE for token in tokens[end + 1 : end + 1 + runs[0].end]):
            break
        text, end = f"{text}.{runs[0].digits}", end + 1 + runs[0].end
    return text, end


def _with_unit(tokens: Sequence[Token], at: int, end: int, text: str) -> Reading | None:
    """ "Pounds" stays a word, as it may be a weight."""
    unit = next_key(tokens, end)
    if unit == "percent":
        return end + 1 - at, f"{text}%", Kind.AMOUNT
    sign = _CURRENCIES.get(unit)
    if sign is None:
        return None
    cents = _small(tokens, end + 2) if next_key(tokens, end + 1) == "and" else None
    if cents and next_key(tokens, cents[1]) in ("cents", "pence") and "." not in text:
        return cents[1] + 1 - at, f"{sign}{text}.{cents[0]:02}", Kind.AMOUNT
    return end + 1 - at, sign + text, Kind.AMOUNT


def _code(tokens: Sequence[Token], at: int, labelled: bool, amount_end: int) -> Reading | None:
    """Digits that are dictated and not counted: "room two twelve", "four four seven one"."""
    said = _said(tokens, at)
    # A sentence's end always ends a number, and a comma ends all but a labelled code.
    stop = next((i for i, word in enumerate(said) if word[-1] in ".?!" or (word[-1] == "," and not labelled)), _WINDOW)
    run = next((run for run in digit_runs(said[: stop + 1]) if run.start == 0), None)
    if not run or at + run.end <= amount_end:
        return None
    span, after = tokens[at : at + run.end], next_key(tokens, at + run.end)
    if any(token.key[0].isdigit() for token in span):
        return run.end, phrase(span), Kind.REFERENCE
    street = tokens[at + run.end : at + run.end + 3] if after else []
    addressed = bool(street) and street[0].capitalised and any(token.key in STREETS for token in street)
    one_by_one = run.end > 2 and all(VALUES.get(token.key, 0) < 10 and token.key not in SCALES for token in span)
    known = (
        labelled
        or addressed
        or one_by_one
        or "oh" in (token.key for token in span)
        or (run.end >= 7 and _largest_scale(span) == 1)
    )
    return (run.end, run.digits, Kind.REFERENCE) if known and after not in _UNITS | _LARGE | {"point"} else None


def _is_pronoun(tokens: Sequence[Token], at: int, labelled: bool) -> bool:
    """Whether a lone "one" is that of "the blue one", and not a time or a room."""
    before, after = key_at(tokens, at - 1), next_key(tokens, at + 1)
    timed = before in TIME_LEADS and after in DAYS | {"", "and", "in", "on", "at", "our", "your"}
    return not (timed or (labelled and before not in _LABEL_LINKS))


def _number(tokens: Sequence[Token], at: int) -> Reading | None:
    labelled, single = is_labelled(tokens, at), _decimal(tokens, at)
    if code := _code(tokens, at, labelled, single[1] if single else at + 1):
        return code
    if single is None:
        return None
    text, end = single
    if (doubt_end := _doubt_ends(tokens, at, end)) > end:
        return doubt_end - at, phrase(tokens[at:doubt_end]), Kind.NUMBER
    if amount := _with_unit(tokens, at, end, text):
        return amount
    if tokens[at].key == "one" and end == at + 1 and _is_pronoun(tokens, at, labelled):
        return None
    if tokens[at].key == "a" and key_at(tokens, at - 1) in DETERMINERS:
        return None
    return end - at, text, Kind.REFERENCE if labelled else Kind.NUMBER


def _is_numeric(key: str) -> bool:
    return bool(key) and (is_number_word(key) or key in _LARGE) and key not in ("oh", "o")


def _stretch_end(tokens: Sequence[Token], end: int) -> int:
    """Where the number words that follow on from `end` stop, with any "and", "a" or "point" among them."""
    for at in range(end, min(end + _WINDOW, len(tokens))):
        key = next_key(tokens, at)
        if _is_numeric(key):
            end = at + 1
        elif key not in ("and", "a", "half", "point", "oh"):
            break
    return end


def _largest_scale(tokens: Sequence[Token]) -> int:
    return max((SCALES.get(token.key, 10**6) for token in tokens if token.key in _LARGE), default=1)


def _doubt_ends(tokens: Sequence[Token], at: int, end: int) -> int:
    """If the amount in `tokens[at:end]` can also be read another way, the end of the words in doubt; else 0."""
    after, then = next_key(tokens, end), next_key(tokens, end + 1)
    if _is_numeric(after) or after.removesuffix("s") in _FRACTIONS or (after in ("point", "oh") and _is_numeric(then)):
        return _stretch_end(tokens, end + 1)  # "Two twenty dollar bills", "two million five hundred thousand".
    if after in _UNITS and not after.endswith(("s", "percent")) and end > at + 1 and tokens[at].key != "a":
        return end + 1  # "Twenty five dollar bills": twenty of them?
    if after in _CURRENCIES and _is_numeric(then):
        return _stretch_end(tokens, end + 1)  # "Five dollars fifty".
    if tokens[end - 1].key in SCALES and after == "and" and then in _ORDINALS:
        return end + 2
    second = end + (after in _RANGES)
    if (after in _RANGES or tokens[end - 1].mark == ",") and _is_numeric(key_at(tokens, second)):
        last = _stretch_end(tokens, second + 1)
        if _largest_scale(tokens[second:last]) > _largest_scale(tokens[at:end]):
            return last  # "Four or five thousand" may start at 4 or at 4,000.
    return 0


def _in_doubt(tokens: Sequence[Token], at: int) -> Reading | None:
    """Words that what leads them puts in doubt: "a few hundred and fifty", "between a hundred and ten"."""
    end, before = _stretch_end(tokens, at + 1), key_at(tokens, at - 1)
    ranged = before == "between" and "and" in {token.key for token in tokens[at:end]}
    swallowed = ranged and (found := quantity(_said(tokens, at), 0)) is not None and at + found[1] == end
    headless = tokens[at].key in _LARGE or (before in ("half", "point") and bool(next_key(tokens, at)))
    return (end - at, phrase(tokens[at:end]), Kind.NUMBER) if swallowed or headless else None


def _kind_as_written(tokens: Sequence[Token], at: int) -> Kind:
    token = tokens[at]
    if token.key.removesuffix("'s") in DAYS:
        return Kind.DAY
    if token.key in MONTHS and (token.key not in ("may", "march") or token.capitalised):
        return Kind.WORD if token.key == "may" and starts_sentence(tokens, at) else Kind.MONTH
    if token.key in ("noon", "midnight", "midday") or re.fullmatch(r"[0-9:.]+[ap]m", token.key):
        return Kind.TIME
    if re.match(r"[$£€][0-9]|[0-9.]+%", token.key):
        return Kind.AMOUNT
    return Kind.REFERENCE if re.search("[0-9]", token.key) else Kind.WORD


def write_values(tokens: Sequence[Token]) -> list[Token]:
    """Give each date, time, amount, number and reference one token, of its kind and in its written form."""
    readers: list[Callable[[Sequence[Token], int], Reading | None]] = [
        _in_doubt,
        _relative_time,
        _date,
        _clock_time,
        _number,
    ]
    written, at = [], 0
    while at < len(tokens):
        token = tokens[at]
        first = token.key.partition("-")[0]
        numeric = is_number_word(first) or token.key[0].isdigit() or first in (*_ORDINALS, "quarter", "half", "million")
        found = None
        if token.kind is Kind.WORD and (numeric or next_key(tokens, at + 1) in ("hundred", "thousand")):
            found = next(filter(None, (read(tokens, at) for read in readers)), None)
        if found:
            size, text, kind = found
            written.append(merge(tokens[at : at + size], text, kind))
        else:
            size, kind = 1, _kind_as_written(tokens, at) if token.kind is Kind.WORD else token.kind
            written.append(token if kind is token.kind else replace(token, kind=kind))
        at += size
    return written
