"""Stops a record that kills its worker from doing so for ever.

A dead process reports nothing, so the evidence is written first: a record that an earlier worker may have died of gets
a strike in the ledger before it is handled, and loses its strikes afterwards.

    no strike -> 1, runs beside others -> 2, runs alone -> 3, runs alone -> dead letter    (each arrow: a new try)
        ^--------------`-----------------------`----------------`                          (its job returns or raises)

From its second try a record runs with nothing else in the process, so only the record at fault becomes a dead letter.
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
        self._admitting = asyncio.Lock()
        self._running = 0
        self._job_ended = asyncio.Event()

    async def run(self, message: RawRecord, start: Callable[[], Future[T]]) -> T:
        """Start and await a message's job. Raises BadInputError for a record that has used up its strikes.

        Every job in the process must be started here, or a suspect could not be run alone.
        """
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
        async with self._admitting:
            self._running += 1
        try:
            yield
        finally:
            self._running -= 1
            self._job_ended.set()

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._admitting:
            while self._running:
                self._job_ended.clear()
                await self._job_ended.wait()
            yield
