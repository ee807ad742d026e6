"""A perceptron with one hidden layer of sigmoid units and a softmax, trained by minibatch gradient descent (Adam).

It is trained on whitened inputs and with tanh units, as both speed learning. Whitening folds into the first layer, and
tanh(x) = 2 sigmoid(2x) - 1, so `sigmoid_layers` is the very same function.
"""

import numpy as np
from numba import njit

from agents.decoding.hybrid.acoustics import log_softmax
from agents.decoding.hybrid.phones import PHONES, Ints
from agents.shared.signals import Floats

_WEIGHT_DECAY = 0.08


@njit(cache=True, fastmath=True, error_model="numpy")
def _adam(state: Floats, gradient: Floats, rate: np.float32, decay: np.float32) -> None:
    values, means, squares = state[0], state[1], state[2]
    for at in range(len(gradient)):
        means[at] += np.float32(0.1) * (gradient[at] - means[at])
        squares[at] += np.float32(0.01) * (gradient[at] * gradient[at] - squares[at])
        values[at] -= rate * (means[at] / (np.sqrt(squares[at]) + np.float32(1e-8)) + decay * values[at])


def _whitening(rows: Floats) -> Floats:
    """A matrix that takes most of the correlation out of such rows, without blowing up their faintest directions."""
    variances, directions = np.linalg.eigh((rows.T @ rows / len(rows)).astype(np.float64))
    return np.asarray(directions / (variances + 0.05) ** 0.4 @ directions.T, np.float32)


class Perceptron:
    def __init__(self, examples: Floats, hidden: int, rng: np.random.Generator) -> None:
        """Start from random weights, for rows like the examples."""
        self._whitening = _whitening(examples)
        self._inputs, self._hidden = len(self._whitening), hidden
        self.state = np.zeros((3, (self._inputs + 1 + len(PHONES)) * hidden + len(PHONES)), np.float32)
        """All that changes in training: a row of parameters, and a row for each of Adam's averages."""
        self._gradient: Floats = np.zeros_like(self.state[0])
        first, first_bias, second, _ = self._layers = self._split(self.state[0])
        first[:] = rng.normal(0, 0.7 / self._inputs**0.5, first.shape)
        first_bias[:] = rng.normal(0, 1, hidden)
        second[:] = rng.normal(0, 0.1 / hidden**0.5, second.shape)

    def _split(self, flat: Floats) -> list[Floats]:
        ends = np.cumsum([self._inputs, 1, len(PHONES)]) * self._hidden
        first, first_bias, second, second_bias = np.split(flat, ends)
        return [first.reshape(self._inputs, -1), first_bias, second.reshape(self._hidden, -1), second_bias]

    def _forward(self, rows: Floats) -> tuple[Floats, Floats]:
        first, first_bias, second, second_bias = self._layers
        hidden = rows @ first
        hidden += first_bias
        np.tanh(hidden, out=hidden)
        return hidden, log_softmax(hidden @ second + second_bias)

    def __call__(self, rows: Floats) -> Floats:
        return self._forward(rows @ self._whitening)[1]

    def gradient(self, rows: Floats, labels: Ints) -> Floats:
        """The gradient of the mean cross-entropy, laid out as the parameters are."""
        first, first_bias, second, second_bias = self._split(self._gradient)
        rows = rows @ self._whitening
        hidden, log_posteriors = self._forward(rows)
        error = np.exp(np.maximum(log_posteriors, -30))  # Smaller values would turn denormal, and slow.
        error[np.arange(len(labels)), labels] -= 1
        error /= len(labels)
        np.matmul(hidden.T, error, out=second)
        error.sum(axis=0, out=second_bias)
        back = error @ self._layers[2].T
        back *= np.subtract(1, np.square(hidden, out=hidden), out=hidden)
        np.matmul(rows.T, back, out=first)
        back.sum(axis=0, out=first_bias)
        return self._gradient

    def learn(self, rows: Floats, labels: Ints, rate: float) -> None:
        _adam(self.state, self.gradient(rows, labels), np.float32(rate), np.float32(_WEIGHT_DECAY))

    def sigmoid_layers(self) -> list[Floats]:
        """The hidden layer's weights and biases, then the output layer's."""
        first, first_bias, second, second_bias = self._layers
        return [2 * self._whitening @ first, 2 * first_bias, 2 * second, second_bias - second.sum(axis=0)]
