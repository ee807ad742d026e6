"""The sweeper's queries. A voicemail's `due_at` is when it is next looked at, and is null once nothing is owed."""

import time
from collections.abc import Collection

import sqlalchemy as sa

from streams.ledger.database import note
from streams.ledger.tables import audio, voicemails

BATCH = 100


def claim_overdue(
    connection: sa.Connection, deadline: float, allowance: float, stopped: bool, publishing: list[str]
) -> list[tuple[str, bool, int]]:
    """Count a round against each of some due voicemails, and give it a new deadline.

    Those that this process is `publishing` only wait for room: with no broker, that is where a backlog lies.
    """
    now, column = time.time(), voicemails.c
    overdue = sa.select(column.id).where(column.due_at < now, ~column.published | (column.due_at < now - allowance))
    overdue = overdue.where(column.id.not_in([] if stopped else publishing)).order_by(column.due_at).limit(BATCH)
    ids = connection.execute(overdue.with_for_update(skip_locked=True, key_share=True)).scalars().all()
    update = sa.update(voicemails).where(column.id.in_(ids))
    update = update.values(due_at=now + deadline, resubmissions=column.resubmissions + 1)
    rows = connection.execute(update.returning(column.id, column.published, column.resubmissions)).all()
    note(connection, [(row.id, "overdue", "a stage has stopped" if stopped else "") for row in rows])
    return [(row.id, row.published, row.resubmissions) for row in rows]


def unfinished(connection: sa.Connection) -> list[str]:
    """The voicemails that are still owed a text, oldest first."""
    query = sa.select(voicemails.c.id, voicemails.c.accepted_at).where(voicemails.c.due_at > 0)
    return [row.id for row in sorted(connection.execute(query), key=lambda row: row.accepted_at)]


def stop_sweeping(connection: sa.Connection, id_: str) -> None:
    """Stop sweeping a voicemail, unless it has audio that the topic never got."""
    owed = ~voicemails.c.published & sa.exists().where(audio.c.voicemail == id_)
    connection.execute(sa.update(voicemails).where(voicemails.c.id == id_, ~owed).values(due_at=None))


def any_due(connection: sa.Connection) -> bool:
    return (
        connection.execute(sa.select(voicemails.c.id).where(voicemails.c.due_at < time.time()).limit(1)).first()
        is not None
    )


def last_text_at(connection: sa.Connection) -> float:
    return float(connection.execute(sa.select(sa.func.max(voicemails.c.transcribed_at))).scalar() or 0)


def make_due(connection: sa.Connection, ids: Collection[str]) -> list[str]:
    """Have a sweeper publish these voicemails' stored audio again. Return those that were still owed a text."""
    owed = sa.update(voicemails).where(voicemails.c.id.in_(ids), voicemails.c.transcribed_at.is_(None))
    update = owed.values(due_at=time.time(), published=False, resubmissions=0).returning(voicemails.c.id)
    due = list(connection.execute(update).scalars())
    note(connection, [(id_, "retried", "from its stored audio") for id_ in due])
    return due
