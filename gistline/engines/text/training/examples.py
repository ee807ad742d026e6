"""Labelled voicemails, for training and for measuring. Every label is optional."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from gistline.engines.text.flow import MAX_CHARACTERS
from gistline.tabular.rows import Row, read_rows
from schemas.errors import BadInputError
from schemas.profile import Priority
from schemas.speech import Speech, Word

_BLANK = {"", "-", "n/a", "#n/a", "na", "nan", "null", "\\n"}
_TRUTHS = dict.fromkeys("true yes y 1 1.0 spam".split(), True) | dict.fromkeys("false no n 0 0.0".split(), False)
_PRIORITIES: dict[str, Priority] = {"high": "high", "medium": "medium", "low": "low"}
_SPANS = ("caller", "topic", "key", "keep", "extra", "skip", "struck", "old", "phone", "amendment", "label")

Span = tuple[int, int]
"""Where some words start and end in a text, in characters."""


class Slot(Struct, frozen=True):
    """A fact that the SMS should hold."""

    type: str
    accept: list[str]
    """Ways to write it: any one will do."""


class Example(Struct, frozen=True, kw_only=True):
    id: str
    text: str
    audio: str = ""
    """The recording, if the file is also a manifest."""
    priority: Priority | None = None
    category: str | None = None
    spam: bool | None = None
    caller: str | None = None
    phones: list[str] = []
    slots: list[Slot] = []
    """Empty when the facts were not labelled: `caller` and `phones` then say nothing either."""
    reject: list[str] = []
    """Values that the caller corrected, which the SMS must not show."""
    no_call: bool | None = None
    """The caller says that there is no need to ring back."""
    spans: dict[str, list[Span]] = {}
    """The words that play each part: see `corpus/README.md`. A part that is missing was not labelled."""

    def speech(self) -> Speech:
        return Speech(status="ok", duration=0, words=[Word(word, 0, 0, 1) for word in self.text.split()])


def read_examples(paths: Iterable[Path]) -> list[Example]:
    """Read files, and the CSV and JSON Lines files in folders.

    A row with no id gets the one that `run` or `summarize` would give it: its recording's name, else its line.
    """
    examples = []
    for given in paths:
        inside = sorted(path for path in given.glob("*") if path.suffix.lower() in (".jsonl", ".csv", ".tsv"))
        for path in inside if given.is_dir() else [given]:
            for line, row in read_rows(path, "text"):
                try:
                    examples.append(_example(row, line))
                except ValueError as error:
                    raise BadInputError(f"{path}, line {line}: {error}.") from None
    if not examples:
        raise BadInputError("There are no messages in the files given.")
    return examples


def _example(row: Row, line: int) -> Example:
    text, audio = row.get("text"), _single(row, "audio")
    if not isinstance(text, str) or not (tidied := _tidy(text)):
        raise ValueError("there is no text")
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text is over {MAX_CHARACTERS:,} characters long")
    priority, category, spam = (_keyword(_single(row, name)) for name in ("priority", "category", "spam"))
    if priority and priority not in _PRIORITIES:
        raise ValueError("the priority must be high, medium or low; labels of your own belong under category")
    if spam and spam not in _TRUTHS:
        raise ValueError("spam must be true or false, yes or no, or 1 or 0")
    caller, phones = _single(row, "caller"), [_digits(phone) for phone in _several(row, "phones")]
    return Example(
        id=_single(row, "id") or Path(audio).stem or str(line),
        text=tidied,
        audio=audio,
        priority=_PRIORITIES.get(priority),
        category=category or None,
        spam=_TRUTHS.get(spam),
        caller=caller or None,
        phones=phones,
        slots=_slots(row, caller, phones),
        reject=_several(row, "reject"),
        no_call=_TRUTHS.get(_keyword(_single(row, "no_call"))),
        spans=_spans(row, tidied),
    )


def _slots(row: Row, caller: str, phones: list[str]) -> list[Slot]:
    """Typed `slots`, or the plainer `facts`, which fit in a spreadsheet's cell."""
    if slots := row.get("slots"):
        try:
            typed = msgspec.json.decode(
                slots if isinstance(slots, str) else msgspec.json.encode(slots), type=list[Slot]
            )
        except msgspec.DecodeError:
            raise ValueError('slots must be a list such as [{"type": "when", "accept": ["Friday"]}]') from None
        return [Slot(_keyword(slot.type), list(map(_tidy, slot.accept))) for slot in typed]
    if not (facts := _several(row, "facts")):
        return []
    kinds = {"caller": [caller] if caller else [], "reason": facts, "phone": phones}
    return [Slot(kind, [value]) for kind, values in kinds.items() for value in values]


def _spans(row: Row, text: str) -> dict[str, list[Span]]:
    given = row.get("spans") or {}
    try:
        spans = msgspec.convert(msgspec.json.decode(given) if isinstance(given, str) else given, dict[str, list[Span]])
    except msgspec.DecodeError:
        raise ValueError('spans must be an object such as {"keep": [[4, 21]]}') from None
    if spans.keys() - _SPANS:
        raise ValueError(f"spans may name only {', '.join(_SPANS)}")
    if spans and len(text) != len(row["text"]):
        raise ValueError("a text with spans must have single spaces and composed accents")
    if not all(0 <= start < end <= len(text) for places in spans.values() for start, end in places):
        raise ValueError("a span lies outside the text")
    return spans


def _single(row: Row, name: str) -> str:
    value = row.get(name)
    if isinstance(value, list | dict):
        raise ValueError(f"{name} must be a single value")
    text = "" if value is None else _tidy(str(value))
    return "" if text.lower() in _BLANK else text


def _several(row: Row, name: str) -> list[str]:
    """A JSON list, or a cell with | between its values."""
    values = row[name] if isinstance(row.get(name), list) else _single(row, name).split("|")
    return [text for value in values if (text := _tidy(str(value)))]


def _keyword(text: str) -> str:
    return _tidy(text).lower().rstrip(".")


def _digits(phone: str) -> str:
    if re.search(r"(?i)\de\+?\d", phone):
        raise ValueError("a spreadsheet has rounded the phone number; format its column as text")
    digits = re.sub(r"\D", "", phone.removesuffix(".0"))
    if not 0 < len(digits) <= 15:
        raise ValueError("each of the phones must have 1 to 15 digits, with | between two numbers")
    return digits


def _tidy(text: str) -> str:
    """One spelling for what looks the same, and no half characters."""
    visible = re.sub("[\x00\u200b\ufeff\ud800-\udfff]", "", text.replace("’", "'"))
    return " ".join(unicodedata.normalize("NFKC", visible).split())
