"""Reads a caller ID as networks and PBXs write it, and drops what a caller has withheld."""

import re
from typing import NamedTuple

from schemas.addresses import clean_field

_WITHHELD = re.compile(r"anonymous|private( number| caller)?|restricted|(number )?withheld|blocked", re.IGNORECASE)
_UNKNOWN = re.compile(r"(an )?unknown( caller| name)?|unavailable|asterisk", re.IGNORECASE)
# Where a number is required, carriers spell a word on the keypad: ANONYMOUS, RESTRICTED or BLOCKED...
_WITHHELD_DIGITS = re.compile(r"1?(266696687|7378742833)|2562533")
# ...or UNKNOWN or UNAVAILABLE, or they send zeros.
_UNKNOWN_DIGITS = re.compile(r"8656696|86282452253|1?0{7,}")


class CallerId(NamedTuple):
    number: str = ""
    name: str = ""
    withheld: bool = False


def read_caller_id(caller: str, name: str = "") -> CallerId:
    """`caller` is a number, a SIP address or `"Name" <number>`. A `name` takes the place of any that is in it."""
    own_name, number = _split(caller)
    name = clean_field(name)
    digits = re.sub(r"[\s+().-]", "", number)
    if any(map(_WITHHELD.fullmatch, (number, own_name, name))) or _WITHHELD_DIGITS.fullmatch(digits):
        return CallerId(withheld=True)
    if _UNKNOWN_DIGITS.fullmatch(digits):
        return CallerId()  # Some carriers also send these for a caller who withholds, so the name goes too.
    number, name = ("" if _UNKNOWN.fullmatch(value) else value for value in (number, name or own_name))
    return CallerId(number, name)


def decode_caller_id(raw: bytes) -> str:
    """Asterisk passes a name on in the bytes that its trunk gave: UTF-8 from SIP, and Latin-1 from many ISDN lines."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def unescaped(text: str) -> str:
    """Without the backslashes that Asterisk puts before a quote or a backslash in a name."""
    return re.sub(r'\\(["\\])', r"\1", text)


def _split(text: str) -> tuple[str, str]:
    """The name and the number. Each is bounded by itself, so that a long name never pushes the number out."""
    name, bracket, number = text.rpartition("<")
    number = re.sub(r"^(sips?|tel):|[@;>].*", "", clean_field(number), flags=re.IGNORECASE)
    if not bracket and any(map(str.isalpha, number)):
        name, number = number, ""
    if quoted := re.fullmatch(r'"(.*)"', name := name.strip()):
        return clean_field(unescaped(quoted[1])), number.strip()
    return clean_field(name.strip('"')), number.strip()
