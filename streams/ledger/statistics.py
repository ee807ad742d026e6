"""Counts and latencies, for monitoring. No query here grows with the number of finished voicemails."""

from collections import Counter

import msgspec
import sqlalchemy as sa

from schemas.state import State
from schemas.voicemail import Lane, Voicemail
from streams.ledger.outbox_tables import TEXT, messages
from streams.ledger.tables import counters, voicemails

_VOICEMAIL = msgspec.msgpack.Decoder(Voicemail)


def read_counters(connection: sa.Connection) -> Counter[str]:
    return Counter({row.name: row.total for row in connection.execute(sa.select(counters))})


def count_in_state(connection: sa.Connection, state: State, since: float) -> int:
    query = sa.select(sa.func.count()).where(voicemails.c.state == state, voicemails.c.accepted_at >= since)
    return connection.execute(query).scalar_one()


def count_taken(connection: sa.Connection, since: float) -> int:
    """The messages that an SMSC or gateway has taken since then."""
    return connection.execute(sa.select(sa.func.count()).where(messages.c.taken_at > since)).scalar_one()


def read_latencies(connection: sa.Connection, start: float, end: float) -> list[tuple[Lane, float]]:
    """Seconds from hang-up until the SMSC took the text, for each that it took in `start < time <= end`.

    A recording's hang-up is when it was handed to us. Time that a subscriber's quiet hours held the SMS is left out.
    """
    entry, message = voicemails.c, messages.c
    query = (
        sa.select(entry.envelope, entry.duration, entry.transcribed_at, message.not_before, message.taken_at)
        .join_from(messages, voicemails)
        .where(message.taken_at > start, message.taken_at <= end, message.kind == TEXT)
    )
    latencies = []
    for envelope, duration, transcribed_at, not_before, taken_at in connection.execute(query):
        voicemail = _VOICEMAIL.decode(envelope)
        hung_up_at = voicemail.accepted_at + (duration if voicemail.lane == "live" else 0)
        held = not_before - (transcribed_at or not_before)
        latencies.append((voicemail.lane, max(0, taken_at - hung_up_at - held)))
    return latencies
