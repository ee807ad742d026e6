"""Finds whispered speech, which the speech detector misses because it has no pitch.

A whisper is noise that the mouth shapes: it stands above the line's own noise, and its spectrum changes from one sound
to the next. Hiss and breathing keep one spectrum, clicks are too short, and tones and music have a pitch.
"""

import numpy as np
from numpy.typing import NDArray

from agents.chunking.detector import FRAME, Frame
from schemas.audio import RATE

_ENOUGH_SPEECH_FRAMES = 12
_BATCH_FRAMES = 10 * RATE // FRAME

_BAND_EDGES = np.array([300, 600, 900, 1250, 1650, 2100, 2700, 3400]) * FRAME // RATE
_PITCH_PERIODS = slice(RATE // 400, RATE // 70)
_TAPER = np.hanning(FRAME).astype(np.float32)
_FLOOR_PERCENTILE = 10
_LOUD_DB = 4.5
_MOST_PERIODICITY = 0.42
_LAG_FRAMES = 3
"""About the length of one speech sound."""
_SPAN_FRAMES = 25
_LEAST_PAIRS = 7
_LEAST_CHANGE_DB = 3.2
_LEAST_WHISPER_FRAMES = 16
_LEAST_BEFORE_SPEECH_FRAMES = 60
"""More, when the caller goes on to speak aloud: what comes before that is mostly a breath or the handset."""


def _around(values: NDArray[np.generic]) -> NDArray[np.float64]:
    """Each frame's sum over the span that is centred on it."""
    return np.convolve(values.astype(float), np.ones(_SPAN_FRAMES))[_SPAN_FRAMES // 2 :][: len(values)]


def _whispered(frames: list[Frame], least: int) -> NDArray[np.bool_]:
    """For each frame, whether it is part of a whisper. None is, unless `least` frames clearly are."""
    samples = np.stack([frame.samples for frame in frames])
    power = np.abs(np.fft.rfft(samples * _TAPER)) ** 2
    bands = np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1] + 1e-9
    level = 10 * np.log10(bands.sum(axis=1))
    loud = level > np.percentile(level, _FLOOR_PERCENTILE) + _LOUD_DB
    correlation = np.fft.irfft(np.abs(np.fft.rfft(samples - samples.mean(axis=1, keepdims=True), 2 * FRAME)) ** 2)
    unpitched = correlation[:, _PITCH_PERIODS].max(axis=1) < _MOST_PERIODICITY * correlation[:, 0]
    sounding = loud & unpitched
    change = 10 * np.log10(bands / np.roll(bands, _LAG_FRAMES, axis=0)).std(axis=1)
    unbroken = np.all([np.roll(sounding, lag) for lag in range(_LAG_FRAMES + 1)], axis=0)
    pairs = _around(unbroken)
    shaped = (pairs >= _LEAST_PAIRS) & (_around(change * unbroken) > _LEAST_CHANGE_DB * pairs)
    found = loud & (_around(shaped) > 0)
    enough = (shaped & sounding).sum() >= least and 2 * sounding.sum() > loud.sum()
    return np.asarray(found & enough)


class WhisperFinder:
    """Holds a voicemail's frames back, and marks the whispers among them, until the caller plainly speaks aloud."""

    def __init__(self) -> None:
        self._held: list[Frame] = []
        self._sure = 0
        self._whispers = False

    def push(self, frame: Frame) -> list[Frame]:
        self._held.append(frame)
        self._sure += frame.surely_speech
        if self._sure >= _ENOUGH_SPEECH_FRAMES and not self._whispers:
            return self.flush(_LEAST_BEFORE_SPEECH_FRAMES)
        return self.flush() if len(self._held) == _BATCH_FRAMES else []

    def flush(self, least: int = _LEAST_WHISPER_FRAMES) -> list[Frame]:
        frames, self._held = self._held, []
        if len(frames) < least:
            return frames
        found = _whispered(frames, least)
        self._whispers = bool(found.any())
        return [frame._replace(speech=1) if marked else frame for frame, marked in zip(frames, found, strict=True)]
