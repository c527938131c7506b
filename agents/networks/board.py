"""The board network, in NumPy. `board_policy` trains the same network in torch.

Its layers are 3 x 3 convolutions that weigh all neighbours alike, as the rules do. They take
turns: open cells gather from the closed cells around them, then closed cells from the open ones.
Each layer also gets the `clues`, and adds to what its own kind of cell held two layers before.
The last layer's closed cells give the logits.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from jb_env.gamekit.game import Part
from jb_env.games.minesweeper.observe import CLOSED_PLANE, FIRST_COUNT_PLANE, FLAGGED_PLANE, PLANES
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError

CLUES = 5


def clues(observations: Array, rows: int, columns: int) -> tuple[Array, Array]:
    """Which cells are closed, and the network's inputs, both as (rows, columns, batch, ...)."""
    planes = observations[:, :-1].reshape(-1, PLANES, rows, columns)
    closed, inputs = planes[:, CLOSED_PLANE, ..., None], clues_by_board(observations, rows, columns)
    return closed.transpose(1, 2, 0, 3).copy(), inputs.transpose(1, 2, 0, 3).copy()


def clues_by_board(observations: Array, rows: int, columns: int) -> Array:
    """The inputs as (batch, rows, columns, CLUES)."""
    count = len(observations)
    boards = observations.reshape(count, PLANES * rows * columns + 1)
    inputs = np.empty((count, rows, columns, CLUES), np.float32)
    _find_clues(np.ascontiguousarray(boards, np.float32), inputs)
    return inputs


@kernel
def _find_clues(boards: Array, inputs: Array) -> None:
    _, rows, columns, _ = inputs.shape
    cells, one = rows * columns, np.float32(1)
    for at, board in enumerate(boards):
        closed, total = board[CLOSED_PLANE * cells :], np.float32(0)
        for cell in range(cells):
            total += closed[cell]
        for row in range(rows):
            for column in range(columns):
                count = near = np.float32(0)
                for plane in range(FIRST_COUNT_PLANE, PLANES):
                    shown = board[np.uint64((plane * rows + row) * columns + column)]
                    count += np.float32(plane - FIRST_COUNT_PLANE) * shown
                for y in range(max(row - 1, 0), min(row + 2, rows)):
                    for x in range(max(column - 1, 0), min(column + 2, columns)):
                        near += closed[np.uint64(y * columns + x)]
                own = inputs[at, row, column]
                own[0], own[1], own[2] = 1, count / 2, near / 4  # The first is for the bias.
                own[3] = count / max(near, one)
                own[4] = board[-1] * np.float32(cells) / max(total, one)


def _sum_around(values: Array) -> Array:
    """Sums over each 3 x 3 window of the first two axes."""
    tall = values.copy()
    tall[1:] += values[:-1]
    tall[:-1] += values[1:]
    total = tall.copy()
    total[:, 1:] += tall[:, :-1]
    total[:, :-1] += tall[:, 1:]
    return total


def check_arrays(arrays: Mapping[str, Array]) -> None:
    """Raise FormatError unless these are the arrays of a board network."""
    shapes = {name: array.shape for name, array in arrays.items()}
    first = shapes.get("clue_weights") or (0,)
    layers, width = first[0], first[-1]
    expected = {
        "clue_weights": (layers, CLUES, width),
        "neighbour_weights": (layers - 1, width, width),
        "logit_weights": (width,),
    }
    if shapes != expected or layers % 2 or not width:
        raise FormatError("the policy is damaged: its layers do not fit together")


def board_logits(
    arrays: Mapping[str, Array], obs_batch: Array, parts: Sequence[Part], num_actions: int
) -> Array:
    """The `action_logits` for flat grid observations of any board size."""
    _, rows, columns = parts[0].shape
    cells = rows * columns
    closed, inputs = clues(obs_batch, rows, columns)
    earlier: Array | int = 0
    latest = np.maximum(_weigh(inputs, arrays["clue_weights"][0]), 0) * (1 - closed)
    for layer, weights in enumerate(arrays["neighbour_weights"], 1):
        total = _weigh(inputs, arrays["clue_weights"][layer]) + _weigh(_sum_around(latest), weights)
        gate = closed if layer % 2 else 1 - closed
        earlier, latest = latest, np.maximum(total + earlier, 0) * gate
    scores = _weigh(latest, arrays["logit_weights"]).reshape(cells, -1).T
    return action_logits(scores, obs_batch, num_actions)


def action_logits(scores: Array, obs_batch: Array, num_actions: int) -> Array:
    """From a score per cell to one per action, which is -inf if it is not to be taken.

    No flag is set, and one is taken off only when every closed cell has one.
    """
    planes = obs_batch[:, :-1].reshape(-1, PLANES, scores.shape[1]) > 0
    flagged = planes[:, FLAGGED_PLANE]
    may_open = planes[:, CLOSED_PLANE] & ~flagged
    allowed = np.hstack([may_open, flagged & ~may_open.any(axis=1, keepdims=True)])
    return np.where(allowed, np.tile(scores, 2), -np.inf)[:, :num_actions]


def _weigh(values: Array, weights: Array) -> Array:
    """`values @ weights` as one matrix product, which is many times faster than a stack of them."""
    product: Array = values.reshape(-1, len(weights)) @ weights
    return product.reshape(*values.shape[:-1], -1)
