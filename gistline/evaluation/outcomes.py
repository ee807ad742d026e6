"""What Gistline made of each labelled voicemail: read from a file of results, or made now."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from gistline.engines import prepare_models
from gistline.engines.text.flow import SAMPLE_RECIPIENT, TextFlow
from gistline.engines.text.training.examples import Example
from gistline.parallel import in_order
from gistline.settings import thread_count
from gistline.tabular.rows import read_rows
from gistline.terminal.progress import Progress
from schemas.errors import BadInputError
from schemas.settings import Settings
from schemas.settings.delivery import DeliverySettings
from schemas.speech import Speech, Word
from streams.ledger.result_record import Result, result_of


class _Word(Struct):
    text: str
    start: float = 0
    end: float = 0
    confidence: float = 1
    doubtful: bool = False


class _Phone(Struct):
    digits: str


class _Sms(Struct):
    text: str = ""


class Outcome(Struct):
    """The parts of a result record that are measured. One that is missing or failed is wrong about everything."""

    status: str = "missing"
    duration: float = 0
    transcript: str = ""
    words: list[_Word] = []
    phones: list[_Phone] = []
    priority: str | None = None
    category: str | None = None
    spam: bool | None = None
    sms: _Sms | None = None

    @classmethod
    def of(cls, result: Mapping[str, object]) -> "Outcome":
        outcome = msgspec.convert(result, cls)
        return cls(status="failed") if outcome.status == "failed" else outcome

    @property
    def speech(self) -> Speech:
        words = [Word(**structs.asdict(word)) for word in self.words]
        return Speech(status="ok", duration=self.duration, words=words)


def recognised(outcomes: Sequence[Outcome]) -> bool:
    """Whether the outcomes came from audio. Written text has no duration."""
    return any(outcome.duration for outcome in outcomes)


def make_outcomes(path: Path, examples: Sequence[Example], settings: Settings) -> list[Outcome]:
    """Run the examples of a file: from their audio if they name it, and otherwise from their text."""
    if all(example.audio for example in examples):
        return recognise(path, settings)
    if any(example.audio for example in examples):
        raise BadInputError(f"Only some rows of {path} name their audio. Give it for all of them or for none.")
    return summarise(examples, settings)


def read_outcomes(path: Path, examples: Sequence[Example]) -> list[Outcome]:
    """Match the output of `run --json` or `summarize --json` to the examples by id."""
    label, count = Counter(example.id for example in examples).most_common(1)[0]
    if count > 1:
        raise BadInputError(f"{count} messages have the id {label[:40]!r}, so results cannot be matched to them.")
    by_id = {}
    for line, row in read_rows(path, "id"):
        try:
            by_id[str(row.get("id"))] = Outcome.of({"status": "ok"} | row)
        except msgspec.ValidationError as error:
            raise BadInputError(f"{path}, line {line}: not a result record: {error}.") from None
    if not any(example.id in by_id for example in examples):
        raise BadInputError(f"No result in {path} has the id of a labelled message.")
    return [by_id.get(example.id, Outcome()) for example in examples]


def summarise(examples: Sequence[Example], settings: Settings) -> list[Outcome]:
    flow = TextFlow(settings)
    outcomes = []
    with Progress("Reading", len(examples)) as progress:
        for pdus in in_order(lambda example: flow(example.text), examples, thread_count(settings)):
            outcomes.append(Outcome.of(result_of("", pdus)))
            progress.advance()
    return outcomes


def recognise(manifest: Path, settings: Settings) -> list[Outcome]:
    """Run a manifest's recordings. The SMS go to the simulator, whatever destination the settings name."""
    from gistline.batch.run import run_batch
    from gistline.sources.files import find_items

    items = list(find_items([manifest], SAMPLE_RECIPIENT, ""))
    if len(items) == 1 and items[0].problem:
        raise BadInputError(f"{manifest}: {items[0].problem}")
    prepare_models(settings)
    outcomes = []

    def report(result: Result) -> None:
        outcomes.append(Outcome.of(result))
        progress.advance()

    with Progress("Listening", len(items)) as progress:
        asyncio.run(run_batch(items, structs.replace(settings, delivery=DeliverySettings()), report))
    return outcomes
