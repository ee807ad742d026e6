"""The papers' two experiments, each on true text and, where there is any, on recognised text."""

import itertools
from collections.abc import Sequence
from typing import get_args

import numpy as np
from msgspec import Struct, structs

from agents.category.language_models import LanguageModels, Recipe
from agents.category.symbols import Representation
from agents.shared.ngrams import MAX_ORDER, Smoothing
from gistline.engines.text.flow import TextFlow
from gistline.engines.text.training.category import labelled
from gistline.engines.text.training.examples import Example
from gistline.evaluation.measures import slot_errors
from gistline.evaluation.outcomes import Outcome, recognised
from gistline.terminal.progress import Progress
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.summary import Method

LEVELS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0)


class GridLine(Struct):
    task: str
    text: str
    """`true` or `recognised`."""
    representation: str
    smoothing: str
    accuracies: list[float]
    """For each order, from 1."""


class CompressionLine(Struct):
    text: str
    method: str
    slot_errors: dict[str, float]
    """For each value of the setting `summary.compression`."""


def grid(training: Sequence[Example], examples: Sequence[Example], outcomes: Sequence[Outcome]) -> list[GridLine]:
    """The second paper's Figures 2 and 3: the n-gram models alone, by order, smoothing and representation."""
    texts = {"true": [example.text for example in examples]}
    if recognised(outcomes):
        texts["recognised"] = [outcome.transcript for outcome in outcomes]
    tasks = {
        task: labels
        for task in ("priority", "category")
        if any(getattr(example, task) for example in examples) and (labels := labelled(training, task))
    }
    if not tasks:
        raise BadInputError("The grid needs priority or category labels, in both the training and the test messages.")
    if seen := len({example.text for example in training}.intersection(texts["true"])):
        raise BadInputError(f"{seen} of the test messages are also training messages, which would flatter the grid.")

    lines = []
    cells = list(itertools.product(tasks, get_args(Representation), get_args(Smoothing)))
    with Progress("Training the grid", len(cells)) as progress:
        for task, representation, smoothing in cells:
            names, rows, classes = tasks[task]
            recipe = Recipe(MAX_ORDER, smoothing, representation)
            models = LanguageModels.train([training[row].text for row in rows], classes, recipe)
            truth = {row: label for row, example in enumerate(examples) if (label := getattr(example, task))}
            for kind, tests in texts.items():
                given = np.array(names)[models.log_joints([tests[row] for row in truth]).argmax(axis=-1)]
                accuracies = (given == np.array(list(truth.values()))).mean(axis=1).round(4).tolist()
                lines.append(GridLine(task, kind, representation, smoothing, accuracies))
            progress.advance()
    return lines


def compression(examples: Sequence[Example], outcomes: Sequence[Outcome], settings: Settings) -> list[CompressionLine]:
    """The first paper's slot error as summaries get shorter, for its method and for ours."""
    pairs = [(example, outcome) for example, outcome in zip(examples, outcomes, strict=True) if example.slots]
    if not pairs:
        raise BadInputError("Slot error against compression needs messages with `slots` or `facts`.")
    flows = {
        (method, level): TextFlow(
            structs.replace(settings, summary=structs.replace(settings.summary, method=method, compression=level))
        )
        for method, level in itertools.product(get_args(Method), LEVELS)
    }
    kinds = ("true", "recognised") if recognised(outcomes) else ("true",)
    sent: dict[tuple[str, str, float], list[tuple[Example, str]]] = {}
    with Progress("Compressing", len(pairs)) as progress:
        for example, outcome in pairs:
            for kind, ((method, level), flow) in itertools.product(kinds, flows.items()):
                pdus = flow(example.text) if kind == "true" else flow.of_speech(outcome.speech)
                sent.setdefault((kind, method, level), []).append((example, pdus.sms.text))
            progress.advance()
    return [
        CompressionLine(
            kind,
            method,
            {str(level): errors.rate for level in LEVELS if (errors := slot_errors(sent[kind, method, level]))},
        )
        for kind, method in itertools.product(kinds, get_args(Method))
    ]
