"""Opens a voicemail's entry in the ledger, and reads entries back."""

import time
from collections import Counter
from collections.abc import Collection
from enum import StrEnum

import msgspec
import sqlalchemy as sa

from schemas.sms import Pdus
from schemas.state import State
from schemas.voicemail import Voicemail
from streams.ledger.database import count, upsert
from streams.ledger.erasure import erased_among
from streams.ledger.search_index import index_voicemails
from streams.ledger.tables import events, other_recipients, voicemails

PIECE_BYTES = 400_000
"""The most audio in one record, on the audio topic and in the ledger."""
PUBLISH_SECONDS = 30
"""If a voicemail is not on the audio topic after this long, the sweeper takes its intake for dead."""


class Admission(StrEnum):
    ACCEPTED = "accepted"
    DUPLICATE = "duplicate"
    """The ledger has it already."""
    TOO_OLD = "too_old"
    """Older than the ledger's memory: it may have been texted before."""
    ERASED = "erased"

    @property
    def refusal(self) -> str | None:
        """Why the voicemail has no entry, for a person."""
        return {
            Admission.TOO_OLD: "it is older than retention_days, so it may have been texted before",
            Admission.ERASED: "it was left before its subscriber was erased",
        }.get(self)


class Standing(msgspec.Struct, frozen=True):
    """Where a voicemail stands, and what was made of it."""

    voicemail: Voicemail
    state: State
    reason: str | None
    result: Pdus | None

    @property
    def final(self) -> bool:
        return self.state not in (State.ACCEPTED, State.QUEUED)


class Event(msgspec.Struct, frozen=True):
    at: float
    event: str
    detail: str


def open_entries(
    connection: sa.Connection, arrivals: Collection[Voicemail], retention_seconds: float
) -> dict[str, Admission]:
    """Give an entry to each voicemail that may have one and has none. Refusals are counted.

    A draft passes for a duplicate, whether it has an entry or not.
    """
    horizon, gone = time.time() - retention_seconds, erased_among(connection, arrivals)
    admissions: dict[str, Admission] = {}
    rows = []
    for voicemail in sorted(arrivals, key=lambda voicemail: voicemail.id):  # One order of locks for every writer.
        if voicemail.id in gone:
            admissions[voicemail.id] = Admission.ERASED
        elif min(voicemail.called_at, voicemail.accepted_at) < horizon:
            admissions[voicemail.id] = Admission.TOO_OLD
        elif not voicemail.draft:  # Only intake gives a draft its entry.
            rows.append(_row(voicemail))
    count(connection, Counter(f"refused_{admission}" for admission in admissions.values()))
    if rows:
        insert = upsert(connection, voicemails).on_conflict_do_nothing().returning(voicemails.c.id)
        admissions |= {str(row["id"]): Admission.DUPLICATE for row in rows}
        admissions |= dict.fromkeys(connection.execute(insert, rows).scalars(), Admission.ACCEPTED)
        new = {one.id: (one, None) for one in arrivals if admissions.get(one.id) is Admission.ACCEPTED}
        index_voicemails(connection, new.values())
        if others := [{"voicemail": one.id, "recipient": to} for one, _ in new.values() for to in one.recipients[1:]]:
            connection.execute(sa.insert(other_recipients), others)
    return {voicemail.id: Admission.DUPLICATE for voicemail in arrivals if voicemail.draft} | admissions


def standings(connection: sa.Connection, ids: Collection[str]) -> dict[str, Standing]:
    """The entries among `ids` that exist."""
    return {row.id: standing_of(row) for row in connection.execute(_BY_ID, {"ids": list(ids)})}


def standing_of(row: sa.Row[tuple[object, ...]]) -> Standing:
    """Read a row of `voicemails`."""
    result = _PDUS.decode(row.result) if row.result else None
    return Standing(_VOICEMAIL.decode(row.envelope), State(row.state), row.reason, result)


def ids_starting_with(connection: sa.Connection, start: str, most: int) -> list[str]:
    following = sa.select(voicemails.c.id).where(voicemails.c.id >= start).order_by(voicemails.c.id).limit(most)
    return [id_ for id_ in connection.execute(following).scalars() if id_.startswith(start)]


def history(connection: sa.Connection, id_: str) -> list[Event]:
    query = sa.select(events.c.at, events.c.event, events.c.detail).where(events.c.voicemail == id_)
    return [Event(*row) for row in connection.execute(query.order_by(events.c.id))]


_BY_ID = sa.select(voicemails).where(voicemails.c.id.in_(sa.bindparam("ids", expanding=True)))
_PDUS = msgspec.msgpack.Decoder(Pdus)
_VOICEMAIL = msgspec.msgpack.Decoder(Voicemail)


def _row(voicemail: Voicemail) -> dict[str, object]:
    return {
        "id": voicemail.id,
        "recipient": voicemail.recipient,
        "mailbox": voicemail.mailbox.replace("\0", "")[:500],  # PostgreSQL holds no NUL, and indexes no long text.
        "accepted_at": voicemail.accepted_at,
        "envelope": msgspec.msgpack.encode(voicemail),
        "state": State.ACCEPTED,
    }
