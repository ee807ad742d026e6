"""A backlog in one lane does not hold up another, and none starves."""

import asyncio
import threading

from agents.agent import Stateless
from schemas.audio import End, Features, Window
from schemas.settings import Settings
from streams.runtime.codec import decode
from streams.runtime.embedded import Embedded
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import FEATURES, HYPOTHESES, STAGES
from streams.runtime.transport import Parcel
from tests.support.samples import voicemail
from tests.support.waiting import until


async def test_busy_lanes_share_a_thread_eight_to_three_to_one():
    pool, release, order = Pool(1), threading.Event(), []
    jobs = [pool.run("bulk", release.wait)]
    jobs += [
        pool.run(lane, lambda lane=lane: order.append(lane)) for lane in ("bulk", "short", "live") for _ in range(50)
    ]
    asyncio.get_running_loop().call_later(0.2, release.set)
    await asyncio.gather(*jobs)
    assert [order[1:49].count(lane) for lane in ("live", "short", "bulk")] == [32, 12, 4]
    assert len(order) == 150


async def test_short_message_passes_a_backlog_at_decoding():
    order, release = [], threading.Event()

    class Decoder(Stateless):
        def process(self, record):
            release.wait()
            order.append(record.voicemail.lane)
            return []

    pool = Pool(1)
    flow = Embedded({"decoding": Processor(STAGES["decoding"], Decoder(), Settings(), pool, pool)})
    running = asyncio.create_task(flow.run())
    for lane in ["bulk"] * 300 + ["short", "live"]:
        await flow.send(Parcel.of(FEATURES, End(voicemail=voicemail(lane=lane), index=0, windows=[], duration=1)))
    asyncio.get_running_loop().call_later(0.2, release.set)
    await flow.drained()
    running.cancel()
    assert {"short", "live"} <= set(order[:4])
    assert len(order) == 302


async def test_a_call_that_has_ended_passes_the_windows_of_one_that_goes_on():
    sent, release = [], threading.Event()
    talking, ended = voicemail(lane="live"), voicemail(lane="live")

    class Decoder(Stateless):
        def process(self, record):
            if record.voicemail == talking and record.index == 0:
                release.wait(60)
            return [End(voicemail=record.voicemail, index=record.index, windows=[], duration=1)]

    def tap(parcel):
        if parcel.topic is HYPOTHESES:
            sent.append((parcel.key, decode(HYPOTHESES, parcel.value).index))

    processor = Processor(STAGES["decoding"], Decoder(), Settings(), Pool(1), Pool(1), closing=Pool(1))
    flow = Embedded({"decoding": processor}, tap)
    running = asyncio.create_task(flow.run())
    for call in (talking, ended):
        window = Features(voicemail=call, index=0, window=Window(0, 1), spans=[], arrays={}, closing=call is ended)
        for record in (window, End(voicemail=call, index=1, windows=[], duration=1)):
            await flow.send(Parcel.of(FEATURES, record))
    await until(lambda: len(sent) >= 2)
    release.set()
    await flow.drained()
    running.cancel()
    assert sent == [(ended.id, 0), (ended.id, 1), (talking.id, 0), (talking.id, 1)]
