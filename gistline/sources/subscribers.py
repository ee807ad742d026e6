"""Keeps a running service's directory and contacts up to date."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from gistline.sources.problems import Problems
from gistline.subscribers.contacts import contacts_path, load_contacts
from gistline.subscribers.directory import Directory, load_directory
from gistline.tabular.watching import WatchedFile
from schemas.errors import SettingsError
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.ledger.database import Database, LedgerUnavailableError
from streams.ledger.meta import swap_meta

log = logging.getLogger(__name__)

RELOAD_SECONDS = 0.5
_SHARP_LOSS = 0.2


class Subscribers:
    """The last good directory and contacts."""

    def __init__(self, settings: Settings) -> None:
        self._path = Path(settings.intake.directory).expanduser()
        self._file = WatchedFile(self._path, lambda: load_directory(settings))
        self._contacts = WatchedFile(contacts_path(settings), lambda: load_contacts(settings))

    @property
    def directory(self) -> Directory:
        return self._file.value

    def named(self, voicemail: Voicemail) -> Voicemail:
        return self._contacts.value.named(voicemail, self.directory)

    async def follow_contacts(self, problems: Problems) -> None:
        problems.report("contacts", None)
        while True:
            await asyncio.sleep(RELOAD_SECONDS)
            try:
                if await asyncio.to_thread(self._contacts.refresh):
                    log.info("Read the contacts again: %d numbers", self._contacts.value.size)
                    problems.report("contacts", None)
            except SettingsError as error:
                problems.report("contacts", f"The last good contacts stay in use. {error}")

    async def follow(self, problems: Problems, ledger: Database) -> None:
        problems.report("directory", await self._shrinkage(self.directory, ledger))
        while True:
            await asyncio.sleep(RELOAD_SECONDS)
            try:
                if await asyncio.to_thread(self._file.refresh):
                    log.info("Read the directory again: %d mailboxes", len(self.directory.subscribers))
                    problems.report("directory", await self._shrinkage(self.directory, ledger))
            except SettingsError as error:
                problems.report("directory", f"The last good directory stays in use. {error}")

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
