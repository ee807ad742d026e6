"""SMS parts a second through the ledger: queued, leased, sent to the simulator, and settled by their receipts.

The simulator is a process of its own. Commits are flushed to disk, as in service.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.ledgers import fill
from benchmarks.progress import step, watched
from devtools.postgres import Postgres
from schemas.settings.delivery import DeliverySettings
from schemas.sms import Pdus
from schemas.state import State
from streams.delivery.outbox.queue import OutgoingSms, enqueue
from streams.delivery.sender import Sender
from streams.ledger.database import Database
from streams.ledger.entries import open_entries
from streams.ledger.migrations import open_ledger
from tests.support.smsc import SmscProcess, pdus

_TEXT = "Odile: Mama fell on the back steps. At Mercy emergency. Bring her medicines. Call 504-555-0120"
_BATCH = 200
_IDLE_SECONDS = 2
_LONE_MESSAGES = 50


def measure(ledger_url: str, total: int = 5000, history: int = 0) -> dict[str, float]:
    """Send `total` one-part messages through a new ledger, after giving it `history` finished entries."""
    database = open_ledger(ledger_url)
    try:
        if history:
            database.call(fill, history)
        with tempfile.TemporaryDirectory() as folder, SmscProcess(Path(folder) / "handsets.jsonl") as smsc:
            return asyncio.run(_measure(database, smsc, total))
    finally:
        database.close()


async def _measure(database: Database, smsc: SmscProcess, total: int) -> dict[str, float]:
    records = [pdus(_TEXT, recipient=f"+1202{5_000_000 + index}") for index in range(total + _LONE_MESSAGES)]
    for start in range(0, len(records), _BATCH):
        await database.run(open_entries, [record.voicemail for record in records[start : start + _BATCH]], 3600)
    settings = DeliverySettings(smsc=smsc.url)
    settled: asyncio.Queue[State] = asyncio.Queue()
    sender = Sender(database, settings, lambda _, state: settled.put_nowait(state))
    sending = asyncio.create_task(sender.run())

    async def deliver(some: list[Pdus]) -> None:
        for start in range(0, len(some), _BATCH):
            await database.run(enqueue, [OutgoingSms(record, 0) for record in some[start : start + _BATCH]], settings)
            sender.wake()
        async with asyncio.timeout(600):
            if {await settled.get() for _ in some} != {State.DELIVERED}:
                raise RuntimeError("Not every message was delivered.")

    started, cpu_started = time.perf_counter(), time.process_time()
    await deliver(records[:total])
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started

    cpu_started = time.process_time()
    await asyncio.sleep(_IDLE_SECONDS)
    idle_share = (time.process_time() - cpu_started) / _IDLE_SECONDS

    queued_at = []
    for record in records[total:]:
        queued_at.append(time.time())
        await deliver([record])
    sender.stop()
    await sending
    received = smsc.received()
    if sorted(got["to"] for got in received) != [record.voicemail.recipient for record in records]:
        raise RuntimeError("The handsets did not get each message once.")
    waits = [got["accepted_at"] - at for got, at in zip(received[total:], queued_at, strict=True)]
    return {
        "parts_per_second": round(total / seconds),
        "parts_per_cpu_second": round(total / cpu_seconds),
        "queue_to_smsc_ms": round(1000 * statistics.median(waits), 1),
        "idle_cpu_percent": round(100 * idle_share, 2),
    }


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=5000)
    parser.add_argument("--history", type=int, default=0, help="finished entries that the ledger holds already")
    arguments = parser.parse_args()
    step("SQLite")
    with tempfile.TemporaryDirectory() as folder:
        sqlite = measure(f"sqlite:///{folder}/ledger.db", arguments.parts, arguments.history)
    step("PostgreSQL")
    with Postgres() as server:
        postgres = measure(server.new_database(), arguments.parts, arguments.history)
    print(json.dumps({"sms_parts_per_second": sqlite["parts_per_second"], "sqlite": sqlite, "postgres": postgres}))


if __name__ == "__main__":
    main()
