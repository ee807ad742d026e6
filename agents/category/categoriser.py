"""Three classifiers (priority, content, spam), and how their probabilities become labels."""

from typing import cast

import numpy as np
from msgspec import Struct

from agents.category.features import Features, Linear, features_of
from agents.category.language_models import LanguageModels
from agents.shared.encoder import Encoder
from agents.shared.language import is_english
from agents.shared.ngrams import Floats
from schemas.notification import Labels
from schemas.profile import Priority

SPAM, GENUINE = "spam", "genuine"
_SPAM_THRESHOLD = 0.75  # Calling a genuine message spam costs three times the opposite mistake.
_HIGH_CALLED_LOW_COST = 3  # Against 1 for any other mistake: a low priority may be held back until morning.


class Calibration(Struct, frozen=True):
    """Turns scorers' outputs into probabilities. It is fitted to messages that the scorers had not seen."""

    weights: Floats
    """One for each scorer."""
    offsets: Floats
    """One for each class."""

    def probabilities(self, scores: Floats) -> Floats:
        """From (..., class, scorer) to (..., class)."""
        logits = scores @ self.weights + self.offsets
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        probabilities: Floats = odds / odds.sum(axis=-1, keepdims=True)
        return probabilities


class Classifier(Struct, frozen=True):
    classes: list[str]
    language_models: LanguageModels
    linear: Linear
    alone: Calibration
    """For the language models by themselves."""
    combined: Calibration
    """For the language models and the linear scorer, in that order."""

    def rank(self, text: str, features: Features | None) -> dict[str, float]:
        """Each class's probability, likeliest first. With no features, the language models decide alone."""
        scores = self.language_models.scores([text])[0]
        if features is None:
            probabilities = self.alone.probabilities(scores[:, None])
        else:
            probabilities = self.combined.probabilities(np.stack([scores, self.linear.scores(features)], axis=-1))
        return {self.classes[i]: round(float(probabilities[i]), 4) for i in np.argsort(-probabilities, kind="stable")}


class Categoriser(Struct, frozen=True):
    priority: Classifier
    category: Classifier
    spam: Classifier

    def label(self, text: str, encoder: Encoder | None) -> Labels:
        """Label a text that passes `can_label`. With no encoder, this is the paper's method."""
        features = features_of(text, encoder) if encoder else None
        priorities = self.priority.rank(text, features)
        categories = self.category.rank(text, features)
        spam_probability = self.spam.rank(text, features)[SPAM]
        spam = spam_probability >= _SPAM_THRESHOLD
        return Labels(
            priority="low" if spam else choose_priority(priorities),  # Scams are written to sound urgent.
            category=next(iter(categories)),
            spam=spam,
            priorities=priorities,
            categories=categories,
            spam_probability=spam_probability,
        )


def can_label(text: str) -> bool:
    """Whether there are English words to judge by."""
    return any(map(str.isalpha, text)) and is_english(text)


def choose_priority(probabilities: dict[str, float]) -> Priority:
    """The priority whose mistakes are expected to cost least."""
    worth = dict(probabilities)
    if "low" in worth:
        worth["low"] -= (_HIGH_CALLED_LOW_COST - 1) * worth.get("high", 0)
    return cast(Priority, max(worth, key=worth.__getitem__))
