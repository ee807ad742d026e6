"""The whole of training, from a manifest to a model folder."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import msgspec
import numpy as np

from agents.chunking.agent import ChunkingAgent
from agents.decoding.hybrid.phones import Ints
from agents.decoding.hybrid.recogniser import Recogniser
from agents.shared.frames import FRAME_SECONDS
from agents.shared.ngrams import NgramModel
from gistline.engines.hybrid import engine as hybrid
from gistline.engines.hybrid.model_folder import FORMAT, save_model
from gistline.engines.hybrid.training import labels, language, recordings, spelling, synthesis, tuning
from gistline.engines.hybrid.training.compiler import compile_graph
from gistline.engines.hybrid.training.embedded_training import Learner
from gistline.engines.hybrid.training.labels import Utterance
from gistline.engines.hybrid.training.language import Sentences
from gistline.engines.hybrid.training.plan import TrainingPlan
from gistline.tabular.rows import read_rows
from schemas.errors import BadInputError
from schemas.settings import Settings

Say = Callable[[str], None]

CHECKPOINT = "checkpoint.npz"
_REALIGN_AFTER = (0.06, 0.12, 0.2, 0.35, 0.6)
"""The speech is realigned when these shares of the epochs are over."""
_FIRST_REALIGNMENT = 3
"""Before this epoch, the perceptrons align worse than the flat start."""
_RATIOS = (1, 2, 3, 5, 10, 20, 50)
_DURATION_QUANTILE = 0.1


class Corpus(NamedTuple):
    training: list[Utterance]
    """The real speech, then the synthetic."""
    validation: list[Utterance]
    text: Sentences
    """The second corpus."""


class Report(msgspec.Struct):
    validation_wer: float
    """The weights were chosen on the same speakers, so new ones may fare a little worse."""
    validation_words: int
    vocabulary: int
    parameters: int


def transcripts(speech: Sequence[Utterance]) -> list[list[str]]:
    return [sentence for each in speech if not each.recording.synthetic for sentence in each.recording.sentences]


def _read_text(path: Path) -> list[list[str]]:
    sentences = []
    for line, row in read_rows(path, "text"):
        if not isinstance(row.get("text"), str):
            raise BadInputError(f"{path}, line {line}: there is no `text`.")
        sentences += spelling.sentences(row["text"])
    return sentences


def _minutes(speech: Sequence[Utterance]) -> str:
    return f"{sum(each.recording.frames for each in speech) * FRAME_SECONDS / 60:.1f} min"


def gather(manifest: Path, texts: Sequence[Path], plan: TrainingPlan, settings: Settings, say: Say) -> Corpus:
    entries, text = recordings.read_manifest(manifest), [each for path in texts for each in _read_text(path)]
    say(f"Reading {len(entries):,} recordings.")
    chunking = cast(ChunkingAgent, hybrid.chunking(settings))
    loaded = [recordings.load(entry, chunking) for entry in entries]
    usable = labels.utterances([each for each in loaded if each.frames])
    if left_out := len(entries) - len(usable):
        say(f"Left out {left_out:,} with no speech, or too little for their text.")
    held_out = recordings.validation_speakers([each.recording for each in usable])
    training, validation = ([u for u in usable if (u.recording.speaker in held_out) == out] for out in (False, True))
    say(f"Speech: {_minutes(training)} to train on, {_minutes(validation)} held out.")
    if text and plan.synthetic:
        programs = " and ".join(synthesis.synthesisers())
        say(
            f"Synthesising speech with {programs}." if programs else "No synthetic speech: install flite and espeak-ng."
        )
        training += labels.utterances(list(synthesis.synthesise(text, plan.synthetic, chunking)))
    return Corpus(training, validation, text)


def fit(corpus: Corpus, plan: TrainingPlan, checkpoint: Path, say: Say, *, embedded: bool = True) -> Learner:
    """Train the perceptrons, or finish doing so. Without `embedded`, they keep the flat start's labels."""
    described = [(each.recording.words, each.recording.frames) for each in corpus.training]
    fingerprint = hashlib.sha256(repr((FORMAT, plan.epochs, plan.hidden, embedded, described)).encode()).hexdigest()
    learner = Learner(corpus.training, plan.hidden)
    if learner.restore(checkpoint, fingerprint):
        say(f"Carrying on after epoch {learner.epoch}.")
    else:
        say("Aligning from a flat start.")
        learner.labels = labels.bootstrap(corpus.training)
    realign_after = {max(round(share * plan.epochs), _FIRST_REALIGNMENT) for share in _REALIGN_AFTER if embedded}
    while learner.epoch < plan.epochs:
        learner.learn(plan.epochs)
        if realigning := learner.epoch in realign_after - {plan.epochs}:
            learner.realign()
        learner.save(checkpoint, fingerprint)
        right = learner.frame_accuracy(corpus.validation)
        say(
            f"Epoch {learner.epoch} of {plan.epochs}: {right:.1%} of held-out frames right.{' Realigned.' * realigning}"
        )
    return learner


def durations(corpus: Corpus, learner: Learner) -> Ints:
    real = sum(each.recording.frames for each in corpus.training if not each.recording.synthetic)
    return labels.minimum_durations(learner.labels[:real], _DURATION_QUANTILE)


def best_ratio(corpus: Corpus, order: int) -> float:
    """How much more the transcripts should weigh than the second corpus, by held-out perplexity."""
    ours, held_out = transcripts(corpus.training), transcripts(corpus.validation)
    return min(_RATIOS, key=lambda r: language.perplexity(language.mixture(ours, corpus.text, order, r), held_out))


def language_model(ours: Sentences, theirs: Sentences, plan: TrainingPlan, ratio: float) -> NgramModel:
    pairs = language.frequent_pairs(ours, plan.multiwords)
    ours, theirs = (language.with_multiwords(sentences, pairs) for sentences in (ours, theirs))
    return language.mixture(ours, theirs, plan.order, ratio)


def held_out(corpus: Corpus, recogniser: Recogniser) -> list[tuning.HeldOut]:
    posteriors = recogniser.acoustics.log_posteriors
    return [tuning.HeldOut(each.recording.words, posteriors(each.streams)) for each in corpus.validation]


def train(corpus: Corpus, out: Path, plan: TrainingPlan, say: Say) -> Report:
    out.mkdir(parents=True, exist_ok=True)
    learner = fit(corpus, plan, out / CHECKPOINT, say)

    say("Choosing the search's weights.")
    ours, ratio = transcripts(corpus.training), best_ratio(corpus, plan.order)
    compiled = compile_graph(language_model(ours, corpus.text, plan, ratio))
    recogniser = Recogniser(learner.acoustics, durations(corpus, learner), *compiled, tuning.weights())
    validation = held_out(corpus, recogniser)
    recogniser = tuning.tune(recogniser, validation)
    calibration, rate = tuning.calibrate(recogniser, validation), tuning.word_error_rate(recogniser, validation)

    # Now that all is chosen, the held-out transcripts join the language model.
    lexicon, graph = compile_graph(language_model(ours + transcripts(corpus.validation), corpus.text, plan, ratio))
    layers = {name: each.sigmoid_layers() for name, each in learner.perceptrons.items()}
    save_model(out, recogniser._replace(lexicon=lexicon, graph=graph), layers, calibration)
    return Report(
        validation_wer=rate,
        validation_words=sum(len(each.words) for each in validation),
        vocabulary=len({word for entry in lexicon for word in entry.words}),
        parameters=sum(np.size(layer) for own in layers.values() for layer in own),
    )
