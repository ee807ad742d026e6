"""Store and forward: keeps each message until its handset can take it, then writes its receipt."""

import itertools
import secrets
import time
import uuid
from collections.abc import Callable

from msgspec import Struct

from gistline.simulator.behaviour import Dialect
from gistline.simulator.checks import Fragment
from gistline.simulator.handsets import Handsets
from streams.delivery.smpp.pdu import ShortMessage, Tag, string
from streams.delivery.smpp.receipts import IS_RECEIPT, MessageState

MOST_STORED = 100_000
_ID_FORMATS = {
    "hex": ("08x", "08x"),
    "decimal": ("d", "d"),
    "hex-decimal": ("08x", "010d"),
    "decimal-hex": ("d", "X"),
    "padded": ("012X", "X"),
}
_ALWAYS, _ON_FAILURE = 1, 2


class _Stored(Struct, frozen=True):
    account: str
    message: ShortMessage
    fragment: Fragment
    receipt_id: str


class Centre:
    def __init__(self, dialect: Dialect, handsets: Handsets, on_receipt: Callable[[str, ShortMessage], None]) -> None:
        self._dialect, self._handsets, self._on_receipt = dialect, handsets, on_receipt
        self._numbers = itertools.count(secrets.randbelow(2**31))  # So that a restart is unlikely to repeat an id.
        self._off_until: dict[str, float] = {}
        self._stored: list[_Stored] = []

    @property
    def is_full(self) -> bool:
        return len(self._stored) >= MOST_STORED

    def switch_off(self, number: str, seconds: float) -> None:
        self._off_until[number.removeprefix("+")] = time.time() + seconds

    def take(self, account: str, message: ShortMessage, fragment: Fragment, *, deliverable: bool) -> str:
        """Accept a message, and return its id."""
        if self._dialect.ids == "uuid":
            response_id = receipt_id = str(uuid.uuid4())
        else:
            number = next(self._numbers)
            response_id, receipt_id = (format(number, style) for style in _ID_FORMATS[self._dialect.ids])
        stored = _Stored(account, message, fragment, receipt_id)
        if not deliverable:
            self._report(stored, MessageState.UNDELIV)
        elif not self._forward(stored):
            self._stored.append(stored)
        return response_id

    def retry(self) -> None:
        """Deliver or expire what has been waiting."""
        self._stored = [stored for stored in self._stored if not self._forward(stored)]

    def _forward(self, stored: _Stored) -> bool:
        fragment, now = stored.fragment, time.time()
        if now >= fragment.expires_at:
            self._report(stored, MessageState.EXPIRED)
        elif now >= max(fragment.not_before, self._off_until.get(fragment.to.removeprefix("+"), 0)):
            self._handsets.receive(fragment)
            self._report(stored, MessageState.DELIVRD)
        else:
            return False
        return True

    def _report(self, stored: _Stored, state: MessageState) -> None:
        message, delivered = stored.message, state is MessageState.DELIVRD
        wanted = message.registered_delivery & 3
        if wanted != _ALWAYS and (wanted != _ON_FAILURE or delivered):
            return
        submitted, done = (time.strftime("%y%m%d%H%M", time.gmtime(at)) for at in (stored.fragment.accepted_at, None))
        text = (
            f"id:{stored.receipt_id} sub:001 dlvrd:{delivered:03} submit date:{submitted} done date:{done}"
            f" stat:{state.name} err:{not delivered:03} text:{stored.fragment.text[:20]}"
        )
        options: dict[int, bytes] = {}
        if not self._dialect.plain_receipts:
            options = {Tag.RECEIPTED_MESSAGE_ID: string(stored.receipt_id), Tag.MESSAGE_STATE: bytes([state])}
            if reference := message.options.get(Tag.USER_MESSAGE_REFERENCE):
                options[Tag.USER_MESSAGE_REFERENCE] = reference
        receipt = ShortMessage(
            source=message.destination,
            destination=message.source,
            esm_class=IS_RECEIPT,
            data=text.encode("ascii", "replace"),
            options=options,
        )
        self._on_receipt(stored.account, receipt)
