"""Mocks of SMS providers' HTTP APIs, written from their API documents. None was compared with a real account.

Each refuses what its provider would: wrong credentials, a wrong number format, too long a text.
"""

import base64
import itertools
import re
import uuid
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from aiohttp import web
from aiohttp.test_utils import TestServer

from agents.shared import gsm

ACCOUNT, SECRET, SOURCE = "AC0a1b2c", "p+ss&w0rd/hush", "+12025550111"
_BASIC = "Basic " + base64.b64encode(f"{ACCOUNT}:{SECRET}".encode()).decode()
_E164 = re.compile(r"\+[0-9]{8,15}")


@dataclass
class Taken:
    to: str
    text: str
    """As the handset would show it."""
    polls: int = 0


class MockProvider:
    """An async context manager that listens on loopback. `settings` are the `delivery` settings that reach it."""

    name: str
    delivered: str
    """The provider's word for it."""

    def __init__(self) -> None:
        self.taken: dict[str, Taken] = {}
        self.refusals: deque[tuple[int, str]] = deque()
        """For the next sends: an HTTP status and the provider's code."""
        self.outcome: tuple[str, str | None] = self.delivered, None
        """The status and error code that a poll gets."""
        self._numbers = itertools.count(23_000)
        app = web.Application()
        app.add_routes(self.routes())
        self._server = TestServer(app, host="127.0.0.1")

    async def __aenter__(self) -> Self:
        await self._server.start_server()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.port}"

    @property
    def settings(self) -> dict[str, Any]:
        account = {"provider_account": ACCOUNT, "provider_secret": SECRET, "source": SOURCE}
        return {"provider": self.name, "provider_url": self.url, **account}

    def routes(self) -> list[web.RouteDef]:
        raise NotImplementedError

    def refusal(self, checks: Mapping[tuple[int, str], object]) -> tuple[int, str] | None:
        """That of the first check that fails, or else a scripted one."""
        failed = next((refusal for refusal, passed in checks.items() if not passed), None)
        return failed or (self.refusals.popleft() if self.refusals else None)

    def polled(self, id_: str, *, authorised: bool) -> tuple[str, str | None]:
        if not authorised or id_ not in self.taken:
            raise web.HTTPNotFound if authorised else web.HTTPUnauthorized
        self.taken[id_].polls += 1
        return self.outcome


class MockTwilio(MockProvider):
    name, delivered = "twilio", "delivered"

    def routes(self) -> list[web.RouteDef]:
        messages = f"/2010-04-01/Accounts/{ACCOUNT}/Messages"
        return [web.post(f"{messages}.json", self._send), web.get(messages + "/{id}.json", self._poll)]

    async def _send(self, request: web.Request) -> web.Response:
        form = {name: str(value) for name, value in (await request.post()).items()}
        checks = {
            (401, "20003"): request.headers.get("Authorization") == _BASIC,
            (400, "21211"): _E164.fullmatch(form["To"]),
            (400, "21606"): form["From"] == SOURCE,
            (400, "21617"): len(form["Body"]) <= 1600,
        }
        if refusal := self.refusal(checks):
            status, code = refusal
            error = {"code": int(code), "message": f"Cannot send to {form['To']}", "status": status}
            return web.json_response(error, status=status)
        self.taken[sid := f"SM{uuid.uuid4().hex}"] = Taken(form["To"], form["Body"])
        message = {"sid": sid, "status": "queued", "to": form["To"], "body": form["Body"], "error_code": None}
        return web.json_response(message, status=201)

    async def _poll(self, request: web.Request) -> web.Response:
        sid = request.match_info["id"]
        status, code = self.polled(sid, authorised=request.headers.get("Authorization") == _BASIC)
        return web.json_response({"sid": sid, "status": status, "error_code": code and int(code)})


