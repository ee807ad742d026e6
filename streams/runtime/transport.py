"""What a stage sees of Kafka or of the in-memory channels: an inbox per lane, and an outlet."""

import asyncio
import logging
import time
import traceback
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Awaitable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError, GistlineError
from schemas.record import Record
from schemas.voicemail import Lane, Voicemail
from streams.runtime.codec import encode
from streams.runtime.topics import DEAD_LETTERS, Topic

log = logging.getLogger(__name__)

INBOX_BYTES = 4_000_000
INBOX_MESSAGES = 2_000
DRAIN_SECONDS = 20
"""How long a process that is told to stop goes on with the work under way."""


class AckHandle(Protocol):
    """A message's place in its source. It outlives the message's bytes."""

    def ack(self) -> None:
        """Say that the message will never be needed again. Acks may come in any order."""

    async def caught_up(self) -> bool:
        """Whether the source is reachable and holds nothing that it has not handed over."""


@dataclass(frozen=True, slots=True)
class RawRecord:
    topic: Topic
    key: str
    value: bytes
    written_at: float
    handle: AckHandle
    origin: str = ""
    """Topic/partition/offset on Kafka."""
    suspect: bool = False
    """An earlier worker may have died of it."""


@dataclass(frozen=True, slots=True)
class Parcel:
    """A record that is ready to send."""

    topic: Topic
    lane: Lane
    key: str
    value: bytes

    @classmethod
    def of(cls, topic: Topic, record: Record) -> "Parcel":
        return cls(topic, topic.lane_for(record.voicemail.lane), record.voicemail.id, encode(record))


class Inbox:
    """One lane's waiting messages. Its source stops filling it while it is `full`, which keeps memory flat."""

    def __init__(self, lane: Lane) -> None:
        self.lane = lane
        self.messages: deque[RawRecord] = deque()
        self._bytes = 0
        self._closed = False
        self._arrived = asyncio.Event()
        self._taken = asyncio.Event()

    @property
    def full(self) -> bool:
        return self._bytes >= INBOX_BYTES or len(self.messages) >= INBOX_MESSAGES

    def put(self, message: RawRecord) -> None:
        self.messages.append(message)
        self._bytes += len(message.value)
        self._arrived.set()

    async def room(self) -> None:
        while self.full:
            self._taken.clear()
            await self._taken.wait()

    async def take(self, most: int = 1) -> list[RawRecord]:
        """Wait for a message, and return up to `most`. Once the inbox is closed, return none."""
        while not (self.messages or self._closed):
            self._arrived.clear()
            await self._arrived.wait()
        taken = [self.messages.popleft() for _ in range(0 if self._closed else min(most, len(self.messages)))]
        self._bytes -= sum(len(message.value) for message in taken)
        self._taken.set()
        return taken

    def close(self) -> None:
        """Hand out nothing more. What is left was never acked, so it comes again."""
        self._closed = True
        self._arrived.set()


class Outlet(ABC):
    @abstractmethod
    async def send(self, parcel: Parcel) -> Awaitable[object]:
        """Wait for room and take the parcel, in order. Awaiting the result waits until it is safely stored."""

    async def send_all(self, parcels: list[Parcel]) -> None:
        await asyncio.gather(*[await self.send(parcel) for parcel in parcels])


class Flow(Outlet):
    """The topics, as intake and the sweeper see them."""

    @abstractmethod
    async def backlog_seconds(self) -> float:
        """How long the oldest record that some stage has yet to finish has waited. Infinite if unreachable."""


class Consumer(Protocol):
    async def consume(self, inbox: Inbox, outlet: Outlet) -> None:
        """Handle messages until the inbox closes, then finish those under way. Cancelling acks nothing unfinished."""


def cause_of(error: BaseException) -> str:
    """Name a fault without quoting it: a library's message may hold what the caller said."""
    if isinstance(error, GistlineError):
        return str(error)
    places = [f" at {Path(frame.filename).name}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)]
    return type(error).__name__ + "".join(places[-1:])


def dead_letter(stage: str, key: str, voicemail: Voicemail | None, cause: str, origin: str = "") -> Parcel:
    key = voicemail.id if voicemail else key[:64]
    # An outside producer's key may be a phone number, so a record with no envelope is named by its place.
    where = f" at {origin}" if origin else ""
    log.error("%s gave up on a record%s: %s", stage, where, cause, extra={"voicemail": voicemail and voicemail.id})
    letter = DeadLetter(
        key=key, voicemail=voicemail, stage=stage, cause=cause[:500], failed_at=time.time(), origin=origin
    )
    try:
        return Parcel(DEAD_LETTERS, "short", key, encode(letter))
    except BadInputError:  # The envelope alone is too big.
        return Parcel(DEAD_LETTERS, "short", key, encode(replace(letter, voicemail=None)))
