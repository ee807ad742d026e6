"""A real SMTP server and a real webhook receiver on loopback, which keep what they take and can be told to refuse.

Each is an async context manager. `settings` are the `delivery` settings that reach it.
"""

import asyncio
import base64
import email
import email.policy
import ssl
from collections import deque
from email.message import EmailMessage
from typing import Any, Self

from aiohttp import web
from aiohttp.test_utils import RawTestServer
from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from standardwebhooks.webhooks import Webhook, WebhookVerificationError

from devtools.ports import free_port

USER, PASSWORD = "vm@example.com", "p#ss/word"
WEBHOOK_SECRET = "whsec_" + base64.b64encode(b"a secret that only tests use").decode()
LOSE_ANSWER = "lose the answer"
"""In a `script`: take the message, and break the connection."""


class MailReceiver:
    """With `tls` it wants a login, and STARTTLS unless `implicit`."""

    def __init__(self, tls: ssl.SSLContext | None = None, *, implicit: bool = False) -> None:
        self.mails: list[EmailMessage] = []
        self.refusals: dict[str, str] = {}
        """By address, the reply to RCPT."""
        self.script: deque[str] = deque()
        """For the next mails, the reply to DATA."""
        self.logins = 0
        self.port, self._tls, self._implicit = free_port(), tls, implicit

    async def __aenter__(self) -> Self:
        starttls = None if self._implicit else self._tls

        def connection() -> SMTP:
            security = {"require_starttls": bool(starttls), "auth_require_tls": not self._implicit}
            return SMTP(self, hostname="test", tls_context=starttls, authenticator=self._log_in, **security)

        tls = self._tls if self._implicit else None
        self._server = await asyncio.get_running_loop().create_server(connection, "127.0.0.1", self.port, ssl=tls)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()

    @property
    def settings(self) -> dict[str, str]:
        place = f"vm%40example.com:p%23ss%2Fword@127.0.0.1:{self.port}"
        secure = f"smtps://{place}" if self._implicit else f"smtp://{place}?starttls=yes"
        return {"smtp": secure if self._tls else f"smtp://127.0.0.1:{self.port}", "email_from": f"Voicemail <{USER}>"}

    def _log_in(self, _: SMTP, __: Session, ___: Envelope, ____: str, login: LoginPassword) -> AuthResult:
        self.logins += 1
        return AuthResult(success=tuple(login) == (USER.encode(), PASSWORD.encode()), handled=False)

    async def handle_RCPT(self, _: SMTP, session: Session, envelope: Envelope, address: str, __: object) -> str:  # noqa: N802
        if self._tls and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server: SMTP, _: Session, envelope: Envelope) -> str:  # noqa: N802
        reply = self.script.popleft() if self.script else "250 OK"
        if reply in ("250 OK", LOSE_ANSWER):
            mail = email.message_from_bytes(envelope.original_content, policy=email.policy.default)
            mail["Delivered-To"] = ", ".join(envelope.rcpt_tos)
            self.mails.append(mail)
        if reply == LOSE_ANSWER:
            server.transport.abort()
        return reply


class WebhookReceiver:
    """It takes only what is rightly signed."""

    def __init__(self) -> None:
        self.calls: list[tuple[str, dict[str, Any]]] = []
        """The `webhook-id` and payload of each."""
        self.script: deque[int | str] = deque()
        """For the next calls, the HTTP status."""
        self.refusals: dict[str, int] = {}
        """By voicemail id, the same."""
        self._server = RawTestServer(self._handle, host="127.0.0.1")

    async def __aenter__(self) -> Self:
        await self._server.start_server()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._server.close()

    @property
    def settings(self) -> dict[str, str]:
        return {"webhook_url": f"http://127.0.0.1:{self._server.port}/hook", "webhook_secret": WEBHOOK_SECRET}

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        try:
            payload = Webhook(WEBHOOK_SECRET).verify(await request.read(), dict(request.headers))
        except WebhookVerificationError:
            return web.Response(status=401)
        status = self.script.popleft() if self.script else self.refusals.get(payload["data"]["voicemail_id"], 204)
        if status in (204, LOSE_ANSWER):
            self.calls.append((request.headers["webhook-id"], payload))
        if isinstance(status, str):
            request.transport.abort()
            return web.Response()
        return web.Response(status=status, headers={"Location": "/elsewhere"})
