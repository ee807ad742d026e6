"""What the ledger knows of the whole deployment. No query here grows with the number of finished voicemails."""

import time
from collections import Counter
from dataclasses import dataclass

from gistline.monitoring.status import RATE_SECONDS
from schemas.state import State
from streams.delivery.outbox.reports import backlog
from streams.ledger.database import Connection
from streams.ledger.statistics import count_in_state, count_taken, read_counters

OUTCOMES = (State.DELIVERED, State.SENT, State.FAILED, State.EXPIRED, State.WITHHELD)
LATELY_SECONDS = 900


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


def read_totals(connection: Connection) -> Totals:
    outbox, now = backlog(connection), time.time()
    return Totals(
        counters=read_counters(connection),
        in_stages=count_in_state(connection, State.ACCEPTED, since=0),
        failed_lately=count_in_state(connection, State.FAILED, since=now - LATELY_SECONDS),
        outbox_rate=count_taken(connection, now - RATE_SECONDS) / RATE_SECONDS,
        outbox_waiting=outbox.waiting,
        outbox_held=outbox.held,
        outbox_oldest_seconds=max(0, now - (outbox.oldest or now)),
    )
