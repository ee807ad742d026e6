"""Replays traffic on a real Kafka broker, beside the worker that first handled it, with unchanged settings.

Spoken voicemails are short clips of the examples, so that decoding them twice takes minutes; they are replayed from
their audio. The rate from transcripts is measured on whole messages from the corpus, as clips would flatter it. It
counts the whole command, with starting up and loading the models.
"""

import argparse
import asyncio
import json
import random
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from benchmarks.cases.meter import run
from benchmarks.progress import step, wait_for, watched
from benchmarks.recordings import speech, write_wav
from devtools.deployment import Deployment
from devtools.kafka import any_broker
from gistline.engines import prepare_models
from gistline.engines.text.flow import SAMPLE_RECIPIENT, TextFlow
from schemas.speech import Speech, Transcript, Word
from schemas.voicemail import Voicemail
from streams.runtime.kafka.flow import open_flow
from streams.runtime.topics import PDUS, TRANSCRIPTS
from streams.runtime.transport import Parcel

ROOT = Path(__file__).parents[1]
WRITTEN = "written"
UNFINISHED = "accepted", "queued"
RANGES = {"small": 5_000, "large": 50_000}


def write_clips(folder: Path, total: int) -> None:
    """Of 2 to 4 seconds, each from its own place in an example."""
    chance = random.Random(1)
    folder.mkdir()
    for number in range(total):
        write_wav(folder / f"{number}.wav", speech(chance.uniform(2, 4), start=chance.uniform(0, 60)))


def corpus_rows() -> list[dict[str, Any]]:
    return [json.loads(line) for path in sorted(ROOT.glob("corpus/*.jsonl")) for line in path.read_bytes().splitlines()]


async def write_transcripts(deployment: Deployment, texts: list[str]) -> None:
    async with open_flow(deployment.settings, deployment.ledger) as flow:
        sends = []
        for number, text in enumerate(texts):
            now = time.time()
            voicemail = Voicemail(
                id=f"{WRITTEN}-{number}", recipient="+12025550101", mailbox=WRITTEN, accepted_at=now, called_at=now
            )
            words = [Word(word, index / 3, (index + 1) / 3, 0.97) for index, word in enumerate(text.split())]
            said = Speech(status="ok", duration=len(words) / 3, words=words)
            sends.append(await flow.send(Parcel.of(TRANSCRIPTS, Transcript(voicemail=voicemail, speech=said))))
        await asyncio.gather(*sends)


def replay(deployment: Deployment, stage: str, mailbox: str) -> tuple[dict[str, int], float]:
    """The command's totals, and how long it ran."""
    step(f"Replaying from {stage}")
    started = time.monotonic()
    done = deployment.run("replay", "--from", stage, "--mailbox", mailbox, "--json")
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1]), time.monotonic() - started


async def write_finished(deployment: Deployment, text: str, totals: dict[str, int]) -> None:
    """So many finished voicemails for each mailbox."""
    pdus = TextFlow(deployment.settings)(text)
    async with open_flow(deployment.settings, deployment.ledger) as flow:
        for mailbox, total in totals.items():
            copies = (replace(pdus.voicemail, id=f"{mailbox}-{number}", mailbox=mailbox) for number in range(total))
            await asyncio.gather(*[await flow.send(Parcel.of(PDUS, replace(pdus, voicemail=copy))) for copy in copies])


def peak_megabytes(deployment: Deployment, mailbox: str) -> int:
    """Of a replay that runs no stage, so that no model hides what grows with the range."""
    return run(deployment, "replay", "--from", "delivery", "--mailbox", mailbox, "--json")[0].peak_mb


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spoken", type=int, default=500)
    parser.add_argument("--written", type=int, default=1000)
    options = parser.parse_args()
    texts = [row["text"] for row in random.Random(1).sample(corpus_rows(), options.written)]
    total = options.spoken + options.written
    with (
        tempfile.TemporaryDirectory() as folder,
        any_broker() as brokers,
        Deployment(Path(folder), brokers, {"delivery.hourly_cap": 0}) as deployment,
    ):
        prepare_models(deployment.settings)
        write_clips(clips := Path(folder) / "clips", options.spoken)
        deployment.smsc()
        worker = deployment.worker()
        step("The first run")
        deployment.run("submit", clips, "--to", SAMPLE_RECIPIENT).check_returncode()
        asyncio.run(write_transcripts(deployment, texts))
        wait_for(lambda: sum(n for state, n in deployment.states().items() if state not in UNFINISHED), total)
        if (states := deployment.states())["delivered"] != total:
            sys.exit(f"Not every voicemail was delivered: {dict(states)}")
        texted, queued = len(deployment.handsets()), deployment.counters()["queued"]

        written, text_seconds = replay(deployment, "summary", WRITTEN)
        spoken, audio_seconds = replay(deployment, "chunking", SAMPLE_RECIPIENT)
        figures = {
            "replayed": spoken["replayed"] + written["replayed"],
            "replayed_from_audio": spoken["replayed"],
            "changed": sum(totals["replayed"] - totals["same"] for totals in (spoken, written)),
            # One that is still in the outbox counts too.
            "sms_sent": max(len(deployment.handsets()) - texted, deployment.counters()["queued"] - queued),
            "text_replay_per_second": round(written["replayed"] / text_seconds, 1),
            "words_per_transcript": round(sum(len(text.split()) for text in texts) / len(texts)),
            "audio_replay_per_second": round(spoken["replayed"] / audio_seconds, 1),
        }
        worker.stop()
        step("Memory for a small and a large range")
        asyncio.run(write_finished(deployment, texts[0], RANGES))
        figures |= {f"peak_mb_for_{size}": peak_megabytes(deployment, mailbox) for mailbox, size in RANGES.items()}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
