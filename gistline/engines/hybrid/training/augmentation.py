"""Makes a recording sound like another call: a different voice and pace, room, line noise and codec."""

import av
import numpy as np
import soxr

from agents.decoding.hybrid.phones import Ints
from agents.shared.frames import HOP, TELEPHONE_RATE
from agents.shared.signals import Floats

_SPEEDS = np.linspace(0.85, 1.15, 13)
_NOISE_DECIBELS = (8, 35)
_REVERBERATION_SECONDS = (0.1, 0.5)
_BIT_RATES = (6000, 12_000)
_CODEC_DELAY = 44
_BLOCK = 1 << 14
_CHANCES = {"room": 0.2, "noise": 0.45, "codec": 0.05}


def _filtered(samples: Floats, response: Floats) -> Floats:
    size = -(-(len(samples) + len(response)) // _BLOCK) * _BLOCK  # A size with small factors, for a fast FFT.
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))[: len(samples)].astype(np.float32)


def _in_a_room(samples: Floats, rng: np.random.Generator) -> Floats:
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * TELEPHONE_RATE)
    response = rng.standard_normal(length) * np.logspace(0, -3, length)
    response *= rng.uniform(0.1, 0.8) / np.linalg.norm(response)
    response[0] = 1
    return _filtered(samples, response.astype(np.float32))


def _with_noise(samples: Floats, rng: np.random.Generator) -> Floats:
    """Steady noise of a random colour."""
    bins = _BLOCK // 2 + 1
    colour = np.exp(np.interp(np.linspace(0, 7, bins), np.arange(8), rng.normal(-0.25, 0.7, 8).cumsum()))
    noise = np.fft.irfft(colour * np.exp(2j * np.pi * rng.random(bins)))
    noise *= samples.std() / noise.std() / 10 ** (rng.uniform(*_NOISE_DECIBELS) / 20)
    return samples + np.resize(noise.astype(np.float32), len(samples))


def _through_codec(samples: Floats, rng: np.random.Generator) -> Floats:
    """Opus at a low bit rate is a linear-predictive speech codec, like those of mobile networks."""
    encoder, decoder = av.CodecContext.create("libopus", "w"), av.CodecContext.create("opus", "r")
    encoder.sample_rate, encoder.layout, encoder.format, decoder.layout = TELEPHONE_RATE, "mono", "flt", "mono"
    encoder.bit_rate = int(rng.integers(*_BIT_RATES))
    encoder.options = {"application": "voip", "compression_level": "0"}
    frame = av.AudioFrame.from_ndarray(samples[None] / max(2 * float(np.abs(samples).max()), 1e-9), "flt", "mono")
    frame.sample_rate = TELEPHONE_RATE
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    decoded = np.concatenate([block.to_ndarray()[0] for packet in packets for block in decoder.decode(packet)])
    return decoded[:: decoder.sample_rate // TELEPHONE_RATE][_CODEC_DELAY : _CODEC_DELAY + len(samples)]


def augment(samples: Floats, labels: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """New samples, and a label for each of their frames."""
    speed = float(rng.choice(_SPEEDS))
    samples = soxr.resample(samples, round(TELEPHONE_RATE * speed), TELEPHONE_RATE, "MQ")
    for name, change in (("room", _in_a_room), ("noise", _with_noise), ("codec", _through_codec)):
        if rng.random() < _CHANCES[name]:
            samples = change(samples, rng)
    sources = ((np.arange(len(samples) // HOP) + 0.5) * speed).astype(int)
    return samples, labels.take(sources, mode="clip")
