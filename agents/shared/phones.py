"""How phone numbers are written and how long they are, by region. Nothing here adds or removes a spoken digit."""

import functools
import re

import phonenumbers
from phonenumbers import PhoneNumberFormat, PhoneNumberType

_NORTH_AMERICA = 1
_LOCAL_LENGTH = 7
_TRUNK_LENGTHS = (10, 11)  # A national number led by 0, in most countries that have one.


def digits_of(text: str) -> str:
    return re.sub(r"[^0-9]", "", text)


def _parse(number: str, region: str) -> phonenumbers.PhoneNumber | None:
    try:
        return phonenumbers.parse(number, region)
    except phonenumbers.NumberParseException:
        return None


def _national(number: phonenumbers.PhoneNumber) -> str:
    return digits_of(phonenumbers.format_number(number, PhoneNumberFormat.NATIONAL))


@functools.cache
def _usual_lengths(region: str) -> frozenset[int]:
    kinds = PhoneNumberType.FIXED_LINE, PhoneNumberType.MOBILE
    examples = (phonenumbers.example_number_for_type(region, kind) for kind in kinds)
    return frozenset(len(_national(example)) for example in examples if example)


def is_complete(number: str, region: str) -> bool:
    """Whether digits, perhaps led by +, are as long as a whole number, at home or in a caller's own country."""
    if number.startswith(("+", "00", "011")) and len(number) > max(_TRUNK_LENGTHS):
        parsed = _parse(re.sub(r"^(00|011)", "+", number), region)
        return parsed is not None and phonenumbers.is_possible_number(parsed)
    if number.startswith("0") and region == "GB":
        return len(number) == max(_TRUNK_LENGTHS)
    if number.startswith("0"):
        return len(number) in _TRUNK_LENGTHS or (len(number) in _usual_lengths(region) and not in_north_america(region))
    national = number.removeprefix("1") if len(number) == 11 else number
    return len(national) in {_LOCAL_LENGTH, 10} or len(number) in _usual_lengths(region) - {11}


def is_dialable(number: str, region: str) -> bool:
    """Whether the length is possible at all, if only for a local call."""
    if is_complete(number, region):
        return True
    parsed = None if number.startswith("0") else _parse(number, region)
    return parsed is not None and phonenumbers.is_possible_number(parsed)


def is_allotted(number: str, region: str) -> bool:
    """Whether the numbering plan has such a number: 504-555-0120, but not 555-012-0247."""
    parsed = _parse(number, region)
    return parsed is not None and phonenumbers.is_valid_number(parsed)


def in_north_america(region: str) -> bool:
    return phonenumbers.country_code_for_region(region) == _NORTH_AMERICA


def write_number(number: str, region: str) -> str:
    """Group digits, perhaps led by +, as the region does: 504-555-0120, 07700 900123. A handset dials it as one."""
    foreign = number.startswith("0") and len(number) <= max(_TRUNK_LENGTHS) and in_north_america(region)
    if foreign or len(number) < _LOCAL_LENGTH or not is_complete(number, region):
        return number
    formatter = phonenumbers.AsYouTypeFormatter(region)
    groups = re.findall(r"\+?[0-9]+", [formatter.input_digit(char) for char in number][-1])
    if "".join(groups) != number:
        return number
    hyphens = number.startswith("+1") or (in_north_america(region) and not number.startswith(("+", "0")))
    return ("-" if hyphens else " ").join(groups)


def write_caller_id(caller_id: str, region: str) -> str:
    """Write a caller ID to be dialled from the region. One that is no number, such as "anonymous", gives ""."""
    if not re.fullmatch(r"\+?[0-9][0-9 ().-]{1,24}|\([0-9][0-9 ().-]{1,24}", caller_id.strip()):
        return ""
    number = "+" * caller_id.strip().startswith("+") + digits_of(caller_id)
    parsed = _parse(number, region) if number.startswith("+") else None
    if parsed and parsed.country_code == phonenumbers.country_code_for_region(region):
        number = _national(parsed)
    return write_number(number, region)


def same_number(one: str, other: str) -> bool:
    """Whether two numbers differ only in an area, trunk or country code that one of them lacks."""
    shorter, longer = sorted((digits_of(one).lstrip("0"), digits_of(other).lstrip("0")), key=len)
    return shorter == longer or (len(shorter) >= _LOCAL_LENGTH - 1 and longer.endswith(shorter))
