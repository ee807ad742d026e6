"""Takes a file that was dropped on the console through the real stages, and then to a simulator of its own.

Its records travel the live topics under a run id that is not `live`, which the delivery stage passes over. It has no
entry in the service's ledger, so no sender that knows the real SMSC can ever see its SMS.
"""

import asyncio
import logging
import secrets
import tempfile
import time
from collections.abc import Awaitable
from contextlib import closing
from dataclasses import dataclass, field

from msgspec.structs import replace

from agents.chunking.audio import probe
from gistline.monitoring.status import Watcher, reader_of
from gistline.service import Service
from gistline.simulator.server import Simulator
from gistline.sources.arrival import Arrival
from gistline.web.console.views import View, detail_of, row_of
from gistline.web.upload import Upload
from schemas.dead_letter import DeadLetter
from schemas.errors import GistlineError
from schemas.record import Piece
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Pdus
from schemas.state import State
from schemas.voicemail import Voicemail
from streams.admission.intake import LONGEST_SHORT_SECONDS, audio_pieces
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.delivery.outbox.reports import PartReport, parts_of
from streams.delivery.sender import Sender
from streams.ledger.database import Connection
from streams.ledger.entries import Event, Standing, open_entries, standings
from streams.ledger.migrations import open_ledger
from streams.runtime.codec import decode
from streams.runtime.topics import AUDIO, PARTIALS, TOPICS
from streams.runtime.transport import Parcel, cause_of

log = logging.getLogger(__name__)

RUN = "console"
RECIPIENT = "+12025550100"  # Reserved for fiction.
MOST_AT_ONCE = 4
MOST_KEPT = 20
KEPT_SECONDS = 3600
PATIENCE_SECONDS = 600


@dataclass
class Preview:
    standing: Standing
    stage: str = "chunking"
    """The first stage that has not finished it."""
    history: list[Event] = field(default_factory=list)
    parts: list[PartReport] = field(default_factory=list)
    error: str | None = None

    def tell(self, event: str, detail: str = "") -> None:
        self.history.append(Event(time.time(), event, detail))

    def view(self) -> View:
        progress = {"stage": None if self.standing.final else self.stage, "error": self.error}
        return detail_of(self.standing, self.history, self.parts) | self.row() | progress

    def row(self) -> View:
        """It goes by its file's name, whoever is heard in it."""
        name = {"trial": True, "caller": self.standing.voicemail.label}
        return row_of(self.standing, self.parts) | name | ({"why": self.error} if self.error else {})


class Previews:
    """They are kept in this process's memory, for a while."""

    def __init__(self, service: Service, watcher: Watcher) -> None:
        self._service, self._watcher = service, watcher
        self._previews: dict[str, Preview] = {}
        self._arriving = 0
        self._running: set[asyncio.Task[None]] = set()

    def get(self, id_: str) -> Preview | None:
        return self._previews.get(id_)

    def rows(self) -> list[View]:
        return [preview.row() for preview in reversed(self._previews.values())]

    @property
    def full(self) -> bool:
        return self._arriving + len(self._running) >= MOST_AT_ONCE

    async def start(self, arriving: Awaitable[Upload]) -> str:
        """Return its id. Raises BadInputError if it is not usable audio."""
        self._arriving += 1
        try:
            upload = await arriving
            duration = await asyncio.to_thread(probe, upload.data, upload.extension)
        finally:
            self._arriving -= 1
        arrival = Arrival(source=RUN, key=secrets.token_hex(16), label=upload.filename)
        voicemail = arrival.envelope(RECIPIENT, self._service.settings.profile)
        voicemail = replace(voicemail, run=RUN, lane="bulk" if duration > LONGEST_SHORT_SECONDS else "short")
        self._previews[voicemail.id] = preview = Preview(Standing(voicemail, State.ACCEPTED, None, None))
        preview.tell("accepted", "dropped on the console")
        if len(self._previews) > MOST_KEPT:
            del self._previews[next(iter(self._previews))]
        asyncio.get_running_loop().call_later(KEPT_SECONDS, self._previews.pop, voicemail.id, None)
        pieces = audio_pieces(voicemail, upload.data, upload.extension)
        self._running.add(task := asyncio.create_task(self._run(preview, pieces)))
        task.add_done_callback(self._running.discard)
        return voicemail.id

    async def aclose(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _run(self, preview: Preview, pieces: list[bytes]) -> None:
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                pdus = await self._through_stages(preview, pieces)
                preview.standing = replace(preview.standing, state=State.QUEUED, result=pdus)
                await _simulate(preview, pdus, self._service.settings.delivery)
        except Exception as error:
            late = isinstance(error, TimeoutError)
            preview.error = (
                f"{preview.stage} did not finish it in {PATIENCE_SECONDS} seconds" if late else cause_of(error)
            )
            preview.standing = replace(preview.standing, state=State.FAILED)
            log.warning("A trial failed: %s", preview.error, extra={"voicemail": preview.standing.voicemail.id})

    async def _through_stages(self, preview: Preview, pieces: list[bytes]) -> Pdus:
        voicemail = preview.standing.voicemail
        unseen = [topic for topic in TOPICS.values() if topic not in (AUDIO, PARTIALS)]
        async with self._watcher.follow(tuple(unseen), voicemail.id) as records:
            await self._service.flow.send_all([Parcel(AUDIO, voicemail.lane, voicemail.id, piece) for piece in pieces])
            pieces.clear()  # The rest may take minutes, and needs none of this memory.
            async for seen in records:
                record = decode(seen.topic, seen.value)
                if isinstance(record, DeadLetter):
                    raise GistlineError(f"{record.stage}: {record.cause}")
                # Kafka may hand over a later topic's record before an earlier one's.
                if seen.topic in unseen and (not isinstance(record, Piece) or record.final):
                    del unseen[: unseen.index(seen.topic) + 1]
                    preview.stage = reader_of(seen.topic) or preview.stage
                if isinstance(record, Pdus):
                    preview.tell("transcribed", record.speech.status)
                    return record
        raise GistlineError("the topics were closed")


async def _simulate(preview: Preview, pdus: Pdus, live: DeliverySettings) -> None:
    """Send by SMPP, from a throwaway outbox. Of the service's delivery settings, none that names a place is used."""
    voicemail, settled = pdus.voicemail, asyncio.Event()
    with tempfile.TemporaryDirectory(prefix="gistline-") as folder:
        ledger = await asyncio.to_thread(open_ledger, f"sqlite:///{folder}/trial.db")
        with closing(ledger):
            async with Simulator() as simulator, asyncio.TaskGroup() as tasks:
                settings = DeliverySettings(smsc=simulator.url, source=live.source)
                await ledger.run(_queue, voicemail, pdus, settings)
                sender = Sender(ledger, settings, lambda *_: settled.set())
                tasks.create_task(sender.run())
                await settled.wait()
                sender.stop()
            preview.parts = await ledger.read(parts_of, voicemail.id)
            state = (await ledger.read(standings, [voicemail.id]))[voicemail.id].state
    preview.tell(state, "by the simulator")
    preview.standing = replace(preview.standing, state=state)


def _queue(connection: Connection, voicemail: Voicemail, pdus: Pdus, settings: DeliverySettings) -> None:
    open_entries(connection, [voicemail], KEPT_SECONDS)
    enqueue(connection, [OutgoingSms(pdus, 0)], settings)
