"""A rival's ball, for ghost races."""

import functools

import numpy as np

from jb_env.games.jumpyball.render import above
from jb_env.games.jumpyball.render.ball import GHOST, SPIN_FRAMES, ball_frames, shadow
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
from jb_env.graphics.paint import blit
from jb_env.kernels.types import Array, PackedLevel, State

_OPACITY, _SHADOW_OPACITY = 0.7, 0.3
_NEAREST = -0.4  # rows ahead at which a ghost that drops behind has faded away
_DEEPEST = -2  # and the same for the height of one that falls


def draw_ghost(canvas: Array, state: State, other_state: State, level: PackedLevel) -> None:
    """Add a translucent ball at the place of `other_state` to the frame of `state`."""
    row, y = float(other_state["row"]), float(other_state["y"])
    ahead = row - float(state["row"]) + CONTACT_AHEAD
    opacity = min(1, 1 - ahead / _NEAREST, 1 - y / _DEEPEST, (SIGHT - ahead) / 3)
    if opacity <= 0:
        return
    ground, own_ground = screen_y(ahead), screen_y(CONTACT_AHEAD)
    scale = tile_width(ground) / tile_width(own_ground)
    middle = SCREEN_WIDTH / 2 + float(state["x"] - other_state["x"]) * tile_width(ground)
    sink = SPEED_SINK * float(state["vz"])
    per_line, per_column = canvas.shape[0] / SCREEN_HEIGHT, canvas.shape[1] / SCREEN_WIDTH

    def size(tall: int, wide: int) -> tuple[int, int]:
        return max(round(tall * scale * per_line), 1), max(round(wide * scale * per_column), 1)

    def place(sprite: Array, own_top: float) -> None:
        """`own_top` is where the sprite would be if it were the player's."""
        top = (ground + (own_top + sink - own_ground) * scale) * per_line
        blit(canvas, sprite, round(middle * per_column - sprite.shape[1] / 2), round(top))

    if y >= 0:
        spot = shadow(*size(SHADOW_HEIGHT, SHADOW_WIDTH), _SHADOW_OPACITY * opacity)
        place(spot, SHADOW_TOP + SHADOW_SINK * y)
    place(_faded_ball(*size(BALL_SIZE, BALL_SIZE), row, opacity), BALL_TOP - BALL_RISE * y)


def draw_ghost_above(canvas: Array, state: State, other_state: State) -> None:
    """The same, for the frame that the camera "above" sees."""
    row, y = float(other_state["row"]), float(other_state["y"])
    if y <= _DEEPEST:
        return
    tall, wide = canvas.shape[0] / above.ROWS_SHOWN, canvas.shape[1] / COLUMNS
    middle = canvas.shape[1] / 2 + float(state["x"] - other_state["x"]) * wide
    ground = (SIGHT - row + float(state["row"])) * tall
    diameter, lift = above.ball_shape(y)
    side = max(round(diameter * (tall * wide) ** 0.5), 1)
    sprites = [(shadow(side, side, _SHADOW_OPACITY), 0.0)] if y >= 0 else []
    for sprite, rise in [*sprites, (_faded_ball(side, side, row, min(1, 1 - y / _DEEPEST)), lift)]:
        blit(canvas, sprite, round(middle - side / 2), round(ground - rise * tall - side / 2))


def _faded_ball(height: int, width: int, row: float, opacity: float) -> Array:
    ball = _ball(height, width, int(row * HALF_TURNS_PER_ROW % 1 * SPIN_FRAMES))
    alpha = ((ball >> 24) * (_OPACITY * opacity)).astype(np.uint32)
    return np.asarray(ball & 0xFFFFFF | alpha << 24)


@functools.lru_cache(maxsize=2 * SPIN_FRAMES)
def _ball(height: int, width: int, frame: int) -> Array:
    return np.asarray(ball_frames(height, width, GHOST, [frame])[0])
