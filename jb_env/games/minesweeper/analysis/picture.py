"""A board laid open, with its safe start, its forced guesses and the mines that went off."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.tools.analysis import Marks
from jb_env.gamekit.tools.sheet import PAGE, WARNING, Legend, heat_dots, make_page, outline, ring
from jb_env.games.minesweeper.guesses import Guess
from jb_env.games.minesweeper.level import Level
from jb_env.games.minesweeper.render.art import laid_open, tiled
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array

_START = colour(70, 220, 110)
_LARGEST_CELL, _SMALLEST_CELL, _BOARD_PIXELS = 40, 18, 900


def picture(level: Level, start: tuple[int, int], guesses: Sequence[Guess], marks: Marks) -> Array:
    side = min(max(_BOARD_PIXELS // max(level.rows, level.columns), _SMALLEST_CELL), _LARGEST_CELL)
    canvas = np.full((level.rows * side + 8, level.columns * side + 8), PAGE, np.uint32)
    canvas[4:-4, 4:-4] = tiled(laid_open(level.mined), side)

    def centre(row: int, column: int) -> tuple[float, float]:
        return 4 + (column + 0.5) * side, 4 + (row + 0.5) * side

    hit = [
        centre(row, column)
        for _, row, column, *_ in marks.failures
        if row is not None and column is not None
    ]
    most = heat_dots(canvas, hit, 0.3 * side)
    ring(canvas, *centre(*start), 0.42 * side, _START)
    for row, column, _ in guesses:
        ring(canvas, *centre(row, column), 0.46 * side, WARNING)
    for number, place in enumerate(marks.places, 1):
        if place.rows and place.columns:
            (left, top), (right, bottom) = map(centre, place.rows, place.columns)
            half = side / 2
            outline(canvas, left - half, top - half, right + half, bottom + half, number)

    facts = level.describe()
    summary = "   ".join(f"{name}: {facts[name]}" for name in ("mines", "3bv", "openings"))
    page = make_page(canvas, level.name, summary)
    legend = Legend(page)
    for text, paint in [("safe start", _START)] + [("forced guess", WARNING)] * bool(guesses):
        x, y = legend.add(text, 14)
        ring(page, x + 7, y + 0.5, 6, paint)
    if most:
        legend.add_heat(f"games lost, up to {most}")
    return to_rgb(page)
