"""The picture of a board, as an agent gets it: it shows no mine, not even after the end."""

from jb_env.core.jit import Array, Record, inline_kernel, kernel
from jb_env.core.memory import copy
from jb_env.core.paint import colour
from jb_env.games.minesweeper.art import BACKDROP
from jb_env.games.minesweeper.observe import tile_at

_BACKDROP = colour(*BACKDROP)


@inline_kernel
def paint_cell(canvas: Array, art: tuple[Array, ...], row: int, column: int, tile: int) -> None:
    tiles, tops, lefts = art
    top, left, wide = tops[row], lefts[column], lefts[column + 1] - lefts[column]
    for y in range(tops[row + 1] - top):
        source = (tile * tiles.shape[1] + y) * tiles.shape[2]
        copy(canvas, (top + y) * canvas.shape[1] + left, tiles, source, wide)


@kernel
def draw(s: Record, level: Record, config: Record, art: tuple[Array, ...], canvas: Array) -> None:
    canvas[:] = _BACKDROP
    for row in range(level["rows"]):
        for column in range(level["columns"]):
            paint_cell(canvas, art, row, column, tile_at(s, row, column))
