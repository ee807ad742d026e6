"""The outbox's transactions, on both databases, with a clock that the test moves."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from schemas.errors import BadInputError
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Sms
from streams.delivery.outbox.exchange import TimedAnswer, Turn, exchange
from streams.delivery.outbox.leasing import Offer
from streams.delivery.outbox.message import LEASE_SECONDS, Answer, Verdict
from streams.delivery.outbox.queue import OutgoingSms, enqueue, resend, resendable
from streams.delivery.outbox.recall import recall, unwanted
from streams.delivery.outbox.reports import Backlog, backlog
from streams.delivery.smpp.receipts import MessageState, Receipt
from streams.ledger import outbox_tables as tables
from streams.ledger.tables import voicemails
from tests.support.outbox import Outbox, accept
from tests.support.smsc import pdus

SETTINGS = DeliverySettings()
GRACE, HOUR = SETTINGS.unknown_grace_seconds, 3600


class Desk(Outbox):
    """Plays a sender's turns by hand."""

    now = None

    def turn(self, **turn):
        return self.database.call(exchange, Turn(**{"listening": True} | turn), SETTINGS)

    def lease(self, room=10, **turn):
        return self.turn(offers=[Offer("smsc", room)], **turn).leased

    def texts(self, room=10):
        return [part.text for submission in self.lease(room) for part in submission.parts]

    def answer(self, submission, verdict=Verdict.ACCEPTED, smsc_id="1", error=""):
        return self.turn(answers=[TimedAnswer(submission, Answer(verdict, smsc_id, error), self.now)]).settled

    def receipt(self, message_id="1", state=MessageState.DELIVRD, endings=("0100",), **fields):
        return self.turn(receipts=[Receipt(message_id=message_id, state=state, endings=endings, **fields)]).settled

    def wait(self, seconds, **turn):
        self.now += seconds
        return self.turn(**turn).settled

    def deliver(self):
        for submission in self.lease():
            self.answer(submission)
            self.receipt()

    def leased(self, record):
        self.add(record)
        (submission,) = self.lease()
        return submission

    def resend(self, record, run="r1", even_delivered=False):
        choice = {"run": run, "even_delivered": even_delivered}
        counted = self.database.call(resendable, [OutgoingSms(record, 0)], SETTINGS, **choice)
        assert self.database.call(resend, [OutgoingSms(record, 0)], SETTINGS, **choice) == counted
        return len(counted)


@pytest.fixture
def desk(emptied_ledger, monkeypatch):
    desk = Desk(emptied_ledger)
    desk.now = time.time()
    monkeypatch.setattr(time, "time", lambda: desk.now)
    return desk


def test_the_first_writer_wins(desk):
    first = pdus("first")
    second = pdus("second", of=first.voicemail)
    assert desk.add(first, second) == [first]
    assert desk.add(second) == []
    assert desk.texts() == ["first"]
    assert desk.history(first) == ["queued"]


def test_writers_at_the_same_moment_queue_each_voicemail_once_and_keep_the_cap(desk):
    records = [pdus() for _ in range(30)]
    desk.database.call(accept, records)
    settings = DeliverySettings(hourly_cap=20)
    with ThreadPoolExecutor(4) as pool:
        twice = [[OutgoingSms(record, 0)] for record in records for _ in range(2)]
        assert sum(pool.map(lambda entries: len(desk.database.call(enqueue, entries, settings)), twice)) == 30
        leased = [submission.parts[0].id for some in pool.map(desk.lease, [3] * 12) for submission in some]
    assert len(leased) == len(set(leased)) == 20


def test_text_follows_a_notice_and_never_the_reverse(desk):
    notice = pdus("notice", notice=True)
    text = pdus("text", of=notice.voicemail)
    desk.add(notice)
    desk.deliver()
    assert desk.add(notice) == []
    assert desk.add(text) == [text]
    assert desk.state(text) == "queued"
    desk.deliver()
    assert desk.add(notice, text) == []
    assert [(part.kind, part.state) for part in desk.parts(text)] == [("notice", "delivered"), ("text", "delivered")]


