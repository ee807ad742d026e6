"""Stops a record that kills its worker from doing so for ever.

A dead process reports nothing, so the evidence is written first: a record that an earlier worker may have died of gets
a strike in the ledger before it is handled, and loses it afterwards. One that comes with a strike is handled with
nothing else running, so that only the guilty record collects more.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import TypeVar

import sqlalchemy as sa

from schemas.errors import BadInputError
from streams.ledger.database import Database, upsert
from streams.ledger.tables import strikes
from streams.runtime.transport import Message

T = TypeVar("T")
MOST_STRIKES = 3


class Probation:
    def __init__(self, ledger: Database) -> None:
        self._ledger = ledger
        self._door = asyncio.Lock()
        self._inside = 0
        self._empty = asyncio.Event()

    async def run(self, message: Message, start: Callable[[], Future[T]]) -> T:
        """Start and await a message's job. All in the process go this way. Raises BadInputError for a known killer."""
        if not message.suspect:
            async with self._together():
                return await asyncio.wrap_future(start())
        first = await self._ledger.insist(_first_strike, message.origin)
        job = None
        try:
            async with self._together() if first else self._alone():
                if not first and await self._ledger.insist(_further_strike, message.origin) > MOST_STRIKES:
                    raise BadInputError(f"the record killed or hung its worker {MOST_STRIKES} times")
                return await asyncio.wrap_future(job := start())
        finally:
            # A rebalance cancels us, but not a thread that hangs. So the strike stands until the job itself ends.
            if job:
                job.add_done_callback(
                    lambda done: self._ledger.submit(_withdraw if done.cancelled() else _pardon, message.origin)
                )
            elif first:
                self._ledger.submit(_withdraw, message.origin)

    @asynccontextmanager
    async def _together(self) -> AsyncIterator[None]:
        async with self._door:
            self._inside += 1
        try:
            yield
        finally:
            self._inside -= 1
            self._empty.set()

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._door:
            while self._inside:
                self._empty.clear()
                await self._empty.wait()
            yield


def _first_strike(connection: sa.Connection, origin: str) -> bool:
    """Give a strike to a record that has none. Return whether it had none."""
    insert = upsert(connection, strikes).values(origin=origin, total=1, at=time.time()).on_conflict_do_nothing()
    return connection.execute(insert.returning(strikes.c.origin)).first() is not None


def _further_strike(connection: sa.Connection, origin: str) -> int:
    update = sa.update(strikes).where(strikes.c.origin == origin).values(total=strikes.c.total + 1)
    return int(connection.execute(update.returning(strikes.c.total)).scalar() or 0)


def _pardon(connection: sa.Connection, origin: str) -> None:
    connection.execute(sa.delete(strikes).where(strikes.c.origin == origin))


def _withdraw(connection: sa.Connection, origin: str) -> None:
    """Take back the strike for a try that never began."""
    connection.execute(sa.delete(strikes).where(strikes.c.origin == origin, strikes.c.total == 1))
    connection.execute(sa.update(strikes).where(strikes.c.origin == origin).values(total=strikes.c.total - 1))
