"""Strokes: the list of horizontal bands that the drawing kernel paints, in order.

Whatever depends only on the canvas's size is worked out here, once. The kernel is left to look
up each stroke's row of the level and to paint its runs of tiles.
"""

from enum import IntEnum

import numpy as np

from jb_env.games.jumpyball.render.perspective import (
    HORIZON,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    rows_ahead,
    screen_y,
    tile_width,
)
from jb_env.games.jumpyball.state import COLUMNS, SIGHT
from jb_env.kernels.types import Array

SHIFT = 16
ONE = 1 << SHIFT  # The fields marked * are fractions, as whole numbers of 1 / ONE.

# A canvas up to this size is an agent's. Its track is flat and its ground is still and plain,
# which is far quicker to draw and easier to tell apart.
LARGEST_PLAIN = 128
TRACK_TILES, GROUND_TILES = 2, 4  # after which the textures repeat


class Shape(IntEnum):
    """Which tiles of its row a stroke paints. The first three paint column 0 or nothing."""

    ALWAYS = 0
    APRON = 1  # in the rows just beyond the finish
    GATE = 2  # where the apron begins
    TRACK = 3
    CHECKPOINTS = 4
    FRONTS = 5  # track with a hole before it
    LEFT_WALLS = 6
    RIGHT_WALLS = 7


class Material(IntEnum):
    """What a stroke is painted with. The first four are textures, the rest plain colours."""

    TRACK = 0
    CHECKPOINT = 1
    CHEQUER = 2
    GROUND = 3
    FRONT = 4
    SIDE = 5
    SHADE = 6
    POST = 7


STROKE = np.dtype(
    [
        ("top", "i4"),  # its first line
        ("bottom", "i4"),  # the line after its last
        ("shape", "i4"),
        ("material", "i4"),
        ("opacity", "i4"),  # 0 to 255
        ("ahead", "i4"),  # * rows from the ball's
        ("nearer", "i4"),  # * the same for the next line down
        ("tile", "i4"),  # * a tile's width in pixels
        ("before", "i4"),  # * tiles added to the left of each run
        ("beyond", "i4"),  # * tiles added to its right
        ("slant", "i4"),  # * how far an edge moves in a line, for each pixel that it is off centre
        ("texture", "i4"),  # where its size of the texture starts among the texels
        ("width", "i4"),  # of that texture
        ("height", "i4"),  # a power of two
        ("row_shift", "i4"),  # turns a row* into a row of the texture
        ("step", "i4"),  # * texels per pixel
    ],
    align=True,
)

_THICKNESS = 0.11  # of the track, in tiles
_GROUND_SCALE = 0.45  # The ground lies below the track, so its tiles look this much smaller.
_GROUND_CLEAR, _GROUND_GONE = 3, 16  # rows ahead
_SHADE_OPACITY = 0.3
_ENDLESS = 1024 * ONE
_BANNER = (3, 3.5, 4)  # the heights of its rows of squares, in tiles
_SQUARE = 0.5


def track_lines(height: int, width: int, texture_size: int) -> Array:
    """A stroke for each line that shows track, the farthest first."""
    return _plane(height, width, 1, TRACK_TILES, texture_size)


