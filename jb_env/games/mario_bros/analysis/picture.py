"""A stage with Mario's paths and the places where he fails."""

import numpy as np

from jb_env.gamekit.tools.analysis import Marks
from jb_env.gamekit.tools.sheet import (
    PATH,
    Legend,
    dimmed,
    heat_dots,
    line,
    make_page,
    outline,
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
_AROUND = np.array([(0.1, -1), (0.9, 2)])  # from a place's cells to its frame
_POOL = 4  # Failures in this many columns share a dot.


def picture(level: Level, config: Config, marks: Marks) -> Array:
    failures, places, paths, notes = marks
    state, canvas = np.zeros(1, LAYOUT.dtype)[0], np.empty((_HEIGHT, _WIDTH), np.uint32)
    begin(state, level.packed[0], config)
    draw(state, level.packed[0], config, make_art(_HEIGHT, _WIDTH), canvas)
    canvas = dimmed(canvas, 0.7)
    for path in paths:
        points = path * _CELL
        leaps = np.flatnonzero(np.hypot(*np.diff(points, axis=0).T) > _LONGEST_STEP)
        for piece in np.split(points, leaps + 1):
            line(canvas, piece[:, 1], piece[:, 0], 0.55, PATH)
    hits = [
        ((each.column // _POOL + 0.5) * _POOL * _CELL[1], (each.row + 0.5) * _CELL[0])
        for each in failures
        if each.row is not None and each.column is not None
    ]
    most = heat_dots(canvas, hits, 11)
    for number, place in enumerate(places, 1):
        if place.rows and place.columns:
            (top, left), (bottom, right) = (
                np.transpose([place.rows, place.columns]) + _AROUND
            ) * _CELL
            outline(canvas, left, top, right, bottom, number)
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
