"""The hybrid engine: the transcription paper's Tables 1 and 2, then the finished model's error rate and speed.

It trains MODEL as `make hybrid-model` does, unless that has been done, and beside it a PLP control that is
never realigned. Each row's search weights are chosen on the validation speakers. The test calls only measure.
"""

import argparse
import os
import sys
import time
from collections.abc import Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from rapidfuzz.distance import Levenshtein
from whisper_normalizer.english import EnglishTextNormalizer

from agents.agent import Agent, Stateless
from agents.decoding.hybrid.recogniser import Recogniser
from agents.features.hybrid.agent import message_streams
from benchmarks.progress import step, watched
from gistline.engines import build_agent
from gistline.engines.hybrid.model_folder import describe
from gistline.engines.hybrid.training import recipe, recordings, tuning
from gistline.engines.hybrid.training.compiler import compile_graph
from gistline.engines.hybrid.training.embedded_training import Learner
from gistline.engines.hybrid.training.plan import TrainingPlan
from gistline.settings import load_settings
from gistline.tabular.rows import read_rows
from gistline.terminal.options import print_json
from schemas.audio import Audio
from schemas.settings import Settings
from schemas.speech import Speech
from schemas.voicemail import Voicemail

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared/data"
STAGES = ("chunking", "features", "decoding", "confidence")
say = partial(print, file=sys.stderr, flush=True)
english = EnglishTextNormalizer()


class Row(NamedTuple):
    name: str
    streams: tuple[str, ...] = ("plp",)
    embedded: bool = True
    order: int = 2
    ratio: float | None = 0
    """Of the transcripts to the second corpus. None: no second corpus. 0: as the recipe chooses."""
    multiwords: int = 0


BOTH = ("plp", "msg")
TABLES = {
    "table_2": [
        Row("PLP+MSG, trigram", BOTH, order=3),
        Row("PLP, bigram"),
        Row("PLP, bigram, 193 multi-words", multiwords=193),
        Row("PLP, bigram, 53 multi-words", multiwords=53),
        Row("PLP, trigram", order=3),
        Row("MSG, trigram", ("msg",), order=3),
        Row("PLP+MSG, bigram", BOTH),
        Row("PLP+MSG, trigram, 53 multi-words", BOTH, order=3, multiwords=53),
    ],
    "table_1": [
        Row("PLP, transcripts' bigram", ratio=None),
        *(Row(f"PLP, {ratio}:1 mixture of bigrams", ratio=ratio) for ratio in (100, 50, 20, 5, 1)),
        Row("PLP, transcripts' bigram, no embedded training", embedded=False, ratio=None),
    ],
}
"""Each row is compared with the first of its table."""


def errors(said: Sequence[str], heard: Sequence[str]) -> np.ndarray:
    """For each call, its errors and its words, after Whisper's English normaliser."""
    pairs = [(english(one).split(), english(other).split()) for one, other in zip(said, heard, strict=True)]
    return np.array([(Levenshtein.distance(*pair), len(pair[0])) for pair in pairs])


def percent(counts: np.ndarray) -> float:
    return round(float(100 * counts[:, 0].sum() / counts[:, 1].sum()), 1)


def difference(counts: np.ndarray, first: np.ndarray) -> list[float]:
    """A 95% interval for how much higher one error rate is than the first, by resampling the calls."""
    draws = np.random.default_rng(0).integers(len(counts), size=(2000, len(counts)))
    gaps = 100 * (counts - first)[draws, 0].sum(axis=1) / first[draws, 1].sum(axis=1)
    return np.percentile(gaps, [2.5, 97.5]).round(1).tolist()


