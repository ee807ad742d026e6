"""The tagger: one fine-tuned encoder that says what each word of a voicemail does, and what the whole is about.

It gives only probabilities. What must be exact (digits, formats, the budget) is left to the stages.
"""

import math
import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from agents.shared.signals import Floats, Network
from schemas.summary import Assessment

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer


class Tags(NamedTuple):
    """The probability that a word plays each part."""

    keep: float = 0
    """It is in a phrase that the SMS must hold."""
    useful: float = 0
    """It is in such a phrase, or in one that is worth any spare room."""
    opens: float = 0
    """If it is in a phrase, it is the first word."""
    closes: float = 0
    """If it is in a phrase, it is the last word."""
    skip: float = 0
    """If it is in a phrase, the phrase means the same without it."""
    caller: float = 0
    """It names the caller, or the firm that they call from."""
    struck: float = 0
    """It is part of a slip, or of the words that take the slip back: "on [Monday, sorry,] Friday"."""
    old: float = 0
    """It is a value that no longer holds."""
    phone: float = 0
    """It is part of a number to ring."""
    amendment: float = 0
    """It gives digits that correct a part of such a number."""
    label: float = 0
    """It tells which or whose number follows: "cell", "Dr. Patel"."""
    key: float = 0
    """It is one of the few terms that the SMS cannot do without."""
    topic: float = 0
    """It is the key term that says what the call is about, without which "it" would mean nothing."""


QUESTIONS = {
    "priority": ("high", "medium", "low"),
    "category": ("technical", "office", "business", "family", "friends", "private"),
    "spam": (False, True),
    "no_call": (False, True),
}
"""What the tagger is asked about a whole message, and the possible answers."""

# The network's outputs for each word: its tags, how much it counts in the message's answers, and those answers.
ATTENTION = len(Tags._fields)
_EDGES = np.cumsum([ATTENTION + 1, *map(len, QUESTIONS.values())]).tolist()
ANSWERS = {question: slice(*_EDGES[at : at + 2]) for at, question in enumerate(QUESTIONS)}
OUTPUTS: int = _EDGES[-1]

_OPEN, _CLOSE, _UNKNOWN = 0, 2, 3  # RoBERTa's <s>, </s> and <unk>.
_WORD_PIECES = 12
_WINDOW_PIECES = 380
_CONTEXT_PIECES = 40
"""A long message is read in windows. Each also sees this much on either side, and all stay within RoBERTa's 512."""


class Tagging(NamedTuple):
    words: list[Tags]
    assessment: Assessment
    wants_call: bool


def word_pieces(tokenizer: "CompiledTokenizer", words: Sequence[str]) -> list[list[int]]:
    """Each word's token ids. However an accent or an apostrophe is typed, they are the same."""
    plain = (" " + unicodedata.normalize("NFC", word).replace("’", "'") for word in words)
    encoded = (tokenizer.encode(word, add_special_tokens=False, encode_special_tokens=True) for word in plain)
    return [encoding.ids[:_WORD_PIECES] or [_UNKNOWN] for encoding in encoded]


def windows(pieces: Sequence[Sequence[int]]) -> Iterator[tuple[list[int], slice]]:
    """The network's input for each window, and the rows of its output that the window answers for."""
    ids = [piece for word in pieces for piece in word]
    size = math.ceil(len(ids) / math.ceil(len(ids) / _WINDOW_PIECES))
    for start in range(0, len(ids), size):
        first, end = max(start - _CONTEXT_PIECES, 0), min(start + size, len(ids))
        yield [_OPEN, *ids[first : end + _CONTEXT_PIECES], _CLOSE], slice(1 + start - first, 1 + end - first)


def _softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max())
    probabilities: Floats = odds / odds.sum()
    return probabilities


class Tagger:
    """May be called from several threads. Its time grows in step with the words."""

    def __init__(self, network: Network, tokenizer: "CompiledTokenizer") -> None:
        self._network = network
        self._tokenizer = tokenizer

    def __call__(self, words: Sequence[str]) -> Tagging:
        """There must be at least one word."""
        pieces = word_pieces(self._tokenizer, words)
        by_piece = np.concatenate([self._network(ids=np.array(ids, np.int64))[0][own] for ids, own in windows(pieces)])
        sizes = np.array([len(word) for word in pieces])
        logits = np.add.reduceat(by_piece, np.cumsum(sizes) - sizes) / sizes[:, None]
        tags = 1 / (1 + np.exp(-logits[:, :ATTENTION]))
        pooled = _softmax(logits[:, ATTENTION]) @ logits
        answers = {question: _softmax(pooled[place]).round(4).tolist() for question, place in ANSWERS.items()}
        assessment = Assessment(
            priorities=_ranked("priority", answers["priority"]),
            categories=_ranked("category", answers["category"]),
            spam_probability=answers["spam"][True],
        )
        return Tagging([Tags(*row) for row in tags.tolist()], assessment, answers["no_call"][True] < 0.5)


def _ranked(question: str, probabilities: list[float]) -> dict[str, float]:
    return dict(sorted(zip(map(str, QUESTIONS[question]), probabilities, strict=True), key=lambda pair: -pair[1]))
