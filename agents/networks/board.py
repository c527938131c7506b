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
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError

CLUES = 5


def clues(observations: Array, rows: int, columns: int) -> tuple[Array, Array]:
    """Which cells are closed, and the network's inputs, both as (rows, columns, batch, ...)."""
    cells = rows * columns
    planes = observations[:, :-1].reshape(-1, PLANES, cells)
    counts = np.arange(PLANES - FIRST_COUNT_PLANE, dtype=np.float32) @ planes[:, FIRST_COUNT_PLANE:]
    closed, count = (
        np.ascontiguousarray(plane.T).reshape(rows, columns, -1)
        for plane in (planes[:, CLOSED_PLANE], counts)
    )
    closed_near = _sum_around(closed)
    inputs = np.ones((*closed.shape, CLUES), np.float32)  # The first stays 1, for the bias.
    inputs[..., 1] = count / 2
    inputs[..., 2] = closed_near / 4
    inputs[..., 3] = count / np.maximum(closed_near, 1)
    inputs[..., 4] = observations[:, -1] * cells / np.maximum(closed.sum(axis=(0, 1)), 1)
    return closed[..., None], inputs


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
