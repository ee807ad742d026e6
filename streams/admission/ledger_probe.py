"""Finds out whether the ledger can take a voicemail, by writing to it: a full or read-only one can still be read."""

import asyncio
import logging
import time

from streams.ledger.database import Database, LedgerUnavailableError
from streams.ledger.meta import write_filler

log = logging.getLogger(__name__)

_FRESH_SECONDS = 3
_PATIENCE_SECONDS = 5
_SMALL_BYTES = 16
_MOST_BYTES = 2_000_000  # Two minutes of telephone audio.


class LedgerProbe:
    """A disk with room for a few bytes may have none for a recording, so after a refusal it tries that many bytes."""

    def __init__(self, ledger: Database) -> None:
        self._ledger = ledger
        self._bytes = _SMALL_BYTES
        self._problem: str | None = None
        self._writing: asyncio.Task[None] | None = None
        self._fresh_until = 0.0

    def refused(self, size: int, error: LedgerUnavailableError) -> None:
        """The ledger did not take a voicemail of this many bytes."""
        self._bytes = min(max(self._bytes, size), _MOST_BYTES)
        self._record(str(error))

    async def problem(self) -> str | None:
        """Why the ledger cannot be written, if so. Those who ask at about the same time share one write."""
        if time.monotonic() > self._fresh_until:
            if not self._writing or self._writing.done():
                self._writing = asyncio.create_task(self._write())
            done, _ = await asyncio.wait([self._writing], timeout=_PATIENCE_SECONDS)
            if not done:
                self._record(f"The ledger has taken no write for {_PATIENCE_SECONDS} seconds")
        return self._problem

    async def _write(self) -> None:
        size = self._bytes
        try:
            await self._ledger.run(write_filler, size)
        except LedgerUnavailableError as error:
            self._record(str(error))
        else:
            if size == self._bytes:  # No larger voicemail was refused meanwhile.
                self._bytes = _SMALL_BYTES
                self._record(None)

    def _record(self, problem: str | None) -> None:
        if problem and problem != self._problem:
            log.error("No voicemail can be accepted. %s", problem)
        elif self._problem and not problem:
            log.info("The ledger can be written again")
        self._problem, self._fresh_until = problem, time.monotonic() + _FRESH_SECONDS
