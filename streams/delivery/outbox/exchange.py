"""A sender's one transaction: record what it has heard, run out timers, and lease what it will send next."""

import time

import sqlalchemy as sa
from msgspec import Struct

from schemas.channel import Channel
from schemas.settings.delivery import DeliverySettings
from schemas.state import State
from streams.delivery.outbox.batch import Batch
from streams.delivery.outbox.leasing import Offer, Submission, hold_back, lease, with_room
from streams.delivery.outbox.matching import apply_receipts
from streams.delivery.outbox.message import LEASE_SECONDS, UNCONFIRMED, Answer, Message, Part, Verdict
from streams.delivery.smpp.receipts import Receipt
from streams.ledger.outbox_tables import PartState, lock_outbox, messages, parts

_MOST_TIMERS = 500
_COUNTERS = {
    Verdict.ACCEPTED: "parts_submitted",
    Verdict.PENDING: "parts_submitted",
    Verdict.SENT: "parts_submitted",
    Verdict.THROTTLED: "parts_throttled",
    Verdict.DEFERRED: "parts_deferred",
    Verdict.BARRED: "parts_deferred",
    Verdict.REJECTED: "parts_rejected",
}

_expiry = sa.select(messages.c.expires_at).where(messages.c.id == parts.c.message).scalar_subquery()
_DUE = (
    sa.select(parts.c.message)
    .where(parts.c.due_at <= sa.bindparam("now"))
    .where(
        (parts.c.state != PartState.UNKNOWN)
        | (parts.c.channel != Channel.SMS)
        | sa.bindparam("listening", type_=sa.Boolean)
        | (_expiry <= sa.bindparam("now"))
    )
    .order_by(parts.c.due_at)
    .limit(_MOST_TIMERS)
)
_READY = sa.select(parts.c.message).where(
    parts.c.state == PartState.READY, parts.c.channel.in_(sa.bindparam("channels", expanding=True))
)
_ANY_WORK = sa.select(_DUE.limit(1).scalar_subquery(), _READY.limit(1).scalar_subquery())


class TimedAnswer(Struct, frozen=True):
    submission: Submission
    answer: Answer
    at: float


class Turn(Struct, frozen=True, kw_only=True):
    """What a sender brings to the ledger."""

    answers: list[TimedAnswer] = []
    receipts: list[Receipt] = []
    renew: list[Submission] = []
    """Still in flight."""
    offers: list[Offer] = []
    """The routes that are up, best first within each channel."""
    polled: frozenset[str] = frozenset()
    """The routes that can be asked for a message's outcome."""
    listening: bool = False
    """It has been connected long enough to have had any receipts that were waiting, so it may give up on one."""


class Result(Struct, frozen=True):
    leased: list[Submission] = []
    settled: list[tuple[str, State]] = []
    more: bool = False
    """Timers were left over."""
    polls: list[Submission] = []
    """Their routes are to be asked for their outcomes now."""


def exchange(connection: sa.Connection, turn: Turn, settings: DeliverySettings) -> Result:
    """Safe to repeat. Parts leased by a turn whose result was lost come back as those of a dead sender do."""
    offers = with_room(turn.offers)
    if not (turn.answers or turn.receipts or turn.renew):
        asked = {"now": time.time(), "listening": turn.listening, "channels": list(offers)}
        if not any(connection.execute(_ANY_WORK, asked).one()):
            return Result()
    lock_outbox(connection)
    batch = Batch(connection, time.time())
    batch.load(submission.message.id for submission in [*(heard.submission for heard in turn.answers), *turn.renew])
    apply_receipts(batch, turn.receipts, _record_answers(batch, turn.answers, settings), settings)
    for submission in turn.renew:
        for _, part, attempt in _stored(batch, submission):
            if part.state is PartState.SUBMITTING and part.attempts == attempt:
                part.due_at = batch.now + LEASE_SECONDS
    more, polls = _run_timers(batch, turn, settings)
    leased = [submission for its_offers in offers.values() for submission in lease(batch, its_offers, settings)]
    return Result(leased, batch.finish(), more, polls)


def _stored(batch: Batch, submission: Submission) -> list[tuple[Message, Part, int]]:
    """A submission's parts as they stand now, each with the number of the attempt that the submission was."""
    attempts = {part.id: part.attempts for part in submission.parts}
    found = batch.load([submission.message.id])
    return [(message, part, attempts[part.id]) for message in found for part in message.parts if part.id in attempts]


def _record_answers(batch: Batch, answers: list[TimedAnswer], settings: DeliverySettings) -> list[str]:
    """Returns the keys under which receipts are now expected."""
    keys, refused_until = [], dict[str, float]()
    for heard in answers:
        for message, part, attempt in _stored(batch, heard.submission):
            message.take_answer(part, attempt, heard.answer, settings, heard.at)
            if part.receipt_key:
                keys.append(part.receipt_key)
            if part.state is PartState.DEFERRED and part.due_at:
                refused_until[message.recipient] = max(part.due_at, refused_until.get(message.recipient, 0))
            if counter := _COUNTERS.get(heard.answer.verdict):
                batch.counts[message.event_name(counter)] += 1
    hold_back(batch, refused_until)
    return keys


def _run_timers(batch: Batch, turn: Turn, settings: DeliverySettings) -> tuple[bool, list[Submission]]:
    """Returns whether timers were left over, and what is to be polled."""
    now, polls = batch.now, []
    due = batch.connection.execute(_DUE, {"now": now, "listening": turn.listening}).scalars().all()
    for message in batch.load(due):
        polled, listening = [], turn.listening or message.channel is not Channel.SMS  # The others get no receipts.
        for part in (part for part in message.parts if part.due_at is not None and part.due_at <= now):
            if part.state in UNCONFIRMED and part.route in turn.polled:
                message.plan_poll(part, settings, now)
                polled.append(part)
            elif part.state is not PartState.UNKNOWN or listening or message.expires_at <= now:
                message.time_out(part, settings, now)
        if polled:
            polls.append(Submission(message, polled, polled[0].route or ""))
    return len(due) == _MOST_TIMERS, polls
