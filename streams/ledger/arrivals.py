"""What intake writes: a new voicemail's entry and audio, and whether the audio topic has it yet."""

import time

import sqlalchemy as sa

from schemas.state import State
from schemas.voicemail import Voicemail
from streams.ledger.database import count, note, upsert
from streams.ledger.entries import PUBLISH_SECONDS, Admission, Standing, open_entries, standings
from streams.ledger.tables import audio, voicemails
from streams.ledger.unclaimed import Unclaimed, keep_unclaimed


def store_voicemail(
    connection: sa.Connection, voicemail: Voicemail, pieces: list[bytes], duration: float, retention_seconds: float
) -> Admission:
    """Open its entry and keep its records for the audio topic, unless the ledger knows or refuses it."""
    admission = open_entries(connection, [voicemail], retention_seconds)[voicemail.id]
    if admission is Admission.ACCEPTED:
        _update(connection, voicemail.id, duration=duration, due_at=time.time() + PUBLISH_SECONDS)
        if rows := [{"voicemail": voicemail.id, "position": place, "record": one} for place, one in enumerate(pieces)]:
            connection.execute(sa.insert(audio), rows)
        note(connection, [(voicemail.id, "accepted", f"{voicemail.lane} lane")])
    elif admission is Admission.DUPLICATE:
        count(connection, {"refused_duplicate": 1})
    return admission


def withhold_voicemail(
    connection: sa.Connection,
    voicemail: Voicemail,
    reason: str,
    retention_seconds: float,
    kept: Unclaimed | None = None,
) -> Admission:
    admission = open_entries(connection, [voicemail], retention_seconds)[voicemail.id]
    if admission is Admission.ACCEPTED:
        _update(connection, voicemail.id, state=State.WITHHELD, reason=reason)
        if kept:
            keep_unclaimed(connection, voicemail.id, kept)
        note(connection, [(voicemail.id, "withheld", reason)])
        count(connection, {f"withheld_{reason}": 1})
    return admission


def append_audio(connection: sa.Connection, id_: str, rows: list[dict[str, object]], duration: float) -> None:
    """Also tells the sweeper that the call is alive. Adds nothing once the text is out, or the entry is gone."""
    unfinished = sa.update(voicemails).where(voicemails.c.id == id_, voicemails.c.transcribed_at.is_(None))
    if connection.execute(unfinished.values(duration=duration, due_at=time.time() + PUBLISH_SECONDS)).rowcount and rows:
        connection.execute(upsert(connection, audio).on_conflict_do_nothing(), rows)


def mark_published(connection: sa.Connection, id_: str, deadline_seconds: float) -> None:
    """The audio topic has it all, so the stages' time for it starts now."""
    due_at = time.time() + deadline_seconds
    unfinished = sa.update(voicemails).where(voicemails.c.id == id_, voicemails.c.due_at.is_not(None))
    connection.execute(unfinished.values(published=True, due_at=due_at))


def stored_audio(connection: sa.Connection, id_: str) -> tuple[Standing | None, list[bytes]]:
    query = sa.select(audio.c.record).where(audio.c.voicemail == id_).order_by(audio.c.position)
    return standings(connection, [id_]).get(id_), list(connection.execute(query).scalars())


def _update(connection: sa.Connection, id_: str, **values: object) -> None:
    connection.execute(sa.update(voicemails).where(voicemails.c.id == id_), values)
