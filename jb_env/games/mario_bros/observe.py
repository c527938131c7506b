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
    BODIES,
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
    WIDTH,
    Status,
)
from jb_env.kernels.jit import Array, Record, inline_kernel, kernel, subroutine

_PROBE_PIXELS = (-300, -220, -160, -110, -70, -33, 0, 32, 70, 110, 160, 220, 300)
_PROBES = np.array(_PROBE_PIXELS) * PX

_LANES, _BINS, _BIN_WIDTH = 3, 11, 60 * PX
_HEADING_LEFT, _HEADING_RIGHT, _HARMLESS = range(3)

_WALKERS, _FLIPPED, _COINS = 3, 2, 1  # rows of the part "nearest", before the POW block's
_ROW_FIELDS = (
    "present",
    "dx / 600",
    "dx / 100",
    "dy / 300",
    "vx / 3.5",
    "vy / 10",
    "a calm crab, a landed enemy, or the POW block's uses / 3",
)
_ROW = len(_ROW_FIELDS)
_ROWS = _WALKERS + _FLIPPED + _COINS + 1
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
    "share of the enemies not yet dead",
    "share not yet released",
    "nearness of the next release (from 2 s before)",
)

PARTS = (
    Part(
        "terrain",
        (2, len(_PROBES)),
        0,
        1,
        f"at {len(_PROBES)} places up to 300 pixels to either side: nearness of the surface above "
        "his feet (0 from 300 pixels), and of that at or below them (0 from 150)",
    ),
    Part(
        "radar",
        (3, _LANES, _BINS),
        0,
        1,
        "walkers heading left, walkers heading right, and flipped enemies and coins; on the tier "
        "above, his own and the one below; in bins 60 pixels apart, a body being shared by two",
    ),
    Part(
        "nearest",
        (_ROWS, _ROW),
        -1,
        1,
        "the 3 nearest walkers, 2 flipped enemies, a coin and the POW block, each as (clipped): "
        + "; ".join(_ROW_FIELDS),
    ),
    Part("mario", (len(_MARIO_FIELDS),), -1, 1, ", ".join(_MARIO_FIELDS)),
)
INFO = {"score": int, "lives": int, "stage": int}

_RADAR_AT, _NEAREST_AT, _MARIO_AT, _SIZE = np.cumsum([math.prod(p.shape) for p in PARTS]).tolist()


@subroutine
def _unit(value: float) -> float:
    return min(max(value, -1.0), 1.0)


@subroutine
def offset(s: Record, box: Box) -> tuple[int, int]:
    """From the middle of Mario's soles to the middle of a box's bottom edge."""
    dx = box[0] + box[2] // 2 - s["x"] - MARIO_WIDTH // 2
    if abs(dx) > WIDTH // 2:
        dx -= WIDTH if dx > 0 else -WIDTH
    return dx, box[1] + box[3] - s["y"] - MARIO_HEIGHT


@subroutine
def _terrain(s: Record, level: Record, out: Array) -> None:
    feet = s["y"] + MARIO_HEIGHT
    row = min(max(feet + CELL_HEIGHT - 1, 0) // CELL_HEIGHT, ROWS - 1)
    for probe in range(len(_PROBES)):
        column = (s["x"] + MARIO_WIDTH // 2 + _PROBES[probe]) // CELL_WIDTH % COLUMNS
        rise = feet - np.int64(level["surface_above"][row, column]) * PX
        drop = np.int64(level["surface_below"][row, column]) * PX - feet
        out[probe] = max(1 - abs(rise) * (1 / (300 * PX)), 0.0)
        out[len(_PROBES) + probe] = max(1 - abs(drop) * (1 / (150 * PX)), 0.0)


@subroutine
def _radar(s: Record, level: Record, out: Array) -> None:
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        dx, dy = offset(s, body_box(s, level, slot))
        if not is_alive(s, slot) or abs(dy) > 210 * PX:
            continue
        lane = int(dy > -MARIO_HEIGHT) + int(dy > 60 * PX)
        channel = _HARMLESS
        if is_danger(s, slot):
            channel = _HEADING_RIGHT if s["body_vx"][slot] > 0 else _HEADING_LEFT
        position = dx * (1 / _BIN_WIDTH) + _BINS // 2
        first = _RADAR_AT + (channel * _LANES + lane) * _BINS
        for index in range(max(int(position), 0), min(int(position) + 2, _BINS)):
            share = 1 - abs(position - index)
            out[first + index] = max(np.float64(out[first + index]), share)


@subroutine
def _place(out: Array, at: int, dx: int, dy: int) -> None:
    out[at] = 1
    out[at + 1] = _unit(dx * (1 / (600 * PX)))
    out[at + 2] = _unit(dx * (1 / (100 * PX)))
    out[at + 3] = _unit(dy * (1 / (300 * PX)))


@subroutine
def _group_row(s: Record, slot: int) -> int:
    """The first row of the part "nearest" for this kind of body."""
    if slot >= FIRST_COIN:
        return _WALKERS + _FLIPPED
    return 0 if is_danger(s, slot) else _WALKERS


@subroutine
def _nearest(s: Record, level: Record, out: Array) -> None:
    group, previous = 0, -1
    for row in range(_ROWS - 1):
        if row == _WALKERS or row == _WALKERS + _FLIPPED:
            group, previous = row, -1
        if previous == _NO_KEY:
            continue
        # The next in order of distance, with the slot to break ties.
        best = _NO_KEY
        for place in range(body_count(s)):
            slot = slot_of(s, place)
            if is_alive(s, slot) and _group_row(s, slot) == group:
                dx, dy = offset(s, body_box(s, level, slot))
                key = (abs(dx) + 2 * abs(dy)) * BODIES + slot
                if previous < key < best:
                    best = key
        previous = best
        if best != _NO_KEY:
            slot, at = best % BODIES, _NEAREST_AT + row * _ROW
            dx, dy = offset(s, body_box(s, level, slot))
            _place(out, at, dx, dy)
            out[at + 4] = _unit(s["body_vx"][slot] * (1 / ANGRY_SPEED))
            out[at + 5] = _unit(s["body_vy"][slot] * (1 / (10 * PX)))
            status = s["status"][slot]
            calm_crab = is_crab(level, slot) and status == Status.WALKING
            out[at + 6] = calm_crab or status == Status.LANDED
    block = pow_box(level)
    if block[2] > 0:
        dx, dy = offset(s, block)
        _place(out, variable(_MARIO_AT - _ROW), dx, dy)
        out[_MARIO_AT - 1] = s["pow_uses"] / POW_USES


@subroutine
def _mario(s: Record, level: Record, out: Array) -> None:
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
def observe(s: Record, level: Record, config: Record, out: Array) -> None:
    for index in range(_SIZE):
        out[index] = 0
    _terrain(s, level, out)
    _radar(s, level, out)
    _nearest(s, level, out)
    _mario(s, level, out)


@inline_kernel
def report(s: Record, level: Record, config: Record, info: Record) -> None:
    info["score"], info["lives"], info["stage"] = s["score"], s["lives"], s["stage"] + 1
