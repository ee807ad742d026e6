"""What PLP and MSG share: power spectra of 32 ms frames every 16 ms, in the telephone band, and the Bark scale."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from agents.shared.frames import HOP, TELEPHONE_RATE
from agents.shared.signals import Floats

Doubles = NDArray[np.float64]

_FRAME = 256
_TAPER = np.hamming(_FRAME).astype(np.float32)
_FLOOR = 1e-4
"""White noise about 60 dB below the speech, so that digital silence has a spectrum too."""


def bark(hertz: Doubles) -> Doubles:
    return 6 * np.arcsinh(hertz / 600)


BIN_BARKS = bark(np.fft.rfftfreq(_FRAME, 1 / TELEPHONE_RATE).astype(np.float64))


def power_spectra(samples: Floats) -> Floats:
    """[frames, bins] for 8 kHz samples, whatever their level. Frame n is centred on the nth whole 16 ms."""
    centred = samples - samples.mean()
    padded = np.pad(centred / max(float(centred.std()), 1e-9), (HOP // 2, _FRAME))
    spectra = np.fft.rfft(sliding_window_view(padded, _FRAME)[::HOP][: len(samples) // HOP] * _TAPER)
    return np.asarray(spectra.real**2 + spectra.imag**2 + _FLOOR, np.float32)


def band_powers(power: Floats, filters: Doubles) -> Doubles:
    """[frames, bands], given each band's weight on each bin. A matrix product would wake BLAS's own threads."""
    return np.asarray(np.einsum("tb,fb->tf", power, filters.astype(np.float32)), np.float64)
