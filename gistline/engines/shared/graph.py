"""Writes an ONNX graph node by node, with int8 weights, straight from NumPy arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Tensor = NDArray[Any]

_CONTRIB = "com.microsoft"
_CONTRIB_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MultiHeadAttention", "QuickGelu"}
_PAGE = 4096


class Graph:
    """Values are named by strings. Large constants go to the weights file at once, so building needs little memory."""

    def __init__(self, weights: BinaryIO) -> None:
        self._weights = weights
        self.proto = onnx.GraphProto(name="gistline")

    def input(self, name: str, shape: list[int | str], kind: int = onnx.TensorProto.FLOAT) -> str:
        self.proto.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str) -> None:
        self.proto.node.append(helper.make_node("Identity", [value], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def constant(self, array: Tensor) -> str:
        name = f"c{len(self.proto.initializer)}"
        if array.nbytes <= _PAGE:
            self.proto.initializer.append(numpy_helper.from_array(array, name))
            return name
        self._weights.write(bytes(-self._weights.tell() % _PAGE))
        tensor = self.proto.initializer.add(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=onnx.TensorProto.EXTERNAL,
        )
        place = {"location": Path(self._weights.name).name, "offset": self._weights.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.tobytes())
        return name

    def ops(self, count: int, operator: str, *inputs: str | Tensor | list[int], **attributes: Any) -> list[str]:
        """Add a node with `count` outputs. Arrays and lists of integers among the inputs become constants."""
        names = [
            value if isinstance(value, str) else self.constant(np.asarray(value, getattr(value, "dtype", np.int64)))
            for value in inputs
        ]
        outputs = [f"{operator}{len(self.proto.node)}.{place}" for place in range(count)]
        domain = _CONTRIB if operator in _CONTRIB_OPERATORS else None
        self.proto.node.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))
        return outputs

    def op(self, operator: str, *inputs: str | Tensor | list[int], **attributes: Any) -> str:
        return self.ops(1, operator, *inputs, **attributes)[0]

    def split(self, value: str, count: int) -> list[str]:
        return self.ops(count, "Split", value, axis=-1, num_outputs=count)

    def linear(self, value: str, weight: Tensor, bias: Tensor | None = None) -> str:
        """`value @ weight.T + bias`, with one int8 scale per row of `weight` and one per call for `value`."""
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 127
        rounded = np.rint(weight / scale[:, None]).astype(np.int8)
        added: list[str | Tensor] = [] if bias is None else ["", bias]
        return self.op("DynamicQuantizeMatMul", value, np.ascontiguousarray(rounded.T), scale, *added)


@contextmanager
def writing(path: Path) -> Iterator[Graph]:
    """Give an empty graph, and save it as `path`, with its weights in a file beside it."""
    with path.with_suffix(".weights").open("wb") as weights:
        graph = Graph(weights)
        yield graph
    operator_sets = [helper.make_opsetid("", 18), helper.make_opsetid(_CONTRIB, 1)]
    onnx.save(helper.make_model(graph.proto, opset_imports=operator_sets, ir_version=9), path)
