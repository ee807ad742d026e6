"""Watches the channels of a flow that runs in this process."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from gistline.monitoring.status import RATE_SECONDS, TAIL_RECORDS, Seen, TopicStatus, reader_of
from schemas.voicemail import Lane
from streams.runtime.embedded import Embedded
from streams.runtime.topics import TOPICS, Topic
from streams.runtime.transport import Parcel

KEPT_SECONDS = 600
_MOST_UNREAD = 100


class EmbeddedWatcher:
    """Channels keep nothing, so this remembers the last few records of each topic, and shows them for a while."""

    def __init__(self, flow: Embedded) -> None:
        self._flow = flow
        self._written: Counter[tuple[str, Lane]] = Counter()
        self._by_second: deque[tuple[int, Counter[tuple[str, Lane]]]] = deque(maxlen=RATE_SECONDS)
        self._latest: dict[str, deque[Seen]] = {name: deque(maxlen=TAIL_RECORDS) for name in TOPICS}
        self._followers: dict[asyncio.Queue[Seen], tuple[Collection[Topic], str]] = {}
        flow.taps.append(self._tap)

    async def statuses(self) -> list[TopicStatus]:
        horizon = time.monotonic() - RATE_SECONDS
        recent = sum((counts for second, counts in self._by_second if second > horizon), Counter[tuple[str, Lane]]())
        return [self._status(t, lane, recent[t.name, lane]) for t in TOPICS.values() for lane in t.lanes]

    async def latest(self, topic: Topic) -> list[Seen]:
        return [seen for seen in self._latest[topic.name] if seen.written_at > time.time() - KEPT_SECONDS]

    @asynccontextmanager
    async def follow(self, topics: Collection[Topic], key: str = "") -> AsyncIterator[AsyncIterator[Seen]]:
        """One who follows whole topics too slowly misses records, and never holds the flow up."""
        unread: asyncio.Queue[Seen] = asyncio.Queue(0 if key else _MOST_UNREAD)

        async def records() -> AsyncIterator[Seen]:
            while True:
                yield await unread.get()

        self._followers[unread] = topics, key
        try:
            yield records()
        finally:
            del self._followers[unread]

    def _status(self, topic: Topic, lane: Lane, recent: int) -> TopicStatus:
        channel = self._flow.channels.get((topic, lane))
        unfinished = channel.unfinished if channel else ()
        return TopicStatus(
            topic=topic.name,
            lane=lane if topic.laned else None,
            stage=reader_of(topic),
            records=self._written[topic.name, lane],
            rate=round(recent / RATE_SECONDS, 3),
            lag=len(unfinished),
            oldest_seconds=round(time.time() - unfinished[0].written_at, 3) if unfinished else 0,
            consumers=int(channel is not None),
        )

    def _tap(self, parcel: Parcel) -> None:
        second, name = int(time.monotonic()), parcel.topic.name
        if not self._by_second or self._by_second[-1][0] != second:
            self._by_second.append((second, Counter()))
        self._by_second[-1][1][name, parcel.lane] += 1
        self._written[name, parcel.lane] += 1
        self._latest[name].append(seen := Seen(parcel.topic, parcel.key, parcel.value, time.time()))
        for unread, (topics, key) in self._followers.items():
            if key in ("", parcel.key) and parcel.topic in topics:
                with suppress(asyncio.QueueFull):
                    unread.put_nowait(seen)
