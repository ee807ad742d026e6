"""Writes listed names and phrases in place of the words that they were heard as.

One perceptron ranks the entries that sound like unsure words. The transducer is forced through the best few, and a
second perceptron turns its likelihood into the odds that the entry was said. Where one wins, the search carries on
from its end until it meets its first path again, since a name is often run into the next word.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from agents.decoding.parakeet import spotting_weights
from agents.decoding.parakeet.candidates import Candidate, Decoded, candidates, sound_measures
from agents.decoding.parakeet.evidence import words_of
from agents.decoding.parakeet.forced import Forced
from agents.decoding.parakeet.vocabulary import Vocabulary
from agents.shared.names import in_mixed_case, is_title, sound_the_same
from schemas.audio import Heard
from schemas.voicemail import Voicemail

Lists = list[tuple[Vocabulary, float]]

_WORTH_FORCING = -3.5
_LEAST_ODDS = 1.7
"""Log odds, by the text alone and with the sound. The second sets how often a name that nobody said is put in."""
_FORCED_A_SECOND, _FORCED_AT_LEAST = 0.35, 4
_FITTED_LINES, _FEWEST_LINES = 500, 150
_CONTACT_ODDS, _SUBSCRIBER_ODDS, _PART_ODDS = 3.5, 1.5, -0.4
"""Log odds against a line of a list that is as long as those that the weights were fitted with."""
_HOMOPHONE_ODDS, _HALF_A_NAME_ODDS = 1.25, -3.0
_SURE_ODDS, _SPELT_ODDS = 4.0, 99.0
_INNER_CAPITAL = re.compile("[a-z][A-Z]")
_WORDS_TO_REJOIN = 2
_SAME_TIME = 0.25


class _Find(NamedTuple):
    span: range
    text: str
    odds: float
    prior: float = 0
    """What its list added to the odds."""
    forced: Forced | None = None
    """None if the words were spelt as listed already."""


class Judge:
    """A perceptron from measures to log odds. A row of weights leads to the hidden units and, last, the output."""

    def __init__(self, weights: Mapping[str, Sequence[float]]) -> None:
        rows = dict(weights)
        self._bias, self._output = np.array(rows.pop("bias")), np.array(rows.pop("output"))
        self._names, self._weights = list(rows), np.array(list(rows.values()))

    def __call__(self, measures: Sequence[Mapping[str, float]]) -> list[float]:
        values = np.array([[each[name] for name in self._names] for each in measures], float)
        sums = values.reshape(-1, len(self._names)) @ self._weights + self._bias
        return [float(odds) for odds in np.tanh(sums[:, :-1]) @ self._output + sums[:, -1]]


_BY_TEXT, _BY_SOUND = Judge(spotting_weights.BY_TEXT), Judge(spotting_weights.BY_SOUND)


def _lists(vocabulary: Vocabulary, voicemail: Voicemail) -> Iterator[tuple[Vocabulary, float]]:
    """Each with the log odds that it adds. The longer a list, the less likely is any one line of it."""
    if voicemail.contact and not voicemail.withheld:
        yield Vocabulary([in_mixed_case(voicemail.contact)]), _CONTACT_ODDS
    if voicemail.subscriber_name:
        yield Vocabulary([in_mixed_case(voicemail.subscriber_name)]), _SUBSCRIBER_ODDS
    if vocabulary:
        yield vocabulary, math.log(_FITTED_LINES / max(len(vocabulary), _FEWEST_LINES))


def _spelt(decoded: Decoded, vocabulary: Vocabulary) -> Iterator[_Find]:
    """Words that have an entry's letters already. One word must be a proper noun, or like "QuickBooks": not "will"."""
    for span, entry in vocabulary.spelt([word.text for word in decoded.words]):
        if len(span) > 1 or decoded.proper[span.start] or (_INNER_CAPITAL.search(entry.text) and not entry.part):
            yield _Find(span, entry.text, _SPELT_ODDS)


def _is_plain_word(decoded: Decoded, candidate: Candidate) -> bool:
    """A listed "Main Street Garage" is no reason to write "garage" or "garages" any differently."""
    stems = {decoded.words[at].bare.removesuffix("s") for at in candidate.span if not decoded.proper[at]}
    return candidate.entry.part and candidate.entry.keys.letters.removesuffix("s") in stems


def _ranked(decoded: Decoded, lists: Lists, spelt: list[_Find]) -> list[tuple[Candidate, float]]:
    """The candidates that are worth the transducer's time, each with its prior, best first. One for each start."""
    settled = {
        range(start, stop) for find in spelt for start in find.span for stop in range(start + 1, find.span.stop + 1)
    }
    found = [
        (candidate, prior + _PART_ODDS * candidate.entry.part)
        for vocabulary, prior in lists
        for candidate in candidates(decoded, vocabulary)
        if candidate.span not in settled and not _is_plain_word(decoded, candidate)
    ]
    by_text = _BY_TEXT([candidate.measures for candidate, _ in found])
    odds = [one + prior for one, (_, prior) in zip(by_text, found, strict=True)]
    best: dict[tuple[int, str], tuple[Candidate, float]] = {}
    for at in sorted((at for at, one in enumerate(odds) if one > _WORTH_FORCING), key=lambda at: -odds[at]):
        best.setdefault((found[at][0].span.start, found[at][0].entry.text), found[at])
    return list(best.values())


