"""Writes to the topics."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, KafkaTimeoutError

from schemas.errors import GistlineError
from schemas.settings import Settings
from schemas.settings.kafka import KafkaSettings
from streams.ledger.database import Database
from streams.ledger.meta import read_meta
from streams.runtime.kafka.admin import claim_for_ledger, create_topics
from streams.runtime.kafka.connection import connected
from streams.runtime.kafka.lag import read_lag
from streams.runtime.transport import Flow, Parcel

log = logging.getLogger(__name__)


class KafkaFlow(Flow):
    """An idempotent producer: through an outage it keeps trying, and a voicemail's records stay in order."""

    def __init__(self, producer: AIOKafkaProducer, settings: KafkaSettings) -> None:
        self._producer = producer
        self._settings = settings

    async def send(self, parcel: Parcel) -> Awaitable[object]:
        topic = parcel.topic.kafka_name(self._settings.prefix, parcel.lane)
        while True:
            try:
                # Cancelling the caller must not cancel a future that the producer will resolve.
                return asyncio.shield(await self._producer.send(topic, parcel.value, parcel.key.encode()))
            except KafkaError as error:
                if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                    raise
                log.warning("Kafka is not taking records for %s (%s); trying again", topic, type(error).__name__)
                await asyncio.sleep(0.5)

    async def backlog_seconds(self) -> float:
        try:
            lags = await asyncio.wait_for(read_lag(self._settings), 30)
        except (GistlineError, KafkaError, TimeoutError):
            return math.inf
        now = time.time()
        return now - min((lag.oldest_at for lag in lags if lag.oldest_at), default=now)


@asynccontextmanager
async def open_flow(settings: Settings, ledger: Database) -> AsyncIterator[KafkaFlow]:
    """Connect, create missing topics, and check that they belong to this ledger."""
    await create_topics(settings)
    options = {"enable_idempotence": True, "max_batch_size": 256_000}
    async with connected(AIOKafkaProducer, settings.kafka, **options) as producer:
        # aiokafka fails records whose partition has had no leader for the request timeout. It has no option for that.
        producer._message_accumulator._batch_ttl = math.inf
        try:
            await claim_for_ledger(settings, producer, await ledger.run(read_meta, "id"))
            yield KafkaFlow(producer, settings.kafka)
        except KafkaError as error:
            raise GistlineError(f"Kafka at {settings.kafka.brokers} refused a request: {error}") from None
