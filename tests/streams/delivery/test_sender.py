"""Senders, over sockets, against the simulator and against SMSCs that misbehave."""

import asyncio
import contextlib
import logging
import ssl
from collections import Counter

import pytest

from gistline.simulator.behaviour import Dialect, Faults
from gistline.simulator.server import Simulator
from schemas.errors import SettingsError
from streams.delivery.pace import Pace
from streams.delivery.smpp.pdu import RESPONSE, Command, Pdu, ShortMessage, Tag
from streams.delivery.smpp.status import Status
from streams.ledger.database import LedgerUnavailableError
from tests.support.peer import Peer
from tests.support.smsc import pdus
from tests.support.texts import AWKWARD
from tests.support.waiting import until

THREE_PARTS = "a" * 153 + "b" * 153 + "c"


def shown(smsc):
    return [got.text for got in smsc.received]


@contextlib.asynccontextmanager
async def bare_smsc():
    """Gives a URL, and a queue of the connections that come to it. The test plays the SMSC."""
    peers = asyncio.Queue()
    async with await asyncio.start_server(lambda *streams: peers.put_nowait(Peer(*streams)), "127.0.0.1", 0) as server:
        yield f"smpp://127.0.0.1:{server.sockets[0].getsockname()[1]}", peers


@pytest.mark.parametrize(
    ("alphabet", "ids"),
    [("gsm", "hex-decimal"), ("gsm-packed", "padded"), ("latin1", "uuid"), ("ascii", "decimal-hex")],
)
async def test_awkward_texts_arrive_whole_at_each_kind_of_smsc(outbox, alphabet, ids):
    records = [pdus(text) for text in AWKWARD]
    async with Simulator(dialect=Dialect(alphabet=alphabet, ids=ids, plain_receipts=True)) as smsc:
        outbox.start(smsc=smsc.url, alphabet=alphabet, source="+12025550111")
        outbox.add(*records, alphabet=alphabet)
        assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert shown(smsc) == AWKWARD
    assert {(got.source, got.to) for got in smsc.received} == {("+12025550111", "+12025550100")}
    assert outbox.history(records[5]) == ["queued", "submitted", "delivered"]
    await until(lambda: sorted(outbox.settled) == sorted((record.voicemail.id, "delivered") for record in records))


@pytest.mark.parametrize("status", [Status.THROTTLED, Status.QUEUE_FULL, Status.SYSTEM_ERROR, Status.TEMPORARY_ERROR])
async def test_only_the_refused_part_is_sent_again(outbox, smsc, status):
    smsc.script += [None, status]
    outbox.start(smsc=smsc.url)
    (record,) = outbox.add(pdus(THREE_PARTS))
    assert await outbox.outcomes(record) == ["delivered"]
    assert [part.attempts for part in outbox.parts(record)] == [1, 2, 1]
    assert (shown(smsc), smsc.counts["submitted"]) == ([THREE_PARTS], 4)


async def test_lasting_errors_are_recorded_and_not_retried(outbox, smsc, caplog):
    smsc.script += [Status.INVALID_DESTINATION, "undeliverable"]
    outbox.start(smsc=smsc.url)
    records = outbox.add(pdus(), pdus(), pdus())
    assert await outbox.outcomes(*records) == ["failed", "failed", "delivered"]
    errors = [outbox.parts(record)[0].error for record in records]
    assert errors == ["invalid destination (0x0B)", "receipt UNDELIV 001", None]
    assert smsc.counts["submitted"] == 3
    assert f"{records[0].voicemail.id} was refused: invalid destination" in caplog.text


@pytest.mark.parametrize("rate", [0.5, 5, 99, 1000])
def test_no_second_holds_more_than_the_rate(rate):
    pace, now, sent = Pace(rate), 100.0, []
    while now < 110:
        allowed = pace.allowance(now, 1000, 0)
        pace.spend(allowed, now)
        sent += [now] * allowed
        now += max(pace.delay(now), 0.003)
    most = max(1, int(rate))
    assert all(later - earlier >= 0.999 for earlier, later in zip(sent, sent[most:], strict=False))
    assert len(sent) >= 9.5 * rate


