"""Asterisk's AudioSocket protocol, with no I/O. A frame is its kind, a big-endian 16-bit length, and a payload."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

HANG_UP, CALL_ID, ERROR = 0x00, 0x01, 0xFF
RATES = dict(enumerate([8000, 12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000], 0x10))
"""The kinds that hold 16-bit little-endian mono samples, with their rates."""

_HEADER = struct.Struct(">BH")


class Frame(NamedTuple):
    kind: int
    payload: bytes = b""

    def __bytes__(self) -> bytes:
        return _HEADER.pack(self.kind, len(self.payload)) + self.payload


class FrameReader:
    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> Iterator[Frame]:
        """The frames that these bytes complete."""
        self._buffer += data
        while len(self._buffer) >= _HEADER.size:
            kind, length = _HEADER.unpack_from(self._buffer)
            if len(self._buffer) < (end := _HEADER.size + length):
                return
            frame = Frame(kind, bytes(self._buffer[_HEADER.size : end]))
            del self._buffer[:end]
            yield frame
