"""A full outbox through each route, until every outcome is known, and subscribers' replies until each is answered."""

import asyncio
import itertools
from collections.abc import Callable, Coroutine, Mapping
from functools import partial

from benchmarks.cases.audio import serve
from benchmarks.cases.meter import Case, Cost, Costs, Meter, all_ended_well, require
from benchmarks.ledgers import fill, subscriber_of
from benchmarks.progress import reached
from benchmarks.route_faults import queue_finished, use_routes
from devtools.deployment import Deployment
from devtools.providers import MOCKS
from devtools.receivers import MailReceiver, WebhookReceiver
from gistline.simulator.server import Simulator
from tests.support.waiting import until

KEYWORDS = "MORE", "MORE", "HELP", "STOP"
HISTORY = 10
"""The ledger has so many finished voicemails for each reply."""


async def _drain(deployment: Deployment, routes: Mapping[str, object], total: int, done: str) -> Cost:
    """`done` is the counter of those that have ended well. With a mail server, every subscriber has only e-mail."""
    use_routes(deployment, routes)
    meter = Meter(await asyncio.to_thread(serve, deployment))
    await queue_finished(deployment, range(total), sms="smtp" not in routes, mail="smtp" in routes)
    cost = await asyncio.to_thread(meter.until, lambda: all_ended_well(deployment, done, total))
    require(deployment.counters()[done] == total, "not every outcome was learnt")
    return cost


async def _provider(name: str, deployment: Deployment, total: int) -> Cost:
    async with MOCKS[name]() as mock:
        cost = await _drain(deployment, mock.settings | {"vonage_reports": True}, total, "delivered")
    require(len({taken.to for taken in mock.taken.values()}) == len(mock.taken) == total, "not everybody got one SMS")
    return cost


async def _mail(deployment: Deployment, total: int) -> Cost:
    async with Simulator() as smsc, MailReceiver() as server:
        cost = await _drain(deployment, server.settings | {"smsc": smsc.url}, total, "email_sent")
    with_recording = {mail["Delivered-To"] for mail in server.mails if mail.is_multipart()}
    require(len(with_recording) == len(server.mails) == total, "not everybody got one mail with its recording")
    return cost


async def _webhook(deployment: Deployment, total: int) -> Cost:
    async with Simulator() as smsc, WebhookReceiver() as webhook:
        cost = await _drain(deployment, webhook.settings | {"smsc": smsc.url}, total, "webhook_sent")
    ids = {payload["data"]["voicemail_id"] for _, payload in webhook.calls}
    require(len(ids) == len(webhook.calls) == total, "not every record was posted once")
    return cost


async def _replies(deployment: Deployment, total: int) -> Cost:
    """Each is from a subscriber of its own, and is answered."""
    deployment.ledger.call(fill, HISTORY * total)
    async with Simulator(keep=total) as smsc:
        use_routes(deployment, {"smsc": smsc.url, "source": "+12025550111"})
        meter = Meter(await asyncio.to_thread(serve, deployment))
        await until(lambda: smsc.counts["binds"])
        for number, keyword in zip(range(1, total + 1), itertools.cycle(KEYWORDS)):
            smsc.reply(subscriber_of(number), keyword)
        cost = await asyncio.to_thread(meter.until, lambda: reached(len(smsc.received), total))
    require(len({sms.to for sms in smsc.received}) == total, "not everybody got one answer")
    require(sum(sms.parts > 1 for sms in smsc.received) >= total // 2, "not every MORE got its transcript")
    return cost


def _case(route: Callable[[Deployment, int], Coroutine[None, None, Cost]], sizes: tuple[int, ...]) -> Case:
    def measure(deployment: Deployment, total: int) -> Costs:
        return {"": asyncio.run(route(deployment, total))}

    return Case(measure, "message", sizes)


CASES = {
    **{f"route-{name}": _case(partial(_provider, name), (20, 1000, 10_000)) for name in MOCKS},
    "route-email": _case(_mail, (20, 200, 2000)),
    "replies": _case(_replies, (20, 1000, 10_000)),
    "route-webhook": _case(_webhook, (20, 1000, 10_000)),
}
