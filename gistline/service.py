"""Puts a running Gistline together: ledger, flow, intake, stages, sender and sweeper, on Kafka or in one process."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from gistline.engines import build_agent
from gistline.settings import ledger_url, thread_count
from gistline.terminal.logs import log_for_operators
from schemas.settings import Settings
from streams.admission.intake import Intake
from streams.admission.sweeper import Sweeper
from streams.delivery.routes.table import source_warning
from streams.delivery.sender import Sender
from streams.delivery.stage import Delivery
from streams.ledger.database import Database
from streams.ledger.deadlines import unfinished
from streams.ledger.migrations import open_ledger
from streams.runtime.crash_guard import CrashGuard
from streams.runtime.embedded import Embedded
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import STAGES
from streams.runtime.transport import DRAIN_SECONDS, Consumer, Flow
from streams.runtime.watchdog import call_off_watchdog, watchdog

log = logging.getLogger(__name__)

_LIGHT_THREADS = 2


@dataclass(frozen=True)
class Service:
    settings: Settings
    ledger: Database
    flow: Flow
    """An `Embedded` when no broker is set."""
    intake: Intake
    sender: Sender | None
    """Present where the delivery stage runs."""
    progress: asyncio.Event
    """Set whenever this process has moved some voicemail on in the ledger. Whoever waits for it clears it."""


@asynccontextmanager
async def open_service(
    settings: Settings, stages: Collection[str], *, lasting: bool = True, reply_ledger: Database | None = None
) -> AsyncIterator[Service]:
    """Run `stages` until the body ends, then drain. A fault in any part cancels the body and is raised.

    A service that is not `lasting` only sees its own voicemails through: it has no sweeper, and keeps to the number of
    threads that was asked for, where a lasting one adds a few so that quick work never waits behind decoding.
    Subscribers' replies go to `reply_ledger`, if one is given, and not to its own.
    """
    async with AsyncExitStack() as stack:
        if lasting:
            stack.callback(call_off_watchdog)
        ledger = await asyncio.to_thread(open_ledger, ledger_url(settings))
        stack.callback(ledger.close)
        try:
            async with asyncio.TaskGroup() as tasks:
                parts = _Parts(settings, ledger, tasks, stack)
                service = await parts.start(stages, lasting, reply_ledger)
                yield service
                await parts.drain(service)
        except BaseExceptionGroup as group:
            raise _first(group) from None


def run_service(main: Coroutine[Any, Any, None]) -> None:
    """Until `main` calls `stop_signal`, Ctrl-C ends the process at once, and does not wait for models to load."""
    log_for_operators()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.run(main)


def stop_signal() -> asyncio.Event:
    """An event that SIGTERM or Ctrl-C sets. A second signal ends the process at once, which loses nothing."""
    stop, loop = asyncio.Event(), asyncio.get_running_loop()

    def stopping() -> None:
        stop.set()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_DFL)

    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stopping)
    return stop


async def load_processors(
    settings: Settings,
    stages: Collection[str],
    heavy: Pool,
    light: Pool,
    crash_guard: CrashGuard | None = None,
    closing: Pool | None = None,
) -> dict[str, Consumer]:
    """Load the agents of these stages, side by side. Delivery is not one: it has no agent."""
    names = sorted(stages, key=lambda name: not STAGES[name].heavy)  # The slowest first.
    agents = await asyncio.gather(*[heavy.run("short", partial(build_agent, name, settings)) for name in names])
    return {
        name: Processor(STAGES[name], agent, settings, heavy, light, crash_guard, closing)
        for name, agent in zip(names, agents, strict=True)
    }


class _Parts:
    def __init__(self, settings: Settings, ledger: Database, tasks: asyncio.TaskGroup, stack: AsyncExitStack) -> None:
        self._settings, self._ledger, self._stack = settings, ledger, stack
        self._tasks = tasks
        self._endless: set[asyncio.Task[None]] = set()
        self._runners: list[asyncio.Task[None]] = []
        self._sending: asyncio.Task[None] | None = None
        self._stop = asyncio.Event()
        self._waits: list[Callable[[], float]] = []

    async def start(self, stages: Collection[str], lasting: bool, reply_ledger: Database | None) -> Service:
        settings, ledger, progress = self._settings, self._ledger, asyncio.Event()
        sender = (
            Sender(ledger, settings.delivery, lambda *_: progress.set(), settings.profile.region, reply_ledger)
            if "delivery" in stages
            else None
        )
        if sender and lasting and (warning := source_warning(settings)):
            log.warning("%s", warning)
        kafka = await self._connect(lasting and sender is not None) if settings.kafka.brokers else None
        heavy = self._pool(thread_count(settings), yielding=lasting)
        closing = self._pool(thread_count(settings)) if lasting else heavy
        light = self._pool(_LIGHT_THREADS) if lasting else heavy
        with_agents = [name for name in stages if name != "delivery"]
        consumers = await load_processors(settings, with_agents, heavy, light, CrashGuard(ledger), closing)
        if sender:

            def recorded() -> None:
                sender.wake()
                progress.set()

            delivery = consumers["delivery"] = Delivery(ledger, settings, recorded)
            self._sending = self._tasks.create_task(sender.run())
        flow = self._run_on_kafka(consumers, kafka) if kafka else self._run_embedded(consumers)
        intake = Intake(ledger, flow, settings, self._spawn)
        if lasting:
            self._spawn(watchdog(settings.stuck_seconds, self._waits))
            if sender:
                await self._start_sweeper(Sweeper(ledger, flow, intake, delivery, settings), flow)
        return Service(settings, ledger, flow, intake, sender, progress)

    async def drain(self, service: Service) -> None:
        """Finish what is under way, for a limited time. The topics and the ledger keep the rest."""
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await service.intake.flush()
                if isinstance(service.flow, Embedded):
                    await service.flow.drained()
        self._stop.set()
        await asyncio.gather(*self._runners)
        if service.sender and self._sending:
            service.sender.stop()
            await self._sending
        for task in self._endless:
            task.cancel()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Start work that the end of the service may cut off."""
        self._endless.add(task := self._tasks.create_task(work))
        task.add_done_callback(self._endless.discard)

    def _pool(self, threads: int, *, yielding: bool = False) -> Pool:
        pool = Pool(threads, yielding=yielding)
        self._stack.callback(pool.close)
        self._waits.append(pool.longest_job_seconds)
        return pool

    async def _connect(self, keeps_retention: bool) -> Flow:
        from streams.runtime.kafka.admin import apply_retention
        from streams.runtime.kafka.flow import open_flow

        flow = await self._stack.enter_async_context(open_flow(self._settings, self._ledger))
        if keeps_retention:
            await apply_retention(self._settings)
        return flow

    def _run_on_kafka(self, consumers: dict[str, Consumer], flow: Flow) -> Flow:
        for name, consumer in consumers.items():
            from streams.runtime.kafka.runner import Runner

            runner = Runner(STAGES[name], consumer, flow, self._settings)
            self._waits.append(runner.app.unassigned_seconds)
            self._runners.append(self._tasks.create_task(runner.run(self._stop)))
        return flow

    def _run_embedded(self, consumers: dict[str, Consumer]) -> Flow:
        flow = Embedded(consumers)
        self._spawn(flow.run())
        return flow

    async def _start_sweeper(self, sweeper: Sweeper, flow: Flow) -> None:
        lost = []
        if isinstance(flow, Embedded):
            flow.suspect(lost := await self._ledger.read(unfinished))

        async def sweep() -> None:
            await sweeper.recover(lost)
            await sweeper.run()

        self._spawn(sweep())


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
