"""What a player sees of a Minesweeper state. All views but the final picture start at `tile_at`."""

import numpy as np

from jb_env.gamekit.game import Part
from jb_env.games.minesweeper.bits import bit, has
from jb_env.games.minesweeper.rules import cell_count, mines_around, safe_count
from jb_env.games.minesweeper.state import Tile
from jb_env.kernels.intrinsics import lowest_bit
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

CLOSED_PLANE, FLAGGED_PLANE, FIRST_COUNT_PLANE = 0, 1, 2
PLANES = FIRST_COUNT_PLANE + 9

INFO = {"progress": float}


def make_parts(rows: int, columns: int) -> tuple[Part, ...]:
    return (
        Part(
            "board",
            (PLANES, rows, columns),
            0,
            1,
            "Planes of 0 and 1. The first marks closed cells, the second marks flags, and the other"
            " nine mark open cells that show 0 to 8.",
        ),
        Part("density", (1,), 0, 1, "The number of mines divided by the number of cells."),
    )


@inline_kernel
def tile_at(s: State, row: int, column: int) -> int:
    """A cell's count, Tile.CLOSED or Tile.FLAG."""
    if has(s["opened"], row, column):
        return mines_around(s, row, column)
    return Tile.FLAG.value if has(s["flagged"], row, column) else Tile.CLOSED.value


@kernel
def observe(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    cells, columns = cell_count(level), level["columns"]
    for at in range(len(out)):
        out[at] = 0
    for cell in range(cells):
        out[np.uint64(CLOSED_PLANE * cells + cell)] = 1
    for row in range(level["rows"]):  # Most cells are closed, so only the others are visited.
        touched = s["opened"][row] | s["flagged"][row]
        while touched:
            column = lowest_bit(touched)
            touched ^= bit(column)
            cell, tile = row * columns + column, tile_at(s, row, column)
            plane = FLAGGED_PLANE if tile == Tile.FLAG else FIRST_COUNT_PLANE + tile
            out[np.uint64(plane * cells + cell)] = 1
            out[np.uint64(CLOSED_PLANE * cells + cell)] = tile == Tile.FLAG
    out[PLANES * cells] = level["mine_count"] / cells


@inline_kernel
def progress(s: State, level: PackedLevel) -> float:
    return int(s["open_count"]) / safe_count(level)


@inline_kernel
def report(s: State, level: PackedLevel, config: Config, info: Record) -> None:
    info["progress"] = progress(s, level)
