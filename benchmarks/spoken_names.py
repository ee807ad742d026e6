"""Makes the test set for callers' names: model-written voicemails, synthesised and sent over a noisy GSM channel.

The tuning part and the held-out part share voices, but no name and no sentence. Two more parts are only to fit weights
on: `greetings` are messages with no news, and `mentions` are the corpus's sentences about people, firms and places.
Making them needs espeak-ng, flite and sox. They are kept in the model cache.
"""

import calendar
import functools
import io
import random
import re
import shutil
import subprocess
import sys
import tomllib
import wave
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import orjson
import soxr
from huggingface_hub import hf_hub_download
from scipy.signal import butter, lfilter, sosfilt

from agents.chunking.audio import Samples
from agents.shared.language import is_english
from benchmarks.recordings import RATE, recipient
from gistline.engines.shared.cache import ensure
from gistline.settings import load_settings

DATA = Path(__file__).with_name("data")
PARTS = ("tuning", "held-out", "greetings", "mentions")

_CORPUS = Path(__file__).parents[1] / "corpus"
_MENTIONS = 700
_PLAIN_SENTENCE = re.compile(r"(?:[A-Za-z']+,? ){4,11}[A-Za-z']+[.?]")
_PROPER_NOUNS = re.compile(r"(?<= )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*(?=[ ,.?])")
_VERSION = 1
"""Raise it when the recordings change."""
_VOICES = {
    "piper en_US-ljspeech-medium": 6,
    "piper en_US-john-medium": 6,
    "piper en_GB-cori-high": 2,
    "flite slt": 1.5,
    "flite rms": 1.5,
    "flite awb": 1.5,
    "espeak-ng en-us": 0.5,
    "espeak-ng en-gb-x-rp": 0.5,
}
"""How often each is heard. The more human a voice sounds, the more it reads."""
_FORMS = {"{given}": 5, "{given} {family}": 4, "Dr. {family}": 1}
_PITCH = 0.92, 1.08
"""Each message is played slower or faster, which makes one voice into many."""
_NOISE_DECIBELS = 15, 30
"""Below the speech."""


def lines_of(name: str) -> list[str]:
    return (DATA / f"{name}.txt").read_text(encoding="utf-8").splitlines()


def _mentions() -> Iterator[dict[str, Any]]:
    """Short sentences with a proper noun that no earlier one has, nor any caller. `name` is the first."""
    messages = (
        orjson.loads(line) for path in sorted(_CORPUS.glob("*.jsonl")) for line in path.read_bytes().splitlines()
    )
    sentences = [one for message in messages for one in re.split(r"(?<=[a-z]{3}[.?!]) ", message["text"])]
    chance = random.Random(0)
    chance.shuffle(sentences)
    taken, number = {*" ".join(lines_of("callers")).split(), *calendar.day_name, *calendar.month_name}, 0
    for text in filter(_PLAIN_SENTENCE.fullmatch, sentences):
        names = [name for name in _PROPER_NOUNS.findall(text) if is_english(text)]
        if names and taken.isdisjoint(words := " ".join(names).split()) and number < _MENTIONS:
            taken.update(words)
            label, [voice] = f"mentions-{number:03}", chance.choices(list(_VOICES), list(_VOICES.values()))
            yield {
                "id": label,
                "audio": f"{label}.wav",
                "voice": voice,
                "name": names[0],
                "full_name": names[0],
                "text": text,
            }
            number += 1


def scripts(part: str) -> Iterator[dict[str, Any]]:
    """Manifest rows. `name` is what the caller calls themselves, without a title."""
    if part == "mentions":
        yield from _mentions()
        return
    half = slice(int(part == "held-out"), None, 2)
    texts = tomllib.loads((DATA / "messages.toml").read_text(encoding="utf-8"))
    callers = lines_of("callers")
    random.Random(0).shuffle(callers)
    for number, full_name in enumerate(callers[half] + (lines_of("people") if part == "greetings" else [])):
        chance = random.Random(label := f"{part}-{number:03}")
        given, family = full_name.split()
        [form], [voice] = (chance.choices(list(shares), list(shares.values())) for shares in (_FORMS, _VOICES))
        said = form.format(given=given, family=family)
        frame, news, ending = (chance.choice(texts[kind][half]) for kind in ("frames", "news", "endings"))
        text = f"{frame.format(name=said, news='' if part == 'greetings' else news)} {ending}"
        yield {
            "id": label,
            "audio": f"{label}.wav",
            "to": recipient(number),
            "part": part,
            "voice": voice,
            "name": said.removeprefix("Dr. "),
            "full_name": full_name,
            "text": " ".join(text.split()),
        }


