"""The tuned part of the tagger in PyTorch: RoBERTa's upper layers with their low-rank corrections, and the head.

The published weights never change, so products with them, forwards and backwards, run on the int8 kernels that
the tagger uses at run time. On a CPU that is twice as fast as float32, and the adapter learns with the same rounding.
Messages are packed end to end as (token, `WIDTH`), so no work goes into padding.
"""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from agents.shared.tagger import OUTPUTS
from gistline.engines.shared import graph
from gistline.engines.shared.runtime import load_network
from gistline.engines.text.roberta import HEADS, MATRICES, NORMS, TUNED_LAYERS, WIDTH, BaseWeights, rowwise_linear

_RANK = 32
_HIDDEN = 384

Product = Callable[[Tensor], Tensor]


def _int8_product(weight: graph.Tensor, scratch: Path) -> Product:
    """A function from `value` to `value @ weight.T`."""
    with TemporaryDirectory(dir=scratch) as folder:
        path = Path(folder, "product.onnx")
        with graph.writing(path) as nodes:
            nodes.output("product", rowwise_linear(nodes, nodes.input("value", ["rows", weight.shape[1]]), weight))
        network = load_network(path)
    return lambda value: torch.from_numpy(network(value=value.detach().contiguous().numpy())[0])


class _FixedProduct(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, value: Tensor, product: Product, transposed: Product) -> Tensor:
        context.transposed = transposed
        return product(value)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(*gradients), None, None


class _AdaptedLinear(nn.Module):
    def __init__(self, weight: graph.Tensor, bias: graph.Tensor, scratch: Path) -> None:
        super().__init__()
        self._products = _int8_product(weight, scratch), _int8_product(weight.T, scratch)
        self._bias = torch.from_numpy(bias)
        outputs, inputs = weight.shape
        self.down = nn.Parameter(torch.randn(inputs, _RANK) * 0.6 * inputs**-0.5)
        self.up = nn.Parameter(torch.zeros(_RANK, outputs))

    def forward(self, value: Tensor) -> Tensor:
        fixed: Tensor = _FixedProduct.apply(value, *self._products)
        return fixed.add_(self._bias).addmm_(value @ self.down, self.up)


def _attend(stacked: Tensor) -> Tensor:
    """Self-attention within one message."""
    queries, keys, values = stacked.view(1, len(stacked), 3, HEADS, -1).permute(2, 0, 3, 1, 4)
    return functional.scaled_dot_product_attention(queries, keys, values)[0].transpose(0, 1).reshape(-1, WIDTH)


class _Layer(nn.ModuleDict):
    def __init__(self, base: BaseWeights, layer: int, scratch: Path) -> None:
        super().__init__(
            {name: _AdaptedLinear(*base.layer(layer, *parts), scratch) for name, parts in MATRICES.items()}
        )
        self._norms = {name: tuple(map(torch.from_numpy, base.layer(layer, part))) for name, part in NORMS.items()}

    def forward(self, value: Tensor, lengths: list[int]) -> Tensor:
        attended = torch.cat([_attend(message) for message in self["attend"](value).split(lengths)])
        value = self._residual(value, attended, "mix")
        return self._residual(value, functional.gelu(self["expand"](value)), "contract")

    def _residual(self, value: Tensor, change: Tensor, name: str) -> Tensor:
        weight, bias = self._norms[name]
        return functional.layer_norm(value + self[name](change), [WIDTH], weight, bias)


class TunedLayers(nn.Module):
    """Its parameters, by their names, are the adapter."""

    def __init__(self, base: BaseWeights, scratch: Path, prior_logits: Tensor) -> None:
        super().__init__()
        self.layers = nn.ModuleDict({str(layer): _Layer(base, layer, scratch) for layer in TUNED_LAYERS})
        self.hidden = nn.Linear(WIDTH, _HIDDEN)
        self.output = nn.Linear(_HIDDEN, OUTPUTS)
        self.output.bias.data[: len(prior_logits)] = prior_logits

    def forward(self, states: list[Tensor]) -> list[Tensor]:
        """From the frozen layers' output for each window, to each window's logits as (token, output)."""
        lengths, value = [len(window) for window in states], torch.cat(states).float()
        for layer in self.layers.values():
            value = layer(value, lengths)
        return list(self.output(functional.gelu(self.hidden(value))).split(lengths))
