"""Minesweeper's rules. An action below rows x columns opens that cell; the rest toggle flags."""

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.bits import Bits, bit, count, has, row_of, whole_row, widen
from jb_env.games.minesweeper.state import NO_CELL
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.rng import below
from jb_env.kernels.types import Array, Config, PackedLevel, State

WIN_REWARD = 1.0
MINE_REWARD = -1.0
MASKED_REWARD = -0.01
STEPS_PER_ACTION = 2  # An episode is cut off after this many steps per action of the space.


@inline_kernel
def cell_count(level: PackedLevel) -> int:
    return int(level["rows"] * level["columns"])


@inline_kernel
def safe_count(level: PackedLevel) -> int:
    return int(cell_count(level) - level["mine_count"])


@inline_kernel
def action_count(level: PackedLevel, config: Config) -> int:
    return cell_count(level) * (2 if config["flags"] else 1)


@inline_kernel
def mines_around(s: State, row: int, column: int) -> int:
    """The number that a safe cell shows."""
    mines, window = s["mines"], widen(bit(column))
    above, beneath = row_of(mines, row - 1), row_of(mines, row + 1)
    return count(above & window) + count(mines[row] & window) + count(beneath & window)


@inline_kernel
def may_flag(s: State, row: int, column: int) -> bool:
    return not has(s["opened"], row, column)


@inline_kernel
def may_open(s: State, row: int, column: int) -> bool:
    return may_flag(s, row, column) & (not has(s["flagged"], row, column))


@kernel
def begin(s: State, level: PackedLevel, config: Config) -> None:
    s["exploded"] = NO_CELL
    if level["fixed"]:
        for row in range(level["rows"]):
            s["mines"][row] = level["mines"][row]
        s["laid"] = True


@kernel
def act(s: State, level: PackedLevel, config: Config, action: int) -> float:
    s["overdue"] = s["steps"] >= STEPS_PER_ACTION * action_count(level, config)
    flagging = action >= cell_count(level)
    row, column = divmod(int(action) % cell_count(level), int(level["columns"]))
    if flagging and may_flag(s, row, column):
        s["flagged"][row] ^= bit(column)
        return 0.0
    if not flagging and may_open(s, row, column):
        if not s["laid"]:
            _lay_mines(s, level, config["first_click"], row, column)
        return _open(s, level, row, column)
    return MASKED_REWARD


@kernel
def mask(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    columns = level["columns"]
    # Unsigned indices spare Numba's handling of negative ones, which slows these loops.
    for row in range(level["rows"]):
        for column in range(columns):
            out[np.uint64(row * columns + column)] = may_open(s, row, column)
        if config["flags"]:
            for column in range(columns):
                action = cell_count(level) + row * columns + column
                out[np.uint64(action)] = may_flag(s, row, column)


@inline_kernel
def _kept_clear(centre: int, side: int, length: int) -> tuple[int, int]:
    """The first and one past the last place of a stretch of `side` cells, cut at the edges."""
    first = centre - side // 2
    return max(first, 0), min(first + side, length)


@inline_kernel
def _lay_mines(s: State, level: PackedLevel, clear_side: int, row: int, column: int) -> None:
    """Selection sampling: every layout is equally likely, and a full board takes no longer."""
    top, bottom = _kept_clear(row, clear_side, level["rows"])
    left, right = _kept_clear(column, clear_side, level["columns"])
    places = cell_count(level) - (bottom - top) * (right - left)
    mines = level["mine_count"]
    for y in range(level["rows"]):
        for x in range(level["columns"]):
            if not (top <= y < bottom and left <= x < right):
                if below(s, places) < mines:
                    s["mines"][y] |= bit(x)
                    mines -= 1
                places -= 1
    s["laid"] = True


@inline_kernel
def _open(s: State, level: PackedLevel, row: int, column: int) -> float:
    if has(s["mines"], row, column):
        s["exploded"] = row * level["columns"] + column
        s["outcome"] = Outcome.LOST
        return MINE_REWARD
    opened = _reveal(s, row, bit(column))
    if mines_around(s, row, column) == 0:
        opened += _chain_reveal(s, level)
    s["open_count"] += opened
    reward = opened / safe_count(level)
    if s["open_count"] == safe_count(level):
        s["outcome"] = Outcome.CLEARED
        reward += WIN_REWARD
    return reward


@inline_kernel
def _reveal(s: State, row: int, cells: Bits) -> int:
    """Open safe cells, taking off any wrong flags. Returns how many were closed."""
    fresh = cells & ~s["opened"][row]
    s["opened"][row] |= fresh
    s["flagged"][row] &= ~fresh
    return count(fresh)


@inline_kernel
def _chain_reveal(s: State, level: PackedLevel) -> int:
    """Open the neighbours of every open 0 until none is left. Returns how many opened."""
    rows, mines = level["rows"], s["mines"]
    opened, before = 0, -1
    while opened > before:
        before = opened
        for row in range(rows):
            near_mines = widen(row_of(mines, row - 1) | mines[row] | row_of(mines, row + 1))
            reach = widen(s["opened"][row] & ~near_mines) & whole_row(level["columns"])
            for near in range(max(row - 1, 0), min(row + 2, rows)):
                opened += _reveal(s, near, reach)
    return opened
