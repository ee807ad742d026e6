"""A whole trained recogniser, and the words of a path with their times and the paper's confidence measure."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from agents.decoding.hybrid.acoustics import Acoustics
from agents.decoding.hybrid.alignment import Script
from agents.decoding.hybrid.phones import Ints, Phones
from agents.decoding.hybrid.search import Ending, Graph, Search, Weights
from agents.shared.signals import Floats

EVIDENCE = "phone_posterior"
"""The name of a word's confidence measure in its evidence."""


class LexiconEntry(NamedTuple):
    """One way to say a word or a multi-word. A pause has no words."""

    words: tuple[str, ...]
    phones: tuple[Phones, ...]
    """For each word."""


class Spoken(NamedTuple):
    text: str
    start: int
    end: int
    """The frame after its last."""
    confidence: float
    """The mean of `phone_confidence` over its phones."""


def phone_confidence(log_posteriors: Floats, phone: int, start: int, end: int) -> float:
    """Equation 1: the sum of a phone's log posteriors over its frames, divided by its duration `end - start`."""
    return float(log_posteriors[start:end, phone].sum(dtype=np.float64) / (end - start))


class Recogniser(NamedTuple):
    acoustics: Acoustics
    durations: Ints
    lexicon: Sequence[LexiconEntry]
    graph: Graph
    weights: Weights

    def begin(self) -> Search:
        return Search.begin(self.graph, self.durations, self.weights)

    def spoken(self, path: Sequence[Ending], log_posteriors: Floats, start: int = 0) -> Iterator[Spoken]:
        """The words of a path that begins at frame `start`. The language model has no part in their confidence."""
        for number, end in path:
            entry = self.lexicon[number]
            if entry.words:
                script = Script([[phones] for phones in entry.phones], self.durations)
                phones, lengths = script.align(self.acoustics.log_likelihoods(log_posteriors[start:end]))
                edges = np.cumsum([start, *lengths]).tolist()
                measures = [
                    phone_confidence(log_posteriors, p, *span) for p, span in zip(phones, pairwise(edges), strict=True)
                ]
                joints = pairwise(np.cumsum([0, *map(len, entry.phones)]))
                for text, (first, last) in zip(entry.words, joints, strict=True):
                    yield Spoken(text, edges[first], edges[last], float(np.mean(measures[first:last])))
            start = end

    def transcribe(self, log_posteriors: Floats) -> list[Spoken]:
        """Decode a whole message at once."""
        search = self.begin().advance(self.acoustics.log_likelihoods(log_posteriors))
        return list(self.spoken(search.best(), log_posteriors))
