import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from agents.features.logmel import log_mel, parakeet_arrays, power_spectra
from agents.shared.mel import with_fewer_bins
from agents.shared.signals import FULL_SCALE, flac, pack, unpack, waveform
from schemas.audio import RATE, Chunk, Window
from schemas.errors import BadInputError
from tests.support.recognition import example, hiss
from tests.support.samples import voicemail


def chunk_of(samples):
    data = flac(samples, RATE)
    return Chunk(voicemail=voicemail(), index=0, window=Window(0, 1), spans=[], samples=data, encoding="flac")


@given(arrays(np.int8, array_shapes(min_dims=2, max_dims=2), elements=st.integers(-127, 127)))
def test_compressed_array_gives_back_each_multiple_of_its_step(multiples):
    values = multiples * np.float32(0.25)
    assert np.array_equal(unpack(pack(values, 0.25)), values)


@given(arrays(np.int16, st.integers(256, 6000)))
def test_flac_gives_back_each_sample(samples):
    assert np.array_equal(waveform(chunk_of(samples)) * FULL_SCALE, samples)


def test_small_chunk_of_minutes_of_silence_is_refused():
    with pytest.raises(BadInputError, match="longer than any window"):
        waveform(chunk_of(np.zeros(100 * RATE, np.int16)))


def test_80_bins_made_from_128_are_close_to_those_made_from_the_audio():
    samples = soxr.resample(example("lunch"), 8000, RATE)
    chunk = chunk_of(((samples + hiss(len(samples) / RATE, rate=RATE)) * 16_000).astype(np.int16))
    stored = {name: unpack(array) for name, array in parakeet_arrays(chunk).items()}
    error = (
        with_fewer_bins(stored["mel128"], stored["mean_and_scale"], 80) - log_mel(power_spectra(waveform(chunk)), 80)[0]
    )
    assert np.median(np.abs(error)) < 0.03
