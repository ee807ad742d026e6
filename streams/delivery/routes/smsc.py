"""The route to an SMSC: keeps a bind up, and turns parts into submit_sm and responses into verdicts."""

import asyncio
import time
from collections.abc import Callable

from msgspec.structs import replace

from agents.shared import gsm
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Verdict
from streams.delivery.routes.base import Report, RouteStatus, back_off, explain, tls_context
from streams.delivery.routes.codes import ErrorCodes
from streams.delivery.smpp import text
from streams.delivery.smpp.account import Account
from streams.delivery.smpp.connection import BindRefusedError, Connection, OnReceipt
from streams.delivery.smpp.pdu import HAS_HEADER, Address, Command, Pdu, ShortMessage, Tag, leading_string
from streams.delivery.smpp.receipts import Receipt
from streams.delivery.smpp.replies import Reply
from streams.delivery.smpp.status import ABOUT_THE_ACCOUNT, ABOUT_THE_MESSAGE, Status, describe

_STEADY_SECONDS = 2  # A bind that lasted this long was no failure.
_REFUSED_WAIT_SECONDS = 30  # SMSCs lock out an account that keeps trying a wrong password.
_LEAST_VALIDITY_SECONDS = 60  # One that has passed by the SMSC's clock would be refused as malformed.
_VERDICTS: dict[int, Verdict] = {
    Status.THROTTLED: Verdict.THROTTLED,
    **dict.fromkeys(ABOUT_THE_MESSAGE, Verdict.REJECTED),
    **dict.fromkeys(ABOUT_THE_ACCOUNT, Verdict.BARRED),
}


class SmscRoute(RouteStatus):
    def __init__(
        self, name: str, url: str, settings: DeliverySettings, on_change: Callable[[], None], on_receipt: OnReceipt
    ) -> None:
        super().__init__(name, on_change)
        self._account = Account.parse(url, f"delivery.{name}")
        self._tls = tls_context(settings) if self._account.tls else None
        self._settings, self._on_receipt, self._codes = settings, on_receipt, ErrorCodes(settings)
        self._connection: Connection | None = None

    async def run(self) -> None:
        failures = 0
        while True:
            refused = False
            try:
                cause = await self._stay_bound()
            except OSError as error:
                cause, refused = explain(error), isinstance(error, BindRefusedError)
            steady = self.up_since is not None and time.monotonic() - self.up_since > _STEADY_SECONDS
            failures = 0 if steady else failures + 1
            self._went_down(f"The SMSC at {self._account.host}:{self._account.port} is not available: {cause}.")
            await asyncio.sleep(back_off(failures + 2, _REFUSED_WAIT_SECONDS) if refused else back_off(failures))

    async def _stay_bound(self) -> str:
        connection = Connection(self._hear, self._settings.response_timeout_seconds, self._settings.alphabet)
        try:
            await connection.open(self._account, self._tls)
            self._connection = connection
            self._works()
            self._came_up()
            return await connection.keep_alive(self._settings.keepalive_seconds)
        finally:
            try:
                if self._connection:
                    self._connection = None
                    await connection.unbind()
            finally:
                connection.abort("we closed the connection")

    def submit(self, submission: Submission, report: Report) -> None:
        connection = self._connection
        if connection is None or not connection.is_open:
            report(Answer(Verdict.UNSENT))
            return

        def on_response(response: Pdu | None) -> None:
            if response is None:
                report(Answer(Verdict.UNANSWERED, error="the SMSC did not answer", link_lost=not connection.is_open))
                return
            report(self._judge(response))
            if response.status == Status.NOT_BOUND:
                connection.abort("it has forgotten our bind")

        message = submit_sm(submission, self._settings, with_options=connection.takes_options)
        connection.request(Command.SUBMIT_SM, message.encode(), on_response)

    def _hear(self, heard: Receipt | Reply, answer: Callable[[Status], None]) -> None:
        if isinstance(heard, Receipt) and heard.error and self._codes.verdict(heard.error) is Verdict.UNSUBSCRIBED:
            heard = replace(heard, unsubscribed=True)
        self._on_receipt(heard, answer)

    def _judge(self, response: Pdu) -> Answer:
        status = response.status
        if status == Status.OK and response.command != Command.GENERIC_NACK:
            verdict = Verdict.ACCEPTED if self._settings.receipt_wait_seconds else Verdict.SENT
            return Answer(verdict, leading_string(response.body))
        return Answer(self._codes.verdict(status) or _VERDICTS.get(status, Verdict.DEFERRED), error=describe(status))


def submit_sm(submission: Submission, settings: DeliverySettings, *, with_options: bool) -> ShortMessage:
    message, (part,) = submission.message, submission.parts
    header = gsm.concatenation_header(message.reference or 0, len(message.parts), part.position)
    coding, data = text.encode(part.text, message.encoding, header, settings.alphabet)
    expires_at = max(message.expires_at, time.time() + _LEAST_VALIDITY_SECONDS)
    return ShortMessage(
        source=Address.parse(settings.source),
        destination=Address.parse(message.recipient),
        esm_class=HAS_HEADER if header else 0,
        validity=time.strftime("%y%m%d%H%M%S000+", time.gmtime(expires_at)),
        registered_delivery=int(settings.receipt_wait_seconds > 0),
        data_coding=coding,
        data=data,
        options={Tag.USER_MESSAGE_REFERENCE: part.user_reference.to_bytes(2)} if with_options else {},
    )