def detailed_strokes(height: int, width: int, texture_size: int) -> Array:
    """The ground with the track's shadow on it, then solid track and the gate at the finish."""
    ground = _plane(height, width, _GROUND_SCALE, GROUND_TILES, texture_size)
    clearness = (_GROUND_GONE - ground["ahead"] / ONE) / (_GROUND_GONE - _GROUND_CLEAR)
    below = [
        _like(
            ground,
            Shape.ALWAYS,
            Material.GROUND,
            opacity=255 * np.clip(clearness, 0, 1),
            before=_ENDLESS,
            beyond=_ENDLESS,
            slant=0,
        ),
        _like(ground, Shape.TRACK, Material.SHADE, opacity=ground["opacity"] * _SHADE_OPACITY),
    ]

    track = track_lines(height, width, texture_size)
    lines_per_tile = track["tile"] / ONE * (height / SCREEN_HEIGHT) / (width / SCREEN_WIDTH)
    underside = track["bottom"] + np.rint(_THICKNESS * lines_per_tile)
    above = [
        _like(track, Shape.LEFT_WALLS, Material.SIDE, bottom=underside),
        _like(track, Shape.RIGHT_WALLS, Material.SIDE, bottom=underside),
        _like(track, Shape.FRONTS, Material.FRONT, top=track["bottom"], bottom=underside, slant=0),
        track,
        _like(track, Shape.CHECKPOINTS, Material.CHECKPOINT),
        _like(track, Shape.APRON, Material.CHEQUER, beyond=(COLUMNS - 1) * ONE),
        *_gate(track, lines_per_tile),
    ]
    strokes = np.concatenate([np.stack(below, 1).ravel(), np.stack(above, 1).ravel()], dtype=STROKE)
    for edge in ("top", "bottom"):
        strokes[edge] = np.clip(strokes[edge], 0, height)
    return strokes


def _gate(track: Array, lines_per_tile: Array) -> list[Array]:
    """A chequered banner on two posts, as it looks when it stands on each line."""

    def piece(material: Material, left: float, right: float, low: float, high: float) -> Array:
        top, bottom = (np.rint(track["bottom"] - up * lines_per_tile) for up in (high, low))
        reach = {"before": -left * ONE, "beyond": (right - 1) * ONE}
        return _like(track, Shape.GATE, material, top=top, bottom=bottom, slant=0, **reach)

    pieces = []
    for tier, low in enumerate(_BANNER):
        squares = piece(Material.CHEQUER, 0, COLUMNS, low, low + _SQUARE)
        # One row of the chequer, mirrored in every other tier.
        squares["height"], squares["step"] = 1, squares["step"] * (-1) ** tier
        pieces.append(squares)
    top = _BANNER[-1] + 2 * _SQUARE
    return pieces + [piece(Material.POST, x, x + _SQUARE, 0, top) for x in (-_SQUARE, COLUMNS)]


def _like(model: Array, shape: Shape, material: Material, **changes: Array | float) -> Array:
    strokes = model.copy()
    strokes["shape"], strokes["material"] = shape, material
    if material > Material.GROUND:
        strokes["width"] = strokes["height"] = 1
    for field, values in changes.items():
        strokes[field] = values
    return strokes


def _plane(height: int, width: int, scale: float, tiles: int, texture_size: int) -> Array:
    """The lines of a level plane whose texture is `tiles` tiles square."""
    lines, line_height = np.arange(height), SCREEN_HEIGHT / height
    y = HORIZON + ((lines + 0.5) * line_height - HORIZON) * scale  # of the track at that distance
    lines, y = lines[y > screen_y(SIGHT)], y[y > screen_y(SIGHT)]
    ahead, nearer = rows_ahead(y), rows_ahead(y + line_height * scale)
    tile = tile_width(y) * width / SCREEN_WIDTH

    strokes = np.zeros(len(lines), STROKE)
    strokes["top"], strokes["bottom"], strokes["shape"] = lines, lines + 1, Shape.TRACK
    strokes["ahead"], strokes["nearer"] = ahead * ONE, np.append(ahead[1:], ahead[-1]) * ONE
    strokes["tile"] = tile * ONE
    strokes["slant"] = line_height * scale / (y - HORIZON) * ONE
    strokes["opacity"] = np.rint(255 * np.minimum(2 - 2 * ahead / SIGHT, 1))  # The far half fades.
    # One to three texels to a pixel, each blurred to a pixel's size, so that nothing shimmers.
    sizes = 2 ** np.arange(texture_size.bit_length())
    across = np.searchsorted(sizes[:-1], 1.4 * tiles * tile)
    along = np.searchsorted(sizes[:-1], tiles / (ahead - nearer))
    strokes["width"], strokes["height"] = sizes[across], sizes[along]
    strokes["row_shift"] = SHIFT + tiles.bit_length() - 1 - along
    strokes["step"] = strokes["width"] / (tiles * tile) * ONE
    return strokes
