"""Nothing is lost, and nothing is repeated uncounted, when a sender, the ledger or the SMSC fails."""

import asyncio
import sys
from collections import Counter

import pytest

from devtools.postgres import DEBIAN_FOLDERS, Postgres
from gistline.simulator.behaviour import Dialect, Faults
from gistline.simulator.server import Simulator
from streams.ledger.migrations import open_ledger
from tests.support.needs import ROOT, need
from tests.support.outbox import Outbox
from tests.support.smsc import pdus
from tests.support.waiting import until

SENDER = """
import asyncio, sys
from schemas.settings.delivery import DeliverySettings
from streams.ledger.migrations import open_ledger
from streams.delivery.sender import Sender
asyncio.run(Sender(open_ledger(sys.argv[1]), DeliverySettings(smsc=sys.argv[2], window=4)).run())
"""


def numbered(total, parts=1, subscribers=7):
    return [pdus(str(n).ljust(150 * parts, "."), recipient=f"+1202555{100 + n % subscribers:04}") for n in range(total)]


@pytest.mark.parametrize(("plain_receipts", "subscribers", "repeats"), [(False, 1, 0), (True, 7, 0), (True, 1, 4)])
async def test_a_sender_is_killed_between_the_smscs_acceptance_and_its_own_record(
    outbox, tmp_path, plain_receipts, subscribers, repeats
):
    records = outbox.add(*numbered(20, subscribers=subscribers))
    async with Simulator(dialect=Dialect(plain_receipts=plain_receipts)) as smsc:
        for record in records:
            smsc.switch_off(record.voicemail.recipient)  # So that no receipt reaches the first sender.
        smsc.script += ["lost_response"] * 4
        arguments = f"sqlite:///{tmp_path}/ledger.db", smsc.url
        doomed = await asyncio.create_subprocess_exec(sys.executable, "-c", SENDER, *arguments, cwd=ROOT)
        try:
            await until(lambda: smsc.counts["taken"] == 4)
        finally:
            doomed.kill()
            await doomed.wait()
        for record in records:
            smsc.switch_on(record.voicemail.recipient)
        outbox.start(smsc=smsc.url, unknown_grace_seconds=0.2)
        assert set(await outbox.outcomes(*records)) == {"delivered"}
    copies = Counter(got.text for got in smsc.received)
    assert (len(copies), copies.total() - 20, outbox.counter("outcome_unknown")) == (20, repeats, repeats)


@pytest.mark.parametrize("plain_receipts", [False, True])
async def test_three_senders_against_an_smsc_with_every_fault(emptied_ledger, plain_receipts):
    faults = Faults(throttle=0.03, queue_full=0.02, silence=0.03, drop=0.02, delay=0.05, delay_seconds=0.1, seed=1)
    dialect = Dialect(ids="hex-decimal", plain_receipts=plain_receipts)
    async with Simulator(dialect=dialect, faults=faults) as smsc, Outbox(emptied_ledger) as outbox:
        for _ in range(3):
            outbox.start(smsc=smsc.url, window=4, response_timeout_seconds=1, unknown_grace_seconds=0.1)
        records = outbox.add(*numbered(80, parts=2))
        await until(lambda: smsc.counts["submitted"] >= 140)
        smsc.faults = Faults()
        assert set(await outbox.outcomes(*records)) == {"delivered"}
        assert {got.text for got in smsc.received if not got.missing} == {record.sms.text for record in records}
        assert all(smsc.counts[fault] for fault in ("throttle", "queue_full", "silence", "drop", "delay"))
        assert 0 <= smsc.counts["taken"] - 160 <= outbox.counter("outcome_unknown") <= outbox.counter("unanswered")


async def test_the_ledger_crashes_while_parts_are_in_flight(smsc, caplog):
    need("pg_ctl", *DEBIAN_FOLDERS)
    smsc.faults = Faults(delay=1, delay_seconds=0.05)
    with Postgres() as server:
        database = open_ledger(server.new_database())
        async with Outbox(database) as outbox:
            records = outbox.add(*numbered(100))
            outbox.start(smsc=smsc.url, window=4, unknown_grace_seconds=0.1)
            await until(lambda: smsc.counts["taken"])
            await asyncio.to_thread(server.crash)
            await until(lambda: "no SMS leaves until it is back" in caplog.text)
            await asyncio.to_thread(server.start)
            await until(lambda: len(smsc.received) == 100)
            assert set(await outbox.outcomes(*records)) == {"delivered"}
        database.close()
    assert sorted(got.text for got in smsc.received) == sorted(record.sms.text for record in records)
