"""Measures how much each unit varies, and how far it sways the decoder.

Random noise is put on the decoder's choices, in proportion to how open each is, and sent back through the encoder. The
mean square of a unit's gradient is then its Fisher information, which compares units of any kind in any layer.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from agents.shared.signals import Floats
from devtools.pruning.decisions import Decisions
from devtools.pruning.gradients import DifferentiableEncoder

_CANDIDATES = 5
_TEMPERATURE = 3
"""A choice that was sure on this speech may be a close one on other speech, so the chances are flattened."""
_RUN = 8
"""Frames whose effects are added before they are squared, because a steady error does more harm than noise."""


class Scores(NamedTuple):
    """For every unit of every block, end to end."""

    mean: Floats
    variance: Floats
    sensitivity: Floats
    """The mean square of its gradient."""


def random_margins(logits: Tensor) -> Tensor:
    """A sum whose gradient has the Fisher matrix of each row's likeliest choices as its covariance."""
    best = logits.topk(_CANDIDATES).values
    chances = (best.detach() / _TEMPERATURE).softmax(-1)
    margins = best - (chances * best).sum(-1, keepdim=True)
    return (margins * chances.sqrt() * torch.randn_like(best)).sum()


def _run_sums(values: Tensor) -> Tensor:
    return values[: len(values) // _RUN * _RUN].unflatten(0, (-1, _RUN)).sum(1)


def _moments(activations: Tensor, gradients: Tensor) -> Tensor:
    terms = activations, activations**2, _run_sums(gradients) ** 2, _run_sums(activations * gradients) ** 2
    return torch.stack([term.sum(0) for term in terms])


def score(encoder: DifferentiableEncoder, decisions: Decisions, windows: Iterable[Floats]) -> Scores:
    torch.manual_seed(0)
    total, frames = torch.zeros((), dtype=torch.float64), 0
    units: list[Tensor] = []
    for mel in windows:
        units.clear()
        output = encoder(mel, lambda _, activations: units.append(activations.requires_grad_()) or activations)
        choices = decisions(output)
        gradients = torch.autograd.grad(sum(weight * random_margins(logits) for weight, logits in choices), units)
        blocks = [_moments(unit.detach()[0], gradient[0]) for unit, gradient in zip(units, gradients, strict=True)]
        moments = torch.cat(blocks, dim=1).double()
        # Gradients differ a hundredfold between windows. Each window counts by its length alone.
        moments[2:] *= len(output) / moments[3].sum()
        total, frames = total + moments, frames + len(output)
    mean, square, sensitivity, _ = (total / frames).numpy()
    return Scores(*np.array([mean, (square - mean**2).clip(0), sensitivity], np.float32))
