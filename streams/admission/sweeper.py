"""Picks up voicemails that did not finish in time, and deletes what has expired.

A voicemail is due `ledger.deadline_seconds` after it was published. While texts keep coming out, time spent in a
backlog does not count against it. Each time that it falls due it is submitted again, unless it is only waiting for a
stage that has stopped. When its resubmissions are used up, its subscriber gets a plain notice, which the real text may
still follow.
"""

import asyncio
import logging
import time

from schemas.dead_letter import DeadLetter
from schemas.settings import Settings
from streams.admission.intake import Intake
from streams.delivery.stage import Delivery
from streams.ledger.database import Database
from streams.ledger.deadlines import any_due, claim_overdue, last_text_at, stop_sweeping
from streams.ledger.retention import expire_all
from streams.runtime.transport import Flow

log = logging.getLogger(__name__)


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
        if not await self._ledger.insist(any_due):
            return
        backlog = await self._flow.backlog_seconds()
        moving = await self._ledger.insist(last_text_at) > time.time() - self._deadline
        stopped = not moving and backlog > self._deadline / 2
        allowance = min(backlog, time.time()) if moving else 0
        while due := await self._ledger.insist(
            claim_overdue, self._deadline, allowance, stopped, self._intake.publishing
        ):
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

    async def _give_up(self, id_: str) -> None:
        log.error("A voicemail got no text in time; sending a plain notice", extra={"voicemail": id_})
        cause = "no text came in time"
        await self._delivery.record(
            [DeadLetter(key=id_, voicemail=None, stage="sweeper", cause=cause, failed_at=time.time())]
        )
        await self._ledger.insist(stop_sweeping, id_)
