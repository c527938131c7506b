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
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.matrices import add_product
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
        boards = self._boards(inputs, self.inputs[2])
        windows = np.empty((len(boards), self.matrices, *boards.shape[1:]), np.float32)
        _all_windows(boards, self.inputs[1], np.empty(boards.shape[1:], np.float32), windows)
        return windows.swapaxes(1, 2).reshape(-1, len(self.weight))

    def forward(self, inputs: Array, memory: Memory | None) -> tuple[Array, Any]:
        boards, stack = self._boards(inputs, self.inputs[2]), self.stack()
        outputs = np.empty((*boards.shape[:2], len(self.bias)), np.float32)
        scratch = _scratch(boards, outputs)
        _forward(boards, self.inputs[1], stack, self.bias, *scratch, outputs)
        return outputs, (boards, outputs, stack)

    def backward(self, saved: Any, gradient: Array) -> tuple[Array, Array, Any]:
        boards, outputs, stack = saved
        gradient, of_bias = self._boards(gradient, len(self.bias)), np.zeros_like(self.bias)
        of_stack, of_boards = np.zeros_like(stack), np.empty_like(boards)
        scratch = _scratch(outputs, boards)
        given = boards, self.inputs[1], stack.swapaxes(1, 2).copy(), outputs, gradient
        _backward(*given, *scratch, np.empty_like(stack[0]), of_stack, of_bias, of_boards)
        return of_stack.reshape(self.weight.shape), of_bias, of_boards

    def input_gradient(self, passed: Any) -> Array:
        return np.asarray(passed)

    def stack(self) -> Array:
        """The weight's matrices. The cell's own also carries its inputs through."""
        stack = self.weight.reshape(self.matrices, self.inputs[2], -1).copy()
        own = stack[4 if self.matrices == EACH_NEIGHBOUR else 0]
        own.ravel()[: min(own.shape) * own.shape[1] : own.shape[1] + 1] += 1
        return stack

    def _boards(self, cells: Array, channels: int) -> Array:
        shape = -1, self.inputs[0] * self.inputs[1], channels
        return np.ascontiguousarray(cells, np.float32).reshape(shape)


def _scratch(sources: Array, targets: Array) -> tuple[Array, Array]:
    """Room for two boards like the first, and for one like the second."""
    return np.empty((2, *sources.shape[1:]), np.float32), np.empty(targets.shape[1:], np.float32)


# These work on one board at a time, as (cells, channels), which stays in the processor's cache.


@kernel
def _forward(
    boards: Array,
    columns: int,
    stack: Array,
    bias: Array,
    spares: Array,
    term: Array,
    outputs: Array,
) -> None:
    for at in range(len(boards)):
        for place in range(len(stack)):
            window = _window(boards[at], columns, place, len(stack), spares[0], spares[1])
            add_product(window, stack[place], place == 0, term, outputs[at])
        add_bias_and_relu(outputs[at], bias)


@kernel
def _backward(
    boards: Array,
    columns: int,
    turned: Array,
    outputs: Array,
    gradient: Array,
    spares: Array,
    term: Array,
    of_matrix: Array,
    of_stack: Array,
    of_bias: Array,
    of_boards: Array,
) -> None:
    count = len(turned)
    for at in range(len(boards)):
        back_through_relu(gradient[at], outputs[at], of_bias)
        for place in range(count):
            # A cell gets its gradient from the cells that saw it, which lie the opposite way.
            opposite = count - 1 - place if count == EACH_NEIGHBOUR else place
            window = _window(gradient[at], columns, opposite, count, spares[0], spares[1])
            add_product(boards[at].T, window, False, of_matrix, of_stack[place])
            add_product(window, turned[place], place == 0, term, of_boards[at])


@kernel
def _all_windows(boards: Array, columns: int, spare: Array, windows: Array) -> None:
    for at in range(len(boards)):
        for place, target in enumerate(windows[at]):
            window = _window(boards[at], columns, place, windows.shape[1], spare, target)
            for number in range(window.size):
                target.reshape(-1)[number] = window.reshape(-1)[number]


@kernel
def _window(
    board: Array, columns: int, place: int, count: int, spare: Array, window: Array
) -> Array:
    """What one of the weight's `count` matrices is multiplied with."""
    if count == NEIGHBOURS_ALIKE and place == 0:
        return board
    channels = board.shape[1]
    source, tall, target, line = (
        board.reshape(-1),
        spare.reshape(-1),
        window.reshape(-1),
        columns * channels,
    )
    if count == NEIGHBOURS_ALIKE:
        _mix(source, len(source), line, 1, 1, 1, tall)
        scale = float(SUM_SCALE)
        _mix(tall, line, channels, scale, scale, scale, target)
    else:
        y, x = divmod(place, 3)
        _mix(source, len(source), line, y == 0, y == 1, y == 2, tall)
        _mix(tall, line, channels, x == 0, x == 1, x == 2, target)
    return window


@subroutine
def _mix(
    source: Array, length: int, step: int, before: float, own: float, after: float, target: Array
) -> None:
    """Weigh each number and the two that lie `step` away, within pieces of this length."""
    first, middle, last = np.float32(before), np.float32(own), np.float32(after)
    one, size, inner = np.uint64(step), np.uint64(length), np.uint64(length - step)
    for start in range(0, len(source), length):
        given, mixed = source[start:], target[start:]
        for at in range(one):
            mixed[at] = middle * given[at] + (last * given[at + one] if inner else np.float32(0))
        for at in range(one, inner):
            mixed[at] = first * given[at - one] + middle * given[at] + last * given[at + one]
        for at in range(max(one, inner), size):
            mixed[at] = first * given[at - one] + middle * given[at]
