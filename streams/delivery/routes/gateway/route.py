"""The route to an HTTP SMS gateway. A gateway takes whole texts, and gives no receipts."""

import asyncio
import re
import time
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import aiohttp

from agents.shared import gsm
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import Report, RouteStatus, back_off, explain, tls_context
from streams.delivery.routes.codes import ErrorCodes
from streams.delivery.routes.gateway.answers import read_body
from streams.delivery.routes.gateway.template import Request, Template

_MOST_BODY_BYTES = 65_536
_FORGET_SECONDS = 120  # Longer than any deferral: by then nothing waits on the last problem.
_LONGEST_RETRY_SECONDS = 3600
_BY_STATUS = {
    **dict.fromkeys((*range(300, 400), 401, 402, 405, 407, 415, 501, 505), Verdict.BARRED),
    **dict.fromkeys((413, 414), Verdict.REJECTED),
    408: Verdict.DEFERRED,
    429: Verdict.THROTTLED,
    503: Verdict.DEFERRED,
}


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
        self._settings, self._template, self._codes = settings, Template(settings), ErrorCodes(settings)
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
        message = submission.message
        text = "".join(part.text for part in message.parts)  # Even if an SMSC took some parts: alone they never show.
        values = {
            "to": message.recipient,
            "to_digits": message.recipient.removeprefix("+"),
            "from": self._settings.source,
            "text": text,
            "coding": "0" if gsm.encoding_of(text) == "gsm7" else "2",
            "id": f"{message.voicemail}-{message.parts[0].id}",
        }

        async def send() -> None:
            report(await self._send(self._template.fill(values), text))

        self._requests.create_task(send())

    async def _wait_for_failure(self) -> None:
        while not self._failed.is_set():
            try:
                async with asyncio.timeout(_FORGET_SECONDS):
                    await self._failed.wait()
            except TimeoutError:
                self.problem = None

    async def _send(self, request: Request, text: str) -> Answer:
        """aiohttp's own error messages are never passed on, as they quote the URL, and so the text."""
        try:
            async with self._session.request(
                request.method, request.url, headers=request.headers, data=request.body, allow_redirects=False
            ) as response:
                body = await _start_of_body(response)
                self._failures = 0
                self._works()
                return self._judge(response.status, body, text, _retry_after(response.headers.get("Retry-After", "")))
        except aiohttp.ClientConnectorCertificateError as error:
            return self._unreachable(explain(error.certificate_error))
        except aiohttp.ClientConnectorError as error:
            return self._unreachable(explain(error.os_error))
        except aiohttp.ConnectionTimeoutError:
            return self._unreachable("it did not answer")
        except (aiohttp.ClientError, TimeoutError, _InterruptedError):
            return Answer(Verdict.UNANSWERED, error="the gateway did not answer")
        except ValueError:
            return self._unreachable("its URL and headers do not make a valid request")

    def _judge(self, status: int, body: str, text: str, retry_after: float) -> Answer:
        reading = read_body(body, text, self._template.secrets)
        said = f"HTTP {status} {reading.remark}".strip()
        listed = self._codes.verdict(*reading.codes, status)
        if status < HTTPStatus.MULTIPLE_CHOICES:
            if self._success.search(body) if self._success.pattern else not (reading.is_error or listed):
                return Answer(Verdict.SENT, remark=said)
            if not (reading.is_error or listed):  # Perhaps the pattern is wrong, and each try would be another SMS.
                return Answer(Verdict.REJECTED, error=f"{said}, without delivery.gateway_success")
        # After another 5xx, the gateway may have broken down when it had passed the message on.
        broken = Verdict.UNANSWERED if status >= HTTPStatus.INTERNAL_SERVER_ERROR else None
        verdict = listed or _BY_STATUS.get(status) or broken or reading.cause or Verdict.DEFERRED
        return Answer(verdict, error=said, retry_after=retry_after)

    def _unreachable(self, cause: str) -> Answer:
        self._went_down(f"The gateway at {self._template.host} is not available: {cause}.")
        self._failed.set()
        return Answer(Verdict.UNSENT)


def _retry_after(header: str) -> float:
    """Seconds, or a date (RFC 9110, 10.2.3)."""
    seconds = 0.0
    with suppress(ValueError, OverflowError):
        seconds = int(header) if header.isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
    return min(max(seconds, 0), _LONGEST_RETRY_SECONDS)


async def _start_of_body(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_MOST_BODY_BYTES)
    except asyncio.IncompleteReadError as short:
        body = short.partial
    except (aiohttp.ClientError, TimeoutError):  # The status has come, and says enough.
        body = b""
    return body.decode(errors="replace")
