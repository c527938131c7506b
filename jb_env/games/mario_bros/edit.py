"""Mario Bros. in the editor. A cell holds the code of its character in the stage file, or 0."""

from collections.abc import Mapping, Sequence

import numpy as np

from jb_env.gamekit.tools.editing import EMPTY, Brush, Cell, Draft, Editing, Setting, Start
from jb_env.games.mario_bros.level import MAX_DELAY, Level
from jb_env.games.mario_bros.render.art import EXIT_PIPE, RETURN_PIPE, STAND, make_art
from jb_env.games.mario_bros.render.draw import draw
from jb_env.games.mario_bros.rules import begin
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    CELL_WIDTH,
    COLUMNS,
    CONFIG_FIELDS,
    HEIGHT,
    LAYOUT,
    MAX_ENEMIES,
    MAX_PIPES,
    POW_USES,
    PX,
    ROWS,
    WIDTH,
)
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

_PLATFORM, _EXIT, _OTHER_EXIT, _POW, _START, _RETURN = b"pcsbm1"
_RETURNS = range(_RETURN, _RETURN + MAX_PIPES)
_SIZE = HEIGHT // PX, WIDTH // PX
_ROW_PIXELS, _COLUMN_PIXELS = CELL_HEIGHT // PX, CELL_WIDTH // PX
_SMALL_CELL = 20, 8  # pixels; quicker to paint, where it is fine enough
_CONFIG = np.zeros(1, np.dtype(list(CONFIG_FIELDS)))
_REACH = 2  # columns by which a click may miss a mark, as cells are narrow


class MarioBrosEditing(Editing):
    brushes = (
        Brush("platform", _PLATFORM, (216, 136, 76)),
        Brush("exit pipe", _EXIT, (255, 202, 64), single=True),
        Brush("return pipe", _RETURN, (116, 182, 206), single=True),
        Brush("POW block", _POW, (150, 130, 255), single=True),
        Brush("start", _START, (112, 226, 150), single=True),
        Brush("eraser", EMPTY, (20, 25, 46)),
    )
    settings = (
        Setting("turtles", range(MAX_ENEMIES + 1)),
        Setting("crabs", range(MAX_ENEMIES + 1)),
        Setting("delay", range(MAX_DELAY + 1)),
    )
    cell_values = (EMPTY, _PLATFORM, _EXIT, _OTHER_EXIT, _POW, _START, *_RETURNS)
    cell_shape = _ROW_PIXELS, _COLUMN_PIXELS
    tip = "Click a return pipe's number again to lead it to the next exit. The delay is in seconds."

    def blank(self) -> Draft:
        cells = np.zeros((ROWS, COLUMNS), np.uint8)
        cells[8, [17, 102]], cells[23, [12, 60, 107]] = _EXIT, (_RETURN, _START, _RETURN + 1)
        # Enemies need ledges to be bumped on, and a way down to the return pipes.
        cells[10, :34] = cells[10, 86:] = cells[15, 32:88] = _PLATFORM
        cells[20, :38] = cells[20, 82:] = _PLATFORM
        return Draft(cells, {"turtles": 2, "crabs": 0, "delay": 4})

    def draft_of(self, level: Level) -> Draft:
        text = "".join(line[:COLUMNS].ljust(COLUMNS) for line in level.lines[:ROWS]).lower()
        cells = np.frombuffer(text.encode(), np.uint8).reshape(ROWS, COLUMNS)
        settings = {each.name: getattr(level, each.name) for each in self.settings}
        return Draft(cells * np.isin(cells, self.cell_values), settings)

    def level_of(self, draft: Draft, name: str) -> Level:
        if not _exits(draft):
            raise LevelError("there is no exit pipe; place one")
        rows = [row.tobytes().replace(b"\0", b"-").decode() for row in draft.cells]
        counts = " ".join(str(draft.settings[each.name]) for each in self.settings)
        return Level("\n".join([*rows, counts]), name)

    def paint(self, draft: Draft, cells: Sequence[Cell], brush: Brush) -> Draft:
        grid, (row, column) = draft.cells.copy(), cells[-1]
        near = grid[row, max(column - _REACH, 0) : column + _REACH + 1]
        if brush.value in (_POW, _START):
            grid[grid == brush.value] = EMPTY
        elif brush.value == _RETURN and (found := np.isin(near, _RETURNS)).any():
            near[found] = _RETURN + (near[found] - _RETURN + 1) % max(len(_exits(draft)), 1)
            return Draft(grid, draft.settings)
        elif brush.value == EMPTY:
            near[near != _PLATFORM] = EMPTY
        return super().paint(Draft(grid, draft.settings), cells, brush)

    def marks(self, draft: Draft) -> Mapping[Cell, str]:
        names = {_POW: "POW", _START: "start", **{code: f"to {chr(code)}" for code in _RETURNS}}
        found = np.argwhere(np.isin(draft.cells, list(names))).tolist()
        exits = {cell: f"exit {number}" for number, cell in enumerate(_exits(draft), 1)}
        return exits | {(row, column): names[draft.cells[row, column]] for row, column in found}

    def picture(self, draft: Draft, name: str, rows: range, side: int) -> Array:
        high, wide = _SMALL_CELL if side <= _SMALL_CELL[0] else self.cell_shape
        size = ROWS * high, COLUMNS * wide
        art = make_art(*size)
        try:
            level = self.level_of(draft, name).packed[0]
        except LevelError:  # The game cannot draw this yet, so only its platforms are shown.
            backdrop, _, ledges, *_ = art
            solid = (draft.cells == _PLATFORM).repeat(high, 0).repeat(wide, 1)
            canvas = np.where(solid, np.tile(ledges[0], (ROWS, 1)), backdrop)
        else:
            state, canvas = np.zeros(1, LAYOUT.dtype)[0], np.empty(size, np.uint32)
            begin(state, level, _CONFIG[0])
            draw(state, level, _CONFIG[0], art, canvas)
        return canvas[rows.start * high : rows.stop * high]

    def icon(self, draft: Draft, name: str, brush: Brush) -> Array:
        backdrop, _, ledges, pipes, blocks, heroes, *_ = make_art(*_SIZE)
        icons: dict[int, Array] = {
            _PLATFORM: ledges[0, :, :60],
            _EXIT: pipes[2 * EXIT_PIPE],
            _RETURN: pipes[2 * RETURN_PIPE, 50:, 100:],
            _POW: blocks[POW_USES],
            _START: heroes[2 * STAND],
            EMPTY: backdrop[100:160, :60],
        }
        return icons[brush.value]

    def start_at(self, draft: Draft, cell: Cell) -> Start:
        row, column = cell
        while row and draft.cells[row, column] not in (EMPTY, _START):  # on it, not in its place
            row -= 1
        start = next(brush for brush in self.brushes if brush.value == _START)
        return Start(self.paint(draft, [(row, column)], start))


def _exits(draft: Draft) -> list[Cell]:
    found = np.argwhere(np.isin(draft.cells, (_EXIT, _OTHER_EXIT))).tolist()
    return [(row, column) for row, column in found]
