"""Where a running service's ways in meet: finds each arrival's subscriber, and hands it to the flow."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from dataclasses import replace

import msgspec
from msgspec import structs

from gistline.service import Service
from gistline.sources.addressing import NOBODY, Addressed, to_nobody, to_subscriber
from gistline.sources.arrival import NO_RECORDING, Arrival
from gistline.sources.problems import Problems
from gistline.sources.subscribers import RELOAD_SECONDS, Subscribers
from gistline.subscribers.directory import Directory
from schemas.voicemail import Voicemail
from streams.admission.copies import Origin
from streams.delivery.outbox.recall import recall, unwanted
from streams.delivery.policy import OPTED_OUT
from streams.ledger.database import LedgerUnavailableError
from streams.ledger.entries import Admission
from streams.ledger.unclaimed import Unclaimed, expire_unclaimed, mark_claimed, unclaimed_arrivals, unclaimed_audio

log = logging.getLogger(__name__)

MOST_IN_SHORT_LANE = 50
"""More at once are a backlog, which must not hold up other people's short messages."""
_REAPPLY_SECONDS = 60


class Reception:
    def __init__(self, service: Service, subscribers: Subscribers) -> None:
        self.service, self._subscribers = service, subscribers
        self.problems = Problems()
        self.spool_read_at = math.inf
        """When the spool's latest finished scan began. Infinite with no spool, so that nothing waits for one."""
        self.call_ended = asyncio.Event()
        """Set when a live call ends, so that the spool looks for its recording at once."""

    @property
    def directory(self) -> Directory:
        return self._subscribers.directory

    async def follow_directory(self) -> None:
        await self._subscribers.follow(self.problems, self.service.ledger)

    async def follow_contacts(self) -> None:
        await self._subscribers.follow_contacts(self.problems)

    async def apply_directory(self) -> None:
        """Act on it after each edit, and now and then for the voicemails that were under way just then."""
        ledger, applied, due = self.service.ledger, None, 0.0
        while True:
            if (directory := self.directory) is not applied or time.monotonic() > due:
                with suppress(LedgerUnavailableError):
                    if ids := await ledger.read(unwanted, directory.has_opted_out):
                        await ledger.run(recall, ids)
                    await self.claim()
                    applied, due = directory, time.monotonic() + _REAPPLY_SECONDS
            await asyncio.sleep(RELOAD_SECONDS)

    async def claim(self) -> None:
        """Take the kept voicemails whose mailboxes now have subscribers, and let go of those that are too old."""
        ledger = self.service.ledger
        await ledger.run(expire_unclaimed, time.time() - self.service.settings.intake.unclaimed_hours * 3600)
        for id_, stored in (await ledger.read(unclaimed_arrivals)).items():
            arrival, directory = msgspec.msgpack.decode(stored, type=Arrival), self.directory
            listed = any(directory.find(one.mailbox) for one in arrival.for_each_mailbox(directory))
            if listed and (recording := await ledger.read(unclaimed_audio, id_)):
                await self.take(arrival, *recording, backlog=True)
                if directory is self.directory:  # Otherwise the mailbox may have gone again.
                    await ledger.run(mark_claimed, id_)

    def address(self, arrival: Arrival) -> Addressed:
        found = to_subscriber(arrival, self.directory)
        return self.named(found) if found else to_nobody(arrival, self.service.settings.profile)

    def named(self, addressed: Addressed) -> Addressed:
        """With the names that the contacts and the directory list."""
        return addressed._replace(voicemail=self._subscribers.named(addressed.voicemail))

    async def withhold(self, voicemail: Voicemail) -> Admission | None:
        """Record a voicemail that nobody is to get, and keep none of its audio. None if somebody is to get it."""
        if voicemail.recipient == NOBODY:
            return await self.service.intake.withhold(voicemail, self._why_nobody(voicemail))
        return await self.service.intake.withhold(voicemail, OPTED_OUT) if voicemail.profile.opt_out else None

    async def keep(self, voicemail: Voicemail, arrival: Arrival, data: bytes, extension: str) -> Admission:
        """Withhold a voicemail that has no subscriber, and keep it for `claim`."""
        stored = msgspec.msgpack.encode(replace(arrival, called_at=voicemail.called_at))
        kept = Unclaimed(stored, data, extension) if self.service.settings.intake.unclaimed_hours else None
        return await self.service.intake.withhold(voicemail, self._why_nobody(voicemail), kept)

    async def take(self, arrival: Arrival, data: bytes, extension: str, *, backlog: bool) -> Admission:
        """For a source that cannot be answered. When this returns, the ledger has the voicemail or has counted it.

        For a mail to several mailboxes, the last one's admission is returned.
        """
        await self.service.intake.room()
        for voicemail, origin in [self.address(one) for one in arrival.for_each_mailbox(self.directory)]:
            if voicemail.recipient == NOBODY:
                admission = await self.keep(voicemail, arrival, data, extension)
            else:
                in_lane = structs.replace(voicemail, lane="bulk") if backlog else voicemail
                admission = await self.withhold(voicemail) or await self._accept(in_lane, origin, data, extension)
            if admission.refusal:
                log.warning("A voicemail was refused: %s", admission.refusal, extra={"voicemail": voicemail.id})
        return admission

    async def _accept(self, voicemail: Voicemail, origin: Origin, data: bytes, extension: str) -> Admission:
        if not data:
            return await self.service.intake.notify(voicemail, NO_RECORDING, origin)
        return await self.service.intake.accept_or_notify(voicemail, data, extension, origin)

    def _why_nobody(self, voicemail: Voicemail) -> str:
        if voicemail.mailbox in self.directory.without_mobile:
            return "no_mobile"
        log.warning("A voicemail came for a mailbox that the directory lacks", extra={"voicemail": voicemail.id})
        return "unknown_mailbox"
