"""A tiny model, trained through the command on digits that espeak-ng reads."""

import json
import random
import subprocess
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from gistline.cli import cli
from gistline.engines import build_agent
from gistline.settings import load_settings
from tests.support.needs import need

DIGITS = "zero one two three four five six seven eight nine".split()
TINY = ("--epochs", "8", "--hidden", "96", "--order", "2")


def speak(path, text, voice="m3"):
    subprocess.run([need("espeak-ng"), "-v", f"en-us+{voice}", "-s", "150", "-w", path, text], check=True)
    return path


def train(manifest, out, *options):
    arguments = ["train", "acoustic", str(manifest), "--out", str(out), "--json", *map(str, options)]
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


class Trained(NamedTuple):
    manifest: object
    folder: object
    result: object

    @property
    def values(self):
        return {"recognition.engine": "hybrid", "recognition.model": str(self.folder)}


@pytest.fixture(scope="package")
def trained(tmp_path_factory):
    folder, rng, rows = tmp_path_factory.mktemp("hybrid"), random.Random(0), []
    for voice in ("m1", "m2", "m4", "m7", "f1", "f2", "f3", "f4"):
        for take in range(5):
            text = " ".join(rng.sample(DIGITS * 2, 12))
            rows.append(
                {"audio": speak(folder / f"{voice}-{take}.wav", text, voice).name, "text": text, "speaker": voice}
            )
    (manifest := folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return Trained(manifest, folder / "model", train(manifest, folder / "model", *TINY))


@pytest.fixture(scope="package")
def agents(trained):
    settings = load_settings(None, trained.values)
    return [build_agent(stage, settings) for stage in ("chunking", "features", "decoding", "confidence")]
