"""Voicemails for benchmarks, made from the examples so that no other data is needed."""

import functools
import wave
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import orjson
import soxr

from agents.chunking.audio import SAMPLE_RATE, Samples, decode

EXAMPLES = Path(__file__).parents[1] / "examples"
RATE = 8000


@functools.cache
def example(name: str) -> Samples:
    """An example's samples at 8 kHz."""
    samples = np.concatenate(list(decode((EXAMPLES / f"{name}.wav").read_bytes(), "wav")))
    return soxr.resample(samples, SAMPLE_RATE, RATE)


def speech(seconds: float, start: float = 0) -> Samples:
    """Any length of dense speech: the examples end to end, round and round."""
    joined = np.concatenate([example(name) for name in ("boiler", "school", "lunch")])
    return np.resize(np.roll(joined, -int(start * RATE)), int(seconds * RATE))


def write_wav(path: Path, samples: Samples) -> Path:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples.clip(-1, 1) * 32767).astype("<i2").tobytes())
    return path


def recipient(number: int) -> str:
    """A different subscriber for each number, under a country code that is not in use."""
    return f"+999{number:09}"


def write_manifest(path: Path, recordings: Iterable[tuple[int, Path]], to: str = "") -> Path:
    """Each numbered recording goes to a subscriber of its own, unless `to` names one for all."""
    rows = [{"id": str(n), "audio": str(audio), "to": to or recipient(n)} for n, audio in recordings]
    path.write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))
    return path
