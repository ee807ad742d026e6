"""Nothing lost, nothing sent twice: voicemails on real Kafka and PostgreSQL, through a seeded storm of faults.

Each fault strikes a moment after a batch is submitted. Every voicemail has a subscriber of its own, and is counted at
the simulated handsets. One that gets only a plain notice counts as lost.

Throughout, the SMSC refuses one more subscriber, who has a backlog. That ends only when all the others have their SMS.
"""

import argparse
import asyncio
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import sqlalchemy as sa

from benchmarks.progress import step, watched
from benchmarks.recordings import RATE, example, recipient, write_manifest, write_wav
from benchmarks.route_faults import through_other_routes
from devtools.deployment import Deployment, Process
from devtools.kafka import Broker, cluster
from devtools.postgres import Postgres
from gistline.simulator.behaviour import Dialect, Faults
from gistline.simulator.checks import Fragment
from gistline.simulator.server import Simulator
from gistline.terminal.options import print_json
from streams.delivery.smpp.status import Status
from streams.ledger.outbox_tables import messages, parts
from streams.runtime.topics import STAGES

Stages = tuple[str, ...]
ONE_STAGE_EACH = [(name,) for name in STAGES]
PartKey = tuple[str, int, str]
"""A part's recipient, position and text."""
REFUSED = "+998000000000"
SETTINGS = {
    "threads": 1,
    "kafka.partitions": 4,
    "delivery.unknown_grace_seconds": 5,
    "ledger.deadline_seconds": 120,
    "profile.content": "transcript",
    "profile.max_parts": 3,
}


