"""Reads and writes the numbers in recognition's records, for every engine."""

import io
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import numpy as np
import soxr
from numpy.typing import NDArray

from schemas.audio import RATE, Array, Chunk, Features, Heard, Hypothesis, Window
from schemas.errors import BadInputError

Floats = NDArray[np.float32]
Network = Callable[..., list[NDArray[Any]]]
"""A loaded model: it takes its inputs by name, and may be called on several threads at once."""

FULL_SCALE = 32768
_MOST_VALUES = 1_000_000
"""Twice what any window has. A few compressed bytes could otherwise fill the memory."""


def flac(samples: NDArray[np.int16], rate: int) -> bytes:
    import av  # Slow to import, and only the first two stages need it.

    frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
    frame.sample_rate = rate
    with av.open(file := io.BytesIO(), "w", "flac", container_options={"metadata_header_padding": "0"}) as container:
        stream = container.add_stream("flac", rate, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()


def _from_flac(data: bytes) -> bytes:
    import av

    samples = bytearray()
    with av.open(io.BytesIO(data), "r", "flac") as container:
        for frame in container.decode(audio=0):
            samples += frame.to_ndarray().tobytes()
            if len(samples) > 2 * _MOST_VALUES:
                raise BadInputError("the chunk is longer than any window")
    return bytes(samples)


def waveform(chunk: Chunk, rate: int = RATE) -> Floats:
    """The chunk's samples, between -1 and 1, at the given rate."""
    pcm = _from_flac(chunk.samples) if chunk.encoding == "flac" else chunk.samples
    samples = np.frombuffer(pcm, "<i2") * np.float32(1 / FULL_SCALE)
    return np.asarray(samples if rate == chunk.rate else soxr.resample(samples, chunk.rate, rate), np.float32)


def pack(values: Floats, step: float | None = None) -> Array:
    """Store values as float16 or, given a step, as its nearest multiples from -127 to 127, compressed.

    Neighbouring bins of a spectrum are alike, so their differences compress better than they do.
    """
    if step is None:
        return Array(values.shape, values.astype("<f2").tobytes())
    columns = np.rint(values / step).clip(-127, 127).astype(np.int8).T
    deflate = zlib.compressobj(strategy=zlib.Z_RLE)
    data = deflate.compress(np.diff(columns, axis=0, prepend=np.int8(0)).tobytes()) + deflate.flush()
    return Array(values.shape, data, step, deflated=True)


def unpack(array: Array) -> Floats:
    if array.step is None:
        return np.frombuffer(array.data, "<f2").reshape(array.shape).astype(np.float32)
    if not array.deflated:
        return np.frombuffer(array.data, np.int8).reshape(array.shape) * np.float32(array.step)
    differences = np.frombuffer(zlib.decompressobj().decompress(array.data, _MOST_VALUES), np.int8)
    columns = differences.reshape(array.shape[::-1]).cumsum(axis=0, dtype=np.int8)
    return np.ascontiguousarray(columns.T * np.float32(array.step), np.float32)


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
