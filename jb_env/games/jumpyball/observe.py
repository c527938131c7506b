"""The grid observation and the info of a JumpyBall state."""

import math
import re
from typing import Any

import numpy as np

from jb_env.gamekit.game import Part, Symmetry, split_parts
from jb_env.games.jumpyball.physics import DT, JUMP_SPEED, TICK_SECONDS, Limits, Physics
from jb_env.games.jumpyball.rules import (
    CONTACT_AHEAD,
    NUM_ACTIONS,
    X_LIMIT,
    Steer,
    column_under,
    finish_row,
    is_lit,
    row_under,
)
from jb_env.games.jumpyball.state import SIGHT
from jb_env.kernels.intrinsics import copy
from jb_env.kernels.jit import inline_kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_WIDTH = 15
_LANDING_ROWS, _LANDING_WIDTH = 7, 5
_LANDING_AT = SIGHT * _WIDTH
_BALL_AT = _LANDING_AT + _LANDING_ROWS * _LANDING_WIDTH


def _ball_bounds(limits: Limits) -> dict[str, tuple[float, float]]:
    return {
        "offset along the tile": (-1, 1),
        "offset across the tile": (-1, 1),
        "offset along the landing tile": (-1, 1),
        "offset across the landing tile": (-1, 1),
        "seconds to land": (0, limits.flight_seconds),
        "x / 8": (-2, 2),
        "y / 5": (-4.2, limits.height / 5),
        "vx / 5": (-limits.side_speed / 5, limits.side_speed / 5),
        "vy / 10": (-limits.fall_speed / 10, 1),
        "vz / 10": (-limits.speed / 10, limits.speed / 10),
        "on the ground": (0, 1),
        "falling": (0, 1),
        "jump queued": (0, 1),
        "coasting left": (0, 1),
        "coasting right": (0, 1),
        "left key": (0, 1),
        "right key": (0, 1),
        "forward key": (0, 1),
        "brake key": (0, 1),
        "progress": (0, 1),
        "rows behind the furthest / 50 (at most 4)": (0, 4),
    }


_TRACK_PARTS = (
    Part(
        "tiles",
        (SIGHT, _WIDTH),
        0,
        1,
        "The tiles ahead, where 1 is track and 0 is a hole. The first row is under the ball, "
        "and the ball's column is in the middle.",
        nearest_first=True,
    ),
    Part(
        "landing",
        (_LANDING_ROWS, _LANDING_WIDTH),
        -1,
        1,
        "The tiles around the point where the ball will land at its current speed, or would "
        "land if it jumped now. The nearest row is first. Track is 1, a hole is -1, and a tile "
        "that is out of sight is 0.",
        nearest_first=True,
    ),
)


def make_parts(physics: Physics) -> tuple[Part, ...]:
    bounds = _ball_bounds(physics.limits())
    low, high = zip(*bounds.values(), strict=True)
    return *_TRACK_PARTS, Part(
        "ball",
        (len(bounds),),
        low,
        high,
        "The ball's state. The entries are: " + ", ".join(bounds) + ".",
    )


INFO = {"progress": float, "falls": int, "time": float}

# Each byte of a packed row as eight floats, so that a row is two block moves.
_TILES = ((np.arange(256)[:, None] >> np.arange(8)) & 1).astype(np.float32)
_UNSEEN = 2**_LANDING_WIDTH
_LANDINGS = np.vstack([2 * _TILES[:_UNSEEN] - 1, np.zeros((1, 8), np.float32)])
_OPPOSITE = {"left": "right", "right": "left"}
_MARGIN = 16  # columns of hole to the left of the track, so that no shift is negative


@inline_kernel
def _columns_from(level: PackedLevel, row: int, column: int) -> int:
    return int((np.int64(level["track"][np.uint64(row)]) << _MARGIN) >> (column + _MARGIN))


@inline_kernel
def seconds_to_land(s: State, gravity: Any) -> float:
    """Until the ball comes down; on the ground, if it jumped now."""
    if s["falling"]:
        return 0.0
    # A tick moves the ball before gravity slows it, which adds half a tick's pull.
    rise = np.float64(JUMP_SPEED if s["vy"] == 0 else s["vy"]) + gravity * DT * np.float32(0.5)
    height = max(np.float64(s["y"]), 0.0)
    pull = np.float64(gravity)
    return float((rise + math.sqrt(rise * rise + 2 * pull * height)) * (1 / pull))


