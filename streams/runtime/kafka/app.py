"""A Faust app for one stage, changed where Faust's defaults lose records.

Faust acks an event whose agent raised or was cancelled, commits past unacked events, and throws away fetched records
around a rebalance without always seeking back. So here its topics carry raw bytes and no acks: the `Listener` says what
to commit. And its fetch loop is replaced by one that drops a record only when a newer assignment will fetch it again.
There are no tables, so a rebalance has no recovery phase; and no web server, which would listen on every address.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.errors import KafkaError
from faust.app.base import BootStrategy
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerT, Message
from mode import CrashingSupervisor, ServiceT
from mode.threads import WorkerThread

from schemas.settings import Settings
from streams.runtime.kafka.connection import client_options, close

T = TypeVar("T")
log = logging.getLogger(__name__)
_FAUST_LOG = logging.getLogger("faust")  # Or Faust would log its own chatter under this module's name.

_RECORDS_PER_POLL = 200
_IDLE_POLL_SECONDS = 1.0
_BUSY_POLL_SECONDS = 0.02  # While some topic is full, so that it is fetched again soon after it has room.


class Listener(Protocol):
    def assigned(self) -> None:
        """A new set of partitions starts, each from its committed offset."""

    async def revoked(self) -> None:
        """All partitions are about to go. This is the last chance to commit."""

    def wants(self, topic: str) -> bool: ...

    def received(self, message: Message) -> None: ...


class _Boot(BootStrategy):
    enable_kafka_producer = False
    enable_web = False
    enable_sensors = False

    def tables(self) -> Iterable[ServiceT]:
        return []


class _Daemon(WorkerThread):
    """Faust does not stop a thread that is still starting, which would keep a failed process alive for ever."""

    def start(self) -> None:
        self.daemon = True
        super().start()


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    app: "StageApp"
    Worker = _Daemon
    logger = _FAUST_LOG

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        session_ms = int(self.app.gistline.kafka.session_timeout_seconds * 1000)
        return AIOKafkaConsumer(
            **client_options(self.app.gistline.kafka),
            group_id=self.app.conf.id,
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            session_timeout_ms=session_ms,
            rebalance_timeout_ms=session_ms,
            heartbeat_interval_ms=min(1000, session_ms // 3),
            max_poll_interval_ms=2**31 - 1,  # A full worker rightly stops polling. The watchdog ends a stuck one.
            metadata_max_age_ms=30_000,
            fetch_max_wait_ms=500,
            consumer_timeout_ms=1000,
        )

    async def on_start(self) -> None:
        await super().on_start()
        # How long a full lane's unread records delay the next fetch of the other lanes. aiokafka has no option for it.
        self._ensure_consumer()._fetcher._prefetch_backoff = 0.01

    async def on_thread_stop(self) -> None:
        consumer, self._consumer = self._consumer, None
        await super().on_thread_stop()
        if consumer:
            await close(consumer)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run on this thread's loop. Faust's `call_thread` takes only two calls at a time, and cannot cancel one."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.thread_loop))

    async def fetch(self, partitions: Collection[TP], seconds: float) -> tuple[int, Mapping[TP, list[Any]]]:
        """Return records with the generation that they belong to, which only this thread can tell."""
        consumer = self._ensure_consumer()
        wanted = [TopicPartition(*partition) for partition in partitions]
        records = await consumer.getmany(*wanted, timeout_ms=seconds * 1000, max_records=_RECORDS_PER_POLL)
        return consumer._coordinator.generation, records


class _Consumer(driver.Consumer):
    app: "StageApp"
    logger = _FAUST_LOG
    _thread: _ConsumerThread

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def verify_all_partitions_active(self) -> None:
        """Faust's check reports every idle partition as an error."""

    async def _drain_messages(self, fetcher: ServiceT) -> None:
        with suppress(asyncio.CancelledError):  # That is how Faust stops it, but it would report a crash.
            await self._fetch_until_stopped(fetcher)

    async def _fetch_until_stopped(self, fetcher: ServiceT) -> None:
        app = self.app
        while not fetcher.should_stop:
            wanted = [partition for partition in app.partitions if app.listener.wants(partition.topic)]
            if not wanted:
                await asyncio.sleep(_BUSY_POLL_SECONDS)
                continue
            seconds = _IDLE_POLL_SECONDS if len(wanted) == len(app.partitions) else _BUSY_POLL_SECONDS
            generation, batches = await self._thread.run(self._thread.fetch(wanted, seconds))
            for partition, records in batches.items():
                for record in records:
                    await app.settled.wait()
                    if generation == app.generation:
                        message = self._to_message(TP(*partition), record)
                        message.generation_id = generation
                        await self.callback(message)


