"""Three classifiers (priority, content, spam), and how their probabilities become labels."""

from typing import cast

import numpy as np
from msgspec import Struct

from agents.category.encoder import Encoder
from agents.category.features import Features, Linear, features_of
from agents.category.language_models import LanguageModels
from agents.shared.language import is_english
from agents.shared.ngrams import Floats
from schemas.notification import Labels
from schemas.profile import Priority
from schemas.summary import Assessment

SPAM, GENUINE = "spam", "genuine"
_SPAM_THRESHOLD = 0.75  # Calling a genuine message spam costs three times the opposite mistake.
_HIGH_CALLED_LOW_COST = 3  # Against 1 for any other mistake: a low priority may be held back until morning.
_POOLING = np.array([0.7, 0.6])
"""The weights of the language models' log probabilities and of the tagger's."""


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
    linear: Linear | None
    """None in the shipped model, where the tagger does that work."""
    alone: Calibration
    """For the language models by themselves."""
    combined: Calibration | None
    """For the language models and the linear scorer, in that order."""

    def rank(self, text: str, features: Features | None, tagged: dict[str, float] | None) -> dict[str, float]:
        """Each class's probability, likeliest first.

        The language models are joined by the linear scorer if there is one, or else by the tagger's probabilities if
        those are for the same classes. With neither they decide alone, which is the paper's method.
        """
        scores = self.language_models.scores([text])[0]
        probabilities = self.alone.probabilities(scores[:, None])
        if features and self.linear and self.combined:
            probabilities = self.combined.probabilities(np.stack([scores, self.linear.scores(features)], axis=-1))
        elif tagged and tagged.keys() == set(self.classes):
            both = np.stack([probabilities, [tagged[name] for name in self.classes]], axis=-1)
            probabilities = Calibration(_POOLING, np.zeros(len(both))).probabilities(np.log(both + 1e-4))
        return {self.classes[i]: round(float(probabilities[i]), 4) for i in np.argsort(-probabilities, kind="stable")}


class Categoriser(Struct, frozen=True):
    priority: Classifier
    category: Classifier
    spam: Classifier

    @property
    def needs_encoder(self) -> bool:
        return any(classifier.linear for classifier in (self.priority, self.category, self.spam))

    def assess(self, text: str, tagged: Assessment | None, encoder: Encoder | None) -> Assessment:
        """Assess a text that passes `can_label`."""
        features = features_of(text, encoder) if encoder else None
        spam = {SPAM: tagged.spam_probability, GENUINE: 1 - tagged.spam_probability} if tagged else None
        return Assessment(
            priorities=self.priority.rank(text, features, tagged.priorities if tagged else None),
            categories=self.category.rank(text, features, tagged.categories if tagged else None),
            spam_probability=self.spam.rank(text, features, spam)[SPAM],
        )


def labels_of(assessment: Assessment) -> Labels:
    spam = assessment.spam_probability >= _SPAM_THRESHOLD
    return Labels(
        priority="low" if spam else choose_priority(assessment.priorities),  # Scams are written to sound urgent.
        category=next(iter(assessment.categories)),
        spam=spam,
        priorities=assessment.priorities,
        categories=assessment.categories,
        spam_probability=assessment.spam_probability,
    )


def foreign_labels(assessment: Assessment) -> Labels:
    """The tagger has met emergencies in a few other languages. It is trusted to raise a priority, and no further."""
    urgent = choose_priority(assessment.priorities) == "high"
    return Labels(priority="high" if urgent else "medium", priorities=assessment.priorities)


def can_label(text: str) -> bool:
    """Whether there are English words to judge by."""
    return any(map(str.isalpha, text)) and is_english(text)


def choose_priority(probabilities: dict[str, float]) -> Priority:
    """The priority whose mistakes are expected to cost least."""
    worth = dict(probabilities)
    if "low" in worth:
        worth["low"] -= (_HIGH_CALLED_LOW_COST - 1) * worth.get("high", 0)
    return cast(Priority, max(worth, key=worth.__getitem__))
