"""Takes the mail that `gistline mail` and `gistline mailcmd` leave, and deletes each once the ledger holds it."""

import asyncio
import logging
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from agents.chunking.audio import extension_for
from gistline.sources.files import read_file
from gistline.sources.mail.drop import SUFFIX, UNFINISHED, mail_folder, make_mail_folder
from gistline.sources.mail.parsing import read_mail
from gistline.sources.reception import MOST_IN_SHORT_LANE, Reception
from schemas.errors import BadInputError
from streams.ledger.database import LedgerUnavailableError, count

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_ABANDONED_SECONDS = 3600
_PROBE_SECONDS = 2
_PROBE_BYTES = 256_000  # A short voicemail's mail.


class MailPickup:
    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._folder = mail_folder(reception.service.settings)
        self._written_at = -float(_PROBE_SECONDS)
        with suppress(OSError):  # It matters only to a site that uses mail, and `scan` tells.
            make_mail_folder(reception.service.settings)

    async def run(self) -> None:
        while True:
            await self.scan()
            await asyncio.sleep(_POLL_SECONDS)

    async def scan(self) -> None:
        problem, paths = None, []
        try:
            paths = await asyncio.to_thread(self._waiting)
        except OSError as error:
            problem = f"{self._folder} cannot be read: {error.strerror}."
        problem = problem or await asyncio.to_thread(self._unwritable)
        intake = self._reception.service.settings.intake
        if not intake.directory and not intake.mail_folder:
            problem = None  # This site takes no mail.
        if paths and not self._reception.directory.subscribers:
            problem, paths = "Mail is waiting, and needs intake.directory.", []
        for path in paths:
            try:
                await self._take(path, backlog=len(paths) > MOST_IN_SHORT_LANE)
            except FileNotFoundError:
                pass  # Another service shares the folder.
            except OSError as error:
                problem = f"Mail in {self._folder} cannot be read or deleted: {error.strerror}. It waits."
            except LedgerUnavailableError as error:
                problem = str(error)
                break
        self._reception.problems.report("mail", problem)

    def _unwritable(self) -> str | None:
        """A full or read-only folder lists as an empty one, while the PBX's mail is being turned away."""
        if time.monotonic() > self._written_at + _PROBE_SECONDS:
            try:
                with tempfile.TemporaryFile(dir=self._folder) as file:
                    file.write(bytes(_PROBE_BYTES))
            except OSError as error:
                return f"{self._folder} cannot be written, so no mail can be left there: {error.strerror}."
            self._written_at = time.monotonic()
        return None

    def _waiting(self) -> list[Path]:
        """Oldest first. What a writer left half done when it was killed is deleted.

        A mail waits until the spool has been looked at, as the spool's copy of it has better audio and tells more.
        """
        written: dict[Path, float] = {}
        for path in self._folder.iterdir():
            with suppress(FileNotFoundError):
                if path.suffix == SUFFIX:
                    written[path] = path.stat().st_mtime
                elif path.suffix == UNFINISHED and time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()
        ready = [path for path, at in written.items() if not self._reception.spool_read_at < at <= time.time()]
        return sorted(ready, key=written.__getitem__)

    async def _take(self, path: Path, *, backlog: bool) -> None:
        reception = self._reception
        try:
            mail, left_at = await asyncio.to_thread(lambda: (read_mail(read_file(path)), path.stat().st_mtime))
        except BadInputError as error:
            log.error("A file in the mail folder is no voicemail, and is deleted: %s", error)
            await reception.service.ledger.run(count, {"refused_unreadable_mail": 1})
        else:
            extension = extension_for(mail.filename, mail.media_type)
            arrival = replace(mail.arrival, called_at=mail.arrival.called_at or left_at)
            await reception.take(arrival, mail.data, extension, backlog=backlog)
        await asyncio.to_thread(path.unlink)
