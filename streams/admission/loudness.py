"""Tells whether two recordings are the same one, whatever their codec, rate or gain.

Each is reduced to its loudness over time, at one byte for 20 ms, from which no words can be had. Two callers, or one
caller saying the same again, never keep that in step for a whole message.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.chunking.audio import SAMPLE_RATE, Samples, decode
from schemas.errors import BadInputError

STEPS_A_SECOND = 50
_STEP = SAMPLE_RATE // STEPS_A_SECOND
_SMOOTHING = np.hanning(7)
"""About 60 ms wide, so that it does not matter where in a step a recording begins."""
_QUIETEST_DB, _LEVELS_A_DB = -100, 2.5
_SILENT_DB = -50
_SLACK_STEPS = STEPS_A_SECOND
"""Encoders pad a recording, and a PBX may trim it."""
_LONGEST_GREETING_STEPS = 120 * STEPS_A_SECOND
_DRIFT_STEPS = 3
"""Asterisk joins a comment to a message at a slightly different place in each format, and a call may drop a frame."""
_QUIET = 0.6
"""A level under this share of the mean is line noise."""
_MOST_DIFFERENCE = 0.2
"""In any half second. GSM, AMR, Opus and MP3 at their lowest rates stay under 0.17, and other speech is over 0.3."""
_NOISE_ALLOWANCE = 0.5
"""Added to every level, as a share of the mean, so that what a codec makes of a pause weighs little."""

Levels = NDArray[np.float64]


class Meter:
    """Measures samples at 16 kHz as they come."""

    def __init__(self) -> None:
        self._rest: Samples = np.zeros(0, np.float32)

    def feed(self, samples: Samples) -> bytes:
        samples = np.concatenate([self._rest, samples])
        whole, self._rest = np.split(samples, [len(samples) // _STEP * _STEP])
        decibels = 10 * np.log10(whole.reshape(-1, _STEP).var(axis=1) + 1e-12)
        return bytes(np.rint((decibels - _QUIETEST_DB) * _LEVELS_A_DB).clip(0, 255).astype(np.uint8))


def loudness_of(data: bytes, extension: str) -> bytes:
    """As far as the recording decodes."""
    meter, loudness = Meter(), bytearray()
    with suppress(BadInputError):
        for samples in decode(data, extension):
            loudness += meter.feed(samples)
    return bytes(loudness)


def same_recording(one: bytes, other: bytes) -> bool:
    if not (one and other) or abs(len(one) - len(other)) > _SLACK_STEPS:
        return False
    if max(one + other) < (_SILENT_DB - _QUIETEST_DB) * _LEVELS_A_DB:
        return True
    return _agree(*_aligned(one, other, _SLACK_STEPS))


def same_speech(call: bytes, recording: bytes) -> bool:
    """Whether they agree where they overlap, and both are quiet elsewhere: a call also has the greeting's time."""
    overlap = _overlap(call, recording)
    return bool(overlap and overlap.all_of_call and overlap.all_of_recording)


def is_part_of(call: bytes, recording: bytes) -> bool:
    """Whether the recording has all that was said in the call, which may have been cut off."""
    overlap = _overlap(call, recording)
    return bool(overlap and overlap.all_of_call)


class _Overlap(NamedTuple):
    all_of_call: bool
    all_of_recording: bool


def _overlap(call: bytes, recording: bytes) -> _Overlap | None:
    """None unless they have a stretch in common."""
    if not (call and recording):
        return None
    ours, theirs = _aligned(call, recording, _LONGEST_GREETING_STEPS)
    both = (ours > 0) & (theirs > 0)
    inner = np.flatnonzero(both)[len(_SMOOTHING) : -len(_SMOOTHING)]  # Smoothing fades each in and out.
    if len(inner) < STEPS_A_SECOND or not _agree(ours[inner], theirs[inner]):
        return None
    return _Overlap(*(levels[~both].max(initial=0) < _QUIET * levels[both].mean() for levels in (ours, theirs)))


def _aligned(one: bytes, other: bytes, slack: int) -> tuple[Levels, Levels]:
    """Their levels, with zeros around them, shifted to where they fit best. Either may begin `slack` steps sooner."""
    first, second = _levels(one), _levels(other)
    size = len(first) + len(second) + 2 * slack
    first = np.pad(first, (slack, size - slack - len(first)))
    # Rises and falls are compared, not levels: the loudest stretch of a long recording would fit anything best.
    changes, pattern = np.diff(first, prepend=0), np.diff(second, prepend=0)
    fit = np.fft.irfft(np.fft.rfft(changes) * np.fft.rfft(pattern, size).conj(), size)
    start = int(fit[: 2 * slack + 1].argmax())
    return first, np.pad(second, (start, size - start - len(second)))


def _levels(loudness: bytes) -> Levels:
    """The root of the amplitude, which weighs soft and loud syllables more alike."""
    power = 10 ** ((np.frombuffer(loudness, np.uint8) / _LEVELS_A_DB + _QUIETEST_DB) / 10)
    return np.asarray(np.convolve(power, _SMOOTHING) ** 0.25, np.float64)


def _agree(one: Levels, other: Levels) -> bool:
    """They must agree everywhere: two calls from one machine may differ only in a name or a number."""
    return _difference(one, other) < _MOST_DIFFERENCE


def _difference(one: Levels, other: Levels) -> float:
    """That of the half second in which they differ most, each at the shift that suits it best."""
    one, other, half_second = one / one[one > 0].mean(), other / other[other > 0].mean(), np.ones(STEPS_A_SECOND // 2)
    shares = [
        np.convolve(np.abs(one - shifted), half_second)
        / np.convolve(np.maximum(one, shifted) + _NOISE_ALLOWANCE, half_second)
        for shifted in (np.roll(other, steps) for steps in range(-_DRIFT_STEPS, _DRIFT_STEPS + 1))
    ]
    return float(np.min(shares, axis=0).max())
