"""Fixtures for a real Kafka broker, and ways to write and read its topics."""

import os

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient

from devtools.deployment import Deployment
from devtools.kafka import BROKERS_VARIABLE, any_broker
from streams.runtime.codec import decode
from streams.runtime.kafka.connection import connected
from streams.runtime.transport import Parcel
from tests.support.needs import need


@pytest.fixture(scope="session")
def brokers():
    if BROKERS_VARIABLE not in os.environ:
        need("java")
        need("mvn")
    with any_broker() as address:
        yield address


@pytest.fixture
def deployment(brokers, tmp_path):
    """Settings with topics and a ledger of their own. Its processes are killed after the test."""
    with Deployment(tmp_path, brokers, {"kafka.session_timeout_seconds": 3}) as made:
        yield made


@pytest.fixture
def embedded_deployment(tmp_path):
    """The same with no broker."""
    with Deployment(tmp_path) as made:
        yield made


async def produce(settings, topic, *records, partition=None):
    """Write records, or (key, bytes) pairs, as an outside producer would. The topics must exist."""
    async with connected(AIOKafkaProducer, settings.kafka) as producer:
        for record in records:
            parcel = Parcel(topic, "short", *record) if isinstance(record, tuple) else Parcel.of(topic, record)
            name = topic.kafka_name(settings.kafka.prefix, parcel.lane)
            await producer.send(name, parcel.value, parcel.key.encode(), partition)


async def read_topic(settings, topic):
    """Every record that the topic holds now, decoded. Each voicemail's are in order."""
    names = [topic.kafka_name(settings.kafka.prefix, lane) for lane in topic.lanes]
    partitions = [TopicPartition(name, number) for name in names for number in range(settings.kafka.partitions)]
    options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 10}
    async with connected(AIOKafkaConsumer, settings.kafka, **options) as reader:
        reader.assign(partitions)
        total = sum((await reader.end_offsets(partitions)).values())
        return [decode(topic, (await reader.getone()).value) for _ in range(total)]


async def committed(settings, group):
    """How many records the group has committed, over all its partitions."""
    async with connected(AIOKafkaAdminClient, settings.kafka) as admin:
        return sum(max(place.offset, 0) for place in (await admin.list_consumer_group_offsets(group)).values())
