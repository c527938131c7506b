"""Memory: the MinGRU of Feng et al. (2024).

    gate = sigmoid(x @ Wg + bg)        state = (1 - gate) * state + gate * (x @ Wc + bc)

No matrix multiplies the state. So all steps share one matrix product, and only a cheap scan over
single numbers has to go step by step.
"""

import math
from typing import Any

import numpy as np

from jb_agents.networks.layers.layer import Layer, Memory, Shape, require_fit
from jb_env.kernels.jit import kernel
from jb_env.kernels.matrices import multiply
from jb_env.kernels.types import Array

_HALF = np.float32(0.5)


class MinGRU(Layer):
    """Its weight is Wg beside Wc. Its outputs are its inputs beside the new state.

    On a board, each cell has a state of its own.
    """

    kind = "min_gru"

    def _output_shape(self) -> Shape:
        require_fit(len(self.weight) == self.inputs[-1] and len(self.bias) % 2 == 0)
        self.units, self._cells = len(self.bias) // 2, math.prod(self.inputs[:-1])
        self.state_size = self._cells * self.units
        return *self.inputs[:-1], len(self.weight) + self.units

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        assert memory is not None
        rows, (state, starting) = np.ascontiguousarray(self.rows(inputs), np.float32), memory
        steps, envs = starting.shape
        if steps * envs * self._cells != len(rows) or state.shape != (envs, self.state_size):
            raise ValueError("the memory does not fit the batch")
        gates, changes = (np.empty((len(rows), self.units), np.float32) for _ in range(2))
        outputs = np.empty((len(rows), self.outputs[-1]), np.float32)
        _weigh(rows, self.weight, self.bias, gates, changes)
        np.tanh(gates, out=gates)  # A kernel's is many times slower.
        _scan(rows, gates, changes, starting, state, outputs)
        return outputs, (rows, gates, changes, starting)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        rows, gates, changes, starting = saved
        gradient, of_bias = gradient.reshape(len(rows), -1), np.zeros_like(self.bias)
        of_sums = np.empty((len(rows), len(of_bias)), np.float32)
        of_state = np.zeros((len(rows) // len(starting), self.units), np.float32)
        _scan_back(gates, changes, starting, gradient, of_state, of_sums, of_bias)
        return rows.T @ of_sums, of_bias, (of_sums, gradient[:, : -self.units])

    def input_gradient(self, passed: Any) -> Array:
        of_sums, of_copy = passed
        return np.asarray(of_sums @ self.weight.T + of_copy)


@kernel
def _weigh(rows: Array, weight: Array, bias: Array, gates: Array, candidates: Array) -> None:
    """The gates' sums are halved, as sigmoid(x) = (1 + tanh(x / 2)) / 2."""
    units = gates.shape[1]
    multiply(rows, weight[:, :units], gates)
    multiply(rows, weight[:, units:], candidates)
    later = bias[units:]
    for row in range(len(rows)):
        for unit in range(units):
            gates[row, unit] = _HALF * (gates[row, unit] + bias[unit])
            candidates[row, unit] += later[unit]


@kernel
def _scan(
    rows: Array, gates: Array, changes: Array, starting: Array, state: Array, outputs: Array
) -> None:
    """`changes` comes in as the candidates, and leaves as each one minus the state before it."""
    units, cells = gates.shape[1], len(rows) // starting.size
    for row in range(len(rows)):
        step, env = divmod(row // cells, len(state))
        own, states = state[env, row % cells * units :], outputs[row, rows.shape[1] :]
        for at in range(rows.shape[1]):
            outputs[row, at] = rows[row, at]
        for unit in range(units if starting[step, env] else 0):
            own[unit] = 0
        for unit in range(units):
            gates[row, unit] = _HALF + _HALF * gates[row, unit]
            changes[row, unit] -= own[unit]
        for unit in range(units):
            own[unit] = states[unit] = own[unit] + gates[row, unit] * changes[row, unit]


@kernel
def _scan_back(
    gates: Array,
    changes: Array,
    starting: Array,
    gradient: Array,
    of_state: Array,
    of_sums: Array,
    of_bias: Array,
) -> None:
    """`of_state` holds what each state passes on to the later steps of its episode."""
    units, cells = gates.shape[1], len(gates) // starting.size
    for row in range(len(gates) - 1, -1, -1):
        step, env = divmod(row // cells, starting.shape[1])
        passed, given = of_state[row % len(of_state)], gradient[row, -units:]
        of_candidates, goes_on = of_sums[row, units:], np.float32(not starting[step, env])
        for unit in range(units):
            total = passed[unit] + given[unit]
            of_candidates[unit] = total * gates[row, unit]
            passed[unit] = goes_on * (total - of_candidates[unit])
        for unit in range(units):
            slope = (np.float32(1) - gates[row, unit]) * changes[row, unit]
            of_sums[row, unit] = of_candidates[unit] * slope
        for at in range(len(of_bias)):
            of_bias[at] += of_sums[row, at]
