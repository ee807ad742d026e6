"""Whether an SMS shows a key fact, as a reader would judge it."""

import re
import unicodedata

from agents.shared.spoken_numbers import digit_runs
from agents.summary.abbreviations import TEXT_SPEAK

_NUMBER = re.compile(r"(?<![\d:])\(?\d+(?:(?:[-. ]|\) ?| \()\d+)*(?![\d:])")
_CLOCK = re.compile(r"\b(\d\d?):(\d\d)\b")
_PHONE_DIGITS = 7
_COUNTRY_CODE_DIGITS = 3
# Only plain shortenings: a "2" in an SMS is more often a number than "to".
_LONG_FORMS = {short.lower(): word for word, short in TEXT_SPEAK.items() if short.isalpha() and len(short) > 1}


def _digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def pieces(text: str) -> list[str]:
    """Runs of letters or of digits, in lower case with no accents or apostrophes. Number words become digits."""
    words = text.split()
    for run in reversed(digit_runs(words)):
        words[run.start : run.end] = run.groups
    bare = re.sub("['’\u0300-\u036f]", "", unicodedata.normalize("NFD", " ".join(words).lower()))
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"\b([ap])\.m\b", r"\1m", bare))


def keys_of(text: str) -> list[str]:
    """One form for "Mon" and "Monday's", and for "15:00" and "three"."""
    text = _CLOCK.sub(lambda time: f"{int(time[1]) % 12 or 12} {time[2].replace('00', '')}", text)
    return [_LONG_FORMS.get(piece, piece) for piece in pieces(re.sub(r"['’]s\b", "", text))]


def same_number(one: str, other: str) -> bool:
    """Digits of a phone number, with or without its country code."""
    shorter, longer = sorted((one.lstrip("0"), other.lstrip("0")), key=len)
    prefix = len(longer) - len(shorter)
    return one == other or (
        len(shorter) > _PHONE_DIGITS and prefix <= _COUNTRY_CODE_DIGITS and longer[prefix:] == shorter
    )


def shows(sms: str, fact: str, kind: str = "") -> bool:
    """The fact's words must stand whole and together, however they are spaced. A phone number must be all of one."""
    if kind == "phone" or (not kind and _NUMBER.fullmatch(fact) and len(_digits(fact)) >= _PHONE_DIGITS):
        return any(same_number(_digits(number), _digits(fact)) for number in _NUMBER.findall(sms))
    if kind != "reference":  # A part of a phone number is not the time or the amount that it happens to equal.
        sms = _NUMBER.sub(lambda number: "phone" if len(_digits(number[0])) >= _PHONE_DIGITS else number[0], sms)
    wanted, shown = "".join(keys_of(fact)), keys_of(sms)
    for start in range(len(shown)):
        joined = ""
        for key in shown[start:]:
            joined += key
            if joined == wanted:
                return True
            if not wanted.startswith(joined):
                break
    return False
