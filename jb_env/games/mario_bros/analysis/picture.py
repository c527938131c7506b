"""A stage with Mario's paths and the places where he fails."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Failure
from jb_env.gamekit.tools.sheet import (
    PATH,
    Legend,
    dimmed,
    heat_dots,
    line,
    make_page,
    warning_sign,
)
from jb_env.games.mario_bros.level import Level
from jb_env.games.mario_bros.render.art import make_art
from jb_env.games.mario_bros.render.draw import draw
from jb_env.games.mario_bros.rules import begin
from jb_env.games.mario_bros.state import COLUMNS, LAYOUT, ROWS
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array, Config

_HEIGHT, _WIDTH = 525, 900
_CELL = np.array([_HEIGHT / ROWS, _WIDTH / COLUMNS])
_LONGEST_STEP = 120  # in pixels; a longer one is a wrap round the screen or a re-entry
_POOL = 4  # Failures in this many columns share a dot.


def picture(
    level: Level,
    config: Config,
    paths: Sequence[Array],
    failures: Sequence[Failure],
    notes: Sequence[Note],
) -> Array:
    state, canvas = np.zeros(1, LAYOUT.dtype)[0], np.empty((_HEIGHT, _WIDTH), np.uint32)
    begin(state, level.packed[0], config)
    draw(state, level.packed[0], config, make_art(_HEIGHT, _WIDTH), canvas)
    canvas = dimmed(canvas, 0.7)
    for path in paths:
        points = path * _CELL
        leaps = np.flatnonzero(np.hypot(*np.diff(points, axis=0).T) > _LONGEST_STEP)
        for piece in np.split(points, leaps + 1):
            line(canvas, piece[:, 1], piece[:, 0], 0.55, PATH)
    places = [
        ((each.column // _POOL + 0.5) * _POOL * _CELL[1], (each.row + 0.5) * _CELL[0])
        for each in failures
        if each.row is not None and each.column is not None
    ]
    most = heat_dots(canvas, places, 11)
    signs = np.array([note[1:] for note in notes if note.row is not None]).reshape(-1, 2)
    for y, x in (signs + 0.5) * _CELL:
        warning_sign(canvas, x, y)

    summary = f"turtles: {level.turtles}   crabs: {level.crabs}   delay: {level.delay} s"
    page = make_page(canvas, level.name, summary)
    legend = Legend(page)
    if paths:
        legend.add_path("the expert")
    if most:
        legend.add_heat(f"failures, up to {most}")
    if len(signs):
        legend.add_warning()
    return to_rgb(page)
