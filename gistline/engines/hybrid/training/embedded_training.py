"""Embedded Viterbi training: the perceptrons learn the labels, realign the speech, and learn the new labels."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from agents.decoding.hybrid.acoustics import Acoustics, in_context
from agents.decoding.hybrid.phones import Ints
from agents.features.hybrid.agent import message_streams
from agents.shared.signals import Floats
from gistline.engines.hybrid.training.augmentation import augment
from gistline.engines.hybrid.training.labels import Utterance, align, boundaries, log_priors
from gistline.engines.hybrid.training.perceptron import Perceptron
from gistline.engines.hybrid.training.recordings import by_speaker, joined

_BATCH = 512
_RATE = 0.003
_MESSAGE_FRAMES = (50, 1500)
"""A speaker's recordings are joined into messages of lengths in this range, so normalisation sees all of them."""
_SYNTHETIC_SHARE = 0.6
"""Synthetic frames in an epoch, for each real one."""
_MESSAGES_AT_ONCE = 600
_FRAMES_TO_WHITEN = 30_000


def _messages(speech: Sequence[Utterance], rng: np.random.Generator) -> Iterator[list[int]]:
    """All of the real speech and a random part of the synthetic, as runs of places in `speech`."""
    recordings = [each.recording for each in speech]
    real, synthetic = (sum(r.frames for r in recordings if r.synthetic == kind) for kind in (False, True))
    for places in by_speaker(recordings):
        if recordings[places[0]].synthetic and rng.random() * synthetic > _SYNTHETIC_SHARE * real:
            continue
        message: list[int] = []
        wanted = rng.integers(*_MESSAGE_FRAMES)
        for place in rng.permutation(places):
            message.append(place)
            if (wanted := wanted - recordings[place].frames) <= 0:
                yield message
                message, wanted = [], rng.integers(*_MESSAGE_FRAMES)
        if message:
            yield message


def _batches(
    speech: Sequence[Utterance], labels: Ints, rng: np.random.Generator
) -> Iterator[tuple[float, dict[str, Floats], Ints]]:
    """An epoch, freshly augmented and in random order: how much of it is over, each stream's rows, and their labels."""
    each_labels, messages = np.split(labels, boundaries(speech)), list(_messages(speech, rng))
    parts = np.array_split(rng.permutation(len(messages)), -(-len(messages) // _MESSAGES_AT_ONCE))
    for parts_done, part in enumerate(parts):
        streams, targets = [], []
        for message in (messages[number] for number in part):
            samples = joined([speech[place].recording for place in message]).samples
            samples, moved = augment(samples, np.concatenate([each_labels[place] for place in message]), rng)
            streams.append(message_streams(samples))
            targets.append(moved)
        rows = {name: in_context(np.vstack([each[name] for each in streams])) for name in streams[0]}
        target = np.concatenate(targets)
        batches = np.array_split(rng.permutation(len(target)), -(-len(target) // _BATCH))
        for done, batch in enumerate(batches):
            over = (parts_done + (done + 0.5) / len(batches)) / len(parts)
            yield over, {name: some[batch] for name, some in rows.items()}, target[batch]


class Learner:
    """All that training has found so far. Each epoch's randomness follows from its number, so it resumes exactly."""

    def __init__(self, speech: Sequence[Utterance], hidden: int) -> None:
        self._speech = speech
        self.epoch = 0
        self.labels: Ints = np.zeros(0, np.int64)
        """For every frame of the speech. They must be set before the first epoch."""
        self._log_priors = log_priors(self.labels)
        self.perceptrons = {}
        rng = np.random.default_rng(0)
        for name in speech[0].streams:
            rows = in_context(np.vstack([each.streams[name] for each in speech]))
            self.perceptrons[name] = Perceptron(rows[rng.integers(len(rows), size=_FRAMES_TO_WHITEN)], hidden, rng)

    @property
    def acoustics(self) -> Acoustics:
        return Acoustics(self.perceptrons, self._log_priors)

    def learn(self, epochs: int) -> None:
        """Run the next of so many epochs. The learning rate rises in the first, and falls to zero in the last."""
        seen = []
        for over, rows, targets in _batches(self._speech, self.labels, np.random.default_rng(self.epoch + 1)):
            rate = _RATE * min(self.epoch + over, 1) * (1 - (self.epoch + over) / epochs)
            for name, perceptron in self.perceptrons.items():
                perceptron.learn(rows[name], targets, rate)
            seen.append(targets)
        self._log_priors = log_priors(np.concatenate(seen))
        self.epoch += 1

    def realign(self) -> None:
        acoustics = self.acoustics
        posteriors = (acoustics.log_posteriors(each.streams) for each in self._speech)
        self.labels = align(self._speech, map(acoustics.log_likelihoods, posteriors))

    def frame_accuracy(self, speech: Sequence[Utterance]) -> float:
        """How often the likeliest phone is the one that aligning the text puts there."""
        posteriors = [self.acoustics.log_posteriors(each.streams) for each in speech]
        aligned = align(speech, map(self.acoustics.log_likelihoods, posteriors))
        return float((np.vstack(posteriors).argmax(axis=1) == aligned).mean())

    def save(self, path: Path, fingerprint: str) -> None:
        """`fingerprint` names the data, the plan and the version of this file."""
        arrays = {name: each.state for name, each in self.perceptrons.items()} | {"log_priors": self._log_priors}
        partial = path.with_suffix(".partial.npz")
        np.savez(partial, allow_pickle=False, fingerprint=fingerprint, epoch=self.epoch, labels=self.labels, **arrays)
        partial.replace(path)

    def restore(self, path: Path, fingerprint: str) -> bool:
        """Carry on from what was saved, if it has this fingerprint."""
        if not path.exists():
            return False
        with np.load(path) as saved:
            if saved["fingerprint"] != fingerprint:
                return False
            self.epoch, self.labels, self._log_priors = int(saved["epoch"]), saved["labels"], saved["log_priors"]
            for name, perceptron in self.perceptrons.items():
                perceptron.state[:] = saved[name]
        return True
