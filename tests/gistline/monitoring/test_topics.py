"""Watching topics, on real Kafka with no worker running, and through `serve`."""

import asyncio
import json
import os
import socket
import subprocess
import sys
from contextlib import AsyncExitStack, aclosing

import pytest
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, RecordsToDelete
from msgspec.structs import replace

from gistline.monitoring.kafka import KafkaWatcher
from gistline.monitoring.status import Seen
from gistline.monitoring.table import record_text
from gistline.monitoring.tail import line_of, tail
from gistline.monitoring.topic_client import open_source
from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from schemas.speech import Speech, Transcript, Word
from streams.ledger.erasure import erase
from streams.ledger.migrations import open_ledger
from streams.runtime.codec import encode
from streams.runtime.kafka.admin import create_topics
from streams.runtime.kafka.connection import connected
from streams.runtime.kafka.flow import open_flow
from streams.runtime.topics import FEATURES, TRANSCRIPTS
from streams.runtime.transport import Parcel
from tests.support.kafka import produce
from tests.support.needs import need
from tests.support.samples import voicemail
from tests.support.waiting import until


def transcript(text):
    return Transcript(voicemail=voicemail(), speech=Speech(status="ok", duration=1, words=[Word(text, 0, 1, 1)]))


@pytest.fixture
async def watcher(deployment, monkeypatch):
    monkeypatch.setattr("gistline.monitoring.kafka._FRESH_SECONDS", 0)
    async with aclosing(KafkaWatcher(deployment.settings.kafka)) as watcher:
        yield watcher


async def test_lag_follows_commits_and_retention_with_large_records_on_several_partitions(deployment, watcher):
    async def features():
        return next(status for status in await watcher.statuses() if status.name == "features.short")

    async def lag_is(total):
        return (await features()).lag == total

    settings = deployment.settings
    with pytest.raises(GistlineError, match="has no topics named"):
        await watcher.statuses()
    await create_topics(settings)
    for partition in (0, 1):
        await produce(settings, FEATURES, *[("key", os.urandom(300_000))] * 3, partition=partition)
    status = await features()
    assert (status.records, status.rate, status.lag, status.consumers) == (6, 0.1, 6, 0)
    assert 0 < status.oldest_seconds < 60

    first, second = (TopicPartition(FEATURES.kafka_name(settings.kafka.prefix, "short"), number) for number in (0, 1))
    async with connected(AIOKafkaConsumer, settings.kafka, group_id=f"{settings.kafka.prefix}.decoding") as consumer:
        consumer.assign([first])
        await consumer.commit({first: 2})
    await until(lambda: lag_is(4))
    async with connected(AIOKafkaAdminClient, settings.kafka) as admin:
        await admin.delete_records({first: RecordsToDelete(3), second: RecordsToDelete(3)})
    await until(lambda: lag_is(0))
    assert (await features()).oldest_seconds == 0


async def test_tail_gives_the_last_ten_then_each_new_one_once(deployment, watcher):
    await create_topics(settings := deployment.settings)
    await produce(settings, TRANSCRIPTS, *(transcript(f"old{number}") for number in range(12)), partition=0)
    async with aclosing(tail(watcher, None, TRANSCRIPTS, watch=True)) as lines:
        assert [(await anext(lines))["brief"] for _ in range(10)] == [f"old{number}" for number in range(2, 12)]
        await produce(settings, TRANSCRIPTS, ("key", b"junk"), transcript("new"), partition=1)
        assert "not a record of the transcripts topic" in (await anext(lines))["error"]
        assert (await anext(lines))["record"]["speech"]["words"][0][0] == "new"


async def test_a_watch_prints_json_for_every_topic_again_and_again(deployment):
    await create_topics(deployment.settings)
    await produce(deployment.settings, TRANSCRIPTS, transcript("hello"))
    watch = deployment.start("topics", "--watch", "--json")
    await until(lambda: watch.log.count("\n") >= 32)
    lines = [json.loads(line) for line in watch.log.splitlines()[:32]]
    assert [(line["topic"], line["lag"]) for line in lines if line["bottleneck"]] == [("transcripts", 1)] * 2


