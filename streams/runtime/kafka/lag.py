"""Reads each stage's backlog from the broker, so that it stays true when the stage's workers are dead."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import (
    GroupCoordinatorNotAvailableError,
    GroupLoadInProgressError,
    NotCoordinatorForGroupError,
    for_code,
)

from schemas.errors import GistlineError
from schemas.settings.kafka import KafkaSettings
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import STAGES, TOPICS

_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Lag:
    """What one stage has yet to finish on one partition."""

    stage: str | None
    """None if no stage reads the topic. Then nothing waits."""
    partition: TopicPartition
    start: int
    end: int
    oldest_at: float | None
    """When the record at `start` was written."""
    consumers: int
    """The workers in the stage's group."""


class LagReader:
    """Joins no group and commits nothing. Make one call at a time."""

    def __init__(self, admin: AIOKafkaAdminClient, reader: AIOKafkaConsumer, prefix: str) -> None:
        self._admin, self._reader, self._prefix = admin, reader, prefix
        self._times: dict[tuple[TopicPartition, int], float | None] = {}

    async def lags(self) -> list[Lag]:
        """One for each partition of each of our topics."""
        stages = {
            topic.kafka_name(self._prefix, lane): stage.name
            for stage in STAGES.values()
            for topic in stage.inputs
            for lane in topic.lanes
        }
        names = {topic.kafka_name(self._prefix, lane) for topic in TOPICS.values() for lane in topic.lanes}
        partitions = await partitions_of(self._admin, names)
        if not partitions:
            return []
        if self._reader.assignment() != set(partitions):
            assign_paused(self._reader, partitions)
        committed: dict[TopicPartition, int] = {}
        members: dict[str | None, int] = {None: 0}
        for stage in STAGES.values():
            offsets, members[stage.name] = await self._group(stage.group(self._prefix))
            committed |= offsets
        # The ends are read after the commits, so that no commit lies beyond its end.
        firsts, ends = await self._reader.beginning_offsets(partitions), await self._reader.end_offsets(partitions)
        starts = {p: max(committed.get(p, 0), firsts[p]) for p in partitions if p.topic in stages}
        written = await self._written_at({p: start for p, start in starts.items() if start < ends[p]}, ends)
        return [
            Lag(name, p, starts[p] if written.get(p) else ends[p], ends[p], written.get(p), members[name])
            for p in partitions
            for name in [stages.get(p.topic)]
        ]

    async def written_since(self, lags: Collection[Lag], since: float) -> dict[TopicPartition, int]:
        """How many records each partition has taken since that time."""
        ends = {lag.partition: lag.end for lag in lags if lag.end}
        firsts = await self._reader.offsets_for_times(dict.fromkeys(ends, since * 1000))
        return {partition: max(0, ends[partition] - first.offset) for partition, first in firsts.items() if first}

    async def _group(self, group: str) -> tuple[dict[TopicPartition, int], int]:
        """A group's offsets and size. A new or restarting broker takes a moment to load its groups."""
        for _ in range(10 * _PATIENCE_SECONDS):
            try:
                node = await self._admin.find_coordinator(group)
                # One group at a time: aiokafka misreads an answer about several.
                (response,) = await self._admin.describe_consumer_groups([group], node)
                code, _, _, _, _, members, *_ = response.groups[0]
                if code:
                    raise for_code(code)(group)
                offsets = await self._admin.list_consumer_group_offsets(group, node)
                return {partition: place.offset for partition, place in offsets.items()}, len(members)
            except (GroupCoordinatorNotAvailableError, GroupLoadInProgressError, NotCoordinatorForGroupError):
                await asyncio.sleep(0.1)
        raise GistlineError(f"Kafka has no coordinator for the group {group}.")

    async def _written_at(
        self, starts: Mapping[TopicPartition, int], ends: Mapping[TopicPartition, int]
    ) -> dict[TopicPartition, float | None]:
        """When the record at each start was written. None where all that is left is a transaction's marker."""
        written = {p: self._times[p, start] for p, start in starts.items() if (p, start) in self._times}
        for partition in starts.keys() - written.keys():
            self._reader.seek(partition, starts[partition])
            self._reader.resume(partition)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while unread := starts.keys() - written.keys():
            if time.monotonic() > deadline:
                raise GistlineError(f"Kafka does not hand over the records of {min(unread).topic}.")
            batches = await self._reader.getmany(*unread, timeout_ms=200, max_records=len(unread))
            for partition in unread:
                if partition in batches or await self._reader.position(partition) >= ends[partition]:
                    written[partition] = batches[partition][0].timestamp / 1000 if partition in batches else None
                    self._reader.pause(partition)
        self._times = {(partition, starts[partition]): at for partition, at in written.items() if at}
        return written


@asynccontextmanager
async def open_lag_reader(settings: KafkaSettings) -> AsyncIterator[LagReader]:
    options = {"max_partition_fetch_bytes": 4096, "fetch_max_wait_ms": 10, "auto_offset_reset": "earliest"}
    async with (
        connected(AIOKafkaAdminClient, settings) as admin,
        connected(AIOKafkaConsumer, settings, **options) as reader,
    ):
        yield LagReader(admin, reader, settings.prefix)


async def read_lag(settings: KafkaSettings) -> list[Lag]:
    async with open_lag_reader(settings) as reader:
        return await reader.lags()


def assign_paused(reader: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
    """Do this before asking for offsets, or aiokafka learns of the topics one by one, and waits 0.1 s for each."""
    reader.assign(partitions)
    reader.pause(*partitions)


async def partitions_of(admin: AIOKafkaAdminClient, names: Collection[str]) -> list[TopicPartition]:
    """Asks about every topic, as naming a missing one would make a broker create it with the wrong settings."""
    return [
        TopicPartition(topic["topic"], partition["partition"])
        for topic in await admin.describe_topics()
        if topic["topic"] in names
        for partition in topic["partitions"]
    ]
