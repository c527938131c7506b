"""The expert: it opens a cell that is certainly safe, or else makes the best guess it can find."""

import math

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.observe import tile_at
from jb_env.games.minesweeper.probabilities import (
    CLOSED,
    IMPOSSIBLE,
    MAX_NODES,
    NODE_DTYPE,
    OUTSIDE,
    TOO_HARD,
    deduce,
    find_probabilities,
)
from jb_env.games.minesweeper.rules import cell_count, may_open
from jb_env.games.minesweeper.state import FirstClick, Tile
from jb_env.kernels.jit import allocating_kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State

_GUESSES = 6  # how many of the safest cells get a look ahead
_LEAST_SAFETY = 0.9  # as a part of the safest cell's
_LOOK_AHEAD_NODES = 2**15
_PROGRESS_BONUS = 0.1  # for a guess after which some cell is certainly safe
_ROUNDING = 1e-9  # probabilities closer than this are equal


class Planner:
    """Plays from what is open and the number of mines. It trusts no flag, and sets none."""

    def __init__(self) -> None:
        self._nodes = np.empty(MAX_NODES, NODE_DTYPE)  # Pages that stay unused cost nothing.

    def __call__(self, states: Array, levels: Array, level_of: Array, configs: Array) -> Array:
        return _play(states, levels, level_of, configs, self._nodes)


@allocating_kernel
def _play(states: Array, levels: Array, level_of: Array, configs: Array, nodes: Array) -> Array:
    actions = np.zeros(len(states), np.int64)
    for env in range(len(states)):
        s, level = states[env], levels[level_of[env]]
        if s["outcome"] != Outcome.PLAYING:
            continue
        if s["open_count"] == 0:
            row, column = _opening(level, configs[0])
        else:
            board, around = visible_board(s, level)
            cell = _choose(board, around, level["mine_count"], nodes)
            row, column = cell // (level["columns"] + 2) - 1, cell % (level["columns"] + 2) - 1
        unflag = 0 if may_open(s, row, column) else cell_count(level)
        actions[env] = unflag + row * level["columns"] + column
    return actions


@allocating_kernel
def _opening(level: PackedLevel, config: Config) -> tuple[int, int]:
    """A corner is the likeliest 0. Where a 0 is certain, one further in opens more."""
    inset = 2 if config["first_click"] == FirstClick.ZERO and not level["fixed"] else 0
    return min(inset, level["rows"] // 2), min(inset, level["columns"] // 2)


@allocating_kernel
def visible_board(s: State, level: PackedLevel) -> tuple[Array, Array]:
    """The board as a player sees it, as `find_probabilities` takes it, and its `around`."""
    width = level["columns"] + 2
    board = np.full((level["rows"] + 2) * width, OUTSIDE, np.int8)
    for row in range(level["rows"]):
        for column in range(level["columns"]):
            tile = tile_at(s, row, column)
            board[(row + 1) * width + column + 1] = tile if tile < Tile.CLOSED else CLOSED
    return board, np.array([-width - 1, -width, 1 - width, -1, 1, width - 1, width, width + 1])


@allocating_kernel
def _choose(board: Array, around: Array, mines: int, nodes: Array) -> int:
    probabilities = np.empty(len(board))
    deduce(board, around, probabilities)
    for cell in range(len(board)):
        if board[cell] == CLOSED and probabilities[cell] == 0:
            return cell
    layouts = find_probabilities(board, around, mines, nodes, probabilities)
    safest = _safest(board, around, probabilities)
    if probabilities[safest] == 0 or layouts == TOO_HARD:
        return safest
    best, best_guess_value = safest, 0.0
    least_safety = _LEAST_SAFETY * (1 - probabilities[safest])
    for _ in range(_GUESSES):
        guess = _safest(board, around, probabilities)
        if 1 - probabilities[guess] < least_safety:
            break
        value = _guess_value(board, around, mines, nodes[:_LOOK_AHEAD_NODES], guess, layouts)
        if value == TOO_HARD:
            return safest
        if value > best_guess_value + _ROUNDING:
            best, best_guess_value = guess, value
        probabilities[guess] = 1
    return best


@allocating_kernel
def _safest(board: Array, around: Array, probabilities: Array) -> int:
    """Among equals, the cell with the fewest closed neighbours, whose number tells the most."""
    best, least = 0, math.inf
    for cell in range(len(board)):
        if board[cell] == CLOSED and probabilities[cell] < least:
            risk = probabilities[cell]
            if risk > 0:
                for offset in around:
                    near = cell + offset
                    risk += _ROUNDING * (
                        board[near] == CLOSED and probabilities[near] < 1 - _ROUNDING
                    )
            if risk < least - _ROUNDING / 2 or risk == 0:
                best, least = cell, risk
    return best


@allocating_kernel
def _guess_value(
    board: Array, around: Array, mines: int, nodes: Array, guess: int, layouts: float
) -> float:
    """How likely a guess and the safest move after it are safe, with a bonus for progress."""
    after, probabilities = board.copy(), np.empty(len(board))
    value = 0.0
    for number in range(len(around) + 1):
        after[guess] = number
        fitting = find_probabilities(after, around, mines, nodes, probabilities)
        if fitting == TOO_HARD:
            return TOO_HARD
        if fitting != IMPOSSIBLE:
            risk = probabilities[_safest(after, around, probabilities)]
            done = risk > 1 - _ROUNDING  # Only mines are left.
            next_value = 1 + _PROGRESS_BONUS if risk == 0 or done else 1 - risk
            value += math.exp(fitting - layouts) * next_value
    return value
