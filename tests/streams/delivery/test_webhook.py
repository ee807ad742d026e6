"""The webhook, from the delivery stage to a real HTTP server that checks each signature."""

import base64
import hmac

import pytest
import sqlalchemy as sa

from devtools.receivers import LOSE_ANSWER, WEBHOOK_SECRET
from schemas.errors import SettingsError
from schemas.profile import Profile
from streams.ledger.erasure import erase
from streams.ledger.outbox_tables import messages
from streams.ledger.result_record import result_of
from tests.support.channels import MOBILE, result
from tests.support.waiting import until


@pytest.fixture
def site(channels):
    channels.values |= channels.webhook.settings
    return channels


def bodies(site):
    return site.rows(sa.select(messages.c.body).where(messages.c.body.is_not(None)))


async def test_each_result_is_posted_once_and_then_forgotten(channels_on_each_ledger):
    site = channels_on_each_ledger
    site.values |= site.webhook.settings
    site.send()
    await site.record(notice := result(notice=True, mailbox="1001", caller_number="+15045550120"))
    await until(lambda: site.webhook.calls)
    await site.record(notice, text := result(of=notice.voicemail), text)
    await site.record(text)
    await until(lambda: not bodies(site))
    (first_id, first), (second_id, second) = site.webhook.calls
    assert (first["type"], second["type"], first_id != second_id) == ("voicemail.failed", "voicemail.transcribed", True)
    facts = {"mailbox": "1001", "recipients": [MOBILE], "caller_number": "+15045550120", "delivery": "queued"}
    assert second["data"].items() >= (result_of(text.voicemail.label or text.voicemail.id, text) | facts).items()
    assert await site.outcomes(text) == ["delivered"]


async def test_the_signature_is_that_of_the_standard(site, gateway):
    site.values["webhook_url"] = gateway.url
    site.send()
    await site.record(result())
    ((request, body),) = await until(lambda: gateway.requests)
    signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.{body}"
    digest = hmac.digest(base64.b64decode(WEBHOOK_SECRET.removeprefix("whsec_")), signed.encode(), "sha256")
    assert request.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


async def test_it_gets_what_is_withheld_but_nothing_of_a_subscriber_who_opted_out(site):
    site.send()
    spam = result(profile=Profile(spam="withhold"))
    spam.labels = type(spam.labels)(spam=True)
    await site.record(result(profile=Profile(opt_out=True)), spam)
    await until(lambda: not bodies(site))
    assert [payload["data"]["delivery_reason"] for _, payload in site.webhook.calls] == ["spam"]
    assert site.standing(spam) == ("withheld", "spam")


@pytest.mark.parametrize("fault", [500, 429, 302, LOSE_ANSWER])
async def test_it_is_tried_again_under_the_same_id(site, fault):
    site.webhook.script.append(fault)
    site.send()
    await site.record(record := result())
    await until(lambda: site.counter("webhook_sent"))
    assert len({id_ for id_, _ in site.webhook.calls}) == 1
    assert len(site.webhook.calls) == 1 + site.counter("webhook_outcome_unknown") == 1 + (fault == LOSE_ANSWER)
    assert [part.attempts for part in site.parts(record) if part.channel == "webhook"] == [2]


async def test_a_refused_record_holds_up_nothing_and_is_erased_with_its_subscriber(site):
    refused, other = result(), result("+12025550199")
    site.webhook.refusals[refused.voicemail.id] = 500
    site.send()
    await site.record(refused, other)
    assert await site.outcomes(refused, other) == ["delivered", "delivered"]
    await until(lambda: len(bodies(site)) == len(site.webhook.calls) == 1)
    site.database.call(erase, MOBILE)
    assert bodies(site) == []


async def test_a_wrong_secret_is_blamed_on_the_route(site):
    site.values["webhook_secret"] = base64.b64encode(bytes(32)).decode()
    sender = site.send()
    await site.record(result())
    assert "HTTP 401" in await until(lambda: sender.problems["webhook_url"])


@pytest.mark.parametrize("secret", ["", "whsec_c2hvcnQ=", "a password, however long it may be, is no key"])
async def test_a_weak_secret_is_refused(site, secret):
    site.values["webhook_secret"] = secret
    with pytest.raises(SettingsError, match="webhook_secret must be"):
        site.send()
