"""The route to the operator's webhook, as Standard Webhooks 1.0 has it: signed, and taken only by a 2xx."""

import base64
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus

from standardwebhooks.webhooks import Webhook

from schemas.channel import Channel
from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import RequestRoute, tls_context
from streams.delivery.routes.gateway.template import host_of
from streams.delivery.routes.http import HttpAnswer, UnansweredError, UnreachableError, fetch, open_session

_SECRET_BYTES = range(24, 65)
_VERDICTS = {
    **dict.fromkeys(range(200, 300), Verdict.SENT),
    **dict.fromkeys((*range(300, 400), 401, 403, 404, 405, 410), Verdict.BARRED),
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: Verdict.REJECTED,
    HTTPStatus.TOO_MANY_REQUESTS: Verdict.THROTTLED,
}


class WebhookRoute(RequestRoute):
    channel = Channel.WEBHOOK

    def __init__(self, name: str, settings: DeliverySettings, on_change: Callable[[], None]) -> None:
        super().__init__(name, on_change)
        self._url, self._seconds = settings.webhook_url.strip(), settings.response_timeout_seconds
        self._host = host_of(self._url, name)
        self._signer = Webhook(_key_of(settings.webhook_secret))
        self._tls = tls_context(settings)

    async def run(self) -> None:
        async with open_session(self._seconds, self._tls) as self._session:
            await super().run()

    async def _send(self, submission: Submission) -> Answer:
        id_, body, now = submission.message.recipient, submission.message.body or "", datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": id_,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": self._signer.sign(id_, now, body),
        }
        try:
            heard = await fetch(self._session, "POST", self._url, headers, body.encode())
        except UnreachableError as error:
            return self._unreachable(f"The webhook at {self._host} is not available: {error}.")
        except UnansweredError:
            return Answer(Verdict.UNANSWERED, error="the webhook did not answer")
        self._works()
        return _answer(heard)


def _answer(heard: HttpAnswer) -> Answer:
    """Its body is not kept, as it may repeat the record."""
    verdict, said = _VERDICTS.get(heard.status, Verdict.DEFERRED), f"HTTP {heard.status}"
    if verdict.is_taken:
        return Answer(verdict, remark=said)
    return Answer(verdict, error=said, retry_after=heard.seconds_to_wait)


def _key_of(secret: str) -> bytes:
    encoded = secret.strip().removeprefix("whsec_").rstrip("=")
    with suppress(ValueError):
        if len(key := base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)) in _SECRET_BYTES:
            return key
    raise SettingsError(
        "delivery.webhook_secret must be whsec_ and 24 to 64 bytes in base64."
        " To make one: echo whsec_$(openssl rand -base64 32)"
    )
