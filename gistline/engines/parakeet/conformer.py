"""The FastConformer encoder (Rekesh et al., 2023) that both Parakeet models share, as an int8 graph.

All that does not depend on the audio is worked out here, once: batch norm, the half-step residuals and the attention
scale are folded into weights, and the keys of the relative positions are projected. Each block is built from only the
units that pruning keeps.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gistline.engines.parakeet.pruning import Pruning, kept, with_units_held
from gistline.engines.shared.graph import Graph, Tensor

MAX_FRAMES = 304
"""The most 80 ms frames in one call. Chunking's windows are shorter."""

BLOCKS = {
    "feed_forward1": ("norm_feed_forward1", "linear2", 0.5),
    "self_attn": ("norm_self_att", "o_proj", 1),
    "conv": ("norm_conv", "pointwise_conv2", 1),
    "feed_forward2": ("norm_feed_forward2", "linear2", 0.5),
}
"""A layer's blocks in order: the norm before each, its last product, and its weight in the residual stream."""

_BATCH_NORM_EPSILON = 1e-5
_CHANNELS_AT_ONCE = 16
"""The first two convolutions do not mix channels. So few stay in the cache; all 256 would take 80 MB a thread."""


class Weights:
    """The tensors of a safetensors file whose names have one prefix."""

    def __init__(self, file: Any, prefix: str = "") -> None:
        """`file` is what `safetensors.safe_open` gives."""
        self._file = file
        self._prefix = prefix

    def under(self, name: str) -> "Weights":
        return Weights(self._file, f"{self._prefix}{name}.")

    def __getitem__(self, name: str) -> Tensor:
        return np.asarray(self._file.get_tensor(self._prefix + name))

    def layer(self, name: str, rows: Tensor | slice = slice(None)) -> tuple[Tensor, Tensor]:
        """A layer's weight, with one row per output, and its bias: zeros if it has none."""
        weight = self[f"{name}.weight"]
        has_bias = f"{self._prefix}{name}.bias" in set(self._file.keys())
        bias = self[f"{name}.bias"] if has_bias else np.zeros(len(weight), np.float32)
        return weight.reshape(len(weight), -1)[rows], bias[rows]


