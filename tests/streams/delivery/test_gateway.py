"""The HTTP gateway route, against a server that the test scripts. `test_interoperability` sends through Kannel."""

import json
import ssl
from urllib.parse import parse_qsl

import pytest

from schemas.errors import SettingsError
from streams.delivery.smpp.status import Status
from tests.support.gateway import Gateway
from tests.support.smsc import pdus
from tests.support.waiting import until

TRICKY = 'a+b &to=1 "q" \\ %20 {to} #x\n€ я ' + "z" * 200
QUERY = "/send?key=hush&to={to}&text={text}"


async def test_a_long_text_is_one_get(outbox, gateway):
    outbox.start(gateway_url=gateway.url + QUERY + "&from={from}&coding={coding}", window=1)
    (record,) = outbox.add(pdus(TRICKY))
    assert await outbox.outcomes(record) == ["sent"]
    ((request, _),) = gateway.requests
    fields = [("key", "hush"), ("to", "+12025550100"), ("text", TRICKY), ("from", "Voicemail"), ("coding", "2")]
    assert (request.method, parse_qsl(request.rel_url.raw_query_string)) == ("GET", fields)
    assert outbox.part_states(record) == ["sent"] * 4


@pytest.mark.parametrize(
    ("body", "content_type", "read"),
    [
        ('{"to": "{to_digits}", "text": "{text}"}', "application/json", json.loads),
        ("to={to_digits}&text={text}", "application/x-www-form-urlencoded", lambda body: dict(parse_qsl(body))),
    ],
)
async def test_the_callers_words_stay_text_in_a_body(outbox, gateway, body, content_type, read):
    outbox.start(gateway_url=gateway.url.replace("//", "//me:pw@"), gateway_body=body)
    assert await outbox.outcomes(*outbox.add(pdus(TRICKY))) == ["sent"]
    ((request, sent),) = gateway.requests
    assert (request.method, request.content_type, request.headers["Authorization"]) == (
        "POST",
        content_type,
        "Basic bWU6cHc=",
    )
    assert read(sent) == {"to": "12025550100", "text": TRICKY}


@pytest.mark.parametrize(
    ("answer", "outcome", "requests", "unknown"),
    [
        (202, "sent", 1, 0),
        (413, "failed", 1, 0),
        (400, "sent", 2, 0),
        (429, "sent", 2, 0),
        (503, "sent", 2, 0),
        (401, "sent", 2, 0),
        (302, "sent", 2, 0),
        (500, "sent", 2, 1),
        ("drop", "sent", 2, 1),
    ],
)
async def test_each_answer_and_every_repeat_is_accounted_for(
    outbox, gateway, caplog, answer, outcome, requests, unknown
):
    gateway.script.append(answer)
    outbox.start(gateway_url=gateway.url + QUERY, gateway_headers="Idempotency-Key: {id}", unknown_grace_seconds=0.1)
    (record,) = outbox.add(pdus("private"))
    assert await outbox.outcomes(record) == [outcome]
    assert (len(gateway.requests), outbox.counter("outcome_unknown")) == (requests, unknown)
    sent = {(request.path, request.headers["Idempotency-Key"]) for request, _ in gateway.requests}
    assert sent == {("/send", f"{record.voicemail.id}-1")}
    assert not any(secret in caplog.text for secret in ("hush", "private", "2025550100"))


async def test_an_error_in_a_200_is_a_failure(outbox, gateway):
    gateway.script += ['{"status": "9"}', '{"status": "0"}']
    outbox.start(gateway_url=gateway.url + QUERY, gateway_success='"status": *"0"', window=1)
    assert await outbox.outcomes(*outbox.add(pdus(), pdus())) == ["failed", "sent"]


async def test_nothing_is_lost_or_doubted_while_the_gateway_cannot_be_reached(outbox, certificate):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(certificate)
    gateway = Gateway()
    await gateway.server.start_server(ssl=tls)
    url = gateway.url + QUERY
    untrusting = outbox.start(gateway_url=url)
    (record,) = outbox.add(pdus())
    assert "certificate is not trusted" in await until(lambda: untrusting.problem)
    await outbox.stop(untrusting)
    trusting = outbox.start(gateway_url=url, ca_file=str(certificate))
    assert await outbox.outcomes(record) == ["sent"]
    await gateway.server.close()
    outbox.add(pdus())
    assert "connection refused" in await until(lambda: trusting.problem)
    assert (len(gateway.requests), outbox.counter("unanswered")) == (1, 0)


async def test_the_gateway_takes_over_from_an_smsc(outbox, smsc, gateway):
    smsc.script += [None] + [Status.QUEUE_FULL] * 100
    outbox.start(smsc=smsc.url, gateway_url=gateway.url + QUERY)
    (record,) = outbox.add(pdus("a" * 153 + "the last words"))
    assert await outbox.outcomes(record) == ["sent"]
    assert [request.query["text"] for request, _ in gateway.requests] == ["a" * 153 + "the last words"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"gateway_url": "127.0.0.1" + QUERY}, "http:// or https://"),
        ({"gateway_url": "http://{to}" + QUERY}, "fixed host"),
        ({"gateway_url": "http://127.0.0.1/?key=hush#1&to={to}&text={text}"}, "%23"),
        ({"gateway_url": "http://127.0.0.1/?key=hush&to={to}"}, "must hold {text}"),
        ({"gateway_body": "message={msg}"}, "holds {msg}"),
        ({"gateway_body": '{"text": {text}}'}, "must be JSON"),
        ({"gateway_body": '<sms key="hush">{text}</sms>'}, "must be JSON"),
        ({"gateway_headers": "Bearer hush"}, "Name: value"),
        ({"gateway_headers": "X-Text: {text}"}, "only {id}"),
        ({"gateway_success": "("}, "regular expression"),
    ],
)
async def test_a_wrong_template_is_refused_without_showing_it(outbox, settings, cause):
    with pytest.raises(SettingsError) as raised:
        outbox.start(**{"gateway_url": "http://127.0.0.1" + QUERY} | settings)
    assert cause in str(raised.value)
    assert "hush" not in str(raised.value)
