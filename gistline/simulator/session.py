"""One client's connection to the simulator, and the receipts that are owed to its account.

    open -> bound -> closed               (an unbind, a lost connection, or bytes that are not SMPP)
      `--------------^                    (a refused bind, or none in time)

Receipts that a closed session had not acknowledged go back to its account, for the next session.
"""

import asyncio
from collections import deque
from collections.abc import Callable

from msgspec.structs import replace

from streams.delivery.smpp.pdu import (
    LAST_SEQUENCE,
    RESPONSE,
    VERSION,
    Bind,
    Command,
    Framer,
    Pdu,
    ShortMessage,
    bind_response,
)
from streams.delivery.smpp.status import TEMPORARY, ProtocolError, Status

_BIND_SECONDS = 30
_RECEIPT_WINDOW = 256
_MOST_RECEIPTS = 100_000
_BINDS = (Command.BIND_RECEIVER, Command.BIND_TRANSMITTER, Command.BIND_TRANSCEIVER)


class Client:
    """An account. Receipts and replies go to its binds in turn, and are kept until one acknowledges them."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.receivers: deque[Session] = deque()
        self.receipts: deque[ShortMessage] = deque(maxlen=_MOST_RECEIPTS)
        self.taken_at: deque[float] = deque()
        """When the parts of the last second were taken, if there is a rate limit."""

    def send_receipts(self) -> None:
        while self.receipts and any(session.has_room for session in self.receivers):
            self.receivers.rotate()
            if self.receivers[0].has_room:
                self.receivers[0].send_receipt(self.receipts.popleft())


class Session(asyncio.Protocol):
    """`log_in` and `submit` refuse by raising `ProtocolError`. Otherwise `submit` sends its own response."""

    def __init__(
        self,
        sessions: set["Session"],
        log_in: Callable[[Bind], Client],
        submit: Callable[["Session", Client, Pdu], None],
    ) -> None:
        self._sessions, self._log_in, self._submit = sessions, log_in, submit
        self._framer = Framer()
        self._client: Client | None = None
        self._may_submit = False
        self._version = VERSION
        self._sequence = 0
        self._unacknowledged: dict[int, ShortMessage] = {}

    @property
    def has_room(self) -> bool:
        return len(self._unacknowledged) < _RECEIPT_WINDOW and not self._transport.is_closing()

    def send(self, pdu: Pdu) -> None:
        if not self._transport.is_closing():
            self._transport.write(pdu.encode())

    def send_receipt(self, receipt: ShortMessage) -> None:
        self._sequence = self._sequence % LAST_SEQUENCE + 1
        self._unacknowledged[self._sequence] = receipt
        understood = receipt if self._version >= VERSION else replace(receipt, options={})
        self.send(Pdu(Command.DELIVER_SM, self._sequence, understood.encode()))

    def drop(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport: asyncio.Transport = transport  # type: ignore[assignment]
        self._bind_timer = asyncio.get_running_loop().call_later(_BIND_SECONDS, self.drop)
        self._sessions.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        self._bind_timer.cancel()
        self._sessions.discard(self)
        if self._client and self in self._client.receivers:
            self._client.receivers.remove(self)
            self._client.receipts.extendleft(reversed(self._unacknowledged.values()))
            self._client.send_receipts()

    def pause_writing(self) -> None:
        """A client that does not read its responses is not read either."""
        self._transport.pause_reading()

    def resume_writing(self) -> None:
        self._transport.resume_reading()

    def data_received(self, data: bytes) -> None:
        try:
            for pdu in self._framer.feed(data):
                if self._transport.is_closing():
                    break
                try:
                    self._handle(pdu)
                except ProtocolError as error:
                    self.send(pdu.response(error.status))
                    if not self._client and pdu.command in _BINDS:
                        self._transport.close()
        except ProtocolError as error:
            self.send(Pdu(Command.GENERIC_NACK, 0, status=error.status))
            self._transport.close()
        if self._client:
            self._client.send_receipts()

    def _handle(self, pdu: Pdu) -> None:
        if pdu.command & RESPONSE:
            receipt = self._unacknowledged.pop(pdu.sequence, None)
            if receipt and self._client and pdu.status in TEMPORARY:
                asyncio.get_running_loop().call_later(1, self._client.receipts.append, receipt)
        elif pdu.command == Command.SUBMIT_SM:
            if not self._client or not self._may_submit:
                raise ProtocolError(Status.NOT_BOUND)
            self._submit(self, self._client, pdu)
        elif pdu.command in _BINDS:
            self._bind(pdu)
        elif pdu.command == Command.ENQUIRE_LINK:
            self.send(pdu.response())
        elif pdu.command == Command.UNBIND:
            self.send(pdu.response(Status.OK if self._client else Status.NOT_BOUND))
            self._transport.close()
        else:
            self.send(pdu.nack(Status.INVALID_COMMAND))

    def _bind(self, pdu: Pdu) -> None:
        if self._client:
            raise ProtocolError(Status.ALREADY_BOUND)
        bind = Bind.decode(pdu.body)
        self._client = self._log_in(bind)
        self._bind_timer.cancel()
        self._may_submit, self._version = pdu.command != Command.BIND_RECEIVER, bind.version
        self.send(pdu.response(body=bind_response("gistline", bind.version)))
        if pdu.command != Command.BIND_TRANSMITTER:
            self._client.receivers.append(self)
