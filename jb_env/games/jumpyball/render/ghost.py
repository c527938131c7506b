"""A rival's ball, for ghost races. It has any size, so it is shaded pixel by pixel."""

import math

import numpy as np

from jb_env.games.jumpyball.render.above import ROWS_SHOWN, ball_shape
from jb_env.games.jumpyball.render.ball import SPIN_FRAMES
from jb_env.games.jumpyball.render.perspective import (
    BALL_RISE,
    BALL_SIZE,
    BALL_TOP,
    HALF_TURNS_PER_ROW,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    SHADOW_HEIGHT,
    SHADOW_SINK,
    SHADOW_TOP,
    SHADOW_WIDTH,
    SPEED_SINK,
    screen_y,
    tile_width,
)
from jb_env.games.jumpyball.rules import CONTACT_AHEAD
from jb_env.games.jumpyball.state import COLUMNS, SIGHT
from jb_env.graphics.paint import blend, colour
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, State

_OPACITY, _SHADOW_OPACITY = 0.7, 0.3
_NEAREST = -0.4  # rows ahead at which a ghost that drops behind has faded away
_DEEPEST = -2  # and the same for the height of one that falls
_BODY, _STRIPE, _RIM = colour(255, 226, 110), colour(255, 255, 255), colour(120, 70, 0)
_ANGLES = np.pi * np.arange(SPIN_FRAMES) / SPIN_FRAMES
_COSINES, _SINES = np.cos(_ANGLES).round(6), np.sin(_ANGLES).round(6)


@kernel
def draw_ghost(canvas: Array, state: State, ghost: State) -> None:
    """Add a translucent ball at the place of `ghost` to the frame of `state`."""
    row, y = np.float64(ghost["row"]), np.float64(ghost["y"])
    ahead = row - np.float64(state["row"]) + CONTACT_AHEAD
    opacity = min(1.0, 1 - ahead / _NEAREST, 1 - y / _DEEPEST, (SIGHT - ahead) / 3)
    if opacity <= 0:
        return
    ground, own_ground = screen_y(ahead), screen_y(CONTACT_AHEAD)
    scale = tile_width(ground) / tile_width(own_ground)
    tall, wide = canvas.shape[0] / SCREEN_HEIGHT, canvas.shape[1] / SCREEN_WIDTH
    x = (SCREEN_WIDTH / 2 + np.float64(state["x"] - ghost["x"]) * tile_width(ground)) * wide
    # Where the top of the screen would be, if it shrank with the ghost.
    top = (ground + (SPEED_SINK * np.float64(state["vz"]) - own_ground) * scale) * tall
    tall, wide = tall * scale, wide * scale
    if y >= 0:
        middle = top + (SHADOW_TOP + SHADOW_SINK * y + SHADOW_HEIGHT / 2) * tall
        _oval(canvas, x, middle, SHADOW_WIDTH * wide, SHADOW_HEIGHT * tall, opacity, -1.0)
    middle = top + (BALL_TOP - BALL_RISE * y + BALL_SIZE / 2) * tall
    _oval(canvas, x, middle, BALL_SIZE * wide, BALL_SIZE * tall, opacity, row)


@kernel
def draw_ghost_above(canvas: Array, state: State, ghost: State) -> None:
    """The same, for the frame that the camera "above" sees."""
    row, y = np.float64(ghost["row"]), np.float64(ghost["y"])
    if y <= _DEEPEST:
        return
    tall, wide = canvas.shape[0] / ROWS_SHOWN, canvas.shape[1] / COLUMNS
    x = canvas.shape[1] / 2 + np.float64(state["x"] - ghost["x"]) * wide
    ground = (SIGHT - row + np.float64(state["row"])) * tall
    diameter, lift = ball_shape(y)
    side, opacity = diameter * math.sqrt(tall * wide), min(1.0, 1 - y / _DEEPEST)
    if y >= 0:
        _oval(canvas, x, ground, side, side, opacity, -1.0)
    _oval(canvas, x, ground - lift * tall, side, side, opacity, row)


@subroutine
def _ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


@kernel
def _oval(
    canvas: Array, x: float, y: float, width: float, height: float, opacity: float, row: float
) -> None:
    """Around (x, y), the ball as it has spun by that row, or for a negative row its shadow."""
    spin, pixel = int(row * HALF_TURNS_PER_ROW * SPIN_FRAMES) % SPIN_FRAMES, 2 / min(width, height)
    cos, sin = _COSINES[spin], _SINES[spin]
    left, right = max(int(x - width / 2), 0), min(int(x + width / 2) + 1, canvas.shape[1])
    for line in range(max(int(y - height / 2), 0), min(int(y + height / 2) + 1, len(canvas))):
        for column in range(left, right):
            across, up = 2 * (column + 0.5 - x) / width, 2 * (y - line - 0.5) / height
            radius = math.sqrt(across * across + up * up)
            paint, alpha = 0, _SHADOW_OPACITY * _ramp(radius, 1.0, 0.4)
            if row >= 0:
                toward = math.sqrt(max(1 - radius * radius, 0.0))
                weave = abs(across - 1.1 * (up * cos - toward * sin) * (up * sin + toward * cos))
                stripe = _ramp(weave, 0.24 + pixel, 0.24 - pixel)
                dark = _ramp(0.3 * up - 0.2 * across + toward, 0.9, -0.3)
                paint = blend(blend(_BODY, _STRIPE, int(255 * stripe)), _RIM, int(255 * dark))
                alpha = _OPACITY * _ramp(radius, 1 + pixel / 2, 1 - pixel / 2)
            canvas[line, column] = blend(canvas[line, column], paint, int(255 * alpha * opacity))
