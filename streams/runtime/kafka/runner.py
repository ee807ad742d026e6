"""Runs one stage on Kafka. An offset is committed only when every record before it is finished.

    unassigned -> assigned: a task and an inbox for each lane, and a commit every `COMMIT_SECONDS`
         ^            |  |
         `-- revoked -'  `-> stopping: the inboxes close, and work under way gets `DRAIN_SECONDS` -> revoked -> stopped

`revoked` cancels the lanes, commits what is finished and forgets the rest, which the next owner fetches again.
"""

import asyncio
import time
from collections import deque
from dataclasses import dataclass

from faust.types import TP
from faust.types import Message as FaustMessage

from schemas.errors import GistlineError
from schemas.settings import Settings
from streams.runtime.kafka.app import StageApp
from streams.runtime.topics import Stage
from streams.runtime.transport import DRAIN_SECONDS, Consumer, Inbox, Outlet, RawRecord

COMMIT_SECONDS = 0.5
# A record that killed the last worker was written before this one took over, and comes soon after the commit point.
SUSPECT_SECONDS = 30


class _Partition:
    """The records of one partition that were handed out, in order."""

    def __init__(self, app: StageApp, partition: TP) -> None:
        self._app, self._partition = app, partition
        self._unfinished: deque[_AckHandle] = deque()
        self._received = 0
        self.started_at = time.monotonic()
        self.finished = 0
        self.committed = 0

    def hand_out(self, offset: int) -> "_AckHandle":
        self._unfinished.append(handle := _AckHandle(self, offset))
        self._received = offset + 1
        return handle

    def advance(self) -> None:
        while self._unfinished and self._unfinished[0].acked:
            self.finished = self._unfinished.popleft().offset + 1

    async def caught_up(self) -> bool:
        end = await self._app.end_offset(self._partition)
        # A transactional producer leaves a marker at the end, which is never handed out.
        return end is not None and self._received >= end - 1


@dataclass(slots=True)
class _AckHandle:
    partition: _Partition
    offset: int
    acked: bool = False

    def ack(self) -> None:
        self.acked = True
        self.partition.advance()

    async def caught_up(self) -> bool:
        return await self.partition.caught_up()


class Runner:
    """All state belongs to one assignment of partitions, and is dropped with it."""

    def __init__(self, stage: Stage, consumer: Consumer, outlet: Outlet, settings: Settings) -> None:
        prefix = settings.kafka.prefix
        self._sources = {
            topic.kafka_name(prefix, lane): (topic, lane) for topic in stage.inputs for lane in topic.lanes
        }
        self._consumer, self._outlet = consumer, outlet
        self.app = StageApp(stage.group(prefix), self._sources, settings, self)
        self._tasks = asyncio.TaskGroup()
        self._inboxes: dict[str, Inbox] = {}
        self._lanes: list[asyncio.Task[None]] = []
        self._partitions: dict[TP, _Partition] = {}
        self._assigned_at = 0.0
        self._stopping = False

    async def run(self, stop: asyncio.Event) -> None:
        """Run until `stop` is set, then finish the records under way, commit and leave the group."""
        try:
            async with self._tasks:
                await self.app.start()
                while not stop.is_set():
                    await asyncio.sleep(COMMIT_SECONDS)
                    if self.app.crash_reason:
                        raise GistlineError(
                            f"The Kafka consumer of {self.app.conf.id} failed: {self.app.crash_reason!r}"
                        )
                    await self._commit()
                self._stopping = True
                for inbox in self._inboxes.values():
                    inbox.close()
                if self._lanes:
                    await asyncio.wait(self._lanes, timeout=DRAIN_SECONDS)
                await self.revoked()
        finally:
            self._stopping = True
            await self.app.stop()

    def assigned(self) -> None:
        if not self._stopping:
            self._assigned_at = time.time()
            self._inboxes = {name: Inbox(lane) for name, (_, lane) in self._sources.items()}
            self._lanes = [
                self._tasks.create_task(self._consumer.consume(inbox, self._outlet)) for inbox in self._inboxes.values()
            ]

    async def revoked(self) -> None:
        self._inboxes = {}
        for lane in self._lanes:
            lane.cancel()
        await self._commit()
        self._partitions = {}

    def wants(self, topic: str) -> bool:
        return topic in self._inboxes and not self._inboxes[topic].full

    def received(self, message: FaustMessage) -> None:
        if message.topic not in self._inboxes:
            return
        if message.tp not in self._partitions:
            self._partitions[message.tp] = _Partition(self.app, message.tp)
        partition = self._partitions[message.tp]
        self._inboxes[message.topic].put(
            RawRecord(
                topic=self._sources[message.topic][0],
                key=(message.key or b"").decode(errors="replace"),
                value=message.value or b"",
                written_at=message.timestamp,
                handle=partition.hand_out(message.offset),
                origin=f"{message.topic}/{message.partition}/{message.offset}",
                suspect=message.timestamp < self._assigned_at
                and time.monotonic() - partition.started_at < SUSPECT_SECONDS,
            )
        )

    async def _commit(self) -> None:
        ahead = {name: state for name, state in self._partitions.items() if state.finished > state.committed}
        offsets = {name: state.finished for name, state in ahead.items()}
        if offsets and await self.app.commit_offsets(offsets):
            for name, state in ahead.items():
                state.committed = offsets[name]
