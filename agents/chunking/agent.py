"""The chunking stage: from a voicemail's bytes to windows of speech, and an end record that lists them."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import soxr
from numpy.typing import NDArray

from agents.agent import Session, Stateful
from agents.chunking.audio import PcmStream, decode
from agents.chunking.detector import FRAME, Detector, Frame, Silero
from agents.chunking.whisper import WhisperFinder
from agents.chunking.windows import LONGEST_WIDEBAND, Cut, Windows, is_wideband
from agents.shared.signals import FULL_SCALE, Floats, flac
from schemas.audio import RATE, Audio, Chunk, End, Window
from schemas.record import Record
from schemas.voicemail import Voicemail

_LIVE_BLOCK_FRAMES = 4
_STORED_BLOCK_FRAMES = 128
_LEAST_PEAK = 0.25
_TELEPHONE_STEP = 4
"""Telephone speech is rounded to 14 bits, the finest that G.711 has. FLAC spends nothing on the other two."""


def _spans(frames: list[Frame], length: int) -> list[Window]:
    spans: list[Window] = []
    for frame in frames:
        start = frame.number * FRAME
        end = min(start + FRAME, length)
        spans.append(Window(spans.pop().start if spans and spans[-1].end == start else start, end))
    return spans


def _pcm(samples: Floats, step: int) -> NDArray[np.int16]:
    """Scale a window so that 16 bits neither clip it nor drown faint speech in rounding."""
    peak = max(float(np.abs(samples).max()), 1e-6)
    gain = min(max(peak, _LEAST_PEAK), 1) / peak
    return np.asarray(np.rint(samples * (gain * (FULL_SCALE // step - 1))) * step, np.int16)


class _Chunker(Session[Audio]):
    def __init__(self, voicemail: Voicemail, detector: Silero) -> None:
        live = voicemail.lane == "live"
        self._voicemail = voicemail
        self._detector = Detector(detector, _LIVE_BLOCK_FRAMES if live else _STORED_BLOCK_FRAMES)
        self._whispers = WhisperFinder()
        self._cutter = Windows(live=live)
        self._file = bytearray()
        self._extension = ""
        self._stream: PcmStream | None = None
        self._windows: list[Window] = []
        self._length = 0
        self._speech_frames = 0
        self._hung_up = False

    def feed(self, piece: Audio) -> Iterator[Record]:
        if piece.encoding == "file":
            self._file += piece.data
            self._extension = piece.extension
        else:
            self._stream = self._stream or PcmStream(piece.rate)
            yield from self._hear(self._stream.feed(piece.data, False))
        if piece.last:
            yield from self._finish(cut_short=False)

    def expire(self) -> Iterator[Record]:
        return self._finish(cut_short=True)

    def _finish(self, *, cut_short: bool) -> Iterator[Record]:
        self._hung_up = self._stream is not None and self._voicemail.lane == "live"
        rest = [self._stream.feed(b"", True)] if self._stream else decode(bytes(self._file), self._extension)
        for samples in rest:
            yield from self._hear(samples)
        yield from self._cut(self._with_whispers(self._detector.finish()))
        yield from self._cut(self._whispers.flush())
        yield from map(self._chunk, self._cutter.finish())
        yield End(
            voicemail=self._voicemail,
            index=len(self._windows),
            windows=self._windows,
            duration=self._length / RATE,
            speech=self._speech_frames * FRAME / RATE,
            cut_short=cut_short,
        )

    def _hear(self, samples: Floats) -> Iterator[Chunk]:
        self._length += len(samples)
        return self._cut(self._with_whispers(self._detector.feed(samples)))

    def _with_whispers(self, frames: Iterable[Frame]) -> Iterator[Frame]:
        return chain.from_iterable(map(self._whispers.push, frames))

    def _cut(self, frames: Iterable[Frame]) -> Iterator[Chunk]:
        for frame in frames:
            self._speech_frames += frame.surely_speech
            yield from map(self._chunk, self._cutter.push(frame))

    def _chunk(self, cut: Cut) -> Chunk:
        frames = cut.context + cut.frames
        spans = _spans(frames, self._length)
        samples = np.concatenate([frame.samples for frame in frames])
        if len(frames) <= LONGEST_WIDEBAND and is_wideband(frames):
            rate, pcm = RATE, _pcm(samples, 1)
        else:
            rate, pcm = RATE // 2, _pcm(soxr.resample(samples, RATE, RATE // 2), _TELEPHONE_STEP)
        self._windows.append(Window(cut.frames[0].number * FRAME, spans[-1].end))
        return Chunk(
            voicemail=self._voicemail,
            index=len(self._windows) - 1,
            window=self._windows[-1],
            spans=spans,
            samples=flac(pcm, rate),
            encoding="flac",
            rate=rate,
            closing=self._hung_up,
        )


class ChunkingAgent(Stateful[Audio]):
    """Windows depend on the audio and the lane alone, never on how the audio was cut into pieces."""

    def __init__(self, detector: Silero) -> None:
        self._detector = detector

    def open(self, voicemail: Voicemail) -> Session[Audio]:
        return _Chunker(voicemail, self._detector)
