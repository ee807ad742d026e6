"""Stops a record that kills its worker from doing so for ever.

A dead process reports nothing, so the evidence is written first: a record that an earlier worker may have died of gets
a strike in the ledger before it is handled, and loses it afterwards. One that comes with a strike is handled with
nothing else running, so that only the guilty record collects more.
"""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import TypeVar

from schemas.errors import BadInputError
from streams.ledger.database import Database
from streams.ledger.strikes import clear_strikes, first_strike, further_strike, withdraw_strike
from streams.runtime.transport import RawRecord

T = TypeVar("T")
MOST_STRIKES = 3


class CrashGuard:
    def __init__(self, ledger: Database) -> None:
        self._ledger = ledger
        self._door = asyncio.Lock()
        self._inside = 0
        self._empty = asyncio.Event()

    async def run(self, message: RawRecord, start: Callable[[], Future[T]]) -> T:
        """Start and await a message's job. All in the process go this way. Raises BadInputError for a known killer."""
        if not message.suspect:
            async with self._together():
                return await asyncio.wrap_future(start())
        first = await self._ledger.insist(first_strike, message.origin)
        job = None
        try:
            async with self._together() if first else self._alone():
                if not first and await self._ledger.insist(further_strike, message.origin) > MOST_STRIKES:
                    raise BadInputError(f"the record killed or hung its worker {MOST_STRIKES} times")
                return await asyncio.wrap_future(job := start())
        finally:
            # A rebalance cancels us, but not a thread that hangs. So the strike stands until the job itself ends.
            if job:
                job.add_done_callback(
                    lambda done: self._ledger.submit(
                        withdraw_strike if done.cancelled() else clear_strikes, message.origin
                    )
                )
            elif first:
                self._ledger.submit(withdraw_strike, message.origin)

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
