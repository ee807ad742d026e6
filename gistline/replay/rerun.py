"""Feeds traffic to stages, here or in a cluster, and matches what comes out to the originals.

Every record is stamped with the run's id, so a delivery stage passes over it and no live session mistakes it.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from gistline.replay.outcome import ReplayOutcome
from gistline.replay.reader import Reader, key_of
from gistline.replay.scratch import Scratch
from gistline.replay.traffic import Original, StoredRecord, Traffic
from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError
from schemas.sms import Pdus
from schemas.voicemail import Voicemail
from streams.runtime.codec import decode
from streams.runtime.embedded import Embedded
from streams.runtime.topics import DEAD_LETTERS, PDUS, Topic
from streams.runtime.transport import Consumer, Outlet, Parcel


class Rerun:
    """`speed` is how many times faster than the original, or None for flat out.

    Each voicemail keeps the envelope that it had, but for what `amend` changes.
    """

    def __init__(
        self, traffic: Traffic, speed: float | None = None, amend: Callable[[Voicemail], Voicemail] = lambda same: same
    ) -> None:
        self.id = f"replay-{secrets.token_hex(6)}"
        self._traffic, self._speed, self._amend = traffic, speed, amend
        self._pending = Scratch(ReplayOutcome)
        self._open: set[str] = set()
        self._ends: asyncio.Queue[Pdus | DeadLetter] = asyncio.Queue()
        self._heard = asyncio.Event()
        self._awaited = 0
        self._origin: tuple[float, float] | None = None

    async def run_here(self, consumers: Mapping[str, Consumer], report: Callable[[ReplayOutcome], None]) -> None:
        """`consumers` are the stages from the traffic's topic up to `sms`."""
        flow = Embedded(consumers, lambda parcel: self._hear(parcel.topic, parcel.value))
        for channel in flow.channels.values():
            # A voicemail with no last piece is never acked, and all later ack handles would pile up behind it.
            channel.unfinished = deque(maxlen=0)
        await _while_running(self._see_through(flow, None), self._match(report), flow.run())

    async def run_in_cluster(
        self, flow: Outlet, reader: Reader, patience: float, report: Callable[[ReplayOutcome], None]
    ) -> None:
        """A voicemail fails if it has not come out when the cluster has been silent for `patience` seconds."""
        records = await reader.follow(PDUS, DEAD_LETTERS)
        finished = {partition.topic for partition in reader.partitions(PDUS)}

        async def listen() -> None:
            async for record in records:
                if self._pending.get(key_of(record)):
                    self._hear(PDUS if record.topic in finished else DEAD_LETTERS, record.value or b"")

        await _while_running(self._see_through(flow, patience), self._match(report), listen())
        for batch in self._pending.batches():
            for outcome in batch:
                report(replace(outcome, error=f"nothing came out in {patience:g} s; are all stages running?"))

    async def _see_through(self, outlet: Outlet, patience: float | None) -> None:
        async for arrivals in self._traffic.arrivals():
            await asyncio.gather(*[await self._send(arrival, outlet) for arrival in arrivals])
            await asyncio.sleep(0)  # If no stage runs, nothing above has waited, so give the reporting a turn.
        for id_ in self._open:  # Their last pieces never came.
            self._awaited -= self._pending.pop(id_) is not None
        with suppress(TimeoutError):
            while self._awaited:
                self._heard.clear()
                await asyncio.wait_for(self._heard.wait(), patience)

    async def _send(self, arrival: StoredRecord, outlet: Outlet) -> Awaitable[object]:
        await self._keep_pace(arrival.at)
        voicemail = arrival.record.voicemail
        if arrival.starts and voicemail.id not in self._open:
            self._pending.put(voicemail.id, ReplayOutcome(voicemail, arrival.original or Original()))
            self._awaited += 1
        (self._open.discard if arrival.ends else self._open.add)(voicemail.id)
        stamped = replace(self._amend(voicemail), run=self.id)
        return await outlet.send(Parcel.of(self._traffic.topic, replace(arrival.record, voicemail=stamped)))

    async def _keep_pace(self, at: float) -> None:
        if self._speed:
            first_at, started = self._origin = self._origin or (at, time.monotonic())
            await asyncio.sleep(started + (at - first_at) / self._speed - time.monotonic())

    def _hear(self, topic: Topic, value: bytes) -> None:
        if topic in (PDUS, DEAD_LETTERS):
            with suppress(BadInputError):  # An unreadable record is not this run's.
                end = decode(topic, value)
                if end.voicemail and end.voicemail.run == self.id:
                    self._ends.put_nowait(end)

    async def _match(self, report: Callable[[ReplayOutcome], None]) -> None:
        """A voicemail's first end counts: it may have several dead letters, and a cluster may repeat itself."""
        while end := await self._ends.get():
            if end.voicemail and (outcome := self._pending.pop(end.voicemail.id)):
                if isinstance(end, Pdus):
                    report(replace(outcome, result=end))
                else:
                    report(replace(outcome, error=f"{end.stage}: {end.cause}"))
                self._awaited -= 1
                self._heard.set()


async def _while_running(work: Coroutine[Any, Any, None], *helpers: Coroutine[Any, Any, None]) -> None:
    """Run `work` to its end, with the helpers beside it. A fault in any is raised as it is."""
    try:
        async with asyncio.TaskGroup() as tasks:
            running = [tasks.create_task(helper) for helper in helpers]
            await work
            for task in running:
                task.cancel()
    except ExceptionGroup as group:
        raise group.exceptions[0] from None
