"""The ways by which each voicemail was handed over. One that came by two ways has one entry, and two rows here."""

import time
from collections.abc import Collection
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from schemas.state import State
from schemas.voicemail import Voicemail
from streams.ledger.tables import audio, handovers, voicemails

SUPERSEDED = "superseded"
_RECIPIENT_LOCKS = 0x6861_6E64


class Known(NamedTuple):
    """The entry that an id leads to, and the digest of what was handed over under that id."""

    entry: str
    digest: str


class Candidate(NamedTuple):
    """An entry that another way in made, and that a new voicemail may be a copy of."""

    voicemail: Voicemail
    loudness: bytes


def lock_recipient(connection: sa.Connection, recipient: str) -> None:
    """Keep two services from each taking one copy of a voicemail at once. SQLite has only one writer anyway."""
    if connection.dialect.name == "postgresql":
        connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_RECIPIENT_LOCKS, sa.func.hashtext(recipient))))


def known_among(connection: sa.Connection, ids: Collection[str]) -> dict[str, Known]:
    """The ids that have an entry, of their own or as a copy."""
    entries = connection.execute(sa.select(voicemails.c.id, voicemails.c.envelope).where(voicemails.c.id.in_(ids)))
    known = {row.id: Known(row.id, _VOICEMAIL.decode(row.envelope).digest) for row in entries}
    rows = sa.select(handovers.c.id, handovers.c.voicemail, handovers.c.digest).where(handovers.c.id.in_(ids))
    return known | {row.id: Known(row.voicemail, row.digest) for row in connection.execute(rows)}


def add_handover(connection: sa.Connection, voicemail: Voicemail, source: str, entry: str, loudness: bytes) -> None:
    row = {"id": voicemail.id, "voicemail": entry, "source": source, "digest": voicemail.digest, "loudness": loudness}
    connection.execute(sa.insert(handovers), row | {"recipient": voicemail.recipient, "called_at": voicemail.called_at})


def update_loudness(connection: sa.Connection, id_: str, loudness: bytes) -> None:
    connection.execute(sa.update(handovers).where(handovers.c.id == id_).values(loudness=loudness))


def supersede(connection: sa.Connection, id_: str) -> bool:
    """Withhold a live call for good, as a whole recording of it has come. False if its text is already made."""
    unfinished = sa.update(voicemails).where(voicemails.c.id == id_, voicemails.c.result.is_(None))
    changes = {"state": State.WITHHELD, "reason": SUPERSEDED, "due_at": None, "transcribed_at": time.time()}
    if not connection.execute(unfinished.values(changes)).rowcount:
        return False
    connection.execute(sa.delete(audio).where(audio.c.voicemail == id_))
    connection.execute(sa.delete(handovers).where(handovers.c.voicemail == id_))
    return True


def candidates_for(connection: sa.Connection, voicemail: Voicemail, source: str, seconds: float) -> list[Candidate]:
    """The recipient's voicemails from about then that have not come by this source yet, the nearest in time first."""
    column, ours, at = handovers.c, handovers.alias(), voicemail.called_at
    query = (
        sa.select(voicemails.c.envelope, column.loudness)
        .join_from(handovers, voicemails)
        .where(column.recipient == voicemail.recipient, column.called_at.between(at - seconds, at + seconds))
        .where(column.source != source, sa.func.length(column.loudness) > 0)
        .where(~sa.exists().where(ours.c.voicemail == column.voicemail, ours.c.source == source))
        .order_by(sa.func.abs(column.called_at - at))
    )
    return [Candidate(_VOICEMAIL.decode(envelope), *rest) for envelope, *rest in connection.execute(query)]


_VOICEMAIL = msgspec.msgpack.Decoder(Voicemail)
