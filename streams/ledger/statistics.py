"""Counts and latencies, for monitoring. Only `count_by_state` grows with the number of finished voicemails."""

import math
from collections import Counter

import msgspec
import sqlalchemy as sa

from schemas.channel import Channel
from schemas.state import State
from schemas.voicemail import Lane, Voicemail
from streams.ledger.outbox_tables import TEXT, messages
from streams.ledger.tables import counters, counts_by_minute, voicemails

_VOICEMAIL = msgspec.msgpack.Decoder(Voicemail)
_UNKNOWN_MAILBOX = "unknown_mailbox"
_MOST_LOOKED_AT = 200


def read_counters(connection: sa.Connection) -> Counter[str]:
    return Counter({row.name: row.total for row in connection.execute(sa.select(counters))})


def read_counts_since(connection: sa.Connection, since: float) -> Counter[str]:
    """What the counters that are kept by the minute have gained since the start of that minute."""
    column = counts_by_minute.c
    query = sa.select(column.name, sa.func.sum(column.total)).where(column.minute >= int(since // 60))
    return Counter({name: int(total) for name, total in connection.execute(query.group_by(column.name))})


def count_by_state(connection: sa.Connection) -> dict[str, int]:
    """Every voicemail in the ledger, once. Those withheld for an unknown mailbox are counted apart."""
    column = voicemails.c
    totals = dict(connection.execute(sa.select(column.state, sa.func.count()).group_by(column.state)).all())
    unknown = sa.select(sa.func.count()).where(column.state == State.WITHHELD, column.reason == _UNKNOWN_MAILBOX)
    apart = min(connection.execute(unknown).scalar_one(), withheld := totals.get(State.WITHHELD, 0))
    return (
        dict.fromkeys(map(str, State), 0) | totals | {State.WITHHELD.value: withheld - apart, _UNKNOWN_MAILBOX: apart}
    )


def read_waiting(connection: sa.Connection) -> tuple[int, dict[Lane, float]]:
    """How many voicemails are in the stages, and when the oldest of each lane was handed over or hung up."""
    column, in_stages = voicemails.c, voicemails.c.state == State.ACCEPTED
    oldest = sa.select(column.envelope, column.duration).where(in_stages).order_by(column.accepted_at)
    since: dict[Lane, float] = {}
    for envelope, duration in connection.execute(oldest.limit(_MOST_LOOKED_AT)):
        voicemail = _VOICEMAIL.decode(envelope)
        since[voicemail.lane] = min(_hung_up_at(voicemail, duration), since.get(voicemail.lane, math.inf))
    return connection.execute(sa.select(sa.func.count()).where(in_stages)).scalar_one(), since


def count_taken(connection: sa.Connection, since: float) -> int:
    """The messages that routes have taken since then."""
    return connection.execute(sa.select(sa.func.count()).where(messages.c.taken_at > since)).scalar_one()


def read_latencies(connection: sa.Connection, start: float, end: float) -> list[tuple[Lane, float]]:
    """Seconds from hang-up until the SMSC took the text, for each that it took in `start < time <= end`.

    A recording's hang-up is when it was handed to us. Time that a subscriber's quiet hours held the SMS is left out.
    """
    entry, message = voicemails.c, messages.c
    query = (
        sa.select(entry.envelope, entry.duration, entry.transcribed_at, message.not_before, message.taken_at)
        .join_from(messages, voicemails)
        .where(message.taken_at > start, message.taken_at <= end, message.kind == TEXT, message.channel == Channel.SMS)
    )
    latencies = []
    for envelope, duration, transcribed_at, not_before, taken_at in connection.execute(query):
        voicemail = _VOICEMAIL.decode(envelope)
        held = not_before - (transcribed_at or not_before)
        latencies.append((voicemail.lane, max(0, taken_at - _hung_up_at(voicemail, duration) - held)))
    return latencies


def _hung_up_at(voicemail: Voicemail, duration: float) -> float:
    return voicemail.accepted_at + (duration if voicemail.lane == "live" else 0)
