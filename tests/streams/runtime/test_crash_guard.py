"""Strikes across rebalances, which cancel a lane but cannot stop a thread."""

import asyncio
import threading
import time
from unittest.mock import Mock

import pytest
import sqlalchemy as sa

from schemas.settings import Settings
from streams.ledger.migrations import open_ledger
from streams.ledger.tables import strikes
from streams.runtime.codec import encode
from streams.runtime.crash_guard import CrashGuard
from streams.runtime.embedded import Embedded
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import STAGES, TRANSCRIPTS
from streams.runtime.transport import Inbox, RawRecord
from tests.streams.runtime.harness import Passing, transcript
from tests.support.waiting import until


@pytest.fixture
def ledger(tmp_path):
    yield (database := open_ledger(f"sqlite:///{tmp_path}/ledger.db"))
    database.close()


async def test_rebalance_neither_pardons_a_hung_record_nor_blames_one_that_waited_behind_it(ledger):
    async def struck():
        query = sa.select(strikes.c.origin, strikes.c.total)
        return await ledger.run(lambda connection: dict(connection.execute(query).all()))

    async def both_struck():
        return len(await struck()) == 2 and hanging.is_set()

    async def assignment(*texts):
        inbox = Inbox("short")
        for text in texts:
            inbox.put(RawRecord(TRANSCRIPTS, "", encode(transcript(text)), time.time(), Mock(), text, suspect=True))
        lane = asyncio.create_task(processor.consume(inbox, Embedded({})))
        await until(both_struck)
        lane.cancel()
        await asyncio.wait([lane])

    hanging, release, pool = threading.Event(), threading.Event(), Pool(1)
    agent = Passing(lambda _: (hanging.set(), release.wait(60)))
    processor = Processor(STAGES["summary"], agent, Settings(), pool, pool, CrashGuard(ledger))
    try:
        await assignment("hangs", "waits")
        assert await struck() == {"hangs": 1}
    finally:
        release.set()
    pool.close()
    assert await struck() == {}