async def test_the_rate_limit_counts_parts(outbox, smsc):
    records = outbox.add(*(pdus(THREE_PARTS) for _ in range(4)))
    started = asyncio.get_running_loop().time()
    outbox.start(smsc=smsc.url, parts_per_second=20)
    assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert asyncio.get_running_loop().time() - started >= 11 / 20


async def test_a_burst_over_the_smscs_own_limit_loses_nothing(outbox):
    async with Simulator(dialect=Dialect(parts_per_second=5)) as smsc:
        records = outbox.add(*(pdus(THREE_PARTS) for _ in range(3)))
        outbox.start(smsc=smsc.url)
        assert set(await outbox.outcomes(*records)) == {"delivered"}
    assert (shown(smsc), smsc.counts["taken"]) == ([THREE_PARTS] * 3, 9)
    assert 4 <= outbox.counter("parts_throttled") <= 12


async def test_no_more_than_the_window_is_in_flight(outbox, smsc):
    smsc.faults = Faults(silence=1)
    records = outbox.add(*(pdus(THREE_PARTS) for _ in range(3)))
    outbox.start(smsc=smsc.url, window=4)
    await until(lambda: smsc.counts["submitted"] >= 4)
    states = Counter(state for record in records for state in outbox.part_states(record))
    assert states == {"submitting": 4, "ready": 5}


@pytest.mark.parametrize(
    ("fault", "plain_receipts", "unknown", "copies"),
    [("silence", False, 1, 1), ("drop", True, 0, 1), ("drop", False, 0, 1), ("lost_response", False, 0, 1)],
)
async def test_a_submission_with_no_response_is_never_lost(outbox, fault, plain_receipts, unknown, copies):
    quick = {"response_timeout_seconds": 1.5, "unknown_grace_seconds": 0.2} if unknown else {}
    async with Simulator(dialect=Dialect(plain_receipts=plain_receipts)) as smsc:
        smsc.script.append(fault)
        outbox.start(smsc=smsc.url, **quick)
        assert await outbox.outcomes(*outbox.add(pdus())) == ["delivered"]
    assert (outbox.counter("outcome_unknown"), len(smsc.received)) == (unknown, copies)


async def test_a_response_after_the_timeout_prevents_a_repeat(outbox):
    async with Simulator(dialect=Dialect(plain_receipts=True), faults=Faults(delay=1, delay_seconds=1.2)) as smsc:
        outbox.start(smsc=smsc.url, response_timeout_seconds=1)
        smsc.switch_off("+12025550100")  # Or its receipt would come first, and settle it.
        (record,) = outbox.add(pdus())
        await until(lambda: outbox.part_states(record) == ["accepted"])
        smsc.switch_on("+12025550100")
        assert await outbox.outcomes(record) == ["delivered"]
    assert (outbox.history(record), len(smsc.received)) == (["queued", "unanswered", "submitted", "delivered"], 1)


async def test_messages_wait_out_an_outage(outbox, smsc):
    smsc.go_down()
    sender = outbox.start(smsc=smsc.url)
    (record,) = outbox.add(pdus())
    problem = await until(lambda: sender.problem)
    assert problem == f"The SMSC at 127.0.0.1:{smsc.port} is not available: connection refused."
    await smsc.listen()
    assert await outbox.outcomes(record) == ["delivered"]
    assert (sender.problem, outbox.parts(record)[0].attempts) == (None, 1)


async def test_the_fallback_serves_only_while_the_first_is_down(outbox, smsc, caplog):
    caplog.set_level(logging.INFO)
    async with Simulator() as fallback:
        records = outbox.add(pdus("before"))
        sender = outbox.start(smsc=smsc.url, fallback_smsc=fallback.url)
        await outbox.outcomes(*records)
        smsc.go_down()
        await until(lambda: "not available" in caplog.text)
        await outbox.outcomes(*outbox.add(pdus("during")))
        assert sender.problem is None
        await smsc.listen()
        await until(lambda: "works again" in caplog.text)
        await outbox.outcomes(*outbox.add(pdus("after")))
    assert (shown(smsc), shown(fallback)) == (["before", "after"], ["during"])


