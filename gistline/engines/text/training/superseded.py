"""Fits the networks that find superseded values, to messages whose `reject` names them."""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from agents.shared.encoder import Encoder, Vectors
from agents.shared.phones import digits_of
from agents.summary.reading import read_values
from agents.summary.recurrent import Sweep, Weights, forward, mirrored, scan
from agents.summary.superseded import find_kin, value_features
from agents.summary.tokens import Kind, Token
from gistline.engines.text.training.adamw import descend
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.slots import keys_of, same_number
from gistline.parallel import in_order

LEAST_WITH_REJECTS = 1000
_JUDGES = 2
_WIDTH, _STATES = 96, 128
_DROPOUT = 0.3
_LOSS_WEIGHTS = np.array([1, 0.2], np.float32)
"""For "it is superseded" and "it is a key fact". The second only has to pick the value that takes the first's place."""
_LONGEST_VALUE = 4


class Lesson(NamedTuple):
    features: Vectors
    targets: Vectors


def _bare(text: str) -> str:
    """One form for "three", "3 o'clock" and "3pm"."""
    return re.sub(r"(?<=\d)(?:[ap]m|oclock|dollars)$", "", "".join(keys_of(text)))


def _mentions(forms: Iterable[str], tokens: Sequence[Token], words: Sequence[str]) -> Vectors:
    """1 for each token of each whole mention, as it was said or as it is written."""
    wanted, found = set(map(_bare, forms)) - {""}, np.zeros(len(tokens), np.float32)
    beginnings = {form[:1] for form in wanted}
    for start, token in enumerate(tokens):
        if token.kind is Kind.PHONE:
            found[start] = any(same_number(digits_of(token.text), form) for form in wanted)
        elif {_bare(token.text)[:1], _bare(words[token.start])[:1]} & beginnings:
            for end in range(start + 1, min(start + _LONGEST_VALUE, len(tokens)) + 1):
                written = " ".join(one.text for one in tokens[start:end])
                if wanted & {_bare(written), _bare(" ".join(words[token.start : tokens[end - 1].end]))}:
                    found[start:end] = 1
                    break
    return found


def lesson(example: Example, encoder: Encoder) -> Lesson | None:
    """None if there is nothing to choose between, or if the rejected values cannot be found."""
    tokens, _, english = read_values(example.speech(), "US")
    kin, words = find_kin(tokens), example.text.split()
    if not (english and any(rivals for rivals, _ in kin)):
        return None
    stale = _mentions(example.reject, tokens, words)
    if example.reject and not stale.any():
        return None
    forms = [form for slot in example.slots if slot.type != "caller" for form in slot.accept]
    facts = _mentions([*forms, *example.holds], tokens, words)
    features = value_features(tokens, kin, encoder.layers(words))
    return Lesson(features.astype(np.float16), np.stack([stale, facts * (1 - stale)], axis=1))


def _back_through(inputs: Vectors, matrix: Vectors, total: Vectors, error: Vectors) -> Vectors:
    """Add a linear layer's gradient to `total`, and return that of its inputs."""
    total[:-1] += inputs.T @ error
    total[-1] += error.sum(axis=0)
    earlier: Vectors = error @ matrix[:-1].T
    return earlier


def _back_through_sweep(sweep: Sweep, matrix: Vectors, total: Vectors, error: Vectors) -> Vectors:
    inputs, keep, offer, states = sweep
    carried = scan(np.roll(keep, -1, axis=0)[::-1], mirrored(error)[::-1])[::-1] * (1 - keep)
    at_gates, at_offers = carried * (states - offer), carried * (1 - offer**2)
    before, own, after = np.hsplit(
        _back_through(inputs, matrix, total, np.hstack([mirrored(at_gates), mirrored(at_offers)])), 3
    )
    own[:-1] += before[1:]
    own[1:] += after[:-1]
    return own


def gradients(weights: Weights, random: np.random.Generator, batch: Sequence[Lesson]) -> Weights:
    """Of the batch's cross-entropy, with dropout on the features and after each layer."""
    masks: list[Vectors] = []

    def dropout(rows: Vectors) -> Vectors:
        masks.append((random.random(rows.shape, np.float32) >= _DROPOUT).astype(np.float32) / (1 - _DROPOUT))
        return rows * masks[-1]

    total = Weights(*map(np.zeros_like, weights))
    for stored, targets in batch:
        features = stored * dropout(np.ones(stored.shape[1], np.float32))
        work = forward(weights, features, dropout)
        error = _back_through(work.hidden, weights.output, total.output, (work.chances - targets) * _LOSS_WEIGHTS)
        error = _back_through(work.joined, weights.hidden, total.hidden, error * masks.pop() * (work.hidden > 0))
        direct, error = np.hsplit(error, [work.token.shape[1]])
        error = _back_through_sweep(work.upper, weights.upper, total.upper, error * masks.pop())
        error = _back_through_sweep(work.lower, weights.lower, total.lower, error * masks.pop())
        error = (direct + error) * masks.pop() * (work.token > 0)
        total.token[:-1] += features.T @ error
        total.token[-1] += error.sum(axis=0)
    return total


def untrained(features: int, random: np.random.Generator) -> Weights:
    shapes = (
        (features, _WIDTH),
        (3 * _WIDTH, 2 * _STATES),
        (3 * _STATES, 2 * _STATES),
        (_WIDTH + _STATES, _WIDTH),
        (_WIDTH, 2),
    )
    weights = Weights(
        *(random.normal(0, (2 * rows) ** -0.5, (rows + 1, columns)).astype(np.float32) for rows, columns in shapes)
    )
    # Some states start with a memory of a word or two, and some with one of several sentences.
    weights.lower[-1, :_STATES] = weights.upper[-1, :_STATES] = np.tile(np.linspace(0, 3.5, _STATES // 2), 2)
    weights.output[-1] = -4
    return weights


def fit_network(lessons: Sequence[Lesson], seed: int) -> Weights:
    random = np.random.default_rng(seed)
    weights = untrained(lessons[0].features.shape[1], random)
    descend(weights, partial(gradients, weights, random), lessons, random, epochs=12, batch=16, rate=3e-3, decay=0.1)
    return weights


def fit_judges(examples: Sequence[Example], encoder: Encoder, threads: int) -> list[Weights]:
    """Nothing, if too few messages take a value back."""
    if sum(bool(example.reject) for example in examples) < LEAST_WITH_REJECTS:
        return []
    lessons = [found for example in examples if (found := lesson(example, encoder))]
    enough = sum(bool(targets[:, 0].any()) for _, targets in lessons) >= LEAST_WITH_REJECTS
    return list(in_order(partial(fit_network, lessons), range(_JUDGES), threads)) if enough else []
