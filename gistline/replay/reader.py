"""Reads live topics without leaving a trace: it joins no group, commits no offset and creates no topic."""

import asyncio
import heapq
import time
from collections import deque
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Any

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError

from schemas.errors import GistlineError, SettingsError
from schemas.settings import Settings
from streams.ledger.database import Database
from streams.ledger.meta import read_meta
from streams.runtime.kafka.admin import ledger_topic
from streams.runtime.kafka.connection import connected
from streams.runtime.kafka.lag import assign_paused
from streams.runtime.topics import Topic

PATIENCE_SECONDS = 30
_BATCH = 200


class Reader:
    """Times are when the broker wrote a record, in seconds since the epoch. Do one read at a time."""

    def __init__(self, consumer: Any, partitions: list[TopicPartition], prefix: str) -> None:
        self._consumer, self._all, self._prefix = consumer, partitions, prefix

    def partitions(self, *topics: Topic) -> list[TopicPartition]:
        names = {topic.kafka_name(self._prefix, lane) for topic in topics for lane in topic.lanes}
        return [partition for partition in self._all if partition.topic in names]

    async def scan(self, topic: Topic, since: float, until: float) -> AsyncIterator[list[ConsumerRecord]]:
        """What the topic holds now from that time, over all its lanes and partitions, oldest first."""
        assign_paused(self._consumer, partitions := self.partitions(topic))
        starts, ends = await self._offsets_at(partitions, since), await self._offsets_at(partitions, until)
        self._start({partition: start for partition, start in starts.items() if start < ends[partition]})
        buffers: dict[TopicPartition, deque[ConsumerRecord]] = {p: deque() for p in self._consumer.assignment()}
        while buffers:
            await self._fill(buffers, ends)
            if batch := _merge(buffers):
                yield batch

    async def follow(self, *topics: Topic) -> AsyncIterator[ConsumerRecord]:
        """All that is written once this has returned, without end."""
        assign_paused(self._consumer, partitions := self.partitions(*topics))
        self._start(await self._consumer.end_offsets(partitions))

        async def records() -> AsyncIterator[ConsumerRecord]:
            while True:
                yield await self._consumer.getone()

        return records()

    async def record_at(self, partition: TopicPartition, offset: int) -> ConsumerRecord | None:
        """None if the partition does not hold that offset, or no longer does."""
        if partition not in self._all:
            return None
        assign_paused(self._consumer, [partition])
        if offset >= (await self._consumer.end_offsets([partition]))[partition]:
            return None
        if offset < (await self._consumer.beginning_offsets([partition]))[partition]:
            return None
        self._start({partition: offset})
        return await asyncio.wait_for(self._consumer.getone(), PATIENCE_SECONDS)

    async def removed_before(self, topic: Topic) -> float:
        """Retention may have removed any record older than this, and no later one. 0 if it has removed none."""
        firsts = await self._consumer.beginning_offsets(self.partitions(topic))
        if not (trimmed := [partition for partition, first in firsts.items() if first > 0]):
            return 0
        oldest = await self._consumer.offsets_for_times(dict.fromkeys(trimmed, 0))
        return max(found.timestamp / 1000 if found else time.time() for found in oldest.values())

    async def _offsets_at(self, partitions: list[TopicPartition], moment: float) -> dict[TopicPartition, int]:
        ends = await self._consumer.end_offsets(partitions)
        found = await self._consumer.offsets_for_times(dict.fromkeys(partitions, max(int(moment * 1000), 0)))
        return {p: min(found[p].offset, ends[p]) if found.get(p) else ends[p] for p in partitions}

    def _start(self, offsets: dict[TopicPartition, int]) -> None:
        self._consumer.assign(list(offsets))
        for partition, offset in offsets.items():
            self._consumer.seek(partition, offset)

    async def _fill(
        self, buffers: dict[TopicPartition, deque[ConsumerRecord]], ends: dict[TopicPartition, int]
    ) -> None:
        """Fetch until no buffer is empty, and drop the partitions that have been read to their end."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while empty := await self._unfinished([p for p, buffer in buffers.items() if not buffer], buffers, ends):
            if time.monotonic() > deadline:
                raise GistlineError(f"Kafka has given nothing from {empty[0].topic} for {PATIENCE_SECONDS} s.")
            for partition, records in (await self._consumer.getmany(*empty, timeout_ms=200)).items():
                buffers[partition].extend(record for record in records if record.offset < ends[partition])

    async def _unfinished(
        self, empty: list[TopicPartition], buffers: dict[TopicPartition, Any], ends: dict[TopicPartition, int]
    ) -> list[TopicPartition]:
        for partition in empty:
            # The position, not the last offset: it also passes transaction markers and what retention just removed.
            if await asyncio.wait_for(self._consumer.position(partition), PATIENCE_SECONDS) >= ends[partition]:
                self._consumer.pause(partition)
                del buffers[partition]
        return [partition for partition in empty if partition in buffers]


@asynccontextmanager
async def open_reader(settings: Settings, ledger: Database) -> AsyncIterator[Reader]:
    """Refuses topics that belong to another ledger, as only their own knows who has been erased or texted."""
    kafka = settings.kafka
    options = {"auto_offset_reset": "earliest", "fetch_max_wait_ms": 100, "consumer_timeout_ms": 10}
    try:
        async with connected(AIOKafkaAdminClient, kafka) as admin:
            partitions = _partitions(await admin.describe_topics())
        if (claims := TopicPartition(ledger_topic(settings), 0)) not in partitions:
            raise SettingsError(f"Kafka at {kafka.brokers} has no topic {claims.topic}. Check kafka.prefix.")
        async with connected(AIOKafkaConsumer, kafka, enable_auto_commit=False, **options) as consumer:
            reader = Reader(consumer, partitions, kafka.prefix)
            claim = await reader.record_at(claims, 0)
            if claim is None or claim.value.decode() != await ledger.read(read_meta, "id"):
                raise SettingsError(
                    "These topics belong to another ledger, which alone knows who has been erased or texted. "
                    "Give the ledger.url or state_dir that the workers have."
                )
            yield reader
    except (KafkaError, TimeoutError) as error:
        raise GistlineError(f"Kafka at {kafka.brokers} stopped answering ({type(error).__name__}).") from None


def key_of(record: ConsumerRecord) -> str:
    return bytes(record.key or b"").decode(errors="replace")


def _partitions(described: Collection[dict[str, Any]]) -> list[TopicPartition]:
    return [TopicPartition(topic["topic"], part["partition"]) for topic in described for part in topic["partitions"]]


def _merge(buffers: dict[TopicPartition, deque[ConsumerRecord]]) -> list[ConsumerRecord]:
    """Take the oldest records, until some buffer runs dry: its next record could be the oldest of all."""
    heads = [(buffer[0].timestamp, partition) for partition, buffer in buffers.items()]
    heapq.heapify(heads)
    batch: list[ConsumerRecord] = []
    while heads and len(batch) < _BATCH:
        buffer = buffers[partition := heads[0][1]]
        batch.append(buffer.popleft())
        if not buffer:
            break
        heapq.heapreplace(heads, (buffer[0].timestamp, partition))
    return batch
