"""Runs a built encoder's ONNX graph under PyTorch, for gradients. So the architecture is written only once."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor
from torch.nn import functional

from agents.shared.signals import Floats

_PRODUCT = "DynamicQuantizeMatMul"
_AT_THEIR_DEFAULTS = {"auto_pad", "mask_filter_value", "unidirectional"}
"""Attributes that onnxruntime adds when it saves a graph."""


def _slice(value: Tensor, start: Tensor, end: Tensor, axis: Tensor) -> Tensor:
    return value[(*[slice(None)] * int(axis), slice(int(start), int(end)))]


def _convolve(value: Tensor, weight: Tensor, bias: Tensor, group: int = 1, **shape: list[int]) -> Tensor:
    return functional.conv2d(value, weight, bias, shape.get("strides", 1), shape.get("pads", [0, 0])[:2], groups=group)


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, num_heads: int, scale: float) -> Tensor:
    queries, keys, values = (each.unflatten(-1, (num_heads, -1)).transpose(1, 2) for each in (queries, keys, values))
    return ((scale * queries @ keys.mT + bias).softmax(-1) @ values).transpose(1, 2).flatten(2)


_OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": torch.add,
    "Concat": lambda *values, axis: torch.cat(values, axis),
    "Conv": _convolve,
    _PRODUCT: lambda value, weight, scale, bias=0: (value.bfloat16() @ weight).float() * scale + bias,
    "Identity": lambda value: value,
    "LayerNormalization": lambda value, weight, bias, **_: functional.layer_norm(value, weight.shape, weight, bias),
    "LogSoftmax": lambda value, **_: value.log_softmax(-1),
    "MatMul": torch.matmul,
    "Mul": torch.mul,
    "MultiHeadAttention": _attend,
    "QuickGelu": lambda value, alpha: functional.silu(value),
    "Relu": torch.relu,
    "Reshape": lambda value, shape, **_: value.reshape(shape.tolist()),
    "Shape": lambda value, start, end: torch.tensor(value.shape[start:end]),
    "Sigmoid": torch.sigmoid,
    "Slice": _slice,
    "Split": lambda value, axis, num_outputs: value.chunk(num_outputs, axis),
    "Sub": torch.sub,
    "Transpose": lambda value, perm: value.permute(perm),
    "Unsqueeze": lambda value, axes: value[(None,) * len(axes)],
}


def _constant(tensor: onnx.TensorProto, folder: Path) -> Tensor:
    place = {entry.key: entry.value for entry in tensor.external_data}
    if place:
        kind, count = helper.tensor_dtype_to_np_dtype(tensor.data_type), int(np.prod(tensor.dims))
        array = np.fromfile(folder / place["location"], kind, count, offset=int(place["offset"])).reshape(tensor.dims)
    else:
        array = numpy_helper.to_array(tensor).copy()
    # bfloat16 holds every int8 exactly.
    return torch.from_numpy(array).bfloat16() if array.dtype == np.int8 else torch.from_numpy(array)


class DifferentiableEncoder:
    def __init__(self, path: Path) -> None:
        self._graph = onnx.load(path, load_external_data=False).graph
        self._constants = {tensor.name: _constant(tensor, path.parent) for tensor in self._graph.initializer}
        products = {node.output[0]: node.input[0] for node in self._graph.node if node.op_type == _PRODUCT}
        # A block ends in a product that is added to the residual stream. That product's inputs are the block's units.
        added = [node.input[1] for node in self._graph.node if node.op_type == "Add"]
        self._units = [products[name] for name in added if name in products]

    def __call__(self, mel: Floats, adjust: Callable[[int, Tensor], Tensor]) -> Tensor:
        """The graph's output. `adjust` is given each block's number and its units' activations, to replace them."""
        values = self._constants | {"mel": torch.from_numpy(mel)}
        for node in self._graph.node:
            attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
            known = {name: value for name, value in attributes.items() if name not in _AT_THEIR_DEFAULTS}
            result = _OPERATORS[node.op_type](*(values[name] for name in node.input if name), **known)
            values.update(zip(node.output, result if isinstance(result, tuple) else [result], strict=True))
            if node.output[0] in self._units:
                values[node.output[0]] = adjust(self._units.index(node.output[0]), result)
        return values[self._graph.output[0].name][0]
