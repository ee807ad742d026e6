"""SMPP PDUs as bytes (SMPP 3.4, sections 3 and 4). Whatever is malformed raises `ProtocolError`."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple, Self

from msgspec import Struct

from streams.delivery.smpp.status import ProtocolError, Status

VERSION = 0x34
RESPONSE = 0x8000_0000
"""The bit that makes a command its own response."""
LAST_SEQUENCE = 0x7FFF_FFFF
MAX_PDU_BYTES = 70_000  # Room for the longest message_payload.
HAS_HEADER = 0x40
"""The bit of `esm_class` that says that the user data starts with a header."""

_HEADER = struct.Struct(">IIII")
_OPTION = struct.Struct(">HH")


class Command(IntEnum):
    GENERIC_NACK = RESPONSE
    BIND_RECEIVER = 0x01
    BIND_TRANSMITTER = 0x02
    SUBMIT_SM = 0x04
    DELIVER_SM = 0x05
    UNBIND = 0x06
    BIND_TRANSCEIVER = 0x09
    ENQUIRE_LINK = 0x15
    ALERT_NOTIFICATION = 0x102
    DATA_SM = 0x103


class Tag(IntEnum):
    """Optional parameters (5.3.2)."""

    RECEIPTED_MESSAGE_ID = 0x001E
    USER_MESSAGE_REFERENCE = 0x0204
    SAR_REFERENCE = 0x020C
    SAR_TOTAL = 0x020E
    SAR_POSITION = 0x020F
    SC_INTERFACE_VERSION = 0x0210
    MESSAGE_PAYLOAD = 0x0424
    MESSAGE_STATE = 0x0427


class Pdu(NamedTuple):
    command: int
    sequence: int
    body: bytes = b""
    status: int = Status.OK

    def encode(self) -> bytes:
        return _HEADER.pack(_HEADER.size + len(self.body), self.command, self.status, self.sequence) + self.body

    def response(self, status: int = Status.OK, body: bytes = b"") -> "Pdu":
        return Pdu(self.command | RESPONSE, self.sequence, body, status)

    def nack(self, status: int) -> "Pdu":
        return Pdu(Command.GENERIC_NACK, self.sequence, status=status)


class Framer:
    """Cuts a byte stream into PDUs. After an error the stream has lost its place, and must be closed."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Pdu]:
        self._buffer += data
        while len(self._buffer) >= _HEADER.size:
            length, command, status, sequence = _HEADER.unpack_from(self._buffer)
            if not _HEADER.size <= length <= MAX_PDU_BYTES:
                raise ProtocolError(Status.INVALID_COMMAND_LENGTH)
            if len(self._buffer) < length:
                return
            body = bytes(self._buffer[_HEADER.size : length])
            del self._buffer[:length]
            yield Pdu(command, sequence, body, status)


class _Fields:
    """Reads a body from the front."""

    def __init__(self, body: bytes) -> None:
        self._body, self._at = body, 0

    def take(self, size: int, status: Status = Status.INVALID_COMMAND_LENGTH) -> bytes:
        if self._at + size > len(self._body):
            raise ProtocolError(status)
        self._at += size
        return self._body[self._at - size : self._at]

    def string(self, longest: int, status: Status) -> str:
        end = self._body.find(0, self._at)
        if end < 0:
            raise ProtocolError(Status.INVALID_COMMAND_LENGTH)
        if end - self._at > longest:
            raise ProtocolError(status)
        return self.take(end + 1 - self._at)[:-1].decode("latin-1")

    def address(self, longest: int, status: Status) -> "Address":
        ton, npi = self.take(2)
        return Address(self.string(longest, status), ton, npi)

    def options(self) -> dict[int, bytes]:
        found = {}
        while self._at < len(self._body):
            tag, size = _OPTION.unpack(self.take(_OPTION.size, Status.INVALID_OPTIONS))
            found[tag] = self.take(size, Status.INVALID_OPTIONS)
        return found


def string(text: str) -> bytes:
    return text.encode("latin-1") + b"\0"


def leading_string(data: bytes) -> str:
    """A message id as SMSCs really send it: with its NUL, without, or with more after it."""
    return data.partition(b"\0")[0][:64].decode("latin-1")


def _options(options: dict[int, bytes]) -> bytes:
    return b"".join(_OPTION.pack(tag, len(value)) + value for tag, value in options.items())


