"""Turns the transducer's steps into words, each with the measures that tell right words from wrong ones.

| Measure | Meaning |
|---|---|
| `posterior` | The log posterior for each token of the word: equation 1 of Koumpis et al., with tokens for frames |
| `first_margin` | The log odds of this word against any other, at its first token |
| `first_sound`, `sound` | The same from the sound alone, without the words before: at its first token and its weakest |
| `punctuated` | 1 if punctuation follows it |
| `entropy` | The log of the summed entropies of its tokens: how widely the model cast about for a spelling |
| `unfinished` | For a word with a capital: the log chance that the next token would have made it longer |

`spotting` adds `listed`, which is 1 for a word that a list has just as it was heard, and `odds` for one that it wrote.

A posterior also falls when the model only wavers over capitals, punctuation or how to split a word. Margins do not.
"""

import math

import numpy as np

from agents.decoding.parakeet.pieces import Pieces
from agents.decoding.parakeet.transducer import Step, Transducer
from agents.shared.signals import Floats
from schemas.audio import Heard

_CANDIDATES = 24
_WIDEST_MARGIN = 12
_LEAST_ENTROPY, _LEAST_CHANCE = 0.01, 1e-4


def _log_sum(logits: Floats, chosen: Floats | float = 1) -> Floats:
    peak = logits.max(axis=-1, keepdims=True)
    return np.asarray(np.log((np.exp(logits - peak) * chosen).sum(axis=-1) + 1e-30) + peak[..., 0])


def _margins(pieces: Pieces, tokens: list[int], runs: list[slice], logits: Floats) -> Floats:
    """For each view in `logits`, [view, step, piece], set the likely pieces that spell the word against the others."""
    candidates = np.argpartition(logits[0], -_CANDIDATES)[:, -_CANDIDATES:]
    same = np.zeros(candidates.shape, np.float32)
    for run in runs:
        for place in range(run.start, run.stop):
            rest = "".join(pieces.lower[token] for token in tokens[place : run.stop])
            fitting = {token for end in range(len(rest)) for token in pieces.places.get(rest[: end + 1], ())}
            same[place] = [token in fitting for token in candidates[place].tolist()]
    rival = pieces.lettered[candidates] * (1 - same)
    likely = np.take_along_axis(logits, candidates[None], axis=2)
    return (_log_sum(likely, same) - _log_sum(likely, rival)).clip(-_WIDEST_MARGIN, _WIDEST_MARGIN)


def words_of(model: Transducer, frames: Floats, steps: list[Step], frame_seconds: float) -> list[Heard]:
    pieces = model.pieces
    tokens = [step.token for step in steps]
    spelt = pieces.spell(tokens)
    if not spelt:
        return []
    logits = np.stack([step.logits for step in steps])
    log_chances = logits - _log_sum(logits)[:, None]
    posteriors, chances = log_chances[np.arange(len(steps)), tokens], np.exp(log_chances)
    entropies = -np.einsum("ij,ij->i", chances, log_chances)
    continued = np.append(chances[1:, : pieces.blank] @ pieces.continuing, 0)
    predictions = np.concatenate([step.prediction for step in steps])
    usual = np.tile(predictions.mean(axis=0), (len(steps), 1))
    [by_sound] = model.joint(frame=frames[[step.frame for step in steps]], prediction=usual)
    views = np.stack([logits[:, : pieces.blank], by_sound[:, : pieces.blank]])
    margins, sounds = _margins(pieces, tokens, [run for _, run in spelt], views)

    words = []
    for text, run in spelt:
        places = [place for place in range(run.start, run.stop) if pieces.lettered[tokens[place]]]
        evidence = {
            "posterior": float(posteriors[places].mean()),
            "first_margin": float(margins[places[0]]),
            "first_sound": float(sounds[places[0]]),
            "sound": float(sounds[places].min()),
            "punctuated": float(not text[-1].isalnum()),
            "entropy": math.log(max(entropies[places].sum(), 0) + _LEAST_ENTROPY),
        }
        if text[0].isupper():
            evidence["unfinished"] = math.log(continued[places[-1]] + _LEAST_CHANCE)
        last = steps[places[-1]]
        start, end = steps[run.start].frame, last.frame + max(last.duration, 1)
        words.append(Heard(text, start * frame_seconds, end * frame_seconds, evidence))
    return words
