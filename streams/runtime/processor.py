"""Runs an agent on one lane's messages, whichever transport carries them.

Several messages are handled at once, but a voicemail's outputs leave in the order of its inputs, and a message is acked
only when its outputs are stored. A message that cannot be handled is acked only when its dead letter is.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from functools import partial

from agents.agent import Agent, Filtered, Stateful, Stateless
from schemas.audio import End, Features
from schemas.errors import BadInputError
from schemas.record import Piece, Record
from schemas.settings import Settings
from schemas.voicemail import Lane, Voicemail
from streams.runtime import metrics
from streams.runtime.codec import decode
from streams.runtime.crash_guard import CrashGuard
from streams.runtime.filters import Filters, Outputs
from streams.runtime.pool import Pool
from streams.runtime.sessions import HeldSession, SessionRun, Sessions
from streams.runtime.topics import AUDIO, Stage
from streams.runtime.transport import AckHandle, Inbox, Outlet, Parcel, RawRecord, cause_of, dead_letter

TRIES = 3
JOBS_PER_THREAD = 4  # Keeps every thread busy while a slow job at the head of the line holds back the outputs.
# Later stages wait longer than chunking does for a voicemail's next piece, as a decoder may be slow or restarting.
PATIENCE_AFTER_CHUNKING = 20


@dataclass(frozen=True)
class Processor:
    stage: Stage
    agent: Agent
    settings: Settings
    heavy: Pool
    """For a heavy stage, and all audio work in the bulk lane."""
    light: Pool
    """For the rest, which takes milliseconds and should not wait behind it. May be the same pool."""
    crash_guard: CrashGuard | None = None
    closing: Pool | None = None
    """For decoding the last window of a call that has ended, ahead of the calls that go on."""

    async def consume(self, inbox: Inbox, outlet: Outlet) -> None:
        await _LaneRun(self, inbox, outlet).run()


@dataclass(frozen=True)
class _Job:
    """The outputs of one message, if it has any, and the messages to ack once those are stored."""

    parcels: Awaitable[list[Parcel]] | None
    handles: list[AckHandle]


class _LaneRun:
    """The state of one lane. It is thrown away when partitions move."""

    def __init__(self, processor: Processor, inbox: Inbox, outlet: Outlet) -> None:
        self._stage, self._agent, self._crash_guard = processor.stage, processor.agent, processor.crash_guard
        self._inbox, self._outlet = inbox, outlet
        self._pool = processor.heavy if self._stage.heavy or inbox.lane == "bulk" else processor.light
        self._light, self._closing = processor.light, processor.closing or self._pool
        self._last_of_call: dict[str, asyncio.Task[None]] = {}
        self._timeout = processor.settings.audio_timeout_seconds
        self._tasks = asyncio.TaskGroup()
        self._jobs: asyncio.Queue[_Job | None] = asyncio.Queue()
        self._slots = asyncio.Semaphore(JOBS_PER_THREAD * self._pool.threads)
        agent, patience = self._agent, self._timeout * (1 if AUDIO in self._stage.inputs else PATIENCE_AFTER_CHUNKING)
        self._sessions = Sessions(agent, patience, self._timeout) if isinstance(agent, Stateful) else None
        self._filters = (
            Filters(self._stage, agent.new_filter, self._light, patience) if isinstance(agent, Filtered) else None
        )

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.create_task(self._send_in_order())
            timer = self._tasks.create_task(self._close_filters() if self._filters else self._expire_sessions())
            while await self._slots.acquire() and (messages := await self._inbox.take()):
                self._queue(messages[0].key, self._start(messages[0]))
            timer.cancel()
            self._jobs.put_nowait(None)

    def _queue(self, key: str, job: _Job) -> None:
        if self._inbox.lane == "live" and not self._sessions:
            self._send_beside_other_calls(key, job)
        else:
            self._jobs.put_nowait(job)

    def _start(self, message: RawRecord) -> _Job:
        metrics.consumed(self._stage.name, message)
        try:
            record = decode(message.topic, message.value)
        except BadInputError as error:
            return _Job(self._tasks.create_task(self._give_up(message, None, error)), [message.handle])
        if isinstance(self._agent, Stateless):
            processing = self._tasks.create_task(self._process(self._agent, message, record))
            if self._filters:
                return self._filtered(self._filters.apply(record, message.handle, processing))
            return _Job(processing, [message.handle])
        assert self._sessions
        run, handles = self._sessions.admit(record, message.handle)
        return _Job(self._tasks.create_task(self._feed(run, message, record)) if run else None, handles)

    def _filtered(self, outputs: Awaitable[Outputs]) -> _Job:
        """A job that learns which messages it acks only when its outputs are known."""
        handles: list[AckHandle] = []

        async def parcels() -> list[Parcel]:
            passed, handles[:] = await outputs
            return passed

        return _Job(self._tasks.create_task(parcels()), handles)

    async def _process(self, agent: Stateless[Record], message: RawRecord, record: Record) -> list[Parcel]:
        tries, pool, lane = 0, self._pool_for(record), record.voicemail.lane
        while True:
            try:
                return await self._call(message, pool, lane, lambda: agent.process(record), record.timings)
            except Exception as error:
                tries += 1
                if tries == TRIES or isinstance(error, BadInputError):
                    return await self._give_up(message, record.voicemail, error)
                await asyncio.sleep(0.1 * tries)

    def _pool_for(self, record: Record) -> Pool:
        if isinstance(record, End):
            return self._light
        return self._closing if isinstance(record, Features) and record.closing else self._pool

    async def _feed(self, run: SessionRun, message: RawRecord, piece: Piece) -> list[Parcel]:
        async with run.turn:
            if run.failed:
                return []
            _add(run.timings, piece.timings)
            try:
                return await self._call(message, self._pool, run.voicemail.lane, lambda: run.feed(piece), run.timings)
            except Exception as error:
                run.failed = True
                return await self._give_up(message, run.voicemail, error)

    async def _call(
        self,
        message: RawRecord,
        pool: Pool,
        lane: Lane,
        work: Callable[[], Iterable[Record]],
        timings: dict[str, float],
    ) -> list[Parcel]:
        start = partial(pool.submit, lane, lambda: self._pack(work, timings))
        with metrics.errors_of(self._stage.name):
            return await (self._crash_guard.run(message, start) if self._crash_guard else asyncio.wrap_future(start()))

    def _pack(self, work: Callable[[], Iterable[Record]], timings: dict[str, float]) -> list[Parcel]:
        """Call the agent and encode its outputs. The time spent so far moves from `timings` to the last of them."""
        started, wall_started = time.thread_time(), time.monotonic()
        records = list(work())
        seconds = time.thread_time() - started
        metrics.processed(self._stage.name, seconds)
        metrics.LOAD.add(self._stage.name, time.monotonic() - wall_started)
        _add(timings, {self._stage.name: seconds})
        if records:
            records[-1].timings = timings.copy()
            timings.clear()
        return [Parcel.of(self._stage.topic_for(record), record) for record in records]

    async def _give_up(self, message: RawRecord, voicemail: Voicemail | None, error: Exception) -> list[Parcel]:
        return [dead_letter(self._stage.name, message.key, voicemail, cause_of(error), message.origin)]

    async def _send_in_order(self) -> None:
        stored: Awaitable[object] | None = None
        while job := await self._jobs.get():
            stored = self._tasks.create_task(self._ack_when_stored(stored, await self._send(job), job.handles))

    def _send_beside_other_calls(self, key: str, job: _Job) -> None:
        """A call that has ended should not wait for other calls' windows."""

        async def send(earlier: Awaitable[None] | None) -> None:
            if earlier:
                await earlier
            self._tasks.create_task(self._ack_when_stored(None, await self._send(job), job.handles))
            if self._last_of_call[key] is asyncio.current_task():
                del self._last_of_call[key]

        self._last_of_call[key] = self._tasks.create_task(send(self._last_of_call.get(key)))

    async def _send(self, job: _Job) -> list[Awaitable[object]]:
        sends = [await self._outlet.send(parcel) for parcel in (await job.parcels if job.parcels else [])]
        self._slots.release()
        return sends

    @staticmethod
    async def _ack_when_stored(
        earlier: Awaitable[object] | None, sends: list[Awaitable[object]], handles: list[AckHandle]
    ) -> None:
        """Wait for earlier outputs too: the handles of a session stand for all that it has sent."""
        await asyncio.gather(*sends, *([earlier] if earlier else []))
        for handle in handles:
            handle.ack()

    async def _close_filters(self) -> None:
        while self._filters:
            await asyncio.sleep(min(1, self._timeout / 4))
            for id_, run in self._filters.overdue():
                await self._slots.acquire()
                self._queue(id_, self._filtered(self._filters.close((id_, run))))

    async def _expire_sessions(self) -> None:
        while self._sessions:
            await asyncio.sleep(min(1, self._timeout / 4))
            for held in self._sessions.overdue():
                await self._expire_if_abandoned(self._sessions, held)

    async def _expire_if_abandoned(self, sessions: Sessions, held: HeldSession) -> None:
        # Silence means nothing while the rest may lie in a backlog, or on a broker that is down.
        if not await held.handles[-1].caught_up():
            held.heard_at = time.monotonic()
            return
        if self._is_waiting(held.run.voicemail):
            return
        await self._slots.acquire()
        if sessions.release(held):  # A piece may have come while we waited for the slot.
            self._jobs.put_nowait(_Job(self._tasks.create_task(self._expire(held)), held.handles))
        else:
            self._slots.release()

    def _is_waiting(self, voicemail: Voicemail) -> bool:
        return any(message.key == voicemail.id for message in self._inbox.messages)

    async def _expire(self, held: HeldSession) -> list[Parcel]:
        run = held.run
        async with run.turn:
            if run.failed or run.voicemail.stored:
                return []
            try:
                parcels = await self._pool.run(run.voicemail.lane, lambda: self._pack(run.opened().expire, run.timings))
                cause = "the rest of the voicemail never came"
            except Exception as error:
                parcels, cause = [], cause_of(error)
            return parcels or [dead_letter(self._stage.name, run.voicemail.id, run.voicemail, cause)]


def _add(timings: dict[str, float], more: dict[str, float]) -> None:
    for stage, seconds in more.items():
        timings[stage] = timings.get(stage, 0) + seconds
