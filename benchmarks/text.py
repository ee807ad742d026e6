"""CPU time of the text stages for each message, on one thread, and how it grows with a transcript's length.

The messages are those of the files given, or else a part of the corpus. Models are loaded and warm before timing.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import json
import statistics
import time
from collections import defaultdict
from pathlib import Path

from benchmarks.progress import watched
from gistline.engines import build_agent
from gistline.engines.text.flow import SAMPLE_RECIPIENT
from gistline.engines.text.training.examples import read_examples
from schemas.settings import Settings
from schemas.speech import Speech, Transcript, Word
from schemas.voicemail import Voicemail

CORPUS_PART = Path(__file__).parents[1] / "corpus" / "tidy-office-and-home.jsonl"
STAGES = ("summary", "category", "sms")
LONG_WORDS = (500, 5000)


class Stopwatch:
    def __init__(self, settings: Settings) -> None:
        self._agents = {stage: build_agent(stage, settings) for stage in STAGES}

    def milliseconds(self, words: list[str]) -> dict[str, float]:
        voicemail = Voicemail(id="benchmark", recipient=SAMPLE_RECIPIENT, accepted_at=0, called_at=0)
        speech = Speech(status="ok", duration=0, words=[Word(word, 0, 0, 1) for word in words])
        record = Transcript(voicemail=voicemail, speech=speech)
        spent = {}
        for stage, agent in self._agents.items():
            start = time.process_time()
            (record,) = agent.process(record)
            spent[stage] = time.process_time() - start
        return {part: 1000 * seconds for part, seconds in (spent | {"total": sum(spent.values())}).items()}


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[CORPUS_PART], help="CSV or JSON Lines with a text")
    messages = [example.text.split() for example in read_examples(parser.parse_args().files)]
    stopwatch = Stopwatch(Settings())
    stopwatch.milliseconds("Hi, it's Ana. Call me on 202-555-0100 before five.".split())
    spent = defaultdict(list)
    for words in messages:
        for part, milliseconds in stopwatch.milliseconds(words).items():
            spent[part].append(milliseconds)

    joined = [word for words in messages for word in words]
    joined *= max(LONG_WORDS) // len(joined) + 1
    means = {part: round(statistics.fmean(times), 2) for part, times in spent.items()}
    figures = {
        "messages": len(messages),
        "mean_words": round(statistics.fmean(map(len, messages))),
        "cpu_ms": means,
        "p95_cpu_ms": round(sorted(spent["total"])[int(0.95 * len(messages))], 1),
        "long_cpu_ms": {
            str(count): {part: round(ms) for part, ms in stopwatch.milliseconds(joined[:count]).items()}
            for count in LONG_WORDS
        },
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
