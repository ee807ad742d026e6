"""Deletes what is older than `retention_days`."""

import asyncio
import time

import sqlalchemy as sa

from schemas.state import State
from streams.ledger.database import Database, count
from streams.ledger.outbox_tables import lock_outbox, replies
from streams.ledger.tables import counts_by_minute, erased, process_reports, strikes, voicemails

_EXPIRY_BATCH = 500
_KEPT_MINUTES = 60  # Beyond the retention, which may be shorter than the time that monitoring looks back.


async def expire_all(ledger: Database, retention_seconds: float) -> None:
    """Delete entries, with their audio and text, in transactions short enough for other writers to get between."""
    more = True
    while more:
        more = await ledger.insist(_expire, time.time() - retention_seconds) == _EXPIRY_BATCH
        await asyncio.sleep(0.01 * more)


def _expire(connection: sa.Connection, horizon: float) -> int:
    lock_outbox(connection)
    old = sa.select(voicemails.c.id).where(voicemails.c.accepted_at < horizon).limit(_EXPIRY_BATCH)
    delete = sa.delete(voicemails).where(voicemails.c.id.in_(old.with_for_update(skip_locked=True)))
    states = connection.execute(delete.returning(voicemails.c.state)).scalars().all()
    connection.execute(sa.delete(replies).where(replies.c.at < horizon))
    connection.execute(sa.delete(erased).where(erased.c.at < horizon))
    connection.execute(sa.delete(strikes).where(strikes.c.at < horizon))
    connection.execute(sa.delete(process_reports).where(process_reports.c.at < horizon))
    connection.execute(
        sa.delete(counts_by_minute).where(counts_by_minute.c.minute < int(horizon // 60) - _KEPT_MINUTES)
    )
    count(connection, {"expired_unfinished": sum(state in (State.ACCEPTED, State.QUEUED) for state in states)})
    return len(states)