async def test_the_fallback_serves_when_the_first_is_bound_but_silent(outbox, smsc):
    smsc.faults = Faults(silence=1)
    async with Simulator() as fallback:
        outbox.start(smsc=smsc.url, fallback_smsc=fallback.url, response_timeout_seconds=1, unknown_grace_seconds=0.1)
        assert await outbox.outcomes(*outbox.add(pdus("one"))) == ["delivered"]
    assert shown(fallback) == ["one"]


async def test_the_fallback_serves_when_the_first_refuses_everything(outbox, smsc):
    smsc.faults = Faults(queue_full=1)
    async with Simulator() as fallback:
        outbox.start(smsc=smsc.url, fallback_smsc=fallback.url)
        assert set(await outbox.outcomes(*outbox.add(*(pdus() for _ in range(25))))) == {"delivered"}
    assert len(fallback.received) == 25


async def test_a_change_of_alphabet_reaches_what_is_already_queued(outbox):
    text = "€5 " + "a" * 100
    (record,) = outbox.add(pdus(text), alphabet="gsm")
    async with Simulator(dialect=Dialect(alphabet="latin1")) as smsc:
        outbox.start(smsc=smsc.url, alphabet="latin1")
        await outbox.outcomes(record)
    assert [(got.text, got.parts) for got in smsc.received] == [(text, 2)]


async def test_a_refused_password_is_named_and_not_shown(outbox, caplog):
    async with Simulator(accounts={"vm": "right"}) as smsc:
        sender = outbox.start(smsc=smsc.url.replace("right", "hush"))
        assert (await until(lambda: sender.problem)).endswith("it refused the bind: invalid password (0x0E).")
    assert "invalid password" in caplog.text
    assert "hush" not in caplog.text


async def test_tls_checks_both_certificates(outbox, certificate):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate)
    tls.verify_mode = ssl.CERT_REQUIRED
    trusting = {"ca_file": str(certificate), "cert_file": str(certificate)}
    async with Simulator(tls=tls) as smsc:
        (record,) = outbox.add(pdus())
        untrusting = outbox.start(smsc=smsc.url)
        misnamed = outbox.start(smsc=smsc.url.replace("127.0.0.1", "localhost"), **trusting)
        anonymous = outbox.start(smsc=smsc.url, ca_file=str(certificate))
        assert "certificate is not trusted" in await until(lambda: untrusting.problem)
        await until(lambda: misnamed.problem and anonymous.problem)
        assert smsc.counts["binds"] == 0
        outbox.start(smsc=smsc.url, **trusting)
        assert await outbox.outcomes(record) == ["delivered"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "No destination"),
        ({"smsc": "smpp://127.0.0.1", "fallback_smsc": "127.0.0.1"}, "delivery.fallback_smsc must be"),
        ({"smsc": "smpps://127.0.0.1", "ca_file": "missing.pem"}, "delivery.ca_file: No such file"),
        ({"smsc": "smpps://127.0.0.1", "cert_file": __file__}, "delivery.cert_file: it is not"),
    ],
)
async def test_wrong_settings_are_refused_at_the_start(outbox, settings, cause):
    with pytest.raises(SettingsError, match=cause):
        outbox.start(**settings)


async def test_a_receipt_may_come_to_another_sender(outbox, smsc):
    smsc.switch_off("+12025550100")
    first = outbox.start(smsc=smsc.url)
    (record,) = outbox.add(pdus())
    await until(lambda: outbox.part_states(record) == ["accepted"])
    await outbox.stop(first)
    smsc.switch_on("+12025550100")
    outbox.start(smsc=smsc.url)
    assert await outbox.outcomes(record) == ["delivered"]


async def test_a_handset_that_stays_off_lets_the_message_expire(outbox, smsc):
    smsc.switch_off("+12025550100")
    outbox.start(smsc=smsc.url, receipt_wait_seconds=0.1)
    (record,) = outbox.add(pdus(), validity_hours=1)
    assert await outbox.outcomes(record) == ["sent"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: record.voicemail.accepted_at + 3700)
        await until(lambda: outbox.state(record) == "expired")
    assert shown(smsc) == []


