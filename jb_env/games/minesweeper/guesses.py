"""The guesses that a board forces on a player who misses no deduction."""

from typing import NamedTuple

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.expert import visible_board
from jb_env.games.minesweeper.level import Level
from jb_env.games.minesweeper.openings import counts, openings
from jb_env.games.minesweeper.probabilities import (
    CLOSED,
    MAX_NODES,
    NODE_DTYPE,
    deduce,
    find_probabilities,
)
from jb_env.games.minesweeper.rules import act, begin
from jb_env.games.minesweeper.state import CONFIG_FIELDS, LAYOUT
from jb_env.kernels.jit import allocating_kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State

_CONFIG = np.zeros(1, list(CONFIG_FIELDS))


class Guess(NamedTuple):
    row: int
    column: int
    risk: float  # the probability of a mine there, from what could be seen


def safe_starts(level: Level) -> list[tuple[int, int]]:
    """The zeros, largest opening first. A board without one starts on its lowest numbers."""
    mined = level.mined
    if regions := openings(mined):
        return [cell for region in regions for cell in region]
    numbers = np.where(mined, 9, counts(mined))
    rows, columns = np.nonzero(numbers == numbers.min())
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def forced_guesses(level: Level, start: tuple[int, int], most: int | None = None) -> list[Guess]:
    """Where no cell is certainly safe, the likeliest of those without a mine is opened."""
    found = np.zeros((most or level.rows * level.columns, 3))
    state, nodes = np.zeros(1, LAYOUT.dtype), np.empty(MAX_NODES, NODE_DTYPE)
    cell = start[0] * level.columns + start[1]
    count = _clear(state[0], level.packed[0], _CONFIG[0], cell, level.mined, nodes, found)
    return [Guess(int(row), int(column), risk) for row, column, risk in found[:count].tolist()]


def probabilities_in(state: State, level: PackedLevel) -> Array:
    """Each cell's probability of a mine, judged from what is open. Open cells have NaN."""
    board, around = visible_board(state, level)
    probabilities, nodes = np.empty(len(board)), np.empty(MAX_NODES, NODE_DTYPE)
    find_probabilities(board, around, int(level["mine_count"]), nodes, probabilities)
    return np.where(board == CLOSED, probabilities, np.nan).reshape(level["rows"] + 2, -1)[
        1:-1, 1:-1
    ]


@allocating_kernel
def _clear(
    s: State,
    level: PackedLevel,
    config: Config,
    start: int,
    mined: Array,
    nodes: Array,
    found: Array,
) -> int:
    """Clear the board, or stop once `found` is full of guesses. Returns their number."""
    begin(s, level, config)
    act(s, level, config, start)
    count, columns = 0, level["columns"]
    while s["outcome"] == Outcome.PLAYING and count < len(found):
        board, around = visible_board(s, level)
        probabilities = np.empty(len(board))
        deduce(board, around, probabilities)
        if not ((board == CLOSED) & (probabilities == 0)).any():
            find_probabilities(board, around, level["mine_count"], nodes, probabilities)
        safest, least = 0, np.inf
        for cell in range(len(board)):
            row, column = cell // (columns + 2) - 1, cell % (columns + 2) - 1
            if board[cell] == CLOSED and not mined[row, column]:
                if probabilities[cell] == 0:
                    act(s, level, config, row * columns + column)
                if probabilities[cell] < least:
                    safest, least = row * columns + column, probabilities[cell]
        if least > 0:
            found[count, 0], found[count, 1] = divmod(safest, columns)
            found[count, 2] = least
            act(s, level, config, safest)
            count += 1
    return count
