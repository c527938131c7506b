"""The grid observation and the info of a Mario Bros. state.

Everything is measured from Mario's feet, the short way round the screen's edges.
"""

import math

import numpy as np

from jb_env.gamekit.game import Part
from jb_env.games.mario_bros.bodies import (
    ANGRY_SPEED,
    body_box,
    body_count,
    is_alive,
    is_crab,
    next_release_tick,
    slot_of,
)
from jb_env.games.mario_bros.physics import Box, pow_box, variable
from jb_env.games.mario_bros.rules import is_danger
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    CELL_WIDTH,
    COLUMNS,
    FIRST_COIN,
    HEIGHT,
    HOLD_TICKS,
    LIVES,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    POW_USES,
    PX,
    ROWS,
    SLOT_LIMIT,
    WIDTH,
    Status,
)
from jb_env.kernels.jit import inline_kernel, kernel, subroutine
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_PROBE_PIXELS = (-300, -220, -160, -110, -70, -33, 0, 32, 70, 110, 160, 220, 300)
_PROBES = np.array(_PROBE_PIXELS) * PX
_FADING = np.repeat([1 / (300 * PX), 1 / (150 * PX)], len(_PROBES))  # above, and below

_LANES, _BINS, _BIN_WIDTH = 3, 11, 60 * PX
_HEADING_LEFT, _HEADING_RIGHT, _HARMLESS = range(3)

_ROW_FIELDS = (
    "present",
    "dx / 600",
    "dx / 100",
    "dy / 300",
    "vx / 3.5",
    "vy / 10",
    "1 for a crab that is not angry or a flipped enemy that has landed, or else POW uses / 3",
)
_ROW = len(_ROW_FIELDS)
_ROWS = 7
_NO_KEY = 2**40

_MARIO_FIELDS = (
    "x from the middle / 600",
    "distance from the middle (-1 to 1)",
    "height (-1 to 1)",
    "vy / 12",
    "on the ground",
    "ticks left under a platform / 8",
    "immune",
    "direction held",
    "jump held",
    "lives / 3",
    "POW uses / 3",
    "fraction of enemies alive",
    "fraction of enemies not yet released",
    "time to the next release (rising from 0 to 1 in its last 2 s)",
)

PARTS = (
    Part(
        "terrain",
        (2, len(_PROBES)),
        0,
        1,
        "How near the platforms are, at 13 points up to 300 pixels to either side of Mario. Row"
        " 0 has the surface above his feet, and fades from 1 to 0 over 300 pixels. Row 1 has "
        "the surface at or below his feet, and fades over 150.",
    ),
    Part(
        "radar",
        (3, _LANES, _BINS),
        0,
        1,
        "Where the enemies and coins are. The three planes show enemies walking left, enemies "
        "walking right, and flipped enemies and coins. The rows are the tier above Mario, his "
        "own and the one below. The columns are 60 pixels apart, and each object is spread over"
        " the nearest two.",
    ),
    Part(
        "nearest",
        (_ROWS, _ROW),
        -1,
        1,
        "A row for each of the 3 nearest walking enemies, the 2 nearest flipped ones, the "
        "nearest coin and the POW block. The columns, clipped to -1 and 1, are: "
        + "; ".join(_ROW_FIELDS)
        + ".",
    ),
    Part(
        "mario",
        (len(_MARIO_FIELDS),),
        -1,
        1,
        "The state of Mario and of the stage. The entries are: " + ", ".join(_MARIO_FIELDS) + ".",
    ),
)
INFO = {"score": int, "lives": int, "stage": int}

_RADAR_AT, _NEAREST_AT, _MARIO_AT, _SIZE = np.cumsum([math.prod(p.shape) for p in PARTS]).tolist()


