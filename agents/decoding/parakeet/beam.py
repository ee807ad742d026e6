"""Beam search over the transducer, held to a list of words. It is slow, so it serves only for disputed numbers."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.decoding.parakeet.pieces import FRAME_SECONDS, Lexicon, Reading
from agents.decoding.parakeet.transducer import Transducer
from agents.shared.signals import Floats
from schemas.audio import Heard

_BEAM = 12
_MOST_TOKENS_A_FRAME = 3
_LEAST_CHANCE = 1e-5
_LEAST_SHARE = 1e-6
"""A path is dropped when its chance falls below this share of the best one's."""
_PUNCTUATION = ",."
_NUMERALS = "▁0123456789-"
"""Figures are allowed too: without them, the transducer would skip a number sooner than spell it out."""


class _Path(NamedTuple):
    tokens: tuple[int, ...]
    frames: tuple[int, ...]
    state: str
    spelt: str


@dataclass(slots=True)
class _Merged:
    """Paths that differ only in capitals, earlier punctuation or timing. The likeliest stands for them all."""

    path: _Path
    best: float = 0
    total: float = 0


_Front = dict[tuple[str, str], _Merged]


def _add(front: _Front, path: _Path, chance: float) -> None:
    merged = front.setdefault((path.spelt, path.state), _Merged(path))
    merged.total += chance
    if chance > merged.best:
        merged.path, merged.best = path, chance


def _softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


class Beam:
    """A search of one stretch of frames. Make a new one for each."""

    def __init__(self, model: Transducer, lexicon: Lexicon) -> None:
        self._model = model
        self._lexicon = lexicon
        self._between_words = {token: "" for text in _PUNCTUATION + _NUMERALS for token in model.pieces.places[text]}
        self._predictions: dict[tuple[int, ...], list[Floats]] = {(): model.start()}

    def readings(self, frames: Floats, offset: float) -> list[Reading]:
        """Each reading with its chance, best first. `offset` is the time of the first frame."""
        fronts: defaultdict[int, _Front] = defaultdict(dict)
        _add(fronts[0], _Path((), (), "", ""), 1)
        for frame in range(len(frames)):
            least = _LEAST_SHARE * max((one.total for front in fronts.values() for one in front.values()), default=0)
            for _ in range(_MOST_TOKENS_A_FRAME):
                here = sorted(fronts.pop(frame, {}).values(), key=lambda one: -one.total)
                if here := [one for one in here[:_BEAM] if one.total > least]:
                    self._expand(here, frames, frame, fronts, least)
            fronts.pop(frame, None)
        ends = sorted(fronts[len(frames)].values(), key=lambda one: -one.total)
        whole = [end for end in ends if end.path.state in self._lexicon.whole]
        return [Reading(self._words(end.path, offset), end.total) for end in whole[: 4 * _BEAM]]

    def _expand(self, here: list[_Merged], frames: Floats, frame: int, fronts: dict[int, _Front], least: float) -> None:
        pieces = self._model.pieces
        predictions = np.concatenate([self._predict(one.path.tokens)[0] for one in here])
        [logits] = self._model.joint(frame=frames[[frame] * len(here)], prediction=predictions)
        by_token, by_duration = map(_softmax, np.split(logits, [pieces.blank + 1], axis=1))
        for one, chances, durations in zip(here, by_token, by_duration.tolist(), strict=True):
            path, moves = one.path, self._lexicon.moves[one.path.state]
            if path.state in self._lexicon.whole:
                moves = moves | self._between_words
            options = {path: float(chances[pieces.blank])}
            for token in moves.keys() & np.flatnonzero(chances > max(_LEAST_CHANCE, least / one.total)).tolist():
                spelt = path.spelt + pieces.lower[token].strip(_PUNCTUATION)
                options[_Path((*path.tokens, token), (*path.frames, frame), moves[token], spelt)] = float(
                    chances[token]
                )
            for option, chance in options.items():
                for duration, share in enumerate(durations):
                    if (total := one.total * chance * share) > least:
                        _add(fronts[min(frame + max(duration, option is path), len(frames))], option, total)

    def _predict(self, tokens: tuple[int, ...]) -> list[Floats]:
        if tokens not in self._predictions:
            state = self._predictions[tokens[:-1]][1]
            self._predictions[tokens] = self._model.predictor(token=np.array(tokens[-1:]), state=state)
        return self._predictions[tokens]

    def _words(self, path: _Path, offset: float) -> list[Heard]:
        times = [offset + frame * FRAME_SECONDS for frame in path.frames]
        spelt = self._model.pieces.spell(path.tokens)
        return [Heard(text, times[run][0], times[run][-1] + FRAME_SECONDS, {}) for text, run in spelt]
