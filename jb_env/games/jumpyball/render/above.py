"""The picture from above: the rows in sight run up the screen, and the ball stays in the middle."""

import functools

import numpy as np

from jb_env.games.jumpyball.render.ball import BLACK, SPIN_FRAMES, WHITE, ball_frames, shadow
from jb_env.games.jumpyball.render.perspective import HALF_TURNS_PER_ROW
from jb_env.games.jumpyball.render.strokes import LARGEST_PLAIN, ONE, SHIFT, TRACK_TILES
from jb_env.games.jumpyball.render.textures import SURFACES, checkpoint, chequer
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, finish_row, is_lit
from jb_env.games.jumpyball.state import COLUMNS, SIGHT, THEMES
from jb_env.graphics.paint import blit, colour, fill
from jb_env.graphics.pixels import pack, resize
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, Config, PackedLevel, State

ROWS_BEHIND = 2
ROWS_SHOWN = SIGHT + ROWS_BEHIND
DARKNESS = colour(4, 6, 16, 215)

_GROUND, _TRACK, _CHECKPOINT, _FINISH = range(4)
_TEXTURE_SIZE = 128
_ICE = THEMES.index("ice")
# The ball looks larger the higher it is. It has a sprite for each of these diameters, in tiles.
_DIAMETERS = np.linspace(0.25, 2.5, 19)
_ON_GROUND, _SIZES_PER_TILE = 6, 2.5
_GAUGE_TILES = 5  # the height that fills the gauge
_LIFT = 0.6  # rows up the screen for each tile of height
_GAUGE, _GROOVE = colour(255, 218, 90), colour(10, 12, 24)


@functools.lru_cache(maxsize=4)
def make_art_above(height: int, width: int) -> tuple[Array, ...]:
    """Textures by theme and material, the black and the white ball by size and spin, a shadow."""
    tall, wide = height / ROWS_SHOWN, width / COLUMNS
    side = min(1 << round(np.log2(TRACK_TILES * max(tall, wide, 1))), _TEXTURE_SIZE)
    is_plain = max(height, width) <= LARGEST_PLAIN
    textures = np.stack([_materials(theme, side, is_plain) for theme in THEMES])
    tile = (tall * wide) ** 0.5
    sizes = np.maximum(np.rint(_DIAMETERS * tile), 1).astype(int).tolist()
    balls = np.zeros((2, len(sizes), SPIN_FRAMES, sizes[-1], sizes[-1]), np.uint32)
    for index, paint in enumerate((BLACK, WHITE)):
        for number, size in enumerate(sizes):
            middle = slice((sizes[-1] - size) // 2, (sizes[-1] + size) // 2)
            balls[index, number, :, middle, middle] = ball_frames(
                size, size, paint, range(SPIN_FRAMES)
            )
    spot = max(round(1.3 * tile), 2)
    return textures, balls, shadow(spot, spot, 0.7)


@subroutine
def ball_shape(y: float) -> tuple[float, float]:
    """A ball's diameter at a height, and how far up the screen it is drawn, both in tiles."""
    size = min(max(int(_ON_GROUND + _SIZES_PER_TILE * y), 0), len(_DIAMETERS) - 1)
    return float(_DIAMETERS[size]), min(max(y, 0.0), _GAUGE_TILES) * _LIFT


def _materials(theme: str, side: int, is_plain: bool) -> Array:
    """On a small canvas the ground has one colour, so that only the track and the ball move."""
    surfaces = SURFACES[theme]
    pictures = [
        pack(np.moveaxis(paint(_TEXTURE_SIZE), 0, -1))
        for paint in (surfaces.ground, surfaces.track, checkpoint, chequer)
    ]
    materials = np.stack([resize(picture, side, side) for picture in pictures])
    if is_plain:
        materials[_GROUND] = resize(pictures[_GROUND], 1, 1)
    return materials


@kernel
def draw_above(
    s: State, level: PackedLevel, config: Config, art: tuple[Array, ...], canvas: Array
) -> None:
    textures, balls, spot = art
    lit = is_lit(s, config)
    _draw_track(s, level, textures[level["theme"]], canvas, lit)
    height, width = canvas.shape
    if not lit:
        fill(canvas, 0, 0, width, height, DARKNESS)

    y, middle, ground = np.float64(s["y"]), width // 2, height * SIGHT // ROWS_SHOWN
    if y >= 0:
        blit(canvas, spot, middle - spot.shape[1] // 2, ground - spot.shape[0] // 2)
    size = min(int(np.floor(_ON_GROUND + _SIZES_PER_TILE * y)), balls.shape[1] - 1)
    if size >= 0:
        half_turns = np.float64(s["row"]) * HALF_TURNS_PER_ROW
        frame = int((half_turns - np.floor(half_turns)) * balls.shape[2])
        ball = balls[0 if level["theme"] == _ICE and lit else 1, size, frame]
        lift = int(min(max(y, 0.0), _GAUGE_TILES) * _LIFT * height / ROWS_SHOWN)
        blit(canvas, ball, middle - ball.shape[1] // 2, ground - lift - ball.shape[0] // 2)

    # A few pixels of ball say little about its height, so a gauge at the left edge shows it too.
    thickness, filled = max(width // 32, 1), int(np.ceil(max(y, 0.0) * height / _GAUGE_TILES))
    fill(canvas, 0, 0, thickness, height, _GROOVE)
    fill(canvas, 0, height - filled, thickness, height, _GAUGE)


@kernel
def _draw_track(s: State, level: PackedLevel, materials: Array, canvas: Array, lit: bool) -> None:
    """Places are in tiles times ONE. The ground lies deep below, so it moves at half the speed."""
    (height, width), side = canvas.shape, materials.shape[1]
    contact, aside = (
        int((np.float64(s["row"]) + CONTACT_AHEAD) * ONE),
        int(np.float64(s["x"]) * ONE),
    )
    per_column, per_texel, wrap = COLUMNS * ONE // width, side // TRACK_TILES, side - 1
    for line in range(height):
        ahead = SIGHT * ONE - (2 * line + 1) * ROWS_SHOWN * ONE // (2 * height)
        row = (contact + ahead) >> SHIFT
        track = marks = np.int64(0)
        material = _TRACK
        if lit and 0 <= row < (contact >> SHIFT) + SIGHT:
            track, marks = np.int64(level["track"][row]), np.int64(level["checkpoints"][row])
            if 0 < row - finish_row(level) <= 2:
                track, material = np.int64(2**COLUMNS - 1), _FINISH
        v = (contact + ahead) * side // TRACK_TILES >> SHIFT & wrap
        ground = materials[_GROUND, (contact // 2 + ahead) * side // TRACK_TILES >> SHIFT & wrap]
        across = per_column // 2 - aside
        for x in range(width):
            column = across >> SHIFT
            if 0 <= column < COLUMNS and track >> column & 1:
                texels = materials[_CHECKPOINT if marks >> column & 1 else material, v]
                canvas[line, x] = texels[across * per_texel >> SHIFT & wrap]
            else:
                canvas[line, x] = ground[(across + aside // 2) * per_texel >> SHIFT & wrap]
            across += per_column
