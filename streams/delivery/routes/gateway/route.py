"""The route to an HTTP SMS gateway. A gateway takes whole texts, and gives no receipts."""

import asyncio
import re
from collections.abc import Callable
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp

from agents.shared import gsm
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.exchange import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import Report, RouteStatus, back_off, explain, tls_context
from streams.delivery.routes.gateway.template import Request, Template

_MOST_BODY_BYTES = 65_536
_FORGET_SECONDS = 120  # Longer than any deferral: by then nothing waits on the last problem.
# These are about the account or the URL, so the message is kept until someone mends that.
_ROUTE_FAULTS = {*range(300, 400), 401, 402, 403, 404, 405, 407, 415, 501, 505}
_NOT_TAKEN_YET = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.SERVICE_UNAVAILABLE}


class _InterruptedError(Exception):
    """The connection broke after the request may have been read."""


async def _send_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp silently repeats a GET whose connection breaks, which would be a second SMS that nobody counted."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise _InterruptedError from None


class GatewayRoute(RouteStatus):
    whole_messages = True

    def __init__(self, name: str, settings: DeliverySettings, on_change: Callable[[], None]) -> None:
        super().__init__(name, on_change)
        self._settings, self._template = settings, Template(settings)
        self._tls = tls_context(settings) if urlsplit(settings.gateway_url.strip()).scheme == "https" else None
        try:
            self._success = re.compile(settings.gateway_success)
        except re.error as error:
            raise SettingsError(f"delivery.gateway_success is not a regular expression: {error}.") from None
        self._failed = asyncio.Event()
        self._failures = 0

    async def run(self) -> None:
        seconds = self._settings.response_timeout_seconds
        self._session = aiohttp.ClientSession(
            # A kept connection that the gateway has just closed would leave a message in doubt.
            connector=aiohttp.TCPConnector(force_close=True, limit=0, ssl=self._tls or True),
            timeout=aiohttp.ClientTimeout(total=seconds, connect=seconds / 2),
            middlewares=(_send_once,),
        )
        self._requests = asyncio.TaskGroup()
        async with self._session, self._requests:
            while True:
                self._failed.clear()
                self._came_up()
                await self._wait_for_failure()
                self._failures += 1
                await asyncio.sleep(back_off(self._failures))

    def submit(self, submission: Submission, report: Report) -> None:
        message, text = submission.message, "".join(part.text for part in submission.parts)
        values = {
            "to": message.recipient,
            "to_digits": message.recipient.removeprefix("+"),
            "from": self._settings.source,
            "text": text,
            "coding": "0" if gsm.encoding_of(text) == "gsm7" else "2",
            "id": f"{message.voicemail}-{submission.parts[0].id}",
        }

        async def send() -> None:
            report(await self._send(self._template.fill(values)))

        self._requests.create_task(send())

    async def _wait_for_failure(self) -> None:
        while not self._failed.is_set():
            try:
                async with asyncio.timeout(_FORGET_SECONDS):
                    await self._failed.wait()
            except TimeoutError:
                self.problem = None

    async def _send(self, request: Request) -> Answer:
        """aiohttp's own error messages are never passed on, as they quote the URL, and so the text."""
        try:
            async with self._session.request(
                request.method, request.url, headers=request.headers, data=request.body, allow_redirects=False
            ) as response:
                return await self._judge(response)
        except aiohttp.ClientConnectorCertificateError as error:
            return self._fail(Verdict.UNSENT, explain(error.certificate_error))
        except aiohttp.ClientConnectorError as error:
            return self._fail(Verdict.UNSENT, explain(error.os_error))
        except aiohttp.ConnectionTimeoutError:
            return self._fail(Verdict.UNSENT, "it did not answer")
        except (aiohttp.ClientError, TimeoutError, _InterruptedError):
            return self._fail(Verdict.UNANSWERED, "it did not answer")
        except ValueError:
            return self._fail(Verdict.UNSENT, "its URL and headers do not make a valid request")

    async def _judge(self, response: aiohttp.ClientResponse) -> Answer:
        status, error = response.status, f"HTTP {response.status}"
        if status in _ROUTE_FAULTS or status in _NOT_TAKEN_YET:
            return self._fail(Verdict.DEFERRED, f"it answered {error}")
        if status >= 500:  # It may have broken down after it passed the message on.
            return self._fail(Verdict.UNANSWERED, f"it answered {error}")
        self._failures = 0
        self._works()
        if status == HTTPStatus.TOO_MANY_REQUESTS:
            return Answer(Verdict.THROTTLED, error=error)
        if status >= 400:
            return Answer(Verdict.REJECTED, error=error)
        if self._success.pattern and not self._success.search(await _start_of_body(response)):
            return Answer(Verdict.REJECTED, error=f"{error} without delivery.gateway_success")
        return Answer(Verdict.SENT)

    def _fail(self, verdict: Verdict, cause: str) -> Answer:
        self._went_down(f"The gateway at {self._template.host} is not available: {cause}.")
        self._failed.set()
        return Answer(verdict, error=f"gateway: {cause}")


async def _start_of_body(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_MOST_BODY_BYTES)
    except asyncio.IncompleteReadError as short:
        body = short.partial
    return body.decode(errors="replace")
