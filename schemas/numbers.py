"""Phone numbers in international form (E.164), which is how a subscriber is known everywhere."""

import functools
import re
from contextlib import suppress

import phonenumbers
from msgspec.structs import replace

from schemas.addresses import is_mail_address, mobile_number
from schemas.errors import BadInputError
from schemas.voicemail import Voicemail

_HEAD = 6
_LONGEST_SHORT_CODE = 6
_NORTH_AMERICAN = re.compile(r"\+1[2-9][0-9]{2}[2-9][0-9]{6}")


def international(number: str, region: str) -> str | None:
    """Digits with + and their country code, if they are a whole number. With no +, they are as dialled in `region`."""
    head = number[: min(_HEAD, len(number) - 1)]
    whole = _international_head(head, len(number) - len(head), region) + number[len(head) :]
    if not whole.startswith("+") or len(whole) > 16 or (whole[1] == "1" and not _NORTH_AMERICAN.fullmatch(whole)):
        return None
    return whole


def recipient_number(text: str, region: str) -> str:
    """A number to text, in its one spelling. A short code or an extension has no international form, and stays."""
    number = mobile_number(text)
    return number if len(number) <= _LONGEST_SHORT_CODE else international(number, region) or number


def with_one_spelling(voicemail: Voicemail) -> Voicemail:
    """An outside producer may write a recipient as it is dialled. The outbox and opting out know it by one number."""
    first, *others = (
        one.lower() if one.startswith("+") or is_mail_address(one) else recipient_number(one, voicemail.profile.region)
        for one in voicemail.recipients
    )
    return replace(voicemail, recipient=first, other_recipients=tuple(others))


def spellings(text: str, region: str) -> set[str]:
    """The digits that people in `region` may write for this number. Empty if it is no number."""
    forms: set[str] = set()
    with suppress(BadInputError, phonenumbers.NumberParseException):
        whole = recipient_number(text, region)
        forms |= {mobile_number(text), whole, whole.removeprefix("+")}
        parsed = phonenumbers.parse(whole)
        dialled = [phonenumbers.format_out_of_country_calling_number(parsed, region)]
        if parsed.country_code == phonenumbers.country_code_for_region(region):
            dialled.append(phonenumbers.national_significant_number(parsed))
        forms |= {re.sub("[^0-9]", "", form) for form in dialled}
    return forms


@functools.lru_cache(maxsize=100_000)
def _international_head(head: str, more: int, region: str) -> str:
    """What the first digits of a number become, or "". Parsing each of a million numbers would take a minute."""
    number = head + "5" * more
    lost_its_plus = len(number) > 10 and number[0] not in "+0"
    for spelling in (number, f"+{number}") if lost_its_plus else (number,):
        try:
            parsed = phonenumbers.parse(spelling, region)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_possible_number_with_reason(parsed) == phonenumbers.ValidationResult.IS_POSSIBLE:
            return phonenumbers.format_number(parsed, phonenumbers.PhoneNumberFormat.E164)[:-more]
    return ""
