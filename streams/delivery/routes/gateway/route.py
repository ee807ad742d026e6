"""The route to an HTTP SMS gateway or provider. None gives receipts, but some can be asked for an outcome."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from agents.shared import gsm
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import RequestRoute, tls_context
from streams.delivery.routes.gateway.judge import Judge
from streams.delivery.routes.gateway.providers import PROVIDERS, provider_at
from streams.delivery.routes.gateway.providers.base import Outgoing, Provider
from streams.delivery.routes.gateway.template import Request, Template, TemplateText, host_of, words_of
from streams.delivery.routes.http import UnansweredError, UnreachableError, fetch, open_session
from streams.delivery.smpp.connection import OnReceipt
from streams.delivery.smpp.receipts import Receipt, ending

_POLLS_AT_ONCE, _MOST_POLLS_WAITING = 8, 10_000


class GatewayRoute(RequestRoute):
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

    async def run(self) -> None:
        self._session = open_session(self._settings.response_timeout_seconds, self._tls)
        async with self._session, asyncio.TaskGroup() as pollers:
            for _ in range(_POLLS_AT_ONCE * self.polls):
                pollers.create_task(self._keep_polling())
            await super().run()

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

    async def _send(self, submission: Submission) -> Answer:
        outgoing = self._outgoing(submission)
        try:
            heard = await fetch(self._session, *self._request(submission, outgoing))
        except (UnreachableError, ValueError) as error:
            cause = error if isinstance(error, UnreachableError) else "its template does not make a valid request"
            return self._unreachable(f"The gateway at {self._template.host} is not available: {cause}.")
        except UnansweredError:
            return Answer(Verdict.UNANSWERED, error="the gateway did not answer")
        self._works()
        return self._judge.answer(heard, outgoing.text)

    async def _keep_polling(self) -> None:
        while True:
            submission = await self._polls.get()
            with suppress(UnreachableError, UnansweredError, ValueError):  # It is asked again later.
                await self._poll(submission)

    async def _poll(self, submission: Submission) -> None:
        message_id, sent = submission.parts[0].smsc_id or "", self._request(submission, self._outgoing(submission))
        if told := self._judge.outcome(await fetch(self._session, *self._provider.poll_request(sent, message_id))):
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
