"""The console's page and the requests that it makes. The listener's guard decides who may ask."""

from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from aiohttp import web

from gistline.monitoring.monitor import Monitor
from gistline.service import Service
from gistline.web.budget import UploadBudget
from gistline.web.console.pipeline import Pipeline
from gistline.web.console.previews import MOST_AT_ONCE, Previews
from gistline.web.console.views import list_all_replies, list_dead_letters, list_voicemails, read_voicemail
from gistline.web.guard import RETRY_SOON
from gistline.web.monitoring import json_response
from gistline.web.upload import read_upload
from schemas.errors import BadInputError
from schemas.state import State
from streams.ledger.search import Place

T = TypeVar("T")
STATIC = Path(__file__).with_name("static")


class _VoicemailsWanted(msgspec.Struct):
    query: Annotated[str, msgspec.Meta(max_length=200)] = ""
    states: set[State] = set()
    before: Place | None = None


class _PageWanted(msgspec.Struct):
    before: Annotated[int, msgspec.Meta(ge=1, le=2**62)] | None = None


def mount(app: web.Application, service: Service, budget: UploadBudget, monitor: Monitor) -> None:
    ledger, previews, figures = service.ledger, Previews(service, monitor.watcher), Pipeline(service, monitor)

    async def page(_: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html")

    async def pipeline(_: web.Request) -> web.Response:
        return json_response(await figures.view())

    async def voicemails(request: web.Request) -> web.Response:
        wanted = await _body(request, _VoicemailsWanted)
        return json_response(await ledger.read(list_voicemails, wanted.query, wanted.states, wanted.before))

    async def dead_letters(request: web.Request) -> web.Response:
        return json_response(await ledger.read(list_dead_letters, (await _body(request, _PageWanted)).before))

    async def replies(request: web.Request) -> web.Response:
        return json_response(await ledger.read(list_all_replies, (await _body(request, _PageWanted)).before))

    async def voicemail(request: web.Request) -> web.Response:
        id_ = request.match_info["id"]
        preview = previews.get(id_)
        if view := preview.view() if preview else await ledger.read(read_voicemail, id_):
            return json_response(view)
        raise web.HTTPNotFound(text="no such voicemail: it may have expired, or been erased")

    async def dropped(_: web.Request) -> web.Response:
        return json_response({"rows": previews.rows(), "next": None})

    async def drop(request: web.Request) -> web.Response:
        if previews.full:
            raise web.HTTPTooManyRequests(text=f"{MOST_AT_ONCE} files are on their way already", headers=RETRY_SOON)
        with budget.account() as charge:
            return json_response({"id": await previews.start(read_upload(request, charge))}, 202)

    app.on_shutdown.append(lambda _: previews.aclose())
    app.router.add_get("/", page)
    app.router.add_static("/console/static", STATIC)
    app.router.add_get("/console/pipeline", pipeline)
    # Lists are asked for by POST, to keep what was searched for out of a proxy's log.
    app.router.add_post("/console/voicemails", voicemails)
    app.router.add_post("/console/dead-letters", dead_letters)
    app.router.add_post("/console/replies", replies)
    app.router.add_post("/console/dropped", dropped)
    app.router.add_get("/console/voicemails/{id:[0-9A-Za-z-]{1,64}}", voicemail)
    app.router.add_post("/console/drop", drop)


async def _body(request: web.Request, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"the request is wrong: {error}") from None
