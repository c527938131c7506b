"""Frames for people: the board under a header, with the mines shown once the game is over."""

import functools
from typing import Literal

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.minesweeper.bits import has
from jb_env.games.minesweeper.observe import progress, tile_at
from jb_env.games.minesweeper.render.art import BACKDROP, BoardArt, lay_out, make_tiles
from jb_env.games.minesweeper.render.draw import paint_cell
from jb_env.games.minesweeper.state import Tile
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import colour, fill
from jb_env.graphics.pixels import pack
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array, PackedLevel, State

# Lengths in pixels at the game's own frame size.
_MARGIN, _HEADER, _NARROWEST = 12, 52, 288
_GAUGE_WIDTH, _GAUGE_HEIGHT = 88, 32

_PANEL, _RIM = colour(9, 12, 24), colour(58, 74, 120)
_DIGITS, _LABEL = colour(255, 214, 96), colour(140, 158, 204)
_VERDICTS = {
    Outcome.CLEARED: ("you won", colour(104, 226, 132)),
    Outcome.LOST: ("you lost", colour(255, 104, 104)),
}
_MARKS = ".12345678#F*X!"  # a character per Tile


def frame_size(rows: int, columns: int) -> tuple[int, int]:
    longest = max(rows, columns)
    side = 32 if longest <= 10 else 24 if longest <= 32 else 16
    return _HEADER + rows * side + _MARGIN, max(columns * side, _NARROWEST) + 2 * _MARGIN


class Frame:
    """Where everything lies in a frame of one size."""

    def __init__(self, rows: int, columns: int, height: int, width: int) -> None:
        own_height, own_width = frame_size(rows, columns)
        self._zoom = min(height / own_height, width / own_width)
        header, margin = self._scaled(_HEADER), self._scaled(_MARGIN)
        tall, wide = height - header - margin, width - 2 * margin
        side = min(tall // rows, wide // columns)
        tops, lefts = lay_out(header, tall, rows, side), lay_out(margin, wide, columns, side)
        self.art = BoardArt(make_tiles(side, side), tops, lefts)
        glow = np.arange(height, 0, -1)[:, None, None] / height
        self._backdrop = pack(BACKDROP + glow * (14, 18, 32)).repeat(width, axis=1)
        rim = max(self._scaled(2), 1)
        fill(self._backdrop, lefts[0] - rim, tops[0] - rim, lefts[-1] + rim, tops[-1] + rim, _RIM)

    def _scaled(self, length: int) -> int:
        return int(length * self._zoom)

    def paint(self, canvas: Array, state: State, level: PackedLevel) -> None:
        canvas[:] = self._backdrop
        _paint_board(state, level, self.art, canvas)
        self.counter(canvas, "left", "mines", str(_mines_left(state, level)))
        self.counter(canvas, "right", "open", f"{int(100 * progress(state, level))}%")
        if (verdict := _VERDICTS.get(state["outcome"])) and (scale := self._scaled(2)):
            top = (self._scaled(_HEADER) - GLYPH_HEIGHT * scale) // 2
            write(canvas, verdict[0], canvas.shape[1] // 2, top, verdict[1], scale, "centre")

    def counter(
        self, canvas: Array, side: Literal["left", "right"], label: str, value: str
    ) -> None:
        """A labelled number in a corner of the header. A tiny frame has no room for it."""
        large, small = self._scaled(2), self._scaled(1)
        if not large:
            return
        wide, tall, margin = map(self._scaled, (_GAUGE_WIDTH, _GAUGE_HEIGHT, _MARGIN - 2))
        left, top = margin if side == "left" else canvas.shape[1] - margin - wide, margin
        fill(canvas, left, top, left + wide, top + tall, _RIM)
        rim = max(small, 1)
        fill(canvas, left + rim, top + rim, left + wide - rim, top + tall - rim, _PANEL)
        middle = left + wide // 2
        if small:
            write(canvas, label, middle, top + self._scaled(4), _LABEL, small, "centre", 0)
        write(canvas, value, middle, top + self._scaled(14), _DIGITS, large, "centre", 0)

    def cell_under(self, x: float, y: float) -> tuple[int, int] | None:
        """The row and column at a pixel, if it is on the board."""
        _, tops, lefts = self.art
        if not (tops[0] <= y < tops[-1] and lefts[0] <= x < lefts[-1]):
            return None
        return int(tops.searchsorted(y, "right")) - 1, int(lefts.searchsorted(x, "right")) - 1

    def outline(self, canvas: Array, row: int, column: int) -> None:
        """Mark one cell as a cursor does."""
        top, bottom = self.art.tops[row : row + 2]
        left, right = self.art.lefts[column : column + 2]
        line = max(self._scaled(1), 1)
        for out, thick, paint in ((2 * line, 4 * line, _PANEL), (line, 2 * line, _DIGITS)):
            x0, y0, x1, y1 = left - out, top - out, right + out, bottom + out
            fill(canvas, x0, y0, x1, y0 + thick, paint)
            fill(canvas, x0, y1 - thick, x1, y1, paint)
            fill(canvas, x0, y0, x0 + thick, y1, paint)
            fill(canvas, x1 - thick, y0, x1, y1, paint)


frame_for = functools.lru_cache(maxsize=4)(Frame)


def as_text(state: State, level: PackedLevel) -> str:
    verdict = _VERDICTS[state["outcome"]][0] if state["outcome"] else "playing"
    lines = [f"mines {_mines_left(state, level)}  steps {state['steps']}  {verdict}"]
    for row in range(level["rows"]):
        tiles = (_shown_tile(state, level, row, column) for column in range(level["columns"]))
        lines.append(" ".join(_MARKS[tile] for tile in tiles))
    return "\n".join(lines) + "\n"


def _mines_left(state: State, level: PackedLevel) -> int:
    """Mines minus flags. A win flags every mine."""
    if state["outcome"] == Outcome.CLEARED:
        return 0
    return int(level["mine_count"]) - int(np.bitwise_count(state["flagged"]).sum())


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


@kernel
def _paint_board(s: State, level: PackedLevel, art: BoardArt, canvas: Array) -> None:
    for row in range(level["rows"]):
        for column in range(level["columns"]):
            paint_cell(canvas, art, row, column, _shown_tile(s, level, row, column))
