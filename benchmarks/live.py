"""From hang-up to the SMSC, on Kafka: calls decoded while they are spoken, and the same calls uploaded at hang-up.

A short trial finds how many lines load the machine to half. Each line then carries call after call, in real time, by
AudioSocket. The uploads keep those calls' hang-up times, but for skipping the waits in which nothing is under way.
Last, the calls are played again by callers who hang up on their last word.
"""

import argparse
import asyncio
import itertools
import os
import tempfile
import time
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import orjson
import psutil
import soxr
from aiokafka import AIOKafkaConsumer, TopicPartition

from agents.chunking.audio import SAMPLE_RATE, decode
from benchmarks.progress import step, watched
from benchmarks.recordings import EXAMPLES, RATE, recipient
from devtools.deployment import Deployment
from devtools.kafka import any_broker
from devtools.pbx import dial, speak
from devtools.ports import free_port
from gistline.engines import build_agent
from gistline.evaluation.words import word_error_rate
from gistline.terminal.options import print_json
from schemas.audio import Audio
from schemas.settings import Settings
from schemas.voicemail import Voicemail
from streams.runtime import codec
from streams.runtime.kafka.connection import connected
from streams.runtime.topics import PARTIALS

REAL_CALLS = EXAMPLES.parents[1] / "shared/data/calls-dev/manifest.jsonl"
CORES = len(os.sched_getaffinity(0))
LOAD = 0.5
LEAST_CALLS = 45
TRIAL_LINES, TRIAL_SECONDS = 3 * CORES, 20


@dataclass
class Call:
    label: str
    text: str
    samples: bytes
    to: str = ""
    id: str = ""
    began_at: float = 0
    hung_up_at: float = 0


def read_calls(manifest: Path) -> list[Call]:
    calls = []
    for row in map(orjson.loads, manifest.read_bytes().splitlines()):
        samples = np.concatenate(list(decode((manifest.parent / row["audio"]).read_bytes(), "")))
        pcm = np.rint(soxr.resample(samples, SAMPLE_RATE, RATE).clip(-1, 1) * 32767).astype("<i2")
        calls.append(Call(row["id"], row["text"], pcm.tobytes()))
    return calls


def hanging_up_on_the_last_word(calls: Sequence[Call], settings: Settings) -> list[Call]:
    """The same calls, each ending where its last window of speech does."""
    chunking, voicemail = build_agent("chunking", settings), Voicemail(id="0", recipient="", accepted_at=0, called_at=0)

    def spoken(samples: bytes) -> bytes:
        piece = Audio(voicemail=voicemail, index=0, data=samples, last=True, encoding="pcm16", rate=RATE)
        *_, end = chunking.open(voicemail).feed(piece)
        return samples[: end.windows[-1].end * RATE // SAMPLE_RATE * 2] if end.windows else samples

    return [replace(call, samples=spoken(call.samples)) for call in calls]


def cpu_seconds() -> float:
    """Of the service, the worker, the broker, the simulator and the callers."""
    return sum(sum(process.cpu_times()[:2]) for process in (psutil.Process(), *psutil.Process().children(True)))


async def load_during(wait: Awaitable[object]) -> float:
    """The share of the machine that is in use."""
    cpu, began = cpu_seconds(), time.monotonic()
    await wait
    return (cpu_seconds() - cpu) / (time.monotonic() - began) / CORES


class Switch:
    def __init__(self, deployment: Deployment, http: aiohttp.ClientSession, call_port: int) -> None:
        self._deployment, self._http, self._call_port = deployment, http, call_port
        self._numbers = map(recipient, itertools.count())

    async def lines_for_half_load(self, calls: Sequence[Call]) -> int:
        await self.upload([replace(call) for call in calls[:2]])  # A model's first run is slow.
        idle = await load_during(asyncio.sleep(3))
        joined, size = b"".join(call.samples for call in calls) * TRIAL_LINES, TRIAL_SECONDS * RATE * 2
        trial = [Call("", "", joined[line * size : (line + 1) * size]) for line in range(TRIAL_LINES)]
        busy = await self.play(trial, TRIAL_LINES)
        return max(round((LOAD - idle) / (busy - idle) * TRIAL_LINES), 1)

    async def play(self, calls: Sequence[Call], lines: int) -> float:
        """Return the load while every line was busy. Lines start a moment apart, so that they are not in step."""
        waiting, stagger = iter(calls), 4.0

        async def line(number: int) -> None:
            await asyncio.sleep(stagger * number / lines)
            for call in waiting:
                await self._ring(call)

        tasks = [asyncio.create_task(line(number)) for number in range(lines)]
        await asyncio.sleep(stagger)
        load = await load_during(asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))
        await asyncio.gather(*tasks)
        await self.delays(calls)
        return load

    async def upload(self, calls: Sequence[Call]) -> None:
        calls = sorted(calls, key=lambda call: call.hung_up_at)
        gaps = np.diff([call.hung_up_at for call in calls], prepend=calls[0].hung_up_at)
        due, posts = time.time(), []
        for number, (call, gap) in enumerate(zip(calls, gaps, strict=True)):
            due += gap
            while time.time() < due:
                await asyncio.sleep(min(0.1, due - time.time()))
                if {earlier.to for earlier in calls[:number]} <= self._accepted().keys():
                    due = min(due, time.time() + 0.1)
            call.to, call.hung_up_at = next(self._numbers), time.time()
            posts.append(asyncio.create_task(self._post(call)))
        await asyncio.gather(*posts)
        await self.delays(calls)

    async def delays(self, calls: Sequence[Call]) -> list[float]:
        """Wait for each call's SMS. Return the seconds from its hang-up until the SMSC took it."""
        async with asyncio.timeout(600):
            while not {call.to for call in calls} <= (accepted := self._accepted()).keys():  # noqa: ASYNC110
                await asyncio.sleep(0.2)
        return [accepted[call.to] - call.hung_up_at for call in calls]

    async def results(self, calls: Sequence[Call]) -> list[dict[str, Any]]:
        return [await (await self._http.get(f"/v1/voicemails/{call.id}")).json() | {"id": call.label} for call in calls]

    async def partial_delays(self, calls: Sequence[Call]) -> list[float]:
        """For each partial transcript: the seconds from the end of its first new word until the broker had it."""
        kafka, began = self._deployment.settings.kafka, {call.id: call.began_at for call in calls}
        partitions = [TopicPartition(PARTIALS.kafka_name(kafka.prefix, "short"), n) for n in range(kafka.partitions)]
        covered, delays = dict.fromkeys(began, 0.0), []
        async with connected(AIOKafkaConsumer, kafka, auto_offset_reset="earliest") as reader:
            reader.assign(partitions)
            for _ in range(sum((await reader.end_offsets(partitions)).values())):
                stored = await reader.getone()
                partial = codec.decode(PARTIALS, stored.value)
                if (id_ := partial.voicemail.id) in began and (
                    new := [word for word in partial.speech.words if word.start >= covered[id_]]
                ):
                    delays.append(stored.timestamp / 1000 - began[id_] - new[0].end)
                    covered[id_] = new[-1].end
        return delays

    async def _ring(self, call: Call) -> None:
        call.to = next(self._numbers)
        response = await self._http.post("/v1/calls", data={"to": call.to})
        call.id = response.headers["Location"].rpartition("/")[2]
        _, writer = await dial(self._call_port, await response.text())
        call.began_at = time.time()
        await speak(writer, call.samples, real_time=True)
        call.hung_up_at = time.time()
        writer.close()

    async def _post(self, call: Call) -> None:
        fields = {"to": call.to, "filename": "call.sln"}
        response = await self._http.post("/v1/voicemails", params=fields, data=call.samples)
        call.id = (await response.json())["voicemail_id"]

    def _accepted(self) -> dict[str, float]:
        return {"+" + one["to"].lstrip("+"): one["accepted_at"] for one in self._deployment.handsets()}