class Address(NamedTuple):
    """With its type of number and numbering plan (5.2.5, 5.2.6)."""

    text: str = ""
    ton: int = 0
    npi: int = 0

    @classmethod
    def parse(cls, written: str) -> Self:
        """An international number (led by +), a number as dialled, a name, or nothing."""
        if not (bare := written.removeprefix("+")):
            return cls()
        return cls(bare, int(bare != written), 1) if bare.isdigit() else cls(written, 5, 0)

    def __str__(self) -> str:
        return "+" + self.text.removeprefix("+") if self.ton == 1 else self.text

    def encode(self) -> bytes:
        return bytes([self.ton, self.npi]) + string(self.text)


class Bind(Struct, frozen=True):
    """The body of the three bind commands (4.1)."""

    system_id: str
    password: str
    system_type: str = ""
    version: int = VERSION

    def encode(self) -> bytes:
        names = string(self.system_id) + string(self.password) + string(self.system_type)
        return names + bytes([self.version]) + Address().encode()

    @classmethod
    def decode(cls, body: bytes) -> Self:
        fields = _Fields(body)
        bind = cls(
            fields.string(15, Status.INVALID_SYSTEM_ID),
            fields.string(8, Status.INVALID_PASSWORD),
            fields.string(12, Status.INVALID_SYSTEM_TYPE),
            fields.take(1)[0],
        )
        fields.address(40, Status.BIND_FAILED)
        return bind


def bind_response(system_id: str, version: int) -> bytes:
    """The body that accepts a bind of this version."""
    return string(system_id) + _options({Tag.SC_INTERFACE_VERSION: bytes([VERSION])} if version >= VERSION else {})


def takes_options(bind_response: bytes) -> bool:
    """An SMSC that does not state its version must be sent no optional parameters (3.4)."""
    try:
        options = _Fields(bind_response.partition(b"\0")[2]).options()
    except ProtocolError:
        return False
    return options.get(Tag.SC_INTERFACE_VERSION, b"") >= bytes([VERSION])


class ShortMessage(Struct, frozen=True, kw_only=True):
    """The body of submit_sm (4.4.1) and of deliver_sm (4.6.1)."""

    service_type: str = ""
    source: Address = Address()
    destination: Address = Address()
    esm_class: int = 0
    protocol_id: int = 0
    priority: int = 0
    schedule: str = ""
    validity: str = ""
    registered_delivery: int = 0
    replace: int = 0
    data_coding: int = 0
    data: bytes = b""
    options: dict[int, bytes] = {}

    @property
    def user_data(self) -> bytes:
        return self.data or self.options.get(Tag.MESSAGE_PAYLOAD, b"")

    def number(self, tag: Tag) -> int | None:
        """An optional parameter of one or two octets."""
        value = self.options.get(tag, b"")
        return int.from_bytes(value) if 0 < len(value) <= 2 else None

    def encode(self) -> bytes:
        return b"".join(
            (
                string(self.service_type),
                self.source.encode(),
                self.destination.encode(),
                bytes([self.esm_class, self.protocol_id, self.priority]),
                string(self.schedule),
                string(self.validity),
                bytes([self.registered_delivery, self.replace, self.data_coding, 0, len(self.data)]),
                self.data,
                _options(self.options),
            )
        )

    @classmethod
    def decode(cls, body: bytes) -> Self:
        fields = _Fields(body)
        service_type = fields.string(5, Status.INVALID_SERVICE_TYPE)
        source = fields.address(20, Status.INVALID_SOURCE)
        destination = fields.address(20, Status.INVALID_DESTINATION)
        esm_class, protocol_id, priority = fields.take(3)
        schedule = fields.string(16, Status.INVALID_SCHEDULE)
        validity = fields.string(16, Status.INVALID_VALIDITY)
        registered_delivery, replace, data_coding, _, size = fields.take(5)
        return cls(
            service_type=service_type,
            source=source,
            destination=destination,
            esm_class=esm_class,
            protocol_id=protocol_id,
            priority=priority,
            schedule=schedule,
            validity=validity,
            registered_delivery=registered_delivery,
            replace=replace,
            data_coding=data_coding,
            data=fields.take(size, Status.INVALID_MESSAGE_LENGTH),
            options=fields.options(),
        )

    @classmethod
    def decode_data_sm(cls, body: bytes) -> Self:
        """Some SMSCs send receipts in the shorter data_sm (4.7.1)."""
        fields = _Fields(body)
        fields.string(5, Status.INVALID_SERVICE_TYPE)
        source = fields.address(64, Status.INVALID_SOURCE)
        destination = fields.address(64, Status.INVALID_DESTINATION)
        esm_class, _, coding = fields.take(3)
        options = fields.options()
        return cls(source=source, destination=destination, esm_class=esm_class, data_coding=coding, options=options)
