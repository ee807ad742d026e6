"""What the ledger knows of the whole deployment. No query here grows with the number of finished voicemails."""

import time
from collections import Counter
from dataclasses import dataclass

from gistline.monitoring.status import RATE_SECONDS
from schemas.state import State
from streams.delivery.outbox.reports import backlog
from streams.ledger.database import Connection
from streams.ledger.statistics import count_taken, read_counters, read_counts_since, read_waiting

OUTCOMES = (State.DELIVERED, State.SENT, State.FAILED, State.EXPIRED, State.WITHHELD)
LATELY_SECONDS = 900
_DEAD_LETTERS = ("dead_letter", "dead_letter_unreadable")


@dataclass(frozen=True)
class Totals:
    counters: Counter[str]
    in_stages: int
    """Voicemails that were accepted and have no SMS yet."""
    waited_seconds: float
    """How long the oldest of those has waited."""
    pressing_seconds: float
    """The same outside the bulk lane, which is meant to wait."""
    lately: Counter[str]
    """What the counters of outcomes and faults have gained in the last `LATELY_SECONDS`."""
    outbox_rate: float
    """Messages that an SMSC or gateway took a second, over the last `RATE_SECONDS`."""
    outbox_waiting: int
    outbox_held: int
    outbox_oldest_seconds: float

    @property
    def dead_letters(self) -> int:
        return sum(self.counters[name] for name in _DEAD_LETTERS)

    @property
    def dead_letters_lately(self) -> int:
        return sum(self.lately[name] for name in _DEAD_LETTERS)


def read_totals(connection: Connection) -> Totals:
    outbox, now = backlog(connection), time.time()
    in_stages, since = read_waiting(connection)
    return Totals(
        counters=read_counters(connection),
        in_stages=in_stages,
        waited_seconds=now - min([now, *since.values()]),
        pressing_seconds=now - min([now, *(at for lane, at in since.items() if lane != "bulk")]),
        lately=read_counts_since(connection, now - LATELY_SECONDS),
        outbox_rate=count_taken(connection, now - RATE_SECONDS) / RATE_SECONDS,
        outbox_waiting=outbox.waiting,
        outbox_held=outbox.held,
        outbox_oldest_seconds=max(0, now - (outbox.oldest or now)),
    )
