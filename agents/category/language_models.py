"""The second paper's categoriser: one n-gram language model for each class, and Bayes' rule (its equation 4)."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from msgspec import Struct

from agents.category.symbols import Representation, symbols
from agents.shared.ngrams import Floats, Ints, Level, NgramModel, Smoothing, Vocabulary


class Recipe(Struct, frozen=True):
    order: int = 2
    smoothing: Smoothing = "witten-bell"
    representation: Representation = "plain"


class LanguageModels(Struct, frozen=True, dict=True):
    """Classes are numbered from 0. They share one open vocabulary, so their likelihoods can be compared."""

    representation: Representation
    known: list[str]
    log_priors: Floats
    levels: list[list[Level]]

    @classmethod
    def train(cls, texts: Sequence[str], classes: Ints, recipe: Recipe) -> Self:
        """Every class up to the highest needs at least one text."""
        sentences = [symbols(text, recipe.representation) for text in texts]
        vocabulary = Vocabulary.of(sentences, min_count=2)
        counts = np.bincount(classes)
        by_class = [[sentences[i] for i in np.flatnonzero(classes == wanted)] for wanted in range(len(counts))]
        levels = [
            NgramModel.train(own, recipe.order, recipe.smoothing, vocabulary=vocabulary).levels for own in by_class
        ]
        return cls(recipe.representation, vocabulary.symbols, np.log(counts / len(texts)), levels)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.known)

    def log_joints(self, texts: Sequence[str]) -> Floats:
        """log p(text | class) + log p(class), as an array of (order, text, class), for each order up to the models'."""
        joined = self._vocabulary.join(symbols(text, self.representation) for text in texts)
        likelihoods = [NgramModel(self._vocabulary, levels).log_likelihoods(joined) for levels in self.levels]
        return np.stack(likelihoods, axis=-1) + self.log_priors

    def scores(self, texts: Sequence[str]) -> Floats:
        """The log joints at the full order, as (text, class), on a scale that suits long and short texts alike.

        Words are not independent evidence, as the models assume, so raw margins grow too fast with length.
        """
        joints = self.log_joints(texts)[-1]
        lengths = np.array([[len(text.split()) + 1] for text in texts])
        scores: Floats = (joints - joints.mean(axis=1, keepdims=True)) / np.sqrt(lengths)
        return scores
