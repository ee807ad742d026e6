"""Back-off n-gram language models over any symbols: words, stems or characters.

A seen n-gram keeps a discounted share of its context's count. What the discounts free goes to the symbols never
seen in that context, in proportion to their probability one order down:

    p(s | context) = discounted(context, s)                      if the n-gram was seen
                   = backoff(context) * p(s | context[1:])       otherwise

Unigrams spread what they free evenly over the vocabulary, so nothing is impossible. All logarithms are natural.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Smoothing = Literal["linear", "absolute", "good-turing", "witten-bell"]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]

START, END, UNKNOWN = "<s>", "</s>", "<unk>"
MAX_ORDER = 7
_START_ID, _END_ID, _UNKNOWN_ID = range(3)
_RELIABLE_COUNT = 5  # Good-Turing leaves higher counts alone.
_DISCOUNT_RANGE = (0.05, 0.95)  # Tiny corpora would otherwise estimate "none" or "all".


class Vocabulary:
    """Numbers symbols. It is open: every symbol outside it is `UNKNOWN`."""

    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = list(dict.fromkeys([START, END, UNKNOWN, *symbols]))
        self._ids = {symbol: index for index, symbol in enumerate(self.symbols)}

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], min_count: int = 1) -> Self:
        """Rarer symbols are left out, which teaches a model how often to expect an unknown one."""
        counts = Counter(symbol for sentence in sentences for symbol in sentence)
        return cls(sorted(symbol for symbol, count in counts.items() if count >= min_count))

    def __len__(self) -> int:
        return len(self.symbols)

    def ids(self, symbols: Iterable[str]) -> list[int]:
        return [self._ids.get(symbol, _UNKNOWN_ID) for symbol in symbols]

    def join(self, sentences: Iterable[Sequence[str]]) -> Ints:
        """The sentences' ids in one run, each sentence between `START` and `END`."""
        ids: list[int] = []
        for sentence in sentences:
            ids += [_START_ID, *(index or _UNKNOWN_ID for index in self.ids(sentence)), _END_ID]
        return np.array(ids, np.int64)


class Level(Struct, frozen=True):
    """The n-grams of one order, as a layer of a trie."""

    keys: Ints
    """Sorted. Each is the context's index one level down, times the vocabulary's size, plus the last symbol's id."""
    log_probs: Floats
    log_backoffs: Floats
    """For each n-gram one level down, its weight as a context of this level. For unigrams: the empty context's."""

    def find(self, keys: Ints) -> Ints:
        """Each key's index, or -1."""
        if not len(self.keys):
            return np.full(len(keys), -1)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, places, -1)


