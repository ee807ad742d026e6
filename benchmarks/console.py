"""How long the console's queries take on a large ledger.

python -m benchmarks.console [ENTRIES [LEDGER_URL]]    # By default a million, in a temporary SQLite file.
"""

import json
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import sqlalchemy as sa

from benchmarks.ledgers import BUSY_MAILBOX, entry_id, fill
from benchmarks.progress import step, watched
from gistline.monitoring.ledger import read_totals
from gistline.web.console.views import list_dead_letters, list_voicemails, read_voicemail
from schemas.state import State
from streams.ledger.migrations import open_ledger
from streams.ledger.statistics import count_by_state


def search_all(connection: sa.Connection, query: str) -> None:
    """As the console does for a word that nobody said: slice after slice, to the end."""
    before = None
    while before := list_voicemails(connection, query, [], before)["next"]:
        pass


def measure(url: str, entries: int) -> dict[str, float]:
    """Milliseconds, the best of three."""
    listing = partial(list_voicemails, query="", states=[], before=None)
    queries: dict[str, Callable[[sa.Connection], object]] = {
        "totals": read_totals,
        "voicemails_by_state": count_by_state,
        "recent": listing,
        "failed": partial(listing, states=[State.FAILED, State.EXPIRED]),
        "dead_letters": partial(list_dead_letters, before=None),
        "one_voicemail": partial(read_voicemail, id_=entry_id(1)),
        "search_common_word": partial(listing, query="boiler"),
        "search_busy_mailbox": partial(listing, query=BUSY_MAILBOX),
        "search_number_slice": partial(listing, query="202-500-0007"),
        "search_absent_word_slice": partial(listing, query="zebra"),
        "search_absent_word_whole": partial(search_all, query="zebra"),
    }
    ledger = open_ledger(url)
    step("Filling the ledger")
    ledger.call(fill, entries)
    step("Timing the queries")

    def milliseconds(query: Callable[[sa.Connection], object]) -> float:
        started = time.perf_counter()
        ledger.call(query)
        return round(1000 * (time.perf_counter() - started), 1)

    figures = {f"{name}_ms": min(milliseconds(query) for _ in range(3)) for name, query in queries.items()}
    ledger.close()
    return figures


@watched()
def main() -> None:
    total = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    with tempfile.TemporaryDirectory(prefix="gistline-") as folder:
        ledger_url = sys.argv[2] if sys.argv[2:] else f"sqlite:///{folder}/ledger.db"
        print(json.dumps({"entries": total, **measure(ledger_url, total)}))


if __name__ == "__main__":
    main()
