"""Live calls by AudioSocket.

The protocol carries no mailbox, caller or password. So a call is first announced through the HTTP API, and the random
id that it gets there, good for one connection, stands for all three.
"""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress

from msgspec.structs import replace
from prometheus_client import Gauge

from agents.chunking.audio import MAX_BYTES, MAX_SECONDS
from gistline.sources.audiosocket.frames import CALL_ID, ERROR, HANG_UP, RATES, Frame, FrameReader
from gistline.sources.reception import Reception
from schemas.errors import GistlineError
from schemas.voicemail import Voicemail
from streams.admission.drafts import Draft
from streams.admission.live_call import LiveCall
from streams.runtime.transport import DRAIN_SECONDS

log = logging.getLogger(__name__)

_ANNOUNCEMENT_SECONDS = 120
"""Time for a greeting to be played."""
_MOST_ANNOUNCED = 10_000
_GREETING_SECONDS = 5
_PIECE_SECONDS = 0.25
_LULL_SECONDS = 0.4
_SILENCE = bytes(Frame(min(RATES), bytes(320)))
_LIVE_CALLS = Gauge("gistline_live_calls", "Calls that are being spoken now.")


class Calls:
    def __init__(self, reception: Reception) -> None:
        self._reception, self._intake, self._settings = reception, reception.service.intake, reception.service.settings
        self.recorded_elsewhere = bool(self._settings.intake.spool or self._settings.intake.mail_folder)
        """Whether the PBX's own recording of a call can reach us."""
        self._announced: dict[bytes, Voicemail] = {}
        self._connections: set[asyncio.Task[None]] = set()
        self._speaking: set[asyncio.StreamWriter] = set()
        self._listening = self._cutting_off = False

    @property
    def full(self) -> bool:
        self._forget_old()
        crowded = len(self._speaking) >= self._settings.intake.max_calls or len(self._announced) >= _MOST_ANNOUNCED
        return crowded or not self._listening

    def announce(self, call_id: uuid.UUID, voicemail: Voicemail) -> None:
        self._announced[call_id.bytes] = voicemail

    @asynccontextmanager
    async def listen(self, host: str, port: int) -> AsyncIterator[None]:
        """At the end, callers get a little time to finish. The rest are cut off."""
        server = await asyncio.start_server(self._connected, host, port)
        self._listening = True
        try:
            yield
            self._listening = False
            if self._connections:
                await asyncio.wait(self._connections, timeout=DRAIN_SECONDS)
            server.close()
            self._cutting_off = True
            for writer in self._speaking:
                writer.close()
            if self._connections:
                await asyncio.wait(self._connections, timeout=_GREETING_SECONDS)
        finally:
            server.close()
            for task in self._connections:
                task.cancel()

    def _forget_old(self) -> None:
        horizon = time.time() - _ANNOUNCEMENT_SECONDS
        while (oldest := next(iter(self._announced), None)) and self._announced[oldest].accepted_at < horizon:
            del self._announced[oldest]

    def _connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._connections.add(task := asyncio.create_task(self._serve(reader, writer)))
        task.add_done_callback(self._connections.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            # Shorter than the stages' patience, so that a line that went dead ends as a hang-up.
            async with aclosing(_frames(reader, writer, self._settings.audio_timeout_seconds / 2)) as frames:
                voicemail = await self._identify(frames)
                self._speaking.add(writer)
                with _LIVE_CALLS.track_inprogress():
                    await self._record(voicemail, frames)
            writer.write(bytes(Frame(HANG_UP)))
        except GistlineError as error:
            log.warning("A live call was turned away: %s", error)
            writer.write(bytes(Frame(ERROR)))
        finally:
            self._speaking.discard(writer)
            writer.close()

    async def _identify(self, frames: AsyncIterator[Frame]) -> Voicemail:
        with suppress(TimeoutError):
            first = await asyncio.wait_for(anext(frames, Frame(HANG_UP)), _GREETING_SECONDS)
            self._forget_old()
            if first.kind == CALL_ID and (voicemail := self._announced.pop(first.payload, None)):
                if self.full:
                    raise GistlineError("intake.max_calls is reached, or the service is stopping")
                return replace(voicemail, accepted_at=time.time())
        raise GistlineError("it did not begin with an id that POST /v1/calls gave")

    async def _record(self, voicemail: Voicemail, frames: AsyncIterator[Frame]) -> None:
        """Key presses and unknown frames are passed over. A change of rate, like the length limit, ends the call."""
        call: LiveCall | Draft | None = None
        rate, room, heard, cut_short = 0, 0, bytearray(), False
        async for frame in frames:
            if frame.kind not in RATES:
                continue
            if call is None:
                rate = RATES[frame.kind]
                call, room = await self._answer(voicemail, rate), min(MAX_SECONDS * rate * 2, MAX_BYTES)
            room -= len(frame.payload)
            if room < 0 or RATES[frame.kind] != rate:
                log.warning("A live call grew too long, or changed its rate", extra={"voicemail": voicemail.id})
                cut_short = True
                break
            heard += frame.payload
            if len(heard) >= _PIECE_SECONDS * rate * 2:
                call.hear(bytes(heard))
                heard.clear()
        call = call or await self._answer(voicemail, 8000)
        if self._cutting_off and self.recorded_elsewhere:
            await call.abandon(bytes(heard))
        else:
            await call.hang_up(bytes(heard), cut_short=cut_short or self._cutting_off)
        self._reception.call_ended.set()

    async def _answer(self, voicemail: Voicemail, rate: int) -> LiveCall | Draft:
        if voicemail.draft:
            return self._intake.listen(voicemail, rate)
        if call := await self._intake.answer(voicemail, rate):
            return call
        raise GistlineError("its subscriber was erased")


async def _frames(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, idle_seconds: float
) -> AsyncGenerator[Frame, None]:
    """Until the caller hangs up, the connection drops, or nothing comes for too long.

    Asterisk ends a call after two seconds with no frame either way, and some lines send none while the caller pauses.
    So a pause is answered with silence. One lull alone may only mean that this process was kept waiting.
    """
    parser, lulls = FrameReader(), 0
    while lulls * _LULL_SECONDS < idle_seconds:
        try:
            async with asyncio.timeout(_LULL_SECONDS):
                data = await reader.read(1 << 16)
        except TimeoutError:
            if (lulls := lulls + 1) % 2 == 0:
                writer.write(_SILENCE)
            continue
        except OSError:
            return
        if not data:
            return
        lulls = 0
        for frame in parser.feed(data):
            if frame.kind in (HANG_UP, ERROR):
                return
            yield frame
