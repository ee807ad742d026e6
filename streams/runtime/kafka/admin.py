"""Creates the topics, and ties them to one ledger."""

import asyncio
from typing import Any

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import NoError, TopicAlreadyExistsError, for_code

from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import TOPICS

HOUR = 3600
_READ_SECONDS = 30
_FOR_EVER = {"retention.ms": "-1"}
_SET_ON_TOPIC = 1  # DescribeConfigs' source for a value that overrides the broker's.


def ledger_topic(settings: Settings) -> str:
    return f"{settings.kafka.prefix}.ledger"


def retention_configs(settings: Settings) -> dict[str, dict[str, str]]:
    """Each topic's retention. Kafka deletes only closed segments, so they roll at least every hour."""
    configs = {}
    for topic in TOPICS.values():
        seconds = settings.retention_seconds
        if topic.work:
            seconds = min(seconds, settings.kafka.work_retention_hours * HOUR)
        for lane in topic.lanes:
            configs[topic.kafka_name(settings.kafka.prefix, lane)] = {
                "retention.ms": str(int(seconds * 1000)),
                "segment.ms": str(int(min(seconds / 4, HOUR) * 1000)),
            }
    return configs


async def create_topics(settings: Settings) -> None:
    """Create the topics that are missing, and wait until each partition has a leader."""
    async with connected(AIOKafkaAdminClient, settings.kafka) as admin:
        copies = settings.kafka.replication or min(3, len((await admin.describe_cluster())["brokers"]))
        # The broker's clock stamps records, so that lag and retention do not depend on each producer's.
        safety = {"min.insync.replicas": str(max(copies - 1, 1)), "message.timestamp.type": "LogAppendTime"}
        topics = [
            NewTopic(name, settings.kafka.partitions, copies, topic_configs=config | safety)
            for name, config in retention_configs(settings).items()
        ]
        topics.append(NewTopic(ledger_topic(settings), 1, copies, topic_configs=_FOR_EVER | safety))
        existing = set(await admin.list_topics())
        if missing := [topic for topic in topics if topic.name not in existing]:
            for name, code, *detail in (await admin.create_topics(missing)).topic_errors:
                if for_code(code) not in (NoError, TopicAlreadyExistsError):
                    raise GistlineError(f"Cannot create the topic {name}: {for_code(code).__name__} {detail}")
            await _wait_for_leaders(admin, {topic.name for topic in missing})


async def apply_retention(settings: Settings) -> None:
    """Bring existing topics in line with the retention settings, keeping their other overrides."""
    wanted = retention_configs(settings) | {ledger_topic(settings): _FOR_EVER}
    async with connected(AIOKafkaAdminClient, settings.kafka) as admin:
        changes = []
        for response in await admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, n) for n in wanted]):
            for *_, name, entries in response.resources:
                now = {key: value for key, value, _, source, *_ in entries if source == _SET_ON_TOPIC}
                if entries and now | wanted[name] != now:
                    changes.append(ConfigResource(ConfigResourceType.TOPIC, name, now | wanted[name]))
        for response in await admin.alter_configs(changes) if changes else []:
            for code, detail, _, name in response.resources:
                if code:
                    raise GistlineError(f"Cannot set the retention of {name}: {for_code(code).__name__} {detail}")


async def claim_for_ledger(settings: Settings, producer: AIOKafkaProducer, ledger_id: str) -> None:
    """Refuse to go on if these topics belong to another ledger. The first id on the ledger topic owns them."""
    partition = TopicPartition(ledger_topic(settings), 0)
    async with connected(
        AIOKafkaConsumer, settings.kafka, auto_offset_reset="earliest", fetch_max_wait_ms=10
    ) as reader:
        reader.assign([partition])
        # An operator may have made the topic: with more partitions, with compaction, which needs a key, or with a
        # retention that has since emptied it.
        if await reader.beginning_offsets([partition]) == await reader.end_offsets([partition]):
            await producer.send_and_wait(partition.topic, ledger_id.encode(), ledger_id.encode(), partition.partition)
        try:
            owner = ((await asyncio.wait_for(reader.getone(), _READ_SECONDS)).value or b"").decode(errors="replace")
        except TimeoutError:
            raise GistlineError(f"Kafka gave no record of the topic {partition.topic} in {_READ_SECONDS} s.") from None
    if owner != ledger_id:
        raise SettingsError(
            f"These topics belong to ledger {owner}, but this process has ledger {ledger_id}. With separate ledgers, "
            "subscribers could be texted twice. Set ledger.url to the same database everywhere (PostgreSQL, for "
            f"several hosts). If the old ledger is gone for good, delete the topic {partition.topic}."
        )


async def _wait_for_leaders(admin: Any, names: set[str]) -> None:
    for _ in range(300):
        described = await admin.describe_topics()
        if names <= {
            t["topic"] for t in described if t["partitions"] and all(p["leader"] >= 0 for p in t["partitions"])
        }:
            return
        await asyncio.sleep(0.1)
    raise GistlineError("Kafka made the topics, but chose no leaders for them in 30 s.")
