"""What the ledger knows of the whole deployment. No query here grows with the number of finished voicemails."""

import time
from collections import Counter
from dataclasses import dataclass

import msgspec
import sqlalchemy as sa

from gistline.monitoring.status import RATE_SECONDS
from schemas.voicemail import Lane, Voicemail
from streams.delivery.outbox.reports import backlog
from streams.ledger.outbox_tables import TEXT, messages
from streams.ledger.tables import State, counters, voicemails

OUTCOMES = (State.DELIVERED, State.SENT, State.FAILED, State.EXPIRED, State.WITHHELD)
LATELY_SECONDS = 900
_VOICEMAIL = msgspec.msgpack.Decoder(Voicemail)


@dataclass(frozen=True)
class Totals:
    counters: Counter[str]
    in_stages: int
    """Voicemails that were accepted and have no SMS yet."""
    failed_lately: int
    """Those accepted in the last `LATELY_SECONDS` whose SMS has failed."""
    outbox_rate: float
    """Messages that an SMSC or gateway took a second, over the last `RATE_SECONDS`."""
    outbox_waiting: int
    outbox_held: int
    outbox_oldest_seconds: float

    @property
    def dead_letters(self) -> int:
        return self.counters["dead_letter"] + self.counters["dead_letter_unreadable"]


def read_totals(connection: sa.Connection) -> Totals:
    outbox, now = backlog(connection), time.time()
    taken = sa.select(sa.func.count()).where(messages.c.taken_at > now - RATE_SECONDS)
    return Totals(
        counters=Counter({row.name: row.total for row in connection.execute(sa.select(counters))}),
        in_stages=_count(connection, State.ACCEPTED, since=0),
        failed_lately=_count(connection, State.FAILED, since=now - LATELY_SECONDS),
        outbox_rate=connection.execute(taken).scalar_one() / RATE_SECONDS,
        outbox_waiting=outbox.waiting,
        outbox_held=outbox.held,
        outbox_oldest_seconds=max(0, now - (outbox.oldest or now)),
    )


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


def _count(connection: sa.Connection, state: State, since: float) -> int:
    query = sa.select(sa.func.count()).where(voicemails.c.state == state, voicemails.c.accepted_at >= since)
    return connection.execute(query).scalar_one()