def test_a_notice_that_has_not_left_gives_way_to_the_text(desk):
    notice = pdus("notice", notice=True)
    desk.add(notice)
    desk.add(pdus("text", of=notice.voicemail))
    assert desk.texts() == ["text"]
    assert desk.standing(notice) == ("queued", None)


@pytest.mark.parametrize("verdict", [Verdict.THROTTLED, Verdict.DEFERRED, Verdict.UNANSWERED, Verdict.SENT])
def test_a_notice_in_flight_goes_before_the_text_or_not_at_all(desk, verdict):
    notice = pdus("notice", notice=True)
    submission = desk.leased(notice)
    desk.add(pdus("text", of=notice.voicemail))
    assert desk.texts() == []
    assert desk.answer(submission, verdict) == []
    desk.wait(GRACE + 1)
    assert desk.texts() == ["text"]
    assert desk.state(notice) == "queued"


def test_the_cap_withholds_and_counts_a_flood_for_one_subscriber(desk):
    flood, other = [pdus(str(index)) for index in range(5)], pdus("other", recipient="+12025550199")
    assert len(desk.add(*flood[:4], other, hourly_cap=3)) == 5
    desk.now += HOUR - 1
    desk.add(flood[4], hourly_cap=3)
    assert [desk.standing(record) for record in flood] == [("queued", None)] * 3 + [("withheld", "hourly_cap")] * 2
    assert desk.counter("withheld_hourly_cap") == 2
    desk.now += 2
    assert len(desk.add(flood[3], *(pdus("next hour") for _ in range(3)), hourly_cap=3)) == 3
    *texts, notice = desk.texts()
    assert texts == ["0", "1", "2", "other", *["next hour"] * 3]
    assert notice.startswith("2 voicemails were not texted")


def test_a_flood_costs_other_callers_nothing(desk):
    desk.add(*(pdus("flood", caller_number="+13125550147", priority="high") for _ in range(4)), hourly_cap=2)
    desk.add(*(pdus("anonymous") for _ in range(4)), hourly_cap=2)
    desk.add(pdus("known", caller_number="+13125550148"), pdus("urgent", priority="high"), hourly_cap=2)
    assert desk.texts() == ["flood", "flood", "urgent", "anonymous", "anonymous", "known"]


def test_a_flood_from_forged_numbers_is_bounded_and_lets_urgent_messages_by(desk):
    desk.add(*(pdus("forged", caller_number=f"+131255501{n:02}") for n in range(9)), hourly_cap=1)
    desk.add(pdus("urgent", caller_number="+13125550199", priority="high"), hourly_cap=1)
    assert desk.texts() == ["urgent", *["forged"] * 5]


def test_a_subscriber_is_told_once_an_hour_how_many_were_held_back(desk):
    def flood(total):
        return [desk.add(pdus(), hourly_cap=1)[0] for _ in range(total)]

    def notices(seconds):
        desk.wait(seconds)
        leased = desk.lease()
        for submission in leased:
            desk.answer(submission, Verdict.SENT)
        return [one.parts[0].text.partition(" not")[0] for one in leased if one.message.is_aside]

    first_withheld = flood(4)[1]
    assert notices(61) == ["3 voicemails were"]
    flood(1)
    assert [notices(HOUR - 61), notices(61), notices(HOUR)] == [[], ["1 voicemail was"], []]
    assert desk.standing(first_withheld) == ("withheld", "hourly_cap")
    assert desk.resend(first_withheld) == 1


def test_a_refused_recipient_is_tried_one_message_at_a_time_and_in_turn(desk):
    desk.add(pdus("refused"), pdus("second"), pdus("third"), pdus("other", recipient="+12025550199"))
    desk.answer(*desk.lease(1), Verdict.DEFERRED, error="queue full")
    assert desk.texts() == ["other"]
    desk.wait(0.5)
    (probe,) = desk.lease()
    assert probe.parts[0].text == "second"
    desk.answer(probe)
    desk.wait(1)
    assert desk.texts() == ["refused", "third"]


def test_a_route_that_takes_whole_texts_waits_for_a_part_in_doubt(desk):
    desk.add(pdus("a" * 200))
    (first,) = desk.lease(1)
    gateway = [Offer("gateway_url", 10, whole_messages=True)]
    assert desk.turn(offers=gateway).leased == []
    desk.answer(first, Verdict.UNSENT)
    assert [len(submission.parts) for submission in desk.turn(offers=gateway).leased] == [2]


