"""Traffic in one file.

The first line is `gistline recording VERSION`. Frames follow, each a big-endian 4-byte length, a 4-byte CRC-32, and
that many bytes of MessagePack: one header, an entry for each record, and a footer. Records keep their own versions.
"""

import os
import struct
import zlib
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec
from msgspec import Struct

from gistline.replay.traffic import Gaps, Original, StoredRecord, Traffic
from schemas.errors import BadInputError, SettingsError
from schemas.record import MAX_RECORD_BYTES
from schemas.state import State
from schemas.voicemail import Voicemail
from streams.ledger.database import Database
from streams.ledger.erasure import erased_among
from streams.runtime.codec import decode, encode
from streams.runtime.topics import PDUS, STAGES, TOPICS

VERSION = 1
_MAGIC = b"gistline recording "
_PREFIX = struct.Struct(">II")
_LARGEST_FRAME = 3 * MAX_RECORD_BYTES
_BATCH = 20


class _Header(Struct, tag="header"):
    topic: str


class _Entry(Struct, tag="entry", omit_defaults=True):
    at: float
    record: bytes
    last: bool
    """It completes a voicemail."""
    state: State | None = None
    result: bytes = b""


class _Footer(Struct, tag="footer"):
    gaps: Gaps


_Frame = _Header | _Entry | _Footer
_DECODER: msgspec.msgpack.Decoder[_Frame] = msgspec.msgpack.Decoder(_Frame)


async def record(traffic: Traffic, path: Path, advance: Callable[[], None]) -> int:
    """Write a new file that only its owner can read, and return how many voicemails it holds. With none, write none."""
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        raise SettingsError(f"{path} exists. Name a new file.") from None
    total, whole = 0, False
    try:
        with os.fdopen(descriptor, "wb") as file:
            _start(file, traffic.topic.name)
            async for arrivals in traffic.arrivals():
                for arrival in arrivals:
                    _write(file, _entry(arrival))
                    if arrival.ends:
                        total += 1
                        advance()
            _finish(file, traffic.gaps)
        whole = True
    finally:
        if not (whole and total):
            path.unlink()  # noqa: ASYNC240
    return total


class Recording:
    """Checks the whole file first. What lies before any `damage` can be played. `ledger` tells who has been erased."""

    def __init__(self, path: Path, ledger: Database | None = None) -> None:
        self._path, self._ledger = path, ledger
        self.total, self.gaps, self.seconds = 0, Gaps(), 0.0
        self.damage: str | None = None
        frames = self._frames()
        header = next(frames, None)
        if not isinstance(header, _Header):
            raise BadInputError(f"Nothing in {path} can be played: {self.damage or 'it has no header'}.")
        if header.topic not in (stage.inputs[0].name for stage in STAGES.values()):
            raise BadInputError(f"{path} holds a topic that this Gistline does not have.")
        self.topic = TOPICS[header.topic]
        began = None
        for frame in frames:
            if isinstance(frame, _Entry):
                began = began or frame.at
                self.total, self.seconds = self.total + frame.last, frame.at - began
            elif isinstance(frame, _Footer):
                self.gaps = frame.gaps

    async def arrivals(self) -> AsyncIterator[list[StoredRecord]]:
        batch = []
        for frame in self._frames():
            if isinstance(frame, _Entry):
                result = decode(PDUS, frame.result) if frame.result else None
                original = Original(result, frame.state) if frame.state else None
                batch.append(StoredRecord(frame.at, decode(self.topic, frame.record), original))
            if len(batch) == _BATCH:
                yield await self._without_erased(batch)
                batch = []
        yield await self._without_erased(batch)

    async def _without_erased(self, batch: list[StoredRecord]) -> list[StoredRecord]:
        if not self._ledger:
            return batch
        erased = await self._ledger.read(erased_among, [arrival.record.voicemail for arrival in batch])
        self.gaps.erased += sum(arrival.ends for arrival in batch if arrival.record.voicemail.id in erased)
        return [arrival for arrival in batch if arrival.record.voicemail.id not in erased]

    def voicemails(self) -> Iterator[Voicemail]:
        """The envelope of each record."""
        return (decode(self.topic, frame.record).voicemail for frame in self._frames() if isinstance(frame, _Entry))

    def copy_without(self, erased: set[str], file: BinaryIO) -> int:
        """Write all that can be played but for these voicemails, and return how many records that is."""
        _start(file, self.topic.name)
        total = 0
        for frame in self._frames():
            if isinstance(frame, _Entry) and decode(self.topic, frame.record).voicemail.id not in erased:
                _write(file, frame)
                total += 1
        _finish(file, msgspec.structs.replace(self.gaps, erased=self.gaps.erased + len(erased)))
        return total

    def _frames(self) -> Iterator[_Frame]:
        """Up to the footer, or to the first fault, which it names in `damage`."""
        with self._path.open("rb") as file:
            self._check_version(file.readline(len(_MAGIC) + 10))
            frame = None
            while not isinstance(frame, _Footer):
                start = file.tell()
                try:
                    frame = _read(file)
                except EOFError:
                    self.damage = f"it is cut off at byte {file.tell():,}"
                    return
                except (ValueError, msgspec.DecodeError, RecursionError):
                    self.damage = f"it is corrupt after byte {start:,}"
                    return
                yield frame
            if file.read(1):
                self.damage = f"it goes on after its end, at byte {file.tell() - 1:,}"

    def _check_version(self, line: bytes) -> None:
        version = line.removeprefix(_MAGIC).strip()
        if not (line.startswith(_MAGIC) and version.isdigit()):
            raise BadInputError(f"{self._path} is not a file that `gistline record` wrote. If it is packed, unpack it.")
        if int(version) != VERSION:
            raise BadInputError(f"{self._path} has version {int(version)}, and this Gistline reads {VERSION}.")


def _entry(arrival: StoredRecord) -> _Entry:
    entry = _Entry(arrival.at, encode(arrival.record), arrival.ends)
    if original := arrival.original:
        entry.state, entry.result = original.state, encode(original.result) if original.result else b""
    return entry


def _start(file: BinaryIO, topic: str) -> None:
    file.write(b"%s%d\n" % (_MAGIC, VERSION))
    _write(file, _Header(topic))


def _finish(file: BinaryIO, gaps: Gaps) -> None:
    _write(file, _Footer(gaps))
    file.flush()
    os.fsync(file.fileno())


def _write(file: BinaryIO, frame: _Frame) -> None:
    data = msgspec.msgpack.encode(frame)
    file.write(_PREFIX.pack(len(data), zlib.crc32(data)) + data)


def _read(file: BinaryIO) -> _Frame:
    length, checksum = _PREFIX.unpack(_exactly(file, _PREFIX.size))
    if length > _LARGEST_FRAME or zlib.crc32(data := _exactly(file, length)) != checksum:
        raise ValueError("not a frame")
    return _DECODER.decode(data)


def _exactly(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise EOFError
    return data
