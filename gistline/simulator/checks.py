"""Reads a submit_sm as strictly as any SMSC would. Each fault raises `ProtocolError` with the status that names it."""

import re
from datetime import UTC, datetime

from msgspec import Struct

from agents.shared import gsm
from schemas.settings.delivery import Alphabet
from schemas.sms import Encoding
from streams.delivery.smpp import text
from streams.delivery.smpp.pdu import HAS_HEADER, ShortMessage, Tag
from streams.delivery.smpp.status import ProtocolError, Status

DEFAULT_VALIDITY_SECONDS = 2 * 86_400
_PLANS = {0, 1, 3, 4, 6, 8, 9, 10, 14, 18}
_ALPHANUMERIC = 5
_USER_DATA_BITS = 140 * 8
_TIME = re.compile(r"([0-9]{12})[0-9]([0-9]{2})([-+R])")
_RELATIVE_UNITS = (365 * 86_400, 30 * 86_400, 86_400, 3600, 60, 1)
_CONCATENATION_SIZES = {0x00: 3, 0x08: 4}  # With an 8-bit and a 16-bit reference (TS 23.040, 9.2.3.24).


class Fragment(Struct, frozen=True, kw_only=True):
    """One SMS on its way to a handset."""

    source: str
    to: str
    text: str
    encoding: Encoding
    reference: int
    total: int
    position: int
    accepted_at: float
    not_before: float
    expires_at: float


def read_submission(message: ShortMessage, alphabet: Alphabet, now: float) -> Fragment:
    _check_fields(message)
    not_before = _read_time(message.schedule, now, Status.INVALID_SCHEDULE) or now
    expires_at = _read_time(message.validity, now, Status.INVALID_VALIDITY) or not_before + DEFAULT_VALIDITY_SECONDS
    _require(expires_at > max(now, not_before), Status.INVALID_VALIDITY)

    data, header = message.user_data, b""
    if message.esm_class & HAS_HEADER:
        _require(bool(data) and data[0] < len(data), Status.INVALID_ESM_CLASS)
        header, data = data[: data[0] + 1], data[data[0] + 1 :]
    reference, total, position = _concatenation(header) or _segmentation(message)
    try:
        words, encoding = text.decode(message.data_coding, header, data, alphabet)
    except ValueError:
        raise ProtocolError(Status.SUBMIT_FAILED) from None
    if encoding == "gsm7":
        words = "".join(char if char in gsm.ALPHABET else "?" for char in words)
    if message.data:  # An SMSC cuts a message_payload into parts itself.
        bits = 7 * gsm.septets(words) if encoding == "gsm7" else 8 * len(data)
        _require(8 * len(header) + bits <= _USER_DATA_BITS, Status.INVALID_MESSAGE_LENGTH)
    return Fragment(
        source=str(message.source),
        to=str(message.destination),
        # A handset decodes each part by itself, so half of a surrogate pair shows as a broken character.
        text=words.encode("utf-16", "surrogatepass").decode("utf-16", "replace"),
        encoding=encoding,
        reference=reference,
        total=total,
        position=position,
        accepted_at=now,
        not_before=not_before,
        expires_at=expires_at,
    )


def _require(condition: object, status: Status) -> None:
    if not condition:
        raise ProtocolError(status)


def _check_fields(message: ShortMessage) -> None:
    source, destination = message.source, message.destination
    _require(source.ton <= 6, Status.INVALID_SOURCE_TON)
    _require(source.npi in _PLANS, Status.INVALID_SOURCE_NPI)
    _require(
        re.fullmatch(r"[ -~]{1,11}" if source.ton == _ALPHANUMERIC else r"\+?[0-9]*", source.text),
        Status.INVALID_SOURCE,
    )
    _require(destination.ton <= 6 and destination.ton != _ALPHANUMERIC, Status.INVALID_DESTINATION_TON)
    _require(destination.npi in _PLANS, Status.INVALID_DESTINATION_NPI)
    _require(re.fullmatch(r"\+?[0-9]{3,15}", destination.text), Status.INVALID_DESTINATION)
    _require(not message.esm_class & 0x24, Status.INVALID_ESM_CLASS)  # Message types that only an SMSC sends.
    _require(message.priority <= 3, Status.INVALID_PRIORITY)
    _require(
        message.registered_delivery < 0x20 and message.registered_delivery & 3 != 3, Status.INVALID_REGISTERED_DELIVERY
    )
    _require(message.replace <= 1, Status.INVALID_REPLACE_FLAG)
    _require(not (message.data and Tag.MESSAGE_PAYLOAD in message.options), Status.INVALID_MESSAGE_LENGTH)


def _read_time(written: str, now: float, status: Status) -> float | None:
    """An absolute or a relative time (SMPP 3.4, 7.1.1)."""
    if not written:
        return None
    if not (match := _TIME.fullmatch(written)):
        raise ProtocolError(status)
    digits, quarters, sign = match.groups()
    fields = [int(digits[at : at + 2]) for at in range(0, 12, 2)]
    if sign == "R":
        return now + sum(value * unit for value, unit in zip(fields, _RELATIVE_UNITS, strict=True))
    _require(int(quarters) <= 48, status)
    year, month, day, hour, minute, second = fields
    try:
        local = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
    except ValueError:
        raise ProtocolError(status) from None
    return local.timestamp() - int(sign + quarters) * 900


def _concatenation(header: bytes) -> tuple[int, int, int] | None:
    found, rest = None, header[1:]
    while rest:
        _require(len(rest) >= 2 and len(rest) >= 2 + rest[1], Status.INVALID_ESM_CLASS)
        element, value, rest = rest[0], rest[2 : 2 + rest[1]], rest[2 + rest[1] :]
        if element in _CONCATENATION_SIZES:
            sized = len(value) == _CONCATENATION_SIZES[element]
            _require(sized and 1 <= value[-1] <= value[-2], Status.INVALID_ESM_CLASS)
            found = int.from_bytes(value[:-2]), value[-2], value[-1]
    return found


def _segmentation(message: ShortMessage) -> tuple[int, int, int]:
    """The same three numbers, from optional parameters."""
    reference, total, position = map(message.number, (Tag.SAR_REFERENCE, Tag.SAR_TOTAL, Tag.SAR_POSITION))
    if reference is None or total is None or position is None:
        return 0, 1, 1
    _require(1 <= position <= total <= 255, Status.INVALID_OPTION_VALUE)
    return reference, total, position
