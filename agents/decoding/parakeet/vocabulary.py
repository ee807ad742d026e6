"""The names and phrases that recognition favours, looked up by how they sound."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from agents.decoding.parakeet.sounds import Keys, keys_of, likeness, plain
from agents.shared.names import is_title

_MARKS = ",.?!"
_LEAST_PART_LETTERS = 3
_LEAST_LIKENESS = 0.55
_SHORTLIST, _SHORTLIST_MARGIN = 24, 0.2
_NEAREST = 6


class Entry(NamedTuple):
    text: str
    keys: Keys
    part: bool
    """It is one word of a longer line. Callers give a first name or a surname alone."""


def _parts(line: str) -> list[str]:
    words = (word.strip(",()").removesuffix("'s") for word in line.split())
    return [word for word in words if word[:1].isupper() and len(word) >= _LEAST_PART_LETTERS and word[-1].isalpha()]


class Vocabulary:
    """Of lines that differ only in capitals, accents, spaces or punctuation, the first is kept."""

    def __init__(self, lines: Sequence[str] = ()) -> None:
        lines = [" ".join(line.split()) for line in lines]
        texts = list(dict.fromkeys([*lines, *(part for line in lines for part in _parts(line))]))
        whole = set(lines)
        self._by_letters: dict[str, Entry] = {}
        for text, keys in zip(texts, keys_of(texts), strict=True):
            if keys.letters:
                self._by_letters.setdefault(keys.letters, Entry(text, keys, text not in whole))
        self._entries = list(self._by_letters.values())
        self._classes = [entry.keys.classes for entry in self._entries]
        self._most_words = max((line.count(" ") + 1 for line in lines), default=0)
        self._lines = len(whole) if self._entries else 0

    def __len__(self) -> int:
        return self._lines

    def spelt(self, words: Sequence[str]) -> Iterator[tuple[range, Entry]]:
        """Each run of words that is an entry, but for capitals, accents and punctuation. None spans two clauses."""
        bare = plain("\n".join(word.rstrip(_MARKS).removesuffix("'s") for word in words)).split("\n")
        whole = plain("\n".join(words)).split("\n")
        for start in range(len(words)):
            for stop in range(start + 1, min(start + self._most_words, len(words)) + 1):
                before = "".join(whole[start : stop - 1])
                entry = self._by_letters.get(before + bare[stop - 1])
                if entry and list(map(plain, entry.text.split())) == [*whole[start : stop - 1], bare[stop - 1]]:
                    yield range(start, stop), entry
                if words[stop - 1][-1] in _MARKS and not is_title(words[stop - 1]):
                    break

    def nearest(self, heard: Sequence[Keys]) -> Iterator[list[Entry]]:
        """For each text, the few entries that sound most like it."""
        classes = [keys.classes for keys in heard]
        table = cdist(classes, self._classes, scorer=Indel.normalized_similarity)
        for keys, row in zip(heard, table, strict=True):
            near = np.flatnonzero(row >= max(row.max(initial=0) - _SHORTLIST_MARGIN, _LEAST_LIKENESS))
            shortlist = [self._entries[at] for at in near[np.argsort(-row[near], kind="stable")[:_SHORTLIST]].tolist()]
            yield sorted(shortlist, key=lambda entry: -sum(likeness(keys, entry.keys)))[:_NEAREST]
