"""The tiles, drawn at any size from strokes, and where the board lies on a canvas."""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np

from jb_env.games.minesweeper.openings import counts
from jb_env.games.minesweeper.state import Tile
from jb_env.graphics.pixels import pack, resize
from jb_env.kernels.types import Array

Rgb: TypeAlias = tuple[int, int, int]

BACKDROP = (17, 22, 38)
_PAPER, _RULING = (240, 236, 226), (208, 203, 192)
_COAL, _WHITE, _RED = (32, 34, 46), (255, 255, 255), (232, 56, 62)
_INKS = (
    (30, 98, 214), (30, 138, 68), (216, 48, 52), (104, 52, 176),
    (160, 80, 16), (0, 138, 146), (36, 36, 48), (118, 118, 132),
)  # fmt: skip
# A colour per tile for cells too small for a drawing. Their greys differ too.
_FLAT = np.array(
    [
        (250, 248, 240), (138, 194, 255), (80, 188, 102), (240, 78, 74), (116, 46, 200),
        (255, 205, 80), (20, 226, 230), (24, 24, 28), (106, 106, 112),
        (40, 56, 104), (255, 208, 240), (0, 0, 0), (255, 0, 0), (255, 140, 0),
    ]
)  # fmt: skip
_SMALL_DIGITS = ("26227", "61247", "61216", "55711", "74616", "34757", "71222", "75757")  # 3 x 5

# Strokes on a 100 x 100 cell: a start, then lines (x y) and quadratic curves (x y x y).
_DIGITS = (
    "39 36, 53 27, 53 73",
    "36 37, 39 26 51 26, 64 27 64 39, 64 47 54 55, 36 73, 66 73",
    "36 32, 42 26 50 26, 63 27 63 37, 63 48 48 49, 65 49 65 61, 64 74 49 74, 40 74 35 67",
    "59 74, 59 27, 55 27, 32 61, 69 61",
    "63 27, 41 27, 38 48, 44 45 51 45, 65 46 65 59, 64 74 49 74, 41 74 36 68",
    "61 28, 35 21 35 54, 35 74 51 74, 65 73 65 59, 64 46 51 46, 39 46 35 56",
    "35 27, 66 27, 52 47 46 74",
    "50 48, 37 47 37 37, 38 26 50 26, 62 26 63 37, 63 47 50 48, 35 49 35 61, 36 74 50 74, "
    "64 74 65 61, 65 49 50 48",
)
_SMALLEST_DRAWING, _LARGEST_DRAWING = 12, 128


class BoardArt(NamedTuple):
    tiles: Array  # a picture per Tile
    tops: Array  # the pixel at which each row starts, and then the board's end
    lefts: Array  # the same for columns


def lay_out(start: int, room: int, cells: int, side: int) -> Array:
    """The edges of equal cells in the middle of `room` pixels. Cells of no `side` share pixels."""
    if side == 0:
        return start + np.arange(cells + 1) * room // cells
    return start + (room - cells * side) // 2 + np.arange(cells + 1) * side


@functools.lru_cache(maxsize=16)
def make_art(rows: int, columns: int, height: int, width: int) -> BoardArt:
    """A board that fills as much of an observation as equal cells can."""
    tall, wide = height // rows, width // columns
    tops, lefts = lay_out(0, height, rows, tall), lay_out(0, width, columns, wide)
    return BoardArt(make_tiles(tall, wide), tops, lefts)