@inline_kernel
def _offset(position: float) -> float:
    """Where a position lies within its tile, from -1 to 1."""
    return float(2 * (position - np.floor(position)) - 1)


@inline_kernel
def observe(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    row, column = row_under(s["row"]), column_under(s["x"])
    for ahead in range(SIGHT):
        tiles = _columns_from(level, row + ahead, column - _WIDTH // 2)
        # The sixteenth float spills into what is written next.
        copy(out, ahead * _WIDTH, _TILES, 8 * (tiles & 255), 8)
        copy(out, ahead * _WIDTH + 8, _TILES, 8 * ((tiles >> 8) & 255), 8)

    seconds = seconds_to_land(s, config["gravity"])
    along, across = np.float64(s["row"]), np.float64(s["x"])
    landing_along = max(along + s["vz"] * np.float64(seconds), 0.0)
    limit = np.float64(X_LIMIT)
    landing_across = min(max(across + s["vx"] * np.float64(seconds), -limit), limit)
    nearest = row_under(landing_along) - _LANDING_ROWS // 2
    leftmost = column_under(landing_across) - _LANDING_WIDTH // 2
    for ahead in range(_LANDING_ROWS):
        wanted = nearest + ahead
        seen = min(max(wanted, row), row + SIGHT - 1)
        tiles = _columns_from(level, seen, leftmost) & (_UNSEEN - 1)
        pattern = tiles if seen == wanted else _UNSEEN
        copy(out, _LANDING_AT + ahead * _LANDING_WIDTH, _LANDINGS, 8 * pattern, 8)

    ball = out[_BALL_AT:]
    ball[0], ball[1] = _offset(along + CONTACT_AHEAD), _offset(across)
    ball[2], ball[3] = _offset(landing_along + CONTACT_AHEAD), _offset(landing_across)
    ball[4] = seconds
    ball[5], ball[6] = across * 0.125, np.float64(s["y"]) * 0.2
    ball[7] = np.float64(s["vx"]) * 0.2
    ball[8] = np.float64(s["vy"]) * 0.1
    ball[9] = np.float64(s["vz"]) * 0.1
    ball[10] = (s["vy"] == 0) & (not s["falling"])
    ball[11], ball[12] = s["falling"], s["jump_queued"]
    ball[13], ball[14] = s["coast_left"], s["coast_right"]
    ball[15], ball[16], ball[17], ball[18] = s["left"], s["right"], s["forward"], s["brake"]
    furthest = np.float64(max(s["furthest"], np.float32(s["seeming_furthest"])))
    ball[19] = furthest / finish_row(level)
    ball[20] = min(max((furthest - along) * 0.02, 0.0), 4.0)

    if not config["landing_hint"]:
        _erase(out, _LANDING_AT, _BALL_AT)
        ball[2] = ball[3] = ball[4] = 0
    if not is_lit(s, config):
        _erase(out, 0, _BALL_AT)


@inline_kernel
def _erase(out: Array, start: int, end: int) -> None:
    for at in range(start, end):
        out[at] = 0


@inline_kernel
def report(s: State, level: PackedLevel, config: Config, info: Record) -> None:
    info["progress"] = np.float64(s["furthest"]) / finish_row(level)
    info["falls"] = s["falls"]
    info["time"] = s["ticks"] * TICK_SECONDS


def symmetry() -> Symmetry:
    names = list(_ball_bounds(Physics().limits()))
    swapped = [re.sub("left|right", lambda found: _OPPOSITE[found[0]], name) for name in names]
    entries, signs = split_parts(make_parts(Physics()))
    entries["tiles"], entries["landing"] = entries["tiles"][:, ::-1], entries["landing"][:, ::-1]
    entries["ball"] = entries["ball"][[names.index(name) for name in swapped]]
    signs["ball"][[bool(re.match("offset across|v?x /", name)) for name in names]] = -1
    actions = np.arange(NUM_ACTIONS).reshape(-1, len(Steer))[
        :, [Steer.NONE, Steer.RIGHT, Steer.LEFT]
    ]
    return Symmetry.of(entries, signs, actions)
