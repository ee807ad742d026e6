"""Normalised log-mel spectra, as NeMo computes them for the Parakeet models."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from agents.shared.mel import FFT, apply_filters, filters, normalised_log
from agents.shared.signals import Floats, pack, waveform
from schemas.audio import Array, Chunk

_HOP = 160
_TAPER = np.pad(np.hanning(400), (FFT - 400) // 2).astype(np.float32)
_PRE_EMPHASIS = 0.97
_STEP = 1 / 20
"""In standard deviations. It is finer than the int8 activations that follow, and half the size of float16."""


def power_spectra(samples: Floats) -> Floats:
    """One column for each whole 10 ms of 16 kHz samples."""
    emphasised = np.concatenate([samples[:1], samples[1:] - _PRE_EMPHASIS * samples[:-1]])
    frames = sliding_window_view(np.pad(emphasised, FFT // 2), FFT)[::_HOP][: len(samples) // _HOP]
    spectra = np.fft.rfft(frames * _TAPER)
    return np.ascontiguousarray((spectra.real**2 + spectra.imag**2).T, np.float32)


def log_mel(power: Floats, bins: int) -> tuple[Floats, Floats]:
    """[frames, bins], each bin with zero mean and unit variance over the window, and the means and scales."""
    return normalised_log(apply_filters(filters(bins), power))


def parakeet_arrays(chunk: Chunk) -> dict[str, Array]:
    """The transducer's `mel128`, and what the decoder needs to make the CTC model's 80 bins from it."""
    mel, mean_and_scale = log_mel(power_spectra(waveform(chunk)), 128)
    return {"mel128": pack(mel, _STEP), "mean_and_scale": pack(mean_and_scale)}
