"""Named providers, against mocks of their APIs. `test_interoperability` sends through a real Kannel."""

from urllib.parse import quote

import pytest

from devtools.providers import ACCOUNT, MOCKS, SECRET, SOURCE
from schemas.errors import SettingsError
from streams.delivery.outbox import message
from streams.delivery.routes.gateway.providers import PROVIDERS, provider_at
from streams.delivery.routes.gateway.providers.base import Provider
from streams.ledger.entries import history
from streams.ledger.replies import opted_out_among
from tests.support.smsc import pdus
from tests.support.waiting import until

ANA = "+12025550100"
TEXTS = ['a+b &to=1 "q" %20 {to} #x', "Привет 😀", "é" * 100, "Ana: " + "a long text, " * 40 + "the end"]
each_provider = pytest.mark.parametrize("name", MOCKS)


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr(message, "_FIRST_POLL_SECONDS", 0.05)


@pytest.fixture
async def mock(name):
    async with MOCKS[name]() as provider:
        yield provider


@each_provider
async def test_an_account_and_a_sender_are_enough_for_any_text(outbox, mock, caplog):
    outbox.start(**mock.settings, vonage_reports=True)
    records = outbox.add(*map(pdus, TEXTS))
    assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert sorted((taken.to, taken.text) for taken in mock.taken.values()) == sorted((ANA, text) for text in TEXTS)
    told = caplog.text + str([outbox.database.call(history, record.voicemail.id) for record in records])
    assert not any(private in told for private in ("hush", "5550100", "long text", "Привет"))


@each_provider
async def test_a_wrong_secret_holds_the_message_and_raises_the_alarm(outbox, mock):
    refused = outbox.start(**mock.settings | {"provider_secret": "wrong"})
    (record,) = outbox.add(pdus())
    assert "delivery.provider takes no messages" in await until(lambda: refused.problem)
    await outbox.stop(refused)
    outbox.start(**mock.settings, receipt_wait_seconds=0)
    assert await outbox.outcomes(record) == ["sent"]
    assert [taken.polls for taken in mock.taken.values()] == [0]


@pytest.mark.parametrize(
    ("name", "status", "code", "outcome", "counter"),
    [
        ("twilio", 429, "20429", "sent", "parts_throttled"),
        ("twilio", 400, "21611", "sent", "parts_throttled"),
        ("twilio", 400, "21408", "sent", "parts_deferred"),
        ("twilio", 400, "21614", "failed", "parts_rejected"),
        ("twilio", 400, "21610", "withheld", "opt_out"),
        ("telnyx", 403, "40318", "sent", "parts_throttled"),
        ("telnyx", 402, "20100", "sent", "parts_deferred"),
        ("telnyx", 400, "40310", "failed", "parts_rejected"),
        ("telnyx", 409, "40300", "withheld", "opt_out"),
        ("vonage", 200, "1", "sent", "parts_throttled"),
        ("vonage", 200, "5", "sent", "parts_deferred"),
        ("vonage", 200, "9", "sent", "parts_deferred"),
        ("vonage", 200, "7", "failed", "parts_rejected"),
        ("voipms", 200, "api_limit_exceeded", "sent", "parts_throttled"),
        ("voipms", 200, "limit_reached", "sent", "parts_deferred"),
        ("voipms", 200, "sms_failed", "sent", "parts_deferred"),
        ("voipms", 200, "invalid_dst", "failed", "parts_rejected"),
    ],
)
async def test_each_error_is_classed_by_the_providers_own_code(outbox, mock, status, code, outcome, counter):
    mock.refusals.append((status, code))
    outbox.start(**mock.settings, receipt_wait_seconds=0)
    (record,) = outbox.add(pdus())
    assert await outbox.outcomes(record) == [outcome]
    assert (outbox.counter(counter), len(mock.taken)) == (1, outcome == "sent")
    if outcome == "failed":
        assert code in outbox.parts(record)[0].error


