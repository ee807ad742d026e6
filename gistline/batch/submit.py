"""Puts a list of voicemails on Kafka, and reports each as soon as the ledger holds it."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NotRequired, TypedDict

from msgspec.structs import replace

from gistline.service import Service, open_service
from gistline.sources.files import Item
from gistline.sources.reception import MOST_IN_SHORT_LANE
from schemas.errors import BadInputError
from schemas.settings import Settings
from streams.ledger.entries import Admission


class Submitted(TypedDict):
    id: str
    status: str
    """`accepted`, `duplicate` or `failed`."""
    error: NotRequired[str]
    voicemail_id: NotRequired[str]


async def submit_all(items: Sequence[Item], settings: Settings, report: Callable[[Submitted], None]) -> None:
    async with open_service(settings, [], lasting=False) as service:
        for item in items:
            await service.intake.room()
            try:
                report(await _submit(service, item, bulk=len(items) > MOST_IN_SHORT_LANE))
            except BadInputError as error:
                report({"id": item.label, "status": "failed", "error": str(error)})


async def _submit(service: Service, item: Item, bulk: bool) -> Submitted:
    recording = await asyncio.to_thread(item.load, service.settings)
    voicemail = replace(recording.voicemail, lane="bulk") if bulk else recording.voicemail
    try:
        admission = await service.intake.accept(voicemail, recording.data, recording.extension, recording.origin)
    except BadInputError as error:
        cause = recording.problem or str(error)
        await service.intake.notify(voicemail, cause, recording.origin)
        return {"id": item.label, "status": "failed", "error": cause, "voicemail_id": voicemail.id}
    if admission.refusal:
        raise BadInputError(admission.refusal)
    known = await service.intake.known_as(voicemail, recording.origin) if admission is Admission.DUPLICATE else None
    return {"id": item.label, "status": admission.value, "voicemail_id": known.entry if known else voicemail.id}
