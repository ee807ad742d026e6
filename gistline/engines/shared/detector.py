"""Rewrites Silero VAD (MIT) as two graphs that give the same chances several times faster.

The published graph convolves over four positions at a time, which is slow. Each such convolution is one small matrix.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

from gistline.engines.shared.graph import Tensor, writing

PUBLISHED = Path(__file__).with_name("silero") / "silero_vad_16k_sequence.onnx"
_SAMPLES = 576
_REFLECTED = 64
_HOP = 128
_POSITIONS = 4
_STRIDES = (1, 2, 2, 1)


def _as_matrix(kernel: Tensor, positions: int, stride: int) -> Tensor:
    """A padded convolution of width 3, as a matrix from (position, channel) to (position, channel)."""
    centres = range(0, positions, stride)
    matrix = np.zeros((positions + 2, kernel.shape[1], len(centres), len(kernel)), np.float32)
    for place, centre in enumerate(centres):
        matrix[centre : centre + 3, :, place] = kernel.T
    return matrix[1:-1].reshape(positions * kernel.shape[1], -1)


def build_detector(folder: Path) -> None:
    """Write `encoder`, which takes each frame by itself, and `recurrent`, which carries a state across them."""
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(PUBLISHED).graph.initializer}
    with writing(folder / "encoder.onnx") as graph:
        padded = graph.op("Pad", graph.input("samples", ["frames", _SAMPLES]), [0, 0, 0, _REFLECTED], mode="reflect")
        hops = graph.op("Reshape", padded, [0, -1, _HOP])
        pieces = graph.op("Concat", *(graph.op("Slice", hops, [at], [at + _POSITIONS], [1]) for at in (0, 1)), axis=2)
        spectra = graph.op("MatMul", pieces, weights["stft.forward_basis_buffer"][:, 0].T)
        value = graph.op("Sqrt", graph.op("Add", *graph.split(graph.op("Mul", spectra, spectra), 2)))
        value, positions = graph.op("Flatten", value), _POSITIONS
        for layer, stride in enumerate(_STRIDES):
            matrix = _as_matrix(weights[f"encoder.{layer}.weight"], positions, stride)
            positions = len(range(0, positions, stride))
            bias = np.tile(weights[f"encoder.{layer}.bias"], positions)
            value = graph.op("Relu", graph.op("Gemm", value, matrix, bias))
        graph.output("encoded", graph.op("Unsqueeze", value, [1]))
    with writing(folder / "recurrent.onnx") as graph:
        width = weights["output.weight"].size
        state = [graph.input(name, [1, 1, width]) for name in ("hidden", "cell")]
        lstm = [weights[f"onnx::LSTM_{number}"] for number in (209, 210, 211)]
        encoded = graph.input("encoded", ["frames", 1, width])
        outputs, hidden, cell = graph.ops(3, "LSTM", encoded, *lstm, "", *state, hidden_size=width)
        rectified = graph.op("Relu", graph.op("Flatten", outputs))
        odds = graph.op("Gemm", rectified, weights["output.weight"].reshape(width, 1), weights["output.bias"])
        graph.output("speech", graph.op("Sigmoid", odds))
        graph.output("next_hidden", hidden)
        graph.output("next_cell", cell)
