"""What this process counts for Prometheus. What the broker and the ledger know is in `gistline.monitoring`.

No label takes its value from a caller or a subscriber. Series start at zero, so that a rate sees the first event.
"""

import math
import threading
import time
from contextlib import AbstractContextManager
from typing import get_args

from prometheus_client import Counter, Histogram, disable_created_metrics

from schemas.profile import Priority
from schemas.sms import Pdus
from streams.runtime.topics import STAGES
from streams.runtime.transport import RawRecord

MOST_CATEGORIES = 40
_LOAD_SECONDS = 20

disable_created_metrics()  # type: ignore[no-untyped-call]

RECORDS = Counter("gistline_records", "Records that a stage took from a topic.", ["stage", "topic"])
BYTES = Counter("gistline_record_bytes", "The size of those records.", ["stage", "topic"])
ERRORS = Counter("gistline_errors", "Tries at a record that failed.", ["stage"])
TAILS = Counter("gistline_tails_dropped", "Ends of streamed voicemails that came without their piece 0.")
PROCESSING = Histogram(
    "gistline_processing_seconds",
    "CPU time spent on one record, or by delivery on one batch.",
    ["stage"],
    buckets=(0.0005, 0.002, 0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
)
AUDIO = Counter("gistline_audio_seconds", "The length of the voicemails that were transcribed.")
CONFIDENCE = Histogram(
    "gistline_transcript_confidence_ratio",
    "The mean confidence of a transcript's words.",
    buckets=(0.3, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 1),
)
PHONES = Counter("gistline_phone_numbers", "Call-back numbers heard, by whether they were doubtful.", ["doubtful"])
PRIORITIES = Counter("gistline_priorities", "Transcribed voicemails, by priority.", ["priority"])
CATEGORIES = Counter("gistline_categories", "Transcribed voicemails, by category.", ["category"])

for _stage in STAGES.values():
    ERRORS.labels(_stage.name)
    PROCESSING.labels(_stage.name)
    for _topic in _stage.inputs:
        RECORDS.labels(_stage.name, _topic.name)
        BYTES.labels(_stage.name, _topic.name)
for _priority in get_args(Priority):
    PRIORITIES.labels(_priority)
for _doubtful in ("true", "false"):
    PHONES.labels(_doubtful)
_categories = {"spam", "no_speech", "none"}
for _category in _categories:
    CATEGORIES.labels(_category)


class _Load:
    """The threads that each stage has kept busy lately: a mean in which older work fades. It names the bottleneck."""

    def __init__(self) -> None:
        self._load: dict[str, float] = {}
        self._faded_at = time.monotonic()
        self._lock = threading.Lock()

    def add(self, stage: str, seconds: float) -> None:
        with self._lock:
            self._fade()
            self._load[stage] = self._load.get(stage, 0) + seconds / _LOAD_SECONDS

    def by_stage(self) -> dict[str, float]:
        with self._lock:
            self._fade()
            return self._load.copy()

    def _fade(self) -> None:
        before, self._faded_at = self._faded_at, time.monotonic()
        kept = math.exp((before - self._faded_at) / _LOAD_SECONDS)
        self._load = {stage: load * kept for stage, load in self._load.items()}


LOAD = _Load()


def consumed(stage: str, message: RawRecord) -> None:
    RECORDS.labels(stage, message.topic.name).inc()
    BYTES.labels(stage, message.topic.name).inc(len(message.value))


def processed(stage: str, cpu_seconds: float) -> None:
    PROCESSING.labels(stage).observe(cpu_seconds)


def errors_of(stage: str) -> AbstractContextManager[None]:
    """Count an exception on its way out."""
    return ERRORS.labels(stage).count_exceptions()


def transcribed(pdus: Pdus) -> None:
    """Called once per voicemail, when its real text first reaches the ledger."""
    AUDIO.inc(max(0, pdus.speech.duration))
    if words := pdus.speech.words:
        CONFIDENCE.observe(sum(word.confidence for word in words) / len(words))
    for phone in pdus.gist.phones:
        PHONES.labels(str(phone.doubtful).lower()).inc()
    PRIORITIES.labels(pdus.labels.priority).inc()
    CATEGORIES.labels(_category_of(pdus)).inc()


def _category_of(pdus: Pdus) -> str:
    """An operator's own model, or an outside producer, may name any number of categories."""
    if pdus.speech.status == "no_speech":
        return "no_speech"
    category = "spam" if pdus.labels.spam else pdus.labels.category or "none"
    if len(_categories) < MOST_CATEGORIES:
        _categories.add(category)
    return category if category in _categories else "other"
