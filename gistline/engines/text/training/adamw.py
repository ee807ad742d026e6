"""The optimiser of the summary model's networks."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from agents.shared.encoder import Vectors

T = TypeVar("T")


def descend(
    arrays: Sequence[Vectors],
    gradients: Callable[[list[T]], Sequence[Vectors]],
    lessons: Sequence[T],
    random: np.random.Generator,
    *,
    epochs: int,
    batch: int,
    rate: float,
    decay: float,
) -> None:
    """AdamW, in place, at a rate that falls to zero."""
    means, squares = ([np.zeros_like(array) for array in arrays] for _ in range(2))
    order = np.concatenate([random.permutation(len(lessons)) for _ in range(epochs)])
    batches = np.array_split(order, max(len(order) // batch, 1))
    for step, chosen in enumerate(batches, 1):
        now = rate * (1 - step / (len(batches) + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        found = gradients([lessons[index] for index in chosen])
        for array, gradient, mean, square in zip(arrays, found, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= now * (mean / (np.sqrt(square) + 1e-6) + decay * array)
