"""The HTTP API: uploads, results, announcements of live calls, and probes."""

import asyncio
import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import replace
from urllib.parse import parse_qsl

from aiohttp import web
from msgspec import structs

from agents.chunking.audio import probe
from gistline.monitoring.monitor import Monitor
from gistline.monitoring.problems import judge
from gistline.results.delivery import explained_result
from gistline.sources.addressing import NOBODY, Addressed, to_number
from gistline.sources.arrival import Arrival
from gistline.sources.audiosocket.calls import Calls
from gistline.sources.caller_id import decode_caller_id
from gistline.sources.reception import Reception
from gistline.web.budget import UploadBudget, too_much_waiting
from gistline.web.fields import arrival_of, flag_in, with_plus
from gistline.web.guard import RETRY_SOON
from gistline.web.openapi import Readiness, UploadAnswer, describe
from gistline.web.upload import read_upload
from schemas.errors import BadInputError
from streams.admission.intake import CALL
from streams.delivery.outbox.reports import parts_of
from streams.ledger.entries import Admission, Standing, standings

_LONGEST_KEY = 255
_PROBE_SECONDS = 0.5  # A probe must not wait for a broker that is down: voicemail is accepted without it.
_UNKNOWN_MAILBOX = "the mailbox is not in the directory, or has no mobile there"


class Api:
    def __init__(self, reception: Reception, calls: Calls, budget: UploadBudget, monitor: Monitor) -> None:
        self._reception, self._calls, self._service = reception, calls, reception.service
        self._budget, self._monitor = budget, monitor

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/v1/voicemails", self._upload),
            web.get("/v1/voicemails/{id:[0-9A-Za-z-]{1,64}}", self._result),
            web.post("/v1/calls", self._announce),
            web.get("/healthz", self._health),
            web.get("/readyz", self._readiness),
            web.get("/openapi.json", self._description),
        ]

    async def _upload(self, request: web.Request) -> web.Response:
        key = request.headers.get("Idempotency-Key", "")
        if len(key) > _LONGEST_KEY:
            raise BadInputError(f"Idempotency-Key is over {_LONGEST_KEY} characters")
        self._require_room()
        with self._budget.account() as charge:
            upload = await read_upload(request, charge)
            self._require_room()  # Other uploads may have taken it while this one arrived.
            digest = await asyncio.to_thread(lambda: hashlib.sha256(upload.data).hexdigest()[:32])
            key = f"key {key}" if key else f"audio {digest} {upload.fields.get('caller', '')}"
            arrival = replace(arrival_of(upload.fields, source="http", key=key, label=upload.label), digest=digest)
            voicemail, origin = self._address(arrival, upload.fields)
            if voicemail.recipient == NOBODY:
                await asyncio.to_thread(probe, upload.data, upload.extension)
                await self._reception.keep(voicemail, arrival, upload.data, upload.extension)
                raise web.HTTPNotFound(text=_UNKNOWN_MAILBOX)
            intake = self._service.intake
            admission = await self._reception.withhold(voicemail)
            admission = admission or await intake.accept(voicemail, upload.data, upload.extension, origin)
        if admission.refusal:
            raise web.HTTPGone(text=admission.refusal)
        new = admission is Admission.ACCEPTED
        known = await intake.known_as(voicemail, origin)
        if known and known.digest != digest:
            raise web.HTTPConflict(text="this Idempotency-Key was used for another recording")
        id_ = known.entry if known else voicemail.id
        return web.json_response(
            UploadAnswer(voicemail_id=id_, status="accepted" if new else "duplicate"),
            status=202 if new else 200,
            headers={"Location": f"/v1/voicemails/{id_}"},
        )

    async def _result(self, request: web.Request) -> web.Response:
        standing = await self._standing(id_ := request.match_info["id"])
        return web.json_response(explained_result(standing, await self._service.ledger.read(parts_of, id_)))

    async def _announce(self, request: web.Request) -> web.Response:
        """The body is the bare id, as a dialplan cannot read JSON with ease."""
        if not self._service.settings.intake.audiosocket:
            raise web.HTTPNotFound(text="live calls are off: set intake.audiosocket")
        if request.body_exists and request.content_type != "application/x-www-form-urlencoded":
            raise BadInputError("give the fields in the query, or as a URL-encoded form")
        form = parse_qsl((await request.read()).decode("latin-1"), encoding="latin-1")  # That is, as bytes.
        fields = {**request.query, **{name: decode_caller_id(value.encode("latin-1")) for name, value in form}}
        draft = flag_in(fields, "draft") and self._calls.recorded_elsewhere
        fields.pop("draft", None)
        call_id = uuid.uuid4()
        voicemail = self._address(arrival_of(fields, source=CALL, key=str(call_id)), fields).voicemail
        if voicemail.recipient == NOBODY or voicemail.profile.opt_out:
            if not draft:  # Otherwise its recording will be counted.
                await self._reception.withhold(voicemail)
            raise web.HTTPNotFound(
                text="the subscriber has opted out" if voicemail.recipient != NOBODY else _UNKNOWN_MAILBOX
            )
        if self._calls.full or self._service.intake.full:
            raise web.HTTPTooManyRequests(text="no more live calls can be taken now", headers=RETRY_SOON)
        self._calls.announce(call_id, structs.replace(voicemail, draft=draft))
        return web.Response(text=str(call_id), status=201, headers={"Location": f"/v1/voicemails/{voicemail.id}"})

    async def _health(self, _: web.Request) -> web.Response:
        return web.json_response({"status": "ok"})

    async def _readiness(self, _: web.Request) -> web.Response:
        """Ready to accept voicemail. Warnings name what else is wrong, and the console has the details."""
        problems = judge(await self._monitor.readings(_PROBE_SECONDS)).problems
        readiness = Readiness(status="full" if self._service.intake.full else "ready", warnings=[])
        if await self._service.intake.probe.problem():
            readiness["status"] = "ledger_unavailable"
        names = {one.subject if one.kind == "intake" else one.kind for one in problems if one.severity != "notice"}
        readiness["warnings"] = sorted(names)
        return web.json_response(readiness, status=200 if readiness["status"] == "ready" else 503)

    async def _description(self, _: web.Request) -> web.Response:
        return web.json_response(describe())

    def _require_room(self) -> None:
        if self._service.intake.full:
            raise too_much_waiting()

    def _address(self, arrival: Arrival, fields: Mapping[str, str]) -> Addressed:
        """With a directory, nobody else is texted, and no request can get round a subscriber's choices."""
        settings = self._service.settings
        if settings.intake.directory:
            if fields.get("to") or not arrival.mailbox:
                raise BadInputError("give `mailbox` and no `to`: only the directory's subscribers are texted")
            return self._reception.address(arrival)
        if not fields.get("to"):
            raise BadInputError("give `to`, or set intake.directory so that a mailbox can be looked up")
        return self._reception.named(to_number(arrival, with_plus(fields["to"]), settings.profile))

    async def _standing(self, id_: str) -> Standing:
        if standing := (await self._service.ledger.read(standings, [id_])).get(id_):
            return standing
        raise web.HTTPNotFound(text="no voicemail has this id, or it has expired")