class Conformer:
    """Adds the encoder to a graph. Between layers, values have the shape [1, frames, width]."""

    def __init__(self, graph: Graph, weights: Weights, config: dict[str, Any], pruning: Pruning) -> None:
        self._graph = graph
        self._weights = weights
        self._config = config
        self._width: int = config["hidden_size"]
        self._head_width: int = self._width // config["num_attention_heads"]
        self._pruning = pruning

    def layers(self) -> Iterator[str]:
        """Declare the input `mel`, [10 ms frames, bins], and yield each layer's output as it is written."""
        graph = self._graph
        value = self._subsample(graph.input("mel", ["time", self._config["num_mel_bins"]]))
        self._measure(value)
        for index in range(self._config["num_hidden_layers"]):
            layer = self._weights.under(f"layers.{index}")
            for name in BLOCKS:
                value = graph.op("Add", value, self._block(value, layer, name, self._pruning.get(f"{index}.{name}")))
            value = self._norm(value, layer.under("norm_out"))
            yield value

    def _block(self, value: str, layer: Weights, name: str, means: Tensor | None) -> str:
        """What a block adds to the residual stream."""
        norm, last, scale = BLOCKS[name]
        weight, bias = layer.under(name).layer(last)
        units = np.arange(weight.shape[1])
        if means is not None:
            units, (weight, bias) = kept(means), with_units_held(weight, bias, means)
        activate = {"self_attn": self._attend, "conv": self._convolve}.get(name, self._feed_forward)
        return self._linear(
            activate(self._norm(value, layer.under(norm)), layer.under(name), units), weight, bias, scale
        )

    def _norm(self, value: str, weights: Weights) -> str:
        return self._graph.op("LayerNormalization", value, weights["weight"], weights["bias"])

    def _linear(self, value: str, weight: Tensor, bias: Tensor, scale: float = 1) -> str:
        return self._graph.linear(value, weight * scale, bias * scale if bias.any() else None)

    def _subsample(self, mel: str) -> str:
        graph, weights = self._graph, self._weights.under("subsampling")
        channels = self._config["subsampling_conv_channels"]

        def convolve(value: str, index: int, made: slice = slice(None), **attributes: Any) -> str:
            layer = weights.under(f"layers.{index}")
            return graph.op("Conv", value, layer["weight"][made], layer["bias"][made], **attributes)

        halving: dict[str, Any] = {"strides": [2, 2], "pads": [1, 1, 1, 1]}
        image = graph.op("Unsqueeze", mel, [0, 1])
        groups = [slice(first, first + _CHANNELS_AT_ONCE) for first in range(0, channels, _CHANNELS_AT_ONCE)]
        parts = [
            convolve(graph.op("Relu", convolve(image, 0, made, **halving)), 2, made, group=_CHANNELS_AT_ONCE, **halving)
            for made in groups
        ]
        value = graph.op("Relu", convolve(graph.op("Concat", *parts, axis=1), 3))
        value = graph.op("Relu", convolve(convolve(value, 5, group=channels, **halving), 6))
        weight, bias = weights.layer("linear")
        # Channels come last in onnxruntime's own layout, so reorder the weights and not the activations.
        inputs = weight.size // len(weight)
        weight = weight.reshape(len(weight), channels, -1).transpose(0, 2, 1).reshape(-1, inputs)
        value = graph.op("Reshape", graph.op("Transpose", value, perm=[0, 2, 3, 1]), [1, -1, inputs])
        return self._linear(value, weight, bias, self._width**0.5 if self._config["scale_input"] else 1)

    def _measure(self, value: str) -> None:
        """Work out the bounds that every layer's attention slices by."""
        graph = self._graph
        frames = self._frames = graph.op("Shape", value, start=1, end=2)
        self._keys_from = graph.op("Sub", [MAX_FRAMES], frames)
        self._keys_to = graph.op("Add", [MAX_FRAMES], frames)

    def _feed_forward(self, value: str, weights: Weights, units: Tensor) -> str:
        return self._graph.op("QuickGelu", self._linear(value, *weights.layer("linear1", units)), alpha=1.0)

    def _attend(self, value: str, weights: Weights, units: Tensor) -> str:
        """`units` are whole heads."""
        graph = self._graph
        scale, heads = self._head_width**-0.5, len(units) // self._head_width
        (query, query_bias), *others = (weights.layer(f"{name}_proj", units) for name in "qkv")
        content_bias, position_bias = (weights[name].ravel()[units] for name in ("bias_u", "bias_v"))
        parts = [(query * scale, (query_bias + content_bias) * scale), *others]
        joined = graph.linear(value, *(np.concatenate(tensors) for tensors in zip(*parts, strict=True)))
        queries, keys, values = graph.split(joined, 3)
        by_position = graph.op("Add", queries, (position_bias - content_bias) * scale)
        bias = self._position_scores(by_position, weights["relative_k_proj.weight"][units], heads)
        return graph.op("MultiHeadAttention", queries, keys, values, "", "", bias, num_heads=heads, scale=1.0)

    def _position_scores(self, queries: str, projection: Tensor, heads: int) -> str:
        """Score each query against the distances from T down to 1 - T, then line these up with the T keys.

        Dropping the first T scores of a head and reading the rest as rows of 2T - 1 shifts each row one further.
        """
        graph = self._graph
        angles = np.outer(np.arange(MAX_FRAMES, -MAX_FRAMES, -1), 10_000 ** -np.linspace(0, 1, self._width // 2, False))
        positions = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(len(angles), -1).astype(np.float32)
        table = (projection @ positions.T).reshape(heads, -1, len(angles))
        keys = graph.op("Slice", table, self._keys_from, self._keys_to, [2])
        by_head = graph.op("Reshape", queries, [-1, heads, self._head_width])
        scores = graph.op("MatMul", graph.op("Transpose", by_head, perm=[1, 0, 2]), keys)
        flat = graph.op("Slice", graph.op("Reshape", scores, [heads, -1]), self._frames, [2**62], [1])
        skewed = graph.op("Concat", [1, heads], self._frames, [-1], axis=0)
        return graph.op("Slice", graph.op("Reshape", flat, skewed), [0], self._frames, [3])

    def _convolve(self, value: str, weights: Weights, units: Tensor) -> str:
        graph, norm = self._graph, weights.under("norm")
        with_gates = np.concatenate([units, units + self._width])
        signal, gate = graph.split(self._linear(value, *weights.layer("pointwise_conv1", with_gates)), 2)
        gated = graph.op("Mul", signal, graph.op("Sigmoid", gate))
        kernel, bias = weights.layer("depthwise_conv", units)
        gain = norm["weight"][units] / np.sqrt(norm["running_var"][units] + _BATCH_NORM_EPSILON)
        reach = kernel.shape[1] // 2
        # As an image one row high, the convolution gets onnxruntime's blocked kernel, which absorbs both transposes.
        image = graph.op("Transpose", graph.op("Reshape", gated, [1, 1, -1, len(units)]), perm=[0, 3, 1, 2])
        image = graph.op(
            "Conv",
            image,
            (kernel * gain[:, None])[:, None, None, :],
            (bias - norm["running_mean"][units]) * gain + norm["bias"][units],
            group=len(units),
            pads=[0, reach, 0, reach],
        )
        value = graph.op("Reshape", graph.op("Transpose", image, perm=[0, 2, 3, 1]), [1, -1, len(units)])
        return graph.op("QuickGelu", value, alpha=1.0)
