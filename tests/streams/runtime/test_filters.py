"""A stateless agent's outputs pass through its filter in order, and nothing that is held back is acked."""

import asyncio
import threading
from contextlib import asynccontextmanager

import pytest

from agents.confidence.overlap_merge import join
from agents.decoding.agent import DecodingAgent
from agents.decoding.card_filter import CardFilter
from schemas.audio import RATE, End, Features, Window
from schemas.settings import Settings
from streams.runtime.codec import decode
from streams.runtime.embedded import Embedded
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import FEATURES, STAGES
from streams.runtime.transport import Parcel
from tests.support.recognition import heard, text_of
from tests.support.samples import voicemail
from tests.support.waiting import until

SAID = ["hello there", "my card is 4539 1488", "0343 6467"]


def window(call, index):
    span = Window(index * 10 * RATE, (index + 1) * 10 * RATE)
    return Parcel.of(FEATURES, Features(voicemail=call, index=index, window=span, spans=[span], arrays={}))


@asynccontextmanager
async def decoding(recognise=lambda features: heard(SAID[features.index]), join=join, **settings):
    sent, agent = [], DecodingAgent(recognise, lambda: CardFilter(join))

    def tap(parcel):
        if parcel.topic is not FEATURES:
            sent.append(decode(parcel.topic, parcel.value))

    flow = Embedded({"decoding": Processor(STAGES["decoding"], agent, Settings(**settings), Pool(2), Pool(1))}, tap)
    running = asyncio.create_task(flow.run())
    yield flow, sent
    running.cancel()


@pytest.mark.parametrize("lane", ["short", "live"])
async def test_windows_are_decoded_side_by_side_and_masked_together(lane):
    call, last_done = voicemail(lane=lane), threading.Event()

    def recognise(features):
        if features.index == 1:
            assert last_done.wait(60)
        if features.index == 2:
            last_done.set()
        return heard(SAID[features.index])

    async with decoding(recognise) as (flow, sent):
        await flow.send_all([window(call, index) for index in range(3)])
        unacked = flow.channels[FEATURES, lane].unfinished
        await until(lambda: last_done.is_set() and len(unacked) < 3)
        await asyncio.sleep(0.2)
        assert (len(sent), len(unacked)) == (1, 2)
        await flow.send(Parcel.of(FEATURES, End(voicemail=call, index=3, windows=[], duration=30)))
        await flow.drained()
    assert [text_of(each.words) for each in sent[:-1]] == ["hello there", "my card is", "****6467"]


async def test_what_is_held_leaves_when_the_rest_never_comes():
    async with decoding(audio_timeout_seconds=0.01) as (flow, sent):
        await flow.send(window(voicemail(), 1))
        await flow.drained()
    assert [each.index for each in sent] == [1]


async def test_filter_that_raises_gives_a_dead_letter():
    async with decoding(join=lambda *_: 1 / 0) as (flow, sent):
        await flow.send(window(voicemail(), 0))
        await flow.drained()
    assert [each.cause.split()[0] for each in sent] == ["ZeroDivisionError"]
