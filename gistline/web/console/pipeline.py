"""The figures behind the console's graph. If the broker or the ledger is down, the other's are still given."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

from gistline.monitoring.ledger import OUTCOMES, Totals, read_totals
from gistline.monitoring.status import BEHIND_SECONDS, TopicStatus, Watcher, bottleneck, stage_waits
from gistline.service import Service
from gistline.web.console.views import View
from schemas.errors import GistlineError
from streams.runtime.topics import STAGES

T = TypeVar("T")


async def read_pipeline(service: Service, watcher: Watcher) -> View:
    problems = [service.sender.problem] if service.sender and service.sender.problem else []

    async def attempt(reading: Awaitable[T]) -> T | None:
        try:
            return await reading
        except GistlineError as error:
            problems.append(str(error))
            return None

    statuses, totals = await asyncio.gather(attempt(watcher.statuses()), attempt(service.ledger.read(read_totals)))
    kafka, slowest = service.settings.kafka, bottleneck(statuses or [])
    sending_is_behind = totals and totals.outbox_oldest_seconds >= max(BEHIND_SECONDS, *_waits(statuses))
    return {
        "mode": f"Kafka, topics {kafka.prefix}.*" if kafka.brokers else "One process",
        "problems": problems,
        "topics": statuses,
        "stages": [_stage(name, statuses) for name in STAGES],
        "bottleneck": "sender" if sending_is_behind else slowest,
        "ledger": totals and _ledger(totals),
    }


def _waits(statuses: list[TopicStatus] | None) -> list[float]:
    return list(stage_waits(statuses or []).values())


def _stage(name: str, statuses: list[TopicStatus] | None) -> View:
    own = [status for status in statuses or [] if status.stage == name]
    return {"name": name, "input": STAGES[name].inputs[0].name, "consumers": own[0].consumers if own else None}


def _ledger(totals: Totals) -> View:
    return {
        "accepted": totals.counters["accepted"],
        "in_stages": totals.in_stages,
        "failed_lately": totals.failed_lately,
        "dead_letters": totals.dead_letters,
        **{outcome.value: totals.counters[outcome] for outcome in OUTCOMES},
        "outbox": {
            "rate": totals.outbox_rate,
            "lag": totals.outbox_waiting,
            "held": totals.outbox_held,
            "oldest_seconds": totals.outbox_oldest_seconds,
        },
    }
