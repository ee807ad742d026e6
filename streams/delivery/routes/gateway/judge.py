"""Turns an HTTP answer into a verdict: by the operator's codes, the provider's, the status, and then its words."""

import re
from contextlib import suppress
from http import HTTPStatus

from schemas.errors import SettingsError
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.codes import ErrorCodes
from streams.delivery.routes.gateway.answers import Reading, read_body
from streams.delivery.routes.gateway.providers.base import Outcome, Provider, Response
from streams.delivery.routes.http import HttpAnswer

_BY_STATUS = {
    **dict.fromkeys((*range(300, 400), 401, 402, 405, 407, 415, 501, 505), Verdict.BARRED),
    **dict.fromkeys((413, 414), Verdict.REJECTED),
    408: Verdict.DEFERRED,
    429: Verdict.THROTTLED,
    503: Verdict.DEFERRED,
}
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_ID = re.compile(r"[!-~]{1,64}")


class Judge:
    """`secrets` are the words of the request that must not be kept. `success` is `delivery.gateway_success`."""

    def __init__(self, provider: Provider, settings: DeliverySettings, secrets: frozenset[str], success: str) -> None:
        self._provider, self._secrets, self._codes = provider, secrets, ErrorCodes(settings)
        self.polls = provider.polls and settings.receipt_wait_seconds > 0
        try:
            self._success = re.compile(success)
        except re.error as error:
            raise SettingsError(f"delivery.gateway_success is not a regular expression: {error}.") from None

    def answer(self, heard: HttpAnswer, text: str) -> Answer:
        """`text` is the SMS that was sent."""
        reading = read_body(heard.body, text, self._secrets)
        said = f"HTTP {heard.status} {reading.remark}".strip()
        verdict, message_id = self._verdict(heard, reading)
        if verdict.is_taken:
            return Answer(verdict, message_id, remark=said)
        return Answer(verdict, error=said, retry_after=heard.seconds_to_wait)

    def outcome(self, heard: HttpAnswer) -> tuple[Outcome, bool] | None:
        """What a poll told, if anything, and whether that means that the recipient has unsubscribed."""
        with suppress(*_WRONG_SHAPE):
            if heard.status == HTTPStatus.OK and (outcome := self._provider.read_outcome(heard.body)):
                return outcome._replace(error=outcome.error[:20]), self._known(outcome.error) is Verdict.UNSUBSCRIBED
        return None

    def _verdict(self, heard: HttpAnswer, reading: Reading) -> tuple[Verdict, str]:
        is_2xx = heard.status < HTTPStatus.MULTIPLE_CHOICES
        try:
            response = self._provider.read(heard.body)
        except _WRONG_SHAPE:
            if is_2xx:  # Perhaps a proxy's page, or a body that was cut off. Nobody knows whether the SMS left.
                return Verdict.UNANSWERED, ""
            response = Response("unknown")
        if response is None:
            return self._guess(heard, reading, is_2xx), ""
        if response.error or not is_2xx:
            listed = self._known(response.error) or self._codes.verdict(heard.status)
            return listed or _by_status(heard.status) or Verdict.DEFERRED, ""
        message_id = str(response.message_id) if _ID.fullmatch(str(response.message_id)) else ""
        return Verdict.PENDING if self.polls and message_id else Verdict.SENT, message_id

    def _guess(self, heard: HttpAnswer, reading: Reading, is_2xx: bool) -> Verdict:
        listed = self._codes.verdict(*reading.codes, heard.status)
        if is_2xx:
            is_error = reading.is_error or listed
            if self._success.search(heard.body) if self._success.pattern else not is_error:
                return Verdict.SENT
            if not is_error:  # Perhaps the pattern is wrong, and each try would be another SMS.
                return Verdict.REJECTED
        return listed or _by_status(heard.status) or reading.cause or Verdict.DEFERRED

    def _known(self, code: str) -> Verdict | None:
        return self._codes.verdict(code) or self._provider.verdicts.get(code)


def _by_status(status: int) -> Verdict | None:
    """After most 5xx, the gateway may have broken down when it had passed the message on."""
    return _BY_STATUS.get(status) or (Verdict.UNANSWERED if status >= HTTPStatus.INTERNAL_SERVER_ERROR else None)
