"""MiniLM, the small fixed encoder that classifiers fitted to an operator's own labels read."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from tokenizers import CompiledTokenizer

    from agents.shared.signals import Network

Vectors = NDArray[np.float32]

LAYERS = (1, 3, 5)
"""Counted from 0. The top one keeps a text's topic, but little of its tone or tense."""
WIDTH = 384
_OPEN, _UNKNOWN, _CLOSE = 101, 100, 102  # BERT's [CLS], [UNK] and [SEP].
_WINDOW_PIECES = 254  # With its two marks, the longest input that the model is meant for.
_WORD_PIECES = 16


class Encoder:
    """May be called from several threads."""

    def __init__(self, network: "Network", tokenizer: "CompiledTokenizer") -> None:
        """The network has one output for each of `LAYERS`."""
        self._network = network
        self._tokenizer = tokenizer

    def layers(self, words: Sequence[str]) -> Vectors:
        """An array of (layer, word, `WIDTH`). A word's vector is the mean of its pieces'."""
        pieces = [
            self._tokenizer.encode(word, add_special_tokens=False, encode_special_tokens=True).ids[:_WORD_PIECES]
            or [_UNKNOWN]
            for word in words
        ]
        nothing = np.zeros((len(LAYERS), 0, WIDTH), np.float32)
        windows = map(self._encode_window, _windows(pieces))
        return np.concatenate([nothing, *windows], axis=1)

    def _encode_window(self, pieces: list[list[int]]) -> Vectors:
        ids = np.array([[_OPEN, *(piece for word in pieces for piece in word), _CLOSE]], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states = np.concatenate(self._network(**inputs))[:, 1:-1]
        sizes = np.array([len(word) for word in pieces])
        averaging = np.repeat(np.diag(1 / sizes).astype(np.float32), sizes, axis=1)
        vectors: Vectors = averaging @ states
        return vectors


def _windows(pieces: list[list[int]]) -> Iterator[list[list[int]]]:
    """Cut between words into windows of about equal length, so that the last is not left without context."""
    total = sum(map(len, pieces))
    share = total / (total // _WINDOW_PIECES + 1)
    start = size = 0
    for end, word in enumerate(pieces, 1):
        size += len(word)
        if size >= share or end == len(pieces):
            yield pieces[start:end]
            start, size = end, 0
