"""Where the enemies are. They move as one, so their places depend on the map's clock alone."""

import numpy as np

from jb_env.games.megamania.state import MAX_TICKS, PIXEL, TICKS_PER_SECOND, WIDTH, Mode
from jb_env.kernels.jit import inline_kernel
from jb_env.kernels.types import PackedLevel, State

SPEED_UNIT = 10  # the distance moved in a tick at speed 1
SWAY_DEPTH = 60 * PIXEL

# No entry lies near a half, so every platform's cosine rounds to this same table.
_PHASES = 1.6 * np.arange(MAX_TICKS + 1) / TICKS_PER_SECOND
_SWAY = np.rint(SWAY_DEPTH / 2 * (1 - np.cos(_PHASES))).astype(np.uint8)


@inline_kernel
def ticks_at_speed(level: PackedLevel, ticks_at_speed_one: int) -> int:
    speed = int(level["speed"])
    return (ticks_at_speed_one + speed - 1) // speed


@inline_kernel
def leg_ticks(level: PackedLevel) -> int:
    """How long a formation in mode B keeps its direction."""
    return ticks_at_speed(level, 120)


@inline_kernel
def heading(level: PackedLevel, ticks: int) -> int:
    """1 if the tick after `ticks` moves the formation right, -1 if left."""
    if level["mode"] == Mode.BOTH:
        return 1 - 2 * (ticks // leg_ticks(level) % 2)
    return -1 if level["mode"] == Mode.LEFT else 1


@inline_kernel
def shift(level: PackedLevel, ticks: int) -> int:
    """How far right of its place on the map the formation is, from 0 to WIDTH - 1."""
    moves = ticks
    if level["mode"] == Mode.LEFT:
        moves = -ticks
    elif level["mode"] == Mode.BOTH:
        leg = leg_ticks(level)
        moves = leg - abs(ticks % (2 * leg) - leg)
    return moves * SPEED_UNIT * int(level["speed"]) % WIDTH


@inline_kernel
def sway(level: PackedLevel, ticks: int) -> int:
    """How far below its place on the map the formation is."""
    return int(np.int64(_SWAY[min(ticks, MAX_TICKS)])) if level["mode"] == Mode.SWAY else 0


@inline_kernel
def enemy_x(level: PackedLevel, enemy: int, shifted: int) -> int:
    x = int(level["x"][enemy]) + shifted
    return x - WIDTH if x >= WIDTH else x


@inline_kernel
def enemy_y(level: PackedLevel, enemy: int, swayed: int) -> int:
    return int(level["y"][enemy]) + swayed


@inline_kernel
def enemies_left(s: State, level: PackedLevel) -> int:
    count = 0
    for enemy in range(level["enemies"]):
        count += int(s["alive"][enemy])
    return count
