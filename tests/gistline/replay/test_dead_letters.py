import asyncio
import io
import time

import pytest
from aiokafka import AIOKafkaProducer
from msgspec.structs import replace

from agents.agent import Stateless
from gistline import service
from gistline.engines import build_agent
from gistline.replay.cli.dead_letters import list_letters, retry_letters, show_letter
from gistline.replay.cli.options import Request
from gistline.replay.dead_letters import find_cases, resubmit
from gistline.replay.reader import key_of, open_reader
from schemas.dead_letter import DeadLetter
from schemas.errors import BadInputError, GistlineError
from schemas.profile import Profile
from schemas.settings import Settings
from streams.admission.intake import Intake
from streams.delivery.stage import Delivery
from streams.ledger.deadlines import unfinished
from streams.ledger.erasure import erase
from streams.ledger.selection import Selection, entries_of, span_of
from streams.runtime.codec import encode
from streams.runtime.embedded import Embedded
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import AUDIO, DEAD_LETTERS, STAGES, TRANSCRIPTS
from tests.gistline.replay.site import Site, pieces, transcript
from tests.support.kafka import produce
from tests.support.needs import ROOT
from tests.support.samples import voicemail
from tests.support.waiting import until


def letter(of, stage="summary", cause="a bug", **more):
    usual = {"key": of and of.id, "voicemail": of, "stage": stage, "cause": cause, "failed_at": time.time()}
    return DeadLetter(**usual | more)


async def listing(site, selection=None, stage=None, every=False):
    return site.read(await list_letters(site.settings, selection or site.mine, stage, every, as_json=True)).by_id


async def retry(site, selection=None, yes=True):
    request = Request(as_json=True, yes=yes, changed=("intake.directory",))
    printed = site.read(await retry_letters(site.settings, selection or site.mine, None, request))
    return {id_: line["outcome"] for id_, line in printed.by_id.items()}, printed.went_well


class Flaky(Stateless):
    def __init__(self, agent):
        self.agent, self.broken = agent, True

    def process(self, record):
        if self.broken:
            raise BadInputError("the model is broken")
        return self.agent.process(record)


async def test_with_no_broker_a_retry_brings_the_text_after_the_notice(embedded_deployment, smsc, capsys, monkeypatch):
    embedded_deployment.values["delivery.smsc"] = smsc.url
    site = Site(embedded_deployment, capsys)
    flaky, of = Flaky(build_agent("summary", site.settings)), site.voicemail()
    monkeypatch.setattr(service, "build_agent", lambda name, s: flaky if name == "summary" else build_agent(name, s))

    async with service.open_service(site.settings, STAGES) as running:
        await running.intake.accept(of, (ROOT / "examples" / "lunch.wav").read_bytes(), "wav")
        await until(lambda: smsc.received)
        line = (await listing(site))[of.id]
        assert (line["status"], line["stage"], line["cause"]) == ("open", "summary", "the model is broken")

        flaky.broken = False
        assert await retry(site) == ({of.id: "retrying"}, True)
        await until(lambda: len(smsc.received) == 2)

    assert ["Friday" in message.text for message in smsc.received] == [False, True]
    assert await listing(site) == {}
    assert (await listing(site, every=True))[of.id]["status"] == "resolved"
    assert await retry(site, Selection(ids=frozenset([of.id, "nope"]))) == (
        {of.id: "resolved", "nope": "not_found"},
        False,
    )


async def test_the_list_has_each_voicemails_latest_letter_from_ledger_and_topic(site):
    both, unread, swept, console = (site.voicemail(run=run) for run in ("live", "live", "live", "console"))
    first = letter(both, "decoding")
    await produce(site.settings, DEAD_LETTERS, *raw(first, letter(unread), letter(console)), ("x", b"junk"))
    await site.deliver(first, letter(swept, "sweeper"))
    second = letter(both, origin="topic/0/7")
    await produce(site.settings, DEAD_LETTERS, *raw(second))
    await site.deliver(second)

    found = await listing(site)

    assert [(id_, line["stage"], line["origin"]) for id_, line in found.items()] == [
        (unread.id, "summary", ""),
        (swept.id, "sweeper", ""),
        (both.id, "summary", "topic/0/7"),
    ]
    assert list(await listing(site, stage="sweeper")) == [swept.id]
    assert list(await listing(site, replace(site.mine, since=second.failed_at))) == [both.id]
    site.ledger.call(erase, site.number)
    assert await listing(site) == {}


