"""How each topic stands, and which stage holds the flow up. The same on Kafka and in one process."""

from collections.abc import AsyncIterator, Collection, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from msgspec import Struct

from schemas.voicemail import Lane
from streams.runtime.topics import AUDIO, HYPOTHESES, STAGES, Topic

RATE_SECONDS = 60
BEHIND_SECONDS = 3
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

    @property
    def held(self) -> bool:
        """Its stage is running, and keeps a voicemail's records unfinished until the call or its decoding ends."""
        return self.consumers > 0 and (self.topic == HYPOTHESES.name or (self.topic, self.lane) == (AUDIO.name, "live"))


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


def stage_waits(statuses: Iterable[TopicStatus]) -> dict[str, float]:
    """For each stage, in order, how long its oldest record has waited for it."""
    waits = dict.fromkeys(STAGES, 0.0)
    for status in statuses:
        if status.stage and not status.held:
            waits[status.stage] = max(waits[status.stage], status.oldest_seconds)
    return waits


def bottleneck(statuses: Sequence[TopicStatus]) -> str | None:
    """The first stage that has work and no worker; else the last that is about as far behind as any.

    The last, because a slow stage also delays those before it: it takes their cores, or fills their channels.
    """
    if stopped := [status.stage for status in statuses if status.lag and not status.consumers]:
        return stopped[0]
    waits = stage_waits(statuses)
    threshold = max(BEHIND_SECONDS, max(waits.values()) / 5)
    return next((stage for stage in reversed(waits) if waits[stage] >= threshold), None)