async def test_on_kafka_tail_leaves_out_an_erased_subscriber_and_needs_the_ledger_that_knows(deployment, tmp_path):
    async def briefs(settings):
        async with open_source(settings) as source:
            return [line["brief"] async for line in source.tail(TRANSCRIPTS, watch=False)]

    settings, other = deployment.settings, voicemail(id="other", recipient="+12025550199")
    async with open_flow(settings, deployment.ledger):
        await produce(settings, TRANSCRIPTS, transcript("secret"), replace(transcript("kept"), voicemail=other))
    assert sorted(await briefs(settings)) == ["kept", "secret"]
    deployment.ledger.call(erase, voicemail().recipient)
    assert await briefs(settings) == ["kept"]
    open_ledger(f"sqlite:///{tmp_path}/another/ledger.db").close()
    for folder in ("another", "missing"):
        with pytest.raises(SettingsError, match="ledger that owns these topics"):
            await briefs(replace(settings, state_dir=str(tmp_path / folder)))


async def test_through_serve_tail_leaves_out_an_erased_subscriber(open_site):
    async with open_site() as site, open_source(site.settings) as source:
        service = site.reception.service
        await service.flow.send(Parcel.of(TRANSCRIPTS, transcript("secret")))
        assert [line["brief"] async for line in source.tail(TRANSCRIPTS, watch=False)] == ["secret"]
        service.ledger.call(erase, voicemail().recipient)
        assert [line async for line in source.tail(TRANSCRIPTS, watch=False)] == []


def test_what_a_caller_said_is_neither_markup_nor_an_escape_in_a_terminal():
    line = line_of(Seen(TRANSCRIPTS, "\x1b[2J", encode(transcript("[red]\x1b]0;title\x07")), 0))
    assert record_text(line).plain.endswith(" [2J [red] ]0;title ")


@pytest.mark.parametrize(
    ("setting", "advice"), [("kafka.brokers", "Cannot connect to Kafka"), ("intake.http", "Give --brokers")]
)
def test_with_nothing_to_ask_the_command_says_what_to_do(setting, advice):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        command = [
            sys.executable,
            "-m",
            "gistline",
            "topics",
            "--set",
            f"{setting}=127.0.0.1:{closed.getsockname()[1]}",
        ]
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert advice in done.stderr


async def test_serve_is_reached_with_its_token_and_trusted_by_its_own_certificate_alone(open_site, tmp_path):
    async def ask(intake):
        async with open_source(Settings(intake=intake)) as source:
            return await source.overview()

    own, other = (certificate(tmp_path / name) for name in ("own.pem", "other.pem"))
    async with open_site({"intake.tokens": "a" * 16, "intake.cert_file": own}) as site:
        intake = site.settings.intake
        assert len((await ask(intake)).topics) == 16
        with pytest.raises(GistlineError, match=r"401.*intake\.tokens"):
            await ask(replace(intake, tokens=""))
        with pytest.raises(GistlineError, match="CertificateError"):
            await ask(replace(intake, cert_file=other))


async def test_serve_does_not_wait_for_a_watch_to_end(open_site, monkeypatch):
    monkeypatch.setattr("gistline.web.listener._SHUTDOWN_SECONDS", 3600)
    async with asyncio.timeout(90), AsyncExitStack() as outlasting:
        async with open_site() as site:
            await site.reception.service.flow.send(Parcel.of(TRANSCRIPTS, transcript("Call me")))
            source = await outlasting.enter_async_context(open_source(site.settings))
            lines = source.tail(TRANSCRIPTS, watch=True)
            assert (await anext(lines))["brief"] == "Call me"
        with pytest.raises(GistlineError):
            await anext(lines)


def certificate(path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gistline -keyout -".split()
    path.write_bytes(subprocess.run([need("openssl"), *request], capture_output=True, check=True).stdout)
    return str(path)


def test_looking_at_topics_loads_none_of_the_audio_libraries():
    code = "import sys, gistline.monitoring.topic_client; print({'numpy', 'av'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