class NgramModel:
    """`levels[0]` holds unigrams. The first n levels of any model are the model of order n."""

    def __init__(self, vocabulary: Vocabulary, levels: Sequence[Level]) -> None:
        self.vocabulary = vocabulary
        self.levels = list(levels)

    @classmethod
    def train(
        cls,
        sentences: Sequence[Sequence[str]],
        order: int,
        smoothing: Smoothing = "witten-bell",
        *,
        weights: Sequence[float] | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> Self:
        """Estimate a model. A sentence of weight w, which must be positive, counts as w copies of it."""
        if not sentences or not 1 <= order <= MAX_ORDER:
            raise ValueError(f"An n-gram model needs at least one sentence and an order from 1 to {MAX_ORDER}.")
        vocabulary = vocabulary or Vocabulary.of(sentences)
        size, ids = len(vocabulary), vocabulary.join(sentences)
        predicted = ids != _START_ID
        weight = np.repeat(np.ones(len(sentences)) if weights is None else weights, [len(s) + 2 for s in sentences])

        seen, counts = _tally(ids[predicted], weight[predicted])
        lower = np.zeros(size)
        lower[seen] = _discounted(counts, np.zeros_like(seen), smoothing)
        lower[_END_ID:] += (1 - lower.sum()) / (size - 1)
        with np.errstate(divide="ignore"):
            levels = [Level(np.arange(size), np.log(lower), np.zeros(1))]

        nodes = ids  # For each position, the index of the n-gram of the previous order that ends there.
        for _ in range(1, order):
            before = np.roll(nodes, 1)
            usable = predicted & (before >= 0)
            all_keys = (before * size + ids)[usable]
            keys, counts = _tally(all_keys, weight[usable])
            places = np.searchsorted(keys, all_keys)
            shortened = np.empty(len(keys))
            shortened[places] = lower[nodes[usable]]
            contexts = keys // size
            probs = _discounted(counts, contexts, smoothing)
            kept = np.bincount(contexts, probs, len(lower))
            room = 1 - np.bincount(contexts, shortened, len(lower))
            full = np.bincount(contexts, minlength=len(lower)) == size - 1  # No unseen symbol to give anything to.
            probs /= np.where(full, kept, 1)[contexts]
            levels.append(Level(keys, np.log(probs), np.log(np.where(full, 1, (1 - kept) / np.maximum(room, 1e-300)))))
            lower, nodes = probs, np.full(len(ids), -1)
            nodes[usable] = places
        return cls(vocabulary, levels)

    @property
    def order(self) -> int:
        return len(self.levels)

    def log_likelihoods(self, joined: Ints) -> Floats:
        """Score what `Vocabulary.join` made: a row for each order up to the model's, a column for each sentence."""
        starts = joined == _START_ID
        return np.add.reduceat(np.where(starts, 0, self._log_probs(joined)), np.flatnonzero(starts), axis=1)

    def _log_probs(self, ids: Ints) -> Floats:
        """Each symbol's log probability after those before it, at each order."""
        rows, nodes = [self.levels[0].log_probs[ids]], ids
        for level in self.levels[1:]:
            before = np.concatenate([[-1], nodes[:-1]])
            nodes = level.find(before * len(self.vocabulary) + ids)
            row = rows[-1].astype(np.float64)
            row[before >= 0] += level.log_backoffs[before[before >= 0]]
            row[nodes >= 0] = level.log_probs[nodes[nodes >= 0]]
            rows.append(row)
        return np.array(rows, np.float64)


def _tally(keys: Ints, weights: Floats) -> tuple[Ints, Floats]:
    distinct, places = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(places, weights).astype(np.float64)


def _discounted(counts: Floats, contexts: Ints, smoothing: Smoothing) -> Floats:
    """Each n-gram's probability in its context, leaving some over in every context."""
    if not len(counts):
        return counts
    totals = np.bincount(contexts, counts)[contexts]
    times = np.maximum(np.rint(counts), 1).astype(np.int64)
    seen = np.bincount(np.minimum(times, _RELIABLE_COUNT + 2), minlength=_RELIABLE_COUNT + 3)  # Counts of counts.
    match smoothing:
        case "witten-bell":
            kept = totals / (totals + np.bincount(contexts)[contexts])
        case "linear":
            kept = 1 - np.clip(seen[1] / times.sum(), *_DISCOUNT_RANGE)
        case "absolute":
            kept = 1 - np.clip(seen[1] / max(seen[1] + 2 * seen[2], 1), *_DISCOUNT_RANGE) / np.maximum(counts, 1)
        case "good-turing":
            kept = _good_turing(seen)[np.minimum(times, _RELIABLE_COUNT + 1)]
            undiscounted = np.bincount(contexts, kept < 1)[contexts] == 0
            kept = np.where(undiscounted, totals / (totals + 1), kept)
    probs: Floats = kept * counts / totals
    return probs


def _good_turing(seen: Ints) -> Floats:
    """Katz's share to keep of each count. A count whose estimate is not a discount, for lack of data, is kept whole."""
    times = np.arange(1, _RELIABLE_COUNT + 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        reliable = (_RELIABLE_COUNT + 1) * seen[_RELIABLE_COUNT + 1] / seen[1]
        shares = ((times + 1) * seen[times + 1] / (times * seen[times]) - reliable) / (1 - reliable)
    return np.concatenate([[1], np.where((shares > 0) & (shares < 1 - 1e-6), shares, 1), [1]])
