"""The runner on real Kafka. `test_plain_faust.py` shows Faust's defaults losing a record in the first cases here."""

import asyncio
import threading
from contextlib import closing

import pytest
from msgspec.structs import replace

from gistline.settings import ledger_url
from schemas.errors import GistlineError
from schemas.record import MAX_RECORD_BYTES
from schemas.speech import Word
from streams.ledger.migrations import open_ledger
from streams.runtime.kafka import connection
from streams.runtime.kafka.admin import create_topics
from streams.runtime.kafka.flow import open_flow
from streams.runtime.topics import AUDIO, CHUNKS, DEAD_LETTERS, STAGES, SUMMARIES, TRANSCRIPTS
from streams.runtime.transport import INBOX_BYTES, Parcel
from tests.streams.runtime.harness import Counting, Passing, pieces, running, transcript
from tests.support.kafka import committed, produce, read_topic
from tests.support.waiting import until


@pytest.fixture
async def settings(deployment):
    deployment.values["audio_timeout_seconds"] = 2
    await create_topics(deployment.settings)
    return deployment.settings


async def texts(settings):
    return sorted(summary.speech.text for summary in await read_topic(settings, SUMMARIES))


async def commits(settings, stage="summary"):
    return await committed(settings, STAGES[stage].group(settings.kafka.prefix))


async def commits_reach(settings, count, stage="summary"):
    async def reached():
        return await commits(settings, stage) == count

    await until(reached)


async def test_records_that_raise_are_malformed_or_grow_too_big_end_as_dead_letters(settings):
    tries = []

    class Faulty(Passing):
        def process(self, record):
            tries.append(text := record.speech.text)
            if text == "raises" or (text == "flaky" and tries.count(text) == 1):
                raise ValueError("what the caller said")
            if text == "grows":
                record.speech.words.append(Word("x" * 3 * MAX_RECORD_BYTES, 0, 0, 1))
            return super().process(record)

    raises, grows = transcript("raises"), transcript("grows")
    await produce(settings, TRANSCRIPTS, raises, ("broken", b"{not msgpack"), grows, transcript("flaky"), partition=0)
    async with running(settings, "summary", Faulty()):
        await commits_reach(settings, 4)

    letters = {letter.key: letter for letter in await read_topic(settings, DEAD_LETTERS)}
    assert letters[raises.voicemail.id].cause.startswith("ValueError at test_runner.py:")
    assert letters[raises.voicemail.id].origin == f"{settings.kafka.prefix}.transcripts/0/0"
    assert letters["broken"].cause.startswith("not a record of the transcripts topic")
    assert letters[grows.voicemail.id].cause.endswith(f"is over {MAX_RECORD_BYTES}")
    assert len(letters) == 3
    assert (tries.count("raises"), tries.count("grows")) == (3, 1)
    assert await texts(settings) == ["flaky"]


async def test_commit_never_passes_an_unfinished_record_and_a_crash_loses_none(settings):
    release, done = threading.Event(), []
    agent = Passing(lambda text: release.wait(60) if text == "slow" else done.append(text))
    await produce(settings, TRANSCRIPTS, *map(transcript, ["first", "slow", "third", "fourth"]), partition=0)
    async with running(settings, "summary", agent) as runner:
        await until(lambda: len(done) == 3)
        await commits_reach(settings, 1)
        runner.task.cancel()
    release.set()
    assert await commits(settings) == 1

    async with running(settings, "summary", Passing()):
        await commits_reach(settings, 4)
    assert await texts(settings) == ["first", "fourth", "slow", "third"]


async def test_stopping_finishes_and_commits_the_record_under_way(settings):
    started, release = threading.Event(), threading.Event()
    await produce(settings, TRANSCRIPTS, transcript("slow"))
    async with running(settings, "summary", Passing(lambda _: (started.set(), release.wait(60)))):
        await until(started.is_set)
        asyncio.get_running_loop().call_later(1, release.set)
    assert (await texts(settings), await commits(settings)) == (["slow"], 1)


async def test_rebalance_before_any_commit_delivers_every_voicemail_whole(settings):
    voicemails, agent = [pieces(4) for _ in range(24)], Counting()
    settings = replace(settings, audio_timeout_seconds=600)
    async with running(settings, "chunking", agent):
        await produce(settings, AUDIO, *[piece for each in voicemails for piece in each[:2]])
        await until(lambda: agent.fed == 48)
        assert await commits(settings, "chunking") == 0
        async with running(settings, "chunking", Counting()):
            await produce(settings, AUDIO, *[each[2] for each in voicemails])
        await produce(settings, AUDIO, *[each[3] for each in voicemails])
        await commits_reach(settings, 96, "chunking")
    ends = await read_topic(settings, CHUNKS)
    assert {end.voicemail.id for end in ends} == {each[0].voicemail.id for each in voicemails}
    assert {end.duration for end in ends} == {4}


async def test_tail_after_the_commit_point_is_dropped_and_endless_audio_is_sent_as_far_as_it_got(settings):
    finished, endless = pieces(2), pieces(9)
    await produce(settings, AUDIO, finished[0], endless[0], finished[1], endless[1], partition=0)
    async with running(replace(settings, audio_timeout_seconds=600), "chunking", Counting()):
        await commits_reach(settings, 1, "chunking")
    async with running(settings, "chunking", Counting()):
        await commits_reach(settings, 4, "chunking")
    ends = [(end.voicemail.id, end.duration, end.cut_short) for end in await read_topic(settings, CHUNKS)]
    assert sorted(ends) == sorted([(finished[0].voicemail.id, 2, False), (endless[0].voicemail.id, 2, True)])


async def test_backlog_stays_on_the_broker(settings):
    release = threading.Event()
    await produce(settings, TRANSCRIPTS, *[transcript("x" * 400_000) for _ in range(60)])
    async with running(settings, "summary", Passing(lambda _: release.wait(60)), threads=1) as runner:
        (inbox,) = runner._inboxes.values()
        await until(lambda: inbox.full)
        await asyncio.sleep(1)  # Time in which a runner with no limit would fetch the rest.
        assert sum(len(message.value) for message in inbox.messages) < 2.5 * INBOX_BYTES
        release.set()
        await commits_reach(settings, 60)


async def test_producer_waits_out_a_partition_with_no_leader(settings, monkeypatch):
    usual = connection.client_options
    monkeypatch.setattr(connection, "client_options", lambda kafka: usual(kafka) | {"request_timeout_ms": 2000})
    with closing(open_ledger(ledger_url(settings))) as ledger:
        async with open_flow(settings, ledger) as flow:
            with monkeypatch.context() as patch:
                patch.setattr(flow._producer.client.cluster, "leader_for_partition", lambda _: -1)
                stored = await flow.send(Parcel.of(TRANSCRIPTS, transcript("patient")))
                await asyncio.wait([stored], timeout=2.5)  # By then aiokafka would have given up.
            await stored
    assert len(await read_topic(settings, TRANSCRIPTS)) == 1


async def test_record_that_the_broker_refuses_for_good_is_one_sentence(settings):
    with closing(open_ledger(ledger_url(settings))) as ledger, pytest.raises(GistlineError, match="MessageSizeTooL"):
        async with open_flow(settings, ledger) as flow:
            await flow.send_all([Parcel(TRANSCRIPTS, "short", "key", bytes(2_000_000))])