async def measure(
    deployment: Deployment, worker: psutil.Process, call_port: int, options: argparse.Namespace
) -> dict[str, object]:
    recorded = read_calls(options.manifest)
    live = [replace(call) for call in itertools.islice(itertools.cycle(recorded), max(len(recorded), options.calls))]
    abrupt = hanging_up_on_the_last_word(live, deployment.settings)
    async with aiohttp.ClientSession(f"http://{deployment.settings.intake.http}", raise_for_status=True) as http:
        switch = Switch(deployment, http, call_port)
        lines = options.lines or await switch.lines_for_half_load(recorded)
        figures: dict[str, object] = {"calls": len(live), "concurrent_calls": lines, "cores": CORES}
        step("Playing the calls")
        psutil.cpu_percent()
        cpu, began, before = cpu_seconds(), time.monotonic(), sum(worker.cpu_times()[:2])
        figures["load"] = round(await switch.play(live, lines), 2)
        ours = (cpu_seconds() - cpu) / (time.monotonic() - began) / CORES
        figures["other_load"] = round(max(psutil.cpu_percent() / 100 - ours, 0), 2)
        between = sum(worker.cpu_times()[:2])
        step("Uploading them")
        await switch.upload(batch := [replace(call) for call in live])
        figures["worker_cpu_times_batch"] = round((between - before) / (sum(worker.cpu_times()[:2]) - between), 2)
        step("Playing callers who hang up on their last word")
        await switch.play(abrupt, lines)
        for prefix, calls in (("", live), ("batch_", batch), ("last_word_", abrupt)):
            delays, results = await switch.delays(calls), await switch.results(calls)
            pairs = [(call.text, result["transcript"]) for call, result in zip(calls, results, strict=True)]
            figures |= {f"{prefix}p{n}_seconds": round(float(np.percentile(delays, n)), 3) for n in (50, 90, 95)}
            figures[f"{prefix}wer_percent"] = round(100 * (word_error_rate(pairs) or 0), 2)
            if options.results:
                (options.results / f"{prefix}results.jsonl").write_bytes(b"\n".join(map(orjson.dumps, results)))
        partials = await switch.partial_delays(live)
    return figures | {
        "partial_p95_seconds": round(float(np.percentile(partials, 95)), 2),
        "partial_max_seconds": round(max(partials), 2),
    }


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = REAL_CALLS if REAL_CALLS.exists() else EXAMPLES / "manifest.jsonl"
    parser.add_argument("manifest", nargs="?", type=Path, default=default, help="calls with `id`, `audio` and `text`")
    parser.add_argument("--calls", type=int, default=LEAST_CALLS, help="repeat the manifest up to this many calls")
    parser.add_argument("--lines", type=int, default=0, help="calls at once, in place of the trial's number")
    parser.add_argument("--results", type=Path, help="a folder for the result records")
    options, call_port = parser.parse_args(), free_port()
    changes = {"intake.http": f"127.0.0.1:{free_port()}", "intake.audiosocket": f"127.0.0.1:{call_port}"}
    with (
        tempfile.TemporaryDirectory() as folder,
        any_broker() as brokers,
        Deployment(Path(folder), brokers, changes | {"intake.max_calls": 10_000}) as deployment,
    ):
        deployment.smsc()
        worker = psutil.Process(deployment.worker().popen.pid)
        deployment.start("serve").wait_for("Serving ")
        print_json(asyncio.run(measure(deployment, worker, call_port, options)))


if __name__ == "__main__":
    main()
