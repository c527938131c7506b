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
from jb_env.kernels.types import Array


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
        rows, (state, starting) = self.rows(inputs), memory
        shape = *starting.shape, self.state_size
        if starting.size * self._cells != len(rows) or state.shape != shape[1:]:
            raise ValueError("the memory does not fit the batch")
        sums = rows @ self.weight + self.bias
        gates = (0.5 + 0.5 * np.tanh(0.5 * sums[:, : self.units])).reshape(shape)
        changes = sums[:, self.units :].copy().reshape(shape)
        states = np.empty_like(gates)
        _scan(gates, changes, starting, state, states)
        return np.hstack([rows, states.reshape(len(rows), -1)]), (rows, gates, changes, starting)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        rows, gates, changes, starting = saved
        gradient = gradient.reshape(len(rows), -1)
        of_states = gradient[:, -self.units :].copy().reshape(gates.shape)
        _scan_back(gates, starting, of_states)
        of_candidates = of_states * gates
        of_gates = of_candidates * (1 - gates) * changes
        of_sums = np.hstack([each.reshape(len(rows), -1) for each in (of_gates, of_candidates)])
        return rows.T @ of_sums, of_sums.sum(axis=0), (of_sums, gradient[:, : -self.units])

    def input_gradient(self, passed: Any) -> Array:
        of_sums, of_copy = passed
        return np.asarray(of_sums @ self.weight.T + of_copy)


@kernel
def _scan(gates: Array, changes: Array, starting: Array, state: Array, states: Array) -> None:
    """`changes` comes in as the candidates, and leaves as each one minus the state before it."""
    for step in range(gates.shape[0]):
        for env in range(gates.shape[1]):
            if starting[step, env]:
                state[env] = 0
            for unit in range(gates.shape[2]):
                change = changes[step, env, unit] - state[env, unit]
                changes[step, env, unit] = change
                state[env, unit] += gates[step, env, unit] * change
                states[step, env, unit] = state[env, unit]


@kernel
def _scan_back(gates: Array, starting: Array, of_states: Array) -> None:
    """Add to each state's gradient what it passes on to the later steps of its episode."""
    for step in range(gates.shape[0] - 1, 0, -1):
        for env in range(gates.shape[1]):
            if not starting[step, env]:
                later, earlier, gate = (
                    of_states[step, env],
                    of_states[step - 1, env],
                    gates[step, env],
                )
                for unit in range(len(gate)):
                    earlier[unit] += (np.float32(1) - gate[unit]) * later[unit]
