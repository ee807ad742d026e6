"""The topics, and the stages between them."""

from dataclasses import dataclass
from typing import get_args

from schemas.audio import Audio, Chunk, End, Features, Hypothesis
from schemas.dead_letter import DeadLetter
from schemas.notification import Notification
from schemas.record import Record
from schemas.sms import Pdus
from schemas.speech import Partial, Transcript
from schemas.summary import Summary
from schemas.voicemail import Lane

LANES: tuple[Lane, ...] = get_args(Lane)


@dataclass(frozen=True)
class Topic:
    name: str
    records: tuple[type[Record | DeadLetter], ...]
    laned: bool = False
    """One Kafka topic per lane, so that a backlog in one does not hold up the others."""
    work: bool = False
    """Holds work in progress that can be made again from the audio, so it is kept for less time."""

    @property
    def lanes(self) -> tuple[Lane, ...]:
        return LANES if self.laned else ("short",)

    def lane_for(self, lane: Lane) -> Lane:
        return lane if self.laned else "short"

    def kafka_name(self, prefix: str, lane: Lane) -> str:
        return f"{prefix}.{self.name}.{lane}" if self.laned else f"{prefix}.{self.name}"


@dataclass(frozen=True)
class Stage:
    name: str
    inputs: tuple[Topic, ...]
    output: Topic | None
    heavy: bool = False
    """Its models are slow to load and a record may take seconds, so it keeps off the threads that quick stages use."""

    def group(self, prefix: str) -> str:
        """The stage's consumer group."""
        return f"{prefix}.{self.name}"

    def topic_for(self, record: Record) -> Topic:
        topic = PARTIALS if isinstance(record, Partial) else self.output
        if topic is None or not isinstance(record, topic.records):
            raise TypeError(f"{self.name} cannot send a {type(record).__name__}")
        return topic


AUDIO = Topic("audio", (Audio,), laned=True)
CHUNKS = Topic("chunks", (Chunk, End), laned=True, work=True)
FEATURES = Topic("features", (Features, End), laned=True, work=True)
HYPOTHESES = Topic("hypotheses", (Hypothesis, End), work=True)
PARTIALS = Topic("partials", (Partial,), work=True)
TRANSCRIPTS = Topic("transcripts", (Transcript,))
SUMMARIES = Topic("summaries", (Summary,))
NOTIFICATIONS = Topic("notifications", (Notification,))
PDUS = Topic("pdus", (Pdus,))
DEAD_LETTERS = Topic("dead-letters", (DeadLetter,))

TOPICS = {
    topic.name: topic
    for topic in (
        AUDIO,
        CHUNKS,
        FEATURES,
        HYPOTHESES,
        PARTIALS,
        TRANSCRIPTS,
        SUMMARIES,
        NOTIFICATIONS,
        PDUS,
        DEAD_LETTERS,
    )
}

STAGES = {
    stage.name: stage
    for stage in (
        Stage("chunking", (AUDIO,), CHUNKS),
        Stage("features", (CHUNKS,), FEATURES),
        Stage("decoding", (FEATURES,), HYPOTHESES, heavy=True),
        Stage("confidence", (HYPOTHESES,), TRANSCRIPTS),
        Stage("summary", (TRANSCRIPTS,), SUMMARIES),
        Stage("category", (SUMMARIES,), NOTIFICATIONS),
        Stage("sms", (NOTIFICATIONS,), PDUS),
        Stage("delivery", (PDUS, DEAD_LETTERS), None),
    )
}
