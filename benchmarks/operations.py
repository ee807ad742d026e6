"""Counts the arithmetic of a `gistline` command: `python -m benchmarks.operations run ...` prints the count last.

A multiplication and an addition count as two operations, and only products with a matrix of weights are counted. They
are nearly all of the cost on a processor without VNNI, so the count predicts the speed there.
"""

import math
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx

from gistline.cli import main
from gistline.engines.shared import runtime

_PRODUCTS = {"Conv", "DynamicQuantizeMatMul", "Gemm", "MatMul", "MatMulInteger"}
_SUBSAMPLING = 8


def operations_per_row(path: Path) -> int:
    """For one frame, token or step. A convolution counts only if it is such a product, with a kernel of one."""
    graph = onnx.load(path, load_external_data=False).graph
    shapes = {tensor.name: tensor.dims for tensor in graph.initializer}
    weights = [shapes.get(node.input[1], []) for node in graph.node if node.op_type in _PRODUCTS]
    return sum(2 * math.prod(shape) for shape in weights if shape and shape[2:] in ([], [1]))


def rows(inputs: dict[str, Any]) -> int:
    """The frames, tokens or steps in one call of a network."""
    name, value = next(iter(inputs.items()))
    if name == "mel":
        return math.ceil(len(value) / _SUBSAMPLING)
    return value.size if value.dtype.kind == "i" else len(value)


def count_command() -> dict[str, int]:
    """Run the command on the command line, and give the operations of each model."""
    calls, load = [], runtime.load_network

    def load_counting(path: Path) -> Any:
        network = load(path)
        return lambda **inputs: calls.append((path, rows(inputs))) or network(**inputs)

    runtime.load_network = load_counting
    with suppress(SystemExit):
        main()
    each, totals = {path: operations_per_row(path) for path in dict(calls)}, Counter()
    for path, count in calls:
        totals[path.parent.name] += count * each[path]
    return totals


if __name__ == "__main__":
    from gistline.terminal.options import print_json

    print_json(count_command())
