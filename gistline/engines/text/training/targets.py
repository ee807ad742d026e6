"""What the tagger should answer for a labelled voicemail. What the labels leave open is not taught."""

import re
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.shared.signals import Floats
from agents.shared.spoken_numbers import is_number_word
from agents.shared.tagger import QUESTIONS, Tags
from agents.summary.lexicon import DAYS, MONTHS
from gistline.engines.text.training.examples import Example, Span

Flags = NDArray[np.bool_]

_UNPUNCTUATED_SHARE = 0.08
"""So many messages are taught in lower case with no punctuation, as the hybrid engine writes them."""


class Targets(NamedTuple):
    words: list[str]
    tags: Floats
    """As (word, tag): 1, 0, or NaN where the labels do not say."""
    answers: dict[str, int]
    """For each question that the labels settle, the answer's place in `QUESTIONS`."""


def targets_of(example: Example) -> Targets:
    found = list(re.finditer(r"\S+", example.text))
    words = [word[0] for word in found]
    starts, ends = np.array([word.span() for word in found]).T
    spans = _spans_of_facts(example) | example.spans
    marked = {name: [(ends > start) & (starts < end) for start, end in places] for name, places in spans.items()}
    tags = np.full((len(words), len(Tags._fields)), np.nan, np.float32)
    for name, (values, known) in _columns(words, marked).items():
        tags[:, Tags._fields.index(name)] = np.where(known, values, np.nan)
    answers = {
        question: choices.index(answer)
        for question, choices in QUESTIONS.items()
        if (answer := getattr(example, question)) in choices
    }
    if zlib.crc32(example.text.encode()) % 100 < 100 * _UNPUNCTUATED_SHARE:
        words = [word.lower().rstrip(".,;:!?") or word for word in words]
    return Targets(words, tags, answers)


def _spans_of_facts(example: Example) -> dict[str, list[Span]]:
    """An operator's plainer labels (`facts`, `caller`, `reject`), as far as their words are found in the text."""

    def mentions(forms: Sequence[str]) -> list[Span]:
        patterns = (rf"(?i)(?<!\w){re.escape(form)}(?!\w)" for form in forms)
        return [found.span() for pattern in patterns for found in re.finditer(pattern, example.text)]

    spans = {"old": mentions(example.reject)} if example.reject else {}
    if example.slots:
        facts = (slot for slot in example.slots if slot.type not in ("caller", "phone"))
        spans["key"] = [span for slot in facts for span in mentions(slot.accept)]
        spans |= {"caller": mentions([example.caller])[:1]} if example.caller and not example.spans else {}
    return spans


def _columns(words: Sequence[str], marked: dict[str, list[Flags]]) -> dict[str, tuple[Flags, Flags]]:
    """For each tag that the spans teach: which words have it, and for which words that is known."""
    nowhere = np.zeros(len(words), bool)
    inside = {name: np.any([nowhere, *spans], axis=0) for name, spans in marked.items()}
    columns = {name: (flags, ~nowhere) for name, flags in inside.items() if name in Tags._fields}
    struck, phrased = inside.get("struck", nowhere), inside.get("keep", nowhere) | inside.get("extra", nowhere)
    columns["useful"] = phrased, phrased | ("extra" in marked)
    if "keep" in marked:
        phrases = [np.flatnonzero(span) for span in marked["keep"] + marked.get("extra", []) if span.any()]
        for name, edge in (("opens", 0), ("closes", -1)):
            columns[name] = np.isin(np.arange(len(words)), [phrase[edge] for phrase in phrases]), phrased
    if "skip" in marked:
        columns["skip"] = inside["skip"], phrased & ~struck
    if "old" in marked:
        # A struck span does not say which of its words is the value, but a figure or a day in it is one.
        values = np.array(
            [(is_number_word(word) and not word.lower().startswith("oh")) or _is_date(word) for word in words]
        )
        old = inside["old"] | (struck & values)
        columns["old"] = old, old | ~struck
    return columns


def _is_date(word: str) -> bool:
    return word.lower().rstrip(".,;:!?") in DAYS | MONTHS or any(map(str.isdigit, word))
