"""RoBERTa (Liu et al., 2019; MIT licence), the tagger's base model, as ONNX nodes with int8 weights.

Fine-tuning leaves the published weights alone. It learns a head, and for each matrix of the upper layers a low-rank
correction (LoRA: Hu et al., 2021). Those are the adapter, which is added in when the graph is built.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from gistline.engines.shared.cache import download
from gistline.engines.shared.graph import Graph, Tensor

MODEL = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
WIDTH, HEADS = 768, 12
FROZEN_LAYERS = range(4)
TUNED_LAYERS = range(4, 10)
"""The layers above are left out: they serve the pretraining task, and tagging is learnt faster without them."""

MATRICES = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "expand": ("intermediate.dense",),
    "contract": ("output.dense",),
}
"""A layer's matrices, by our names and the published ones. Those that read the same input are stacked."""
NORMS = {"mix": "attention.output.LayerNorm", "contract": "output.LayerNorm"}
"""The normalisation that follows a matrix."""
_FIRST_POSITION = 2  # The rows before it stand for padding.

Adapter = Mapping[str, Tensor]


class BaseWeights:
    def __init__(self, file: Any) -> None:
        self._file = file

    def embedding(self, name: str) -> Tensor:
        table: Tensor = self._file.get_tensor(f"roberta.embeddings.{name}")
        return table

    def layer(self, layer: int, *names: str) -> tuple[Tensor, Tensor]:
        """The weight and the bias of the named parts, stacked."""
        prefix = f"roberta.encoder.layer.{layer}"
        weight, bias = (
            np.concatenate([self._file.get_tensor(f"{prefix}.{name}.{kind}") for name in names])
            for kind in ("weight", "bias")
        )
        return weight, bias


@contextmanager
def base_weights() -> Iterator[BaseWeights]:
    with safe_open(download(*MODEL, "model.safetensors"), "np") as file:
        yield BaseWeights(file)


def tokenizer_file() -> Path:
    return download(*MODEL, "tokenizer.json")


def rowwise_linear(graph: Graph, value: str, weight: Tensor) -> str:
    """`value @ weight.T` in int8, with a scale for each row: a few tokens' huge activations would drown the rest."""
    scale = graph.op("Add", graph.op("ReduceMax", graph.op("Abs", value), [-1]), np.array(1e-20, np.float32))
    return graph.op("Mul", graph.linear(graph.op("Div", value, scale), weight), scale)


def embed(graph: Graph, base: BaseWeights) -> str:
    """From the input `ids` to an array of (1, token, `WIDTH`)."""
    ids = graph.input("ids", ["tokens"], TensorProto.INT64)
    table = base.embedding("word_embeddings.weight").astype(np.float16)
    words = graph.op("Cast", graph.op("Gather", table, ids), to=TensorProto.FLOAT)
    places = base.embedding("position_embeddings.weight") + base.embedding("token_type_embeddings.weight")
    summed = graph.op("Add", words, graph.op("Slice", places[None, _FIRST_POSITION:], [0], graph.op("Shape", ids), [1]))
    return graph.op("LayerNormalization", summed, base.embedding("LayerNorm.weight"), base.embedding("LayerNorm.bias"))


def encode(graph: Graph, base: BaseWeights, value: str, layers: range, adapter: Adapter) -> str:
    for layer in layers:
        value = _layer(graph, base, value, layer, adapter)
    return value


def _layer(graph: Graph, base: BaseWeights, value: str, layer: int, adapter: Adapter) -> str:
    def linear(value: str, name: str) -> str:
        weight, bias = base.layer(layer, *MATRICES[name])
        if layer in TUNED_LAYERS:
            weight += (adapter[f"layers.{layer}.{name}.down"] @ adapter[f"layers.{layer}.{name}.up"]).T
        return graph.op("Add", rowwise_linear(graph, value, weight), bias)

    def residual(value: str, change: str, name: str) -> str:
        summed = graph.op("Add", value, linear(change, name))
        return graph.op("LayerNormalization", summed, *base.layer(layer, NORMS[name]))

    attended = graph.op("MultiHeadAttention", *graph.split(linear(value, "attend"), 3), num_heads=HEADS)
    value = residual(value, attended, "mix")
    return residual(value, graph.op("Gelu", linear(value, "expand")), "contract")


def head(graph: Graph, value: str, adapter: Adapter) -> str:
    """From the top layer to an array of (token, output). It is small, and stays in float32."""

    def linear(value: str, name: str) -> str:
        return graph.op("Gemm", value, adapter[f"{name}.weight"], adapter[f"{name}.bias"], transB=1)

    return linear(graph.op("Gelu", linear(graph.op("Squeeze", value, [0]), "hidden")), "output")
