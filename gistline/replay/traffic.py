"""Stored traffic, ready to run again: each chosen voicemail once, with what was first made of it."""

import time
from collections.abc import AsyncIterator
from typing import Protocol

from aiokafka import ConsumerRecord
from msgspec import Struct
from msgspec.structs import replace

from gistline.replay.reader import Reader, key_of
from gistline.replay.scratch import Scratch
from schemas.errors import BadInputError
from schemas.record import Piece, Record
from schemas.settings import Settings
from schemas.sms import Pdus
from schemas.state import State
from streams.ledger.database import Database
from streams.ledger.entries import standings
from streams.ledger.erasure import erased_among
from streams.ledger.selection import Selection, Span, entries_of, span_of
from streams.runtime.codec import decode
from streams.runtime.topics import Topic

# A voicemail's progress through a scan. Once it is whole or erased, its later records are skipped.
#
#     none -> the index of its next piece -> _WHOLE     (piece 0 starts it again; any other unexpected one is skipped)
#       `--------------`-------------------> _ERASED
_WHOLE, _ERASED = -1, -2


class Original(Struct, frozen=True):
    """What the first run made of a voicemail, if anything yet, and what became of its SMS."""

    result: Pdus | None = None
    state: State = State.ACCEPTED


class StoredRecord(Struct, frozen=True):
    """A record, and when it was written. Should a voicemail's pieces start again, the later ones count."""

    at: float
    record: Record
    original: Original | None = None
    """Comes with each record that `starts`."""

    @property
    def starts(self) -> bool:
        return not isinstance(self.record, Piece) or self.record.index == 0

    @property
    def ends(self) -> bool:
        return not isinstance(self.record, Piece) or self.record.final


class Gaps(Struct, kw_only=True):
    """What was chosen, but left out. Whole numbers count voicemails."""

    erased: int = 0
    removed: int = 0
    """By Kafka's retention, in whole or in part."""
    removed_before: float | None = None
    """When the last of those was accepted."""
    expired_before: float | None = None
    """Set if the range starts before `retention_days` ago. What is older is not counted, as nothing remembers it."""
    incomplete: int = 0
    """Some of their pieces never reached the topic."""
    absent: int = 0
    """They are in the ledger, but did not come by this topic: they failed before it, or are still on their way."""
    unreadable: int = 0
    """Records that could not be decoded."""


class Traffic(Protocol):
    topic: Topic
    total: int
    """About how many voicemails there are."""
    gaps: Gaps
    """Complete when `arrivals` has ended."""

    def arrivals(self) -> AsyncIterator[list[StoredRecord]]:
        """Oldest first."""


class TopicTraffic:
    """Topics hold repeats: as in the first run, a voicemail's first whole pass counts."""

    def __init__(self, reader: Reader, ledger: Database, topic: Topic, selection: Selection, span: Span) -> None:
        self.topic, self.total, self.gaps = topic, span.total, Gaps()
        self._reader, self._ledger, self._selection, self._span = reader, ledger, selection, span
        self._progress = Scratch(int)

    @classmethod
    async def find(
        cls, reader: Reader, ledger: Database, topic: Topic, selection: Selection, settings: Settings
    ) -> "TopicTraffic":
        # Kafka keeps records a little past their retention, by when the ledger has forgotten who was erased.
        now = time.time()
        horizon = now - settings.retention_seconds
        kept = replace(selection, since=max(selection.since, horizon), until=min(selection.until or now, now))
        traffic = cls(reader, ledger, topic, kept, await ledger.read(span_of, kept))
        if 0 < selection.since < horizon or (selection.until or now) < horizon:
            traffic.gaps.expired_before = horizon
        return traffic

    async def arrivals(self) -> AsyncIterator[list[StoredRecord]]:
        async for stored in self._reader.scan(self.topic, self._span.since, self._span.until):
            if chosen := [arrival for record in stored if (arrival := self._choose(record))]:
                yield await self._admit(chosen)
        await self._account_for_the_rest()

    def _choose(self, stored: ConsumerRecord) -> StoredRecord | None:
        if self._selection.ids and key_of(stored) not in self._selection.ids:
            return None
        try:
            record = decode(self.topic, stored.value or b"")
        except BadInputError:
            self.gaps.unreadable += self._selection.covers(stored.timestamp / 1000)
            return None
        return StoredRecord(stored.timestamp / 1000, record) if self._selection.holds(record.voicemail) else None

    async def _admit(self, chosen: list[StoredRecord]) -> list[StoredRecord]:
        voicemails = {arrival.record.voicemail.id: arrival.record.voicemail for arrival in chosen}
        starting = [arrival.record.voicemail.id for arrival in chosen if arrival.starts]
        erased, known = await self._ledger.read(
            lambda connection: (erased_among(connection, voicemails.values()), standings(connection, starting))
        )
        admitted = []
        for arrival in chosen:
            id_ = arrival.record.voicemail.id
            expected = self._progress.get(id_) or 0
            index = arrival.record.index if isinstance(arrival.record, Piece) else 0
            if expected in (_WHOLE, _ERASED):
                continue
            if id_ in erased:
                self.gaps.erased += 1
                self._progress.put(id_, _ERASED)
            elif index in (0, expected):
                self._progress.put(id_, _WHOLE if arrival.ends else index + 1)
                original = Original(known[id_].result, known[id_].state) if id_ in known else Original()
                admitted.append(replace(arrival, original=original) if arrival.starts else arrival)
            else:
                self._progress.put(id_, expected)
        return admitted

    async def _account_for_the_rest(self) -> None:
        """The ledger knows what the topic should hold: a voicemail that got its text has passed through them all."""
        trimmed_before = await self._reader.removed_before(self.topic)
        self.gaps.incomplete = sum(progress >= 0 for batch in self._progress.batches() for progress in batch)
        async for entry in entries_of(self._ledger, self._selection):
            progress = self._progress.get(entry.id)
            if progress in (_WHOLE, _ERASED):
                continue
            if entry.accepted_at <= trimmed_before and (entry.transcribed_at or progress == 0):
                self.gaps.removed += 1
                self.gaps.removed_before = entry.accepted_at
                self.gaps.incomplete -= progress is not None
            elif progress is None:
                self.gaps.absent += 1