@pytest.mark.parametrize(
    ("name", "pending", "told", "outcome"),
    [
        ("twilio", "sent", ("undelivered", "30034"), "failed"),
        ("twilio", "queued", ("failed", "21610"), "withheld"),
        ("telnyx", "sent", ("delivery_failed", "40010"), "failed"),
        ("vonage", "buffered", ("expired", "1"), "expired"),
        ("voipms", "Information not available", ("Message undelivered", None), "failed"),
    ],
)
async def test_a_carriers_late_refusal_is_learnt_even_by_another_sender(outbox, mock, pending, told, outcome):
    settings = mock.settings | {"vonage_reports": True, "receipt_wait_seconds": 0.1}
    mock.outcome = pending, None
    first = outbox.start(**settings)
    (record,) = outbox.add(pdus(TEXTS[-1]))
    assert await outbox.outcomes(record) == ["sent"]
    await outbox.stop(first)
    mock.outcome = told
    outbox.start(**settings)
    await until(lambda: outbox.state(record) == outcome)
    assert (told[1] or "") in outbox.parts(record)[0].error
    assert outbox.database.call(opted_out_among, [ANA]) == ({ANA} if outcome == "withheld" else set())
    assert len(mock.taken) == 1


@pytest.mark.parametrize("name", ["vonage"])
async def test_vonages_paid_reports_are_not_asked_for_by_default(outbox, mock):
    outbox.start(**mock.settings)
    (record,) = outbox.add(pdus())
    assert (await outbox.outcomes(record), outbox.parts(record)[0].due_at) == (["sent"], None)


async def test_a_page_that_is_not_the_providers_answer_is_not_taken_for_success(outbox, gateway):
    gateway.script += ["<html>Checking your browser</html>", '{"status": "success", "sms": 1}']
    account = {"provider_account": "a", "provider_secret": "b", "source": SOURCE, "receipt_wait_seconds": 0}
    outbox.start(provider="voipms", provider_url=gateway.url, unknown_grace_seconds=0.1, **account)
    assert await outbox.outcomes(*outbox.add(pdus())) == ["sent"]
    assert (len(gateway.requests), outbox.counter("outcome_unknown")) == (2, 1)


@each_provider
async def test_an_operators_own_url_at_a_providers_host_gets_its_rules(outbox, mock, name, monkeypatch):
    monkeypatch.setattr(PROVIDERS[name], "host", r"127\.0\.0\.1")
    secret = quote(SECRET, safe="")
    url, body, headers = {
        "twilio": (
            mock.url.replace("//", f"//{ACCOUNT}:{secret}@") + f"/2010-04-01/Accounts/{ACCOUNT}/Messages.json",
            "To={to}&From={from}&Body={text}",
            "",
        ),
        "telnyx": (
            f"{mock.url}/v2/messages",
            '{"to": "{to}", "from": "{from}", "text": "{text}"}',
            f"Authorization: Bearer {SECRET}",
        ),
        "vonage": (
            f"{mock.url}/sms/json",
            f"api_key={ACCOUNT}&api_secret={secret}&to={{to}}&from={{from}}&text={{text}}",
            "",
        ),
        "voipms": (
            f"{mock.url}/api/v1/rest.php?api_username={ACCOUNT}&api_password={secret}"
            "&method=sendSMS&did={from}&dst={to_digits}&message={text}",
            "",
            "",
        ),
    }[name]
    outbox.start(gateway_url=url, gateway_body=body, gateway_headers=headers, source=SOURCE, vonage_reports=True)
    assert set(await outbox.outcomes(*outbox.add(*map(pdus, TEXTS)))) == {"delivered"}
    assert sorted(taken.text for taken in mock.taken.values()) == sorted(TEXTS)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://AC1:x@api.twilio.com/2010-04-01/Accounts/AC1/Messages.json", "twilio"),
        ("https://api.telnyx.com/v2/messages", "telnyx"),
        ("https://rest.nexmo.com/sms/json?text={text}", "vonage"),
        ("https://WWW.voip.ms/api/v1/rest.php?message={text}", "voipms"),
        ("http://sms.example:13013/cgi-bin/sendsms?text={text}", "kannel"),
        ("https://api.telnyx.com.example/v2/messages", None),
    ],
)
def test_a_provider_is_known_by_its_url(url, name):
    assert provider_at(url) is PROVIDERS.get(name, Provider)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"provider": "twilio", "provider_account": " "}, "needs delivery.provider_account"),
        ({"provider": "telnyx", "source": ""}, "needs delivery.source"),
        ({"provider": "telnyx", "provider_secret": "hush\nX: 1"}, "on one line"),
        ({"provider": "voipms"}, "one of the account's numbers"),
        ({"provider": "kannel", "provider_url": "127.0.0.1:13013"}, "delivery.provider_url must be"),
    ],
)
async def test_what_is_missing_is_named_at_the_start(outbox, settings, cause):
    with pytest.raises(SettingsError, match=cause):
        outbox.start(
            **{"provider_account": "a", "provider_secret": "b", "provider_url": "http://127.0.0.1:9"} | settings
        )
