"""Gives each 32 ms frame of a stream the chance that it is speech, by Silero VAD."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from agents.shared.signals import Floats, Network

FRAME = 512
_OVERLAP = 64
_STATE_SHAPE = (1, 1, 128)

# The model misses faint speech, so it hears each frame raised by what the loudest of the last few seconds needs.
_LEVEL_FRAMES = 94
_AUDIBLE_RMS = 0.03
_MOST_GAIN = 30

# Left alone, the model learns to take whatever keeps recurring for background, and goes deaf in the middle of a number
# that is dictated evenly. So its memory fades.
_FADE_FRAMES = 4
_FADE = np.float32(0.8)

_TAPER = np.hanning(FRAME).astype(np.float32)
_STEADY_LIKENESS = 0.97
_SURELY_SPEECH = 0.8


class Silero(NamedTuple):
    encoder: Network
    recurrent: Network


class Frame(NamedTuple):
    number: int
    samples: Floats
    speech: float
    """The chance that it is speech."""
    steady: bool = False
    """Its spectrum is that of the frame before, as in a tone or a hum. The model takes their onsets for speech."""

    @property
    def surely_speech(self) -> bool:
        return self.speech >= _SURELY_SPEECH and not self.steady


class Detector:
    """Frames go to the model in blocks of one size, so how the stream was cut up cannot change even a rounding."""

    def __init__(self, model: Silero, block_frames: int) -> None:
        self._model = model
        self._block = block_frames * FRAME
        self._waiting = np.zeros(0, np.float32)
        self._overlap = np.zeros(_OVERLAP, np.float32)
        self._levels = np.zeros(_LEVEL_FRAMES - 1, np.float32)
        self._hidden = self._cell = np.zeros(_STATE_SHAPE, np.float32)
        self._spectrum = np.zeros((1, FRAME // 2 + 1), np.float32)
        self._frames = 0

    def feed(self, samples: Floats) -> Iterator[Frame]:
        self._waiting = np.concatenate([self._waiting, samples])
        while len(self._waiting) >= self._block:
            block, self._waiting = self._waiting[: self._block], self._waiting[self._block :]
            yield from self._judge(block)

    def finish(self) -> Iterator[Frame]:
        """Judge what is left, filling the last frame with silence."""
        if len(self._waiting):
            yield from self._judge(np.pad(self._waiting, (0, -len(self._waiting) % FRAME)))

    def _judge(self, block: Floats) -> list[Frame]:
        frames = block.reshape(-1, FRAME)
        levels = np.concatenate([self._levels, frames.std(axis=1)])
        loudest = sliding_window_view(levels, _LEVEL_FRAMES).max(axis=1)
        gain = _AUDIBLE_RMS / loudest.clip(_AUDIBLE_RMS / _MOST_GAIN, _AUDIBLE_RMS)
        rows = sliding_window_view(np.concatenate([self._overlap, block]), _OVERLAP + FRAME)[::FRAME]
        [encoded] = self._model.encoder(samples=rows * gain[:, None])
        speech: list[float] = []
        for at in range(0, len(encoded), _FADE_FRAMES):
            chances, self._hidden, self._cell = self._model.recurrent(
                encoded=encoded[at : at + _FADE_FRAMES], hidden=self._hidden, cell=self._cell * _FADE
            )
            speech += chances[:, 0].tolist()
        self._levels, self._overlap = levels[len(frames) :], block[-_OVERLAP:]
        first, self._frames = self._frames, self._frames + len(frames)
        return list(map(Frame, range(first, self._frames), frames, speech, self._steady(frames)))

    def _steady(self, frames: Floats) -> list[bool]:
        spectra = np.abs(np.fft.rfft(frames * _TAPER))
        spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-12
        before, self._spectrum = np.concatenate([self._spectrum, spectra[:-1]]), spectra[-1:]
        return list((spectra * before).sum(axis=1) > _STEADY_LIKENESS)
