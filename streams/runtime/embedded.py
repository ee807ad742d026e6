"""Runs stages in one process, on in-memory channels. What a crash loses is submitted again from the ledger."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field

from schemas.voicemail import Lane
from streams.runtime.topics import STAGES, Topic
from streams.runtime.transport import Consumer, Flow, Inbox, Parcel, RawRecord


@dataclass
class Channel:
    """One lane of a topic."""

    inbox: Inbox
    unfinished: deque["_AckHandle"] = field(default_factory=deque)
    """From the oldest record that has no ack, as with a committed offset."""


@dataclass(slots=True)
class _AckHandle:
    flow: "Embedded"
    channel: Channel
    written_at: float
    acked: bool = False

    def ack(self) -> None:
        self.acked = True
        while self.channel.unfinished and self.channel.unfinished[0].acked:
            self.channel.unfinished.popleft()
        self.flow.acked.set()

    async def caught_up(self) -> bool:
        return not any(channel.inbox.full for channel in self.flow.channels.values())


class Embedded(Flow):
    """`consumers` are keyed by stage name. `taps` see every parcel; one for a stage that is not here ends there."""

    def __init__(self, consumers: Mapping[str, Consumer], tap: Callable[[Parcel], None] | None = None) -> None:
        self.taps = [tap] if tap else []
        self._lanes = [
            (consumer, topic, Inbox(lane))
            for name, consumer in consumers.items()
            for topic in STAGES[name].inputs
            for lane in topic.lanes
        ]
        self.channels: Mapping[tuple[Topic, Lane], Channel] = {
            (topic, inbox.lane): Channel(inbox) for _, topic, inbox in self._lanes
        }
        self.acked = asyncio.Event()
        self._suspects: dict[str, Counter[str]] = {}

    def suspect(self, ids: Iterable[str]) -> None:
        """Mark these voicemails' records for the crash guard: an earlier process may have died of one."""
        self._suspects = {id_: Counter() for id_ in ids}

    async def run(self) -> None:
        """Run until cancelled."""
        async with asyncio.TaskGroup() as tasks:
            for consumer, _, inbox in self._lanes:
                tasks.create_task(consumer.consume(inbox, self))

    async def send(self, parcel: Parcel) -> Awaitable[object]:
        if channel := self.channels.get((parcel.topic, parcel.lane)):
            await channel.inbox.room()
            now, origin = time.time(), self._origin(parcel)
            channel.unfinished.append(handle := _AckHandle(self, channel, now))
            channel.inbox.put(RawRecord(parcel.topic, parcel.key, parcel.value, now, handle, origin, bool(origin)))
        for tap in self.taps:
            tap(parcel)
        stored = asyncio.get_running_loop().create_future()
        stored.set_result(None)
        return stored

    def _origin(self, parcel: Parcel) -> str:
        """A name for a suspect record that is the same after a restart, for its strikes. Empty for any other."""
        if (seen := self._suspects.get(parcel.key)) is None:
            return ""
        seen[parcel.topic.name] += 1
        return f"{parcel.topic.name}/{parcel.key}/{seen[parcel.topic.name]}"

    async def drained(self) -> None:
        """Wait until everything that was sent has been through every stage."""
        while any(channel.unfinished for channel in self.channels.values()):
            self.acked.clear()
            await self.acked.wait()

    async def backlog_seconds(self) -> float:
        now = time.time()
        oldest = (channel.unfinished[0].written_at for channel in self.channels.values() if channel.unfinished)
        return now - min(oldest, default=now)
