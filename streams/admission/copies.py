"""Recognises a voicemail that has already come by another way, such as by mail after the spool.

It is a copy if the recipient, the caller, the time and the sound all agree. Each way in tells its own voicemails apart,
so an entry takes at most one copy from each: a machine that leaves one recording twice has made two calls.
"""

from dataclasses import dataclass, field

from agents.shared.phones import same_number
from schemas.voicemail import Voicemail
from streams.admission.loudness import same_recording
from streams.ledger.arrivals import store_voicemail
from streams.ledger.database import Connection, count, note
from streams.ledger.entries import Admission
from streams.ledger.handovers import Candidate, Known, add_handover, candidates_for, known_among, lock_recipient

_SLACK_SECONDS = 300
"""Beyond its own length: one way dates a voicemail by its start, and another by when it was sent."""


@dataclass(frozen=True)
class Origin:
    """How a voicemail came."""

    source: str
    other_ids: frozenset[str] = frozenset()
    """The ids that the ledger may have it under, as entries from before numbers and keys had one spelling do."""


@dataclass(frozen=True)
class Sound:
    """A voicemail's audio, as far as it is there yet."""

    pieces: list[bytes] = field(default_factory=list)
    """Its records for the audio topic."""
    duration: float = 0
    loudness: bytes = b""


def known_as(connection: Connection, voicemail: Voicemail, origin: Origin) -> Known | None:
    found = known_among(connection, {voicemail.id, *origin.other_ids})
    return found.get(voicemail.id) or next(iter(found.values()), None)


def store_unless_copy(
    connection: Connection, voicemail: Voicemail, origin: Origin | None, sound: Sound, retention_seconds: float
) -> Admission:
    if origin is None:
        return store_voicemail(connection, voicemail, sound.pieces, sound.duration, retention_seconds)
    lock_recipient(connection, voicemail.recipient)
    if known_as(connection, voicemail, origin):
        count(connection, {"refused_duplicate": 1})
        return Admission.DUPLICATE
    for candidate in candidates_for(connection, voicemail, origin.source, sound.duration + _SLACK_SECONDS):
        if _is_copy(voicemail, sound.loudness, candidate):
            add_handover(connection, voicemail, origin.source, candidate.voicemail.id, b"")
            note(connection, [(candidate.voicemail.id, "copy_ignored", f"it also came by {origin.source}")])
            return Admission.DUPLICATE
    admission = store_voicemail(connection, voicemail, sound.pieces, sound.duration, retention_seconds)
    if admission is Admission.ACCEPTED:
        add_handover(connection, voicemail, origin.source, voicemail.id, sound.loudness)
    return admission


def _is_copy(voicemail: Voicemail, loudness: bytes, candidate: Candidate) -> bool:
    """With no recording, as in a mail with no attachment, the caller alone must show it."""
    ours, theirs = voicemail.caller_number, candidate.voicemail.caller_number
    if ours and theirs and not same_number(ours, theirs):
        return False
    if loudness:
        return same_recording(loudness, candidate.loudness)
    return bool(ours) == bool(theirs) and bool(candidate.loudness)
