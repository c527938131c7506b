"""Minesweeper in the editor: the board laid open. A cell holds 1 for a mine."""

import numpy as np

from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.tools.editing import EMPTY, Brush, Cell, Draft, Editing, Setting, Start
from jb_env.games.minesweeper.level import Level, board_text
from jb_env.games.minesweeper.render.art import laid_open, tiled
from jb_env.games.minesweeper.state import MAX_SIDE, MIN_SIDE, PRESETS, Tile
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

_SIDES = range(MIN_SIDE, MAX_SIDE + 1)


class MinesweeperEditing(Editing):
    brushes = (Brush("mine", 1, (255, 122, 110)), Brush("safe cell", EMPTY, (60, 70, 110)))
    settings = (Setting("rows", _SIDES), Setting("columns", _SIDES))
    cell_values = (EMPTY, 1)
    tip = "A drawn board is fixed, so even the first click can hit a mine."

    def blank(self) -> Draft:
        return _draft(np.zeros(PRESETS["beginner"][:2], bool))

    def draft_of(self, level: Level) -> Draft:
        return _draft(level.mined)

    def level_of(self, draft: Draft, name: str) -> Level:
        if not draft.cells.any():
            raise LevelError("there is no mine; place one")
        if draft.cells.all():
            raise LevelError("there is no safe cell; erase a mine")
        return Level(board_text(draft.cells > 0), name)

    def picture(self, draft: Draft, name: str, rows: range, side: int) -> Array:
        return tiled(laid_open(draft.cells)[rows.start : rows.stop], side)

    def icon(self, draft: Draft, name: str, brush: Brush) -> Array:
        return tiled(np.array([[Tile.MINE if brush.value else 0]]), 32)

    def preview(self, level: BaseLevel) -> Array:
        """Closed, as a player must not see the mines."""
        assert isinstance(level, Level)
        return tiled(np.full((level.rows, level.columns), Tile.CLOSED), 32)

    def start_at(self, draft: Draft, cell: Cell) -> Start:
        opening = [] if draft.cells[cell] else [cell[0] * draft.cells.shape[1] + cell[1]]
        return Start(draft, actions=opening)


def _draft(mined: Array) -> Draft:
    return Draft(mined.astype(np.uint8), {"rows": mined.shape[0], "columns": mined.shape[1]})
