"""Intake, delivery and the sweeper, on SQLite and on PostgreSQL."""

import asyncio
import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa
from msgspec.structs import replace

from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError, GistlineError
from schemas.profile import Profile
from schemas.settings import DAY, Settings
from schemas.speech import Speech
from streams.admission.intake import Intake
from streams.admission.sweeper import Sweeper
from streams.delivery.outbox.reports import parts_of
from streams.delivery.stage import Delivery
from streams.ledger import migrations, tables
from streams.ledger.database import LedgerUnavailableError
from streams.ledger.entries import Admission, history, open_entries, standings
from streams.ledger.erasure import erase
from streams.ledger.replies import list_replies, store_reply
from streams.ledger.retention import expire_all
from streams.runtime.codec import decode, encode
from streams.runtime.embedded import Embedded
from streams.runtime.topics import AUDIO, DEAD_LETTERS, PDUS
from streams.runtime.transport import Parcel
from tests.support.samples import voicemail
from tests.support.smsc import pdus

SECOND = bytes(16_000)


class Site(Embedded):
    """All that touches the ledger. Published audio goes no further than `published`."""

    def __init__(self, ledger):
        settings = Settings()
        self.ledger, self.published, self.backlog, self.tasks = ledger, [], 0, []
        self.room = asyncio.Event()
        self.room.set()
        self.delivery = Delivery(ledger, settings, lambda: None)
        super().__init__({"delivery": self.delivery})
        self.intake = Intake(ledger, self, settings, lambda work: self.tasks.append(asyncio.create_task(work)))
        self.sweeper = Sweeper(ledger, self, self.intake, self.delivery, settings)
        self.tasks.append(asyncio.create_task(self.run()))

    async def send(self, parcel):
        if parcel.topic is AUDIO:
            await self.room.wait()
            self.published.append(decode(AUDIO, parcel.value))
        return await super().send(parcel)

    async def backlog_seconds(self):
        return self.backlog

    async def accept(self, seconds=32, **changes):
        made = voicemail(**changes)
        assert await self.intake.accept(made, SECOND * seconds, "sln") is Admission.ACCEPTED
        await self.intake.flush()
        return made

    async def sweep_after(self, seconds):
        """Sweep as if this much time had passed since each deadline was set."""
        due_at = tables.voicemails.c.due_at
        self.execute(sa.update(tables.voicemails).values(due_at=due_at - seconds))
        await self.sweeper.sweep()
        await self.intake.flush()
        await self.drained()

    def execute(self, statement):
        return self.ledger.call(lambda c: result.all() if (result := c.execute(statement)).returns_rows else None)

    def outbox(self, of):
        return [(part.text, part.state) for part in self.ledger.call(parts_of, of.id)]

    def counter(self, name):
        return dict(self.execute(sa.select(tables.counters))).get(name, 0)

    def submissions(self):
        return sum(piece.index == 0 for piece in self.published)


@pytest.fixture
async def site(ledger):
    yield (made := Site(ledger))
    for task in made.tasks:
        task.cancel()


def letter(of, named=True):
    return DeadLetter(key=of.id, voicemail=of if named else None, stage="decoding", cause="broke", failed_at=0)


async def test_audio_is_stored_before_it_is_accepted_and_deleted_once_its_text_is_safe(site):
    made = await site.accept()
    stored = [
        decode(AUDIO, record) for (record,) in site.execute(sa.select(tables.audio.c.record).order_by("position"))
    ]
    assert stored == site.published
    assert b"".join(piece.data for piece in stored) == SECOND * 32
    assert [piece.last for piece in stored] == [False, True]
    await site.delivery.record([pdus(of=made)])
    assert site.execute(sa.select(tables.audio)) == []


async def test_second_submission_is_counted_and_not_published(site):
    made = await site.accept()
    assert await site.intake.accept(made, SECOND, "sln") is Admission.DUPLICATE
    assert (site.submissions(), site.counter("refused_duplicate")) == (1, 1)


async def test_long_recordings_and_old_calls_take_the_bulk_lane(site):
    for changes in ({"seconds": 1}, {"seconds": 121}, {"seconds": 1, "called_at": time.time() - 3600}):
        await site.accept(**changes)
    assert [piece.voicemail.lane for piece in site.published if piece.last] == ["short", "bulk", "bulk"]


