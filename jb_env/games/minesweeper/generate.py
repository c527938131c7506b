"""Generated boards, with more mines at a higher difficulty."""

import numpy as np

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, Dice, check_arguments, generated_name
from jb_env.games.minesweeper.guesses import forced_guesses
from jb_env.games.minesweeper.level import Level, board_text
from jb_env.games.minesweeper.openings import openings
from jb_env.games.minesweeper.state import MAX_SIDE, PRESETS
from jb_env.util.errors import UserError
from jb_env.util.options import FLAG, whole

_SIDES = whole(3, MAX_SIDE)
_SPARSEST, _DENSEST = 0.08, 0.24  # The presets lie from 0.12 to 0.21.
_MOST_CELLS_TRIED = 4_000_000


def generate_level(
    seed: int,
    difficulty: float = DEFAULT_DIFFICULTY,
    *,
    rows: int = PRESETS["msx"].rows,
    columns: int = PRESETS["msx"].columns,
    no_guess: bool = False,
) -> Level:
    """A board for this seed and difficulty (0 to 1), the same on every platform.

    Its top left corner is a zero. With `no_guess`, deduction alone clears it from any zero.
    """
    seed, difficulty = check_arguments(seed, difficulty)
    rows, columns = _SIDES.check("rows", rows), _SIDES.check("columns", columns)
    FLAG.check("no_guess", no_guess)
    dice, cells = Dice(seed), rows * columns
    mines = max(round(cells * (_SPARSEST + (_DENSEST - _SPARSEST) * difficulty)), 1)
    places = [cell for cell in range(cells) if cell >= 2 * columns or cell % columns >= 2]
    for _ in range(_MOST_CELLS_TRIED // max(cells, 200)):
        mined = np.zeros((rows, columns), bool)
        mined.flat[dice.sample(places, mines)] = True
        level = Level(board_text(mined), generated_name(seed, difficulty))
        # A small opening is the likeliest to leave a player stuck, so those go first.
        if not no_guess or not any(
            forced_guesses(level, region[0], most=1) for region in reversed(openings(mined))
        ):
            return level
    raise UserError(
        f"found no board of {rows} x {columns} with {mines} mines that needs no guess; "
        "lower the difficulty or the size"
    )
