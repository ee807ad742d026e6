"""Writes listed names and phrases in place of the words that they were heard as.

Entries that sound like unsure words are ranked by their text. The transducer is forced through the best few, and a
second regression turns its likelihood into the odds that the entry was said. Where one wins, the search carries on
from its end until it meets its first path again, since a name is often run into the next word.
"""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from agents.decoding.parakeet.candidates import Candidate, Decoded, candidates, sound_measures
from agents.decoding.parakeet.evidence import words_of
from agents.decoding.parakeet.forced import Forced
from agents.decoding.parakeet.vocabulary import Vocabulary
from agents.shared.names import in_mixed_case
from schemas.audio import Heard
from schemas.voicemail import Voicemail

_BY_TEXT = {
    "bias": -11.0,
    "letters": 3.3,
    "sounds": 3.3,
    "classes": 3.3,
    "log_length": 1.2,
    "proper": 0.8,
    "part": -0.4,
}
_BY_SOUND = {
    "bias": -8.09, "misfit": -2.68, "log_length": 4.44, "name_heard": -0.22, "letters": 6.49, "expected": -0.13,
    "regrouped": 1.14, "name_expected": 0.29, "heard": 0.19, "tokens": 1.15, "length": -0.71,
}  # fmt: skip
_WORTH_FORCING = -2
_FORCED_A_SECOND = 0.4
_LEAST_ODDS = 1.8
_FITTED_LINES, _FEWEST_LINES = 500, 100
_CONTACT_ODDS, _SUBSCRIBER_ODDS = 4.0, 2.0
_SPELT_ODDS = 4.0
_LONGER_ODDS = 3.0
_WORDS_TO_REJOIN = 2
_SAME_TIME = 0.25


class _Find(NamedTuple):
    odds: float
    span: range
    text: str
    forced: Forced | None = None
    """None if the words were spelt as listed already."""


def _odds(weights: Mapping[str, float], measures: Mapping[str, float]) -> float:
    return weights["bias"] + sum(weights.get(name, 0) * value for name, value in measures.items())


def _lists(vocabulary: Vocabulary, voicemail: Voicemail) -> Iterator[tuple[Vocabulary, float]]:
    """Each with the log odds that it adds. The longer a list, the less likely is any one line of it."""
    if voicemail.contact and not voicemail.withheld:
        yield Vocabulary([in_mixed_case(voicemail.contact)]), _CONTACT_ODDS
    if voicemail.subscriber_name:
        yield Vocabulary([in_mixed_case(voicemail.subscriber_name)]), _SUBSCRIBER_ODDS
    if vocabulary:
        yield vocabulary, math.log(_FITTED_LINES / max(len(vocabulary), _FEWEST_LINES))


def _spelt(decoded: Decoded, vocabulary: Vocabulary) -> Iterator[_Find]:
    """Words that have an entry's letters already. One plain word must be a proper noun: "will" is not Will."""
    for span, entry in vocabulary.spelt([word.text for word in decoded.words]):
        plain = entry.text.isascii() and (entry.text[1:].islower() or len(entry.text) < 4)
        if len(span) > 1 or decoded.proper[span.start] or not plain:
            yield _Find(_SPELT_ODDS, span, entry.text)


def _heard(decoded: Decoded, lists: list[tuple[Vocabulary, float]], spelt: list[_Find]) -> Iterator[_Find]:
    settled = [find.span for find in spelt]
    best: dict[tuple[int, str], tuple[float, float, Candidate]] = {}
    for vocabulary, prior in lists:
        for candidate in candidates(decoded, vocabulary):
            span, key = candidate.span, (candidate.span.start, candidate.entry.text)
            odds = prior + _odds(_BY_TEXT, candidate.measures)
            is_open = not any(span.start in other and span[-1] in other for other in settled)
            if is_open and odds > best.get(key, (_WORTH_FORCING,))[0]:
                best[key] = odds, prior, candidate
    most = max(math.ceil(len(decoded.frames) * decoded.frame_seconds * _FORCED_A_SECOND), 3)
    for _, prior, (span, entry, measures) in sorted(best.values(), key=lambda ranked: -ranked[0])[:most]:
        forced = decoded.forced(span, entry.text)
        if (odds := prior + _odds(_BY_SOUND, measures | sound_measures(forced))) > _LEAST_ODDS:
            yield _Find(odds, span, entry.text, forced)


def _apart(finds: list[_Find]) -> list[_Find]:
    """The best that do not overlap, in order of time. A whole name goes before its parts."""
    kept: list[_Find] = []
    for find in sorted(finds, key=lambda find: -find.odds - _LONGER_ODDS * find.text.count(" ")):
        if not any(set(find.span) & set(other.span) for other in kept):
            kept.append(find)
    return sorted(kept, key=lambda find: find.span.start)


def _listed_words(text: str, start: float, end: float, odds: float) -> list[Heard]:
    texts = text.split()
    each = (end - start) / len(texts)
    evidence = {"posterior": -math.log1p(math.exp(-odds)), "listed": odds}
    return [Heard(word, start + at * each, start + (at + 1) * each, evidence) for at, word in enumerate(texts)]


def _rewritten(decoded: Decoded, find: _Find, limit: int) -> tuple[list[Heard], int]:
    """The words from the find's start on, and the place of the old word to carry on with, which is at most `limit`."""
    model, old, span = decoded.model, decoded.words, find.span
    start, as_it_ended = old[span.start].start, find.text.rstrip(".") + decoded.ending(span)
    in_place = _listed_words(as_it_ended if decoded.ending(span) else find.text, start, old[span[-1]].end, find.odds)
    if not find.forced:
        return in_place, span.stop
    beyond = span.stop + _WORDS_TO_REJOIN
    stop = decoded.steps[decoded.runs[beyond].start].frame if beyond < len(old) else len(decoded.frames)
    steps = model.search(decoded.frames[:stop], start=find.forced.end)
    joined = model.pieces.joined([step.token for step in steps])
    ending = "".join(model.pieces.texts[step.token] for step in steps[:joined])
    new = words_of(model, decoded.frames, steps[joined:], decoded.frame_seconds)
    for at, word in enumerate(new):
        for place in range(span.start + 1, min(beyond, limit + 1, len(old))):
            if word.bare == old[place].bare and abs(word.start - old[place].start) < _SAME_TIME:
                text = find.text + (ending if ending in ("'s", *",.?!") and not find.text.endswith(ending) else "")
                named = _listed_words(text, start, max(new[0].start, start), find.odds)
                if place == limit:
                    return [*named, *new[:at]], place
                return [*named, *new[:at], replace(old[place], text=word.text[0] + old[place].text[1:])], place + 1
    return in_place, span.stop


def spot(decoded: Decoded, vocabulary: Vocabulary, voicemail: Voicemail) -> list[Heard]:
    """The window's words, with the vocabulary, the caller's listed name and the subscriber's own favoured."""
    if not (decoded.words and (lists := list(_lists(vocabulary, voicemail)))):
        return decoded.words
    spelt = [find for listed, _ in lists for find in _spelt(decoded, listed)]
    finds = _apart([*spelt, *_heard(decoded, lists, spelt)])
    words: list[Heard] = []
    done = 0
    for at, find in enumerate(finds, 1):
        words += decoded.words[done : find.span.start]
        new, done = _rewritten(decoded, find, finds[at].span.start if at < len(finds) else len(decoded.words))
        words += new
    return words + decoded.words[done:]