async def test_unusable_audio_is_refused_or_ends_in_a_notice(site):
    made = voicemail(caller_number="+13125550147")
    with pytest.raises(BadInputError, match="not audio"):
        await site.intake.accept(made, b"RIFF", "wav")
    assert await site.intake.accept_or_notify(made, b"RIFF", "wav") is Admission.ACCEPTED
    await site.intake.flush()
    await site.drained()
    assert site.outbox(made) == [("Voicemail from 312-555-0147", "ready")]


async def test_first_text_wins_and_no_notice_follows_it(site):
    made = await site.accept()
    await site.delivery.record([pdus("first", of=made), pdus("second", of=made)])
    await site.delivery.record([pdus("third", of=made), letter(made)])
    assert site.outbox(made) == [("first", "ready")]
    assert site.ledger.call(standings, [made.id])[made.id].result.summary == "first"
    assert site.counter("repeat_ignored") == 2


@pytest.mark.parametrize("named", [True, False])
async def test_dead_letter_gives_one_notice_which_the_text_may_follow(site, named):
    made = await site.accept(caller_number="+13125550147")
    for _ in range(2):
        await site.delivery.record([letter(made, named)])
    assert site.outbox(made) == [("Voicemail from 312-555-0147, 0:32", "ready")]
    await site.delivery.record([pdus("the text", of=made)])
    assert site.outbox(made)[1:] == [("the text", "ready")]
    assert ("dead_letter", "decoding: broke") in [(e.event, e.detail) for e in site.ledger.call(history, made.id)]


async def test_broken_record_at_delivery_gets_a_notice_and_spares_its_batch(site):
    good, bad = await site.accept(), await site.accept()
    parcels = [Parcel(PDUS, "short", bad.id, b"\xc1"), Parcel(DEAD_LETTERS, "short", "x", b"\xc1")]
    await site.send_all([*parcels, Parcel.of(PDUS, pdus("fine", of=good))])
    await site.drained()
    assert (site.outbox(good), site.outbox(bad)) == ([("fine", "ready")], [("Voicemail, 0:32", "ready")])
    assert site.counter("dead_letter_unreadable") == 1


async def test_outside_producers_voicemail_gets_an_entry_and_a_replays_gets_none(site):
    outside, replayed = voicemail(), voicemail(run="replay-1")
    await site.delivery.record([pdus("hello", of=outside), pdus("hello", of=replayed)])
    assert (site.outbox(outside), site.outbox(replayed)) == ([("hello", "ready")], [])


@pytest.mark.parametrize(
    "envelope",
    [{"mailbox": secrets.token_hex(5000)}, {"profile": Profile(time_zone="Pacific Time", quiet_hours="22:00-07:00")}],
    ids=["longer than a database can index", "unknown time zone"],
)
async def test_odd_envelope_of_an_outside_producer_costs_nobody_their_text(site, envelope):
    odd = voicemail(**envelope)
    await asyncio.wait_for(site.delivery.record([pdus("hello", of=odd)]), 30)
    assert [text for text, _ in site.outbox(odd)] == ["hello"]


async def test_outside_producers_text_that_cannot_be_sent_gives_a_notice(site):
    endless = replace(made := pdus(), sms=replace(made.sms, text="a" * 50_000))
    await site.send_all([Parcel.of(PDUS, endless)])
    await site.drained()
    assert site.outbox(made.voicemail) == [("Voicemail", "ready")]


async def test_ledger_that_has_turned_read_only_is_waited_for(ledger):
    def write(connection):
        read_only = "PRAGMA query_only=ON" if connection.dialect.name == "sqlite" else "SET TRANSACTION READ ONLY"
        connection.exec_driver_sql(read_only)
        connection.execute(sa.delete(tables.strikes))

    with pytest.raises(LedgerUnavailableError, match=r"read-?only"):
        await ledger.run(write)


async def test_expired_entry_is_deleted_and_cannot_text_again(site):
    made = await site.accept()
    await site.delivery.record([pdus(of=made)])
    await expire_all(site.ledger, 7 * DAY)
    assert site.outbox(made)
    await expire_all(site.ledger, 0)
    assert [site.execute(sa.select(table)) for table in (tables.voicemails, tables.events, tables.texts)] == [[]] * 3

    old = replace(made, called_at=made.called_at - 8 * DAY)
    assert await site.intake.accept(old, SECOND, "sln") is Admission.TOO_OLD
    await site.send_all([Parcel(PDUS, "short", old.id, encode(pdus(of=old)))])
    await site.drained()
    assert (site.outbox(made), site.counter("refused_too_old"), site.counter("expired_unfinished")) == ([], 2, 1)


