"""Mel filters and their normalisation, which the features stage applies and the decoder converts between."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agents.shared.signals import Floats
from schemas.audio import RATE

FFT = 512
_LOG_GUARD = 2.0**-24
_DEVIATION_GUARD = 1e-5

Filters = list[tuple[slice, Floats]]
"""Each is a run of input bins and their weights."""


def _edges(bins: int) -> NDArray[np.float64]:
    mels_per_neper = 27 / np.log(6.4)
    mels = np.linspace(0, 15 + mels_per_neper * np.log(RATE / 2000), bins + 2)
    return np.asarray(np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) / mels_per_neper)))


@cache
def filters(bins: int) -> Filters:
    """Slaney's mel filters: triangles of equal area, evenly spaced below 1 kHz and logarithmically above."""
    hertz = np.fft.rfftfreq(FFT, 1 / RATE)
    triangles = []
    for low, centre, high in sliding_window_view(_edges(bins), 3):
        run = slice(*np.searchsorted(hertz, [low, high]))
        triangles.append((run, np.interp(hertz[run], [low, centre, high], [0, 2 / (high - low), 0]).astype(np.float32)))
    return triangles


@cache
def _merging_filters(bins: int, fewer: int) -> Filters:
    """Each of `fewer` wide filters as the sum of the narrow ones under it that comes closest to its shape."""
    narrow, wide = (apply_filters(filters(count), np.eye(FFT // 2 + 1, dtype=np.float32)) for count in (bins, fewer))
    centres, merging = _edges(bins)[1:-1], []
    for shape, (low, _, high) in zip(wide, sliding_window_view(_edges(fewer), 3), strict=True):
        run = slice(*np.searchsorted(centres, [low, high]))
        # A negative weight would fit a little better, but could give a negative power.
        merging.append((run, np.linalg.lstsq(narrow[run].T, shape, rcond=None)[0].clip(0)))
    return merging


def apply_filters(bank: Filters, power: Floats) -> Floats:
    """Filter by filter: a matrix product would be mostly zeros, and would wake BLAS's own threads."""
    return np.stack([np.einsum("b,bt->t", weights, power[run]) for run, weights in bank])


def normalised_log(mel: Floats) -> tuple[Floats, Floats]:
    """From power [bins, frames] to [frames, bins] with zero mean and unit variance, and each bin's mean and scale.

    The means are counted from the guard's logarithm, so that those of empty bins keep their precision in float16.
    """
    logs = np.log1p(mel / _LOG_GUARD)
    mean = logs.mean(axis=1)
    logs -= mean[:, None]
    scale = logs.std(axis=1, ddof=1) + _DEVIATION_GUARD
    return np.asarray(logs.T / scale, np.float32), np.stack([mean, scale])


def with_fewer_bins(normalised: Floats, mean_and_scale: Floats, fewer: int) -> Floats:
    """What `normalised_log` would have given for fewer, wider filters."""
    mean, scale = mean_and_scale
    power = np.expm1(normalised * scale + mean).clip(0).T * _LOG_GUARD
    return normalised_log(apply_filters(_merging_filters(len(power), fewer), power))[0]
