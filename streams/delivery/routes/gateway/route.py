"""The route to an HTTP SMS gateway or provider. None gives receipts, but some can be asked for an outcome."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

import aiohttp

from agents.shared import gsm
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import Report, RouteStatus, back_off, explain, tls_context
from streams.delivery.routes.gateway.judge import HttpAnswer, Judge
from streams.delivery.routes.gateway.providers import PROVIDERS, provider_at
from streams.delivery.routes.gateway.providers.base import Outgoing, Provider
from streams.delivery.routes.gateway.template import Request, Template, TemplateText, host_of, words_of
from streams.delivery.smpp.connection import OnReceipt
from streams.delivery.smpp.receipts import Receipt, ending

_MOST_BODY_BYTES = 65_536
_FORGET_SECONDS = 120  # Longer than any deferral: by then nothing waits on the last problem.
_POLLS_AT_ONCE, _MOST_POLLS_WAITING = 8, 10_000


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
    """`name` is the setting that it follows: `provider` or `gateway_url`."""

    def __init__(
        self, name: str, settings: DeliverySettings, on_change: Callable[[], None], on_receipt: OnReceipt
    ) -> None:
        super().__init__(name, on_change)
        self._settings, self._on_receipt = settings, on_receipt
        is_named = name == "provider"
        self._provider, self._template = _named_provider(settings) if is_named else _operators_gateway(settings)
        self._judge = Judge(
            self._provider, settings, self._template.secrets, "" if is_named else settings.gateway_success
        )
        self.whole_messages, self.polls = self._provider.whole_messages, self._judge.polls
        self._tls = tls_context(settings) if self._template.uses_tls else None
        self._polls: asyncio.Queue[Submission] = asyncio.Queue(_MOST_POLLS_WAITING)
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
            for _ in range(_POLLS_AT_ONCE * self.polls):
                self._requests.create_task(self._keep_polling())
            while True:
                self._failed.clear()
                self._came_up()
                await self._wait_for_failure()
                self._failures += 1
                await asyncio.sleep(back_off(self._failures))

    def submit(self, submission: Submission, report: Report) -> None:
        async def send() -> None:
            report(await self._send(submission))

        self._requests.create_task(send())

    def poll(self, submission: Submission) -> None:
        with suppress(asyncio.QueueFull):  # The outbox will ask again.
            self._polls.put_nowait(submission)

    def _outgoing(self, submission: Submission) -> Outgoing:
        message = submission.message
        if self.whole_messages:  # Even if an SMSC took some parts: alone, they never show.
            text = "".join(part.text for part in message.parts)
            return Outgoing(text, gsm.encoding_of(text))
        (part,) = submission.parts
        header = gsm.concatenation_header(message.reference or 0, len(message.parts), part.position)
        return Outgoing(part.text, message.encoding, header)

    def _request(self, submission: Submission, outgoing: Outgoing) -> Request:
        message = submission.message
        first = (message if self.whole_messages else submission).parts[0]
        values = {
            "to": message.recipient,
            "to_digits": message.recipient.removeprefix("+"),
            "from": self._settings.source,
            "text": outgoing.text,
            "coding": "0" if outgoing.encoding == "gsm7" else "2",
            "id": f"{message.voicemail or message.kind}-{first.id}",
        }
        return self._provider.amend(self._template.fill(values), outgoing)

    async def _wait_for_failure(self) -> None:
        while not self._failed.is_set():
            try:
                async with asyncio.timeout(_FORGET_SECONDS):
                    await self._failed.wait()
            except TimeoutError:
                self.problem = None

    async def _fetch(self, request: Request) -> HttpAnswer:
        async with self._session.request(
            request.method, request.url, headers=request.headers, data=request.body, allow_redirects=False
        ) as response:
            return HttpAnswer(response.status, await _start_of_body(response), response.headers.get("Retry-After", ""))

    async def _send(self, submission: Submission) -> Answer:
        """aiohttp's own error messages are never passed on, as they quote the URL, and so the text."""
        outgoing = self._outgoing(submission)
        try:
            heard = await self._fetch(self._request(submission, outgoing))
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
        self._failures = 0
        self._works()
        return self._judge.answer(heard, outgoing.text)

    async def _keep_polling(self) -> None:
        while True:
            submission = await self._polls.get()
            with suppress(aiohttp.ClientError, TimeoutError, _InterruptedError, ValueError):  # It is asked again later.
                await self._poll(submission)

    async def _poll(self, submission: Submission) -> None:
        message_id, sent = submission.parts[0].smsc_id or "", self._request(submission, self._outgoing(submission))
        if told := self._judge.outcome(await self._fetch(self._provider.poll_request(sent, message_id))):
            (state, error), unsubscribed = told
            for part in submission.parts:  # They share the id, so each is named by its reference.
                receipt = Receipt(
                    message_id=message_id,
                    state=state,
                    error=error,
                    reference=part.user_reference,
                    endings=(ending(submission.message.recipient),),
                    unsubscribed=unsubscribed,
                )
                self._on_receipt(receipt, lambda _: None)

    def _unreachable(self, cause: str) -> Answer:
        self._went_down(f"The gateway at {self._template.host} is not available: {cause}.")
        self._failed.set()
        return Answer(Verdict.UNSENT)


def _named_provider(settings: DeliverySettings) -> tuple[Provider, Template]:
    provider = PROVIDERS[settings.provider](settings)
    url = settings.provider_url.strip().rstrip("/") or provider.url
    host_of(url, "provider_url")
    if not (provider.secret.isascii() and provider.secret.isprintable()):
        raise SettingsError("delivery.provider_secret must be printable ASCII, on one line.")
    template = Template(provider.template(url))
    template.secrets |= words_of(f"{provider.account} {provider.secret}")
    return provider, template


def _operators_gateway(settings: DeliverySettings) -> tuple[Provider, Template]:
    template = Template(TemplateText(settings.gateway_url, settings.gateway_body, settings.gateway_headers))
    return provider_at(settings.gateway_url.strip())(settings), template


async def _start_of_body(response: aiohttp.ClientResponse) -> str:
    try:
        body = await response.content.readexactly(_MOST_BODY_BYTES)
    except asyncio.IncompleteReadError as short:
        body = short.partial
    except (aiohttp.ClientError, TimeoutError):  # The status has come, and says enough.
        body = b""
    return body.decode(errors="replace")