async def test_lost_voicemail_is_submitted_twice_more_and_then_gets_a_notice(site):
    made = await site.accept()
    seen = []
    for seconds in (290, 20, 310, 310, 310):
        await site.sweep_after(seconds)
        seen.append((site.submissions(), len(site.outbox(made))))
    assert seen == [(1, 0), (2, 0), (3, 0), (3, 1), (3, 1)]


async def test_time_in_a_moving_backlog_does_not_count(site):
    made = await site.accept()
    await site.delivery.record([pdus()])
    site.backlog = 5000
    await site.sweep_after(4000)
    assert (site.submissions(), site.counter("overdue"), site.outbox(made)) == (1, 0, [])


async def test_time_spent_waiting_to_enter_a_moving_backlog_does_not_count(site):
    site.room.clear()
    await site.intake.accept(made := voicemail(), SECOND, "sln")
    await site.delivery.record([pdus()])
    site.backlog = 200
    for _ in range(3):
        site.execute(sa.update(tables.voicemails).values(due_at=tables.voicemails.c.due_at - 310))
        await site.sweeper.sweep()
    assert (site.counter("overdue"), site.outbox(made)) == (0, [])


async def test_stopped_recogniser_gives_a_notice_and_no_pile_of_repeats(site):
    made = await site.accept()
    site.backlog = 300
    for _ in range(3):
        await site.sweep_after(310)
    assert (site.submissions(), site.outbox(made)) == (1, [("Voicemail, 0:32", "ready")])


async def test_voicemail_whose_intake_died_before_publishing_is_published(site):
    dead = Intake(site.ledger, site, Settings(), lambda work: work.close())
    await dead.accept(voicemail(), SECOND, "sln")
    site.backlog = 5000
    await site.sweep_after(31)
    assert site.submissions() == 1


async def test_live_call_is_stored_as_it_was_published(site):
    call = await site.intake.answer(made := voicemail(), 8000)
    call.hear(SECOND)
    await call.hang_up(SECOND)
    await asyncio.gather(*site.tasks[1:])
    first = list(site.published)
    assert await site.intake.answer(made, 8000) is None
    await site.sweep_after(310)
    assert site.published == first * 2
    assert [(len(piece.data), piece.last) for piece in first] == [(16_000, False), (16_000, True)]


async def test_call_that_the_broker_got_only_half_of_is_sent_whole_from_the_ledger(site):
    call = await site.intake.answer(made := voicemail(), 8000)
    await call.hang_up(SECOND * 20)
    await asyncio.gather(*site.tasks[1:])

    def cut_short(text, seconds):
        return replace(pdus(text, of=made), speech=Speech(status="ok", duration=seconds, cut_short=True))

    await site.delivery.record([cut_short("half", 10)])
    await site.sweep_after(310)
    assert (site.outbox(made), site.submissions()) == ([], 2)
    await site.delivery.record([cut_short("all there is", 19.99)])
    assert site.outbox(made) == [("all there is", "ready")]


def test_workers_that_start_together_agree_on_one_ledger(ledger_url):
    def ledger_id(_):
        ledger = migrations.open_ledger(ledger_url)
        try:
            return ledger.call(migrations.read_meta, "id")
        finally:
            ledger.close()

    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(ledger_id, range(4)))) == 1


def test_migration_runs_once_and_an_older_gistline_refuses_the_result(ledger, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*migrations.STEPS, lambda c: c.exec_driver_sql("CREATE TABLE new (x INT)")])
        ledger.call(migrations.migrate)
        ledger.call(migrations.migrate)
        assert ledger.call(migrations.read_meta, "version") == str(len(migrations.STEPS) + 1)
    with pytest.raises(GistlineError, match="Upgrade Gistline"):
        ledger.call(migrations.migrate)


def test_erasing_a_shared_mailbox_leaves_its_mobiles_replies(ledger):
    own = voicemail(mailbox="1001", recipient="+12025550101", other_recipients=("ana@example.com",))
    shared = voicemail(mailbox="2000", other_recipients=("+12025550102",))
    ledger.call(open_entries, [own, shared], 3600)
    for one in (own, shared):
        ledger.call(store_reply, one.recipient, "Thanks", "", "no_keyword")
        assert ledger.call(erase, mailbox=one.mailbox) == 1
    assert [reply.sender for reply in ledger.call(list_replies)] == [shared.recipient]
