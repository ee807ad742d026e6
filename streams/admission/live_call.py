"""A call that is still being spoken. Each piece is published at once, and saved in the ledger within a few seconds.

Both get the same pieces, so a resubmission may safely interleave with pieces that an outage held back.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from schemas.audio import Audio
from schemas.voicemail import Voicemail
from streams.ledger.arrivals import append_audio
from streams.ledger.database import Database
from streams.ledger.entries import PIECE_BYTES
from streams.runtime.topics import AUDIO
from streams.runtime.transport import Outlet, Parcel

_SAVE_SECONDS = 2


class LiveCall:
    """Made by `Intake.answer`. It must be hung up, however the call ends."""

    def __init__(self, voicemail: Voicemail, rate: int, ledger: Database, outlet: Outlet) -> None:
        self.voicemail = voicemail
        self._rate, self._ledger, self._outlet = rate, ledger, outlet
        self._unsent: asyncio.Queue[Parcel | None] = asyncio.Queue()
        self._unsaved: list[dict[str, object]] = []
        self._pieces = self._bytes = 0
        self._hung_up = asyncio.Event()
        self._saved = asyncio.Event()

    def hear(self, samples: bytes) -> None:
        """Take 16-bit little-endian mono samples. Each call makes a record, so gather a fraction of a second."""
        for start in range(0, len(samples), PIECE_BYTES):
            self._queue(samples[start : start + PIECE_BYTES], last=False)

    async def hang_up(self, samples: bytes = b"") -> None:
        """Take the last samples. Returns when the ledger holds the whole call."""
        self.hear(samples[:-PIECE_BYTES])
        self._queue(samples[-PIECE_BYTES:], last=True)
        self._unsent.put_nowait(None)
        self._hung_up.set()
        await self._saved.wait()

    async def run(self) -> None:
        """Returns when both the audio topic and the ledger hold the whole call."""
        await asyncio.gather(self._publish(), self._save())

    def _queue(self, samples: bytes, last: bool) -> None:
        voicemail, index = self.voicemail, self._pieces
        piece = Audio(voicemail=voicemail, index=index, data=samples, last=last, encoding="pcm16", rate=self._rate)
        self._unsent.put_nowait(parcel := Parcel.of(AUDIO, piece))
        self._unsaved.append({"voicemail": voicemail.id, "position": index, "record": parcel.value})
        self._pieces += 1
        self._bytes += len(samples)

    async def _publish(self) -> None:
        stored: list[Awaitable[object]] = []
        while parcel := await self._unsent.get():
            stored.append(await self._outlet.send(parcel))
        await asyncio.gather(*stored)

    async def _save(self) -> None:
        last = False
        while not last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._hung_up.wait(), _SAVE_SECONDS)
            rows, self._unsaved, last = self._unsaved, [], self._hung_up.is_set()
            await self._ledger.insist(append_audio, self.voicemail.id, rows, self._bytes / 2 / self._rate)
        self._saved.set()