class MockTelnyx(MockProvider):
    name, delivered = "telnyx", "delivered"

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v2/messages", self._send), web.get("/v2/messages/{id}", self._poll)]

    async def _send(self, request: web.Request) -> web.Response:
        sent = await request.json()
        checks = {
            (401, "10009"): request.headers.get("Authorization") == f"Bearer {SECRET}",
            (400, "40310"): _E164.fullmatch(sent["to"]),
            (400, "40305"): sent["from"] == SOURCE,
            (400, "40302"): gsm.parts_needed(sent["text"]) <= 10,
        }
        if refusal := self.refusal(checks):
            return web.json_response({"errors": [{"code": refusal[1], "title": "Refused"}]}, status=refusal[0])
        self.taken[id_ := str(uuid.uuid4())] = Taken(sent["to"], sent["text"])
        return self._record(id_, "queued", None)

    async def _poll(self, request: web.Request) -> web.Response:
        id_, authorised = request.match_info["id"], request.headers.get("Authorization") == f"Bearer {SECRET}"
        return self._record(id_, *self.polled(id_, authorised=authorised))

    def _record(self, id_: str, status: str, code: str | None) -> web.Response:
        to, errors = [{"phone_number": self.taken[id_].to, "status": status}], [{"code": code}] if code else []
        return web.json_response({"data": {"id": id_, "to": to, "text": self.taken[id_].text, "errors": errors}})


class MockVonage(MockProvider):
    name, delivered = "vonage", "delivered"

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/sms/json", self._send), web.get("/v2/reports/records", self._poll)]

    async def _send(self, request: web.Request) -> web.Response:
        form = {name: str(value) for name, value in (await request.post()).items()}
        in_form = (form.get("api_key"), form.get("api_secret")) == (ACCOUNT, SECRET)
        checks = {
            (200, "4"): in_form or request.headers.get("Authorization") == _BASIC,
            (200, "6"): _E164.fullmatch("+" + form["to"]),
            (200, "15"): "+" + form["from"] == SOURCE,
        }
        if refusal := self.refusal(checks):
            return web.json_response({"message-count": "1", "messages": [{"status": refusal[1], "error-text": "No"}]})
        is_unicode = form.get("type") == "unicode"
        shown = "".join(char if is_unicode or char in gsm.ALPHABET else "?" for char in form["text"])
        ids = [str(uuid.uuid4()) for _ in range(gsm.parts_needed(shown))]
        self.taken[ids[0]] = Taken("+" + form["to"], shown)
        parts = [{"to": form["to"], "message-id": id_, "status": "0", "remaining-balance": "3.14"} for id_ in ids]
        return web.json_response({"message-count": str(len(parts)), "messages": parts})

    async def _poll(self, request: web.Request) -> web.Response:
        asked = [request.query.get(name) for name in ("account_id", "product", "direction")]
        authorised = request.headers.get("Authorization") == _BASIC and asked == [ACCOUNT, "SMS", "outbound"]
        status, code = self.polled(request.query["id"], authorised=authorised)
        return web.json_response(
            {"records": [{"message_id": request.query["id"], "status": status, "error_code": code}]}
        )


class MockVoipMs(MockProvider):
    name, delivered = "voipms", "Message delivered to handset."

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/v1/rest.php", self._call)]

    async def _call(self, request: web.Request) -> web.Response:
        query = request.query
        kind, authorised = (
            query["method"][-3:].lower(),
            (query["api_username"], query["api_password"]) == (ACCOUNT, SECRET),
        )
        if query["method"].startswith("get"):
            status, _ = self.polled(kind + query[kind], authorised=authorised)
            return web.json_response({"status": "success", "sms": [{"id": query[kind], "carrier_status": status}]})
        checks = {
            (200, "invalid_credentials"): authorised,
            (200, "invalid_did"): "+1" + query["did"] == SOURCE,
            (200, "invalid_dst"): re.fullmatch("[0-9]{10}", query["dst"]),
            (200, "sms_toolong"): len(query["message"].encode()) <= (160 if kind == "sms" else 2048),
        }
        if refusal := self.refusal(checks):
            return web.json_response({"status": refusal[1]})
        self.taken[f"{kind}{(number := next(self._numbers))}"] = Taken("+1" + query["dst"], query["message"])
        return web.json_response({"status": "success", kind: number})


MOCKS = {mock.name: mock for mock in (MockTwilio, MockTelnyx, MockVonage, MockVoipMs)}
