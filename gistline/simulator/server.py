"""The simulator: listens, checks credentials, and decides what becomes of each submission."""

import asyncio
import contextlib
import hmac
import ipaddress
import math
import os
import random
import socket
import ssl
import time
from collections import Counter, deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO, Self
from urllib.parse import quote

import msgspec

from gistline.simulator.behaviour import Dialect, Faults
from gistline.simulator.centre import Centre
from gistline.simulator.checks import Fragment, read_submission
from gistline.simulator.handsets import Handsets, Received
from gistline.simulator.session import Client, Session
from schemas.errors import BadInputError, GistlineError, SettingsError
from streams.delivery.smpp import text
from streams.delivery.smpp.pdu import Address, Bind, Pdu, ShortMessage, string
from streams.delivery.smpp.status import ProtocolError, Status

_RETRY_SECONDS = 0.25
_LONGEST_REPLY = 160
_MOST_HANDSETS = 100_000
_FAULTS = ("throttle", "queue_full", "silence", "lost_response", "drop", "undeliverable", "delay")


class Simulator:
    """An async context manager. With no `accounts` it takes any credentials, and listens only on loopback."""

    def __init__(
        self,
        host: str = "127.0.0.1",
        port: int = 0,
        *,
        accounts: Mapping[str, str] | None = None,
        dialect: Dialect | None = None,
        faults: Faults | None = None,
        record: Path | None = None,
        keep: int = 10_000,
        on_received: Callable[[Received], None] | None = None,
        on_taken: Callable[[Fragment], None] | None = None,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.host, self.port = host, port
        self.faults = faults or Faults()
        """May be replaced while it runs."""
        self.script: deque[str | Status | None] = deque()
        """For the next submissions, in place of chance: a fault's name, a status to refuse with, or None."""
        self.refusals: dict[str, int] = {}
        """The status that every submission to a number gets, by its digits. Under "" it is for all numbers."""
        self.received: deque[Received] = deque(maxlen=keep)
        """The last `keep` messages that handsets showed."""
        self.counts: Counter[str] = Counter()
        """`binds`, `submitted` (valid parts), `taken`, `refused`, `replies`, and each fault."""
        self._accounts, self._dialect, self._tls = dict(accounts or {}), dialect or Dialect(), tls
        self._record_path, self._on_received, self._on_taken = record, on_received, on_taken
        self._record: BinaryIO | None = None
        self._random = random.Random(self.faults.seed)
        self._handsets = Handsets(self._show)
        self._centre = Centre(self._dialect, self._handsets, self._owe_receipt)
        self._clients: dict[str, Client] = {}
        self._last_texted: dict[str, tuple[str, str]] = {}
        """By a handset's digits: an account, and the sender that it showed."""
        self._sessions: set[Session] = set()
        self._server: asyncio.Server | None = None
        self._exit = contextlib.ExitStack()

    @property
    def address(self) -> str:
        """Its URL without credentials."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'smpps' if self._tls else 'smpp'}://{host}:{self.port}"

    @property
    def url(self) -> str:
        """The value for `delivery.smsc`, with the first account's credentials."""
        user, password = next(iter(self._accounts.items()), ("gistline", ""))
        return self.address.replace("//", f"//{quote(user, safe='')}:{quote(password, safe='')}@")

    async def __aenter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            if self._record_path:
                private = os.open(self._record_path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
                self._record = stack.enter_context(os.fdopen(private, "ab", buffering=0))
            await self.listen()
            stack.callback(self._handsets.give_up)
            stack.callback(asyncio.create_task(self._keep_trying()).cancel)
            stack.callback(self.go_down)
            self._exit = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._exit.close()
        await asyncio.sleep(0)  # Sockets close on the loop's next pass.

    async def listen(self) -> None:
        """Start, or end an outage on the same port."""
        loop = asyncio.get_running_loop()
        try:
            address = str((await loop.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM))[0][4][0])
            if not ipaddress.ip_address(address).is_loopback and not (self._accounts and all(self._accounts.values())):
                raise SettingsError("Off loopback the simulator needs credentials: give --account USER:PASSWORD.")
            self._server = await loop.create_server(
                lambda: Session(self._sessions, self._log_in, self._submit), address, self.port, ssl=self._tls
            )
        except (OSError, UnicodeError) as error:
            raise GistlineError(f"The simulator cannot listen on {self.host}:{self.port}: {error}") from None
        self.port = self._server.sockets[0].getsockname()[1]

    def go_down(self) -> None:
        """Begin an outage: stop listening and drop every connection. Stored messages and receipts are kept."""
        if self._server:
            self._server.close()
        for session in list(self._sessions):
            session.drop()

    def switch_off(self, number: str, seconds: float = math.inf) -> None:
        """Messages for this handset are stored until it is on again, or until their validity ends."""
        self._centre.switch_off(number, seconds)

    def switch_on(self, number: str) -> None:
        self._centre.switch_off(number, 0)
        self._centre.retry()

    def reply(self, number: str, words: str) -> None:
        """Send an SMS from a handset, to the sender and account that last texted it. It waits for a bind."""
        account, to = self._last_texted.get(number.removeprefix("+")) or (next(iter(self._clients), None), "")
        if account is None:
            raise BadInputError("No client has bound yet, so a reply has nowhere to go.")
        alphabet = self._dialect.alphabet
        coding, data = text.encode(words, text.encoding_for(words, alphabet), b"", alphabet)
        if len(data) > _LONGEST_REPLY:
            raise BadInputError("A reply must fit one SMS.")
        self.counts["replies"] += 1
        client = self._clients[account]
        source, destination = Address.parse(number), Address.parse(to)
        client.receipts.append(ShortMessage(source=source, destination=destination, data_coding=coding, data=data))
        client.send_receipts()

    async def _keep_trying(self) -> None:
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            self._centre.retry()
            for client in self._clients.values():
                client.send_receipts()

    def _log_in(self, bind: Bind) -> Client:
        if self._accounts:
            if bind.system_id not in self._accounts:
                raise ProtocolError(Status.INVALID_SYSTEM_ID)
            if not hmac.compare_digest(bind.password.encode(), self._accounts[bind.system_id].encode()):
                raise ProtocolError(Status.INVALID_PASSWORD)
        self.counts["binds"] += 1
        return self._clients.setdefault(bind.system_id, Client(bind.system_id))

    def _submit(self, session: Session, client: Client, pdu: Pdu) -> None:
        message = ShortMessage.decode(pdu.body)
        fragment = read_submission(message, self._dialect.alphabet, time.time())
        self.counts["submitted"] += 1
        if status := self.refusals.get(fragment.to.removeprefix("+")) or self.refusals.get(""):
            self.counts["refused"] += 1
            session.send(pdu.response(status))
            return
        fault = self._next_fault(client)
        if isinstance(fault, Status):
            raise ProtocolError(fault)
        if fault:
            self.counts[fault] += 1
        if fault in ("throttle", "queue_full"):
            raise ProtocolError(Status.THROTTLED if fault == "throttle" else Status.QUEUE_FULL)
        if fault == "silence":
            return
        self.counts["taken"] += 1
        self._last_texted[fragment.to.removeprefix("+")] = client.name, fragment.source
        if len(self._last_texted) > _MOST_HANDSETS:
            self._last_texted.clear()
        if self._on_taken:
            self._on_taken(fragment)
        message_id = self._centre.take(client.name, message, fragment, deliverable=fault != "undeliverable")
        response = pdu.response(body=string(message_id))
        if fault == "drop":
            session.drop()
        elif fault == "delay":
            asyncio.get_running_loop().call_later(self.faults.delay_seconds, session.send, response)
        elif fault != "lost_response":
            session.send(response)

    def _next_fault(self, client: Client) -> str | Status | None:
        if self.script:
            return self.script.popleft()
        if self._centre.is_full:
            return "queue_full"
        if limit := self._dialect.parts_per_second:
            now = time.monotonic()
            while client.taken_at and client.taken_at[0] <= now - 1:
                client.taken_at.popleft()
            if len(client.taken_at) >= limit:
                return "throttle"
            client.taken_at.append(now)
        draw = self._random.random()
        for fault in _FAULTS:
            if (draw := draw - getattr(self.faults, fault)) < 0:
                return fault
        return None

    def _owe_receipt(self, account: str, receipt: ShortMessage) -> None:
        self._clients[account].receipts.append(receipt)

    def _show(self, received: Received) -> None:
        if self._record:
            self._record.write(msgspec.json.encode(received) + b"\n")
        self.received.append(received)
        if self._on_received:
            self._on_received(received)
