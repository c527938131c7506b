"""A stage's distance map: where Mario can stand, and how long he takes between such spots.

It is found by trying moves with the real rules, in a stage without enemies.
"""

from typing import NamedTuple

import numpy as np

from jb_env.games.mario_bros.bodies import body_box
from jb_env.games.mario_bros.physics import solid_in, variable
from jb_env.games.mario_bros.rules import RUN_SPEED, move_mario
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    FLOOR,
    LAYOUT,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    NOTHING,
    POW,
    ROWS,
    TOP,
    WIDTH,
)
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

UNREACHABLE = 100_000
_STRIDE_TICKS = 4
SPACING = _STRIDE_TICKS * RUN_SPEED
_COLUMNS = WIDTH // SPACING
_ROWS_ABOVE = 3  # A POW block can stand this far above the screen.
_MAX_MOVE_TICKS = 200
MAX_SPOTS = (_ROWS_ABOVE + ROWS) * _COLUMNS

# Whether he jumps, and the ticks at which he starts and stops steering.
_MOVES = np.array(
    [(0, 0, stop) for stop in (4, 8, _MAX_MOVE_TICKS)]
    + [(1, start, stop) for start in (0, 12) for stop in (20, 36, _MAX_MOVE_TICKS)]
)


class Routes(NamedTuple):
    spots: Array  # a grid of the spots' numbers, read with `spot_at`
    under: Array  # likewise, the spot from which a jump bumps that place
    under_pow: Array  # per spot: whether a jump from it hits the POW block
    ticks: Array  # from one spot to another
    places: Array  # per spot: his x and y on it


@subroutine
def _row(y: int) -> int:
    return min(max((y + CELL_HEIGHT - 1) // CELL_HEIGHT + _ROWS_ABOVE, 0), _ROWS_ABOVE + ROWS - 1)


@kernel
def spot_at(grid: Array, x: int, y: int, reach: int) -> int:
    """The entry for a point on a surface, or else the nearest within `reach` columns."""
    line, column = grid[_row(y)], x // SPACING
    for away in range(reach + 1):
        spot = max(line[(column + away) % _COLUMNS], line[(column - away) % _COLUMNS])
        if spot != NOTHING:
            return int(spot)
    return NOTHING


@subroutine
def spot_of(spots: Array, s: State) -> int:
    return spot_at(spots, s["x"] + MARIO_WIDTH // 2, s["y"] + MARIO_HEIGHT, variable(1))


@kernel
def can_reach(routes: Routes, spot: int, s: State, level: PackedLevel, slot: int) -> bool:
    """Whether a way leads from a spot to where a body stands. True of a body in the air."""
    x, y, width, height = body_box(s, level, slot)
    there = spot_at(routes.spots, x + width // 2, y + height, variable(3))
    if there == NOTHING:
        return bool(s["body_vy"][slot] != 0)
    return bool(routes.ticks[spot, there] < UNREACHABLE)


@kernel
def landing_spot(s: State, level: PackedLevel, routes: Routes) -> int:
    """Where he comes down if he lets go of the keys. This overwrites the state."""
    s["entry"], s["steer"], s["jump"], s["on_ground"] = 0, 0, False, False
    for _ in range(_MAX_MOVE_TICKS):
        if not s["on_ground"]:
            move_mario(s, level)
    return max(spot_of(routes.spots, s), 0)


@kernel
def _find_spots(level: PackedLevel, spots: Array, places: Array) -> int:
    count = 0
    for row in range(len(spots)):
        feet = min((row - _ROWS_ABOVE) * CELL_HEIGHT, level["solids"][FLOOR, TOP])
        for column in range(_COLUMNS if _row(feet) == row else 0):
            x, y = column * SPACING + (SPACING - MARIO_WIDTH) // 2, feet - MARIO_HEIGHT
            fits = solid_in(level, (x, y, MARIO_WIDTH, MARIO_HEIGHT)) == NOTHING
            if fits and solid_in(level, (x, y + 1, MARIO_WIDTH, MARIO_HEIGHT)) != NOTHING:
                spots[row, column], places[count, 0], places[count, 1] = count, x, y
                count += 1
    return count


@kernel
def _try(s: State, level: PackedLevel, place: Array, move: Array, steer: int) -> tuple[int, int]:
    """Make a move until he stands again. Returns its ticks, and the solid that he rose into."""
    s["x"], s["y"], s["vy"], s["hold"], s["on_ground"] = place[0], place[1], 1, 0, True
    struck = NOTHING
    for tick in range(_MAX_MOVE_TICKS):
        s["jump"] = move[0] == 1 and tick == 0
        s["steer"] = steer if move[1] <= tick < move[2] else 0
        struck = max(struck, move_mario(s, level)[0])
        if s["on_ground"] and tick + 1 >= (1 if move[0] else min(move[2], 2 * _STRIDE_TICKS)):
            return tick + 1, struck
    return UNREACHABLE, struck


@kernel
def _link(s: State, level: PackedLevel, routes: Routes) -> None:
    ticks, places = routes.ticks, routes.places
    for spot in range(len(ticks)):
        for move in _MOVES:
            for steer in range(-1, 2):
                taken, struck = _try(s, level, places[spot], move, steer)
                reached = spot_of(routes.spots, s)
                if reached != NOTHING:
                    ticks[spot, reached] = min(ticks[spot, reached], taken)
                if steer == 0 and struck == POW:
                    routes.under_pow[spot] = True
                elif steer == 0 and struck != NOTHING:
                    column = (places[spot, 0] + MARIO_WIDTH // 2) // SPACING
                    routes.under[_row(level["solids"][struck, TOP]), column] = spot
        ticks[spot, spot] = 0


def survey(level: PackedLevel) -> Routes:
    """The map of a stage."""
    spots = np.full((_ROWS_ABOVE + ROWS, _COLUMNS), NOTHING, np.int64)
    places = np.zeros((spots.size, 2), np.int64)
    count = _find_spots(level, spots, places)
    ticks = np.full((count, count), UNREACHABLE, np.int32)
    under, under_pow = np.full_like(spots, NOTHING), np.zeros(count, bool)
    routes = Routes(spots, under, under_pow, ticks, places[:count].copy())
    _link(np.zeros(1, LAYOUT.dtype)[0], level, routes)
    for via in range(count):  # Floyd-Warshall
        np.minimum(ticks, ticks[:, via, None] + ticks[via], out=ticks)
    return routes
