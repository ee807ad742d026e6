"""Fits the categoriser and the term weights to one set of labelled voicemails, and writes them to a folder."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, structs

from agents.category.categoriser import Categoriser, can_label
from agents.category.features import Features, features_of
from agents.category.language_models import Recipe
from agents.summary.weights import Collection
from gistline.engines.text.categoriser import load_categoriser, save_categoriser
from gistline.engines.text.encoder import load_encoder
from gistline.engines.text.summariser import save_collection
from gistline.engines.text.training.category import TASKS, Fitted, Labelled, labelled, train_classifier
from gistline.engines.text.training.examples import Example
from gistline.engines.text.training.linear import Design
from gistline.parallel import in_order
from gistline.settings import thread_count
from gistline.terminal.progress import Progress
from schemas.settings import Settings


class Learnt(Struct):
    messages: dict[str, int]
    """For each label."""
    held_out_accuracy: float


class Report(Struct):
    messages: int
    not_english: int
    """These teach the categoriser nothing, as it labels none."""
    learnt: dict[str, Learnt]
    """By task. A task that the messages have no labels for is missing, and keeps its shipped classifier."""


def train_text(
    examples: Sequence[Example], recipe: Recipe, folder: Path, settings: Settings, *, ngram_only: bool = False
) -> Report:
    """Labels that cannot be learnt are refused before the slow work, and nothing is written until it is done.

    With `ngram_only`, the classifiers get no linear scorer, as the shipped ones have the tagger beside them.
    """
    english = [example for example in examples if can_label(example.text)]
    taught = [one for one in english if any(getattr(one, task) is not None for task in TASKS)]
    tasks = {task: labels for task in TASKS if (labels := labelled(taught, task))}
    folder.mkdir(parents=True, exist_ok=True)
    design = Design(_read(taught, settings)) if tasks and not ngram_only else None
    fitted = _fit_classifiers(taught, tasks, recipe, design)
    with Progress("Counting terms", 1):
        collection = Collection.count(example.speech() for example in examples)

    classifiers = {task: fit.classifier for task, fit in fitted.items()}
    if len(classifiers) < len(TASKS):
        classifiers = structs.asdict(load_categoriser()) | classifiers
    save_categoriser(Categoriser(**classifiers), folder)
    save_collection(collection, folder)
    learnt = {task: Learnt(tasks[task].counts(), round(fit.accuracy, 4)) for task, fit in fitted.items()}
    return Report(len(examples), len(examples) - len(english), learnt)


def _fit_classifiers(
    examples: Sequence[Example], tasks: dict[str, Labelled], recipe: Recipe, design: Design | None
) -> dict[str, Fitted]:
    fitted = {}
    with Progress("Fitting classifiers", len(tasks)) as progress:
        for task, labels in tasks.items():
            fitted[task] = train_classifier(examples, design, labels, recipe)
            progress.advance()
    return fitted


def _read(examples: Sequence[Example], settings: Settings) -> list[Features]:
    encoder, features = load_encoder(settings), []
    with Progress("Reading messages", len(examples)) as progress:
        for one in in_order(lambda example: features_of(example.text, encoder), examples, thread_count(settings)):
            features.append(one)
            progress.advance()
    return features
