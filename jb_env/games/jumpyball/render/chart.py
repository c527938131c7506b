"""A level from above, cut into strips, with a route and a heat map of falls."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jb_env.games.jumpyball.state import COLUMNS, RUN_OUT
from jb_env.games.jumpyball.tiles import Tile
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import blit, colour
from jb_env.graphics.pixels import pack, to_rgb
from jb_env.kernels.jit import Array
from jb_env.util.errors import UserError

_PAGE, _INK, _FAINT = colour(15, 19, 28), colour(232, 237, 245), colour(140, 153, 175)
_HOLE, _TRACK = (28, 35, 50), (104, 121, 148)
_CHECKPOINT, _CONTACT, _FLIGHT = colour(255, 60, 70), colour(140, 255, 140), colour(120, 220, 255)
_HEAT = np.array([(130, 50, 170), (235, 80, 130), (255, 160, 60), (255, 240, 130)])

_MARGIN, _HEADING, _LABELS, _GAP, _LEGEND = 20, 62, 30, 14, 48
_LEAST_WIDTH = 600
_MOST_STRIPS = 8
_LABEL_EVERY = 10


class _Sheet(NamedTuple):
    """Where things go: `strips` strips of `rows` rows, with `cell` pixels to a tile."""

    strips: int
    rows: int
    cell: int

    @property
    def pitch(self) -> int:
        return _LABELS + COLUMNS * self.cell + _GAP

    def left(self, strip: int) -> int:
        return _MARGIN + _LABELS + strip * self.pitch


def chart(
    tiles: Array,
    name: str,
    theme: str,
    route: ArrayLike | None = None,
    heat: ArrayLike | None = None,
) -> Array:
    """An RGB picture of the level the way up that it is drawn: row 0 is at the top left.

    `route` is n x 3: row, column and height, where the tile (r, c) reaches from r to r + 1 and
    from c to c + 1, and a height of 0 is a touch of the ground. `heat` is rows x 16: falls.
    """
    rows = len(tiles) + RUN_OUT + 1
    points = np.zeros((0, 3)) if route is None else _checked(route, "route", 3)
    falls = np.zeros((rows, COLUMNS))
    if heat is not None:
        given = _checked(heat, "heat", COLUMNS)[:rows]
        falls[: len(given)] = np.maximum(given, 0)

    per_strip = max(math.ceil(rows / _MOST_STRIPS / _LABEL_EVERY) * _LABEL_EVERY, 40)
    sheet = _Sheet(math.ceil(rows / per_strip), per_strip, min(800 // per_strip, 8))
    ribbon = _tiles(tiles, rows, sheet.cell)
    _add_heat(ribbon, falls, sheet.cell)
    _add_route(ribbon, points, sheet.cell)
    for row, column in np.argwhere(tiles == Tile.CHECKPOINT):
        _add_checkpoint(ribbon, (column + 0.5) * sheet.cell, (row + 0.5) * sheet.cell)

    height = _HEADING + min(sheet.rows, rows) * sheet.cell + _LEGEND
    width = max(2 * _MARGIN + sheet.strips * sheet.pitch - _GAP, _LEAST_WIDTH)
    page = np.full((height, width), _PAGE, np.uint32)
    _add_heading(page, tiles, name, theme)
    for strip in range(sheet.strips):
        _add_strip(page, ribbon, sheet, strip)
    _add_legend(page, has_route=len(points) > 0, most_falls=None if heat is None else falls.max())
    return to_rgb(page)


def _checked(values: ArrayLike, name: str, columns: int) -> Array:
    array = np.asarray(values, np.float64)
    if array.size and (array.shape[1:] != (columns,) or not np.isfinite(array).all()):
        raise UserError(f"{name} must be rows of {columns} finite numbers each")
    return array.reshape(-1, columns)


def _tiles(tiles: Array, rows: int, cell: int) -> Array:
    """The whole level as one tall canvas, with the finish line in its last row."""
    track = np.zeros((rows, COLUMNS, 1), bool)
    track[: len(tiles), :, 0] = tiles != Tile.HOLE
    picture = np.where(track, _TRACK, _HOLE).repeat(cell, 0).repeat(cell, 1).astype(np.float32)
    picture[cell - 1 :: cell] *= 0.88
    picture[:, cell - 1 :: cell] *= 0.88
    down, across = np.indices((cell, COLUMNS * cell)) * 2 // cell
    picture[-cell:] = np.where((down + across) % 2, 240, 20)[..., None]
    return pack(picture)


def _heat_colours(shares: Array) -> Array:
    stops = np.linspace(0, 1, len(_HEAT))
    return pack(np.stack([np.interp(shares, stops, channel) for channel in _HEAT.T], -1))


def _add_heat(ribbon: Array, falls: Array, cell: int) -> None:
    """Colour each tile with falls, over a glow that shows from afar."""
    places = np.argwhere(falls > 0)
    shares = falls[falls > 0] / (falls.max() or 1)
    paints = _heat_colours(shares)
    for (row, column), share, paint in zip(places, shares, paints, strict=True):
        x, y = (column + 0.5) * cell, (row + 0.5) * cell
        _dot(ribbon, x, y, cell * (0.6 + share), int(paint), blur=2 * cell, opacity=0.6)
    for (row, column), paint in zip(places * cell, paints, strict=True):
        ribbon[row : row + cell, column : column + cell] = paint


def _add_route(ribbon: Array, points: Array, cell: int) -> None:
    """A thin line for flight, and a thick one wherever the ball touches the ground."""
    if not len(points):
        return
    y = np.clip(points[:, 0] * cell, -cell, len(ribbon) + cell)
    x = np.clip(points[:, 1] * cell, -cell, ribbon.shape[1] + cell)
    grounded = points[:, 2] <= 0
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(y)))])
    steps = np.linspace(0, along[-1], min(int(along[-1] * 2) + 1, 200_000))
    line_x, line_y = np.interp(steps, along, x), np.interp(steps, along, y)
    rolling = np.interp(steps, along, grounded) == 1
    _stroke(ribbon, line_x, line_y, 0.6, _FLIGHT)
    touch_x, touch_y = (
        np.append(line_x[rolling], x[grounded]),
        np.append(line_y[rolling], y[grounded]),
    )
    _stroke(ribbon, touch_x, touch_y, 3.2, _PAGE)
    _stroke(ribbon, touch_x, touch_y, 2.2, _CONTACT)


def _stroke(canvas: Array, x: Array, y: Array, radius: float, paint: int) -> None:
    """Paint all that lies within `radius` of the points, with a smooth edge."""
    reach = np.arange(-math.ceil(radius) - 1, math.ceil(radius) + 2)
    rows, columns = np.broadcast_arrays(
        y.astype(int)[:, None, None] + reach[:, None], x.astype(int)[:, None, None] + reach
    )
    distance = np.hypot(rows + 0.5 - y[:, None, None], columns + 0.5 - x[:, None, None])
    inside = (rows >= 0) & (rows < len(canvas)) & (columns >= 0) & (columns < canvas.shape[1])
    cover = np.zeros(canvas.shape)
    np.maximum.at(cover, (rows[inside], columns[inside]), radius + 0.5 - distance[inside])
    blit(canvas, _tinted(np.minimum(cover, 1), paint), 0, 0)


def _dot(
    canvas: Array, x: float, y: float, radius: float, paint: int, blur: int = 1, opacity: float = 1
) -> None:
    reach = math.ceil(radius + blur)
    left, top = int(x) - reach, int(y) - reach
    down, across = np.indices((2 * reach + 1,) * 2) + 0.5
    cover = np.clip((radius - np.hypot(left + across - x, top + down - y)) / blur + 0.5, 0, 1)
    blit(canvas, _tinted(cover * opacity, paint), left, top)


def _tinted(cover: Array, paint: int) -> Array:
    return np.asarray(np.rint(cover * 255).astype(np.uint32) << 24 | paint & 0xFFFFFF)


def _add_checkpoint(canvas: Array, x: float, y: float) -> None:
    _dot(canvas, x, y, 5.2, _INK)
    _dot(canvas, x, y, 3.8, _CHECKPOINT)


def _add_heading(page: Array, tiles: Array, name: str, theme: str) -> None:
    checkpoints = np.count_nonzero(tiles == Tile.CHECKPOINT)
    summary = f"rows: {len(tiles)}   checkpoints: {checkpoints}   theme: {theme}"
    write(page, name.replace("_", " ")[:44], _MARGIN, 14, _INK, 2, shadow=0)
    write(page, summary, _MARGIN, 35, _FAINT, shadow=0)


def _add_strip(page: Array, ribbon: Array, sheet: _Sheet, strip: int) -> None:
    first, left = strip * sheet.rows, sheet.left(strip)
    piece = ribbon[first * sheet.cell : (first + sheet.rows) * sheet.cell]
    page[_HEADING : _HEADING + len(piece), left : left + piece.shape[1]] = piece
    for row in range(0, len(piece) // sheet.cell, _LABEL_EVERY):
        middle = _HEADING + row * sheet.cell + sheet.cell // 2
        page[middle, left - 4 : left] = _FAINT
        write(page, str(first + row), left - 6, middle - GLYPH_HEIGHT // 2, _FAINT, 1, "right", 0)
    for column in (0, COLUMNS // 2, COLUMNS - 1):
        middle = left + column * sheet.cell + sheet.cell // 2
        write(page, str(column), middle, _HEADING - GLYPH_HEIGHT - 3, _FAINT, 1, "centre", 0)


def _add_legend(page: Array, has_route: bool, most_falls: float | None) -> None:
    x, y = _MARGIN, len(page) - _LEGEND // 2

    def label(text: str, key_width: int) -> int:
        write(page, text, x + key_width + 6, y - GLYPH_HEIGHT // 2, _INK, shadow=0)
        return key_width + 6 * len(text) + 22

    page[y - 5 : y + 6, x : x + 11] = colour(*_TRACK)
    x += label("track", 11)
    _add_checkpoint(page, x + 5.5, y + 0.5)
    x += label("checkpoint", 11)
    if has_route:
        _dot(page, x + 3.5, y + 0.5, 3, _CONTACT)
        x += label("on the ground", 7)
        page[y, x : x + 16] = _FLIGHT
        x += label("in flight", 16)
    if most_falls:
        page[y - 4 : y + 5, x : x + 48] = _heat_colours(np.linspace(0, 1, 48))
        label(f"falls, up to {most_falls:.3g}", 48)
    elif most_falls is not None:
        label("no falls", 0)
