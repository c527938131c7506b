"""The first and the last layer of a network for boards. Both treat every cell alike."""

from typing import Any

import numpy as np

from jb_agents.networks.layers.dense import Dense
from jb_agents.networks.layers.layer import Layer, Memory, Shape, require_fit
from jb_env.kernels.types import Array

_CLUES = 4  # those of `board.clues`, but for its constant


class Cells(Dense):
    """From a flat grid to (rows, columns, channels).

    Its `inputs` are (planes, rows, columns, numbers). Each cell gets its own entry of each plane,
    and all the numbers that follow the planes.
    """

    kind = "cells"

    @staticmethod
    def features(inputs: Shape) -> int:
        return inputs[0] + inputs[3]

    def _output_shape(self) -> Shape:
        require_fit(len(self.inputs) == 4 and len(self.weight) == self.features(self.inputs))
        return *self.inputs[1:3], len(self.bias)

    def rows(self, inputs: Array) -> Array:
        planes, cells = self.inputs[0], self.inputs[1] * self.inputs[2]
        rows = np.empty((len(inputs), cells, len(self.weight)), np.float32)
        rows[..., :planes] = inputs[:, : planes * cells].reshape(-1, planes, cells).swapaxes(1, 2)
        rows[..., planes:] = self._other_features(inputs)
        return rows.reshape(-1, len(self.weight))

    def _other_features(self, inputs: Array) -> Array:
        """(batch, cells or 1, features)."""
        return inputs[:, None, inputs.shape[1] - self.inputs[3] :]


class MinesweeperCells(Cells):
    """In place of the board's density, each cell gets the sums and ratios of `board.clues`."""

    kind = "minesweeper_cells"

    @staticmethod
    def features(inputs: Shape) -> int:
        return inputs[0] + _CLUES

    def _other_features(self, inputs: Array) -> Array:
        from jb_agents.networks.board import clues_by_board

        found = clues_by_board(inputs, *self.inputs[1:3])
        return found[..., 1:].reshape(len(inputs), -1, _CLUES)


class CellOutput(Layer):
    """Like `Output`, with a logit for each kind of action and each cell, in that order.

    The value is the mean of the cells' values.
    """

    kind = "cell_output"

    def _output_shape(self) -> Shape:
        require_fit(len(self.inputs) == 3 and len(self.weight) == self.inputs[2])
        require_fit(len(self.bias) > 1)
        self.cells = self.inputs[0] * self.inputs[1]
        return ((len(self.bias) - 1) * self.cells + 1,)

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        rows = self.rows(inputs)
        scores = (rows @ self.weight).reshape(-1, self.cells, len(self.bias)).T
        scores = np.add(scores, self.bias[:, None, None], order="C")
        return np.vstack([*scores[:-1], scores[-1].mean(axis=0)]), rows

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        of_values = np.broadcast_to(gradient[-1] / self.cells, (self.cells, gradient.shape[1]))
        of_scores = np.vstack([gradient[:-1], of_values]).reshape(len(self.bias), self.cells, -1)
        of_rows = of_scores.T.reshape(-1, len(self.bias))
        return saved.T @ of_rows, of_scores.sum(axis=(1, 2)), of_rows
