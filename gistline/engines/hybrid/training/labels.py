"""Gives every frame of the training speech its phone: from a flat start, and then from any acoustic model."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from agents.decoding.hybrid.alignment import Script
from agents.decoding.hybrid.phones import PHONES, SHORTEST, SILENCE, Ints, Phones
from agents.features.hybrid.agent import message_streams
from agents.shared.signals import Floats
from gistline.engines.hybrid.training.lexicon import pronunciations
from gistline.engines.hybrid.training.recordings import Recording, by_speaker, joined

_PAUSE: list[Phones] = [(), (SILENCE,)]
_FLAT_START_ROUNDS = 14
_EDGE_FRAMES = 8
"""About how much silence chunking leaves at each end of a recording."""


class Utterance(NamedTuple):
    """A recording that is ready to be aligned."""

    recording: Recording
    script: Script
    streams: dict[str, Floats]


def utterances(recordings: Sequence[Recording]) -> list[Utterance]:
    """Features are normalised over all of a speaker's recordings. Those too short for their text are left out."""
    ready = []
    for places in by_speaker(recordings):
        own = [recordings[place] for place in places]
        streams, start = message_streams(joined(own).samples), 0
        for recording in own:
            slots = [slot for word in recording.words for slot in (pronunciations(word), _PAUSE)]
            script, end = Script([_PAUSE, *slots], SHORTEST), start + recording.frames
            if len(script.align(np.zeros((recording.frames, len(PHONES)), np.float32))[0]):
                ready.append(Utterance(recording, script, {name: rows[start:end] for name, rows in streams.items()}))
            start = end
    return ready


def align(speech: Sequence[Utterance], log_likelihoods: Iterable[Floats]) -> Ints:
    """The labels of all the utterances' frames, in one run."""
    paths = (each.script.align(scores) for each, scores in zip(speech, log_likelihoods, strict=True))
    return np.concatenate([np.repeat(phones, lengths) for phones, lengths in paths])


def _evenly(recording: Recording) -> Ints:
    phones = [phone for word in recording.words for phone in pronunciations(word)[0]] or [SILENCE]
    states, edge = np.repeat(phones, SHORTEST[phones]), min(_EDGE_FRAMES, recording.frames // 4)
    spread = np.linspace(0, len(states), recording.frames - 2 * edge, endpoint=False).astype(int)
    return np.pad(states[spread], edge, constant_values=SILENCE).astype(np.int64)


def _with_slopes(frames: Floats) -> Floats:
    slopes = np.gradient(frames, axis=0)
    return np.hstack([frames, 2 * slopes, 3 * np.gradient(slopes, axis=0)])


def _gaussian_scores(known: Floats, labels: Ints, frames: Floats) -> Floats:
    """Score frames by a diagonal Gaussian for each phone, fitted to its known frames and ten of a standard normal."""
    members = np.eye(len(PHONES), dtype=np.float32)[labels].T
    counts = members.sum(axis=1, keepdims=True) + 10
    means = members @ known / counts
    precisions = 1 / ((members @ known**2 + 10) / counts - means**2)
    constant = (np.log(precisions) - means**2 * precisions).sum(axis=1)
    return np.asarray((2 * frames @ (means * precisions).T - frames**2 @ precisions.T + constant) / 2, np.float32)


def bootstrap(speech: Sequence[Utterance]) -> Ints:
    """Spread each text evenly over its recording, then fit Gaussians to the PLP features and realign, over and over.

    The Gaussians learn from real speech alone, and align the synthetic at the end.
    """
    real = [each for each in speech if not each.recording.synthetic]
    known, every = (np.vstack([_with_slopes(each.streams["plp"]) for each in some]) for some in (real, speech))
    labels = np.concatenate([_evenly(each.recording) for each in real])
    for _ in range(_FLAT_START_ROUNDS):
        labels = align(real, np.split(_gaussian_scores(known, labels, known), boundaries(real)))
    return align(speech, np.split(_gaussian_scores(known, labels, every), boundaries(speech)))


def boundaries(speech: Sequence[Utterance]) -> Ints:
    """Where to split a run of all the utterances' frames."""
    return np.cumsum([each.recording.frames for each in speech[:-1]], dtype=np.int64)


def log_priors(labels: Ints) -> Floats:
    counts = np.bincount(labels, minlength=len(PHONES)) + 1
    return np.asarray(np.log(counts / counts.sum()), np.float32)


def minimum_durations(labels: Ints, quantile: float) -> Ints:
    """For each phone, a length in frames that only this share of its occurrences fall short of."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    lengths, phones = np.diff(starts, append=len(labels)), labels[starts]
    found = [np.quantile(lengths[phones == p], quantile) if p in phones else 0 for p in range(len(PHONES))]
    return np.maximum(found, SHORTEST).astype(np.int64)
