"""The one door into the flow. A voicemail is accepted when the ledger holds its audio; only then is it published."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any

from msgspec.structs import replace

from agents.chunking.audio import probe
from schemas.audio import Audio
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.sms import LATE_AFTER_SECONDS
from schemas.state import State
from schemas.voicemail import Voicemail
from streams.admission.copies import Origin, Sound, known_as, store_unless_copy
from streams.admission.drafts import Draft, Drafts
from streams.admission.ledger_probe import LedgerProbe
from streams.admission.live_call import LiveAudio, LiveCall
from streams.admission.loudness import loudness_of
from streams.ledger.arrivals import mark_published, stored_audio, withhold_voicemail
from streams.ledger.database import Database, LedgerUnavailableError, count
from streams.ledger.entries import PIECE_BYTES, Admission
from streams.ledger.handovers import Known
from streams.ledger.unclaimed import Unclaimed
from streams.runtime.codec import encode
from streams.runtime.topics import AUDIO
from streams.runtime.transport import Outlet, Parcel, dead_letter

CALL = "call"
"""The source of live calls."""
LONGEST_SHORT_SECONDS = 120
MOST_UNPUBLISHED_BYTES = 64_000_000
MOST_UNPUBLISHED = 256

Spawn = Callable[[Coroutine[Any, Any, None]], object]


class Intake:
    """Publishing goes on in tasks that `spawn` starts, so that a slow or absent broker does not delay "accepted"."""

    def __init__(self, ledger: Database, outlet: Outlet, settings: Settings, spawn: Spawn) -> None:
        self._ledger, self._outlet, self._settings, self._spawn = ledger, outlet, settings, spawn
        self._unpublished: dict[str, int] = {}
        self._published = asyncio.Event()
        self._drafts = Drafts(settings.audio_timeout_seconds)
        self.probe = LedgerProbe(ledger)

    async def accept(
        self, voicemail: Voicemail, data: bytes, extension: str, origin: Origin | None = None
    ) -> Admission:
        """Take a recording. Raises BadInputError if it is not usable audio, and LedgerUnavailableError.

        With an `origin`, a copy of what has come by another way is a duplicate too.
        """
        duration = await asyncio.to_thread(probe, data, extension)
        loudness = await asyncio.to_thread(loudness_of, data, extension) if origin else b""
        late = voicemail.accepted_at - voicemail.called_at > LATE_AFTER_SECONDS
        bulk = voicemail.lane == "bulk" or late or duration > LONGEST_SHORT_SECONDS
        voicemail = replace(voicemail, stored=True, lane="bulk" if bulk else "short")
        async with self._drafts.claim(voicemail, loudness) as draft:
            if draft:
                heard = draft.audio
                return await self._store(
                    voicemail, origin, Sound(heard.records, heard.seconds, loudness, heard.voicemail.id)
                )
        pieces = audio_pieces(voicemail, data, extension)
        admission = await self._store(voicemail, origin, Sound(pieces, duration, loudness))
        if admission is Admission.ACCEPTED:
            self._publish(voicemail.id, [Parcel(AUDIO, voicemail.lane, voicemail.id, piece) for piece in pieces])
        return admission

    async def accept_or_notify(
        self, voicemail: Voicemail, data: bytes, extension: str, origin: Origin | None = None
    ) -> Admission:
        """For a source that cannot be told to send it again: unusable audio ends in a plain notice."""
        try:
            return await self.accept(voicemail, data, extension, origin)
        except BadInputError as error:
            return await self.notify(voicemail, str(error), origin)

    async def notify(self, voicemail: Voicemail, cause: str, origin: Origin | None = None) -> Admission:
        """Take a voicemail whose audio cannot be had. Its subscriber gets a plain notice."""
        admission = await self._store(voicemail, origin, Sound())
        if admission is Admission.ACCEPTED:
            self._publish(voicemail.id, [dead_letter("intake", voicemail.id, voicemail, cause)])
        return admission

    async def withhold(self, voicemail: Voicemail, reason: str, kept: Unclaimed | None = None) -> Admission:
        """Record and count a voicemail that nobody is to be texted about. `reason` is a short code."""
        return await self._ledger.run(withhold_voicemail, voicemail, reason, self._settings.retention_seconds, kept)

    async def known_as(self, voicemail: Voicemail, origin: Origin) -> Known | None:
        """The entry of a duplicate, which may have another id."""
        return await self._ledger.read(known_as, voicemail, origin)

    async def answer(self, voicemail: Voicemail, rate: int) -> LiveCall | None:
        """Open a call whose samples will come as they are spoken. None if the ledger knows or refuses it."""
        voicemail = replace(voicemail, lane="live")
        if await self._store(voicemail, Origin(CALL), Sound()) is not Admission.ACCEPTED:
            return None
        call = LiveCall(LiveAudio(voicemail, rate, self._outlet), self._ledger)
        self._spawn(self._follow(call))
        return call

    def listen(self, voicemail: Voicemail, rate: int) -> Draft:
        """Open a call that the PBX records too. It is texted only if that recording is then given to `accept`."""
        draft = Draft(LiveAudio(replace(voicemail, lane="live", draft=True), rate, self._outlet))
        self._spawn(self._follow_draft(draft))
        return draft

    async def resubmit(self, id_: str) -> bool:
        """Publish a voicemail's stored audio again, unless that is under way. Return whether the ledger holds any.

        One that has neither audio nor a result gets a plain notice.
        """
        standing, pieces = await self._ledger.insist(stored_audio, id_)
        if standing is None or id_ in self._unpublished:
            return bool(pieces)
        if pieces:
            self._publish(id_, [Parcel(AUDIO, standing.voicemail.lane, id_, piece) for piece in pieces])
        elif standing.state is State.ACCEPTED:
            self._publish(id_, [dead_letter("intake", id_, standing.voicemail, "no usable audio was stored")])
        return bool(pieces)

    @property
    def publishing(self) -> list[str]:
        """The voicemails that wait for the audio topic to take them."""
        return list(self._unpublished)

    @property
    def full(self) -> bool:
        """Too much waits to be published: sources should wait for `room`, or turn voicemails away."""
        return len(self._unpublished) >= MOST_UNPUBLISHED or sum(self._unpublished.values()) >= MOST_UNPUBLISHED_BYTES

    async def room(self) -> None:
        while self.full:
            await self._next_published()

    async def flush(self) -> None:
        """Wait until the audio topic has all that was accepted."""
        while self._unpublished:
            await self._next_published()

    async def _next_published(self) -> None:
        self._published.clear()
        await self._published.wait()

    async def _store(self, voicemail: Voicemail, origin: Origin | None, sound: Sound) -> Admission:
        retention = self._settings.retention_seconds
        try:
            return await self._ledger.run(store_unless_copy, voicemail, origin, sound, retention)
        except LedgerUnavailableError as error:
            self.probe.refused(sum(map(len, sound.pieces)), error)
            raise

    async def _mark_published(self, id_: str) -> None:
        await self._ledger.insist(mark_published, id_, self._settings.ledger.deadline_seconds)

    def _publish(self, id_: str, parcels: list[Parcel]) -> None:
        async def publish() -> None:
            await self._outlet.send_all(parcels)
            await self._mark_published(id_)
            self._unpublished.pop(id_, None)
            self._published.set()

        self._unpublished[id_] = sum(len(parcel.value) for parcel in parcels)
        self._spawn(publish())

    async def _follow(self, call: LiveCall) -> None:
        await call.run()
        await self._mark_published(call.voicemail.id)

    async def _follow_draft(self, draft: Draft) -> None:
        await self._drafts.follow(draft)
        if draft.claimed:
            await self._mark_published(draft.audio.voicemail.id)
        if draft.last:
            await self._ledger.insist(count, {"draft_used" if draft.claimed else "draft_dropped": 1})


def audio_pieces(voicemail: Voicemail, data: bytes, extension: str) -> list[bytes]:
    """A recording as records of the audio topic."""
    return [
        encode(
            Audio(
                voicemail=voicemail,
                index=index,
                data=data[start : start + PIECE_BYTES],
                last=start + PIECE_BYTES >= len(data),
                extension=extension,
            )
        )
        for index, start in enumerate(range(0, len(data), PIECE_BYTES))
    ]
