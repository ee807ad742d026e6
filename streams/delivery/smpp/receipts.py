"""Delivery receipts: their optional parameters (SMPP 3.4, 5.3.2) and their customary text (appendix B)."""

import re
from enum import IntEnum

from msgspec import Struct

from streams.delivery.smpp.pdu import ShortMessage, Tag, leading_string

IS_RECEIPT = 0x04
_IS_REPORT = IS_RECEIPT | 0x20  # A receipt, or an intermediate notification.
_FIELD = re.compile(r"(?:^|\s)(id|stat|err) ?: ?([^\s\0]{1,64})", re.IGNORECASE)
_QUOTE = re.compile(r"\stext ?:", re.IGNORECASE)


class MessageState(IntEnum):
    """Named as in a receipt's text, numbered as in 5.2.28."""

    ENROUTE = 1
    DELIVRD = 2
    EXPIRED = 3
    DELETED = 4
    UNDELIV = 5
    ACCEPTD = 6
    UNKNOWN = 7
    REJECTD = 8


_BY_NUMBER: dict[int | None, MessageState] = {state.value: state for state in MessageState}
# Five letters also match the words in full, such as DELIVERED.
_BY_WORD = {state.name[:5]: state for state in MessageState} | {"FAILE": MessageState.UNDELIV}


class Receipt(Struct, frozen=True, kw_only=True):
    message_id: str
    state: MessageState
    error: str = ""
    """The network's own code."""
    reference: int | None = None
    """The submission's user_message_reference, if the SMSC gives it back."""
    endings: tuple[str, ...] = ()
    """The `ending` of each address, as some SMSCs swap the two. Empty if the receipt does not say whom it is about."""
    line: str = ""
    """The `line_of` its source address, which is the message's recipient. Private, so it is never stored."""
    unsubscribed: bool = False
    """Its error means that the recipient has told the provider to stop."""


def read_receipt(message: ShortMessage) -> Receipt | None:
    """None for any other message, such as a subscriber's reply that only looks like a receipt."""
    if not message.esm_class & _IS_REPORT:
        return None
    # What follows "text:" is the caller's words, which must not be read as fields.
    head = _QUOTE.split(message.user_data.decode("latin-1"), maxsplit=1)[0]
    fields = {name.lower(): value for name, value in reversed(_FIELD.findall(head))}
    message_id = leading_string(message.options.get(Tag.RECEIPTED_MESSAGE_ID, b"")) or fields.get("id")
    if not message_id:
        return None
    worded = _BY_WORD.get(fields.get("stat", "")[:5].upper(), MessageState.UNKNOWN)
    error = fields.get("err", "")
    addresses = (message.source.text, message.destination.text) if message.source.text[-1:].isdigit() else ()
    return Receipt(
        message_id=message_id,
        state=_BY_NUMBER.get(message.number(Tag.MESSAGE_STATE), worded),
        error=error if error.isalnum() and len(error) <= 6 else "",
        reference=message.number(Tag.USER_MESSAGE_REFERENCE),
        endings=tuple(map(ending, addresses)),
        line=line_of(message.source.text),
    )


def ending(number: str) -> str:
    """Enough of a number to tell receipts apart, whether it is in national or international form."""
    return number.removeprefix("+")[-4:]


def line_of(number: str) -> str:
    """Enough of a number to tell subscribers apart."""
    return number.removeprefix("+")[-7:]


def id_key(message_id: str) -> str:
    """A message id without its case or padding."""
    return message_id.strip().lower().removeprefix("0x").lstrip("0") or "0"


def other_bases(key: str) -> list[str]:
    """The keys that the same id has if one side writes it in hexadecimal and the other in decimal."""
    keys = []
    if re.fullmatch("[0-9]+", key):
        keys.append(f"{int(key):x}")
    if re.fullmatch("[0-9a-f]+", key):
        keys.append(str(int(key, 16)))
    return keys
