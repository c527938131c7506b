"""Fully connected layers: a hidden one with a ReLU, and the one that gives logits and a value."""

import math
from typing import Any

import numpy as np

from jb_agents.networks.layers.layer import (
    Layer,
    Memory,
    Shape,
    add_bias_and_relu,
    back_through_relu,
    require_fit,
)
from jb_env.kernels.types import Array


class Dense(Layer):
    """relu(rows @ weight + bias). A subclass cuts its inputs into rows in another way."""

    kind = "dense"

    def _output_shape(self) -> Shape:
        require_fit(len(self.weight) == math.prod(self.inputs))
        return self.bias.shape

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        rows = self.rows(inputs)
        outputs = rows @ self.weight
        add_bias_and_relu(outputs, self.bias)
        return outputs, (rows, outputs)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        rows, outputs = saved
        gradient, of_bias = gradient.reshape(outputs.shape), np.zeros_like(self.bias)
        back_through_relu(gradient, outputs, of_bias)
        return rows.T @ gradient, of_bias, gradient


class Output(Layer):
    """A logit for each action, and last the value.

    They come as (outputs, batch), so that a softmax over the actions works on long rows.
    """

    kind = "output"

    def _output_shape(self) -> Shape:
        require_fit(len(self.weight) == math.prod(self.inputs) and len(self.bias) > 1)
        return self.bias.shape

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        rows = self.rows(inputs)
        return np.add((rows @ self.weight).T, self.bias[:, None], order="C"), rows

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        return saved.T @ gradient.T, gradient.sum(axis=1), gradient.T
