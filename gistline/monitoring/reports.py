"""What only a process itself knows. On Kafka each leaves it in the ledger, where every other can read it."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import msgspec

from streams.ledger.database import Connection, LedgerUnavailableError
from streams.ledger.process_reports import read_reports, withdraw_report, write_report
from streams.runtime import metrics

if TYPE_CHECKING:
    from gistline.service import Service

_LOOK_SECONDS = 0.5
_REPEAT_SECONDS = 5
_STALE_SECONDS = 30  # A process that has been silent for this long is taken for dead.


class Report(msgspec.Struct, frozen=True, kw_only=True):
    routes: dict[str, str | None] = {}
    """For each route of its sender, why it does not work."""
    sends_sms: bool | None = None
    """Whether one of its routes for SMS works. None if it has no sender."""
    sources: dict[str, str] = {}
    """Why the directory, or a way in, cannot be used."""
    unwritable: str | None = None
    """Why it cannot write to the ledger."""
    load: dict[str, float] = {}
    """For each stage that has worked here lately, the threads that it kept busy."""


class Reporter:
    def __init__(self, service: "Service", sources: Mapping[str, str] | None = None) -> None:
        """`sources` is read afresh for each report."""
        self._service, self._sources = service, {} if sources is None else sources
        self.process = secrets.token_hex(8)

    async def report(self) -> Report:
        sender = self._service.sender
        return Report(
            unwritable=await self._service.intake.probe.problem(),
            routes=sender.problems if sender else {},
            sends_sms=sender.problem is None if sender else None,
            sources=dict(self._sources),
            load=metrics.LOAD.by_stage(),
        )

    @asynccontextmanager
    async def publishing(self) -> AsyncIterator[None]:
        """Keep this process's report in the ledger until the body ends. With no broker, nobody would read it."""
        if not self._service.settings.kafka.brokers:
            yield
            return
        task = asyncio.create_task(self._publish())
        try:
            yield
        finally:
            task.cancel()
            with suppress(LedgerUnavailableError):
                await self._service.ledger.run(withdraw_report, self.process)

    async def _publish(self) -> None:
        """At once when a fault begins or ends, and otherwise now and then."""
        published, due = None, 0.0
        while True:
            report = await self.report()
            faults = msgspec.structs.replace(report, load={})
            if faults != published or time.monotonic() > due:
                with suppress(LedgerUnavailableError):
                    await self._service.ledger.run(write_report, self.process, msgspec.json.encode(report))
                    published, due = faults, time.monotonic() + _REPEAT_SECONDS
            await asyncio.sleep(_LOOK_SECONDS)


def others_reports(connection: Connection, own_process: str) -> list[Report]:
    found = read_reports(connection, time.time() - _STALE_SECONDS, own_process)
    return [msgspec.json.decode(report, type=Report) for report in found]
