"""How each topic stands. The same on Kafka and in one process."""

from collections.abc import AsyncIterator, Collection
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from msgspec import Struct

from schemas.voicemail import Lane
from streams.runtime.topics import STAGES, Topic

RATE_SECONDS = 60
TAIL_RECORDS = 10


class TopicStatus(Struct, frozen=True, kw_only=True):
    """One lane of one topic: a line of `gistline topics --json`."""

    topic: str
    lane: Lane | None
    """None for a topic that has no lanes."""
    stage: str | None
    """The stage that reads it."""
    records: int
    """Ever written; in one process, since it started."""
    rate: float
    """Records written a second, over the last `RATE_SECONDS`."""
    lag: int
    """Records from the oldest that the stage has not finished to the newest."""
    oldest_seconds: float
    consumers: int

    @property
    def name(self) -> str:
        return f"{self.topic}.{self.lane}" if self.lane else self.topic


class Seen(NamedTuple):
    """A record on a topic."""

    topic: Topic
    key: str
    value: bytes
    written_at: float
    origin: str = ""
    """Topic/partition/offset on Kafka."""


class Watcher(Protocol):
    """Looks at the topics without touching them. Raises GistlineError if the broker cannot be reached."""

    async def statuses(self) -> list[TopicStatus]:
        """In the order of the flow."""

    async def latest(self, topic: Topic) -> list[Seen]:
        """The last `TAIL_RECORDS`, oldest first."""

    def follow(self, topics: Collection[Topic], key: str = "") -> AbstractAsyncContextManager[AsyncIterator[Seen]]:
        """The records that are written once the context has been entered: all of them, or one voicemail's."""


def reader_of(topic: Topic) -> str | None:
    return next((stage.name for stage in STAGES.values() if topic in stage.inputs), None)


def span(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
