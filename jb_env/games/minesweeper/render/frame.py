"""Frames for people: the board under a header, with the mines shown once the game is over."""

import functools

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.bits import count, has
from jb_env.games.minesweeper.observe import progress, tile_at
from jb_env.games.minesweeper.render.art import BACKDROP, BoardArt, lay_out, make_tiles
from jb_env.games.minesweeper.render.draw import paint_cell
from jb_env.games.minesweeper.state import Tile
from jb_env.graphics.font import GLYPH_HEIGHT
from jb_env.graphics.lettering import CENTRE, SHADOW, figure, join, text, write
from jb_env.graphics.paint import box, colour, cover
from jb_env.graphics.pixels import pack
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

# Lengths in pixels at the game's own frame size.
_MARGIN, _HEADER, _NARROWEST = 12, 52, 288
_GAUGE_WIDTH, _GAUGE_HEIGHT = 88, 32

_PANEL, _RIM = colour(9, 12, 24), colour(58, 74, 120)
_DIGITS, _LABEL = colour(255, 214, 96), colour(140, 158, 204)
_GREEN, _RED = colour(104, 226, 132), colour(255, 104, 104)
_VERDICTS = ("playing", "you won", "you lost")  # by Outcome
_WON, _LOST, _MINES, _OPEN, _SECONDS, _PERCENT = map(
    text, (*_VERDICTS[1:], "mines", "open", "seconds", "%")
)
_MARKS = ".12345678#F*X!"  # a character per Tile


def frame_size(rows: int, columns: int) -> tuple[int, int]:
    longest = max(rows, columns)
    side = 32 if longest <= 10 else 24 if longest <= 32 else 16
    return _HEADER + rows * side + _MARGIN, max(columns * side, _NARROWEST) + 2 * _MARGIN


