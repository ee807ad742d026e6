import asyncio
import io
import time

import pytest
from msgspec.structs import replace

from gistline.replay.outcome import ReplayOutcome
from gistline.replay.sending import Sending
from gistline.replay.traffic import Original
from schemas.dead_letter import DeadLetter
from schemas.errors import SettingsError
from schemas.profile import Profile
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from schemas.state import State
from streams.delivery.outbox.reports import parts_of
from streams.delivery.sender import Sender
from streams.ledger.entries import standings
from streams.ledger.erasure import erase
from streams.ledger.replies import set_opt_out
from streams.runtime.topics import TRANSCRIPTS
from tests.gistline.replay.site import LONG, finished, transcript
from tests.support.channels import result
from tests.support.kafka import produce
from tests.support.samples import voicemail
from tests.support.smsc import pdus
from tests.support.waiting import until

SEND = {"send": True, "yes": True}


def kinds(site, of):
    return [kind for kind, _ in site.outbox(of)]


async def test_by_default_only_texts_that_never_left_are_sent(site):
    states = ("delivered", "sent", "queued", "failed", "expired")
    by_state = {state: await site.handled(state=state) for state in states}

    printed = await site.replay(request=SEND)

    assert "Sending means 2 SMS: 2 messages to 1 subscriber.\nNot sent: 3 already sent." in printed.said
    assert [state for state, of in by_state.items() if "replay" in kinds(site, of)] == ["failed", "expired"]
    assert printed.totals["queued"] == 2
    assert (await site.replay(request=SEND)).totals["queued"] == 0


async def test_a_text_follows_a_notice_and_the_live_one_is_not_sent_too(site):
    record = transcript(of := site.voicemail())
    await produce(site.settings, TRANSCRIPTS, record)
    await site.deliver(DeadLetter(key=of.id, voicemail=of, stage="summary", cause="a bug", failed_at=time.time()))
    site.settle(of, "delivered")

    await site.replay(request=SEND)
    assert site.ledger.call(standings, [of.id])[of.id].result.speech == record.speech
    await site.deliver(finished(record))
    assert kinds(site, of) == ["notice", "replay"]


async def test_a_draft_that_was_dropped_is_not_sent(site):
    await produce(site.settings, TRANSCRIPTS, record := transcript(replace(site.voicemail(), draft=True)))
    await site.deliver(finished(record))
    printed = await site.replay(request=SEND | {"even_delivered": True})
    assert "1 superseded" in printed.said
    assert not site.ledger.call(standings, [record.voicemail.id])


async def test_repeating_takes_its_own_flag_and_counts_parts(site):
    of = await site.handled(LONG)
    printed = await site.replay(
        changes={"profile.max_parts": 2, "intake.directory": ""}, request=SEND | {"even_delivered": True}
    )
    assert "Sending means 2 SMS: 1 message to 1 subscriber.\n1 of them repeat" in printed.said
    assert kinds(site, of) == ["text", "replay", "replay"]


@pytest.mark.parametrize(("answer", "queued"), [("y\n", 1), ("\n", 0), ("", 0)])
async def test_it_says_how_many_and_asks(site, monkeypatch, answer, queued):
    of = await site.handled(state="failed")
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    printed = await site.replay("summary", request={"send": True})
    assert printed.said.index("Sending means 1 SMS") < printed.said.index("Send them?")
    assert (kinds(site, of).count("replay"), printed.totals["queued"], printed.went_well) == (queued, queued, queued)


async def test_opt_outs_hold_whether_past_or_present(site, tmp_path):
    boxes = {name: f"{name}{site.mailbox}" for name in ("stays", "leaves", "left", "moved", "closed")}
    left = {"left": Profile(opt_out=True)}
    ofs = {
        name: await site.handled(state="failed", mailbox=box, profile=left.get(name, Profile()))
        for name, box in boxes.items()
    }
    (directory := tmp_path / "directory.csv").write_text(
        f"mailbox,mobile,opt_out\n{boxes['stays']},{site.number},no\n{boxes['leaves']},{site.number},yes\n"
        f"{boxes['left']},{site.number},no\n{boxes['moved']},+12025550199,no\n"
    )
    changes = {"intake.directory": directory, "profile.opt_out": False}
    printed = await site.replay(changes=changes, request=SEND, mailboxes=frozenset(boxes.values()))
    assert [name for name, of in ofs.items() if "replay" in kinds(site, of)] == ["stays"]
    assert "Not sent: 2 opted out, 2 mailbox changed." in printed.said


async def test_it_will_not_send_to_a_mailbox_with_no_directory_to_ask(site):
    of = await site.handled(state="failed")
    with pytest.raises(SettingsError, match="no telling who has opted out"):
        await site.replay(changes={}, request=SEND)
    assert kinds(site, of) == ["text"]


async def test_what_is_queued_reaches_a_handset_unless_erased_after_the_plan(ledger, smsc):
    settings = Settings(delivery=DeliverySettings(smsc=smsc.url))
    kept, erased = voicemail(), voicemail(recipient="+12025550111")
    sending = Sending(ledger, settings, "run", even_delivered=False)
    for of in (kept, erased):
        sending.add(ReplayOutcome(of, Original(), pdus("Ana: call me.", of=replace(of, run="run"))))

    assert (await sending.plan(lambda _: Profile())).sms == 2
    assert ledger.call(standings, [kept.id, erased.id]) == {}
    ledger.call(erase, erased.recipient)
    assert await sending.send(lambda _: Profile()) == {"queued": 1}

    running = asyncio.create_task((sender := Sender(ledger, settings.delivery)).run())
    await until(lambda: ledger.call(standings, [kept.id])[kept.id].state is State.DELIVERED)
    sender.stop()
    await running
    assert [message.text for message in smsc.received] == ["Ana: call me."]
    assert ledger.call(parts_of, erased.id) == []


async def test_numbers_as_dialled_keep_their_stop_and_are_not_texted_twice(channels):
    stopped, shared = result("2025550102"), result("2025550100", "12025550101")
    channels.database.call(set_opt_out, "+12025550102", opted_out=True)
    channels.send()
    await channels.record(stopped, shared, audio=None)
    assert await channels.outcomes(stopped, shared) == ["withheld", "delivered"]

    sending = Sending(channels.database, channels.settings, "run", even_delivered=False)
    for record in (stopped, shared):
        sending.add(ReplayOutcome(record.voicemail, Original(), record))
    assert (await sending.plan(lambda _: Profile())).left_out == {"opted_out": 1, "already_sent": 1}
