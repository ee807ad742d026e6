"""Forced alignment: the best path through the phone HMMs of a known text.

A phone is a left-to-right chain of states that share one distribution, as many as its minimum duration. Every
transition has probability 0.5, so all paths over the same frames pay the same for them, and they are left out.
"""

from collections.abc import Sequence

import numpy as np
from numba import njit

from agents.decoding.hybrid.phones import Ints, Phones
from agents.shared.signals import Floats


@njit(cache=True, nogil=True)
def _viterbi(scores: Floats, phones: Ints, offsets: Ints, sources: Ints) -> Ints:
    """State 0 is the start and the last state the end; neither emits. Gives each frame's state, or no frames."""
    frames, end = len(scores), len(phones) - 1
    choices = np.zeros((frames + 1, end + 1), np.uint8)
    best = np.full(end + 1, -np.inf)
    best[0] = 0
    for frame in range(frames + 1):
        for state in range(end, 0, -1):  # Backwards, so that a state's sources still hold the frame before.
            score = -np.inf
            for arc in range(offsets[state], offsets[state + 1]):
                if best[sources[arc]] > score:
                    score = best[sources[arc]]
                    choices[frame, state] = arc - offsets[state]
            best[state] = score + scores[frame, phones[state]] if frame < frames else score
        best[0] = -np.inf
    path = np.zeros(frames if best[end] > -np.inf else 0, np.int64)
    state = end
    for frame in range(len(path), 0, -1):
        state = sources[offsets[state] + choices[frame, state]]
        path[frame - 1] = state
    return path


class Script:
    """A text as a row of slots, each with its possible pronunciations. An empty one lets the slot be skipped."""

    def __init__(self, slots: Sequence[Sequence[Phones]], durations: Ints) -> None:
        phones, places, exits = [0], [0], [0]
        sources: list[list[int]] = [[]]
        for slot in slots:
            entries, exits = exits, []
            for pronunciation in slot:
                before = entries
                for phone in pronunciation:
                    places += [places[-1] + 1] * durations[phone]
                    for _ in range(durations[phone]):
                        sources.append([len(phones), *before])
                        before = [len(phones)]
                        phones.append(phone)
                exits += before
        sources.append(exits)
        self._phones = np.array([*phones, 0], np.int64)
        self._places = np.array(places, np.int64)
        self._offsets = np.cumsum([0, *map(len, sources)], dtype=np.int64)
        self._sources = np.array([source for some in sources for source in some], np.int64)

    def align(self, log_likelihoods: Floats) -> tuple[Ints, Ints]:
        """Each phone on the best path, and how many frames it lasts. Both are empty if the text cannot fit."""
        path = _viterbi(log_likelihoods, self._phones, self._offsets, self._sources)
        _, starts, lengths = np.unique(self._places[path], return_index=True, return_counts=True)
        return self._phones[path[starts]], lengths
