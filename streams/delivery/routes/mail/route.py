"""The route to a mail server. Each mail has a connection of its own, and is in doubt only once its DATA has begun."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import closing, suppress

from aiosmtplib import SMTP, SMTPException, SMTPResponseException

from schemas.audio import Audio
from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from streams.delivery.outbox.leasing import Submission
from streams.delivery.outbox.message import Answer, Message, Verdict
from streams.delivery.routes.base import RequestRoute, explain, tls_context
from streams.delivery.routes.mail.compose import compose, sender_of
from streams.delivery.routes.mail.server import Refusal, mail_server
from streams.ledger.arrivals import stored_audio
from streams.ledger.database import Database, LedgerUnavailableError
from streams.runtime.codec import decode
from streams.runtime.topics import AUDIO

_DATA_PATIENCE = 20  # Times the response timeout: a server may scan a mail for minutes (RFC 5321, 4.5.3.2.6).
_DOUBTS_WITH_RECORDING = 3  # Then the recording itself may be what breaks the connection, or the sender.
_FAULTS = (SMTPException, OSError, ValueError)


class _TooLargeError(Exception):
    pass


class MailRoute(RequestRoute):
    channel = Channel.EMAIL
    _longest_pause = 60  # Providers lock an account whose password is tried too often.

    def __init__(self, name: str, settings: DeliverySettings, on_change: Callable[[], None], ledger: Database) -> None:
        super().__init__(name, on_change)
        self._server, self._sender = mail_server(settings.smtp), sender_of(settings.email_from)
        self._seconds, self._tls, self._ledger = settings.response_timeout_seconds, tls_context(settings), ledger
        self._composing = asyncio.Lock()

    async def run(self) -> None:
        self._own_name = await asyncio.to_thread(socket.getfqdn)  # The library would look it up for every mail.
        await super().run()

    async def _send(self, submission: Submission) -> Answer:
        message = submission.message
        if message.body and submission.parts[0].doubts < _DOUBTS_WITH_RECORDING:
            with suppress(_TooLargeError):
                return await self._attempt(message, with_recording=True)
        try:
            return await self._attempt(message, with_recording=False)
        except _TooLargeError as error:
            return Answer(Verdict.REJECTED, error=str(error))

    async def _attempt(self, message: Message, *, with_recording: bool) -> Answer:
        server = self._server
        client = SMTP(
            hostname=server.host,
            port=server.port,
            username=server.user or None,
            password=server.password or None,
            local_hostname=self._own_name,
            use_tls=server.tls,
            start_tls=server.starttls,
            tls_context=self._tls,
            timeout=self._seconds,
        )
        with closing(client):
            try:
                await client.connect()
                await client.mail(self._sender.addr_spec)
            except _FAULTS as error:
                return self._unreachable(f"The mail server at {server.host} is not available: {_cause(error)}.")
            self._works()
            try:
                await client.rcpt(message.recipient)
                mail = await self._compose(message, with_recording)
            except SMTPResponseException as error:
                return _refused(Refusal(error.code, error.message))
            except _FAULTS as error:
                return Answer(Verdict.DEFERRED, error=_cause(error))
            except LedgerUnavailableError:
                return Answer(Verdict.UNSENT)
            return await self._hand_over(client, mail)

    async def _compose(self, message: Message, with_recording: bool) -> bytes:
        """One at a time, which bounds the memory and the cores that recordings take."""
        async with self._composing:
            _, records = await self._ledger.read(stored_audio, message.voicemail) if with_recording else (None, [])
            pieces: list[Audio] = [decode(AUDIO, record) for record in records]
            return await asyncio.to_thread(compose, message, self._sender, pieces)

    async def _hand_over(self, client: SMTP, mail: bytes) -> Answer:
        if not client.is_connected:
            return Answer(Verdict.DEFERRED, error="it closed the connection")
        try:
            await client.data(mail, timeout=self._seconds * _DATA_PATIENCE)
        except SMTPResponseException as error:
            if (refusal := Refusal(error.code, error.message)).is_too_large:
                raise _TooLargeError(refusal.error) from None
            return (
                _refused(refusal) if error.code >= 400 else Answer(Verdict.UNANSWERED, error="its answer was garbled")
            )
        except _FAULTS:
            return Answer(Verdict.UNANSWERED, error="the mail server did not answer")
        with suppress(*_FAULTS):
            await client.quit(timeout=1)
        return Answer(Verdict.SENT)


def _refused(refusal: Refusal) -> Answer:
    return Answer(refusal.verdict, error=refusal.error)


def _cause(error: Exception) -> str:
    """Never in the server's own words."""
    if isinstance(error, SMTPResponseException):
        return f"it answered {Refusal(error.code, error.message).error}"
    return explain(error.__cause__ if isinstance(error.__cause__, OSError) else error).rstrip(".")
