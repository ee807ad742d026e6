"""Many short transcripts through each command that takes them."""

import asyncio
import itertools
import random
from pathlib import Path
from typing import Any

import orjson

from benchmarks.cases.meter import Case, Costs, objects_in, require, run
from benchmarks.replay import corpus_rows, write_transcripts
from devtools.deployment import Deployment

HALF_WORDS = 6
SIZES = 1_000, 10_000, 100_000
"""Fewer would hold too little spam to learn from."""
TAGGED_SIZES = 200, 2_000, 20_000
"""The tagger reads each of these, which takes far longer than all the rest."""
TRAINING_MB = 4000
"""Training holds every message's features, so the service's cap does not suit it."""


def short_messages(total: int) -> list[dict[str, Any]]:
    """The opening of one corpus message, with its labels, and the close of another. So few are alike."""
    chance, rows = random.Random(0), corpus_rows()
    chance.shuffle(rows)
    return [
        {
            "id": str(number),
            "text": " ".join(row["text"].split()[:HALF_WORDS] + chance.choice(rows)["text"].split()[-HALF_WORDS:]),
            **{label: row.get(label) for label in ("priority", "category", "spam")},
        }
        for number, row in zip(range(total), itertools.cycle(rows))
    ]


def write_rows(path: Path, rows: list[dict[str, Any]]) -> Path:
    path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    return path


def _file(deployment: Deployment, total: int) -> Path:
    return write_rows(deployment.folder / "messages.jsonl", short_messages(total))


def summarize(deployment: Deployment, total: int) -> Costs:
    """Its output is also what `evaluate --results` measures."""
    cost, output = run(deployment, "summarize", messages := _file(deployment, total), "--json")
    require(len(results := objects_in(output)) == total, "not every message has a result")
    made = write_rows(deployment.folder / "results.jsonl", results)
    return {"": cost, "evaluate --results": run(deployment, "evaluate", messages, "--results", made, "--json")[0]}


def evaluate(deployment: Deployment, total: int) -> Costs:
    return {"": run(deployment, "evaluate", _file(deployment, total), "--json")[0]}


def train(deployment: Deployment, total: int) -> Costs:
    arguments = _file(deployment, total), "--out", deployment.folder, "--json"
    cost, output = run(deployment, "train", "text", *arguments, most_mb=TRAINING_MB)
    require(len(objects_in(output)[-1]["learnt"]) == 3, "not every task was learnt")
    return {"": cost}


def replay(deployment: Deployment, total: int) -> Costs:
    asyncio.run(write_transcripts(deployment, [message["text"] for message in short_messages(total)]))
    cost, output = run(deployment, "replay", "--from", "summary", "--json")
    require(objects_in(output)[-1]["replayed"] == total, "not every transcript was replayed")
    return {"": cost}


def play(deployment: Deployment, total: int) -> Costs:
    asyncio.run(write_transcripts(deployment, [message["text"] for message in short_messages(total)]))
    recording, _ = run(deployment, "record", file := deployment.folder / "all.rec", "--from", "summary")
    cost, output = run(deployment, "play", file, "--json")
    require(objects_in(output)[-1]["replayed"] == total, "not every transcript was played")
    return {"": cost, "record": recording}


CASES = {
    "text-summarize": Case(summarize, "transcript", TAGGED_SIZES),
    "text-evaluate": Case(evaluate, "transcript", TAGGED_SIZES),
    "text-train": Case(train, "transcript", SIZES),
    "text-replay": Case(replay, "transcript", TAGGED_SIZES, kafka=True),
    "text-play": Case(play, "transcript", TAGGED_SIZES, kafka=True),
}
