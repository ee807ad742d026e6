"""Perceptual linear prediction (Hermansky, 1990): the cepstrum of an all-pole fit to the spectrum as it is heard."""

import numpy as np

from agents.features.hybrid.spectra import BIN_BARKS, Doubles, band_powers
from agents.shared.signals import Floats

ORDER = 12
_CENTRES = np.linspace(0, BIN_BARKS[-1], 17)[1:-1]
"""In Bark. The bands at 0 and 4 kHz are half missing, so they copy their neighbours."""


def _filters() -> Doubles:
    """Critical-band masking curves, each scaled by the ear's sensitivity at its centre."""
    offset = BIN_BARKS - _CENTRES[:, None]
    masking = 10 ** np.minimum(0, np.minimum(offset + 0.5, -2.5 * (offset - 0.5))) * ((offset > -2.5) & (offset < 1.3))
    squared = (2 * np.pi * 600 * np.sinh(_CENTRES / 6)) ** 2
    sensitivity = (squared + 56.8e6) * squared**2 / ((squared + 6.3e6) ** 2 * (squared + 0.38e9))
    return np.asarray(masking * sensitivity[:, None])


_FILTERS = _filters()


def predictors(autocorrelation: Doubles) -> Doubles:
    """Levinson's recursion on [lags, frames]. Gives a[1:] of each frame's all-pole model 1 / (1 + sum a[k] z^-k)."""
    found = np.zeros_like(autocorrelation[1:])
    error = autocorrelation[0].copy()
    for known in range(len(found)):
        reflection = -(autocorrelation[known + 1] + (found[:known] * autocorrelation[known:0:-1]).sum(axis=0)) / error
        found[:known] += reflection * found[:known][::-1]
        found[known] = reflection
        error *= 1 - reflection**2
    return found


def cepstra(predictor: Doubles) -> Doubles:
    """c[1:] of the all-pole models, as [order, frames]."""
    found = -predictor
    for known in range(1, len(found)):
        shares = np.arange(1, known + 1)[:, None] / (known + 1)
        found[known] -= (shares * found[:known] * predictor[:known][::-1]).sum(axis=0)
    return found


def plp(power: Floats) -> Floats:
    """[frames, 13]: twelve cepstral coefficients, then the log energy."""
    loudness = np.pad(np.cbrt(band_powers(power, _FILTERS)), ((0, 0), (1, 1)), "edge")
    autocorrelation = np.ascontiguousarray(np.fft.irfft(loudness)[:, : ORDER + 1].T)
    return np.column_stack([*cepstra(predictors(autocorrelation)), np.log(power.sum(axis=1))]).astype(np.float32)