def _output(*command: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


@functools.cache
def _piper_voice(name: str) -> tuple[onnxruntime.InferenceSession, dict[str, Any]]:
    path = f"en/{name.replace('-', '/')}/{name}.onnx"
    model, config = (Path(hf_hub_download("rhasspy/piper-voices", path + ending)) for ending in ("", ".json"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.set_seed(0)  # The model draws its own noise.
    return onnxruntime.InferenceSession(model, options), orjson.loads(config.read_bytes())


def _piper(name: str, text: str) -> tuple[Samples, int]:
    """Piper reads espeak-ng's phonemes, a sentence at a time. espeak-ng gives a line for each clause."""
    model, config = _piper_voice(name)
    marks = [letter for letter in text if letter in ",.?"]
    clauses = _output("espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], text).decode().strip().splitlines()
    ids, rate = config["phoneme_id_map"], config["audio"]["sample_rate"]
    scales = np.array([config["inference"][key] for key in ("noise_scale", "length_scale", "noise_w")], np.float32)
    sounds, sentence = [], ""
    for clause, mark in zip(clauses, marks, strict=True):
        sentence += f"{clause.strip()}{mark} "
        if mark != ",":
            known = [symbol for symbol in f"^{sentence.strip()}" if symbol in ids]
            tokens = [token for symbol in known for token in ids[symbol] + ids["_"]] + ids["$"]
            inputs = {"input": np.array([tokens]), "input_lengths": np.array([len(tokens)]), "scales": scales}
            sounds += [model.run(None, inputs)[0].ravel(), np.zeros(rate // 4, np.float32)]
            sentence = ""
    return np.concatenate(sounds), rate


def _speak(voice: str, text: str) -> tuple[Samples, int]:
    program, name = voice.split()
    text = text.replace("Dr.", "Doctor")
    if program == "piper":
        return _piper(name, text)
    options = ["-voice", name, "-o", "/dev/stdout", "-t"] if program == "flite" else ["-v", name, "--stdout"]
    with wave.open(io.BytesIO(_output(program, *options, text))) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768), file.getframerate()


def record(row: dict[str, Any], folder: Path) -> None:
    """Speak a row, and save it as Asterisk does: GSM 06.10 in a WAV file."""
    chance = np.random.default_rng(list(row["id"].encode()))
    samples, rate = _speak(row["voice"], row["text"])
    speech = soxr.resample(samples, rate * chance.uniform(*_PITCH), RATE)
    sound = np.pad(speech, RATE // 2)
    noise = lfilter([1], [1, -chance.uniform(0, 0.9)], chance.standard_normal(len(sound)))  # From hiss to rumble.
    sound = sound + noise * speech.std() / noise.std() * 10 ** (-chance.uniform(*_NOISE_DECIBELS) / 20)
    sound = sosfilt(butter(4, [300, 3400], "bandpass", fs=RATE, output="sos"), sound)
    pcm = (sound / abs(sound).max() * 20_000).astype("<i2").tobytes()
    _output(*f"sox -R -t s16 -r {RATE} -c 1 - -e gsm-full-rate".split(), folder / row["audio"], given=pcm)


def _make(part: str, folder: Path) -> None:
    if missing := [program for program in ("espeak-ng", "flite", "sox") if not shutil.which(program)]:
        sys.exit(f"Install {' and '.join(missing)} to make the recordings.")
    rows = list(scripts(part))
    for row in rows:
        record(row, folder)
    (folder / "manifest.jsonl").write_bytes(b"".join(orjson.dumps(row) + b"\n" for row in rows))


def manifest_of(part: str) -> Path:
    """Make a part, unless it is in the cache."""
    return ensure(load_settings(), f"spoken-names-{part}.{_VERSION}", functools.partial(_make, part)) / "manifest.jsonl"