class StageApp(faust.App):
    BootStrategy = _Boot
    logger = _FAUST_LOG

    def __init__(self, group: str, topics: Iterable[str], settings: Settings, listener: Listener) -> None:
        super().__init__(
            group,
            broker="kafka://",  # Picks the driver. `_ConsumerThread` makes the connection.
            key_serializer="raw",
            value_serializer="raw",
            topic_allow_declare=False,
            topic_disable_leader=True,
            agent_supervisor=CrashingSupervisor,
            stream_wait_empty=False,
            web_enabled=False,
            loop=asyncio.get_running_loop(),
        )
        self.gistline = settings
        self.listener = listener
        self.partitions: set[TP] = set()
        self.generation: int | None = None
        self.settled = asyncio.Event()
        self._unsettled_at = time.monotonic()

        async def agent(stream: Any) -> None:
            async for event in stream.noack().events():
                if event.message.generation_id == self.generation:
                    listener.received(event.message)

        self.agent(self.topic(*topics, acks=False), name=group)(agent)

    def unassigned_seconds(self) -> float:
        """How long the app has been out of its consumer group."""
        return 0 if self.settled.is_set() else time.monotonic() - self._unsettled_at

    async def commit_offsets(self, offsets: Mapping[TP, int]) -> bool:
        """A commit that fails does no harm: the next one covers it, or the records come again."""
        places = {TopicPartition(*partition): offset for partition, offset in offsets.items()}
        return await self._ask(lambda consumer: consumer.commit(places)) is not False

    async def end_offset(self, partition: TP) -> int | None:
        """Ask the broker. None if it does not answer."""
        ends = await self._ask(lambda consumer: consumer.end_offsets([TopicPartition(*partition)]))
        return int(ends[partition]) if ends else None

    async def _ask(self, request: Callable[[AIOKafkaConsumer], Coroutine[Any, Any, Any]]) -> Any:
        assert isinstance(self.consumer, _Consumer)
        thread = self.consumer._thread

        async def ask() -> Any:
            try:
                return await asyncio.wait_for(request(thread._ensure_consumer()), 3)
            except (KafkaError, TimeoutError) as error:
                log.warning("Kafka did not answer %s: %s", self.conf.id, type(error).__name__)
                return False

        return await thread.run(ask())

    def _new_consumer(self) -> ConsumerT:
        return _Consumer(
            self.transport,
            callback=self.topics.on_message,
            on_partitions_revoked=self._on_partitions_revoked,
            on_partitions_assigned=self._on_partitions_assigned,
            loop=self.loop,
            beacon=self.beacon,
        )

    async def on_first_start(self) -> None:
        """Faust would make folders for tables in the working folder."""
        self.tables._tables_registered.set()  # type: ignore[attr-defined]

    async def on_started(self) -> None:
        self.flow_control.resume()
        await self.add_runtime_dependency(self._fetcher)

    async def _stop_consumer(self) -> None:
        await self._fetcher.stop()

    async def _on_partitions_revoked(self, revoked: set[TP]) -> None:
        if self.settled.is_set():
            self._unsettled_at = time.monotonic()
        self.settled.clear()
        self.generation, self.partitions = None, set()
        await self.listener.revoked()

    async def _on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        await self.topics.on_partitions_assigned(assigned)
        self.generation, self.partitions = generation_id, assigned
        self.listener.assigned()
        self.settled.set()
        log.info("%s has %d partitions", self.conf.id, len(assigned))