def test_a_text_over_the_cap_leaves_the_voicemail_with_its_notices_outcome(desk):
    notice = pdus(notice=True)
    desk.add(notice)
    desk.deliver()
    desk.add(pdus(of=notice.voicemail), hourly_cap=1)
    assert (desk.state(notice), desk.history(notice)[-1], desk.texts()) == ("delivered", "withheld", [])


def test_high_priority_leaves_first_even_after_throttling(desk):
    desk.add(pdus("low", priority="low"), pdus("medium 1"), pdus("medium 2"))
    desk.answer(*desk.lease(1), Verdict.THROTTLED)
    desk.add(pdus("high", priority="high"))
    assert desk.texts() == ["high", "medium 1", "medium 2", "low"]


def test_a_held_message_leaves_at_its_time_with_the_time_of_the_call(desk):
    start = desk.now
    desk.add(pdus("on time", late="23:10 " + "x" * 160), not_before=start + 50 * HOUR)
    desk.wait(50 * HOUR - 1)
    assert (desk.texts(), desk.database.call(backlog)) == ([], Backlog(0, None, 1))
    desk.wait(1)
    assert desk.texts() == ["23:10 " + "x" * 147, "x" * 13]
    assert desk.database.call(backlog) == Backlog(2, start + 50 * HOUR, 0)


@pytest.mark.parametrize(
    ("verdict", "then"), [(Verdict.DEFERRED, ["late"]), (Verdict.SENT, ["b"]), (Verdict.UNANSWERED, ["a", "b"])]
)
def test_the_text_changes_only_while_no_part_can_have_left(desk, verdict, then):
    desk.add(pdus("a" * 153 + "b" * 10, late="late"))
    desk.answer(*desk.lease(1), verdict)
    desk.wait(16 * 60)
    assert [text if text == "late" else text[0] for text in desk.texts()] == then


def test_a_recall_takes_back_only_what_has_not_begun_to_leave(desk):
    desk.add(begun := pdus("a" * 153 + "b" * 10))
    desk.answer(*desk.lease(1))
    desk.add(held := pdus("held"), not_before=desk.now + HOUR)
    for _ in range(2):
        desk.database.call(recall, desk.database.call(unwanted, lambda *_: True))
    desk.wait(HOUR)
    assert desk.texts() == ["b" * 10]
    assert (desk.state(begun), desk.standing(held)) == ("queued", ("withheld", "opted_out"))
    assert desk.counter("withheld_opted_out") == 1


def test_long_messages_to_one_subscriber_get_different_references(desk):
    desk.add(pdus("a" * 200), pdus("short"), pdus("b" * 200))
    desk.add(pdus("c" * 200))
    first, _, second, third = {one.message.id: one.message.reference for one in desk.lease()}.values()
    assert [second, third] == [(first + 1) % 256, (first + 2) % 256]


def test_an_hours_outage_loses_nothing_and_two_days_are_recorded(desk):
    kept, lost = pdus(), pdus()
    desk.add(kept)
    desk.wait(HOUR, listening=False)
    desk.deliver()
    desk.add(lost)
    assert desk.wait(48 * HOUR, listening=False) == [(lost.voicemail.id, "expired")]
    assert [desk.standing(kept), desk.standing(lost)] == [("delivered", None), ("expired", "validity_ended")]
    assert (desk.texts(), desk.counter("expired")) == ([], 1)


def test_a_dead_senders_part_waits_for_a_receipt_and_is_then_counted_and_sent_again(desk):
    record = pdus("again")
    desk.leased(record)
    desk.wait(LEASE_SECONDS)
    assert desk.part_states(record) == ["unknown"]
    desk.wait(GRACE - 1)
    desk.wait(HOUR, listening=False)  # With no bind, a receipt could not have come.
    assert (desk.part_states(record), desk.counter("outcome_unknown")) == (["unknown"], 0)
    assert (len(desk.lease()), desk.counter("outcome_unknown")) == (1, 1)


