"""What the two Parakeet models share: 80 ms frames, and words spelt in SentencePiece pieces."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import add
from typing import NamedTuple

import numpy as np

from schemas.audio import Heard

MEL_RATE = 100
FRAME_SECONDS = 0.08
_WORD_MARK = "▁"


class Reading(NamedTuple):
    """One way to read a stretch of speech. Odds compare only within one search."""

    words: list[Heard]
    odds: float


def _opens_name(piece: str) -> bool:
    return piece.startswith(_WORD_MARK) and piece[1:2].isupper() and piece[1:] != "I"


class Pieces:
    """A model's vocabulary. A token is a place in it, and the blank comes after the last."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.blank = len(texts)
        self.texts = ["" if text.startswith("<") else text for text in texts]
        """Control pieces, such as <unk>, spell nothing."""
        self.lower = [text.lower() for text in self.texts]
        self.places: defaultdict[str, list[int]] = defaultdict(list)
        """The tokens of each lower-case piece."""
        for token, text in enumerate(self.lower):
            self.places[text].append(token)
        self.lettered = np.array([any(map(str.isalnum, text)) for text in self.texts], np.float32)
        """1 for each piece that has a letter or a digit."""
        self.continuing = np.array([text[:1].isalpha() for text in self.texts], np.float32)
        """1 for each piece that makes the word before it longer."""
        self.naming = np.array([_opens_name(text) for text in self.texts], np.float32)
        """1 for each piece that opens a word with a capital, other than "I"."""
        self._tokens = {text: token for token, text in enumerate(self.texts) if text}

    def encode(self, text: str) -> list[int]:
        """The tokens that the model was taught to write for a text, less any characters that it lacks.

        This is byte-pair encoding: pieces are numbered in the order in which they are merged.
        """
        parts = [char for char in _WORD_MARK + _WORD_MARK.join(text.split()) if char in self._tokens]
        while merges := [
            (self._tokens[pair], at) for at, pair in enumerate(map(add, parts, parts[1:])) if pair in self._tokens
        ]:
            _, at = min(merges)
            parts[at : at + 2] = [parts[at] + parts[at + 1]]
        return [self._tokens[part] for part in parts]

    def joined(self, tokens: Sequence[int]) -> int:
        """How many tokens come before the first that opens a word."""
        return next((at for at, token in enumerate(tokens) if self.texts[token].startswith(_WORD_MARK)), len(tokens))

    def spell(self, tokens: Sequence[int]) -> list[tuple[str, slice]]:
        """Join tokens into words, each with the run of tokens that it came from."""
        texts = [self.texts[token] for token in tokens]
        starts = [place for place, text in enumerate(texts) if place == 0 or text.startswith(_WORD_MARK)]
        runs = map(slice, starts, [*starts[1:], len(texts)])
        words = [("".join(texts[run]).removeprefix(_WORD_MARK), run) for run in runs]
        return [(text, run) for text, run in words if any(map(str.isalnum, text))]


class Lexicon:
    """Holds a search to a list of lower-case words. A state is the part of a word spelt so far; "" at first."""

    def __init__(self, pieces: Pieces, words: Iterable[str]) -> None:
        self.whole = {"", *(_WORD_MARK + word for word in words)}
        self.moves: defaultdict[str, dict[int, str]] = defaultdict(dict)
        """For each state, the tokens that may come next and the state after each."""
        for word in sorted(self.whole):
            for start in range(len(word)):
                for end in range(start + 1, len(word) + 1):
                    self.moves[word[:start]] |= dict.fromkeys(pieces.places.get(word[start:end], ()), word[:end])
        for word in self.whole:
            self.moves[word] |= self.moves[""]
