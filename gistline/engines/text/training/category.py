"""Fits the categoriser. Each classifier is calibrated, and measured, on messages held out from its scorers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from agents.category.categoriser import GENUINE, SPAM, Calibration, Classifier
from agents.category.encoder import Vectors
from agents.category.features import Linear
from agents.category.language_models import LanguageModels, Recipe
from agents.shared.ngrams import Floats, Ints
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.linear import Design
from schemas.errors import BadInputError

TASKS = ("priority", "category", "spam")
FOLDS = 5
MAX_CLASSES = 50
_ONE_FOLD_FROM = 10_000  # With this many messages, one fold of five is enough to calibrate on.


class Labelled(NamedTuple):
    """The examples that have a label for one task."""

    names: list[str]
    rows: Ints
    """Places among all the examples."""
    classes: Ints
    """For each row, its label's place in `names`."""

    def counts(self) -> dict[str, int]:
        return dict(zip(self.names, np.bincount(self.classes).tolist(), strict=True))


class Fitted(NamedTuple):
    classifier: Classifier
    accuracy: float
    """How often the likeliest class was right, for messages that the scorers had not seen."""


def label_of(example: Example, task: str) -> str | None:
    """Spam teaches nothing about priority: it is written to sound urgent, and is not."""
    if task == "spam":
        return None if example.spam is None else SPAM if example.spam else GENUINE
    return example.category if task == "category" else None if example.spam else example.priority


def labelled(examples: Sequence[Example], task: str) -> Labelled | None:
    """None if there are no two labels to tell apart. Raises if there are, but they cannot be learnt."""
    labels = {row: label for row, example in enumerate(examples) if (label := label_of(example, task))}
    counts = Counter(label for label, _ in {(label, examples[row].text) for row, label in labels.items()})
    if len(counts) < 2:
        return None
    if len(counts) > MAX_CLASSES:
        raise BadInputError(f"There are {len(counts)} different {task} labels, and the limit is {MAX_CLASSES}.")
    if rare := [f"{label[:40]!r} has {count}" for label, count in sorted(counts.items()) if count < FOLDS]:
        raise BadInputError(
            f"Each {task} label needs at least {FOLDS} different messages, but {', '.join(rare)}. "
            "Correct its spelling, add messages or merge it with another."
        )
    names = sorted(counts)
    return Labelled(names, np.array(list(labels)), np.array([names.index(label) for label in labels.values()]))


def deal_folds(texts: Sequence[str], classes: Ints) -> Ints:
    """Each message's fold. Classes are dealt out evenly, and copies of a message together, the same way every time."""
    dealt: dict[tuple[int, str], int] = {}
    keys = list(zip(classes.tolist(), texts, strict=True))
    shuffled = np.random.default_rng(0).permutation(len(classes))
    for row in shuffled[np.argsort(classes[shuffled], kind="stable")]:
        dealt.setdefault(keys[row], len(dealt) % FOLDS)
    return np.array([dealt[key] for key in keys])


def train_classifier(examples: Sequence[Example], design: Design | None, labels: Labelled, recipe: Recipe) -> Fitted:
    """`design` has a row for each of `examples`. With none, the classifier has only its language models."""
    names, rows, classes = labels
    texts = np.array([examples[row].text for row in rows], object)
    folds = deal_folds(texts.tolist(), classes)
    tests = [folds == fold for fold in range(FOLDS if len(rows) < _ONE_FOLD_FROM else 1)]
    held_out = [
        LanguageModels.train(texts[~test].tolist(), classes[~test], recipe).scores(texts[test].tolist())
        for test in tests
    ]
    scores, truth = np.concatenate(held_out)[..., None], np.concatenate([classes[test] for test in tests])
    alone, linear, combined = _calibrate(scores, truth), None, None
    if design:
        linear, linear_scores = _fit_linear(design, len(examples), labels, tests)
        scores = np.concatenate([scores, linear_scores[..., None]], axis=-1)
        combined = _calibrate(scores, truth)
    accuracy = float(np.mean((combined or alone).probabilities(scores).argmax(axis=1) == truth))
    models = LanguageModels.train(texts.tolist(), classes, recipe)
    return Fitted(Classifier(names, models, linear, alone, combined), accuracy)


def _fit_linear(design: Design, size: int, labels: Labelled, tests: list[NDArray[np.bool_]]) -> tuple[Linear, Vectors]:
    """One fit for each fold, which scores the messages held out from it, and a last one to all the messages."""
    names, rows, classes = labels
    targets = np.zeros((size, len(tests) + 1, len(names)), np.float32)
    targets[rows, :, classes] = 1
    used = np.zeros(targets.shape, bool)
    used[rows] = ~np.stack([*tests, np.zeros(len(rows), bool)], axis=1)[..., None]
    weights = design.solve(targets.reshape(size, -1), used.reshape(size, -1))
    scores = design.scores(weights).reshape(targets.shape)[rows]
    held_out = np.concatenate([scores[test, fold] for fold, test in enumerate(tests)])
    return design.linear(weights[:, -len(names) :]), held_out


def _calibrate(scores: Floats, classes: Ints) -> Calibration:
    """Maximum likelihood. Each label is doubted a little, or a small clean set would teach certainty."""
    count, width, scorers = scores.shape
    doubt = 1 / (count + 2) / (width - 1)
    targets = np.eye(width)[classes] * (1 - width * doubt) + doubt

    def loss(parameters: Floats) -> tuple[float, Floats]:
        probabilities = Calibration(parameters[:scorers], parameters[scorers:]).probabilities(scores)
        excess = probabilities - targets
        gradient = np.concatenate([np.einsum("mc,mcs->s", excess, scores), excess.sum(axis=0)])
        return -(targets * np.log(probabilities + 1e-300)).sum(), gradient

    bounds = [(0, None)] * scorers + [(None, None)] * width
    best = minimize(loss, np.zeros(scorers + width), jac=True, method="L-BFGS-B", bounds=bounds).x
    return Calibration(best[:scorers], best[scorers:])