@functools.lru_cache(maxsize=16)
def make_tiles(height: int, width: int) -> Array:
    height, width = max(height, 1), max(width, 1)
    if min(height, width) < _SMALLEST_DRAWING:
        return _flat_tiles(height, width)
    shrink = -(-min(height, width) // _LARGEST_DRAWING)
    tiles = [_draw_tile(tile, height // shrink, width // shrink) for tile in range(len(_FLAT))]
    return np.stack([tile if shrink == 1 else resize(tile, height, width) for tile in tiles])


def _flat_tiles(height: int, width: int) -> Array:
    tiles = np.broadcast_to(_FLAT[:, None, None], (len(_FLAT), height, width, 3)).copy()
    if min(height, width) >= 4:
        tiles[:, -1] = tiles[:, -1] * 3 // 4
        tiles[:, :-1, -1] = tiles[:, :-1, -1] * 3 // 4
    if height >= 6 and width >= 5:
        top, left = (height - 6) // 2, (width - 3) // 2
        for number, digit in enumerate(_SMALL_DIGITS, 1):
            marks = (np.array(list(map(int, digit)))[:, None] >> np.arange(2, -1, -1)) & 1
            ink = _COAL if _FLAT[number, 1] > 150 else _WHITE
            tiles[number, top : top + 5, left : left + 3][marks == 1] = ink
    return pack(tiles)


class _Pen:
    """Paints shapes with smooth edges, from their distance. The cell's middle is at (50, 50)."""

    def __init__(self, height: int, width: int, ground: Rgb) -> None:
        self.pixel = 100 / min(height, width)
        self.x = ((np.arange(width) + 0.5 - width / 2) * self.pixel + 50)[None, :]
        self.y = ((np.arange(height) + 0.5 - height / 2) * self.pixel + 50)[:, None]
        self.picture = np.full((height, width, 3), ground, np.float64)

    def paint(self, distance: Array, paint: Rgb | Array) -> None:
        cover = np.clip(0.5 - distance / self.pixel, 0, 1)[..., None]
        self.picture += (np.asarray(paint) - self.picture) * cover

    def slab(self, paint: Rgb | Array, top: float, side: float, bottom: float) -> None:
        """A rounded rectangle, set in from the cell's edges."""
        radius = 13
        edge = radius - self.pixel / 2
        across = np.abs(self.x - 50) - (self.x.max() - 50) + side + edge
        down = np.maximum(self.y.min() + top - self.y, self.y - self.y.max() + bottom) + edge
        self.paint(_length(np.maximum(across, 0), np.maximum(down, 0)) - radius, paint)

    def stroke(self, path: str, radius: float, paint: Rgb) -> None:
        points = _trace(path)
        x, y = points[:-1].T[..., None, None]
        dx, dy = np.diff(points, axis=0).T[..., None, None]
        along = ((self.x - x) * dx + (self.y - y) * dy) / np.maximum(dx * dx + dy * dy, 1e-9)
        along = np.clip(along, 0, 1)
        distance = _length(self.x - x - along * dx, self.y - y - along * dy).min(axis=0)
        self.paint(distance - radius, paint)

    def disc(self, x: int, y: int, radius: float, paint: Rgb) -> None:
        self.paint(_length(self.x - x, self.y - y) - radius, paint)


def _length(x: Array, y: Array) -> Array:
    # Unlike hypot, sqrt rounds alike on every platform.
    length: Array = np.sqrt(x * x + y * y)
    return length


def _trace(path: str) -> Array:
    points: list[Array] = []
    for piece in path.split(","):
        *bend, end = np.array(piece.split(), np.float64).reshape(-1, 2)
        if bend:
            t = np.arange(1, 6)[:, None] / 6
            points += list((1 - t) * (1 - t) * points[-1] + 2 * t * (1 - t) * bend[0] + t * t * end)
        points.append(end)
    return np.array(points)


def _draw_tile(tile: int, height: int, width: int) -> Array:
    raised = tile in (Tile.CLOSED, Tile.FLAG, Tile.WRONG_FLAG)
    pen = _Pen(height, width, (28, 44, 88) if raised else _RULING)
    if raised:
        _draw_key(pen)
    else:
        pen.slab({Tile.EXPLODED.value: _RED, 0: (226, 221, 210)}.get(tile, _PAPER), 2, 2, 2)
    if 1 <= tile <= len(_DIGITS):
        pen.stroke(_DIGITS[tile - 1], 6.4, _INKS[tile - 1])
    if tile in (Tile.FLAG, Tile.WRONG_FLAG):
        _draw_flag(pen)
    if tile == Tile.WRONG_FLAG:
        for radius, paint in ((8, _COAL), (4.5, _WHITE)):
            pen.stroke("24 22, 76 74, 50 48, 76 22, 24 74", radius, paint)
    if tile == Tile.EXPLODED:
        pen.disc(50, 50, 42, (255, 140, 48))
        pen.disc(50, 50, 33, (255, 220, 96))
    if tile in (Tile.MINE, Tile.EXPLODED):
        _draw_mine(pen)
    return pack(pen.picture)


def _draw_key(pen: _Pen) -> None:
    depth = ((pen.y - pen.y.min()) / np.ptp(pen.y))[..., None]
    pen.slab((42, 80, 164), 6, 3, 2)
    pen.slab((150, 196, 255), 2, 3, 16)
    pen.slab(np.array((96, 154, 242)) - depth * (28, 32, 22), 6, 3, 11)


def _draw_flag(pen: _Pen) -> None:
    pen.stroke("28 74, 52 74, 38 74, 38 20", 4, _COAL)
    pen.stroke("43 21, 72 35, 43 49, 43 21", 6, _WHITE)
    pen.stroke("43 21, 72 35, 43 49, 43 21, 47 41, 62 35, 47 29, 52 35", 3.6, _RED)


def _draw_mine(pen: _Pen) -> None:
    pen.stroke(
        "50 17, 50 83, 50 50, 17 50, 83 50, 50 50, 28 28, 72 72, 50 50, 72 28, 28 72", 4, _COAL
    )
    pen.disc(50, 50, 24, _COAL)
    pen.disc(47, 47, 16, (62, 66, 86))
    pen.disc(42, 42, 5.5, _WHITE)


def laid_open(mined: Array) -> Array:
    """Each cell's Tile, with every mine and number showing."""
    return np.where(mined, Tile.MINE, counts(mined))


def tiled(tiles: Array, side: int) -> Array:
    """A canvas of rows x columns of Tiles, each so many pixels square."""
    squares = make_tiles(side, side)[tiles]
    return np.asarray(squares.swapaxes(1, 2).reshape(len(tiles) * side, -1))
