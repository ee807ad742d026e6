"""Turns a recording, as it was saved, into mono samples at 16 kHz."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, groupby
from pathlib import PurePosixPath

import av
import numpy as np
import soxr
from av.container import InputContainer
from numpy.typing import NDArray

from schemas.errors import BadInputError

Samples = NDArray[np.float32]

SAMPLE_RATE = 16_000
MAX_BYTES = 100_000_000
MAX_SECONDS = 30 * 60 + 5  # A recorder set to stop at 30 minutes runs a little over.
TOO_BIG = f"the file is over the limit of {MAX_BYTES // 1_000_000} MB"
TOO_LONG = f"the recording is over the limit of {MAX_SECONDS // 60} minutes"
_INVERTED_FROM = 1.5  # Two channels that have nothing in common give a ratio of 1.
_RATES = range(4_000, 384_001)
_MOST_PACKETS = MAX_SECONDS * 400  # No codec's packets are shorter than 2.5 ms.
_MOST_SAMPLES = MAX_SECONDS * 2 * 96_000  # Silence compresses so well that a small file could take minutes to decode.

# Only formats that hold their own audio. A playlist or a concat list would make FFmpeg open other files or URLs.
_CONTAINERS = "aac,aiff,amr,asf,au,caf,flac,matroska,mov,mp3,nistsphere,ogg,w64,wav"
# Asterisk's files without a header: extension -> FFmpeg's demuxer, and the sample rate unless the codec fixes it.
HEADERLESS: dict[str, tuple[str, int | None]] = {
    "gsm": ("gsm", 8000),
    "g722": ("g722", None),
    "g729": ("g729", None),
    **dict.fromkeys(["726", "g726", "g726-32"], ("g726le", 8000)),
    **dict.fromkeys(["ulaw", "ul", "mu", "ulw", "pcm"], ("mulaw", 8000)),
    **dict.fromkeys(["alaw", "al", "alw"], ("alaw", 8000)),
    **dict.fromkeys(["sln", "raw"], ("s16le", 8000)),
    **{f"sln{khz}": ("s16le", khz * 1000) for khz in (12, 16, 24, 32, 48, 96, 192)},
    "sln44": ("s16le", 44_100),
}
_MEDIA_TYPES = {"32kadpcm": "726", "basic": "ulaw", "pcmu": "ulaw", "pcma": "alaw"}
_MEDIA_TYPES |= {name: name for name in ("g722", "g729", "gsm")}
_HEADER = re.compile(rb"RIFF|RF64|FORM|#!AMR|ID3[\x02-\x04]|OggS|fLaC|NIST_1A|\.snd|....ftyp", re.DOTALL)


class PcmStream:
    """Converts 16-bit samples as they arrive. The result does not depend on where the bytes were cut."""

    def __init__(self, rate: int) -> None:
        self._resampler = _resampler(rate)
        self._bytes_left = MAX_SECONDS * rate * 2
        self._odd_byte = b""

    def feed(self, data: bytes, last: bool) -> Samples:
        """Audio past the time limit is left out: a call cannot be refused once it is under way."""
        data = data[: self._bytes_left]
        self._bytes_left -= len(data)
        data = self._odd_byte + data
        self._odd_byte = data[len(data) // 2 * 2 :]
        samples = np.frombuffer(data, "<i2", len(data) // 2).astype(np.float32) / 32768
        return np.asarray(self._resampler.resample_chunk(samples, last))


def extension_for(filename: str, media_type: str) -> str:
    """The clue to a format with no header, from what an upload or an attachment says of itself."""
    extension = PurePosixPath(filename).suffix[1:].lower()
    subtype = media_type.lower().partition(";")[0].strip().removeprefix("audio/").removeprefix("x-")
    return extension if extension in HEADERLESS else _MEDIA_TYPES.get(subtype, "")


def probe(data: bytes, extension: str) -> float:
    """Return the length in seconds, or refuse the recording. Counts packets, as headers lie and decoding is slow."""
    seconds = 0.0
    with _open(data, extension) as container:
        codec = container.streams.audio[0].codec_context
        samples_a_second = _checked(codec.sample_rate) * codec.channels
        for number, packet in enumerate(_packets(container)):
            if packet.duration and (unit := packet.time_base):
                seconds += packet.duration * unit.numerator / unit.denominator
            if seconds > MAX_SECONDS or number > _MOST_PACKETS:
                raise BadInputError(TOO_LONG)
            if seconds * samples_a_second > _MOST_SAMPLES:
                raise BadInputError("the recording holds more samples than 30 minutes of stereo at 96 kHz")
    return seconds


def decode(data: bytes, extension: str) -> Iterator[Samples]:
    """Yield the recording in blocks of a few seconds. Of a damaged or cut-off file, what decodes is kept."""
    with _open(data, extension) as container:
        # Recordings that were joined end to end may differ in form.
        forms = groupby(
            _frames(container), lambda f: (f.sample_rate, f.layout.nb_channels, f.layout.name, f.format.name)
        )
        for (rate, channels, *_), frames in forms:
            resampler = _resampler(rate)
            to_floats = av.AudioResampler("fltp", "mono" if channels == 1 else "stereo", rate, frame_size=rate * 4)
            for frame in chain(frames, [None]):
                for block in to_floats.resample(frame):
                    yield resampler.resample_chunk(_mono(np.nan_to_num(block.to_ndarray()).clip(-2, 2)))
            yield resampler.resample_chunk(np.zeros(0, np.float32), True)


def _mono(channels: Samples) -> Samples:
    """Where one channel is the other upside down, as after a wiring fault, their sum would be silence."""
    left, right = channels[0], channels[-1]
    total, difference = (left + right) / 2, (left - right) / 2
    return np.asarray(difference if difference.std() > _INVERTED_FROM * total.std() else total)


def _frames(container: InputContainer) -> Iterator[av.AudioFrame]:
    seconds, damaged = 0.0, False
    for packet in _packets(container):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            frames, damaged = [], True
        for frame in frames:
            if (seconds := seconds + frame.samples / _checked(frame.sample_rate)) > MAX_SECONDS:
                raise BadInputError(TOO_LONG)
            yield frame
    if damaged and not seconds:
        raise BadInputError("the audio is damaged: none of it decodes")


def _resampler(rate: int) -> soxr.ResampleStream:
    return soxr.ResampleStream(_checked(rate), SAMPLE_RATE, 1, dtype="float32")


def _checked(rate: int) -> int:
    if rate not in _RATES:
        raise BadInputError(f"a sample rate of {rate} Hz is outside {_RATES[0]} to {_RATES[-1]}")
    return rate


@contextmanager
def _open(data: bytes, extension: str) -> Iterator[InputContainer]:
    if not data:
        raise BadInputError("the file is empty")
    if len(data) > MAX_BYTES:
        raise BadInputError(TOO_BIG)
    demuxer, options = None, {"format_whitelist": _CONTAINERS}
    if extension.lower() in HEADERLESS and not _HEADER.match(data):
        demuxer, rate = HEADERLESS[extension.lower()]
        options = {"sample_rate": str(rate)} if rate else {}
    elif _outgrew_its_header(data):
        options["ignore_length"] = "1"
    try:
        container = av.open(
            io.BytesIO(data),
            "r",
            format=demuxer,
            container_options={**options, "protocol_whitelist": "none"},
        )
    except (av.FFmpegError, OSError, ValueError):
        raise BadInputError("the file is not audio in a known format, or its header is damaged") from None
    with container:
        if not container.streams.audio or container.streams.audio[0].codec_context is None:
            raise BadInputError("the file holds no audio in a known codec")
        yield container


def _outgrew_its_header(data: bytes) -> bool:
    """A recorder that was killed leaves the length that it last wrote. A tag or padding after the end is no audio."""
    end = int.from_bytes(data[4:8], "little") + 8
    return data.startswith(b"RIFF") and len(data) > end + 1024 and not data.startswith((b"ID3", b"id3 ", b"LIST"), end)


def _packets(container: InputContainer) -> Iterator["av.Packet[av.AudioStream]"]:
    with suppress(av.FFmpegError):  # The file was cut off.
        yield from container.demux(container.streams.audio[0])
