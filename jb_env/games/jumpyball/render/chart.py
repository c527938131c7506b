"""A level from above, cut into strips, with a route and a heat map of falls."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.tools.places import Place
from jb_env.gamekit.tools.sheet import (
    FAINT,
    HEADING,
    INK,
    LEAST_WIDTH,
    LEGEND,
    MARGIN,
    PAGE,
    Legend,
    add_heading,
    badge,
    dot,
    heat_colours,
    outline,
    stroke,
)
from jb_env.games.jumpyball.state import COLUMNS, RUN_OUT
from jb_env.games.jumpyball.tiles import Tile
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import pack, to_rgb
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

_HOLE, _TRACK = (28, 35, 50), (104, 121, 148)
_CHECKPOINT, _CONTACT, _FLIGHT = colour(255, 60, 70), colour(140, 255, 140), colour(120, 220, 255)

_LABELS, _GAP = 30, 14
_MOST_STRIPS = 8
_LABEL_EVERY = 10
_CLOSE_UP_ROWS, _CLOSE_UP_CELL = 90, 8


class _Sheet(NamedTuple):
    """Where things go: `strips` strips of `rows` rows, with `cell` pixels to a tile."""

    strips: int
    rows: int
    cell: int

    @property
    def pitch(self) -> int:
        return _LABELS + COLUMNS * self.cell + _GAP

    def left(self, strip: int) -> int:
        return MARGIN + _LABELS + strip * self.pitch


def chart(
    tiles: Array,
    name: str,
    theme: str,
    route: ArrayLike | None = None,
    heat: ArrayLike | None = None,
    places: Sequence[Place] = (),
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
    for place in places:
        outline(ribbon, *_box(place, sheet.cell))

    height = HEADING + min(sheet.rows, rows) * sheet.cell + LEGEND
    width = max(2 * MARGIN + sheet.strips * sheet.pitch - _GAP, LEAST_WIDTH)
    page = np.full((height, width), PAGE, np.uint32)
    _add_heading(page, tiles, name, theme)
    for strip in range(sheet.strips):
        _add_strip(page, ribbon, sheet, strip)
    for number, place in enumerate(places, 1):
        strip, row = divmod((place.rows or (0, 0))[0], sheet.rows)
        badge(
            page,
            sheet.left(strip) + _box(place, sheet.cell)[2],
            HEADING + 10 + row * sheet.cell,
            number,
        )
    _add_legend(page, has_route=len(points) > 0, most_falls=None if heat is None else falls.max())
    return to_rgb(page)


def close_up(tiles: Array, heat: Array, place: Place) -> Array:
    """The rows around a place in RGB. They run from left to right, with column 0 at the top."""
    first, last = place.rows or (0, 0)
    last += 45 * bool(place.columns)  # A dead end's falls come after it.
    count = max(last - first + 30, _CLOSE_UP_ROWS)
    start = max(min((first + last - count) // 2, len(tiles) + RUN_OUT + 1 - count), 0)
    ribbon = _tiles(tiles, len(tiles) + RUN_OUT + 1, _CLOSE_UP_CELL)
    seen = np.zeros_like(heat)
    seen[start : start + count] = heat[start : start + count]
    _add_heat(ribbon, seen, _CLOSE_UP_CELL)
    outline(ribbon, *_box(place, _CLOSE_UP_CELL))
    part = ribbon[start * _CLOSE_UP_CELL : (start + count) * _CLOSE_UP_CELL]
    return to_rgb(np.ascontiguousarray(part.T))


def _box(place: Place, cell: int) -> tuple[int, int, int, int]:
    """Its left, top, right and bottom in pixels."""
    (first, last), (left, right) = place.rows or (0, 0), place.columns or (0, COLUMNS - 1)
    return left * cell, first * cell, (right + 1) * cell, (last + 1) * cell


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


def _add_heat(ribbon: Array, falls: Array, cell: int) -> None:
    """Colour each tile with falls, over a glow that shows from afar."""
    places = np.argwhere(falls > 0)
    shares = falls[falls > 0] / (falls.max() or 1)
    paints = heat_colours(shares)
    for (row, column), share, paint in zip(places, shares, paints, strict=True):
        x, y = (column + 0.5) * cell, (row + 0.5) * cell
        dot(ribbon, x, y, cell * (0.6 + share), int(paint), blur=2 * cell, opacity=0.6)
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
    stroke(ribbon, line_x, line_y, 0.6, _FLIGHT)
    touch_x, touch_y = (
        np.append(line_x[rolling], x[grounded]),
        np.append(line_y[rolling], y[grounded]),
    )
    stroke(ribbon, touch_x, touch_y, 3.2, PAGE)
    stroke(ribbon, touch_x, touch_y, 2.2, _CONTACT)


def _add_checkpoint(canvas: Array, x: float, y: float) -> None:
    dot(canvas, x, y, 5.2, INK)
    dot(canvas, x, y, 3.8, _CHECKPOINT)


def _add_heading(page: Array, tiles: Array, name: str, theme: str) -> None:
    checkpoints = np.count_nonzero(tiles == Tile.CHECKPOINT)
    summary = f"rows: {len(tiles)}   checkpoints: {checkpoints}   theme: {theme}"
    add_heading(page, name, summary)


def _add_strip(page: Array, ribbon: Array, sheet: _Sheet, strip: int) -> None:
    first, left = strip * sheet.rows, sheet.left(strip)
    piece = ribbon[first * sheet.cell : (first + sheet.rows) * sheet.cell]
    page[HEADING : HEADING + len(piece), left : left + piece.shape[1]] = piece
    for row in range(0, len(piece) // sheet.cell, _LABEL_EVERY):
        middle = HEADING + row * sheet.cell + sheet.cell // 2
        page[middle, left - 4 : left] = FAINT
        write(page, str(first + row), left - 6, middle - GLYPH_HEIGHT // 2, FAINT, 1, "right", 0)
    for column in (0, COLUMNS // 2, COLUMNS - 1):
        middle = left + column * sheet.cell + sheet.cell // 2
        write(page, str(column), middle, HEADING - GLYPH_HEIGHT - 3, FAINT, 1, "centre", 0)


def _add_legend(page: Array, has_route: bool, most_falls: float | None) -> None:
    legend = Legend(page)
    x, y = legend.add("track", 11)
    page[y - 5 : y + 6, x : x + 11] = colour(*_TRACK)
    x, y = legend.add("checkpoint", 11)
    _add_checkpoint(page, x + 5.5, y + 0.5)
    if has_route:
        x, y = legend.add("on the ground", 7)
        dot(page, x + 3.5, y + 0.5, 3, _CONTACT)
        x, y = legend.add("in flight", 16)
        page[y, x : x + 16] = _FLIGHT
    if most_falls:
        legend.add_heat(f"falls, up to {most_falls:.3g}")
    elif most_falls is not None:
        legend.add("no falls", 0)
