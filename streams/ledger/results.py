"""What the delivery stage writes: each voicemail's text or plain notice."""

from collections.abc import Collection, Mapping

import msgspec
import sqlalchemy as sa

from schemas.channel import Channel
from schemas.sms import Pdus
from schemas.state import State
from streams.ledger.outbox_tables import messages
from streams.ledger.search_index import index_voicemails
from streams.ledger.tables import audio, voicemails

EntryRow = sa.Row[tuple[object, ...]]
"""A row of `voicemails`."""

_LOCKED = (
    sa.select(voicemails)
    .where(voicemails.c.id.in_(sa.bindparam("ids", expanding=True)))
    .order_by(voicemails.c.id)
    .with_for_update(key_share=True)
)


_UPDATE = sa.update(voicemails).where(voicemails.c.id == sa.bindparam("key"))
_RELEASE = sa.delete(audio).where(
    audio.c.voicemail.in_(sa.bindparam("ids", expanding=True)),
    sa.exists().where(voicemails.c.id == audio.c.voicemail, voicemails.c.transcribed_at.is_not(None)),
    ~sa.exists().where(
        messages.c.voicemail == audio.c.voicemail, messages.c.channel == Channel.EMAIL, messages.c.state == State.QUEUED
    ),
)


def lock_entries(connection: sa.Connection, ids: list[str]) -> dict[str, EntryRow]:
    """Read these entries, and keep other writers from them until the transaction ends."""
    return {row.id: row for row in connection.execute(_LOCKED, {"ids": ids})}


def save_results(
    connection: sa.Connection, rows: Mapping[str, EntryRow], results: Collection[Pdus], now: float
) -> None:
    """`rows` are their locked entries."""
    if results:
        connection.execute(_UPDATE, [_changes(rows[pdus.voicemail.id], pdus, now) for pdus in results])
        index_voicemails(connection, [(pdus.voicemail, pdus) for pdus in results])


def release_audio(connection: sa.Connection, ids: Collection[str]) -> None:
    """Delete the audio of those that have their real text, unless a mail that is still queued is to carry it."""
    if ids:
        connection.execute(_RELEASE, {"ids": list(ids)})


def mark_withheld(connection: sa.Connection, id_: str, reason: str) -> None:
    connection.execute(_UPDATE, {"key": id_, "state": State.WITHHELD, "reason": reason})


def clear_deadline(connection: sa.Connection, id_: str) -> None:
    connection.execute(_UPDATE, {"key": id_, "due_at": None})


def _changes(row: EntryRow, pdus: Pdus, now: float) -> dict[str, object]:
    real = pdus.speech.status != "failed"
    return {
        "key": row.id,
        "result": msgspec.msgpack.encode(pdus),
        "duration": pdus.speech.duration,
        "transcribed_at": now if real else None,
        # After a notice, audio that never reached the topic is still owed to it.
        "due_at": None if real or row.published else row.due_at,
    }
