"""One transceiver bind to an SMSC, from its opening to its loss.

    new -> connected -> bound -> lost     (an unbind, a closed socket, an unanswered enquire_link, or bytes not SMPP)
               `-----------------^        (the bind is refused or not answered)

A lost connection is never opened again. Every request that it still awaited is told so, with None.
"""

import asyncio
import contextlib
import functools
import logging
import ssl
from collections.abc import Callable

from schemas.settings.delivery import Alphabet
from streams.delivery.smpp.account import Account
from streams.delivery.smpp.pdu import LAST_SEQUENCE, RESPONSE, Command, Framer, Pdu, ShortMessage, string, takes_options
from streams.delivery.smpp.receipts import Receipt, read_receipt
from streams.delivery.smpp.replies import Reply, read_reply
from streams.delivery.smpp.status import ProtocolError, Status, describe

log = logging.getLogger(__name__)
_MOST_AWAITED = 10_000

OnResponse = Callable[[Pdu | None], None]
"""Gets the response. It gets None when that is overdue or the connection is lost; a late one may still follow."""
OnReceipt = Callable[[Receipt | Reply, Callable[[Status], None]], None]
"""Gets a receipt or a reply, and the function that answers it. Until that is called with OK, the SMSC keeps it."""


class BindRefusedError(ConnectionError):
    """The SMSC is there, and will not have us."""


class Connection(asyncio.Protocol):
    def __init__(self, on_receipt: OnReceipt, response_timeout: float, alphabet: Alphabet) -> None:
        self.takes_options = False
        self._on_receipt, self._timeout, self._alphabet = on_receipt, response_timeout, alphabet
        self._loop = asyncio.get_running_loop()
        self._transport: asyncio.Transport | None = None
        self._framer = Framer()
        self._sequence = 0
        self._awaited: dict[int, tuple[OnResponse, asyncio.TimerHandle]] = {}
        self._lost = asyncio.Event()
        self._cause = "it closed the connection"
        self._heard_at = 0.0

    @property
    def is_open(self) -> bool:
        return self._transport is not None and not self._transport.is_closing()

    async def open(self, account: Account, tls: ssl.SSLContext | None) -> None:
        """Connect and bind, or raise OSError."""
        async with asyncio.timeout(self._timeout):
            await self._loop.create_connection(lambda: self, account.host, account.port, ssl=tls)
        response = await self._ask(Command.BIND_TRANSCEIVER, account.bind.encode())
        if response is None:
            raise ConnectionError(self._cause if self._lost.is_set() else "it did not answer the bind")
        if response.status or response.command == Command.GENERIC_NACK:
            raise BindRefusedError(f"it refused the bind: {describe(response.status)}")
        self.takes_options = takes_options(response.body)

    async def keep_alive(self, interval: float) -> str:
        """Check the link until it is lost, and return the cause."""
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(interval):
                    await self._lost.wait()
                return self._cause
            asked_at = self._loop.time()
            if await self._ask(Command.ENQUIRE_LINK) is None and self._heard_at < asked_at:
                self.abort("it stopped answering")

    def request(self, command: Command, body: bytes, on_response: OnResponse) -> None:
        """Send a request on an open connection."""
        if len(self._awaited) >= _MOST_AWAITED:  # The oldest is long overdue.
            del self._awaited[next(iter(self._awaited))]
        self._sequence = self._sequence % LAST_SEQUENCE + 1
        self._awaited[self._sequence] = on_response, self._loop.call_later(self._timeout, on_response, None)
        self._send(Pdu(command, self._sequence, body))

    async def unbind(self) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(1):
                await self._ask(Command.UNBIND)

    def abort(self, cause: str) -> None:
        if self._transport and self.is_open:
            self._cause = cause
            self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport  # type: ignore[assignment]

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._lost.set()
        awaited, self._awaited = self._awaited, {}
        for on_response, timer in awaited.values():
            timer.cancel()
            on_response(None)

    def data_received(self, data: bytes) -> None:
        self._heard_at = self._loop.time()
        try:
            for pdu in self._framer.feed(data):
                self._handle(pdu)
        except ProtocolError:
            self.abort("what it sent is not SMPP")

    def _handle(self, pdu: Pdu) -> None:
        if pdu.command & RESPONSE:
            if awaited := self._awaited.pop(pdu.sequence, None):
                on_response, timer = awaited
                timer.cancel()
                on_response(pdu)
        elif pdu.command in (Command.DELIVER_SM, Command.DATA_SM):
            self._take_message(pdu)
        elif pdu.command == Command.ENQUIRE_LINK:
            self._send(pdu.response())
        elif pdu.command == Command.UNBIND:
            self._send(pdu.response())
            self.abort("it ended the session")
        elif pdu.command != Command.ALERT_NOTIFICATION:  # Which has no response.
            self._send(pdu.nack(Status.INVALID_COMMAND))

    def _take_message(self, pdu: Pdu) -> None:
        decode = ShortMessage.decode if pdu.command == Command.DELIVER_SM else ShortMessage.decode_data_sm
        try:
            message = decode(pdu.body)
        except ProtocolError as error:
            log.warning("The SMSC sent a message that cannot be read: %s", error)
            self._answer(pdu, error.status)
            return
        if heard := read_receipt(message) or read_reply(message, self._alphabet):
            self._on_receipt(heard, functools.partial(self._answer, pdu))
        else:
            self._answer(pdu, Status.OK)

    def _answer(self, pdu: Pdu, status: Status) -> None:
        self._send(pdu.response(status, string("")))

    async def _ask(self, command: Command, body: bytes = b"") -> Pdu | None:
        if not self.is_open:
            return None
        responses: asyncio.Queue[Pdu | None] = asyncio.Queue()
        self.request(command, body, responses.put_nowait)
        return await responses.get()

    def _send(self, pdu: Pdu) -> None:
        if self._transport and self.is_open:
            self._transport.write(pdu.encode())
