"""A call that is still being spoken. Each piece is published at once, and saved in the ledger within a few seconds.

Both get the same pieces, so a resubmission may safely interleave with pieces that an outage held back.
"""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from agents.chunking.audio import PcmStream
from schemas.audio import Audio
from schemas.voicemail import Voicemail
from streams.admission.loudness import Meter
from streams.ledger.arrivals import append_audio
from streams.ledger.database import Connection, Database
from streams.ledger.entries import PIECE_BYTES
from streams.ledger.handovers import update_loudness
from streams.runtime.topics import AUDIO
from streams.runtime.transport import Outlet, Parcel

_SAVE_SECONDS = 2


class LiveAudio:
    """Cuts a call's samples into records, and publishes them in order."""

    def __init__(self, voicemail: Voicemail, rate: int, outlet: Outlet) -> None:
        self.voicemail = voicemail
        self.records: list[bytes] = []
        """Those that have been made, and that nobody has taken from here."""
        self.loudness = bytearray()
        self.seconds = 0.0
        self._rate, self._outlet = rate, outlet
        self._unsent: asyncio.Queue[Parcel | None] = asyncio.Queue()
        self._stream, self._meter = PcmStream(rate), Meter()
        self._pieces = 0

    def hear(self, samples: bytes) -> None:
        """Take 16-bit little-endian mono samples. Each call makes a record, so gather a fraction of a second."""
        for start in range(0, len(samples), PIECE_BYTES):
            self._unsent.put_nowait(self._piece(samples[start : start + PIECE_BYTES]))

    def last_piece(self, samples: bytes, *, cut_short: bool = False) -> Parcel:
        """Take the last samples. The piece that ends the call is published only by `close`."""
        if cut_short:
            self.hear(samples)
            return self._piece(b"", last=True, cut_short=True)
        self.hear(samples[:-PIECE_BYTES])
        return self._piece(samples[-PIECE_BYTES:], last=True)

    def close(self, last: Parcel | None) -> None:
        """With no last piece, the stages wait for `audio_timeout_seconds` and then take the call as cut off."""
        for parcel in (last, None) if last else (None,):
            self._unsent.put_nowait(parcel)

    async def publish(self) -> None:
        """Returns when it is closed, and the audio topic has it all."""
        stored: list[Awaitable[object]] = []
        while parcel := await self._unsent.get():
            stored.append(await self._outlet.send(parcel))
        await asyncio.gather(*stored)

    def _piece(self, samples: bytes, *, last: bool = False, cut_short: bool = False) -> Parcel:
        piece = Audio(
            voicemail=self.voicemail,
            index=self._pieces,
            data=samples,
            last=last,
            cut_short=cut_short,
            encoding="pcm16",
            rate=self._rate,
        )
        self.records.append((parcel := Parcel.of(AUDIO, piece)).value)
        self.loudness += self._meter.feed(self._stream.feed(samples, last))
        self.seconds += len(samples) / 2 / self._rate
        self._pieces += 1
        return parcel


class LiveCall:
    """Made by `Intake.answer`. It must be hung up or abandoned, however the call ends."""

    def __init__(self, audio: LiveAudio, ledger: Database) -> None:
        self._audio, self._ledger = audio, ledger
        self.voicemail = audio.voicemail
        self._ended = asyncio.Event()
        self._saved = asyncio.Event()

    def hear(self, samples: bytes) -> None:
        self._audio.hear(samples)

    async def hang_up(self, samples: bytes = b"", *, cut_short: bool = False) -> None:
        """Take the last samples. Returns when the ledger holds the whole call."""
        await self._end(self._audio.last_piece(samples, cut_short=cut_short))

    async def abandon(self, samples: bytes) -> None:
        """Leave it unfinished, as a crash would. That gives the PBX's whole recording time to take its place."""
        self._audio.hear(samples)
        await self._end(None)

    async def run(self) -> None:
        """Returns when both the audio topic and the ledger hold the whole call."""
        await asyncio.gather(self._audio.publish(), self._save())

    async def _end(self, last: Parcel | None) -> None:
        self._audio.close(last)
        self._ended.set()
        await self._saved.wait()

    async def _save(self) -> None:
        audio, saved, last = self._audio, 0, False
        while not last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _SAVE_SECONDS)
            records, audio.records, last = audio.records, [], self._ended.is_set()
            await self._ledger.insist(self._append, saved, records, audio.seconds, bytes(audio.loudness))
            saved += len(records)
        self._saved.set()

    def _append(
        self, connection: Connection, first: int, records: list[bytes], seconds: float, loudness: bytes
    ) -> None:
        id_ = self.voicemail.id
        rows = [{"voicemail": id_, "position": place, "record": one} for place, one in enumerate(records, first)]
        append_audio(connection, id_, rows, seconds)
        update_loudness(connection, id_, loudness)
