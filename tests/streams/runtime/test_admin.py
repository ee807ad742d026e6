"""Topics and records that other programs made."""

import asyncio

import pytest
from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic, RecordsToDelete

from schemas.errors import SettingsError
from streams.runtime.codec import encode
from streams.runtime.kafka.admin import claim_for_ledger, create_topics, ledger_topic
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import SUMMARIES, TRANSCRIPTS
from tests.streams.runtime.harness import Passing, running, transcript
from tests.support.kafka import read_topic
from tests.support.waiting import until


async def assert_first_claim_holds(settings):
    async with asyncio.timeout(60), connected(AIOKafkaProducer, settings.kafka) as producer:
        await claim_for_ledger(settings, producer, "ours")
        with pytest.raises(SettingsError, match="belong to ledger ours"):
            await claim_for_ledger(settings, producer, "theirs")


@pytest.mark.parametrize("config", [{}, {"cleanup.policy": "compact"}], ids=["plain", "compacted"])
async def test_ledger_topic_that_was_made_beforehand_with_many_partitions(deployment, config):
    async with connected(AIOKafkaAdminClient, deployment.settings.kafka) as admin:
        await admin.create_topics([NewTopic(ledger_topic(deployment.settings), 12, 1, topic_configs=config)])
    await assert_first_claim_holds(deployment.settings)


async def test_ledger_topic_that_retention_has_emptied(deployment):
    settings = deployment.settings
    await create_topics(settings)
    async with connected(AIOKafkaProducer, settings.kafka) as producer:
        await claim_for_ledger(settings, producer, "gone")
    async with connected(AIOKafkaAdminClient, settings.kafka) as admin:
        await admin.delete_records({TopicPartition(ledger_topic(settings), 0): RecordsToDelete(1)})
    await assert_first_claim_holds(settings)


async def test_records_in_every_compression_are_read(deployment):
    settings, codecs, seen = deployment.settings, ["gzip", "snappy", "lz4", "zstd"], []
    async with running(settings, "summary", Passing(seen.append)):
        for codec in codecs:
            record = transcript(f"{codec} " * 200)
            async with connected(AIOKafkaProducer, settings.kafka, compression_type=codec) as producer:
                name = TRANSCRIPTS.kafka_name(settings.kafka.prefix, "short")
                await producer.send_and_wait(name, encode(record), record.voicemail.id.encode())
        await until(lambda: len(seen) == len(codecs))
    assert {each.speech.words[0].text for each in await read_topic(settings, SUMMARIES)} == set(codecs)
