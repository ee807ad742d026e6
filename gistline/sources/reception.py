"""Where a running service's ways in meet: finds each arrival's subscriber, and hands it to the flow."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from msgspec import structs
from prometheus_client import Gauge

from gistline.service import Service
from gistline.sources.arrival import Arrival
from gistline.subscribers.directory import Directory, load_directory
from schemas.addresses import mailbox_name
from schemas.errors import SettingsError
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.delivery.outbox.recall import recall, unwanted
from streams.delivery.policy import OPTED_OUT
from streams.ledger.database import LedgerUnavailableError
from streams.ledger.entries import Admission

log = logging.getLogger(__name__)

NOBODY = "000"
"""The recipient in the envelope of a voicemail for an unknown mailbox."""
MOST_IN_SHORT_LANE = 50
"""More at once are a backlog, which must not hold up other people's short messages."""
_RELOAD_SECONDS = 0.5
_RECALL_SECONDS = 60
_PROBLEM = Gauge("gistline_intake_problem", "1 while a way in, or the directory, cannot be read.", ["source"])


class Problems:
    """What an administrator has to mend. Each is logged when it begins and when it ends."""

    def __init__(self) -> None:
        self.by_source: dict[str, str] = {}

    def report(self, source: str, problem: str | None) -> None:
        _PROBLEM.labels(source).set(bool(problem))
        if problem and problem != self.by_source.get(source):
            log.error("%s", problem)
            self.by_source[source] = problem
        elif not problem and source in self.by_source:
            del self.by_source[source]
            log.info("The %s can be read again", source)


class Subscribers:
    """The last good directory."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._read = self._stamp()
        self.directory: Directory = load_directory(settings)

    async def follow(self, problems: Problems) -> None:
        """Read the file again whenever it has changed and then lain still: half of it would lose the other half."""
        problems.report("directory", None)
        stamp = self._read
        while True:
            await asyncio.sleep(_RELOAD_SECONDS)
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
                problems.report("directory", None)
                log.info("Read the directory again: %d mailboxes", len(directory.subscribers))
            self._read = stamp

    def _stamp(self) -> tuple[int, ...]:
        try:
            status = Path(self._settings.intake.directory).expanduser().stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Reception:
    def __init__(self, service: Service, subscribers: Subscribers) -> None:
        self.service, self._subscribers = service, subscribers
        self.problems = Problems()

    @property
    def directory(self) -> Directory:
        return self._subscribers.directory

    async def follow_directory(self) -> None:
        await self._subscribers.follow(self.problems)

    async def honour_opt_outs(self) -> None:
        """Recall waiting SMS after each edit, and now and then for the voicemails that were in the stages just then."""
        ledger, honoured, due = self.service.ledger, None, 0.0
        while True:
            if (directory := self.directory) is not honoured or time.monotonic() > due:
                with suppress(LedgerUnavailableError):
                    if ids := await ledger.read(unwanted, directory.has_opted_out):
                        await ledger.run(recall, ids)
                    honoured, due = directory, time.monotonic() + _RECALL_SECONDS
            await asyncio.sleep(_RELOAD_SECONDS)

    def address(self, arrival: Arrival) -> Voicemail:
        return arrival.addressed_by(self.directory) or self.unaddressed(arrival)

    def unaddressed(self, arrival: Arrival) -> Voicemail:
        """Its id is not the one that it gets once its mailbox is listed, so it can then be handed over again."""
        owner = f"unknown {mailbox_name(arrival.mailbox)}"
        return replace(arrival, caller="", caller_name="").envelope(NOBODY, self.service.settings.profile, owner)

    async def withhold(self, voicemail: Voicemail) -> Admission | None:
        """Record a voicemail that nobody is to get, and keep none of its audio. None if somebody is to get it."""
        if voicemail.recipient == NOBODY:
            log.warning("A voicemail came for a mailbox that the directory lacks", extra={"voicemail": voicemail.id})
            return await self.service.intake.withhold(voicemail, "unknown_mailbox")
        return await self.service.intake.withhold(voicemail, OPTED_OUT) if voicemail.profile.opt_out else None

    async def take(self, arrival: Arrival, data: bytes, extension: str, *, backlog: bool) -> Admission:
        """For a source that cannot be answered. When this returns, the ledger has the voicemail or has counted it."""
        voicemail, intake = self.address(arrival), self.service.intake
        await intake.room()
        if backlog:
            voicemail = structs.replace(voicemail, lane="bulk")
        admission = await self.withhold(voicemail) or await (
            intake.accept_or_notify(voicemail, data, extension)
            if data
            else intake.notify(voicemail, "the voicemail came without its recording")
        )
        if admission.refusal:
            log.warning("A voicemail was refused: %s", admission.refusal, extra={"voicemail": voicemail.id})
        return admission
