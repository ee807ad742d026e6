"""Small agents, and a way to run one as a stage on Kafka."""

import asyncio
from contextlib import asynccontextmanager

from agents.agent import Session, Stateful, Stateless
from gistline.settings import ledger_url
from schemas.audio import Audio, End
from schemas.speech import Speech, Transcript, Word
from schemas.summary import Gist, Summary
from streams.ledger.migrations import open_ledger
from streams.runtime.kafka.flow import open_flow
from streams.runtime.kafka.runner import Runner
from streams.runtime.pool import Pool
from streams.runtime.processor import Processor
from streams.runtime.topics import STAGES
from tests.support.samples import voicemail


def transcript(text, **changes):
    speech = Speech(status="ok", duration=32, words=[Word(word, 0, 0, 1) for word in text.split()])
    return Transcript(voicemail=voicemail(**changes), speech=speech)


def pieces(count, **changes):
    envelope = voicemail(**changes)
    return [Audio(voicemail=envelope, index=n, data=bytes([n % 256]), last=n == count - 1) for n in range(count)]


class Passing(Stateless):
    """A summary stage that passes the speech on, after calling `before` with its text."""

    def __init__(self, before=lambda text: None):
        self.before = before

    def process(self, record):
        self.before(record.speech.text)
        return [Summary(voicemail=record.voicemail, speech=record.speech, gist=Gist())]


class Counting(Stateful):
    """A chunking stage whose end record gives, as its duration, the number of pieces that it was fed."""

    def __init__(self):
        self.fed = 0

    def open(self, voicemail):
        return _Count(self, voicemail)


class _Count(Session):
    def __init__(self, agent, voicemail):
        self.agent, self.voicemail, self.count = agent, voicemail, 0

    def feed(self, piece):
        self.count += 1
        self.agent.fed += 1
        return [self.end(cut_short=False)] if piece.last else []

    def expire(self):
        return [self.end(cut_short=True)]

    def end(self, cut_short):
        return End(voicemail=self.voicemail, index=0, windows=[], duration=self.count, cut_short=cut_short)


@asynccontextmanager
async def running(settings, stage, agent, threads=2):
    """Run the agent until the block ends, then drain as on SIGTERM. Cancelling `runner.task` is like a crash."""
    ledger, pool, stop = open_ledger(ledger_url(settings)), Pool(threads), asyncio.Event()
    async with open_flow(settings, ledger) as flow:
        runner = Runner(STAGES[stage], Processor(STAGES[stage], agent, settings, pool, pool), flow, settings)
        runner.task = asyncio.create_task(runner.run(stop))
        try:
            await asyncio.wait_for(runner.app.settled.wait(), 60)
            yield runner
        finally:
            stop.set()
            await asyncio.wait([runner.task])
    ledger.close()
    if not runner.task.cancelled():
        runner.task.result()
