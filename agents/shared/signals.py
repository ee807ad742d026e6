"""Reads and writes the numbers in recognition's records, for every engine."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
import soxr
from numpy.typing import NDArray

from schemas.audio import RATE, Array, Chunk, Features, Heard, Hypothesis, Window

Floats = NDArray[np.float32]
Network = Callable[..., list[NDArray[Any]]]
"""A loaded model: it takes its inputs by name, and may be called on several threads at once."""

FULL_SCALE = 32768


def waveform(chunk: Chunk, rate: int = RATE) -> Floats:
    """The chunk's samples, between -1 and 1, at the given rate."""
    samples = np.frombuffer(chunk.samples, "<i2") * np.float32(1 / FULL_SCALE)
    return np.asarray(samples if rate == chunk.rate else soxr.resample(samples, chunk.rate, rate), np.float32)


def pack(values: Floats, step: float | None = None) -> Array:
    """Store values as float16 or, given a step, as its nearest multiples from -127 to 127, in half the space."""
    stored = values.astype("<f2") if step is None else np.rint(values / step).clip(-127, 127).astype(np.int8)
    return Array(values.shape, stored.tobytes(), step)


def unpack(array: Array) -> Floats:
    if array.step is None:
        return np.frombuffer(array.data, "<f2").reshape(array.shape).astype(np.float32)
    return np.frombuffer(array.data, np.int8).reshape(array.shape) * np.float32(array.step)


def _recording_time(spans: Sequence[Window], seconds: float, *, is_end: bool) -> float:
    """Undo the cutting of pauses. A time on a joint starts a word after the pause, but ends one before it."""
    offset = round(seconds * RATE)
    for span in spans:
        length = span.end - span.start
        if offset < length + is_end:
            return (span.start + offset) / RATE
        offset -= length
    return spans[-1].end / RATE


def hypothesis(features: Features, words: Sequence[Heard]) -> Hypothesis:
    """Make a window's hypothesis from words whose times are seconds into its features."""
    placed = [
        msgspec.structs.replace(
            word,
            start=_recording_time(features.spans, word.start, is_end=False),
            end=_recording_time(features.spans, word.end, is_end=word.end > word.start),
        )
        for word in words
    ]
    return Hypothesis(
        voicemail=features.voicemail,
        index=features.index,
        window=features.window,
        context_start=features.spans[0].start,
        words=placed,
    )