def _heard(decoded: Decoded, lists: Lists, spelt: list[_Find]) -> list[_Find]:
    finds: list[_Find] = []
    turns = max(math.ceil(len(decoded.frames) * decoded.frame_seconds * _FORCED_A_SECOND), _FORCED_AT_LEAST)
    for (span, entry, measures), prior in _ranked(decoded, lists, spelt):
        if any(_overlap(find.span, span) and _is_outdone(entry.text, find) for find in finds):
            continue
        if forced := decoded.forced(span, entry.text):
            [odds] = _BY_SOUND([measures | sound_measures(decoded, span, forced)])
            odds += _homophone_odds(decoded.text(span), entry.text, measures)
            if " " not in entry.text and _has_unlisted_half(decoded, span, spelt):
                odds += _HALF_A_NAME_ODDS
            if odds + prior > _LEAST_ODDS:
                finds.append(_Find(span, entry.text, odds + prior, prior, forced))
        if not (turns := turns - 1):
            break
    return finds


def _homophone_odds(heard: str, listed: str, measures: Mapping[str, float]) -> float:
    """The transducer is sure of "Martin", but no sound tells it from a listed Martyn. Each of two tests counts."""
    if heard.endswith("e") != listed.endswith("e"):  # Both tests take Simone for Simon.
        return 0
    return _HOMOPHONE_ODDS * measures["proper"] * ((measures["sounds"] == 1) + sound_the_same(heard, listed))


def _has_unlisted_half(decoded: Decoded, span: range, spelt: list[_Find]) -> bool:
    """Whether the words are only a part of a name. "Tamika Rollins" is a stranger, though Tanaka is listed."""
    return any(
        decoded.proper[at]
        and not is_title(decoded.words[at].text)
        and not decoded.words[earlier].evidence["punctuated"]
        and not any(at in find.span for find in spelt)
        for at, earlier in ((span.start - 1, span.start - 1), (span.stop, span[-1]))
        if 0 <= at < len(decoded.words)
    )


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _is_outdone(text: str, find: _Find) -> bool:
    """Whether there is no need to try a text where this was found: it is a part of it, or no longer than a sure one."""
    words = len(text.split())
    return (words < _rank(find)[0]) or (find.odds > _SURE_ODDS and words <= len(find.text.split()))


def _rank(find: _Find) -> tuple[int, float]:
    """A whole name goes before its parts, if the sound bears out all of it with no help from the list's prior."""
    return len(find.text.split()) if find.odds - find.prior > 0 else 0, find.odds


def _apart(finds: list[_Find]) -> list[_Find]:
    """The best that do not overlap, in order of time."""
    kept: list[_Find] = []
    for find in sorted(finds, key=_rank, reverse=True):
        if not any(_overlap(find.span, other.span) for other in kept):
            kept.append(find)
    return sorted(kept, key=lambda find: find.span.start)


def _ended(text: str, ending: str) -> str:
    return text.rstrip(".") + ending if ending.startswith(".") else text + ending


def _as_listed(decoded: Decoded, find: _Find) -> list[Heard]:
    old, texts = decoded.words[find.span.start : find.span.stop], _ended(find.text, decoded.ending(find.span)).split()
    return [
        replace(word, text=text, evidence=word.evidence | {"listed": 1}) for word, text in zip(old, texts, strict=True)
    ]


def _new_words(find: _Find, ending: str, start: float, end: float) -> list[Heard]:
    texts = _ended(find.text, ending).split()
    each = (end - start) / len(texts)
    evidence = {"posterior": -math.log1p(math.exp(-find.odds)), "odds": find.odds}
    return [Heard(word, start + at * each, start + (at + 1) * each, evidence) for at, word in enumerate(texts)]


def _rewritten(decoded: Decoded, find: _Find, limit: int) -> tuple[list[Heard], int]:
    """The words from the find's start on, and the place of the old word to carry on with, which is at most `limit`."""
    model, old, span = decoded.model, decoded.words, find.span
    if find.text.islower() and old[span.start].text[0].isupper() and not decoded.proper[span.start]:
        find = find._replace(text=find.text.capitalize())  # It opens a sentence.
    if not find.forced:
        return _as_listed(decoded, find), span.stop
    start, beyond = old[span.start].start, min(span.stop + _WORDS_TO_REJOIN, len(old))
    stop = decoded.steps[decoded.runs[beyond].start].frame if beyond < len(old) else len(decoded.frames)
    steps = model.search(decoded.frames[:stop], start=find.forced.end)
    joined = model.pieces.joined([step.token for step in steps])
    written = "".join(model.pieces.texts[step.token] for step in steps[:joined])
    new = words_of(model, decoded.frames, steps[joined:], decoded.frame_seconds)
    for (at, word), place in product(enumerate(new), range(span.start + 1, min(beyond, limit + 1))):
        if word.bare == old[place].bare and abs(word.start - old[place].start) < _SAME_TIME:
            ending = written[-1:] if written.endswith(tuple(",.?!")) else ""
            ending = "'s" * (written.startswith("'s") and decoded.ending(span).startswith("'s")) + ending
            words = [*_new_words(find, ending, start, max(new[0].start, start)), *new[:at]]
            if place == limit:
                return words, place
            # It may now open a sentence, or no longer do so.
            return [*words, replace(old[place], text=word.text[0] + old[place].text[1:])], place + 1
    return _new_words(find, decoded.ending(span), start, old[span[-1]].end), span.stop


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
