"""The way into the outbox. Every hop before it may repeat a record, so here the first writer wins.

Each function works inside the caller's transaction.
"""

import secrets
import time
from typing import NamedTuple

import sqlalchemy as sa
from msgspec import Struct

from agents.shared import gsm
from schemas.channel import Channel, channel_of
from schemas.errors import BadInputError
from schemas.settings.delivery import DeliverySettings
from schemas.sms import LATE_AFTER_SECONDS, Pdus
from schemas.state import State
from streams.delivery import policy, wording
from streams.delivery.outbox.batch import Batch, slices
from streams.delivery.outbox.floods import HourlyCap, caller_of, tell_subscribers
from streams.delivery.outbox.message import HOUR, PRIORITIES, Message
from streams.delivery.smpp.text import encoding_for
from streams.ledger.outbox_tables import ASIDES, NOTICE, TEXT, lock_outbox, messages
from streams.ledger.replies import opted_out_among
from streams.ledger.tables import voicemails

_its_own = sa.and_(
    messages.c.voicemail == voicemails.c.id,
    messages.c.kind.not_in(sorted(ASIDES)),
    messages.c.channel != Channel.WEBHOOK,
)
_EARLIER = (
    sa.select(voicemails.c.id, messages.c.id, messages.c.kind, messages.c.state, messages.c.recipient)
    .select_from(voicemails.outerjoin(messages, _its_own))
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
    recipient: str

    @property
    def is_notice(self) -> bool:
        return self.kind.startswith(NOTICE)


class _Choice(NamedTuple):
    """A voicemail's message for one recipient, and those that it follows."""

    entry: OutgoingSms
    recipient: str
    earlier: list[_Earlier]


def enqueue(connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings) -> list[OutgoingSms]:
    """Queue each voicemail's first text, or its first plain notice if it has no text, for each recipient.

    Returns the entries that came first, including any that the hourly cap then withheld.
    """

    def is_first(entry: OutgoingSms, earlier: list[_Earlier]) -> bool:
        return not earlier or (not entry.is_notice and all(message.is_notice for message in earlier))

    lock_outbox(connection)
    first = [(entry, earlier) for entry, earlier in _with_earlier(connection, entries) if is_first(entry, earlier)]
    return _add(connection, _by_recipient(first, settings), settings)


def resend(
    connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings, *, run: str, even_delivered: bool
) -> list[OutgoingSms]:
    """Queue texts or plain notices again, once for each run, and return those that were queued or withheld by the cap.

    Unless `even_delivered`, it leaves out each recipient whose text has arrived, or may have, or is on its way.
    It always leaves out one who has said STOP.
    """
    lock_outbox(connection)
    return _add(connection, _choose_again(connection, entries, settings, run, even_delivered), settings, run)


def resendable(
    connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings, *, run: str, even_delivered: bool
) -> list[OutgoingSms]:
    """What `resend` would return. It changes nothing."""
    return _entries_of(_choose_again(connection, entries, settings, run, even_delivered))


_WithEarlier = list[tuple[OutgoingSms, list[_Earlier]]]


def _kind(entry: OutgoingSms, run: str) -> str:
    if entry.is_notice:
        return f"{NOTICE} {run}".strip()
    return f"replay {run}" if run else TEXT


def _choose_again(
    connection: sa.Connection, entries: list[OutgoingSms], settings: DeliverySettings, run: str, even_delivered: bool
) -> list[_Choice]:
    def is_wanted(entry: OutgoingSms, earlier: list[_Earlier]) -> bool:
        if any(message.kind == _kind(entry, run) for message in earlier):
            return False
        texts = [message for message in earlier if not message.is_notice]
        if entry.is_notice and texts:
            return False
        reaching = (State.QUEUED, State.SENT, State.DELIVERED)
        return even_delivered or not any(one.state in reaching for one in (earlier if entry.is_notice else texts))

    choices = _by_recipient(_with_earlier(connection, entries), settings)
    stopped = opted_out_among(connection, {choice.recipient for choice in choices})
    return [one for one in choices if one.recipient not in stopped and is_wanted(one.entry, one.earlier)]


def _with_earlier(connection: sa.Connection, entries: list[OutgoingSms]) -> _WithEarlier:
    """At most one entry for each voicemail that the ledger still holds: a text, if there is one."""
    best: dict[str, OutgoingSms] = {}
    for entry in entries:
        rival = best.get(entry.pdus.voicemail.id)
        if rival is None or (rival.is_notice and not entry.is_notice):
            best[entry.pdus.voicemail.id] = entry
    earlier: dict[str, list[_Earlier]] = {}
    for ids in slices(best):
        for voicemail, id_, *facts in connection.execute(_EARLIER, {"ids": ids}):
            earlier.setdefault(voicemail, []).extend([_Earlier(id_, *facts)] if id_ else [])
    return [(entry, earlier[id_]) for id_, entry in best.items() if id_ in earlier]


def _by_recipient(found: _WithEarlier, settings: DeliverySettings) -> list[_Choice]:
    """A message to a number that the envelope spells otherwise counts as its first recipient's."""
    choices = []
    for entry, earlier in found:
        voicemail = entry.pdus.voicemail
        owners = [old.recipient if old.recipient in voicemail.recipients else voicemail.recipient for old in earlier]
        for recipient in policy.recipients_of(voicemail, can_mail=bool(settings.smtp)):
            theirs = [old for old, owner in zip(earlier, owners, strict=True) if owner == recipient]
            choices.append(_Choice(entry, recipient, theirs))
    return choices


def _entries_of(choices: list[_Choice]) -> list[OutgoingSms]:
    return list({choice.entry.pdus.voicemail.id: choice.entry for choice in choices}.values())


def _add(
    connection: sa.Connection, choices: list[_Choice], settings: DeliverySettings, run: str = ""
) -> list[OutgoingSms]:
    now = time.time()
    batch, entries = Batch(connection, now), _entries_of(choices)
    cap = HourlyCap(connection, [(entry.pdus, max(entry.not_before, now)) for entry in entries], settings.hourly_cap)
    references: dict[str, int] = {}
    new, untold = [], dict[str, Pdus]()
    for entry, recipient, earlier in choices:
        pdus, leaves = entry.pdus, max(entry.not_before, now)
        message = Message(
            voicemail=pdus.voicemail.id,
            kind=_kind(entry, run),
            caller=caller_of(pdus),
            channel=channel_of(recipient),
            recipient=recipient,
            not_before=leaves,
            expires_at=leaves + settings.validity_hours * HOUR,
        )
        new.append(message)
        if not cap.admits(pdus, recipient, leaves):
            message.state, message.not_before, message.overtaken = State.WITHHELD, None, bool(earlier)
            if not earlier:
                untold.setdefault(recipient, pdus)
            continue
        for old in batch.load(old.id for old in earlier):
            message.follow(old, now)
        if message.channel is Channel.SMS and max(_most_parts(pdus.sms.text), _most_parts(pdus.late_sms.text)) > 1:
            message.reference = next_reference(connection, recipient, references)
        _fill(message, pdus, settings, now)
    batch.add(new)
    tell_subscribers(batch, untold, settings)
    batch.finish()
    return entries


def _fill(message: Message, pdus: Pdus, settings: DeliverySettings, now: float) -> None:
    if message.channel is Channel.EMAIL:
        text, message.body = wording.mail_subject(pdus), wording.mail_body(pdus)
    else:
        text, message.late_text = pdus.sms.text, pdus.late_sms.text
        message.late_at = pdus.voicemail.called_at + LATE_AFTER_SECONDS
    priority = len(PRIORITIES) if pdus.labels.spam else PRIORITIES[pdus.labels.priority]
    message.cut(text, priority, settings.alphabet, now)
    message.revise(settings.alphabet, now)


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
