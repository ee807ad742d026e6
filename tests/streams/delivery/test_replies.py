"""Subscribers' replies, from the simulator's handsets, through a sender and the ledger, and back."""

import asyncio
import subprocess
import sys
import time

import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from agents.shared import gsm
from devtools.deployment import Deployment
from schemas.settings import Settings
from schemas.speech import Speech, Word
from streams.delivery.outbox.keywords import transcript_text
from streams.delivery.smpp.pdu import Address, ShortMessage
from streams.delivery.smpp.replies import read_reply
from streams.delivery.stage import Delivery
from streams.ledger.erasure import erase
from streams.ledger.outbox_tables import messages
from streams.ledger.replies import list_replies, opted_out_among
from streams.ledger.retention import expire_all
from tests.support.outbox import Outbox
from tests.support.smsc import pdus
from tests.support.waiting import until

ANA, BEN = "+12025550100", "+12025550199"


def speech_of(text):
    words = [Word(word.rstrip("~"), 0, 0, 1, doubtful=word.endswith("~")) for word in text.split()]
    return Speech(status="ok", duration=3, words=words)


class Phones:
    def __init__(self, outbox, smsc):
        self.outbox, self.smsc = outbox, smsc

    async def start(self, **settings):
        self.sender = self.outbox.start(smsc=self.smsc.url, source="+12025550111", **settings)
        await until(lambda: self.smsc.counts["binds"])
        return self

    async def voicemail(self, said="hello", to=ANA, **envelope):
        record = replace(pdus("summary", recipient=to, **envelope), speech=speech_of(said))
        await Delivery(self.outbox.database, Settings(), self.sender.wake).record([record])
        await self.outbox.outcomes(record)
        return record

    async def reply(self, text, number=ANA):
        """Returns what then comes to any handset, as (number, text)."""
        shown, taken = len(self.smsc.received), self.outbox.counter("reply")
        self.smsc.reply(number, text)
        await until(lambda: self.outbox.counter("reply") > taken)
        await until(lambda: not self.outbox.rows(sa.select(messages.c.id).where(messages.c.state == "queued")))
        return [(sms.to, sms.text) for sms in list(self.smsc.received)[shown:]]

    def stored(self, **choice):
        return self.outbox.database.call(list_replies, **choice)


@pytest.fixture
async def phones(outbox, smsc):
    return await Phones(outbox, smsc).start(help_text="Acme voicemail: call 202-555-0111.")


async def test_stop_lasts_through_expiry_and_erasure_until_start(emptied_ledger, smsc):
    async with Outbox(emptied_ledger) as outbox:
        phones = await Phones(outbox, smsc).start()
        ((to, text),) = await phones.reply("Stop")
        assert (to, "Reply START" in text, await phones.reply("STOP")) == (ANA, True, [])
        await expire_all(emptied_ledger, 0)
        assert phones.stored() == outbox.rows(sa.select(messages)) == []
        emptied_ledger.call(erase, ANA)
        assert outbox.standing(await phones.voicemail(called_at=time.time() + 1)) == ("withheld", "opted_out")
        assert outbox.state(await phones.voicemail(to=BEN)) == "delivered"
        assert len(await phones.reply("start")) == 1
        assert outbox.state(await phones.voicemail(called_at=time.time() + 1)) == "delivered"


async def test_each_way_of_saying_stop_and_no_other(phones):
    words = ["END", "quit.", " Cancel ", "unsubscribe", "REVOKE!", "Opt out", "opt-out", "STOP 🛑"]
    numbers = [f"+1202555012{n}" for n in range(len(words))]
    for text, number in zip(words, numbers, strict=True):
        assert [to for to, _ in await phones.reply(text, number)] == [number]
    assert await phones.reply("Cancel my appointment") == await phones.reply("I'm driving. Reply STOP to end.") == []
    assert phones.outbox.database.call(opted_out_among, [ANA, *numbers]) == set(numbers)


@pytest.mark.parametrize("form", ["2025550100", "12025550100"])
async def test_a_stop_in_another_form_of_the_number_withholds_what_is_already_queued(phones, form):
    (held,) = phones.outbox.add(pdus(), not_before=time.time() + 3600)
    phones.smsc.reply(form, "STOP")
    await until(lambda: [sms.to for sms in phones.smsc.received] == [ANA])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("time.time", lambda: held.voicemail.accepted_at + 3700)
        assert await phones.outbox.outcomes(held) == ["withheld"]


async def test_more_sends_the_last_transcript_once_and_only_to_its_own_number(phones):
    await phones.voicemail("an older one")
    latest = await phones.voicemail("The boiler is at 15~ 40~ Elm Street. " + "word " * 60)
    await phones.voicemail("for Ben", to=BEN)
    ((to, text),) = await phones.reply("more")
    assert (to, text) == (ANA, "The boiler is at 15 40(?) Elm Street." + " word" * 60)
    assert (await phones.reply("MORE"), phones.outbox.state(latest)) == ([], "delivered")
    ((_, for_a_stranger),) = await phones.reply("MORE", "+13125550100")
    assert for_a_stranger.startswith("There is no transcript")
    await phones.reply("STOP", BEN)
    assert await phones.reply("MORE", BEN) == []


