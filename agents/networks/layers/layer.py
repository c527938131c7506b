"""What all layers have in common: one weight matrix, one bias, and a pass in each direction."""

import math
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError

Shape: TypeAlias = tuple[int, ...]


class MisfitError(FormatError):
    """Arrays do not fit each other, or the inputs."""


class Memory(NamedTuple):
    """What a recurrent layer needs beside a batch, which then holds each step's envs in turn."""

    state: Array  # (envs, units). A forward pass moves it on, in place.
    starting: Array  # (steps, envs), True where an observation is its episode's first


class Layer(ABC):
    """A layer keeps nothing between calls, so threads can share it."""

    kind: ClassVar[str]  # its name in a policy file

    def __init__(self, weight: Array, bias: Array, inputs: Shape) -> None:
        """`inputs` is the shape of one sample. Arrays that do not fit it raise FormatError."""
        require_fit(weight.ndim == 2 and weight.size > 0 and bias.shape == weight.shape[1:])
        self.weight, self.bias, self.inputs = weight, bias, inputs
        self.outputs = self._output_shape()

    @abstractmethod
    def _output_shape(self) -> Shape:
        """The shape of one sample's outputs. It calls `require_fit` on the weight's shape."""

    @property
    def footprint(self) -> int:
        """About how many numbers a forward pass holds for each sample."""
        places = math.prod(self.outputs[:-1])
        return places * len(self.weight) + math.prod(self.outputs)

    @property
    def work(self) -> int:
        """About how many multiplications it makes for each sample."""
        return math.prod(self.outputs[:-1]) * self.weight.size

    def rows(self, inputs: Array) -> Array:
        """The matrix that the weight is multiplied with."""
        return inputs.reshape(-1, len(self.weight))

    @abstractmethod
    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        """The outputs for a batch, and whatever `backward` needs to have saved.

        For a layer in the middle of a network, that is a tuple that begins with its inputs.
        """

    @abstractmethod
    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        """The weight's and the bias's gradient, and what `input_gradient` needs.

        `gradient` is that of the outputs, and may be overwritten.
        """

    def input_gradient(self, passed: Any) -> Array:
        """The gradient of the inputs, in any shape. The first layer is spared this work."""
        return np.asarray(passed @ self.weight.T)


def require_fit(fits: object) -> None:
    if not fits:
        raise MisfitError("the policy is damaged: its layers do not fit together")


# Each of these makes one pass over memory, where NumPy would make two or three.


@kernel
def add_bias_and_relu(values: Array, bias: Array) -> None:
    for sample in range(values.shape[0]):
        for unit in range(values.shape[1]):
            value = values[sample, unit] + bias[unit]
            values[sample, unit] = np.float32(0) if value < 0 else value


@kernel
def back_through_relu(gradient: Array, activations: Array, of_bias: Array) -> None:
    for sample in range(gradient.shape[0]):
        for unit in range(gradient.shape[1]):
            gradient[sample, unit] *= np.float32(activations[sample, unit] > 0)
            of_bias[unit] += gradient[sample, unit]
