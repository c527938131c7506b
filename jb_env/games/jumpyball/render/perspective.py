"""Where things appear on the original's screen of 240 x 320, which every canvas stretches."""

from typing import TypeVar

from jb_env.kernels.jit import subroutine
from jb_env.kernels.types import Array

SCREEN_WIDTH, SCREEN_HEIGHT = 240, 320
HORIZON = 143  # where a tile's width shrinks to nothing

BALL_SIZE, BALL_TOP, BALL_RISE = 69, 210, 66  # It rises by BALL_RISE for each tile of height.
SHADOW_WIDTH, SHADOW_HEIGHT, SHADOW_TOP, SHADOW_SINK = 74, 48, 250, 6
BALL_LEFT, SHADOW_LEFT = 85, 83
SPEED_SINK = 0.5  # Ball and shadow sit this much lower for each tile a second.
HALF_TURNS_PER_ROW = 0.5

_N = TypeVar("_N", float, Array)


@subroutine
def screen_y(ahead: _N) -> _N:
    """The screen line of the track `ahead` rows in front of the ball's `row`."""
    y: _N = SCREEN_HEIGHT - 163 * 70 * ahead / (60 * ahead + 100)
    return y


def rows_ahead(y: _N) -> _N:
    """The inverse of `screen_y`."""
    ahead: _N = 100 * (SCREEN_HEIGHT - y) / (163 * 70 - 60 * (SCREEN_HEIGHT - y))
    return ahead


@subroutine
def tile_width(y: _N) -> _N:
    """The width of a tile of the track on the screen line `y`."""
    width: _N = 140 - 136 * (SCREEN_HEIGHT - y) / 172
    return width
