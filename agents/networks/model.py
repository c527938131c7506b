"""A network as a list of layers, which training and inference both run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_agents.networks.layers.cells import CellOutput, Cells, MinesweeperCells
from jb_agents.networks.layers.convolution import Convolution
from jb_agents.networks.layers.dense import Dense, Output
from jb_agents.networks.layers.layer import Layer, Memory, Shape, require_fit
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.layers.patches import Patches
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError

LAYER_TYPES: dict[str, type[Layer]] = {
    each.kind: each
    for each in (Dense, Output, Patches, MinGRU, Cells, MinesweeperCells, Convolution, CellOutput)
}

# A few weights can call for a vast amount of work, as patches and cells share theirs.
MAX_FOOTPRINT, MAX_LAYERS = 2**24, 256


class Model:
    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = list(layers)
        self.weights = [layer.weight for layer in layers]
        self.biases = [layer.bias for layer in layers]
        self.actions = layers[-1].outputs[0] - 1
        self.state_size = sum(layer.state_size for layer in layers if isinstance(layer, MinGRU))
        self.footprint = sum(layer.footprint for layer in layers)

    def copy_from(self, other: "Model") -> None:
        for own, given in zip(
            self.weights + self.biases, other.weights + other.biases, strict=True
        ):
            own[:] = given

    def empty_state(self, envs: int) -> Array:
        return np.zeros((envs, self.state_size), np.float32)

    def __call__(self, obs: Array, memory: Memory | None = None) -> Array:
        """A row of logits for each action and last a row of values, with a column per sample."""
        for layer in self.layers:
            obs = layer.forward(obs, memory)[0]
        return obs

    def forward(self, obs: Array, memory: Memory | None = None) -> tuple[Array, list[Any]]:
        """The same outputs, and what each layer has saved for `backward`."""
        tape = []
        for layer in self.layers:
            obs, saved = layer.forward(obs, memory)
            tape.append(saved)
        return obs, tape

    def backward(self, tape: list[Any], gradient: Array) -> tuple[list[Array], list[Array]]:
        """The gradients of the weights and of the biases, from that of the outputs."""
        of_weights, of_biases = [], []
        for layer, saved in zip(self.layers[::-1], tape[::-1], strict=True):
            of_weight, of_bias, passed = layer.backward(saved, gradient)
            of_weights.append(of_weight)
            of_biases.append(of_bias)
            if layer is not self.layers[0]:
                gradient = layer.input_gradient(passed)
        return of_weights[::-1], of_biases[::-1]


def assemble(kinds: Sequence[str], arrays: Sequence[tuple[Array, Array]], inputs: Shape) -> Model:
    """A model from each layer's kind, weight and bias. Any misfit raises FormatError."""
    require_fit(0 < len(kinds) == len(arrays) <= MAX_LAYERS and set(kinds) <= LAYER_TYPES.keys())
    is_output = [kind in (Output.kind, CellOutput.kind) for kind in kinds]
    require_fit(is_output[-1] and not any(is_output[:-1]) and kinds.count(MinGRU.kind) <= 1)
    require_fit(inputs and all(inputs[:3]))
    layers = []
    for kind, (weight, bias) in zip(kinds, arrays, strict=True):
        layers.append(LAYER_TYPES[kind](weight, bias, inputs))
        inputs = layers[-1].outputs
    if (model := Model(layers)).footprint > MAX_FOOTPRINT:
        raise FormatError(
            f"the policy needs {model.footprint:,} numbers for each observation, above the limit "
            f"of {MAX_FOOTPRINT:,}; check that this is the right file, and the right env for it"
        )
    return model
