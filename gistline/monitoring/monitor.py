"""Reads the topics, the ledger and the processes' reports, for `problems` to judge."""

import asyncio
from collections.abc import Awaitable
from dataclasses import replace
from typing import TypeVar

from gistline.monitoring.ledger import Totals, read_totals
from gistline.monitoring.problems import Problem, Readings
from gistline.monitoring.reports import Report, Reporter, others_reports
from gistline.monitoring.status import Watcher
from schemas.errors import GistlineError
from schemas.settings import Settings
from streams.ledger.database import Connection, Database

T = TypeVar("T")

_PATIENCE_SECONDS = 8  # Within Prometheus's usual timeout, so that a scrape can say which source is down.


async def take_readings(settings: Settings, watcher: Watcher, ledger: Database | None, process: str = "") -> Readings:
    """If one source is down, the other's figures are still given. The report of `process` is left out."""
    faults: list[Problem] = []
    on_kafka = bool(settings.kafka.brokers)

    async def attempt(source: str, reading: Awaitable[T]) -> T | None:
        try:
            return await asyncio.wait_for(reading, _PATIENCE_SECONDS)
        except (GistlineError, TimeoutError) as error:
            faults.append(Problem("source_down", str(error) or f"The {source} gave no answer in time.", source))
            return None

    def read_ledger(connection: Connection) -> tuple[Totals | None, list[Report]]:
        return read_totals(connection), others_reports(connection, process) if on_kafka else []

    async def from_ledger() -> tuple[Totals | None, list[Report]]:
        return (await attempt("ledger", ledger.read(read_ledger)) if ledger else None) or (None, [])

    topics, (totals, reports) = await asyncio.gather(attempt("topics", watcher.statuses()), from_ledger())
    return Readings(topics, totals, reports, faults, settings.recognition.engine, on_kafka)


class Monitor:
    """The readings of a running process, with its own report first hand."""

    def __init__(self, settings: Settings, watcher: Watcher, ledger: Database, reporter: Reporter) -> None:
        self.watcher = watcher
        self._settings, self._ledger, self._reporter = settings, ledger, reporter
        self._taking: asyncio.Task[None] | None = None
        self._last = Readings(None, None, [], [], settings.recognition.engine, on_kafka=False)

    async def readings(self, patience: float | None = None) -> Readings:
        """Those who ask at the same time share the work. After `patience` seconds, the last readings must do."""
        if not self._taking or self._taking.done():
            self._taking = asyncio.create_task(self._take())
        own, (done, _) = await asyncio.gather(self._reporter.report(), asyncio.wait([self._taking], timeout=patience))
        for task in done:
            task.result()
        return replace(self._last, reports=[own, *self._last.reports])

    async def aclose(self) -> None:
        if self._taking:
            self._taking.cancel()
            await asyncio.wait([self._taking])

    async def _take(self) -> None:
        self._last = await take_readings(self._settings, self.watcher, self._ledger, self._reporter.process)