class Frame:
    """Where everything lies in a frame of one size."""

    def __init__(self, rows: int, columns: int, height: int, width: int) -> None:
        own_height, own_width = frame_size(rows, columns)
        zoom = min(height / own_height, width / own_width)
        header, margin, rim = int(_HEADER * zoom), int(_MARGIN * zoom), max(int(2 * zoom), 1)
        tall, wide = height - header - margin, width - 2 * margin
        side = min(tall // rows, wide // columns)
        tops, lefts = lay_out(header, tall, rows, side), lay_out(margin, wide, columns, side)
        self.art = BoardArt(make_tiles(side, side), tops, lefts)
        glow = np.arange(height, 0, -1)[:, None, None] / height
        backdrop = pack(BACKDROP + glow * (14, 18, 32)).repeat(width, axis=1)
        backdrop[
            max(tops[0] - rim, 0) : tops[-1] + rim, max(lefts[0] - rim, 0) : lefts[-1] + rim
        ] = _RIM
        self.arrays = (*self.art, backdrop, np.array([zoom]))  # what the kernels below take

    def paint(self, canvas: Array, state: State, level: PackedLevel) -> None:
        paint(state, level, None, self.arrays, canvas)

    def cell_under(self, x: float, y: float) -> tuple[int, int] | None:
        """The row and column at a pixel, if it is on the board."""
        _, tops, lefts = self.art
        if not (tops[0] <= y < tops[-1] and lefts[0] <= x < lefts[-1]):
            return None
        return int(tops.searchsorted(y, "right")) - 1, int(lefts.searchsorted(x, "right")) - 1


frame_for = functools.lru_cache(maxsize=4)(Frame)


@kernel
def paint(
    s: State, level: PackedLevel, config: object, art: tuple[Array, ...], canvas: Array
) -> None:
    tiles, tops, lefts, backdrop, zooms = art
    zoom = zooms[0]
    cover(canvas, backdrop)
    for row in range(level["rows"]):
        for column in range(level["columns"]):
            tile = _shown_tile(s, level, row, column)
            paint_cell(canvas, (tiles, tops, lefts), row, column, tile)
    _counter(canvas, zoom, False, _MINES, figure(_mines_left(s, level), 1))
    _counter(canvas, zoom, True, _OPEN, join(figure(int(100 * progress(s, level)), 1), _PERCENT))
    if s["outcome"] != Outcome.PLAYING:
        scale = int(2 * zoom)
        words, ink = (_WON, _GREEN) if s["outcome"] == Outcome.CLEARED else (_LOST, _RED)
        top = (int(_HEADER * zoom) - GLYPH_HEIGHT * scale) // 2
        write(canvas, words, 0, canvas.shape[1] // 2, top, ink, scale, CENTRE, SHADOW)


@kernel
def decorate(canvas: Array, s: State, art: tuple[Array, ...], cursor: int, seconds: float) -> None:
    """Add a clock, and a cursor on the cell of that number unless it is negative."""
    _, tops, lefts, _, zooms = art
    if s["outcome"] == Outcome.PLAYING and cursor >= 0:
        row, column = cursor // (len(lefts) - 1), cursor % (len(lefts) - 1)
        line = max(int(zooms[0]), 1)
        for out, ink in ((2 * line, _PANEL), (line, _DIGITS)):
            x0, y0 = lefts[column] - out, tops[row] - out
            x1, y1 = lefts[column + 1] + out, tops[row + 1] + out
            box(canvas, x0, y0, x1, y0 + 2 * out, ink)
            box(canvas, x0, y1 - 2 * out, x1, y1, ink)
            box(canvas, x0, y0, x0 + 2 * out, y1, ink)
            box(canvas, x1 - 2 * out, y0, x1, y1, ink)
    _counter(canvas, zooms[0], True, _SECONDS, figure(int(seconds), 1))


@subroutine
def _counter(canvas: Array, zoom: float, is_right: bool, label: int, value: int) -> None:
    """A labelled number in a corner of the header. A tiny frame has no room for it."""
    large, small = int(2 * zoom), int(zoom)
    if not large:
        return
    wide, tall, top = int(_GAUGE_WIDTH * zoom), int(_GAUGE_HEIGHT * zoom), int((_MARGIN - 2) * zoom)
    left, rim = canvas.shape[1] - top - wide if is_right else top, max(small, 1)
    box(canvas, left, top, left + wide, top + tall, _RIM)
    box(canvas, left + rim, top + rim, left + wide - rim, top + tall - rim, _PANEL)
    write(canvas, label, 0, left + wide // 2, top + int(4 * zoom), _LABEL, small, CENTRE, 0)
    write(canvas, value, 0, left + wide // 2, top + int(14 * zoom), _DIGITS, large, CENTRE, 0)


def as_text(state: State, level: PackedLevel) -> str:
    verdict = _VERDICTS[state["outcome"]]
    lines = [f"mines {_mines_left(state, level)}  steps {state['steps']}  {verdict}"]
    for row in range(level["rows"]):
        tiles = (_shown_tile(state, level, row, column) for column in range(level["columns"]))
        lines.append(" ".join(_MARKS[tile] for tile in tiles))
    return "\n".join(lines) + "\n"


@subroutine
def _mines_left(s: State, level: PackedLevel) -> int:
    """Mines minus flags. A win flags every mine."""
    left = int(level["mine_count"])
    for row in range(level["rows"]):
        left -= count(s["flagged"][row])
    return 0 if s["outcome"] == Outcome.CLEARED else left


@kernel
def _shown_tile(s: State, level: PackedLevel, row: int, column: int) -> int:
    tile = tile_at(s, row, column)
    if s["outcome"] == Outcome.PLAYING or tile < Tile.CLOSED:
        return tile
    if not has(s["mines"], row, column):
        return Tile.WRONG_FLAG.value if tile == Tile.FLAG else tile
    if tile == Tile.FLAG or s["outcome"] == Outcome.CLEARED:
        return Tile.FLAG.value
    hit = s["exploded"] == row * level["columns"] + column
    return Tile.EXPLODED.value if hit else Tile.MINE.value
