"""The hybrid engine's features stage: PLP and MSG, each with zero mean and unit variance over the message."""

from collections.abc import Iterator

import numpy as np

from agents.agent import Session, Stateful
from agents.features.hybrid.msg import msg
from agents.features.hybrid.plp import ORDER, plp
from agents.features.hybrid.spectra import power_spectra
from agents.shared.frames import TELEPHONE_RATE, context_frames
from agents.shared.signals import Floats, pack, waveform
from schemas.audio import Chunk, End, Features
from schemas.record import Record
from schemas.voicemail import Voicemail

STREAMS = {"plp": slice(0, ORDER + 1), "msg": slice(ORDER + 1, None)}
"""Each stream's columns in what `measure` gives."""
_LEAST_DEVIATION = 1e-3


def measure(samples: Floats) -> Floats:
    """Both streams of 8 kHz samples, side by side and not yet normalised."""
    power = power_spectra(samples)
    return np.hstack([plp(power), msg(power)])


class Normaliser:
    """Keeps the mean and variance of all the frames that it has been given."""

    def __init__(self) -> None:
        self._frames = 0
        self._sums = np.zeros((2, 1))

    def add(self, frames: Floats) -> None:
        self._frames += len(frames)
        self._sums = self._sums + np.stack([frames, np.square(frames, dtype=np.float64)]).sum(axis=1)

    def streams(self, frames: Floats) -> dict[str, Floats]:
        mean, square = self._sums / max(self._frames, 1)
        normal = ((frames - mean) / np.sqrt(np.maximum(square - mean**2, _LEAST_DEVIATION**2))).astype(np.float32)
        return {name: normal[:, columns] for name, columns in STREAMS.items()}


def message_streams(samples: Floats) -> dict[str, Floats]:
    """The features of a message that is all in one piece."""
    frames, normaliser = measure(samples), Normaliser()
    normaliser.add(frames)
    return normaliser.streams(frames)


class _NormalisingSession(Session[Chunk | End]):
    """A stored message's windows wait for its end. A live call's leave at once, normalised by the call so far."""

    def __init__(self) -> None:
        self._normaliser = Normaliser()
        self._waiting: list[tuple[Features, Floats]] = []

    def feed(self, piece: Chunk | End) -> Iterator[Record]:
        if isinstance(piece, End):
            yield from self._release()
            yield piece
            return
        frames = measure(waveform(piece, TELEPHONE_RATE))
        self._normaliser.add(frames[context_frames(piece) :])
        empty = Features(
            voicemail=piece.voicemail, index=piece.index, window=piece.window, spans=piece.spans, arrays={}
        )
        self._waiting.append((empty, frames))
        if piece.voicemail.lane == "live":
            yield from self._release()

    def _release(self) -> Iterator[Features]:
        waiting, self._waiting = self._waiting, []
        for features, frames in waiting:
            features.arrays.update({name: pack(values) for name, values in self._normaliser.streams(frames).items()})
            yield features


class HybridFeaturesAgent(Stateful[Chunk | End]):
    def open(self, voicemail: Voicemail) -> Session[Chunk | End]:
        return _NormalisingSession()
