"""No refusal costs a message that it is not about, over real sockets."""

import time

import pytest
from aiohttp import web

from gistline.simulator.server import Simulator
from schemas.profile import Profile
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from streams.delivery.health import Health
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.table import source_warning
from streams.ledger.entries import history
from tests.support.smsc import pdus
from tests.support.waiting import until

BAD = "+12025550100"
QUERY = "/send?key=hush&to={to}&text={text}"


def others(total):
    return [pdus(recipient=f"+999{number:09}") for number in range(total)]


@pytest.mark.parametrize("status", [0x14, 0x0A, 0x45, 0x58])
async def test_one_refused_number_holds_up_nobody_else(outbox, smsc, status):
    smsc.refusals[BAD[1:]] = status
    stuck, rest = outbox.add(*(pdus() for _ in range(30))), outbox.add(*others(60))
    sender = outbox.start(smsc=smsc.url)
    assert set(await outbox.outcomes(*rest)) == {"delivered"}
    assert ({outbox.state(record) for record in stuck}, sender.problem) == ({"queued"}, None)
    smsc.refusals.clear()
    assert set(await outbox.outcomes(*stuck)) == {"delivered"}
    assert len(smsc.received) == 90


@pytest.mark.parametrize("status", [403, 404, 500, 503])
async def test_one_number_that_a_gateway_refuses_holds_up_nobody_else(outbox, gateway, status):
    gateway.rule = lambda request: status if request.query["to"] == BAD else 200
    stuck, rest = outbox.add(*(pdus() for _ in range(40))), outbox.add(*others(20))
    sender = outbox.start(gateway_url=gateway.url + QUERY)
    assert set(await outbox.outcomes(*rest)) == {"sent"}
    assert ({outbox.state(record) for record in stuck}, sender.problem) == ({"queued"}, None)


async def test_many_refused_numbers_hold_up_nobody_else(outbox, smsc):
    refused = outbox.add(*others(100))
    smsc.refusals = {record.voicemail.recipient[1:]: 0x45 for record in refused}
    sender = outbox.start(smsc=smsc.url, window=100)
    await until(lambda: sender.problem)
    assert await outbox.outcomes(*outbox.add(pdus())) == ["delivered"]
    assert sender.problem is None


@pytest.mark.parametrize("status", [0x0A, 0x45, 0xFF, 0x401])
async def test_an_account_wide_refusal_holds_the_outbox_and_raises_the_alarm(outbox, smsc, caplog, status):
    smsc.refusals[""] = status
    records = outbox.add(*others(4))
    sender = outbox.start(smsc=smsc.url)
    assert f"0x{status:02X}" in await until(lambda: sender.problem)
    assert "delivery.smsc takes no messages" in caplog.text
    smsc.refusals.clear()
    assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert (sender.problem, len(smsc.received)) == (None, 4)


@pytest.mark.parametrize(("total", "blamed"), [(1, False), (4, True)])
async def test_a_refusal_fails_over_even_for_a_lone_message(outbox, smsc, total, blamed):
    smsc.refusals[""] = 0xFF
    async with Simulator() as fallback:
        records = outbox.add(*others(total))
        sender = outbox.start(smsc=smsc.url, fallback_smsc=fallback.url)
        assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert (len(fallback.received), bool(sender.problems["smsc"])) == (total, blamed)


async def test_listed_codes_overrule_the_defaults(outbox, smsc):
    smsc.refusals = {BAD[1:]: 0x40B, "": 0x0B}
    failing, waiting = outbox.add(pdus(), *others(1))
    sender = outbox.start(smsc=smsc.url, message_error_codes="7, 1035", account_error_codes="0x0b")
    assert await outbox.outcomes(failing) == ["failed"]
    await until(lambda: sender.problem and sender.refusal(waiting.voicemail.recipient, 0))
    assert outbox.state(waiting) == "queued"


@pytest.mark.parametrize("status", [200, 400])
async def test_no_credit_at_a_gateway_is_waited_out_and_kept_in_the_history(outbox, gateway, status):
    gateway.rule = lambda request: web.Response(status=status, text=f"ERR: 301, No credit left for {request.rel_url}")
    sender = outbox.start(gateway_url=gateway.url + QUERY)
    (record,) = outbox.add(pdus("Ana: my private words"))
    assert "No credit left" in await until(lambda: sender.problem)
    gateway.rule = lambda _: '{"message_id": "a7", "text": "Ana: my private words"}'
    assert await outbox.outcomes(record) == ["sent"]
    told = " ".join(event.detail for event in outbox.database.call(history, record.voicemail.id))
    assert f"HTTP {status} ERR: 301, No credit left" in told
    assert "HTTP 200 message_id: a7" in told
    assert not any(private in told for private in ("hush", "private", "5550100"))


@pytest.mark.parametrize(("status", "total"), [(429, 2), (503, 1)])
async def test_retry_after_is_honoured(outbox, gateway, status, total):
    times = []
    gateway.rule = lambda _: (
        times.append(time.monotonic())
        or (200 if times[1:] else web.Response(status=status, headers={"Retry-After": "2"}))
    )
    records = outbox.add(*others(total))
    outbox.start(gateway_url=gateway.url + QUERY, window=1)
    assert set(await outbox.outcomes(*records)) == {"sent"}
    assert times[1] - times[0] >= 2


def test_numbers_that_were_refused_while_others_were_served_never_blame_the_route():
    health = Health()
    for number in "abc":
        health.refused(number, Answer(Verdict.DEFERRED, error="0x45"), 0)
    assert health.blame(0) == "0x45"
    health.taken("d")
    for number in "abc":
        health.refused(number, Answer(Verdict.BARRED, error="0x0A"), 1)
    assert health.blame(1) is None


@pytest.mark.parametrize(
    ("region", "source", "warns"),
    [("US", "Voicemail", True), ("US", "+12025550111", False), ("GB", "Voicemail", False)],
)
def test_letters_as_a_sender_are_warned_of_where_carriers_refuse_them(region, source, warns):
    settings = Settings(profile=Profile(region=region), delivery=DeliverySettings(smsc="smpp://x", source=source))
    assert ("Set delivery.source" in (source_warning(settings) or "")) == warns
