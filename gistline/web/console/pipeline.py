"""The sentence, the graph and the totals at the top of the console."""

import asyncio
import time
from contextlib import suppress

from gistline.monitoring.ledger import Totals
from gistline.monitoring.monitor import Monitor
from gistline.monitoring.problems import judge, sentence
from gistline.monitoring.status import TopicStatus
from gistline.service import Service
from gistline.web.console.views import View
from streams.ledger.database import LedgerUnavailableError
from streams.ledger.statistics import count_by_state
from streams.runtime.topics import STAGES

_REST_PER_SECOND_COUNTING = 20


class Pipeline:
    def __init__(self, service: Service, monitor: Monitor) -> None:
        self._service, self._monitor = service, monitor
        self._states: dict[str, int] | None = None
        self._count_at = 0.0
        self._counting = asyncio.Lock()

    async def view(self) -> View:
        readings, kafka = await self._monitor.readings(), self._service.settings.kafka
        overview, totals = judge(readings), readings.totals
        return {
            "mode": f"Kafka, topics {kafka.prefix}.*" if kafka.brokers else "One process",
            "sentence": sentence(overview.problems),
            "severity": overview.problems[0].severity if overview.problems else None,
            "bottleneck": overview.bottleneck,
            "topics": overview.topics,
            "stages": [_stage(name, overview.topics) for name in STAGES],
            "outbox": totals and _outbox(totals),
            "dead_letters": totals and totals.dead_letters_lately,
            "states": totals and await self._count_states(),
        }

    async def _count_states(self) -> dict[str, int] | None:
        """This reads a whole index, so the larger the ledger, the longer an answer is kept."""
        if time.monotonic() >= self._count_at and not self._counting.locked():
            async with self._counting:
                started = time.monotonic()
                with suppress(LedgerUnavailableError):
                    self._states = await self._service.ledger.read(count_by_state)
                self._count_at = started + (time.monotonic() - started) * _REST_PER_SECOND_COUNTING
        return self._states


def _stage(name: str, statuses: list[TopicStatus] | None) -> View:
    own = [status for status in statuses or [] if status.stage == name]
    return {"name": name, "input": STAGES[name].inputs[0].name, "consumers": own[0].consumers if own else None}


def _outbox(totals: Totals) -> View:
    return {
        "rate": totals.outbox_rate,
        "lag": totals.outbox_waiting,
        "held": totals.outbox_held,
        "oldest_seconds": totals.outbox_oldest_seconds,
    }