async def test_stopping_records_what_is_in_flight_and_leases_no_more(outbox, smsc):
    smsc.faults = Faults(delay=1, delay_seconds=0.5)
    records = outbox.add(pdus(), pdus())
    sender = outbox.start(smsc=smsc.url, window=1, receipt_wait_seconds=0)
    await until(lambda: smsc.counts["taken"])
    await outbox.stop(sender)
    assert [outbox.part_states(record) for record in records] in ([["sent"], ["ready"]], [["sent"], ["sent"]])
    assert smsc.counts["taken"] == outbox.counter("sent")


async def test_a_receipt_is_acknowledged_only_once_the_ledger_has_it(outbox, monkeypatch):
    refusals = []

    async def refuse(*arguments):
        refusals.append(arguments[1])
        raise LedgerUnavailableError("down")

    async with bare_smsc() as (url, peers):
        outbox.start(smsc=url)
        (record,) = outbox.add(pdus())
        async with await peers.get() as peer:
            await peer.answer(Command.BIND_TRANSCEIVER, b"old\0")
            submit = await peer.answer(Command.SUBMIT_SM, b"77\0")
            assert ShortMessage.decode(submit.body).options == {}  # It did not say that it speaks 3.4.
            await until(lambda: outbox.part_states(record) == ["accepted"])
            monkeypatch.setattr(outbox.database, "run", refuse)
            peer.send(Pdu(Command.DELIVER_SM, 1, ShortMessage(esm_class=4, data=b"id:77 stat:DELIVRD").encode()))
            await until(lambda: any(turn.receipts for turn in refusals))
            assert (await peer.ask(Command.ENQUIRE_LINK)).command == Command.ENQUIRE_LINK | RESPONSE
            monkeypatch.undo()
            assert await peer.read() == Pdu(Command.DELIVER_SM | RESPONSE, 1, b"\0")
            assert outbox.state(record) == "delivered"


async def test_what_else_an_smsc_may_send(outbox):
    async with bare_smsc() as (url, peers):
        sender = outbox.start(smsc=url, message_error_codes="0x00000401")
        first, second = outbox.add(pdus(), pdus())
        async with await peers.get() as peer:
            await peer.answer(Command.BIND_TRANSCEIVER)
            throttled, refused = await peer.read(), await peer.read()
            peer.send(throttled.nack(Status.THROTTLED))
            peer.send(refused.response(0x401))
            await peer.answer(Command.SUBMIT_SM, b"5")
            assert (await peer.ask(Command.DELIVER_SM, ShortMessage(data=b"STOP").encode())).status == Status.OK
            assert (await peer.ask(Command.DELIVER_SM, b"\0\1")).status == Status.INVALID_COMMAND_LENGTH
            assert (await peer.ask(0x99)).command == Command.GENERIC_NACK
            options = f"{Tag.RECEIPTED_MESSAGE_ID:04x} 0002 3500 {Tag.MESSAGE_STATE:04x} 0001 02"
            assert (await peer.ask(Command.DATA_SM, bytes.fromhex(f"00 000000 000000 040000 {options}"))).status == 0
            assert await outbox.outcomes(first, second) == ["delivered", "failed"]
            assert outbox.parts(second)[0].error == "status 0x401"
            assert (await peer.ask(Command.UNBIND)).status == Status.OK
        async with await peers.get() as peer:
            await peer.read()
            peer.writer.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            await until(lambda: "what it sent is not SMPP" in sender.problem)


async def test_a_link_that_stops_answering_is_replaced_and_a_stop_unbinds(outbox):
    async with bare_smsc() as (url, peers):
        sender = outbox.start(smsc=url, keepalive_seconds=0.05, response_timeout_seconds=1)
        async with await peers.get() as peer:
            await peer.answer(Command.BIND_TRANSCEIVER)
            await peer.answer(Command.ENQUIRE_LINK)
            assert "it stopped answering" in await until(lambda: sender.problem)
        async with await peers.get() as peer:
            await peer.answer(Command.BIND_TRANSCEIVER)
            assert (await peer.read()).command == Command.ENQUIRE_LINK
            await asyncio.gather(outbox.stop(sender), peer.answer(Command.UNBIND))
