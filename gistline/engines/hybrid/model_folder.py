"""The hybrid engine's model folder, as `gistline train acoustic` writes it.

model.json      the format's version, priors, minimum durations, search weights and the confidence calibration
plp.onnx        a perceptron for each stream, with its weights in plp.weights
msg.onnx
lexicon.json    each entry's words and their phones
graph.npz       the language model and the lexicon, compiled for the search
"""

import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from zipfile import BadZipFile

import msgspec
import numpy as np

from agents.confidence.calibration import Calibration
from agents.decoding.hybrid.acoustics import Acoustics
from agents.decoding.hybrid.recogniser import LexiconEntry, Recogniser
from agents.decoding.hybrid.search import Graph, Weights
from agents.shared.signals import Floats
from gistline.engines.shared.runtime import load_network
from schemas.errors import SettingsError

FORMAT = 1
"""Changes with the files, and with the phone classes or the features that a model was trained on."""
_DESCRIPTION, _LEXICON, _GRAPH = "model.json", "lexicon.json", "graph.npz"


class _Version(msgspec.Struct):
    format: int


class Description(_Version):
    streams: list[str]
    log_priors: list[float]
    durations: list[int]
    weights: Weights
    calibration: Calibration


def _write_perceptron(path: Path, layers: Sequence[Floats]) -> None:
    from gistline.engines.shared.graph import writing

    with writing(path) as graph:
        rows = graph.input("frames", ["frames", len(layers[0])])
        hidden = graph.op("Sigmoid", graph.op("Gemm", rows, *layers[:2]))
        graph.output("log_posteriors", graph.op("LogSoftmax", graph.op("Gemm", hidden, *layers[2:])))


def save_model(
    folder: Path, recogniser: Recogniser, layers: Mapping[str, Sequence[Floats]], calibration: Calibration
) -> None:
    """`layers` has each stream's weights and biases. If this is cut short, the folder is never a mix of two models."""
    partial = folder / "partial"
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for stream, own in layers.items():
        _write_perceptron(partial / f"{stream}.onnx", own)
    np.savez_compressed(partial / _GRAPH, **recogniser.graph._asdict())
    (partial / _LEXICON).write_bytes(msgspec.json.encode(recogniser.lexicon))
    priors, durations = recogniser.acoustics.log_priors.tolist(), recogniser.durations.tolist()
    description = Description(FORMAT, list(layers), priors, durations, recogniser.weights, calibration)
    (partial / _DESCRIPTION).write_bytes(msgspec.json.encode(description))
    (folder / _DESCRIPTION).unlink(missing_ok=True)
    for file in sorted(partial.iterdir(), key=lambda file: file.name == _DESCRIPTION):
        file.replace(folder / file.name)
    partial.rmdir()


def _damaged(folder: Path) -> SettingsError:
    return SettingsError(f"The model in {folder} is damaged or incomplete: copy the whole folder, or train it again.")


def describe(folder: Path) -> Description:
    if not (folder / _DESCRIPTION).is_file():
        raise SettingsError(f"{folder} holds no hybrid model: make one with `gistline train acoustic`.")
    text = (folder / _DESCRIPTION).read_bytes()
    try:
        if (found := msgspec.json.decode(text, type=_Version).format) != FORMAT:
            raise SettingsError(f"The model in {folder} has format {found}, not {FORMAT}: train it again.")
        return msgspec.json.decode(text, type=Description)
    except msgspec.DecodeError:
        raise _damaged(folder) from None


def _perceptron(path: Path) -> Callable[[Floats], Floats]:
    try:
        network = load_network(path)
    except Exception as error:  # onnxruntime's errors have no common base of their own.
        raise _damaged(path.parent) from error
    return lambda rows: network(frames=rows)[0]


def load_recogniser(folder: Path) -> Recogniser:
    description = describe(folder)
    try:
        lexicon = msgspec.json.decode((folder / _LEXICON).read_bytes(), type=list[LexiconEntry])
        with (folder / _GRAPH).open("rb") as file, np.load(file) as arrays:
            graph = Graph(**{**arrays, "start": int(arrays["start"])})
    except (FileNotFoundError, EOFError, ValueError, BadZipFile, msgspec.DecodeError):
        raise _damaged(folder) from None
    perceptrons = {stream: _perceptron(folder / f"{stream}.onnx") for stream in description.streams}
    acoustics = Acoustics(perceptrons, np.array(description.log_priors, np.float32))
    return Recogniser(acoustics, np.array(description.durations), lexicon, graph, description.weights)
