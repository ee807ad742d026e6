"""The calibration speech, as the features that the decoder would be given."""

import random
import re
import subprocess
import zlib
from collections.abc import Iterable, Iterator
from itertools import cycle, groupby
from pathlib import Path

import numpy as np
import orjson
import soxr

from agents.chunking.audio import SAMPLE_RATE, Samples, decode
from gistline.engines.parakeet import engine
from schemas.audio import Audio, Chunk, Features
from schemas.settings import Settings
from schemas.voicemail import Voicemail

CORPUS = Path(__file__).parents[2] / "corpus"
_RATE = 8000
_VOICES = ["awb", "kal16", "rms", "slt"]
_DIGITS = "zero oh one two three four five six seven eight nine".split()
_PROMPTS_A_RECORDING = 5


def _read(path: Path) -> Samples:
    return np.concatenate(list(decode(path.read_bytes(), "wav")))


def _joined(paths: Iterable[Path]) -> Samples:
    return np.concatenate(list(map(_read, paths)))


def _through_gsm(sound: bytes, form: str = "-t wav") -> Samples:
    coded = subprocess.check_output(f"sox -V1 -R {form} - -r {_RATE} -t gsm -".split(), input=sound)
    return np.concatenate(list(decode(coded, "gsm")))


def _spoken(texts: Iterable[str]) -> Iterator[Samples]:
    for text, voice in zip(texts, cycle(_VOICES)):
        yield _through_gsm(subprocess.check_output(["flite", "-voice", voice, "-t", text, "-o", "/dev/stdout"]))


def calls(manifest: Path, *, backwards: bool = False) -> Iterator[Samples]:
    """The sentences of every second speaker. The others are left for measuring."""
    rows = sorted(map(orjson.loads, manifest.read_bytes().splitlines()), key=lambda row: row["speaker"])
    speakers = [[manifest.parent / row["audio"] for row in own] for _, own in groupby(rows, lambda row: row["speaker"])]
    return map(_joined, speakers[::2][:: -1 if backwards else 1])


def on_a_bad_line(recordings: Iterable[Samples]) -> Iterator[Samples]:
    """With hiss 15 to 30 dB below the recording, and through GSM."""
    chance = np.random.default_rng(0)
    for samples in recordings:
        hiss = chance.normal(0, samples.std() * 10 ** (-chance.uniform(15, 30) / 20), len(samples))
        yield _through_gsm((samples + hiss).clip(-1, 1).astype("<f4").tobytes(), f"-t f32 -c 1 -r {SAMPLE_RATE}")


def prompts(sounds: Path, language: str) -> Iterator[Samples]:
    """Asterisk's prompts, a few at a time. Those whose names have an odd checksum are left for measuring."""
    [voice] = sounds.glob(f"{language}_*_*")
    names = sorted(str(path.relative_to(voice).with_suffix("")) for path in voice.rglob("*.wav"))
    paths = [voice / f"{name}.wav" for name in names if zlib.crc32(name.encode()) % 2 == 0]
    random.Random(0).shuffle(paths)
    for first in range(0, len(paths), _PROMPTS_A_RECORDING):
        yield _joined(paths[first : first + _PROMPTS_A_RECORDING])


def _texts() -> list[str]:
    lines = [line for path in sorted(CORPUS.glob("tidy-*.jsonl")) for line in path.read_bytes().splitlines()]
    random.Random(0).shuffle(lines)
    return [orjson.loads(line)["text"] for line in lines]


def voicemails() -> Iterator[Samples]:
    """The openings of model-written voicemails, for their names and their range of words."""
    return _spoken(" ".join(text.split()[:30]) for text in _texts())


def names() -> Iterator[Samples]:
    """Their proper nouns, a dozen to a recording: many neurons fire only for sounds that common words lack."""
    found = list(dict.fromkeys(name for text in _texts() for name in re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}", text)))
    random.Random(0).shuffle(found)
    return _spoken(f"This is {' '.join(found[first : first + 12])}." for first in range(0, len(found), 12))


def numbers(sounds: Path) -> Iterator[Samples]:
    """Phone numbers: in synthetic voices, and joined from the digits that Asterisk's English voice recorded."""
    chance, [voice] = random.Random(0), sounds.glob("en_*_*")

    def texts() -> Iterator[str]:
        while True:
            groups = [" ".join(chance.choices(_DIGITS, k=size)) for size in (3, 3, 4)]
            other = f"extension {chance.randrange(100, 1000)}, double {chance.choice(_DIGITS)}, {chance.randrange(100)}"
            yield f"{chance.choice(['Call me on', 'My number is', 'That is', ''])} {', '.join(groups)}, {other}."

    for place, samples in enumerate(_spoken(texts())):
        yield samples
        if place % 3 == 0:
            yield _joined(voice / "digits" / f"{chance.randrange(10)}.wav" for _ in range(10))


def windows(recordings: Iterable[Samples], seconds: float) -> Iterator[Features]:
    """What chunking and features make of the recordings, until there is so much speech."""
    chunking, features = engine.chunking(Settings()), engine.features(Settings())
    voicemail = Voicemail(id="calibration", recipient="000", accepted_at=0, called_at=0)
    for samples in recordings:
        pcm = (soxr.resample(samples, SAMPLE_RATE, _RATE).clip(-1, 1) * 32767).astype("<i2").tobytes()
        for record in chunking.open(voicemail).feed(
            Audio(voicemail=voicemail, index=0, data=pcm, last=True, encoding="pcm16")
        ):
            if isinstance(record, Chunk):
                yield from features.process(record)
                seconds -= sum(span.end - span.start for span in record.spans) / SAMPLE_RATE
        if seconds <= 0:
            return
