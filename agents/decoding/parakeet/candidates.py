"""Finds the entries of a vocabulary that a window's words may have been, and measures how well each one fits."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from agents.decoding.parakeet.forced import Forced, force
from agents.decoding.parakeet.sounds import Keys, keys_of, likeness, unaccented
from agents.decoding.parakeet.transducer import Place, Step, Transducer
from agents.decoding.parakeet.vocabulary import Entry, Vocabulary
from agents.shared.names import proper_nouns
from agents.shared.signals import Floats
from agents.shared.spoken_numbers import is_number_word
from schemas.audio import Heard

_UNSURE_BELOW = -0.35
"""A log chance of a word's spelling."""
_MOST_WORDS = 4
_ENDING = re.compile(r"(?:'s)?\W*$")


@dataclass(frozen=True)
class Decoded:
    """One window, as the transducer's search left it."""

    model: Transducer
    frames: Floats
    steps: list[Step]
    words: list[Heard]
    frame_seconds: float

    @cached_property
    def runs(self) -> list[slice]:
        """Each word's steps."""
        return [run for _, run in self.model.pieces.spell([step.token for step in self.steps])]

    @cached_property
    def proper(self) -> list[bool]:
        return proper_nouns([word.text for word in self.words])

    @cached_property
    def suspects(self) -> dict[range, Keys]:
        """The runs of words that may be a misheard name: unsure or proper, but for one at most, and with no digits."""
        words = self.words
        suspect = [
            proper or word.evidence["spelling"] < _UNSURE_BELOW for word, proper in zip(words, self.proper, strict=True)
        ]
        spans = [
            range(start, stop)
            for start in range(len(words))
            for stop in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1)
            if sum(suspect[start:stop]) >= max(stop - start - 1, 1)
            and sum(is_number_word(word.text) for word in words[start:stop]) <= 1
            and not any(char.isdigit() for word in words[start:stop] for char in word.text)
        ]
        return dict(zip(spans, keys_of([self.text(span) for span in spans]), strict=True))

    def text(self, span: range) -> str:
        """Without its ending."""
        return _ENDING.sub("", " ".join(self.words[at].text for at in span))

    def ending(self, span: range) -> str:
        """The punctuation after the words, with any "'s"."""
        return self.words[span[-1]].text[len(self.text(span[-1:])) :]

    def forced(self, span: range, text: str) -> Forced:
        """The transducer is given a text as it would write it: not all in capitals, and in English with no accents."""
        text = text.title() if text.isupper() or (text.islower() and self.proper[span.start]) else text
        tokens = self.model.pieces.encode(unaccented(text) if self.text(span).isascii() else text)
        at = self.runs[span.start].start
        first, frame = self.steps[at], self.steps[at - 1].frame + self.steps[at - 1].duration if at else 0
        start = Place(min(frame, first.frame), first.prediction, first.state)
        return force(self.model, self.frames, start, first.frame, tokens)


class Candidate(NamedTuple):
    span: range
    entry: Entry
    measures: dict[str, float]


def candidates(decoded: Decoded, vocabulary: Vocabulary) -> Iterator[Candidate]:
    """With the measures that need no network."""
    suspects = decoded.suspects
    for (span, keys), entries in zip(suspects.items(), vocabulary.nearest(list(suspects.values())), strict=True):
        spelling = sum(decoded.words[at].evidence["spelling"] for at in span)
        for entry in entries:
            letters, sounds, classes = likeness(keys, entry.keys)
            measures = {
                "letters": letters,
                "sounds": sounds,
                "classes": classes,
                "length": len(entry.keys.letters),
                "log_length": math.log(len(entry.keys.letters)),
                "part": entry.part,
                "regrouped": abs(len(span) - len(entry.text.split())),
                "proper": fmean(decoded.proper[at] for at in span),
                "unsure": math.log(0.05 - spelling),
            }
            yield Candidate(span, entry, measures)


def sound_measures(forced: Forced) -> dict[str, float]:
    return {
        "misfit": math.log(1 - min(sum(forced.heard), 0)),
        "heard": sum(max(chance, -7) for chance in forced.heard),
        "expected": forced.expected,
        "tokens": len(forced.heard),
        "name_heard": forced.name_heard,
        "name_expected": forced.name_expected,
    }
