"""Megamania in the editor. The grid covers the screen, and a cell counts the enemies on it."""

from collections.abc import Mapping, Sequence

import numpy as np

from jb_env.gamekit.tools.editing import EMPTY, Brush, Cell, Draft, Editing, Setting, Start
from jb_env.games.megamania.level import ENEMY_SPACES, MARGIN, SPACE_WIDTH, Level, map_text
from jb_env.games.megamania.render.art import Art, make_art
from jb_env.games.megamania.render.draw import place
from jb_env.games.megamania.state import (
    COLOURS,
    HEIGHT,
    MAX_ENEMIES,
    MAX_SPEED,
    PIXEL,
    ROW_HEIGHT,
    ROWS,
    SHIP_LEFTMOST,
    SHIP_RIGHTMOST,
    SHIP_START,
    SHIP_Y,
    WIDTH,
)
from jb_env.graphics.paint import colour, fill
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

_SIZE = HEIGHT // PIXEL, WIDTH // PIXEL
_ROW_PIXELS, _COLUMN_PIXELS = ROW_HEIGHT // PIXEL, SPACE_WIDTH
_SHAPE = 9, _SIZE[1] // _COLUMN_PIXELS
_FIRST_COLUMN = MARGIN // SPACE_WIDTH
_MODES = {"right": "R", "left": "L", "both": "B", "sway": "S"}
_OUT_OF_BOUNDS = colour(60, 66, 96, 110)


class MegamaniaEditing(Editing):
    brushes = (Brush("enemy", 1, (255, 122, 190)), Brush("eraser", EMPTY, (20, 25, 46)))
    settings = (Setting("speed", range(1, MAX_SPEED + 1)), Setting("mode", tuple(_MODES)))
    cell_values = range(MAX_ENEMIES + 1)
    cell_shape = _ROW_PIXELS, _COLUMN_PIXELS
    first_column = _FIRST_COLUMN
    tip = "Enemies go in the dark part of the sky. A stroke spaces them evenly."

    def blank(self) -> Draft:
        return Draft(np.zeros(_SHAPE, np.uint8), {"speed": 2, "mode": "right"})

    def draft_of(self, level: Level) -> Draft:
        cells = np.zeros(_SHAPE, np.uint8)
        for row, spaces in level.places:
            cells[row, _FIRST_COLUMN + spaces] += 1
        mode = next(word for word, letter in _MODES.items() if letter == level.mode)
        return Draft(cells, {"speed": level.speed, "mode": mode})

    def level_of(self, draft: Draft, name: str) -> Level:
        formation = draft.cells[:ROWS, _FIRST_COLUMN:]
        if not formation.any():
            raise LevelError("there is no enemy; paint some in the dark part of the sky")
        if (count := formation.sum()) > MAX_ENEMIES:
            raise LevelError(f"a map has at most {MAX_ENEMIES} enemies, and this one {count}")
        places = np.argwhere(formation).repeat(formation[formation > 0], 0).tolist()
        speed, mode = int(draft.settings["speed"]), _MODES[str(draft.settings["mode"])]
        return Level(map_text(speed, mode, [(row, spaces) for row, spaces in places]), name)

    def paint(self, draft: Draft, cells: Sequence[Cell], brush: Brush) -> Draft:
        grid = draft.cells.copy()
        reach = ENEMY_SPACES // 2 if brush.value == EMPTY else ENEMY_SPACES - 1
        for row, column in cells:
            near = grid[row, max(column - reach, 0) : column + reach + 1]
            if brush.value == EMPTY:
                near[:] = EMPTY
            elif row < ROWS and column >= _FIRST_COLUMN and not near.any():
                grid[row, column] = 1
        return Draft(grid, draft.settings)

    def marks(self, draft: Draft) -> Mapping[Cell, str]:
        piles = np.argwhere(draft.cells > 1).tolist()
        return {(row, column): f"x {draft.cells[row, column]}" for row, column in piles}

    def picture(self, draft: Draft, name: str, rows: range, side: int) -> Array:
        art = Art(*make_art(*_SIZE))
        canvas = art.backdrop.copy()
        top, left = _ROW_PIXELS // 2, _FIRST_COLUMN * _COLUMN_PIXELS
        below = top + ROWS * _ROW_PIXELS
        fill(canvas, 0, 0, left, below, _OUT_OF_BOUNDS)
        fill(canvas, 0, below, _SIZE[1], _SIZE[0], _OUT_OF_BOUNDS)
        for row, column in np.argwhere(draft.cells).tolist():
            foe = art.foes[int(draft.settings["speed"]) - 1, row % COLOURS, 0]
            place(canvas, foe, _middle(column), (row + 1) * ROW_HEIGHT)
        place(canvas, art.ships[0], SHIP_START, SHIP_Y - _ROW_PIXELS // 5 * PIXEL)
        return canvas[top + rows.start * _ROW_PIXELS : top + rows.stop * _ROW_PIXELS]

    def icon(self, draft: Draft, name: str, brush: Brush) -> Array:
        art = Art(*make_art(*_SIZE))
        foe: Array = art.foes[int(draft.settings["speed"]) - 1, 0, 0]
        return foe if brush.value else art.backdrop[100:150, :50]

    def start_at(self, draft: Draft, cell: Cell) -> Start:
        x = cell[1] * _COLUMN_PIXELS * PIXEL
        return Start(draft, state={"ship_x": min(max(x, SHIP_LEFTMOST), SHIP_RIGHTMOST)})


def _middle(column: int) -> int:
    return (column * _COLUMN_PIXELS + _COLUMN_PIXELS // 2) * PIXEL
