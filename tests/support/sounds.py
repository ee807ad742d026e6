"""One short voicemail, in the forms that tests need."""

import functools
import io
import subprocess
import wave

import av
import numpy as np

from benchmarks.recordings import EXAMPLES, example
from tests.support.needs import need

LUNCH = (EXAMPLES / "lunch.wav").read_bytes()


@functools.cache
def pcm(name="lunch"):
    """16-bit samples at 8 kHz."""
    return (example(name).clip(-1, 1) * 32767).astype("<i2").tobytes()


def wav(samples, rate=8000):
    with wave.open(buffer := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples)
    return buffer.getvalue()


def by_sox(folder, *options, effects=()):
    command = [need("sox"), "-R", EXAMPLES / "lunch.wav", *options, folder / "out", *effects]
    subprocess.run(command, check=True, capture_output=True)
    return (folder / "out").read_bytes()


def by_ffmpeg(container, codec, rate, samples=None, **options):
    """For what SoX cannot write."""
    frame = av.AudioFrame.from_ndarray(np.frombuffer(samples or pcm(), "<i2")[None], "s16", "mono")
    frame.sample_rate = 8000
    with av.open(buffer := io.BytesIO(), "w", format=container) as file:
        stream = file.add_stream(codec, rate, options, layout="mono")
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()
