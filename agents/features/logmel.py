"""Normalised log-mel spectra, as NeMo computes them for the Parakeet models."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from agents.shared.signals import Floats, pack, waveform
from schemas.audio import RATE, Array, Chunk

_FFT = 512
_HOP = 160
_TAPER = np.pad(np.hanning(400), (_FFT - 400) // 2).astype(np.float32)
_PRE_EMPHASIS = 0.97
_LOG_GUARD = 2.0**-24
_DEVIATION_GUARD = 1e-5
_STEP = 1 / 20
"""In standard deviations. It is finer than the int8 activations that follow, and half the size of float16."""


@cache
def _filters(bins: int) -> list[tuple[slice, Floats]]:
    """Slaney's mel filters: triangles of equal area, evenly spaced below 1 kHz and logarithmically above.

    Each is a run of FFT bins and their weights.
    """
    mels_per_neper = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + mels_per_neper * np.log(RATE / 2000), bins + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) / mels_per_neper))
    hertz = np.fft.rfftfreq(_FFT, 1 / RATE)
    filters = []
    for low, centre, high in sliding_window_view(edges, 3):
        run = slice(*np.searchsorted(hertz, [low, high]))
        filters.append((run, np.interp(hertz[run], [low, centre, high], [0, 2 / (high - low), 0]).astype(np.float32)))
    return filters


def power_spectra(samples: Floats) -> Floats:
    """One column for each whole 10 ms of 16 kHz samples."""
    emphasised = np.concatenate([samples[:1], samples[1:] - _PRE_EMPHASIS * samples[:-1]])
    frames = sliding_window_view(np.pad(emphasised, _FFT // 2), _FFT)[::_HOP][: len(samples) // _HOP]
    spectra = np.fft.rfft(frames * _TAPER)
    return np.ascontiguousarray((spectra.real**2 + spectra.imag**2).T, np.float32)


def log_mel(power: Floats, bins: int) -> Floats:
    """[frames, bins], each bin with zero mean and unit variance over the window."""
    # Filter by filter: a matrix product would be mostly zeros, and would wake BLAS's own threads.
    mel = np.log(np.stack([np.einsum("b,bt->t", weights, power[run]) for run, weights in _filters(bins)]) + _LOG_GUARD)
    mel -= mel.mean(axis=1, keepdims=True)
    return np.asarray((mel / (mel.std(axis=1, ddof=1, keepdims=True) + _DEVIATION_GUARD)).T, np.float32)


def parakeet_arrays(chunk: Chunk) -> dict[str, Array]:
    """`mel128` for the transducer, and `mel80` for the CTC model."""
    power = power_spectra(waveform(chunk))
    return {f"mel{bins}": pack(log_mel(power, bins), _STEP) for bins in (128, 80)}
