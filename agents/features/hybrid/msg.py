"""The modulation-filtered spectrogram (Kingsbury, Morgan and Greenberg, 1998).

The amplitude in each of 14 critical bands is filtered over time, once for changes up to 8 Hz and once for those from
8 to 16 Hz. Two automatic gain controls in a row then stress what has just changed.
"""

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from agents.features.hybrid.spectra import BIN_BARKS, Doubles, band_powers
from agents.shared.frames import FRAME_SECONDS
from agents.shared.signals import Floats

_CENTRES, _SPACING = np.linspace(2, 14.6, 14, retstep=True)  # In Bark: 200 Hz to 3.4 kHz.
_FILTERS = np.maximum(0, 1 - np.abs(BIN_BARKS - _CENTRES[:, None]) / _SPACING)
_REACH = 7


def _low_pass(hertz: float) -> Doubles:
    taps = np.sinc(2 * hertz * FRAME_SECONDS * np.arange(-_REACH, _REACH + 1)) * np.kaiser(2 * _REACH + 1, 3)
    return np.asarray(taps / taps.sum())


_BANKS = ((_low_pass(8), (0.16, 0.32)), (_low_pass(16) - _low_pass(8), (0.16, 0.64)))
"""Each modulation filter, with the time constants of its gain controls in seconds."""


@njit(cache=True, nogil=True)
def control_gain(signal: Doubles, seconds: float) -> Doubles:
    """Divide each column by a running mean of the size of the result. A steady input comes out as its square root."""
    kept = np.exp(-FRAME_SECONDS / seconds)
    result = np.empty_like(signal)
    for band in range(signal.shape[1]):
        level = np.sqrt(np.abs(signal[:, band]).mean())
        for frame in range(len(signal)):
            # The new level depends on the result, which depends on the new level: a quadratic.
            past, value = kept * level, signal[frame, band]
            level = max((past + np.sqrt(past * past + 4 * (1 - kept) * abs(value))) / 2, 1e-9)
            result[frame, band] = value / level
    return result


def msg(power: Floats) -> Floats:
    """[frames, 28]: the slow bank's bands from low to high, then the fast bank's."""
    amplitudes = np.pad(np.sqrt(band_powers(power, _FILTERS)), ((_REACH, _REACH), (0, 0)), "edge")
    around = sliding_window_view(amplitudes, 2 * _REACH + 1, axis=0)
    banks = [
        control_gain(control_gain(np.einsum("tbk,k->tb", around, taps, order="C"), first), second)
        for taps, (first, second) in _BANKS
    ]
    return np.hstack(banks).astype(np.float32)