@dataclass
class Storm:
    deployment: Deployment
    brokers: Sequence[Broker]
    postgres: Postgres
    smsc: Simulator
    chance: random.Random
    taken: Counter[PartKey]
    workers: dict[Stages, Process] = field(default_factory=dict)
    takeovers: dict[Stages, asyncio.Task[None]] = field(default_factory=dict)
    takeover_seconds: list[float] = field(default_factory=list)
    submitting: list[Process] = field(default_factory=list)

    async def start(self, stages: Stages) -> Process:
        return await asyncio.to_thread(self.deployment.worker, *stages)

    async def submit(self, manifest: Path) -> None:
        """As a source would: again and again, until it hears that all were accepted."""
        while True:
            self.submitting.append(process := self.deployment.start("submit", manifest))
            if await asyncio.to_thread(process.popen.wait) == 0:
                return
            await asyncio.sleep(2)

    async def kill(self, stages: Stages) -> None:
        """kill -9, then start another as a supervisor would. The takeover ends when that one has the partitions."""

        async def take_over() -> None:
            killed_at = time.monotonic()
            self.workers[stages].stop(signal.SIGKILL)
            self.workers[stages] = await self.start(stages)
            self.takeover_seconds.append(time.monotonic() - killed_at)

        await self.settle(stages)
        if "delivery" in stages:
            await self.part_in_flight()
        self.takeovers[stages] = asyncio.create_task(take_over())

    async def join_and_leave(self, stages: Stages) -> None:
        await self.settle(stages)
        leaving, self.workers[stages] = self.workers[stages], await self.start(stages)
        if status := await asyncio.to_thread(leaving.stop):
            raise RuntimeError(f"a worker left with status {status}:\n{leaving.log}")

    async def kill_intake(self) -> None:
        self.submitting[-1].stop(signal.SIGKILL)

    async def restart_broker(self) -> None:
        await self.settle(*self.takeovers)
        self.brokers[0].stop()
        self.brokers[0].start()
        await asyncio.to_thread(self.brokers[0].ready)
        await asyncio.sleep(self.deployment.settings.kafka.session_timeout_seconds)

    async def lose_broker(self) -> None:
        self.brokers[0].stop()

    async def interrupt_smsc(self) -> None:
        await self.part_in_flight()
        self.smsc.go_down()
        await asyncio.sleep(3)
        await self.smsc.listen()

    async def restart_ledger(self) -> None:
        await self.settle(*self.takeovers)
        await asyncio.to_thread(self.postgres.crash)
        await asyncio.sleep(1)
        await asyncio.to_thread(self.postgres.start)

    async def fill_disk(self) -> None:
        await self.settle(*self.takeovers)
        await self.part_in_flight()
        await asyncio.to_thread(self.postgres.fill_disk)
        await asyncio.sleep(5)
        await asyncio.to_thread(self.postgres.free_disk)

    async def refuse_account(self) -> None:
        """For long enough that the batch comes out of the stages meanwhile."""
        self.smsc.refusals[""] = self.chance.choice([Status.INVALID_SOURCE, Status.SUBMIT_FAILED, 0xFF, 0x401])
        await asyncio.sleep(10)
        del self.smsc.refusals[""]

    async def until_quiet(self, still_queued: int) -> None:
        """Wait until no more than so many voicemails are unfinished, or nothing has changed for a long time."""
        last_change, states = time.monotonic(), self.deployment.states()
        while (states["accepted"] or states["queued"] > still_queued) and time.monotonic() - last_change < 300:
            await asyncio.sleep(0.5)
            if (now := self.deployment.states()) != states:
                last_change, states = time.monotonic(), now

    async def part_in_flight(self) -> None:
        """Wait, for a while, until the SMSC has taken a part and has not answered: the worst moment for a fault."""
        self.smsc.script.append("lost_response")
        for _ in range(6000):
            if not self.smsc.script:
                return
            await asyncio.sleep(0.002)
        self.smsc.script.clear()

    async def settle(self, *groups: Stages) -> None:
        await asyncio.gather(*[self.takeovers[stages] for stages in groups if stages in self.takeovers])

    def one_of_each(self) -> list[Callable[[], Awaitable[None]]]:
        """Every kind of fault, in a seeded order."""
        faults: list[Callable[[], Awaitable[None]]] = [partial(self.kill, stages) for stages in self.workers]
        joining = self.chance.sample(list(self.workers), max(1, len(self.workers) // 3))
        faults += [partial(self.join_and_leave, stages) for stages in joining]
        faults += [self.kill_intake, self.restart_broker, self.interrupt_smsc, self.restart_ledger]
        faults += [self.refuse_account, self.fill_disk]
        return self.chance.sample(faults, len(faults))


def recordings(folder: Path, total: int) -> list[Path]:
    """Mostly two seconds of speech. One in 20 takes several Kafka records, and one in 50 several SMS parts."""
    brief = example("lunch")[: 2 * RATE]
    usual, padded, long = (
        write_wav(folder / f"{name}.wav", samples)
        for name, samples in {
            "usual": brief,
            "padded": np.pad(brief, (0, 26 * RATE)),
            "long": example("school"),
        }.items()
    )
    return [long if number % 50 == 1 else padded if number % 20 == 2 else usual for number in range(total)]


async def weather(storm: Storm, faults: Sequence[Callable[[], Awaitable[None]]], total: int) -> dict[str, float]:
    deployment, smsc = storm.deployment, storm.smsc
    numbered = list(enumerate(recordings(deployment.folder, total)))
    backlog = [(total + number, numbered[0][1]) for number in range(min(30, total // 5))]
    smsc.refusals[REFUSED.lstrip("+")] = Status.QUEUE_FULL
    await storm.submit(write_manifest(deployment.folder / "refused.jsonl", backlog, to=REFUSED))
    async with asyncio.TaskGroup() as tasks:
        for turn, fault in enumerate(faults):
            manifest = write_manifest(deployment.folder / f"{turn}.jsonl", numbered[turn :: len(faults)])
            tasks.create_task(storm.submit(manifest))
            await asyncio.sleep(storm.chance.uniform(1, 3.5))
            name = getattr(fault, "func", fault).__name__, *getattr(fault, "args", ())
            step(f"Fault {turn + 1} of {len(faults)}, with {len(smsc.received):,} received: {' '.join(map(str, name))}")
            await fault()
            await storm.settle(*[stages for stages, task in storm.takeovers.items() if task.done()])
    await storm.settle(*storm.takeovers)
    step("Waiting for the last SMS")
    await storm.until_quiet(len(backlog))
    owed = Counter(map(recipient, range(total)))
    held_up = (owed - texts_shown(smsc)).total()
    smsc.refusals.clear()
    await storm.until_quiet(0)
    owed[REFUSED] = len(backlog)
    return {"voicemails": owed.total(), "faults": len(faults), "held_up": held_up, **tally(storm, owed)}


def texts_shown(smsc: Simulator) -> Counter[str]:
    """By recipient, without plain notices."""
    return Counter(sms.to for sms in smsc.received if not sms.missing and not sms.text.startswith("Voicemail"))


def doubts_by_part(connection: sa.Connection) -> Counter[PartKey]:
    """How often the ledger counted each part as `outcome_unknown`."""
    key = messages.c.recipient, parts.c.position, parts.c.text
    rows = connection.execute(sa.select(*key, sa.func.sum(parts.c.doubts)).join_from(parts, messages).group_by(*key))
    return Counter({(to, position, text): doubts for to, position, text, doubts in rows})


def tally(storm: Storm, owed: Counter[str]) -> dict[str, float]:
    """A repeat is explained only by an `outcome_unknown` of that very part."""
    repeats = +Counter({key: copies - owed[key[0]] for key, copies in storm.taken.items()})
    wordings = Counter(to for to, text in {(sms.to, sms.text) for sms in storm.smsc.received if not sms.missing})
    notices = Counter({sms.to: 1 for sms in storm.smsc.received if sms.text.startswith("Voicemail")})
    reworded = (wordings - notices - owed).total()  # A second SMS in other words is a repeat too.
    counters = storm.deployment.counters()
    return {
        "lost": (owed - texts_shown(storm.smsc)).total(),
        "duplicated": repeats.total() + reworded,
        "unexplained_repeats": (repeats - storm.deployment.ledger.call(doubts_by_part)).total() + reworded,
        "refusals": storm.smsc.counts["refused"],
        "outcome_unknown": counters["outcome_unknown"],
        "takeover_seconds": round(max(storm.takeover_seconds, default=0), 1),
        "plain_notices": notices.total(),
        "repeats_stopped_by_ledger": counters["repeat_ignored"],
        "resubmitted": counters["overdue"],
    }


async def run_storm(
    folder: Path,
    brokers: Sequence[Broker],
    groups: Sequence[Stages],
    total: int,
    choose: Callable[[Storm], Sequence[Callable[[], Awaitable[None]]]],
    seed: int = 0,
) -> dict[str, float]:
    """Some responses are slow, so that faults find parts in flight, and receipts carry no reference."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(100))  # Each waits for a process.
    taken: Counter[PartKey] = Counter()

    def count(part: Fragment) -> None:
        taken[part.to, part.position, part.text] += 1

    slow = Faults(delay=0.05, delay_seconds=0.5)
    smsc = Simulator(dialect=Dialect(plain_receipts=True), faults=slow, keep=3 * total, on_taken=count)
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        async with smsc:
            changes = {
                **SETTINGS,
                "kafka.brokers": ",".join(broker.address for broker in brokers),
                "ledger.url": postgres.new_database(),
                "delivery.smsc": smsc.url,
            }
            deployment = Deployment(folder, changes=changes)
            stack.callback(deployment.kill_all)
            storm = Storm(deployment, brokers, postgres, smsc, random.Random(seed), taken)
            storm.workers.update(zip(groups, await asyncio.gather(*map(storm.start, groups)), strict=True))
            return await weather(storm, choose(storm), total)


def with_one_broker(folder: Path, groups: Sequence[Stages], total: int, rounds: int, seed: int) -> dict[str, float]:
    def choose(storm: Storm) -> list[Callable[[], Awaitable[None]]]:
        return [fault for _ in range(rounds) for fault in storm.one_of_each()]

    with Broker() as broker:
        return asyncio.run(run_storm(folder, [broker.ready()], groups, total, choose, seed))


def losing_one_broker_of_three(folder: Path, total: int) -> dict[str, float]:
    """The broker never comes back, and the last third of the voicemails is submitted without it."""

    def choose(storm: Storm) -> list[Callable[[], Awaitable[None]]]:
        return [storm.interrupt_smsc, storm.lose_broker, storm.interrupt_smsc]

    with cluster(3) as brokers:
        return asyncio.run(run_storm(folder, brokers, [tuple(STAGES)], total, choose))


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voicemails", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=4, help="each has 16 faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--logs", type=Path, help="keep the workers' logs in this folder")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.logs or Path(scratch)
        folder.mkdir(exist_ok=True)
        figures = with_one_broker(
            folder / "one", ONE_STAGE_EACH, arguments.voicemails, arguments.rounds, arguments.seed
        )
        print(figures, file=sys.stderr)
        three = losing_one_broker_of_three(folder / "three", 150)
        step("The other routes")
        routes = through_other_routes(folder / "routes", max(arguments.voicemails // 4, 25))
        print_json({**figures, "one_broker_of_three": three, "other_routes": routes})


if __name__ == "__main__":
    main()
