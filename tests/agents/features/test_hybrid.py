"""PLP and MSG, against SciPy and against what their papers say of them."""

import numpy as np
import pytest
from scipy.linalg import solve_toeplitz
from scipy.signal import lfilter, stft

from agents.features.hybrid.agent import HybridFeaturesAgent, measure
from agents.features.hybrid.msg import control_gain, msg
from agents.features.hybrid.plp import cepstra, plp, predictors
from agents.features.hybrid.spectra import bark, power_spectra
from agents.shared.signals import unpack
from schemas.audio import Chunk, End, Window
from tests.support.samples import voicemail

SECONDS = np.arange(4 * 8000) / 8000
NOISE = np.random.default_rng(0).standard_normal(len(SECONDS)).astype(np.float32)


def test_frames_are_32_ms_every_16_ms():
    normal = (NOISE - NOISE.mean()) / NOISE.std()
    taper = np.hamming(256)
    theirs = np.abs(stft(normal[64:], window=taper, nperseg=256, noverlap=128, boundary=None)[2].T * taper.sum()) ** 2
    assert measure(NOISE).shape == (250, 13 + 28)
    np.testing.assert_allclose(power_spectra(NOISE)[1:200], theirs[:199], rtol=1e-3, atol=1e-2)


def test_all_pole_model_and_its_cepstrum_match_direct_solutions():
    spectrum = np.random.default_rng(1).uniform(0.2, 5, 17)
    lags = np.fft.irfft(spectrum)[:13]
    found = predictors(lags[:, None])
    np.testing.assert_allclose(found[:, 0], -solve_toeplitz(lags[:-1], lags[1:]))
    log_spectrum = -2 * np.log(np.abs(np.fft.rfft([1, *found[:, 0]], 4096)))
    np.testing.assert_allclose(cepstra(found)[:, 0], np.fft.irfft(log_spectrum)[1:13], atol=1e-9)


@pytest.mark.parametrize("hertz", [500, 1000, 2000])
def test_plp_spectrum_peaks_at_a_resonance(hertz):
    resonant = lfilter([1], [1, -2 * 0.99 * np.cos(2 * np.pi * hertz / 8000), 0.99**2], NOISE).astype(np.float32)
    spectrum = np.fft.rfft([0, *plp(power_spectra(resonant)).mean(axis=0)[:12]], 512).real
    assert spectrum.argmax() / 256 * bark(4000) == pytest.approx(bark(hertz), abs=0.6)


def test_louder_frames_differ_only_in_log_energy():
    power = power_spectra(NOISE)
    np.testing.assert_allclose(plp(100 * power) - plp(power), [[0] * 12 + [np.log(100)]] * 250, atol=1e-4)


@pytest.mark.parametrize(("hertz", "slow", "fast"), [(3, True, False), (12, False, True), (26, False, False)])
def test_each_msg_bank_passes_its_own_modulations(hertz, slow, fast):
    frames = np.arange(500) * 0.016
    depth = np.where(frames < 4, 0.05 * np.sin(2 * np.pi * hertz * frames), 0.05 * np.sin(2 * np.pi * frames))
    reference = 0.05 * np.sin(2 * np.pi * 8 * frames)  # Both banks pass half of this.
    features = msg(np.outer((1 + depth + reference) ** 2, np.ones(129)).astype(np.float32))[30:230]
    for column, passes in ((7, slow), (21, fast)):
        strength, known = (
            abs(features[:, column] @ (np.hanning(200) * np.exp(2j * np.pi * f * frames[:200]))) for f in (hertz, 8)
        )
        assert strength > known if passes else strength < known / 2


def test_gain_control_stresses_an_onset_then_settles_at_the_square_root():
    result = control_gain(np.repeat([1.0, 100.0], 200)[:, None], 0.16)[:, 0]
    assert result[[199, 399]] == pytest.approx([1, 10], rel=1e-3)
    assert result[200] > 25


@pytest.mark.parametrize("samples", [np.zeros(512), np.ones(256), NOISE[:256]])
def test_silence_and_the_shortest_window_give_finite_features(samples):
    assert np.isfinite(measure(samples.astype(np.float32))).all()


def features_of(lane):
    """What each of two unlike windows and the end record release."""
    message, session = voicemail(lane=lane), HybridFeaturesAgent().open(voicemail(lane=lane))
    released = []
    for index, samples in enumerate([NOISE, lfilter([0.3], [1, -0.9], NOISE)]):
        window = Window(index * 64000, (index + 1) * 64000)
        pcm = (samples * 3000).astype("<i2").tobytes()
        chunk = Chunk(voicemail=message, index=index, window=window, spans=[window], samples=pcm, rate=8000)
        released.append(list(session.feed(chunk)))
    return [*released, list(session.feed(End(voicemail=message, index=2, windows=[], duration=8)))]


def test_stored_message_is_normalised_as_a_whole():
    first, second, last = features_of("short")
    assert (first, second, [piece.index for piece in last]) == ([], [], [0, 1, 2])
    for name, width in (("plp", 13), ("msg", 28)):
        frames = np.vstack([unpack(piece.arrays[name]) for piece in last[:2]])
        np.testing.assert_allclose([frames.mean(axis=0), frames.std(axis=0)], [[0] * width, [1] * width], atol=0.01)
    assert abs(unpack(last[0].arrays["plp"])[:, 0].mean()) > 0.9


def test_live_call_is_normalised_by_what_has_been_heard():
    (first,), (second,), _ = features_of("live")
    assert np.abs(unpack(first.arrays["plp"]).mean(axis=0)).max() < 0.01
    assert second.arrays == features_of("short")[2][1].arrays
