"""The way into the outbox. Every hop before it may repeat a record, so here the first writer wins.

Each function works inside the caller's transaction.
"""

import secrets
import time
from collections.abc import Callable
from typing import NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from agents.shared import gsm
from schemas.errors import BadInputError
from schemas.settings.delivery import DeliverySettings
from schemas.sms import LATE_AFTER_SECONDS, Pdus
from schemas.state import State
from streams.delivery.outbox.batch import Batch, slices
from streams.delivery.outbox.floods import HourlyCap, caller_of, tell_subscribers
from streams.delivery.outbox.message import HOUR, PRIORITIES, Message
from streams.delivery.smpp.text import encoding_for
from streams.ledger.outbox_tables import ASIDES, NOTICE, TEXT, lock_outbox, messages
from streams.ledger.tables import voicemails

_EARLIER = (
    sa.select(voicemails.c.id, messages.c.id, messages.c.kind, messages.c.state)
    .select_from(voicemails.outerjoin(messages))
    .where(voicemails.c.id.in_(sa.bindparam("ids", expanding=True)))
    .with_for_update(read=True, key_share=True, of=voicemails)
)
_LAST_REFERENCE = (
    sa.select(messages.c.reference)
    .where(messages.c.recipient == sa.bindparam("recipient"), messages.c.reference.is_not(None))
    .order_by(messages.c.id.desc())
    .limit(1)
)


class OutgoingSms(Struct, frozen=True):
    pdus: Pdus
    not_before: float
    """When it may leave; a time in the past means now. Its validity counts from then."""

    @property
    def is_notice(self) -> bool:
        return self.pdus.speech.status == "failed"


class _Earlier(NamedTuple):
    """A message that a voicemail has already."""

    id: int
    kind: str
    state: str

    @property
    def is_notice(self) -> bool:
        return self.kind.startswith(NOTICE)


def enqueue(connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings) -> list[OutgoingSms]:
    """Queue each voicemail's first text, or its first plain notice if it has no text.

    Returns the entries that came first, including any that the hourly cap then withheld.
    """

    def is_first(entry: OutgoingSms, earlier: list[_Earlier]) -> bool:
        return not earlier or (not entry.is_notice and all(message.is_notice for message in earlier))

    lock_outbox(connection)
    return _add(connection, _choose(connection, entries, is_first), settings)


def resend(
    connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings, *, run: str, even_delivered: bool
) -> list[OutgoingSms]:
    """Queue texts or plain notices again, once for each run, and return those that were queued or withheld by the cap.

    Unless `even_delivered`, it leaves out voicemails whose text has arrived, or may have, or is on its way.
    """
    lock_outbox(connection)
    return _add(connection, _choose_again(connection, entries, run, even_delivered), settings, run)


def resendable(
    connection: sa.Connection, entries: list[OutgoingSms], *, run: str, even_delivered: bool
) -> list[OutgoingSms]:
    """What `resend` would return. It changes nothing."""
    return [entry for entry, _ in _choose_again(connection, entries, run, even_delivered)]


_Chosen = list[tuple[OutgoingSms, list[_Earlier]]]


def _kind(entry: OutgoingSms, run: str) -> str:
    if entry.is_notice:
        return f"{NOTICE} {run}".strip()
    return f"replay {run}" if run else TEXT


def _choose_again(connection: sa.Connection, entries: list[OutgoingSms], run: str, even_delivered: bool) -> _Chosen:
    def is_wanted(entry: OutgoingSms, earlier: list[_Earlier]) -> bool:
        if any(message.kind == _kind(entry, run) for message in earlier):
            return False
        texts = [message for message in earlier if not message.is_notice]
        if entry.is_notice and texts:
            return False
        reaching = (State.QUEUED, State.SENT, State.DELIVERED)
        return even_delivered or not any(one.state in reaching for one in (earlier if entry.is_notice else texts))

    return _choose(connection, entries, is_wanted)


def _choose(
    connection: sa.Connection, entries: list[OutgoingSms], wins: Callable[[OutgoingSms, list[_Earlier]], bool]
) -> _Chosen:
    """At most one entry for each voicemail that the ledger still holds: a text, if there is one."""
    best: dict[str, OutgoingSms] = {}
    for entry in entries:
        rival = best.get(entry.pdus.voicemail.id)
        if rival is None or (rival.is_notice and not entry.is_notice):
            best[entry.pdus.voicemail.id] = entry
    earlier: dict[str, list[_Earlier]] = {}
    for ids in slices(best):
        for voicemail, id_, kind, state in connection.execute(_EARLIER, {"ids": ids}):
            earlier.setdefault(voicemail, []).extend(
                [_Earlier(id_, kind, state)] if kind and kind not in ASIDES else []
            )
    return [(entry, earlier[id_]) for id_, entry in best.items() if id_ in earlier and wins(entry, earlier[id_])]


def _add(connection: sa.Connection, chosen: _Chosen, settings: DeliverySettings, run: str = "") -> list[OutgoingSms]:
    now = time.time()
    batch, entries = Batch(connection, now), [entry for entry, _ in chosen]
    cap = HourlyCap(connection, [(entry.pdus, max(entry.not_before, now)) for entry in entries], settings.hourly_cap)
    references: dict[str, int] = {}
    new, untold = [], []
    for entry, earlier in chosen:
        pdus, voicemail, leaves = entry.pdus, entry.pdus.voicemail, max(entry.not_before, now)
        message = Message(
            voicemail=voicemail.id,
            kind=_kind(entry, run),
            caller=caller_of(pdus),
            recipient=voicemail.recipient,
            not_before=leaves,
            expires_at=leaves + settings.validity_hours * HOUR,
            late_at=voicemail.called_at + LATE_AFTER_SECONDS,
            late_text=pdus.late_sms.text,
        )
        new.append(message)
        if not cap.admits(pdus, leaves):
            message.state, message.not_before, message.late_text = State.WITHHELD, None, None
            message.overtaken = bool(earlier)
            if not earlier:
                untold.append(pdus)
            continue
        for old in batch.load(old.id for old in earlier):
            message.follow(old, now)
        if max(_most_parts(pdus.sms.text), _most_parts(pdus.late_sms.text)) > 1:
            message.reference = next_reference(connection, voicemail.recipient, references)
        priority = len(PRIORITIES) if pdus.labels.spam else PRIORITIES[pdus.labels.priority]
        message.cut(pdus.sms.text, priority, settings.alphabet, now)
        message.revise(settings.alphabet, now)
    batch.add(new)
    tell_subscribers(batch, untold, settings)
    batch.finish()
    return entries


def _most_parts(text: str) -> int:
    """In any alphabet. Any producer may write to the topic, and a text that cannot be sent must not reach a sender."""
    total = len(gsm.split(text, encoding_for(text, "ascii")))
    if total > gsm.MAX_PARTS:
        raise BadInputError(f"the SMS needs {total} parts, and one message can have {gsm.MAX_PARTS}")
    return total


def next_reference(connection: sa.Connection, recipient: str, latest: dict[str, int]) -> int:
    """Count up for each recipient: a handset would mix the parts of two messages that had one reference."""
    if recipient not in latest:
        stored = connection.execute(_LAST_REFERENCE, {"recipient": recipient}).scalar()
        latest[recipient] = secrets.randbelow(256) if stored is None else stored
    latest[recipient] = (latest[recipient] + 1) % 256
    return latest[recipient]
