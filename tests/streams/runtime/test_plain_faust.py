"""Controls for `test_runner.py`: without our runner, Faust loses a record in each of these ways."""

import asyncio
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from streams.runtime.kafka.connection import connected
from tests.support.kafka import committed
from tests.support.waiting import until

CASES = ["raises", "out_of_order", "stopped", "malformed", "too_big"]


@asynccontextmanager
async def plain_app(deployment, case):
    kafka = deployment.settings.kafka
    name = f"{kafka.prefix}.{case}"
    async with connected(AIOKafkaAdminClient, kafka) as admin:
        await admin.create_topics([NewTopic(name, 1, 1), NewTopic(f"{name}.out", 1, 1)])
    async with connected(AIOKafkaProducer, kafka) as producer:
        for value in (b"0", b"{" if case == "malformed" else b"1", b"2", b"3"):
            await producer.send_and_wait(name, value)
    command = sys.executable, Path(__file__).with_name("plain_faust.py"), kafka.brokers, name, case
    app = await asyncio.create_subprocess_exec(*command, cwd=deployment.folder, stdout=asyncio.subprocess.PIPE)
    try:
        yield app, name
    finally:
        app.kill()
        await app.wait()


async def finished_before_commit(deployment, case):
    """Run the app until its commit has passed record 1, and return the records that it finished."""
    async with plain_app(deployment, case) as (app, group):

        async def passed():
            return await committed(deployment.settings, group) >= 2

        await until(passed)
    return (await app.stdout.read()).split()


async def test_default_faust_commits_past_the_awkward_record(deployment):
    finished = await asyncio.gather(*[finished_before_commit(deployment, case) for case in CASES])
    assert [case for case, got in zip(CASES, finished, strict=True) if b"0" in got and b"1" not in got] == CASES


async def test_default_faust_skips_records_in_a_rebalance_before_any_commit(deployment):
    async with plain_app(deployment, "rebalanced") as (app, _):
        assert await asyncio.wait_for(app.stdout.readline(), 180) == b"skipped\n"
