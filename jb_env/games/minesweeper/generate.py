"""Generated boards, with more mines at a higher difficulty."""

import numpy as np

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, Dice, LevelGenerator, mutated_name
from jb_env.games.minesweeper.guesses import forced_guesses
from jb_env.games.minesweeper.level import Level, board_text
from jb_env.games.minesweeper.openings import openings
from jb_env.games.minesweeper.state import MAX_SIDE, PRESETS
from jb_env.util.errors import UserError
from jb_env.util.options import FLAG, Option, int_range

_SIDES = int_range(3, MAX_SIDE)
_SPARSEST, _DENSEST = 0.08, 0.24  # The presets lie from 0.12 to 0.21.
_MOST_CELLS_TRIED = 4_000_000
_MOVED_MINES = 2


def generate_level(
    seed: int,
    difficulty: float = DEFAULT_DIFFICULTY,
    *,
    rows: int = PRESETS["msx"].rows,
    columns: int = PRESETS["msx"].columns,
    no_guess: bool = False,
) -> Level:
    """Generate a Minesweeper board. Its top left cell has no mine on it or around it.

    Args:
        seed: The random seed. The same arguments give the same board on every platform.
        difficulty: From 0 to 1, at which mines fill from 8% to 24% of the cells.
        rows: The number of rows.
        columns: The number of columns.
        no_guess: Whether deduction alone must clear the board from any cell that shows 0.

    Returns:
        The board.

    Raises:
        ValueError: If `no_guess` is True and no such board was found.

    Example:
        >>> from jb_env.games.minesweeper import generate_level
        >>> generate_level(seed=7, difficulty=0.5, rows=9, columns=9).mined.shape
        (9, 9)
    """
    return MinesweeperGenerator(rows=rows, columns=columns, no_guess=no_guess).make(
        seed, difficulty
    )


class MinesweeperGenerator(LevelGenerator[Level]):
    options = (
        Option("rows", PRESETS["msx"].rows, _SIDES, "The number of rows."),
        Option("columns", PRESETS["msx"].columns, _SIDES, "The number of columns."),
        Option("no_guess", False, FLAG, "Whether the board must be solvable without a guess."),
    )
    file_stem = "board"

    def _make(self, seed: int, difficulty: float) -> Level:
        rows, columns, no_guess = self.settings.values()
        dice, cells = Dice(seed), rows * columns
        mines = max(round(cells * (_SPARSEST + (_DENSEST - _SPARSEST) * difficulty)), 1)
        places = _places_for_mines(rows, columns)
        for _ in range(_MOST_CELLS_TRIED // max(cells, 200)):
            mined = np.zeros((rows, columns), bool)
            mined.flat[dice.sample(places, mines)] = True
            level = Level(board_text(mined))
            # A small opening is the likeliest to leave a player stuck, so those go first.
            if not no_guess or not any(
                forced_guesses(level, region[0], most=1) for region in reversed(openings(mined))
            ):
                return level
        raise UserError(
            f"found no board of {rows} x {columns} with {mines} mines that needs no guess; "
            "lower the difficulty or the size"
        )

    def mutate(self, level: Level, seed: int) -> Level:
        """A few mines move to other cells."""
        dice, mined = Dice(seed), level.mined.copy()
        mines = np.flatnonzero(mined).tolist()
        safe = [cell for cell in _places_for_mines(*mined.shape) if not mined.flat[cell]]
        count = min(_MOVED_MINES, len(mines), len(safe))
        mined.flat[dice.sample(mines, count)], mined.flat[dice.sample(safe, count)] = False, True
        return Level(board_text(mined), mutated_name(level))


def _places_for_mines(rows: int, columns: int) -> list[int]:
    """All cells but the four that make the top left corner a zero."""
    return [cell for cell in range(rows * columns) if cell >= 2 * columns or cell % columns >= 2]
