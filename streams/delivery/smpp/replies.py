"""A subscriber's own SMS, which an SMSC hands over in a deliver_sm."""

import re

from msgspec import Struct

from schemas.settings.delivery import Alphabet
from streams.delivery.smpp import text
from streams.delivery.smpp.pdu import HAS_HEADER, ShortMessage, Tag

_MESSAGE_TYPE = 0x3C  # These bits of `esm_class` mark receipts and acknowledgements (SMPP 3.4, 5.2.12).
_LONGEST_TEXT = 500


class Reply(Struct, frozen=True):
    sender: str
    """Digits, led by + if the SMSC called the number international."""
    text: str
    is_fragment: bool = False
    """It is one part of a long message, so its words are not a keyword."""


def read_reply(message: ShortMessage, alphabet: Alphabet) -> Reply | None:
    """None for a report, for data that is not text, and for a sender that is a name."""
    sender = str(message.source)
    if message.esm_class & _MESSAGE_TYPE or not re.fullmatch(r"\+?[0-9]{3,15}", sender):
        return None
    data = message.user_data
    size = data[0] + 1 if data and message.esm_class & HAS_HEADER else 0
    try:
        words, _ = text.decode(message.data_coding, data[:size], data[size:], alphabet)
    except ValueError:
        return None
    # Half of a surrogate pair, or a NUL, could not be stored.
    words = "".join(char if char.isprintable() else " " for char in words[:_LONGEST_TEXT])
    return Reply(sender, words.strip(), _is_concatenated(data[1:size]) or (message.number(Tag.SAR_TOTAL) or 1) > 1)


def _is_concatenated(elements: bytes) -> bool:
    """Whether a user data header has a concatenation element (TS 23.040, 9.2.3.24)."""
    while len(elements) >= 2 and elements[0] not in (0x00, 0x08):
        elements = elements[2 + elements[1] :]
    return len(elements) >= 2
