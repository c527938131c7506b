"""A residual 3 x 3 convolution over a board: relu(x + convolution(x) + bias)."""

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
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array

# The weight is a stack of (channels in, channels out) matrices: one for each cell of the window,
# or else one for the cell itself and one for the window's sum. The second form is for rules that
# treat all neighbours alike. It is cheaper, and what it learns holds in every direction.
EACH_NEIGHBOUR, NEIGHBOURS_ALIKE = 9, 2
SUM_SCALE = np.float32(1 / 4)


class Convolution(Layer):
    """From (rows, columns, channels) to the same. Cells beyond the edge count as zero."""

    kind = "convolution"

    def _output_shape(self) -> Shape:
        require_fit(len(self.inputs) == 3)
        self.matrices, rest = divmod(len(self.weight), self.inputs[2])
        require_fit(not rest and self.matrices in (EACH_NEIGHBOUR, NEIGHBOURS_ALIKE))
        return *self.inputs[:2], len(self.bias)

    def rows(self, inputs: Array) -> Array:
        windows = self._windows(np.ascontiguousarray(inputs))
        return np.concatenate(windows, axis=2).reshape(-1, len(self.weight))

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        # BLAS is half as fast again on each board's small matrix as on one tall matrix.
        cells = inputs.reshape(-1, self.inputs[0] * self.inputs[1], self.inputs[2])
        outputs = _sum_of_products(self._windows(cells), self._stack()).reshape(-1, len(self.bias))
        add_bias_and_relu(outputs, self.bias)
        return outputs, (cells, outputs)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        cells, outputs = saved
        gradient, of_bias = gradient.reshape(outputs.shape), np.zeros_like(self.bias)
        back_through_relu(gradient, outputs, of_bias)
        # A cell gets its gradient from the cells that saw it, which lie the opposite way.
        windows = self._windows(gradient.reshape(*cells.shape[:2], -1))
        if self.matrices == EACH_NEIGHBOUR:
            windows.reverse()
        of_weight = np.vstack([(cells.swapaxes(1, 2) @ window).sum(axis=0) for window in windows])
        return of_weight, of_bias, windows

    def input_gradient(self, passed: Any) -> Array:
        return _sum_of_products(passed, self._stack().swapaxes(1, 2).copy())

    def _stack(self) -> Array:
        """The weight's matrices. The cell's own also carries its inputs through."""
        stack = self.weight.reshape(self.matrices, self.inputs[2], -1).copy()
        own = stack[4 if self.matrices == EACH_NEIGHBOUR else 0]
        own += np.eye(*own.shape, dtype=np.float32)
        return stack

    def _windows(self, cells: Array) -> list[Array]:
        """What each of the weight's matrices is multiplied with, as (boards, cells, channels)."""
        (rows, columns, _), channels = self.inputs, cells.shape[2]
        if self.matrices == NEIGHBOURS_ALIKE:
            lines = cells.reshape(-1, rows, columns * channels)
            sums, padded = np.empty_like(lines), np.zeros((columns + 2) * channels, np.float32)
            _sum_windows(lines, channels, padded, sums)
            return [cells, sums.reshape(cells.shape)]
        boards = np.pad(
            cells.reshape(-1, rows, columns, channels), [(0, 0), (1, 1), (1, 1), (0, 0)]
        )
        return [
            boards[:, y : y + rows, x : x + columns].reshape(cells.shape)
            for y in range(3)
            for x in range(3)
        ]


def _sum_of_products(windows: list[Array], stack: Array) -> Array:
    total: Array = windows[0] @ stack[0]
    for window, matrix in zip(windows[1:], stack[1:], strict=True):
        total += window @ matrix
    return total


@kernel
def _sum_windows(lines: Array, channels: int, padded: Array, sums: Array) -> None:
    """Three rows are added up in the middle of `padded`, and then three columns of that."""
    boards, rows, length = lines.shape
    middle, right = padded[channels:], padded[2 * channels :]
    for board in range(boards):
        for row in range(rows):
            above, below = lines[board, max(row - 1, 0)], lines[board, min(row + 1, rows - 1)]
            has_above, has_below = np.float32(row > 0), np.float32(row < rows - 1)
            line, target = lines[board, row], sums[board, row]
            for at in range(length):
                middle[at] = has_above * above[at] + line[at] + has_below * below[at]
            for at in range(length):
                target[at] = (padded[at] + middle[at] + right[at]) * SUM_SCALE
