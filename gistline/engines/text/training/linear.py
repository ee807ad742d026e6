"""Ridge regression from messages' features onto their classes. Time and memory grow in step with the messages."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from agents.category.encoder import Vectors
from agents.category.features import BUCKETS, Features, Linear, Scaling

_RIDGE = 0.2
_STEPS = 40
_LEAST_SPREAD = 0.02
_WEIGHT_STEP = 2**-10  # Weights are rounded to this, which halves a compressed model and moves no score by 0.01.


class Design:
    """The training messages as a matrix: a row for each, with the dense columns before the sparse ones."""

    def __init__(self, features: Sequence[Features]) -> None:
        self._scaling = scaling = _fit_scaling(features)
        self._width = features[0].pooled.size
        self._dense = np.fromiter(map(scaling.dense, features), (np.float32, self._width), len(features))
        starts = np.cumsum([0, *(len(one.buckets) for one in features)], dtype=np.int32)
        values = np.concatenate([scaling.sparse(one) for one in features])
        buckets = np.concatenate([one.buckets for one in features], dtype=np.int32)
        self._sparse = csr_array((values, buckets, starts), (len(features), BUCKETS))

    def scores(self, weights: Vectors) -> Vectors:
        scores: Vectors = self._dense @ weights[: self._width] + self._sparse @ weights[self._width :]
        return scores

    def solve(self, targets: Vectors, used: NDArray[np.bool_]) -> Vectors:
        """Weights for each column of `targets`, fitted to the rows that its column of `used` marks.

        Conjugate gradients need only products with the matrix, so one pass over it serves every class and fold.
        """

        def transposed(rows: Vectors) -> Vectors:
            return np.vstack([(rows.T @ self._dense).T, self._sparse.T @ rows])

        residual = direction = transposed(used * (targets - targets.mean(axis=0, where=used)))
        weights = np.zeros_like(residual)
        for _ in range(_STEPS):
            pushed = transposed(used * self.scores(direction)) + _RIDGE * direction
            error = (residual**2).sum(axis=0) + 1e-12
            step = error / ((direction * pushed).sum(axis=0) + 1e-12)
            weights, residual = weights + step * direction, residual - step * pushed
            direction = residual + (residual**2).sum(axis=0) / error * direction
        rounded: Vectors = np.rint(weights / _WEIGHT_STEP) * _WEIGHT_STEP
        return rounded

    def linear(self, weights: Vectors) -> Linear:
        return Linear(self._scaling, *np.split(weights.astype(np.float16), [self._width]))


def _fit_scaling(features: Sequence[Features]) -> Scaling:
    total, squares = np.zeros((2, *features[0].pooled.shape))
    filled = np.zeros(BUCKETS)
    for one in features:
        total += one.pooled
        squares += np.square(one.pooled, dtype=np.float32)
        filled[one.buckets] += 1
    mean = total / len(features)
    spread = np.sqrt(np.maximum(squares / len(features) - mean**2, 0)) + _LEAST_SPREAD
    rarity = 1 + np.log((len(features) + 1) / (filled + 1))
    return Scaling(mean.astype(np.float32), spread.astype(np.float32), rarity.astype(np.float16))
