"""The dead letters that the ledger has noted, and what has become of their voicemails."""

from typing import Literal, NamedTuple

import sqlalchemy as sa
from msgspec import Struct
from msgspec.structs import replace

from schemas.dead_letter import DeadLetter
from schemas.voicemail import Voicemail
from streams.ledger.entries import standing_of
from streams.ledger.erasure import erased_among
from streams.ledger.selection import Selection
from streams.ledger.tables import audio, events, voicemails

Status = Literal["open", "retrying", "resolved"]
_PAGE = 500
# Written out, as a database uses a partial index only for a condition that it can see.
_IS_DEAD_LETTER = events.c.event == sa.literal_column("'dead_letter'")


class DeadLetterCase(Struct, frozen=True):
    """A voicemail's latest dead letter, and what has happened since."""

    letter: DeadLetter
    status: Status
    """`resolved`: its real text has been made."""
    has_audio: bool


class Failure(NamedTuple):
    """A `dead_letter` event. `number` orders the events, and `detail` is `stage: cause`."""

    number: int
    voicemail: str
    at: float
    detail: str


def newest_failures(connection: sa.Connection, before: int | None, most: int) -> list[Failure]:
    query = sa.select(events.c.id, events.c.voicemail, events.c.at, events.c.detail)
    query = query.where(_IS_DEAD_LETTER, events.c.id < before if before else sa.true())
    return [Failure(*row) for row in connection.execute(query.order_by(events.c.id.desc()).limit(most))]


def noted_letters(connection: sa.Connection, whose: Selection, after: int) -> dict[int, DeadLetter]:
    """The next page of the selection's letters, by the numbers of their events."""
    query = sa.select(voicemails, events.c.id.label("number"), events.c.at, events.c.detail).join(events)
    query = query.where(events.c.event == "dead_letter", events.c.id > after, *whose.conditions())
    letters = {}
    for row in connection.execute(query.order_by(events.c.id).limit(_PAGE)):
        stage, _, cause = row.detail.partition(": ")
        voicemail = standing_of(row).voicemail
        letters[row.number] = DeadLetter(key=row.id, voicemail=voicemail, stage=stage, cause=cause, failed_at=row.at)
    return letters


def cases_of(connection: sa.Connection, letters: list[DeadLetter]) -> list[DeadLetterCase]:
    stored = sa.exists().where(audio.c.voicemail == voicemails.c.id).label("stored")
    keys = [letter.key.replace("\0", "") for letter in letters]  # PostgreSQL's text cannot hold it.
    rows = {row.id: row for row in connection.execute(sa.select(voicemails, stored).where(voicemails.c.id.in_(keys)))}
    named: list[Voicemail] = [letter.voicemail for letter in letters if letter.voicemail]
    erased, cases = erased_among(connection, named), []
    for letter in letters:
        if row := rows.get(letter.key):
            status: Status = "resolved" if row.transcribed_at else "retrying" if row.due_at and row.result else "open"
            cases.append(
                DeadLetterCase(replace(letter, voicemail=standing_of(row).voicemail), status, bool(row.stored))
            )
        elif letter.key not in erased:
            cases.append(DeadLetterCase(letter, "open", has_audio=False))
    return cases
