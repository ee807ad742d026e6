"""A transcript as numbers, and the linear scorer that reads them. Stored models depend on every detail here."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from agents.category.encoder import Encoder, Vectors
from agents.category.symbols import STOP_WORDS, WORD, plain_words
from agents.category.topics import KIN, topic_of
from agents.shared.ngrams import Ints

Halves = NDArray[np.float16]

_OPENING_WORDS = 10  # Where callers say who they are.
_POOL_WEIGHTS = np.array([0.5, 0.35, 0.35], np.float32)
_WORD_OR_MARK = re.compile(f"{WORD}|[.,?!]")
_OPENERS = STOP_WORDS | frozenset("hi hey hello hiya good morning yeah yes oh okay well listen i've i'll i'd".split())
_OWNERS = frozenset("my your our his her their the it's is".split())


def _hashed(terms: Iterable[str]) -> Ints:
    return np.array([zlib.crc32(term.encode()) for term in terms], np.int64)


def _runs(symbols: list[str], longest: int) -> Iterator[str]:
    for size in range(1, longest + 1):
        yield from (" ".join(symbols[at : at + size]) for at in range(len(symbols) - size + 1))


def _words(text: str) -> Ints:
    return _hashed(_runs(plain_words(text), 2))


def _letters(text: str) -> Ints:
    """Runs of three to five letters, which survive a recogniser's near misses."""
    letters = np.frombuffer(f" {' '.join(plain_words(text))} ".encode(), np.uint8).astype(np.int64)
    runs = [letters]
    for size in range(2, 6):
        runs.append((runs[-1][:-1] * 1_000_003 + letters[size - 1 :]) % 2_147_483_647)
    return np.concatenate(runs[2:])


def _introduction(text: str) -> Ints:
    """The opening's pattern, such as "hi , it's <name> from <department>"."""

    def shape(word: str) -> str:
        if topic := topic_of(word.lower()):
            return "<kin>" if topic in KIN else f"<{topic}>"
        if not word[0].isalpha():
            return "0" if word.isdigit() else ","
        return "<name>" if word[0].isupper() and word.lower() not in _OPENERS else word.lower()

    opening = " ".join(text.replace("’", "'").split()[:_OPENING_WORDS])
    return _hashed(_runs(["<s>", *map(shape, _WORD_OR_MARK.findall(opening))], 3))


def _topics(text: str) -> Ints:
    """Groups of words. A relative comes with an owner, as "it's your mother" is family and "my mother" may not be."""
    words, terms = plain_words(text), []
    for at, word in enumerate(words):
        if not (topic := topic_of(word)):
            continue
        terms.append(topic)
        if at < _OPENING_WORDS:
            terms.append(f"opening {'kin' if topic in KIN else topic}")
        if topic in KIN:
            owners = [before for before in words[max(at - 2, 0) : at] if before in _OWNERS or before.endswith("'s")]
            owner = "nobody" if not owners else owners[-1] if owners[-1] in _OWNERS else "somebody"
            terms += [f"{owner} kin", f"{owner} {topic}"]
    return _hashed(terms)


class _Kind(NamedTuple):
    """A kind of term, with its own range of hash buckets."""

    hashes: Callable[[str], Ints]
    buckets: range
    weight: float
    by_rarity: bool


_KINDS = (
    _Kind(_words, range(16_384), 0.5, by_rarity=True),
    _Kind(_letters, range(16_384, 32_768), 0.5, by_rarity=True),
    _Kind(_introduction, range(32_768, 40_960), 0.35, by_rarity=False),
    _Kind(_topics, range(40_960, 43_008), 0.3, by_rarity=False),
)
BUCKETS = _KINDS[-1].buckets.stop


class Features(NamedTuple):
    """Compact, because training holds one for each message."""

    pooled: Halves
    """The encoder's word vectors, as (pooling, layer, width): their mean, the opening's mean, and their maximum."""
    buckets: NDArray[np.uint16]
    """The hash buckets that the message's terms fill, in order."""
    frequencies: Halves
    """For each of those, 1 plus the logarithm of its count."""


def features_of(text: str, encoder: Encoder) -> Features:
    """`text` holds at least one word."""
    vectors = encoder.layers(text.split())
    fading = np.exp(-np.arange(vectors.shape[1], dtype=np.float32) / _OPENING_WORDS)
    pooled = np.stack([vectors.mean(axis=1), fading @ vectors / fading.sum(), vectors.max(axis=1)])
    terms = np.concatenate([kind.buckets.start + kind.hashes(text) % len(kind.buckets) for kind in _KINDS])
    buckets, counts = np.unique(terms, return_counts=True)
    return Features(pooled.astype(np.float16), buckets.astype(np.uint16), (1 + np.log(counts)).astype(np.float16))


class Scaling(Struct, frozen=True):
    """Puts features on one scale, learnt from the training messages."""

    mean: Vectors
    spread: Vectors
    rarity: Halves
    """Each bucket's inverse document frequency."""

    def dense(self, features: Features) -> Vectors:
        standard = ((features.pooled - self.mean) / self.spread).reshape(len(_POOL_WEIGHTS), -1)
        scaled: Vectors = (standard * (_POOL_WEIGHTS / (np.linalg.norm(standard, axis=1) + 1e-6))[:, None]).ravel()
        return scaled

    def sparse(self, features: Features) -> Vectors:
        """A value for each of `features.buckets`. The values of one kind of term have its weight as their length."""
        values = features.frequencies.astype(np.float32)
        for kind in _KINDS:
            own = slice(*np.searchsorted(features.buckets, [kind.buckets.start, kind.buckets.stop]))
            if kind.by_rarity:
                values[own] *= self.rarity[features.buckets[own]]
            values[own] *= kind.weight / (np.linalg.norm(values[own]) + 1e-6)
        return values


class Linear(Struct, frozen=True):
    """Weights with a column for each class."""

    scaling: Scaling
    dense: Halves
    sparse: Halves

    def scores(self, features: Features) -> Vectors:
        scores: Vectors = self.scaling.dense(features) @ self.dense
        return scores + self.scaling.sparse(features) @ self.sparse[features.buckets]
