"""Finds dates, times, amounts and references, and writes them in digits.

A reading that the context does not settle keeps the caller's words: "twelve fifty" may be a time, $12.50 or $1,250.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from agents.shared.spoken_numbers import VALUES, digit_runs, is_number_word, quantity
from agents.summary.lexicon import (
    DAYS,
    DETERMINERS,
    MONTHS,
    NUMBERED_PLACES,
    PREPOSITIONS,
    REFERENCE_NOUNS,
    TIME_LEADS,
    WEEKDAYS,
    words,
)
from agents.summary.tokens import Kind, Token, key_at, merge, next_key, starts_sentence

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


def _is_labelled(tokens: Sequence[Token], at: int) -> bool:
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
        if street or after in _CURRENCIES or after == "pounds" or nearby & _MONEY or _is_labelled(tokens, at):
            return None
        led = key_at(tokens, at - 1) in TIME_LEADS | WEEKDAYS
        if tokens[at].key[0].isdigit() and end == at + 1:
            if not (led and "." in tokens[at].key and (not after or after in _TIME_TAILS | PREPOSITIONS)):
                return None
        elif not (led or after in _TIME_TAILS or minutes in (15, 30, 45)):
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
        if not runs or runs[0].start:
            break
        text, end = f"{text}.{runs[0].digits}", end + 1 + runs[0].end
    return text, end


def _with_unit(tokens: Sequence[Token], at: int, end: int, text: str, region: str) -> Reading | None:
    unit = next_key(tokens, end)
    if unit == "percent":
        return end + 1 - at, f"{text}%", Kind.AMOUNT
    sterling = unit in ("pounds", "pound") and region == "GB" and next_key(tokens, end + 1) != "of"
    sign = "£" if sterling else _CURRENCIES.get(unit)
    if sign is None:
        return None
    cents = _small(tokens, end + 2) if next_key(tokens, end + 1) == "and" else None
    if cents and next_key(tokens, cents[1]) in ("cents", "pence"):
        return cents[1] + 1 - at, f"{sign}{text}.{cents[0]:02}", Kind.AMOUNT
    return end + 1 - at, sign + text, Kind.AMOUNT


def _number(tokens: Sequence[Token], at: int, region: str) -> Reading | None:
    said, labelled = _said(tokens, at), _is_labelled(tokens, at)
    single = _decimal(tokens, at)
    if single and (amount := _with_unit(tokens, at, single[1], single[0], region)):
        return amount
    # A sentence's end always ends a number, and a comma ends all but a code.
    stop = next((i for i, word in enumerate(said) if word[-1] in ".?!" or (word[-1] == "," and not labelled)), _WINDOW)
    run = next((run for run in digit_runs(said[: stop + 1]) if run.start == 0), None)
    if run and at + run.end > (single[1] if single else at + 1):
        span = tokens[at : at + run.end]
        if any(token.key[0].isdigit() for token in span):
            return run.end, " ".join(said[: run.end]).rstrip(span[-1].mark), Kind.REFERENCE
        amount = _with_unit(tokens, at, at + run.end, run.digits, region)
        if amount and len(run.digits) == 3 and span[0].key != "one":
            return amount
        addressed = next_key(tokens, at + run.end) and tokens[at + run.end].capitalised
        if labelled or addressed or run.end > 3 or len(run.digits) == run.end > 2 or span[1].key == "oh":
            return run.end, run.digits, Kind.REFERENCE
        return run.end, " ".join(token.text for token in span), Kind.NUMBER
    if single is None:
        return None
    text, end = single
    if tokens[at].key == "one" and end == at + 1:
        timed = key_at(tokens, at - 1) in TIME_LEADS and next_key(tokens, end) in DAYS | {
            "",
            "and",
            "in",
            "on",
            "at",
            "our",
            "your",
        }
        if not (timed or (labelled and key_at(tokens, at - 1) not in _LABEL_LINKS)):
            return None
    if tokens[at].key == "a" and key_at(tokens, at - 1) in DETERMINERS:
        return None
    return end - at, text, Kind.REFERENCE if labelled else Kind.NUMBER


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


def write_values(tokens: Sequence[Token], region: str) -> list[Token]:
    """Give each date, time, amount, number and reference one token, of its kind and in its written form."""
    readers: list[Callable[[Sequence[Token], int], Reading | None]] = [_relative_time, _date, _clock_time]
    written, at = [], 0
    while at < len(tokens):
        token = tokens[at]
        first = token.key.partition("-")[0]
        numeric = is_number_word(first) or token.key[0].isdigit() or first in _ORDINALS or first in ("quarter", "half")
        found = None
        if token.kind is Kind.WORD and (numeric or next_key(tokens, at + 1) in ("hundred", "thousand")):
            found = next(filter(None, (read(tokens, at) for read in readers)), None) or _number(tokens, at, region)
        if found:
            size, text, kind = found
            written.append(merge(tokens[at : at + size], text, kind))
        else:
            size, kind = 1, _kind_as_written(tokens, at) if token.kind is Kind.WORD else token.kind
            written.append(token if kind is token.kind else replace(token, kind=kind))
        at += size
    return written