async def test_more_can_be_asked_again_if_it_did_not_arrive(phones):
    await phones.voicemail("the words")
    phones.smsc.script.append("undeliverable")
    assert [await phones.reply("MORE"), await phones.reply("MORE")] == [[], [(ANA, "the words")]]


async def test_no_machine_can_keep_a_loop_going(phones):
    assert await phones.reply("help") == [(ANA, "Acme voicemail: call 202-555-0111.")]
    assert await phones.reply("HELP") == await phones.reply("HELP", "55501") == []
    answers = [len(await phones.reply(word, BEN)) for word in ["STOP", "START"] * 6 + ["STOP"]]
    assert answers == [1] * 10 + [0] * 3
    assert phones.outbox.database.call(opted_out_among, [BEN]) == {BEN}


async def test_replies_are_listed_and_erased_with_their_subscriber(phones):
    await phones.voicemail(mailbox="1001")
    for text, number in [("Thanks, Zoë", ANA), ("HELP", BEN), ("MORE", ANA)]:
        await phones.reply(text, number)
    newest, *older = phones.stored(most=2)
    assert (newest.sender, newest.keyword, newest.outcome, len(older)) == (ANA, "more", "answered", 1)
    assert [reply.text for reply in phones.stored(sender=ANA, before=newest.id)] == ["Thanks, Zoë"]
    phones.outbox.database.call(erase, mailbox="1001")
    assert [reply.sender for reply in phones.stored()] == [BEN]
    assert phones.outbox.rows(sa.select(messages.c.recipient)) == [(BEN,)]


@pytest.mark.parametrize("told_by", ["status", "receipt"])
async def test_a_providers_unsubscribed_code_counts_as_stop_until_the_operator_undoes_it(tmp_path, smsc, told_by):
    with Deployment(tmp_path) as site:
        async with Outbox(site.ledger) as outbox:
            phones = await Phones(outbox, smsc).start(opt_out_codes="0x4A0, 001")
            smsc.refusals = {ANA[1:]: 0x4A0} if told_by == "status" else {}
            smsc.script += ["undeliverable"] * (told_by == "receipt")
            assert {outbox.standing(await phones.voicemail()) for _ in range(2)} == {("withheld", "opted_out")}
            assert (smsc.counts["submitted"], phones.stored()[0].outcome) == (1, "told_by_provider")
            assert "Not sent: 2 opted out" in (await asyncio.to_thread(site.run, "resend", "--yes")).stderr
            smsc.refusals = {}
            assert (await asyncio.to_thread(site.run, "opt-in", "(202) 555-0100")).returncode == 0
            assert outbox.state(await phones.voicemail()) == "delivered"


async def test_the_simulator_command_takes_replies_from_its_input(outbox):
    command = sys.executable, "-m", "gistline", "smsc", "--port", "0", "--replies"
    process = await asyncio.create_subprocess_exec(*command, stdin=-1, stdout=-1, stderr=subprocess.PIPE)
    try:
        outbox.start(smsc=(await process.stderr.readline()).split()[3].decode())
        await outbox.outcomes(*outbox.add(pdus()))
        await process.stdout.readline()
        process.stdin.write(b"nonsense\n+12025550100 help\n")
        assert b"Write a number" in await process.stderr.readline()
        assert b"-> +12025550100: These texts are your voicemail" in await process.stdout.readline()
    finally:
        process.terminate()
        assert await process.wait() == 0


def test_the_last_part_of_a_long_reply_is_no_keyword():
    part = ShortMessage(source=Address.parse(ANA), esm_class=0x40, data=gsm.concatenation_header(1, 2, 2) + b"end")
    assert (read_reply(part, "gsm").text, read_reply(part, "gsm").is_fragment) == ("end", True)


@given(st.binary(max_size=20), st.integers(0, 255), st.sampled_from([0, 0x40]))
def test_any_bytes_give_storable_text_or_nothing(data, coding, esm_class):
    reply = read_reply(
        ShortMessage(source=Address.parse(ANA), data=data, data_coding=coding, esm_class=esm_class), "gsm"
    )
    assert reply is None or reply.text.isprintable()


@given(st.lists(st.sampled_from(["call", "€5~", "привет", "我" * 90]), min_size=1, max_size=200), st.integers(1, 4))
def test_a_transcript_is_whole_or_says_that_it_is_cut_and_is_bounded(words, most):
    text = transcript_text(speech_of(" ".join(words)), most)
    assert gsm.parts_needed(text) <= most
    assert text.endswith("(listen to the rest)") or len(text.split()) == len(words)