@subroutine
def _unit(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@subroutine
def offset(s: State, box: Box) -> tuple[int, int]:
    """From the middle of Mario's soles to the middle of a box's bottom edge."""
    dx = box[0] + box[2] // 2 - s["x"] - MARIO_WIDTH // 2
    if abs(dx) > WIDTH // 2:
        dx -= WIDTH if dx > 0 else -WIDTH
    return dx, box[1] + box[3] - s["y"] - MARIO_HEIGHT


@subroutine
def _terrain(s: State, level: PackedLevel, out: Array) -> None:
    # Unsigned numbers divide faster, and as indices need no test for wrapping round.
    feet, middle = s["y"] + MARIO_HEIGHT, s["x"] + MARIO_WIDTH // 2 + WIDTH
    row = np.uint32(min(max(feet + CELL_HEIGHT - 1, 0) // CELL_HEIGHT, ROWS - 1))
    for probe in range(len(_PROBES)):
        column = np.uint32(middle + _PROBES[probe]) // np.uint32(CELL_WIDTH) % np.uint32(COLUMNS)
        out[probe] = level["surface_above"][row, column]
        out[len(_PROBES) + probe] = level["surface_below"][row, column]
    # Apart from the look-ups, this loop can use vector instructions.
    for at in range(_RADAR_AT):
        out[at] = max(1 - abs(np.float64(out[at]) * PX - feet) * _FADING[at], 0.0)


@subroutine
def _radar(s: State, slot: int, dx: int, dy: int, out: Array) -> None:
    position = dx * (1 / _BIN_WIDTH) + _BINS // 2
    if (abs(dy) > 210 * PX) | (position <= -1) | (position >= _BINS):
        return
    lane = int(dy > -MARIO_HEIGHT) + int(dy > 60 * PX)
    heading = _HEADING_RIGHT if s["body_vx"][slot] > 0 else _HEADING_LEFT
    first = _RADAR_AT + ((heading if is_danger(s, slot) else _HARMLESS) * _LANES + lane) * _BINS
    for index in (int(position), min(int(position) + 1, _BINS - 1)):
        at = np.uint64(first + index)
        out[at] = max(np.float64(out[at]), 1 - abs(position - index))


@subroutine
def _place(out: Array, at: int, dx: int, dy: int) -> None:
    out[at] = 1
    out[at + 1] = _unit(dx * (1 / (600 * PX)))
    out[at + 2] = _unit(dx * (1 / (100 * PX)))
    out[at + 3] = _unit(dy * (1 / (300 * PX)))


@subroutine
def _least(keys: tuple[int, int, int], key: int) -> tuple[int, int, int]:
    """The three least of three sorted keys and one more."""
    a, b, c = keys
    return min(a, key), min(b, max(a, key)), min(c, max(b, key))


@subroutine
def _bodies(s: State, level: PackedLevel, out: Array) -> None:
    """Put each body on the radar, and list the nearest of each kind."""
    walkers = flipped = coins = (variable(_NO_KEY), variable(_NO_KEY), variable(_NO_KEY))
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        if is_alive(s, slot):
            dx, dy = offset(s, body_box(s, level, slot))
            _radar(s, slot, dx, dy, out)
            key = (abs(dx) + 2 * abs(dy)) * SLOT_LIMIT + slot  # The slot breaks ties.
            if slot >= FIRST_COIN:
                coins = _least(coins, key)
            elif is_danger(s, slot):
                walkers = _least(walkers, key)
            else:
                flipped = _least(flipped, key)
    for row, key in enumerate((*walkers, flipped[0], flipped[1], coins[0])):
        if key != _NO_KEY:
            slot, at = key % SLOT_LIMIT, _NEAREST_AT + row * _ROW
            dx, dy = offset(s, body_box(s, level, slot))
            _place(out, at, dx, dy)
            out[at + 4] = _unit(s["body_vx"][slot] * (1 / ANGRY_SPEED))
            out[at + 5] = _unit(s["body_vy"][slot] * (1 / (10 * PX)))
            status = s["status"][slot]
            calm_crab = is_crab(level, slot) and status == Status.WALKING
            out[at + 6] = calm_crab or status == Status.LANDED


@subroutine
def _pow_block(s: State, level: PackedLevel, out: Array) -> None:
    block = pow_box(level)
    if block[2] > 0:
        dx, dy = offset(s, block)
        _place(out, variable(_MARIO_AT - _ROW), dx, dy)
        out[_MARIO_AT - 1] = s["pow_uses"] / POW_USES


@subroutine
def _mario(s: State, level: PackedLevel, out: Array) -> None:
    at, enemies = _MARIO_AT, level["enemies"]
    across = _unit((s["x"] + MARIO_WIDTH // 2) * (2 / WIDTH) - 1)
    out[at], out[at + 1] = across, 2 * abs(across) - 1
    out[at + 2] = _unit(1 - (s["y"] + MARIO_HEIGHT) * (2 / HEIGHT))
    out[at + 3] = _unit(s["vy"] * (1 / (12 * PX)))
    out[at + 4], out[at + 5], out[at + 6] = s["on_ground"], s["hold"] / HOLD_TICKS, s["entry"] > 0
    out[at + 7], out[at + 8] = s["steer"], s["jump"]
    out[at + 9], out[at + 10] = s["lives"] / LIVES, s["pow_uses"] / POW_USES
    out[at + 11], out[at + 12] = 1 - s["killed"] / enemies, 1 - s["released"] / enemies
    if s["released"] < enemies:
        out[at + 13] = min(max(1 - (next_release_tick(s, level) - s["ticks"]) / 120, 0.0), 1.0)


@kernel
def observe(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    for index in range(_SIZE):
        out[index] = 0
    _terrain(s, level, out)
    _bodies(s, level, out)
    _pow_block(s, level, out)
    _mario(s, level, out)


@inline_kernel
def report(s: State, level: PackedLevel, config: Config, info: Record) -> None:
    info["score"], info["lives"], info["stage"] = s["score"], s["lives"], s["stage"] + 1