def test_a_route_that_never_answers_makes_few_copies(desk):
    record, copies = pdus(), 0
    desk.add(record)
    for _ in range(49):
        for submission in desk.lease():
            copies += 1
            desk.answer(submission, Verdict.UNANSWERED)
        desk.wait(HOUR)
    assert (desk.state(record), copies, desk.counter("outcome_unknown")) == ("expired", 7, 7)


def test_a_living_sender_keeps_its_lease(desk):
    record = pdus()
    submission = desk.leased(record)
    for _ in range(3):
        desk.wait(LEASE_SECONDS - 1, renew=[submission])
    assert desk.part_states(record) == ["submitting"]


def test_a_late_acceptance_counts_and_a_late_refusal_does_not(desk):
    record = pdus()
    first = desk.leased(record)
    desk.wait(LEASE_SECONDS)
    desk.wait(GRACE)
    assert len(desk.lease()) == 1
    desk.answer(first, Verdict.THROTTLED)
    assert desk.part_states(record) == ["submitting"]
    desk.answer(first)
    assert desk.part_states(record) == ["accepted"]


@pytest.mark.parametrize("receipt_first", [False, True])
def test_ids_match_in_any_base_case_or_padding(desk, receipt_first):
    uuid = "0b7e2c1e-55c1-4f6e-9d0a-3c2f1a7b9e10"
    pairs = [("39f99dd5", "0972660181"), ("00B8BE19", "B8BE19"), ("972660182", "39F99DD6"), (uuid, uuid.upper())]
    for in_response, in_receipt in pairs:
        record = pdus()
        submission = desk.leased(record)
        if receipt_first:
            assert desk.receipt(in_receipt) == []
        settled = desk.answer(submission, smsc_id=in_response)
        assert (settled if receipt_first else desk.receipt(in_receipt)) == [(record.voicemail.id, "delivered")]
    assert desk.rows(sa.select(tables.early_receipts)) == []


def test_a_receipt_settles_only_its_own_part(desk):
    sixteen, ten, other = pdus(), pdus(), pdus(recipient="+12025550199")
    for record, smsc_id in [(sixteen, "16"), (ten, "10"), (other, "16")]:
        desk.answer(desk.leased(record), smsc_id=smsc_id)
    desk.receipt("16")
    assert [desk.state(record) for record in (sixteen, ten, other)] == ["delivered", "queued", "queued"]


def test_a_receipt_that_names_the_part_stands_in_for_a_lost_response(desk):
    record = pdus()
    submission = desk.leased(record)
    reference = submission.parts[0].user_reference
    desk.answer(submission, Verdict.UNANSWERED)
    desk.receipt("ab", reference=reference, endings=("0199",))
    desk.receipt("ac", reference=reference % 0xFFFF + 1)
    assert desk.part_states(record) == ["unknown"]
    desk.receipt("ad", MessageState.ENROUTE, reference=reference)
    assert desk.part_states(record) == ["accepted"]
    desk.wait(HOUR + 1)
    desk.receipt("ad")
    assert (desk.state(record), desk.counter("outcome_unknown"), desk.counter("receipts_unmatched")) == (
        "delivered",
        0,
        2,
    )


@pytest.mark.parametrize(
    ("earlier", "line", "repeated"),
    [
        ("none", "5550100", False),
        ("delivered", "5550100", False),
        ("none", "7770100", True),
        ("delivered under that id", "5550100", True),
        ("owed a receipt", "5550100", True),
        ("in doubt too", "5550100", True),
        ("sent twice", "5550100", True),
    ],
)
def test_a_plain_receipt_stands_in_for_a_lost_response_only_if_no_other_part_could_own_it(
    desk, earlier, line, repeated
):
    if earlier != "none":
        desk.add(pdus("earlier"))
        (first,) = desk.lease()
        if earlier == "sent twice":
            desk.answer(first, Verdict.UNANSWERED)
            desk.wait(GRACE)
            (first,) = desk.lease()
        if earlier != "in doubt too":
            desk.answer(first, smsc_id=(id_ := "4d" if "that id" in earlier else "1"))
            if earlier != "owed a receipt":
                desk.receipt(id_)
    desk.add(record := pdus("later"))
    desk.answer(*desk.lease(), Verdict.UNANSWERED)
    desk.receipt("77", line=line)
    desk.wait(GRACE)
    assert ("later" in desk.texts(), desk.state(record)) == ((True, "queued") if repeated else (False, "delivered"))
    assert not any(line.encode() in stored for (stored,) in desk.rows(sa.select(tables.early_receipts.c.receipt)))


