"""Finds the entries of a vocabulary that a window's words may have been, and measures how well each one fits."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from agents.decoding.parakeet.forced import Forced, force
from agents.decoding.parakeet.sounds import Keys, feature_likeness, keys_of, likeness, unaccented
from agents.decoding.parakeet.transducer import Place, Step, Transducer
from agents.decoding.parakeet.vocabulary import Entry, Vocabulary
from agents.shared.names import is_introduced, is_title, proper_nouns
from agents.shared.signals import Floats
from agents.shared.spoken_numbers import is_number_word
from schemas.audio import Heard

_UNSURE_FROM = -0.1
"""A word's `entropy`."""
_LONG = 20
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
        """The runs of words that may be a misheard name: unsure or proper, but for one at most, and not in a number."""
        words = self.words
        suspect = [
            proper or word.evidence["entropy"] > _UNSURE_FROM for word, proper in zip(words, self.proper, strict=True)
        ]
        numbers = [False, *(is_number_word(word.text) for word in words), False]
        in_number = [
            any(map(str.isdigit, word.text)) or (numbers[at] and (numbers[at - 1] or numbers[at + 1]))
            for at, word in enumerate(words, 1)
        ]
        spans = [
            range(start, stop)
            for start in range(len(words))
            for stop in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1)
            if sum(suspect[start:stop]) >= max(stop - start - 1, 1) and not any(in_number[start:stop])
        ]
        return dict(zip(spans, keys_of([self.text(span) for span in spans]), strict=True))

    def text(self, span: range) -> str:
        """Without its ending."""
        return _ENDING.sub("", " ".join(self.words[at].text for at in span))

    def ending(self, span: range) -> str:
        """The punctuation after the words, with any "'s"."""
        return self.words[span[-1]].text[len(self.text(span[-1:])) :]

    def forced(self, span: range, text: str) -> Forced | None:
        """The transducer is given a text as it would write it: not all in capitals, and in English with no accents."""
        text = text.title() if text.isupper() or (text.islower() and self.proper[span.start]) else text
        text = text.replace(" & ", " and ")
        tokens = self.model.pieces.encode(unaccented(text) if self.text(span).isascii() else text)
        at = self.runs[span.start].start
        first, frame = self.steps[at], self.steps[at - 1].frame + self.steps[at - 1].duration if at else 0
        start = Place(min(frame, first.frame), first.prediction, first.state)
        return force(self.model, self.frames, start, first.frame, tokens)


class Candidate(NamedTuple):
    span: range
    entry: Entry
    measures: dict[str, float]
    """Those that need no network."""


def _span_measures(decoded: Decoded, span: range) -> dict[str, float]:
    texts = [word.text for word in decoded.words[max(span.start - 4, 0) : span.start]]
    words = decoded.words[span.start : span.stop]
    first, last = (
        0 if decoded.proper[at] else math.exp(decoded.words[at].evidence["posterior"]) for at in (span[0], span[-1])
    )
    return {
        "words_heard": len(span),
        "tokens_heard": decoded.runs[span[-1]].stop - decoded.runs[span.start].start,
        "proper": fmean(decoded.proper[span.start : span.stop]),
        "entropy": math.log(sum(math.exp(word.evidence["entropy"]) for word in words)),
        "posterior": sum(word.evidence["posterior"] for word in words),
        "first_margin": min(word.evidence["first_margin"] for word in words),
        "sound": min(word.evidence["sound"] for word in words),
        "first_is_plain": first,
        "last_is_plain": last,
        "punctuated": any(word.evidence["punctuated"] for word in words[:-1]),
        "title": any(is_title(word.text) for word in words),
        "introduced": is_introduced(texts) or any(map(is_title, texts[-1:])),
    }


def candidates(decoded: Decoded, vocabulary: Vocabulary) -> Iterator[Candidate]:
    suspects = decoded.suspects
    for (span, heard), entries in zip(suspects.items(), vocabulary.nearest(list(suspects.values())), strict=True):
        of_span = _span_measures(decoded, span) if entries else {}
        for entry in entries:
            listed, words = entry.keys, entry.text.count(" ") + 1
            letters, sounds, classes = likeness(heard, listed)
            measures = {
                "letters": letters,
                "sounds": sounds,
                "classes": classes,
                "features": feature_likeness(heard, listed),
                "shared_sounds": min(sounds * (len(heard.sounds) + len(listed.sounds)) / 2, _LONG),
                "length": math.log(min(len(listed.letters), _LONG)),
                "length_ratio": abs(math.log((len(listed.classes) + 0.1) / (len(heard.classes) + 0.1))),
                "syllables_apart": abs(listed.classes.count("a") - heard.classes.count("a")),
                "several_words": words > 1,
                "regrouped": abs(len(span) - words),
            }
            yield Candidate(span, entry, of_span | measures)


def sound_measures(decoded: Decoded, span: range, forced: Forced) -> dict[str, float]:
    """How the transducer took to an entry in place of these words."""
    heard, expected = sum(forced.heard), sum(forced.expected)
    gains = [one - other for one, other in zip(forced.heard, forced.expected, strict=True)]
    late = forced.end.frame - decoded.words[span[-1]].end / decoded.frame_seconds
    return {
        "tokens": math.log(len(gains)),
        "misfit": math.log(1 - min(heard + forced.finished, 0)),
        "regret": math.log(1 + max(forced.best - heard, 0)),
        "heard": sum(max(chance, -8) for chance in forced.heard),
        "expected": expected,
        "gain": sum(min(max(gain, -3), 7) for gain in gains),
        "first_gain": gains[0],
        "last_gain": gains[-1],
        "least_gain": min(gains),
        "best": forced.best,
        "finished": math.log(0.001 - min(forced.finished, 0)),
        "name_heard": forced.name_heard,
        "name_expected": forced.name_expected,
        "early": min(max(-late, 0), 4),
        "late": min(max(late, 0), 4),
    }
