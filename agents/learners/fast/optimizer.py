"""Muon (Jordan et al. 2024) for the hidden layers' weights, and Adam for the rest."""

import numpy as np

from jb_agents.networks.model import Model
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.matrices import multiply
from jb_env.kernels.types import Array

_MOMENTUM = 0.9
_BETAS = 0.9, 0.99
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ROUNDS = 5
_SMALL_VARIANCE = 0.05  # Variances below this count as about equal.
_LARGEST_GAIN = 1.5
_MEAN_RATE, _VARIANCE_RATE = 0.1, 0.05
_TINY = 1e-15  # Smaller averages become 0, before they decay into slow denormal numbers.


class Optimizer:
    def __init__(self, net: Model) -> None:
        self._net, self.updates = net, 0
        self.means = [np.zeros_like(each) for each in net.weights + net.biases]
        self.squares = [np.zeros_like(each) for each in net.weights[-1:] + net.biases]
        self._input_means: dict[int, Array] = {}  # by the layer's depth, as are the next two
        self._variances: dict[int, Array] = {}
        self._gains: dict[int, Array] = {}
        self._whitening_twice = np.eye(len(net.weights[0]), dtype=np.float32)

    def fit_inputs(self, obs: Array, strength: float) -> None:
        """Have the first layer learn as if its inputs were centred and partly decorrelated.

        Neighbouring tiles are nearly always alike, and would drown what tells states apart.
        """
        self._input_means[0] = obs.mean(axis=0)
        centred = obs - self._input_means[0]
        variances, axes = np.linalg.eigh(centred.T @ centred / len(obs))
        gains = _LARGEST_GAIN * (1 + np.maximum(variances, 0) / _SMALL_VARIANCE) ** (-strength / 2)
        self._whitening_twice = (axes * gains**2) @ axes.T

    def follow_features(self, depth: int, features: Array, strength: float) -> None:
        """Have a later layer learn as if its inputs were centred and varied more equally.

        A picture's small and rare things, such as a bomb, are otherwise lost beside the large.
        Features change as the network learns, so this takes a few of them at every update.
        """
        mean, variance = features.mean(axis=0), features.var(axis=0)
        means = self._input_means.setdefault(depth, mean)
        variances = self._variances.setdefault(depth, variance)
        means += _MEAN_RATE * (mean - means) + _TINY
        variances += _VARIANCE_RATE * (variance - variances) + _TINY
        shares = variances[:, None] / variances.mean()
        self._gains[depth] = (shares + _SMALL_VARIANCE) ** (-strength / 2)

    def step(
        self,
        of_weights: list[Array],
        of_biases: list[Array],
        muon_rate: float,
        adam_rate: float,
        decay: float,
    ) -> None:
        net, hidden = self._net, len(of_weights) - 1
        self.updates += 1
        for depth, mean in self._input_means.items():
            _centre(of_weights[depth], mean, of_biases[depth])
        for depth, gradient in enumerate(of_weights[:hidden]):
            _add_momentum(gradient.ravel(), self.means[depth].ravel())
            if depth == 0:
                direction = orthogonalize(gradient, self._whitening_twice @ gradient)
            elif depth in self._gains:
                direction = self._gains[depth] * orthogonalize(self._gains[depth] * gradient)
            else:
                direction = orthogonalize(gradient)
            _descend(muon_rate, decay, net.weights[depth].ravel(), direction.ravel())
            if depth in self._input_means:
                net.biases[depth] += self._input_means[depth] @ direction
        # Both averages start at 0, which this corrects for.
        rate = adam_rate * (1 - _BETAS[1] ** self.updates) ** 0.5 / (1 - _BETAS[0] ** self.updates)
        parameters, gradients = net.weights[-1:] + net.biases, of_weights[-1:] + of_biases
        for arrays in zip(parameters, gradients, self.means[hidden:], self.squares, strict=True):
            _adam(rate, *(array.ravel() for array in arrays))


def orthogonalize(matrix: Array, whitened_twice: Array | None = None) -> Array:
    """The matrix with all its singular values near 1, so that no direction drowns the others.

    Given W @ W @ matrix for a symmetric W, the result is W @ orthogonalize(W @ matrix).
    """
    if whitened_twice is None:
        if matrix.shape[0] < matrix.shape[1]:
            return np.ascontiguousarray(orthogonalize(matrix.T).T)
        whitened_twice = matrix
    # Each round multiplies x by a polynomial of x.T @ x, so all can work on that smaller matrix.
    gram = matrix.T @ whitened_twice
    work = np.empty((3, *gram.shape), np.float32)
    _newton_schulz(gram, work[0], work[1], work[2])
    return np.asarray(whitened_twice @ work[0])


@kernel
def _newton_schulz(gram: Array, product: Array, factor: Array, spare: Array) -> None:
    """Make `product` that of all the rounds' polynomials."""
    (a, b, c), side, size = _NEWTON_SCHULZ, len(gram), 1e-24
    for at in range(side):
        size += gram[at, at]
    _scale(gram, 1 / size, 0, gram)
    for turn in range(_ROUNDS):
        _scale(gram, c, b, spare)
        multiply(gram, spare, factor)
        _scale(factor, 1, a, factor)
        if turn:
            multiply(product, factor, spare)
        _scale(spare if turn else factor, 1 if turn else size**-0.5, 0, product)
        if turn < _ROUNDS - 1:
            multiply(factor, gram, spare)
            multiply(spare, factor, gram)


@subroutine
def _scale(matrix: Array, factor: float, diagonal: float, result: Array) -> None:
    for row in range(len(matrix)):
        for column in range(len(matrix)):
            result[row, column] = np.float32(factor) * matrix[row, column]
        result[row, row] += diagonal


@kernel
def _centre(of_weight: Array, mean: Array, of_bias: Array) -> None:
    """Make a weight's gradient that of inputs from which their mean was taken."""
    for row in range(of_weight.shape[0]):
        for column in range(of_weight.shape[1]):
            of_weight[row, column] -= mean[row] * of_bias[column]


@kernel
def _descend(rate: float, decay: float, weight: Array, direction: Array) -> None:
    """Take a step, and leave what was subtracted in `direction`."""
    for at in range(len(weight)):
        direction[at] = np.float32(rate) * (direction[at] + np.float32(decay) * weight[at])
        weight[at] -= direction[at]


@kernel
def _add_momentum(gradient: Array, momentum: Array) -> None:
    """Nesterov's: the gradient gains the momentum that it has just joined."""
    for at in range(len(gradient)):
        mean = np.float32(_MOMENTUM) * momentum[at] + gradient[at]
        momentum[at] = mean = np.float32(0) if abs(mean) < _TINY else mean
        gradient[at] += np.float32(_MOMENTUM) * mean


@kernel
def _adam(rate: float, parameter: Array, gradient: Array, means: Array, squares: Array) -> None:
    for at in range(len(parameter)):
        mean = _BETAS[0] * means[at] + (1 - _BETAS[0]) * gradient[at]
        square = _BETAS[1] * squares[at] + (1 - _BETAS[1]) * gradient[at] ** 2
        means[at], squares[at] = 0 if abs(mean) < _TINY else mean, max(square, _TINY**2)
        parameter[at] -= rate * mean / (np.sqrt(square) + 1e-8)
