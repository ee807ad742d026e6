"""Picks up voicemails that did not finish in time, and deletes what has expired.

A voicemail is due `ledger.deadline_seconds` after it was published. While texts keep coming out, time spent in a
backlog does not count against it. Each time that it falls due it is submitted again, unless it is only waiting for a
stage that has stopped. When its resubmissions are used up, its subscriber gets a plain notice, which the real text may
still follow.
"""

import asyncio
import logging
import time

import sqlalchemy as sa

from schemas.dead_letter import DeadLetter
from schemas.settings import Settings
from streams.admission.intake import Intake
from streams.delivery.stage import Delivery
from streams.ledger.database import Database, count, note
from streams.ledger.outbox_tables import lock_outbox
from streams.ledger.tables import State, audio, erased, strikes, voicemails
from streams.runtime.transport import Flow

log = logging.getLogger(__name__)

BATCH = 100
_EXPIRY_BATCH = 500


class Sweeper:
    """Any number may share a ledger."""

    def __init__(self, ledger: Database, flow: Flow, intake: Intake, delivery: Delivery, settings: Settings) -> None:
        self._ledger, self._flow, self._intake, self._delivery = ledger, flow, intake, delivery
        self._settings = settings
        self._deadline = settings.ledger.deadline_seconds

    async def run(self) -> None:
        while True:
            await self.sweep()
            await expire_all(self._ledger, self._settings.retention_seconds)
            await asyncio.sleep(min(5, self._deadline / 4))

    async def recover(self, ids: list[str]) -> None:
        """Submit again, at no cost in resubmissions, what was in the memory of an embedded flow that has ended."""
        for id_ in ids:
            await self._intake.room()
            await self._intake.resubmit(id_)

    async def sweep(self) -> None:
        if not await self._ledger.insist(_any_due):
            return
        backlog = await self._flow.backlog_seconds()
        moving = await self._ledger.insist(_last_text_at) > time.time() - self._deadline
        stopped = not moving and backlog > self._deadline / 2
        allowance = min(backlog, time.time()) if moving else 0
        while due := await self._ledger.insist(self._claim, allowance, stopped, self._intake.publishing):
            for id_, published, rounds in due:
                used_up = rounds > self._settings.ledger.resubmissions
                if not published or not (used_up or stopped):
                    if self._intake.full and not stopped:
                        await asyncio.wait([room := asyncio.create_task(self._intake.room())], timeout=self._deadline)
                        room.cancel()
                    if not self._intake.full:
                        await self._intake.resubmit(id_)
                if used_up:
                    await self._give_up(id_)

    def _claim(
        self, connection: sa.Connection, allowance: float, stopped: bool, publishing: list[str]
    ) -> list[tuple[str, bool, int]]:
        """Count a round against each of some due voicemails, and give it a new deadline.

        Those that this process is `publishing` only wait for room: with no broker, that is where a backlog lies.
        """
        now, column = time.time(), voicemails.c
        overdue = sa.select(column.id).where(column.due_at < now, ~column.published | (column.due_at < now - allowance))
        overdue = overdue.where(column.id.not_in([] if stopped else publishing)).order_by(column.due_at).limit(BATCH)
        ids = connection.execute(overdue.with_for_update(skip_locked=True, key_share=True)).scalars().all()
        update = sa.update(voicemails).where(column.id.in_(ids))
        update = update.values(due_at=now + self._deadline, resubmissions=column.resubmissions + 1)
        rows = connection.execute(update.returning(column.id, column.published, column.resubmissions)).all()
        note(connection, [(row.id, "overdue", "a stage has stopped" if stopped else "") for row in rows])
        return [(row.id, row.published, row.resubmissions) for row in rows]

    async def _give_up(self, id_: str) -> None:
        log.error("A voicemail got no text in time; sending a plain notice", extra={"voicemail": id_})
        cause = "no text came in time"
        await self._delivery.record(
            [DeadLetter(key=id_, voicemail=None, stage="sweeper", cause=cause, failed_at=time.time())]
        )
        await self._ledger.insist(_rest, id_)


def unfinished(connection: sa.Connection) -> list[str]:
    """The voicemails that are still owed a text, oldest first."""
    query = sa.select(voicemails.c.id, voicemails.c.accepted_at).where(voicemails.c.due_at > 0)
    return [row.id for row in sorted(connection.execute(query), key=lambda row: row.accepted_at)]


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
    connection.execute(sa.delete(erased).where(erased.c.at < horizon))
    connection.execute(sa.delete(strikes).where(strikes.c.at < horizon))
    count(connection, {"expired_unfinished": sum(state in (State.ACCEPTED, State.QUEUED) for state in states)})
    return len(states)


def _rest(connection: sa.Connection, id_: str) -> None:
    """Stop sweeping a voicemail, unless it has audio that the topic never got."""
    owed = ~voicemails.c.published & sa.exists().where(audio.c.voicemail == id_)
    connection.execute(sa.update(voicemails).where(voicemails.c.id == id_, ~owed).values(due_at=None))


def _any_due(connection: sa.Connection) -> bool:
    return (
        connection.execute(sa.select(voicemails.c.id).where(voicemails.c.due_at < time.time()).limit(1)).first()
        is not None
    )


def _last_text_at(connection: sa.Connection) -> float:
    return float(connection.execute(sa.select(sa.func.max(voicemails.c.transcribed_at))).scalar() or 0)