def tables(
    corpus: recipe.Corpus, plan: TrainingPlan, model: Path, calls: list[Any], said: list[str]
) -> Iterator[tuple]:
    ours = recipe.transcripts(corpus.training)

    @cache
    def trained(embedded: bool) -> Learner:
        if embedded:
            return recipe.fit(corpus, plan, model / recipe.CHECKPOINT, say)
        plp_only = [each._replace(streams={"plp": each.streams["plp"]}) for each in corpus.training]
        return recipe.fit(corpus._replace(training=plp_only), plan, model / "control.npz", say, embedded=False)

    @cache
    def compiled(order: int, ratio: float | None, multiwords: int) -> tuple:
        theirs, chosen = ([], 1) if ratio is None else (corpus.text, ratio or recipe.best_ratio(corpus, order))
        return compile_graph(
            recipe.language_model(ours, theirs, TrainingPlan(order=order, multiwords=multiwords), chosen)
        )

    def recogniser(row: Row) -> Recogniser:
        learner = trained(row.embedded)
        acoustics = learner.acoustics._replace(perceptrons={name: learner.perceptrons[name] for name in row.streams})
        durations = recipe.durations(corpus, learner)
        return Recogniser(acoustics, durations, *compiled(row.order, row.ratio, row.multiwords), tuning.weights())

    @cache
    def weights(streams: tuple[str, ...], embedded: bool) -> Any:
        """One choice for each acoustic model."""
        if streams == BOTH:
            return describe(model).weights
        untuned = recogniser(Row("", streams, embedded, order=3))
        return tuning.tune(untuned, recipe.held_out(corpus, untuned)).weights

    for title, rows in TABLES.items():
        found, first = {}, None
        for row in rows:
            step(row.name)
            tuned = recogniser(row)._replace(weights=weights(row.streams, row.embedded))
            heard = (tuned.transcribe(tuned.acoustics.log_posteriors(streams)) for streams in calls)
            counts = errors(said, [" ".join(word.text for word in words) for words in heard])
            first = counts if first is None else first
            found[row.name] = {"wer_percent": percent(counts), "against_first": difference(counts, first)}
            say(f"| {row.name} | {percent(counts)} | {' to '.join(f'{gap:+}' for gap in difference(counts, first))} |")
        yield title, found


def through(agents: Sequence[Agent], file: Path, lane: Any = "short") -> Speech:
    """One recording through the four agents."""
    voicemail = Voicemail(id="benchmark", recipient="000", accepted_at=0, called_at=0, lane=lane)
    records: list[Any] = [
        Audio(voicemail=voicemail, index=0, data=file.read_bytes(), last=True, extension=file.suffix[1:])
    ]
    for agent in agents:
        handle = agent.process if isinstance(agent, Stateless) else agent.open(voicemail).feed
        records = [output for record in records for output in handle(record)]
    return records[-1].speech


def finished(settings: Settings, files: list[Path], said: list[str]) -> Iterator[tuple]:
    agents = [build_agent(stage, settings) for stage in STAGES]
    through(agents, files[0])  # Loads the compiled search.
    for name, lane in (("stored", "short"), ("live", "live")):
        step(f"The finished model, {name}")
        began = time.process_time()
        heard = [through(agents, file, lane) for file in files]
        speed = sum(speech.duration for speech in heard) / (time.process_time() - began)
        counts = errors(said, [speech.text for speech in heard])
        yield name, {"wer_percent": percent(counts), "audio_seconds_per_cpu_second": round(speed)}


@watched()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", nargs="?", type=Path, default=DATA / "calls-train/manifest.jsonl")
    parser.add_argument("test", nargs="?", type=Path, default=DATA / "calls-dev/manifest.jsonl")
    parser.add_argument("model", nargs="?", type=Path, default=ROOT / ".cache/hybrid")
    parser.add_argument("--text", nargs="+", type=Path, default=sorted(ROOT.glob("corpus/tidy-*.jsonl")))
    options, plan = parser.parse_args(), TrainingPlan()
    settings = load_settings(None, {"recognition.engine": "hybrid", "recognition.model": str(options.model)})
    chunking, entries = build_agent("chunking", settings), recordings.read_manifest(options.test)
    said = [row["text"] for _, row in read_rows(options.test, "audio")]
    calls = [message_streams(recordings.load(entry, chunking).samples) for entry in entries]

    step("Training")
    corpus = recipe.gather(options.train, options.text, plan, settings, say)
    if not (options.model / "model.json").exists():
        recipe.train(corpus, options.model, plan, say)
    known = {word for sentence in (*recipe.transcripts(corpus.training), *corpus.text) for word in sentence}
    unknown = [word not in known for entry in entries for sentence in entry.sentences for word in sentence]
    figures = {
        "ratio": recipe.best_ratio(corpus, plan.order),
        "unknown_percent": round(100 * np.mean(unknown).item(), 1),
    }
    figures |= tables(corpus, plan, options.model, calls, said)
    print_json(figures | dict(finished(settings, [entry.audio for entry in entries], said)))


if __name__ == "__main__":
    main()
