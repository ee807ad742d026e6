"""Recognises a voicemail that has already come by another way, such as by mail after the spool.

It is a copy if the recipient, the caller, the time and the sound all agree. Each way in tells its own voicemails apart,
so an entry takes at most one copy from each: a machine that leaves one recording twice has made two calls.

If what came first was a live call that was cut off, and is not texted yet, the whole recording takes its place.
"""

from dataclasses import dataclass, field

from msgspec.structs import replace

from agents.shared.phones import same_number
from schemas.voicemail import Voicemail
from streams.admission.loudness import is_part_of, same_recording, same_speech
from streams.ledger.arrivals import store_voicemail
from streams.ledger.database import Connection, count, note
from streams.ledger.entries import Admission
from streams.ledger.handovers import (
    SUPERSEDED,
    Candidate,
    Known,
    add_handover,
    candidates_for,
    known_among,
    lock_recipient,
    supersede,
)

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
    draft: str = ""
    """The id of the draft that the pieces are from, if they are. The entry must have that id."""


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
        earlier = candidate.voicemail.id
        if _is_copy(voicemail, sound.loudness, candidate):
            add_handover(connection, voicemail, origin.source, earlier, b"")
            note(connection, [(earlier, "copy_ignored", f"it also came by {origin.source}")])
            return Admission.DUPLICATE
        if _completes(voicemail, sound.loudness, candidate) and supersede(connection, earlier):
            note(connection, [(earlier, SUPERSEDED, f"the whole of it came by {origin.source}")])
            break
    entry = replace(voicemail, id=sound.draft, lane="live", stored=False) if sound.draft else voicemail
    admission = store_voicemail(connection, entry, sound.pieces, sound.duration, retention_seconds)
    if admission is Admission.ACCEPTED:
        add_handover(connection, voicemail, origin.source, entry.id, sound.loudness)
    return admission


def _is_copy(voicemail: Voicemail, loudness: bytes, candidate: Candidate) -> bool:
    earlier = candidate.voicemail
    if not (_may_be_one_caller(voicemail, earlier) and _reaches_nobody_new(voicemail, earlier)):
        return False
    if (
        not loudness
    ):  # As in a mail with no attachment. The caller alone must show it, and a call just begun never does.
        return voicemail.lane != "live" and bool(voicemail.caller_number) == bool(earlier.caller_number)
    return same_recording(loudness, candidate.loudness) or (
        earlier.lane == "live" and same_speech(candidate.loudness, loudness)
    )


def _completes(voicemail: Voicemail, loudness: bytes, candidate: Candidate) -> bool:
    earlier = candidate.voicemail
    return _reaches_nobody_new(earlier, voicemail) and (
        earlier.lane == "live" and _may_be_one_caller(voicemail, earlier) and is_part_of(candidate.loudness, loudness)
    )


def _reaches_nobody_new(voicemail: Voicemail, earlier: Voicemail) -> bool:
    """Two mailboxes may share their first mobile, and no other."""
    return voicemail.mailbox == earlier.mailbox or set(voicemail.recipients) <= set(earlier.recipients)


def _may_be_one_caller(one: Voicemail, other: Voicemail) -> bool:
    """The mail about a forward may name whoever forwarded it, where the spool names the first caller."""
    if other.forwarded and not one.forwarded:
        return True
    if not (one.caller_number and other.caller_number):
        return True
    return same_number(one.caller_number, other.caller_number)
