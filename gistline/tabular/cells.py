"""Reads the values in a directory or a manifest, as people type them and spreadsheets rewrite them.

`BadInputError` says what a value should be, and never quotes it.
"""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from unicodedata import normalize
from zoneinfo import available_timezones

import phonenumbers

from schemas import numbers
from schemas.addresses import MAIL_ADDRESS, mobile_number
from schemas.errors import BadInputError
from schemas.profile import NEVER

_SCIENTIFIC = re.compile(r"([0-9])[.,]?([0-9]*)E\+([0-9]{1,3})", re.IGNORECASE)
_NO_VALUE = re.compile(r"#[A-Z/0]+[!?]?|nan|inf(inity)?|n/a", re.IGNORECASE)
_AS_NUMBER = re.compile(r"([1-9][0-9]*|[1-9][0-9]{0,2}(?:[., '’][0-9]{3})+)(?:[.,]0{1,2})?")
_CLOCK = re.compile(r"([0-9]{1,2})(?:[:.h]?([0-5][0-9]))?(?::00)?\s*(?:([ap])\.?m\.?)?")
_BETWEEN_NUMBERS = re.compile(r"[,;|/&\n]| or | and |\s(?=\+)", re.IGNORECASE)
_YES, _NO = {"yes", "y", "true", "1", "on", "x"}, {"no", "n", "false", "0", "off"}


def text_of(value: object) -> str:
    """A cell without the padding, or the marks that keep a spreadsheet from taking it for a number."""
    text = "" if value is None else normalize("NFKC", str(value)).strip().removeprefix("'")
    return text[2:-1].strip() if text.startswith('="') and text.endswith('"') else text


def is_no_value(text: str) -> bool:
    return bool(_NO_VALUE.fullmatch(text))


def digits(text: str) -> str:
    """Undo what a spreadsheet does to digits that it takes for a quantity. Other text is left alone."""
    if text.isdigit():
        return text
    if is_no_value(text):
        raise BadInputError("holds a spreadsheet's mark for an error, or for no value")
    if match := _SCIENTIFIC.fullmatch(text):
        if len(match[2]) != int(match[3]):
            raise BadInputError("was rounded by a spreadsheet. Format the column as text, and enter it again")
        return match[1] + match[2]
    return re.sub("[^0-9]", "", match[1]) if (match := _AS_NUMBER.fullmatch(text)) else text


def international(text: str, region: str) -> str:
    """A mobile number with + and its country code. Without them, it is read as dialled in `region`."""
    number = digits(text) if not text.startswith("+") else text
    try:
        number = number if number.isascii() and number.removeprefix("+").isdigit() else mobile_number(number)
    except BadInputError:
        raise BadInputError("must be one number, such as +1 202 555 0100") from None
    if not (whole := numbers.international(number, region)):
        where = "" if number.startswith("+") else f" in region {region}. Set the region, or write it with +"
        raise BadInputError(f"is not a whole number{where or ' for its country code'}")
    return whole


def separate_numbers(text: str, region: str) -> list[str]:
    """The numbers in a cell, as they are written. A comma or a slash may also stand inside one."""
    if not _BETWEEN_NUMBERS.search(text) or is_no_value(text) or _SCIENTIFIC.fullmatch(text):
        return [text] if text else []
    with suppress(BadInputError):
        international(text, region)
        return [text]
    return [one for one in map(str.strip, _BETWEEN_NUMBERS.split(text)) if one] or [text]


def deliverable_addresses(text: str) -> tuple[str, ...]:
    """In lower case, without the names around them. A slip is an error: it could send voicemail to a stranger."""
    bare = re.sub(r'("[^"]*"|[^,;|<>@"\n]*)\s*<([^<>]*)>', r" \2 ", text.lower()).replace("mailto:", "")
    addresses = tuple(re.findall(r"[^\s,;|]+", bare))
    is_whole = (
        re.fullmatch(MAIL_ADDRESS, one) and "." in one.partition("@")[2] and len(one) < 255 for one in addresses
    )
    if not addresses or not all(is_whole):
        raise BadInputError("must hold addresses such as ana@example.com, in ASCII, with commas between")
    return addresses


def mail_addresses(text: str) -> tuple[str, ...]:
    """In lower case, without the names or remarks around them."""
    return tuple(re.findall(r'[^\s,;|:<>"@]+@[^\s,;|<>"@]+', text.lower()))


def flag(text: str) -> bool:
    if text.lower() not in _YES | _NO:
        raise BadInputError("must be yes or no")
    return text.lower() in _YES


def _one_of(*choices: str) -> Callable[[str], str]:
    def read(text: str) -> str:
        if text.lower() not in choices:
            raise BadInputError(f"must be {', '.join(choices[:-1])} or {choices[-1]}")
        return text.lower()

    return read


def _language(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{2}([-_]\w+)?", text):
        raise BadInputError("must be a two-letter code, such as en")
    return text[:2].lower()


def _region(text: str) -> str:
    region = {"UK": "GB"}.get(text.upper(), text.upper())
    if region not in phonenumbers.SUPPORTED_REGIONS:
        raise BadInputError("must be a country's two-letter code, such as US or GB")
    return region


@functools.cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name or name == "UTC"}


def _time_zone(text: str) -> str:
    """Not "EST" and its like, which have no summer time: quiet hours would be an hour out for half the year."""
    if not (zone := _zones().get(text.lower().replace(" ", "_"))):
        raise BadInputError("must be a name such as America/Chicago")
    return zone


def _send_by(text: str) -> str:
    return _one_of("sms", "email", "both")(text.replace("-", ""))


def _parts(text: str) -> int:
    if not re.fullmatch("[1-9]|10", number := digits(text)):
        raise BadInputError("must be 1 to 10")
    return int(number)


def _names(text: str) -> str:
    names = [name.strip() for name in re.split(r"[,;|/+\n]| and ", text.lower())]
    return "" if names == ["all"] else ",".join(filter(None, names))


def _priorities(text: str) -> str:
    return ",".join(map(_one_of("high", "medium", "low"), _names(text).replace(",", " ").split()))


def _clock(text: str) -> str:
    match = _CLOCK.fullmatch(text.strip().lower())
    if not match or int(match[1]) > (12 if match[3] else 24):
        raise BadInputError("must hold times such as 07:00 or 10pm")
    hour = int(match[1]) % 12 + 12 * (match[3] == "p") if match[3] else int(match[1]) % 24
    return f"{hour:02}:{match[2] or '00'}"


def _others_at(text: str) -> str:
    return NEVER if text.lower() == NEVER else _clock(text)


def _quiet_hours(text: str) -> str:
    if text.lower() in _NO | {"none"}:
        return ""
    times = re.split(r"[-‐-―]|to", text.lower())
    if len(times) != 2:
        raise BadInputError("must be a range such as 22:00-07:00")
    start, end = map(_clock, times)
    if start == end or ("01:00" <= end < start < "13:00" and "m" not in times[0]):
        raise BadInputError("would last nearly all day. Use 24-hour times, or am and pm")
    return f"{start}-{end}"


PROFILE_READERS: dict[str, Callable[[str], object]] = {
    "language": _language,
    "region": _region,
    "time_zone": _time_zone,
    "content": _one_of("summary", "transcript"),
    "send_by": _send_by,
    "max_parts": _parts,
    "priorities": _priorities,
    "categories": _names,
    "others_at": _others_at,
    "quiet_hours": _quiet_hours,
    "wake_for_high": flag,
    "spam": _one_of("label", "hold", "withhold"),
    "opt_out": flag,
}
"""For each field of a profile, what reads a cell that is not empty."""
