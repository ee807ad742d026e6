"""Builds NVIDIA's two Parakeet models (CC BY 4.0) into int8 graphs, from their published weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from onnx import TensorProto
from rich.console import Console
from rich.progress import track
from safetensors import safe_open

from gistline.engines.parakeet.conformer import Conformer, Weights
from gistline.engines.parakeet.pruning import Pruning
from gistline.engines.shared.cache import download
from gistline.engines.shared.graph import Graph, writing
from gistline.engines.shared.runtime import save_packed

TDT = ("nvidia/parakeet-tdt-0.6b-v3", "541d1f99c6b0c3cd0b11a95167540bb8edefd82b")
CTC = ("nvidia/parakeet-ctc-0.6b", "ad09ba1cc62743fbc9814de5d2016fca9096485a")


@contextmanager
def _source(model: tuple[str, str], folder: Path) -> Iterator[tuple[Weights, dict[str, Any]]]:
    """Download a model, write its word pieces to the folder, and give its weights and its encoder's configuration."""
    vocabulary = json.loads(download(*model, "tokenizer.json").read_bytes())["model"]["vocab"]
    (folder / "pieces.json").write_text(json.dumps(sorted(vocabulary, key=vocabulary.get)))
    config = json.loads(download(*model, "config.json").read_bytes())["encoder_config"]
    with safe_open(download(*model, "model.safetensors"), "np") as file:
        yield Weights(file), config


@contextmanager
def _encoder(
    folder: Path, weights: Weights, config: dict[str, Any], pruning: Pruning, name: str
) -> Iterator[tuple[Graph, str]]:
    """Write `encoder.onnx`. This gives its graph and its last layer's output, for the caller to add a head to."""
    with TemporaryDirectory(dir=folder) as scratch:
        plain = Path(scratch, "plain.onnx")
        with writing(plain) as graph:
            layers = Conformer(graph, weights.under("encoder"), config, pruning).layers()
            *_, last = track(layers, f"Building {name}", config["num_hidden_layers"], console=Console(stderr=True))
            yield graph, last
        save_packed(plain, folder / "encoder.onnx")


def _predictor(graph: Graph, weights: Weights) -> None:
    """One step of the two-layer LSTM: from the last token and the state to a prediction and the next state."""
    lstm = weights.under("lstm")
    width = lstm["weight_hh_l0"].shape[1]
    token = graph.input("token", [1], TensorProto.INT64)
    states = graph.split(graph.input("state", [1, 4 * width]), 4)
    # The first layer sees only the token, so its product is a table.
    table = (weights["embedding.weight"] @ lstm["weight_ih_l0"].T).astype(np.float16)
    from_below = graph.op("Cast", graph.op("Gather", table, token), to=TensorProto.FLOAT)
    new_states: list[str] = []
    for layer, (hidden, cell) in enumerate([states[:2], states[2:]]):
        if layer:
            from_below = graph.linear(new_states[0], lstm["weight_ih_l1"])
        bias = lstm[f"bias_ih_l{layer}"] + lstm[f"bias_hh_l{layer}"]
        gates = graph.op("Add", from_below, graph.linear(hidden, lstm[f"weight_hh_l{layer}"], bias))
        admit, keep, candidate, show = graph.split(gates, 4)
        admitted = graph.op("Mul", graph.op("Sigmoid", admit), graph.op("Tanh", candidate))
        cell = graph.op("Add", graph.op("Mul", graph.op("Sigmoid", keep), cell), admitted)
        new_states += [graph.op("Mul", graph.op("Sigmoid", show), graph.op("Tanh", cell)), cell]
    graph.output("prediction", graph.linear(new_states[2], *weights.layer("decoder_projector")))
    graph.output("next_state", graph.op("Concat", *new_states, axis=1))


def build_transducer(folder: Path, pruning: Pruning) -> None:
    """Write the TDT model as three graphs: encoder, predictor and joint."""
    with _source(TDT, folder) as (weights, config):
        with _encoder(folder, weights, config, pruning, TDT[0]) as (graph, encoded):
            graph.output("frames", graph.linear(encoded, *weights.layer("encoder_projector")))
        with writing(folder / "predictor.onnx") as graph:
            _predictor(graph, weights.under("decoder"))
        with writing(folder / "joint.onnx") as graph:
            weight, bias = weights.layer("joint.head")
            both = [graph.input(name, ["steps", weight.shape[1]]) for name in ("frame", "prediction")]
            graph.output("logits", graph.linear(graph.op("Relu", graph.op("Add", *both)), weight, bias))


def build_ctc(folder: Path) -> None:
    """Write the CTC model as one graph, from features to each frame's log posteriors."""
    with (
        _source(CTC, folder) as (weights, config),
        _encoder(folder, weights, config, {}, CTC[0]) as (graph, encoded),
    ):
        logits = graph.linear(encoded, *weights.layer("ctc_head"))
        graph.output("log_posteriors", graph.op("LogSoftmax", logits))