def test_with_no_receipt_it_counts_as_sent_until_one_comes(desk):
    record = pdus()
    desk.answer(desk.leased(record))
    assert desk.parts(record)[0].taken_at == desk.now
    assert desk.receipt(state=MessageState.ACCEPTD) == []
    assert desk.wait(SETTINGS.receipt_wait_seconds) == [(record.voicemail.id, "sent")]
    desk.wait(24 * HOUR)
    desk.receipt(state=MessageState.UNDELIV, error="001")
    assert desk.standing(record) == ("failed", "undeliverable")
    assert desk.parts(record)[0].error == "receipt UNDELIV 001"


def test_a_turn_may_be_repeated(desk):
    record = pdus()
    heard = TimedAnswer(desk.leased(record), Answer(Verdict.ACCEPTED, "1"), desk.now)
    for _ in range(2):
        desk.turn(answers=[heard], receipts=[Receipt(message_id="1", state=MessageState.DELIVRD)])
    assert desk.history(record) == ["queued", "submitted", "delivered"]


def test_an_answer_about_an_erased_voicemail_settles_nothing_else(desk):
    erased, later = pdus(), pdus()
    submission = desk.leased(erased)
    desk.database.call(lambda connection: connection.execute(sa.delete(voicemails)))
    assert desk.rows(sa.select(tables.parts)) == desk.rows(sa.select(tables.messages)) == []
    assert desk.database.call(enqueue, [OutgoingSms(erased, 0)], SETTINGS) == []
    desk.leased(later)
    assert desk.answer(submission, Verdict.SENT) == []
    assert desk.part_states(later) == ["submitting"]


def test_a_replay_sends_only_what_never_arrived_unless_told(desk):
    record = pdus()
    desk.add(pdus(notice=True, of=record.voicemail))
    desk.deliver()
    assert desk.resend(pdus(notice=True, of=record.voicemail)) == 0
    assert desk.resend(record) == 1
    assert desk.resend(pdus(notice=True, of=record.voicemail), "r0", even_delivered=True) == 0
    assert desk.resend(record, "r2") == 0  # It is on its way.
    assert desk.add(record) == []
    desk.answer(*desk.lease(), Verdict.REJECTED)
    assert [desk.resend(record), desk.resend(record, "r2")] == [0, 1]
    desk.deliver()
    assert [desk.resend(record, "r3"), desk.resend(record, "r3", even_delivered=True)] == [0, 1]
    assert desk.resend(record, "r3", even_delivered=True) == 0


def test_a_text_that_no_sms_can_hold_is_refused_at_the_door(desk):
    record = pdus()
    record.late_sms = Sms(text="a" * 40_000, encoding="gsm7", pdus=[])
    with pytest.raises(BadInputError, match="262 parts"):
        desk.add(record)


def test_no_statement_scans_a_table_that_grows(outbox):
    plans = {}

    def explain(connection, cursor, statement, parameters, context, many):
        if not statement.startswith(("INSERT", "BEGIN")):
            rows = cursor.execute(f"EXPLAIN QUERY PLAN {statement}", parameters[0] if many else parameters)
            plans[statement] = [row[3] for row in rows]

    desk = Desk(outbox.database)
    desk.now = time.time()
    record = pdus("a" * 200)
    desk.database.call(accept, [record])
    sa.event.listen(desk.database.call(lambda connection: connection.engine), "before_cursor_execute", explain)
    desk.database.call(enqueue, [OutgoingSms(record, 0)], SETTINGS)
    desk.receipt("2", reference=1)
    desk.deliver()
    desk.parts(record)
    desk.database.call(backlog)
    assert len(plans) > 15
    assert [
        step for plan in plans.values() for step in plan if step.startswith("SCAN") and "CONSTANT" not in step
    ] == []
