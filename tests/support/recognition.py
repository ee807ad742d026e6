"""Sounds for the tests, and the four stages called one after another."""

import io
import subprocess
import wave

import numpy as np
import pytest
import soxr

from agents.agent import Stateless
from agents.chunking.audio import decode
from gistline.engines import build_agent
from gistline.settings import load_settings
from schemas.audio import Audio, Heard
from tests.support.needs import ROOT, need
from tests.support.samples import voicemail

RATE = 8000


def read(data, extension="wav"):
    return soxr.resample(np.concatenate(list(decode(data, extension))), 16_000, RATE)


def example(name):
    return read((ROOT / "examples" / f"{name}.wav").read_bytes())


def spoken(text, voice="en-us"):
    return read(subprocess.check_output([need("espeak-ng"), "-v", voice, "-s", "150", "--stdout", text]))


def pcm(samples):
    return (np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes()


def wav(samples, rate=RATE):
    saved = io.BytesIO()
    with wave.open(saved, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes(pcm(samples))
    return saved.getvalue()


def hiss(seconds, level=0.001, rate=RATE):
    return np.random.default_rng(0).standard_normal(round(seconds * rate)) * level


def tone(*hertz, on=8.0, off=0.0, level=0.3):
    time = np.arange(8 * RATE) / RATE
    return sum(np.sin(2 * np.pi * one * time) for one in hertz) / len(hertz) * level * (time % (on + off) < on)


def file_pieces(data, **about):
    return [Audio(voicemail=voicemail(**about), index=0, data=data, last=True, extension="wav")]


def stream_pieces(samples, size, **about):
    data, envelope = pcm(samples), voicemail(**about)
    starts = range(0, len(data), size)
    return [
        Audio(voicemail=envelope, index=index, data=data[at : at + size], last=at == starts[-1], encoding="pcm16")
        for index, at in enumerate(starts)
    ]


def through(records, *agents):
    for agent in agents:
        handle = agent.process if isinstance(agent, Stateless) else agent.open(records[0].voicemail).feed
        records = [output for record in records for output in handle(record)]
    return records


def heard(text, start=0.0, each=0.4, **evidence):
    """Evenly spaced words."""
    return [Heard(word, start + at * each, start + (at + 1) * each, evidence) for at, word in enumerate(text.split())]


def in_words(digits):
    names = "zero one two three four five six seven eight nine".split()
    return " ".join(names[int(digit)] for digit in digits if digit.isdigit())


def text_of(words):
    return " ".join(word.text for word in words)


@pytest.fixture(scope="session")
def chunking():
    return build_agent("chunking", load_settings())
