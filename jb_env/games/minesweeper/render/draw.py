"""The picture of a board, as an agent gets it: it shows no mine, not even after the end."""

from jb_env.games.minesweeper.observe import tile_at
from jb_env.games.minesweeper.render.art import BACKDROP
from jb_env.graphics.paint import colour
from jb_env.kernels.intrinsics import copy
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State

_BACKDROP = colour(*BACKDROP)


@inline_kernel
def paint_cell(canvas: Array, art: tuple[Array, ...], row: int, column: int, tile: int) -> None:
    tiles, tops, lefts = art
    top, left, wide = tops[row], lefts[column], lefts[column + 1] - lefts[column]
    for y in range(tops[row + 1] - top):
        source = (tile * tiles.shape[1] + y) * tiles.shape[2]
        copy(canvas, (top + y) * canvas.shape[1] + left, tiles, source, wide)


@kernel
def draw(
    s: State, level: PackedLevel, config: Config, art: tuple[Array, ...], canvas: Array
) -> None:
    canvas[:] = _BACKDROP
    for row in range(level["rows"]):
        for column in range(level["columns"]):
            paint_cell(canvas, art, row, column, tile_at(s, row, column))
