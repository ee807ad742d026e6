"""Writes the list in `gistline/engines/parakeet/pruned/`, in about 7 minutes of one core.

It needs Debian's flite, sox and asterisk-core-sounds-{en,es,fr,it,ru}-wav, and a manifest of calls with `speaker`s.
"""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import torch
from safetensors import safe_open

from agents.chunking.audio import Samples
from agents.decoding.parakeet.pieces import Pieces
from agents.decoding.parakeet.recogniser import sped_up
from agents.decoding.parakeet.transducer import Transducer
from agents.shared.signals import Floats, unpack
from devtools.pruning import speech
from devtools.pruning.decisions import Decisions, transducer_decisions
from devtools.pruning.gradients import DifferentiableEncoder
from devtools.pruning.importance import score
from devtools.pruning.selection import blended, select
from gistline.engines.parakeet.build import TDT, build_transducer
from gistline.engines.parakeet.pruning import LIST, Pruning
from gistline.engines.shared.cache import download
from gistline.engines.shared.runtime import load_network

_LANGUAGES = ["en", "es", "fr", "it", "ru"]
_SCORED = {"calls": (900, 4), "noisy": (400, 2), "voicemails": (300, 2), "names": (240, 2), "numbers": (100, 1)}
"""The seconds of each kind of speech that rank the units, and its weight among the kinds."""
_SCORED |= dict.fromkeys(_LANGUAGES, (120, 1))

Kinds = dict[str, Callable[[], Iterator[Samples]]]


def _kinds(calls: Path, sounds: Path) -> Kinds:
    return {
        "calls": lambda: speech.calls(calls),
        "noisy": lambda: speech.on_a_bad_line(speech.calls(calls, backwards=True)),
        "voicemails": speech.voicemails,
        "names": speech.names,
        "numbers": lambda: speech.numbers(sounds),
    } | {language: lambda language=language: speech.prompts(sounds, language) for language in _LANGUAGES}


def _decisions(folder: Path) -> Decisions:
    networks = (load_network(folder / f"{name}.onnx") for name in ("encoder", "predictor", "joint"))
    transducer = Transducer(*networks, Pieces(json.loads((folder / "pieces.json").read_bytes())))
    with safe_open(download(*TDT, "model.safetensors"), "np") as file:
        return transducer_decisions(transducer, *(file.get_tensor(f"joint.head.{part}") for part in ("weight", "bias")))


def prune(share: float, kinds: Kinds, full: Path) -> Pruning:
    """`full` is an empty folder, in which the whole model is built."""

    def mels(kind: str, seconds: int) -> Iterator[Floats]:
        for window in speech.windows(kinds[kind](), seconds):
            yield sped_up(unpack(window.arrays["mel128"]))

    build_transducer(full, {})
    encoder, decisions = DifferentiableEncoder(full / "encoder.onnx"), _decisions(full)
    scores = {kind: score(encoder, decisions, mels(kind, seconds)) for kind, (seconds, _) in _SCORED.items()}
    return select(*blended(scores, {kind: weight for kind, (_, weight) in _SCORED.items()}), share)


@click.command()
@click.argument("calls", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--sounds", default="/usr/share/asterisk/sounds", type=click.Path(exists=True, path_type=Path))
@click.option("--share", default=0.8, type=click.FloatRange(0.1, 1), help="Of the weights to keep.")
def main(calls: Path, sounds: Path, share: float) -> None:
    """CALLS is a manifest of real calls. Every second speaker is used."""
    torch.set_flush_denormal(True)
    with TemporaryDirectory() as full:
        np.savez_compressed(LIST, **prune(share, _kinds(calls, sounds), Path(full)))


if __name__ == "__main__":
    main()
