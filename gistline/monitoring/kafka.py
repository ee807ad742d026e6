"""Watches the topics on Kafka."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack, asynccontextmanager

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from aiokafka.partitioner import DefaultPartitioner

from gistline.monitoring.status import RATE_SECONDS, TAIL_RECORDS, Seen, TopicStatus
from schemas.errors import GistlineError
from schemas.settings.kafka import KafkaSettings
from streams.runtime.kafka.connection import connected
from streams.runtime.kafka.lag import Lag, LagReader, assign_paused, open_lag_reader, partitions_of
from streams.runtime.topics import TOPICS, Topic

_PATIENCE_SECONDS = 7  # Within Prometheus's usual timeout, so that a scrape can say that the broker is down.
_FRESH_SECONDS = 0.5


class KafkaWatcher:
    """Connects when first asked, and again after a fault. Those who ask at about the same time share one answer."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._connections = AsyncExitStack()
        self._reader: LagReader | None = None
        self._reading: asyncio.Task[list[TopicStatus]] | None = None
        self._read_at = 0.0

    async def statuses(self) -> list[TopicStatus]:
        if not self._reading or (self._reading.done() and time.monotonic() > self._read_at + _FRESH_SECONDS):
            self._reading = asyncio.create_task(self._read())
        return await asyncio.shield(self._reading)

    async def latest(self, topic: Topic) -> list[Seen]:
        found = []
        async with self._consumer([topic]) as (consumer, ends), self._patience():
            firsts = await consumer.beginning_offsets(list(ends))
            for partition, end in ends.items():
                consumer.seek(partition, max(firsts[partition], end - TAIL_RECORDS))
            while unread := [partition for partition in ends if await consumer.position(partition) < ends[partition]]:
                batches = await consumer.getmany(*unread, timeout_ms=200)
                found += [_seen(topic, record) for records in batches.values() for record in records]
                found = sorted(found, key=lambda seen: seen.written_at)[-TAIL_RECORDS:]
        return found

    @asynccontextmanager
    async def follow(self, topics: Collection[Topic], key: str = "") -> AsyncIterator[AsyncIterator[Seen]]:
        names = self._names(topics)
        async with self._consumer(topics, key) as (consumer, _):
            yield (_seen(names[r.topic], r) async for r in consumer if not key or r.key == key.encode())

    async def owner(self) -> str | None:
        """The id of the ledger that the topics belong to, if a service has claimed them."""
        name = f"{self._settings.prefix}.ledger"
        async with self._patience():
            async with connected(AIOKafkaAdminClient, self._settings) as admin:
                partitions = await partitions_of(admin, [name])
            async with connected(AIOKafkaConsumer, self._settings, auto_offset_reset="earliest") as reader:
                reader.assign(first := sorted(partitions)[:1])
                if not first or await reader.beginning_offsets(first) == await reader.end_offsets(first):
                    return None
                return str((await reader.getone()).value.decode())

    async def aclose(self) -> None:
        if self._reading:
            self._reading.cancel()
            await asyncio.gather(self._reading, return_exceptions=True)
        await self._connections.aclose()

    async def _read(self) -> list[TopicStatus]:
        try:
            async with self._patience():
                if self._reader is None:
                    self._reader = await self._connections.enter_async_context(open_lag_reader(self._settings))
                lags = await self._reader.lags()
                recent = await self._reader.written_since(lags, time.time() - RATE_SECONDS)
        except GistlineError:
            self._reader = None
            await self._connections.aclose()
            raise
        finally:
            self._read_at = time.monotonic()
        if not lags:
            raise self._no_topics()
        return _statuses(lags, recent, self._settings.prefix)

    @asynccontextmanager
    async def _consumer(
        self, topics: Collection[Topic], key: str = ""
    ) -> AsyncIterator[tuple[AIOKafkaConsumer, dict[TopicPartition, int]]]:
        """A consumer in no group, at the end of the topics, or of the partitions that a key goes to; and those ends."""
        async with AsyncExitStack() as stack:
            async with self._patience():
                async with connected(AIOKafkaAdminClient, self._settings) as admin:
                    partitions = await partitions_of(admin, self._names(topics))
                if not partitions:
                    raise self._no_topics()
                options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 100}
                consumer = await stack.enter_async_context(connected(AIOKafkaConsumer, self._settings, **options))
                assign_paused(consumer, partitions := _partitions_for(key, partitions) if key else partitions)
                ends = await consumer.end_offsets(partitions)
            for partition, end in ends.items():
                consumer.seek(partition, end)
            consumer.resume(*ends)
            yield consumer, ends

    @asynccontextmanager
    async def _patience(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                yield
        except (KafkaError, TimeoutError) as error:
            raise GistlineError(f"Kafka at {self._settings.brokers} gave no answer: {type(error).__name__}.") from None

    def _names(self, topics: Collection[Topic]) -> dict[str, Topic]:
        return {topic.kafka_name(self._settings.prefix, lane): topic for topic in topics for lane in topic.lanes}

    def _no_topics(self) -> GistlineError:
        return GistlineError(
            f"Kafka at {self._settings.brokers} has no topics named {self._settings.prefix}.*. "
            "The first worker creates them; check kafka.prefix."
        )


def _statuses(lags: list[Lag], recent: dict[TopicPartition, int], prefix: str) -> list[TopicStatus]:
    by_name, now = defaultdict(list), time.time()
    for lag in lags:
        by_name[lag.partition.topic].append(lag)
    return [
        TopicStatus(
            topic=topic.name,
            lane=lane if topic.laned else None,
            stage=own[0].stage,
            records=sum(lag.end for lag in own),
            rate=round(sum(recent.get(lag.partition, 0) for lag in own) / RATE_SECONDS, 3),
            lag=sum(lag.end - lag.start for lag in own),
            oldest_seconds=round(now - min(now, *(lag.oldest_at or now for lag in own)), 3),
            consumers=own[0].consumers,
        )
        for topic in TOPICS.values()
        for lane in topic.lanes
        if (own := by_name[topic.kafka_name(prefix, lane)])
    ]


def _partitions_for(key: str, partitions: list[TopicPartition]) -> list[TopicPartition]:
    numbers = defaultdict(list)
    for partition in sorted(partitions):
        numbers[partition.topic].append(partition.partition)
    return [TopicPartition(name, DefaultPartitioner()(key.encode(), own, own)) for name, own in numbers.items()]


def _seen(topic: Topic, record: ConsumerRecord) -> Seen:
    origin = f"{record.topic}/{record.partition}/{record.offset}"
    key = (record.key or b"").decode(errors="replace")
    return Seen(topic, key, record.value or b"", record.timestamp / 1000, origin)
