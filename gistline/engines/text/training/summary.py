"""Fits the summary model: term weights from any messages, and the phrase scorer from those with key facts."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from agents.shared.encoder import Encoder, Vectors
from agents.summary.cuts import english_cuts
from agents.summary.features import token_features
from agents.summary.model import SummaryModel
from agents.summary.reading import read_speech
from agents.summary.scorer import VIEWS, Layers, Scores, gather, scatter, sigmoid
from agents.summary.tokens import Token, sentence_numbers
from agents.summary.weights import Collection
from gistline.engines.text.summariser import SHIPPED, load_summariser
from gistline.engines.text.training.adamw import descend
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.superseded import fit_judges

LEAST_WITH_FACTS = 500
"""With fewer messages that have key facts, the shipped scorer is kept and only the term weights are fitted."""
MOST_WITH_FACTS = 6000
"""With more, the scorer is fitted to a sample: each message's features take about 150 kB."""
_WIDTH = 160
_DROPOUT = 0.2


class Lesson(NamedTuple):
    """One message as the network is taught it."""

    features: Vectors
    sentences: list[int]
    targets: Vectors


def _keys(text: str) -> list[str]:
    return [re.sub(r"['’]s\b|\W", "", word.lower()) for word in text.split()]


def _locate(wanted: str, words: Sequence[str], tokens: Sequence[Token]) -> list[int]:
    """The tokens of a phrase's first mention that was not taken back, in its spoken or its written form."""
    keys = _keys(wanted)
    for start in (at for at in range(len(words)) if keys and words[at : at + len(keys)] == keys):
        if found := [at for at, token in enumerate(tokens) if token.start < start + len(keys) and token.end > start]:
            return found
    return [at for at, token in enumerate(tokens) if _keys(token.text) == keys][:1]


def _targets(example: Example, tokens: Sequence[Token]) -> Vectors:
    """Each key fact's unit of worth is shared among its tokens. Numbers to ring are found by rule, and get none."""
    words = _keys(example.text)
    targets = np.zeros((len(Scores._fields), len(tokens)), np.float32)
    fact, context, name, organisation = targets
    name[_locate(example.caller or "", words, tokens)] = 1
    for slot in example.slots:
        mentions = [found for form in slot.accept if (found := _locate(form, words, tokens))]
        if slot.type == "caller":
            for found in mentions:
                (organisation if example.caller else name)[found] = 1
        elif slot.type != "phone" and mentions:
            fact[mentions[0]] = np.maximum(fact[mentions[0]], 1 / len(mentions[0]))
    organisation *= 1 - name
    clauses = np.cumsum([bool(cut.onset) for cut in english_cuts(tokens)])
    context[:] = np.isin(clauses, clauses[fact > 0])
    return targets.T


def lesson(example: Example, encoder: Encoder, collection: Collection) -> Lesson | None:
    tokens, _, english = read_speech(example.speech(), "US")
    if not (tokens and english):
        return None
    features = token_features(tokens, encoder.layers(example.text.split()), collection)
    return Lesson(features.astype(np.float16), sentence_numbers(tokens), _targets(example, tokens))


def _gradients(layers: Layers, random: np.random.Generator, batch: Sequence[Lesson]) -> Layers:
    """Backpropagate the batch's cross-entropy, with dropout on the features and on both layers."""

    def dropout(*shape: int) -> Vectors:
        return (random.random(shape, np.float32) > _DROPOUT).astype(np.float32) / np.float32(1 - _DROPOUT)

    ends = np.cumsum([len(lesson.sentences) for lesson in batch])[:-1]
    features = np.vstack([lesson.features * dropout(lesson.features.shape[1]) for lesson in batch])
    first = features @ layers.token + layers.token_bias
    first_gate = (first > 0) * dropout(*first.shape)
    messages = zip(np.split(first * first_gate, ends), batch, strict=True)
    views = np.vstack([gather(hidden, lesson.sentences) for hidden, lesson in messages])
    second = views @ layers.context + layers.context_bias
    second_gate = (second > 0) * dropout(*second.shape)
    second *= second_gate
    error = sigmoid(second @ layers.output + layers.output_bias) - np.vstack([lesson.targets for lesson in batch])
    at_second = error @ layers.output.T * second_gate
    messages = zip(np.split(at_second @ layers.context.T, ends), batch, strict=True)
    at_first = np.vstack([scatter(gradient, lesson.sentences) for gradient, lesson in messages]) * first_gate
    return Layers(
        features.T @ at_first, at_first.sum(0), views.T @ at_second, at_second.sum(0), second.T @ error, error.sum(0)
    )


def fit_layers(lessons: Sequence[Lesson]) -> Layers:
    random = np.random.default_rng(0)
    shapes = (lessons[0].features.shape[1], _WIDTH), (VIEWS * _WIDTH, _WIDTH), (_WIDTH, len(Scores._fields))
    start = [(random.normal(0, rows**-0.5, (rows, columns)), np.zeros(columns)) for rows, columns in shapes]
    layers = Layers(*(array.astype(np.float32) for pair in start for array in pair))
    layers.output_bias[:] = -3
    descend(layers, partial(_gradients, layers, random), lessons, random, epochs=10, batch=12, rate=2e-3, decay=0.5)
    return layers


def count_terms(examples: Sequence[Example]) -> Collection:
    return Collection.count(read_speech(example.speech(), "US").tokens for example in examples)


def _sample(examples: Sequence[Example]) -> list[Example]:
    return [examples[at] for at in sorted(np.random.default_rng(0).permutation(len(examples))[:MOST_WITH_FACTS])]


def train_summary(examples: Sequence[Example], encoder: Encoder, threads: int) -> SummaryModel:
    """Messages with `holds` teach only the judges. Being all about days and times, they would skew the rest."""
    collection = count_terms([example for example in examples if not example.holds])
    judges = fit_judges(_sample([one for one in examples if one.slots or one.holds]), encoder, threads)
    with_facts = _sample([example for example in examples if example.slots and not example.holds])
    lessons = [found for example in with_facts if (found := lesson(example, encoder, collection))]
    layers = fit_layers(lessons) if len(lessons) >= LEAST_WITH_FACTS else load_summariser(SHIPPED).layers
    return SummaryModel(collection, layers, judges or load_summariser(SHIPPED).judges)
