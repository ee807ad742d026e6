"""Reads a CTC model's frame posteriors: freely, or as the likeliest readings within a list of words."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from agents.decoding.parakeet.pieces import FRAME_SECONDS, Lexicon, Pieces, Reading
from agents.shared.signals import Floats, Network
from schemas.audio import Heard

_BEAM = 32
_LEAST_CHANCE = 1e-7


@dataclass(slots=True)
class _Prefix:
    state: str
    frames: tuple[int, ...] = ()
    """Where each token starts, in its likeliest alignment."""
    closed: float = 0
    """Its chance if the last frame was a blank."""
    open: float = 0
    """Its chance if the last frame was its last token."""


_Beam = dict[tuple[int, ...], _Prefix]


def _extensions(beam: _Beam, likely: dict[int, float], lexicon: Lexicon) -> list[tuple[float, tuple[int, ...], int]]:
    """The chance of each prefix and next token that can count: the best few, and any that make a prefix of the beam."""
    allowed = {state: lexicon.moves[state].keys() & likely.keys() for state in {old.state for old in beam.values()}}
    last_tokens = {tokens[-1] for tokens in beam if tokens}
    found = []
    for tokens, old in beam.items():
        last, total = tokens[-1] if tokens else None, old.closed + old.open
        found += [((old.closed if new == last else total) * likely[new], tokens, new) for new in allowed[old.state]]
    found.sort(key=itemgetter(0), reverse=True)
    return found[:_BEAM] + [one for one in found[_BEAM:] if one[2] in last_tokens and (*one[1], one[2]) in beam]


@dataclass(frozen=True)
class Ctc:
    """Where a method takes `offset`, it is the time of the first frame."""

    encoder: Network
    pieces: Pieces

    def listen(self, mel: Floats) -> Floats:
        """Log posteriors, [frames, tokens]."""
        return np.asarray(self.encoder(mel=mel)[0][0])

    def best(self, posteriors: Floats, offset: float) -> list[Heard]:
        path = posteriors.argmax(axis=1)
        frames = np.flatnonzero((path != self.pieces.blank) & (np.diff(path, prepend=-1) != 0))
        return self._words(path[frames].tolist(), frames.tolist(), posteriors, offset)

    def readings(self, posteriors: Floats, offset: float, lexicon: Lexicon) -> list[Reading]:
        """Prefix beam search, best first. Odds are against the single best path with no list of words."""
        beam: _Beam = {(): _Prefix("", closed=1)}
        for frame, row in enumerate(np.exp(posteriors - posteriors.max(axis=1, keepdims=True), dtype=float)):
            likely = {token: float(row[token]) for token in np.flatnonzero(row > _LEAST_CHANCE).tolist()}
            grown = {
                tokens: _Prefix(
                    old.state,
                    old.frames,
                    (old.closed + old.open) * float(row[-1]),
                    old.open * likely.get(tokens[-1], 0) if tokens else 0,
                )
                for tokens, old in beam.items()
            }
            for chance, tokens, token in _extensions(beam, likely, lexicon):
                old = beam[tokens]
                new = grown.setdefault((*tokens, token), _Prefix(lexicon.moves[old.state][token]))
                if chance >= new.closed + new.open:
                    new.frames = (*old.frames, frame)
                new.open += chance
            beam = dict(sorted(grown.items(), key=lambda item: -item[1].closed - item[1].open)[:_BEAM])
        return [
            Reading(self._words(list(tokens), list(end.frames), posteriors, offset), end.closed + end.open)
            for tokens, end in beam.items()
            if end.state in lexicon.whole and end.closed + end.open
        ]

    def _words(self, tokens: list[int], frames: list[int], posteriors: Floats, offset: float) -> list[Heard]:
        scores = posteriors[frames, tokens].tolist()
        return [
            Heard(
                text,
                offset + frames[run][0] * FRAME_SECONDS,
                offset + (frames[run][-1] + 1) * FRAME_SECONDS,
                {"ctc_posterior": sum(scores[run]) / len(scores[run])},
            )
            for text, run in self.pieces.spell(tokens)
        ]
