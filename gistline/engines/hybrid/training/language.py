"""The language model: n-grams of the transcripts, mixed with those of a second corpus, with optional multi-words."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from agents.shared.ngrams import Floats, Ints, Level, NgramModel
from gistline.engines.hybrid.training.lexicon import JOINER

Sentences = Sequence[Sequence[str]]


def grams(model: NgramModel) -> list[Ints]:
    """For each level, the symbols' ids of its n-grams, a row each."""
    size, found = len(model.vocabulary), [np.zeros((1, 0), np.int64)]
    for level in model.levels:
        found.append(np.column_stack([found[-1][level.keys // size], level.keys % size]))
    return found[1:]


def places(model: NgramModel, rows: Ints) -> Ints:
    """Where each row of ids is in its level, or -1."""
    found = np.zeros(len(rows), np.int64)
    for level, column in zip(model.levels, rows.T, strict=False):
        found = level.find(found * len(model.vocabulary) + column)
    return found


def _probs(model: NgramModel, rows: Ints) -> Floats:
    """The probability of each row's last symbol after its others."""
    level = model.levels[rows.shape[1] - 1]
    if rows.shape[1] == 1:
        return np.asarray(np.exp(level.log_probs[rows[:, 0]]))
    seen, context = places(model, rows), places(model, rows[:, :-1])
    backed_off = np.exp(np.append(level.log_backoffs, 0)[context]) * _probs(model, rows[:, 1:])
    return np.asarray(np.where(seen >= 0, np.exp(np.append(level.log_probs, 0)[seen]), backed_off))


def mixture(first: Sentences, second: Sentences, order: int, ratio: float) -> NgramModel:
    """Average two corpora's models, the first weighing `ratio` times the second, into one back-off model.

    Each n-gram that either has seen gets exactly the average. The back-off weights are then set to make sums of one.
    """
    union = NgramModel.train([*first, *second], order)
    if not second:
        return union
    vocabulary = union.vocabulary
    ours, theirs = (NgramModel.train(corpus, order, vocabulary=vocabulary) for corpus in (first, second))
    mixed = NgramModel(vocabulary, [])
    for level, rows in zip(union.levels, grams(union), strict=True):
        probs = (ratio * _probs(ours, rows) + _probs(theirs, rows)) / (ratio + 1)
        log_backoffs = level.log_backoffs
        if mixed.levels:
            contexts = level.keys // len(vocabulary)
            left, room = (1 - np.bincount(contexts, p, len(log_backoffs)) for p in (probs, _probs(mixed, rows[:, 1:])))
            log_backoffs = np.log(np.maximum(left, 1e-12) / np.maximum(room, 1e-12))
        with np.errstate(divide="ignore"):
            mixed.levels.append(Level(level.keys, np.log(probs), log_backoffs))
    return mixed


def perplexity(model: NgramModel, sentences: Sentences) -> float:
    joined = model.vocabulary.join(sentences)
    return float(np.exp(-model.log_likelihoods(joined)[-1].sum() / (len(joined) - len(sentences))))


def frequent_pairs(sentences: Sentences, count: int) -> set[tuple[str, ...]]:
    pairs = Counter(pair for sentence in sentences for pair in pairwise(sentence))
    return {pair for pair, _ in pairs.most_common(count)}


def with_multiwords(sentences: Sentences, pairs: set[tuple[str, ...]]) -> list[list[str]]:
    """Write each of the pairs as one word, from left to right."""
    rewritten = []
    for sentence in sentences:
        words: list[str] = []
        for word in sentence:
            words.append(f"{words.pop()}{JOINER}{word}" if words and (words[-1], word) in pairs else word)
        rewritten.append(words)
    return rewritten
