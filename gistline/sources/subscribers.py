"""Keeps a running service's directory up to date."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from gistline.sources.problems import Problems
from gistline.subscribers.directory import Directory, load_directory
from schemas.errors import SettingsError
from schemas.settings import Settings
from streams.ledger.database import Database, LedgerUnavailableError
from streams.ledger.meta import swap_meta

log = logging.getLogger(__name__)

RELOAD_SECONDS = 0.5
_SHARP_LOSS = 0.2


class Subscribers:
    """The last good directory."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._path = settings, Path(settings.intake.directory).expanduser()
        self._read = self._stamp()
        self.directory: Directory = load_directory(settings)

    async def follow(self, problems: Problems, ledger: Database) -> None:
        """Read the file again whenever it has changed and then lain still: half of it would lose the other half."""
        problems.report("directory", await self._shrinkage(self.directory, ledger))
        stamp = self._read
        while True:
            await asyncio.sleep(RELOAD_SECONDS)
            before, stamp = stamp, self._stamp()
            if stamp != before or stamp == self._read:
                continue
            try:
                directory = await asyncio.to_thread(load_directory, self._settings)
            except SettingsError as error:
                problems.report("directory", f"The last good directory stays in use. {error}")
            else:
                if self._stamp() != stamp:
                    continue
                self.directory = directory
                log.info("Read the directory again: %d mailboxes", len(directory.subscribers))
                problems.report("directory", await self._shrinkage(directory, ledger))
            self._read = stamp

    async def _shrinkage(self, directory: Directory, ledger: Database) -> str | None:
        """A file that a bad save cut short is still a valid one. The ledger remembers its size across restarts."""
        before = size = len(directory.subscribers)
        with suppress(LedgerUnavailableError):
            before = int(await ledger.run(swap_meta, f"directory {self._path.absolute()}", str(size)))
        if before - size <= max(before * _SHARP_LOSS, 1):
            return None
        return (
            f"The directory has shrunk from {before:,} mailboxes to {size:,}. Was it cut short? "
            "Restore it, or save it again if it is right."
        )

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = self._path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
