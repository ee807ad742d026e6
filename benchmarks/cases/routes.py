"""A full outbox through each provider's route, to a mock of its API, until every outcome is known."""

import asyncio
from functools import partial

from benchmarks.cases.audio import serve
from benchmarks.cases.meter import Case, Costs, Meter, require
from devtools.deployment import Deployment
from devtools.providers import MOCKS
from streams.delivery.stage import Delivery
from tests.support.smsc import pdus

_TEXT = "Odile: Mama fell on the back steps. At Mercy emergency. Bring her medicines. Call 504-555-0120"
_BATCH = 200


async def _through(name: str, deployment: Deployment, total: int) -> Costs:
    async with MOCKS[name]() as mock:
        settings = mock.settings | {"vonage_reports": True}
        deployment.values |= {f"delivery.{setting}": value for setting, value in settings.items()}
        meter = Meter(await asyncio.to_thread(serve, deployment))
        delivery = Delivery(deployment.ledger, deployment.settings, lambda: None)
        for start in range(0, total, _BATCH):
            numbers = range(start, min(start + _BATCH, total))
            await delivery.record([pdus(_TEXT, recipient=f"+1202{5_000_000 + number}") for number in numbers])
        cost = await asyncio.to_thread(
            meter.until, lambda: meter.ended() or deployment.counters()["delivered"] >= total
        )
    require(len({taken.to for taken in mock.taken.values()}) == len(mock.taken) == total, "not everybody got one SMS")
    require(deployment.counters()["delivered"] == total, "not every outcome was learnt")
    return {"": cost}


def _measure(name: str, deployment: Deployment, total: int) -> Costs:
    return asyncio.run(_through(name, deployment, total))


CASES = {f"route-{name}": Case(partial(_measure, name), "message", (20, 1000, 10_000)) for name in MOCKS}