async def test_show_gives_the_failed_record_without_its_audio(site):
    (piece,) = pieces(of := site.voicemail(), b"not audio")
    name = AUDIO.kafka_name(site.settings.kafka.prefix, "short")
    async with connected(AIOKafkaProducer, site.settings.kafka) as producer:
        good, junk = [await producer.send_and_wait(name, value, partition=0) for value in (encode(piece), b"junk")]
    named = letter(of, "chunking", origin=f"{name}/0/{good.offset}")
    nameless = letter(None, "chunking", key="odd\0\x1b[2J", origin=f"{name}/0/{junk.offset}")
    await produce(site.settings, DEAD_LETTERS, *raw(named, nameless))
    await site.deliver(named)

    shown = site.read(await show_letter(site.settings, of.id, as_json=True)).totals
    assert (shown["record"]["data"], shown["record"]["voicemail"]["id"]) == ("<9 bytes>", of.id)
    assert "dead_letter" in [event["event"] for event in shown["events"]]
    shown = site.read(await show_letter(site.settings, nameless.key, as_json=True)).totals
    assert shown["record"] == "4 bytes that are not a record of the audio topic"
    with pytest.raises(GistlineError, match="no dead letter for 'nope'"):
        await show_letter(site.settings, "nope", as_json=True)

    done = site.deployment.run("dead-letters", "list")
    assert f"{of.id}  open      chunking: a bug" in done.stdout, done.stderr
    assert "\x1b" not in done.stdout


async def test_without_stored_audio_a_retry_writes_the_failed_stages_input_again(site, monkeypatch):
    wanted, no_audio, left = site.voicemail(), site.voicemail(), site.voicemail(profile=Profile(opt_out=True))
    await produce(site.settings, TRANSCRIPTS, transcript(wanted), transcript(left))
    await site.deliver(letter(wanted), letter(no_audio, "intake"), letter(left))

    async def written():
        async with open_reader(site.settings, site.ledger) as reader:
            keys = [key_of(record) async for batch in reader.scan(TRANSCRIPTS, 0, time.time() + 1) for record in batch]
        return keys.count(wanted.id), keys.count(left.id)

    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    await retry(site, yes=False)
    assert await written() == (1, 1)

    assert await retry(site) == ({wanted.id: "retrying", no_audio.id: "nothing_stored", left.id: "opted_out"}, False)
    assert await written() == (2, 1)


async def test_on_each_database_a_retry_makes_stored_audio_due(ledger):
    settings, of = Settings(), voicemail()
    intake = Intake(ledger, Embedded({}), settings, asyncio.create_task)
    await intake.accept(of, (ROOT / "examples" / "lunch.wav").read_bytes(), "wav")
    await intake.flush()
    await Delivery(ledger, settings, lambda: None).record([letter(of)])

    async def cases():
        return [(case.status, case.has_audio) async for case in find_cases(ledger, None, Selection(), settings)]

    assert (await cases(), ledger.call(unfinished)) == ([("open", True)], [])
    assert await resubmit(ledger, [of.id]) == [of.id]
    assert (await cases(), ledger.call(unfinished)) == ([("retrying", True)], [of.id])
    assert [entry.id async for entry in entries_of(ledger, Selection(mailboxes=frozenset([of.recipient])))] == [of.id]
    assert ledger.call(span_of, Selection(ids=frozenset([of.id]))).total == 1


def raw(*letters):
    return [(letter.key, encode(letter)) for letter in letters]
