"""Throughput on real Kafka with separate worker processes, beside the same voicemails in one process.

The voicemails are dense speech, 12 to 60 s long. Throughput runs from the first acceptance to the last SMS.
"""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import sqlalchemy as sa
from aiokafka import AIOKafkaConsumer, TopicPartition

from benchmarks import outbox
from benchmarks.progress import reached, step, watched
from benchmarks.recordings import speech, write_manifest, write_wav
from devtools.deployment import Deployment, wait_until
from devtools.kafka import Broker
from gistline.settings import run_ledger_url
from gistline.terminal.options import print_json
from schemas.audio import RATE, Hypothesis
from streams.ledger.database import Database
from streams.ledger.entries import standing_of
from streams.ledger.migrations import open_ledger
from streams.ledger.tables import voicemails
from streams.runtime.codec import decode
from streams.runtime.kafka.connection import connected
from streams.runtime.kafka.lag import read_lag
from streams.runtime.topics import HYPOTHESES, TOPICS

WORKERS = [("chunking", "features"), ("decoding",), ("confidence", "summary", "category", "sms", "delivery")]
PARTITIONS = {"kafka.partitions": 12}
MEAN_SECONDS = 36
RATE_SECONDS = 20
SETTLE_SECONDS = 3


def make_voicemails(folder: Path, total: int) -> list[Path]:
    lengths = np.random.default_rng(0).permutation(np.linspace(MEAN_SECONDS - 24, MEAN_SECONDS + 24, total))
    return [write_wav(folder / f"{n}.wav", speech(seconds, start=n * 7.3)) for n, seconds in enumerate(lengths)]


def per_hour(deployment: Deployment, ledger: Database, total: int) -> float:
    received = deployment.handsets()
    if len(received) != total or any(sms["text"].startswith("Voicemail") for sms in received):
        raise RuntimeError("Not every voicemail got its text once.")
    started = ledger.call(lambda connection: connection.scalar(sa.select(sa.func.min(voicemails.c.accepted_at))))
    return 3600 * total / (max(sms["at"] for sms in received) - started)


def embedded(folder: Path, manifest: Path, total: int) -> float:
    with Deployment(folder) as deployment:
        deployment.smsc()
        deployment.run("run", manifest, "--json").check_returncode()
        with closing(open_ledger(run_ledger_url(deployment.settings))) as ledger:
            return per_hour(deployment, ledger, total)


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def on_kafka(folder: Path, broker: Broker, manifest: Path, total: int) -> dict[str, object]:
    with Deployment(folder, broker.address, PARTITIONS) as deployment:
        deployment.smsc()
        workers = [psutil.Process(deployment.worker(*stages).popen.pid) for stages in WORKERS]
        java = [psutil.Process(broker.process.pid)]
        workers_before, broker_before = cpu_seconds(workers), cpu_seconds(java)
        submit, memory = deployment.start("submit", manifest), []
        while not reached(len(deployment.handsets()), total) and not submit.popen.poll():
            memory.append(sum(worker.memory_info().rss for worker in workers) / 1e6)
            time.sleep(0.5)
        spent = Counter({"kafka_broker": cpu_seconds(java) - broker_before})
        spent["transport_and_delivery"] = cpu_seconds(workers) - workers_before
        for row in deployment.ledger.call(lambda connection: connection.execute(sa.select(voicemails)).all()):
            timings = standing_of(row).result.timings
            spent.update(timings)
            spent["transport_and_delivery"] -= sum(timings.values())
        data, prefix = broker.folder / "data", deployment.settings.kafka.prefix
        return {
            "voicemails_per_hour": round(per_hour(deployment, deployment.ledger, total)),
            "cpu_seconds_per_voicemail": round(spent.total() / total, 3),
            "cpu_share": {name: round(seconds / spent.total(), 3) for name, seconds in spent.most_common()},
            "memory_mb_by_fifth": [round(statistics.median(fifth)) for fifth in np.array_split(memory, 5)],
            "kafka_kb_per_voicemail": {
                name: round(
                    sum(log.stat().st_size for log in data.glob(f"{prefix}.{name}[.-]*/*.log")) / total / 1000, 1
                )
                for name in TOPICS
            },
        }


async def decoded_seconds(deployment: Deployment, start: float, end: float) -> float:
    """The audio whose hypotheses first reached the broker between two times."""
    kafka = deployment.settings.kafka
    partitions = [TopicPartition(HYPOTHESES.kafka_name(kafka.prefix, "short"), n) for n in range(kafka.partitions)]
    windows = {}
    async with connected(AIOKafkaConsumer, kafka, auto_offset_reset="earliest") as reader:
        reader.assign(partitions)
        for _ in range(sum((await reader.end_offsets(partitions)).values())):
            message = await reader.getone()
            if isinstance(record := decode(HYPOTHESES, message.value), Hypothesis):
                windows.setdefault((record.voicemail.id, record.index), (message.timestamp / 1000, record.window))
    return sum(window.end - window.start for at, window in windows.values() if start <= at < end) / RATE


def waiting(deployment: Deployment, *stages: str) -> int:
    lags = asyncio.run(read_lag(deployment.settings.kafka))
    return sum(lag.end - lag.start for lag in lags if lag.stage in stages)


def two_workers_over_one(folder: Path, broker: Broker, manifest: Path) -> float:
    """Audio decoded in a fixed time from a pre-filled topic, by one one-thread decoder and then by two."""
    with Deployment(folder, broker.address, PARTITIONS) as deployment:
        filling = deployment.worker("chunking", "features")
        deployment.run("submit", manifest).check_returncode()
        wait_until(lambda: not waiting(deployment, "chunking", "features"), 600)
        filling.stop()
        spans = []
        for _ in range(2):
            deployment.worker("decoding", changes={"threads": 1})
            time.sleep(SETTLE_SECONDS + RATE_SECONDS)
            spans.append((time.time() - RATE_SECONDS, time.time()))
        if not waiting(deployment, "decoding"):
            raise RuntimeError("The decoders ran dry. Give more --voicemails.")
        one, two = (asyncio.run(decoded_seconds(deployment, *span)) for span in spans)
        return two / one


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voicemails", type=int, default=120)
    total = parser.parse_args().voicemails
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        files = make_voicemails(folder, total)
        manifest = write_manifest(folder / "once.jsonl", enumerate(files))
        step("In one process")
        alone = embedded(folder / "embedded", manifest, total)
        step("The outbox")
        parts = outbox.measure(f"sqlite:///{folder}/outbox.db")["parts_per_second"]
        with Broker() as broker:
            step("On Kafka")
            figures = on_kafka(folder / "kafka", broker.ready(), manifest, total)
            step("One decoder, and then two")
            twice = write_manifest(folder / "twice.jsonl", enumerate(files * 2))
            scaling = two_workers_over_one(folder / "scaling", broker, twice)
    print_json(
        {
            "kafka_over_embedded": round(figures["voicemails_per_hour"] / alone, 3),
            "two_workers_over_one": round(scaling, 2),
            "sms_parts_per_second": parts,
            "embedded_voicemails_per_hour": round(alone),
            **figures,
        }
    )


if __name__ == "__main__":
    main()
