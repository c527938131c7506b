"""A ReLU network with one output layer for the logits and the value, and its backward pass."""

import itertools
from collections.abc import Sequence

import numpy as np

from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array


class MLP:
    def __init__(self, sizes: Sequence[int], rng: np.random.Generator) -> None:
        """`sizes` are the inputs, each hidden layer's units, and the outputs."""
        self.weights = [
            rng.normal(0, inputs**-0.5, (inputs, units)).astype(np.float32)
            for inputs, units in itertools.pairwise(sizes)
        ]
        self.weights[-1] *= 0.01  # It starts with a nearly uniform policy.
        self.biases = [np.zeros(units, np.float32) for units in sizes[1:]]

    def forward(self, obs: Array) -> list[Array]:
        """Each layer's activations as (batch, units), from `obs` on, and last the outputs.

        Those are (outputs, batch), so that a softmax over the actions works on long rows.
        """
        layers = [obs]
        for weight, bias in zip(self.weights[:-1], self.biases, strict=False):
            layers.append(layers[-1] @ weight)
            _add_bias_and_relu(layers[-1], bias)
        outputs = layers[-1] @ self.weights[-1]
        return [*layers, np.add(outputs.T, self.biases[-1][:, None], order="C")]

    def backward(self, layers: list[Array], of_outputs: Array) -> tuple[list[Array], list[Array]]:
        """The gradients of the weights and of the biases, from that of the outputs."""
        of_weights, of_biases = [], [of_outputs.sum(axis=1)]
        gradient = of_outputs.T
        for depth in reversed(range(len(self.weights))):
            of_weights.append(layers[depth].T @ gradient)
            if depth:
                gradient = gradient @ self.weights[depth].T
                of_biases.append(np.zeros_like(self.biases[depth - 1]))
                _back_through_relu(gradient, layers[depth], of_biases[-1])
        return of_weights[::-1], of_biases[::-1]


# Each of these makes one pass over memory, where NumPy would make two or three.


@kernel
def _add_bias_and_relu(values: Array, bias: Array) -> None:
    for sample in range(values.shape[0]):
        for unit in range(values.shape[1]):
            value = values[sample, unit] + bias[unit]
            values[sample, unit] = np.float32(0) if value < 0 else value


@kernel
def _back_through_relu(gradient: Array, activations: Array, of_bias: Array) -> None:
    for sample in range(gradient.shape[0]):
        for unit in range(gradient.shape[1]):
            gradient[sample, unit] *= np.float32(activations[sample, unit] > 0)
            of_bias[unit] += gradient[sample, unit]
