"""A map with the enemies whose bombs hit, and below it the ship's course through time."""

import math
from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Marks
from jb_env.gamekit.tools.places import Failure
from jb_env.gamekit.tools.sheet import (
    FAINT,
    PAGE,
    PATH,
    Legend,
    dimmed,
    heat_dots,
    line,
    make_page,
    outline,
    warning_sign,
)
from jb_env.games.megamania.level import MARGIN, SPACE_WIDTH, Level
from jb_env.games.megamania.render.art import make_art
from jb_env.games.megamania.render.draw import draw
from jb_env.games.megamania.rules import begin
from jb_env.games.megamania.state import HEIGHT, LAYOUT, PIXEL, ROW_HEIGHT, TICKS_PER_SECOND, WIDTH
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array, Config

_WIDTH, _SKY, _GAP, _COURSE = WIDTH // PIXEL, 350, 24, 300
_BACKDROP, _RULE = colour(28, 35, 50), colour(48, 58, 80)
_POOL = 20  # Failures within so many pixels of the course share a dot.


def picture(level: Level, config: Config, marks: Marks) -> Array:
    failures, places, paths, notes = marks
    state, frame = np.zeros(1, LAYOUT.dtype)[0], np.empty((HEIGHT // PIXEL, _WIDTH), np.uint32)
    begin(state, level.packed[0], config)
    draw(state, level.packed[0], config, make_art(*frame.shape), frame)
    sky = dimmed(frame[:_SKY], 0.7)
    most = heat_dots(sky, _points(failures), 15)
    for number, place in enumerate(places, 1):
        if place.rows and place.columns:
            (left, top), (right, bottom) = map(_point, place.rows, place.columns)
            outline(sky, left - 34, top - 22, right + 34, bottom + 22, number)
    for x, y in (signs := _points(notes)):
        warning_sign(sky, x, y - 30)

    gap = np.full((_GAP, _WIDTH), PAGE, np.uint32)
    write(gap, "where the ship is, second by second, and where it is lost", 0, 12, FAINT, shadow=0)
    course = _course(paths, failures, config["frame_skip"] / TICKS_PER_SECOND)
    summary = f"speed: {level.speed}   mode: {level.mode}   enemies: {len(level.enemies)}"
    page = make_page(np.vstack([sky, gap, course]), level.name, summary)
    legend = Legend(page)
    if paths:
        legend.add_path("the expert")
    if most:
        legend.add_heat(f"lives lost, up to {most} to the bombs of one spot")
    if signs:
        legend.add_warning()
    return to_rgb(page)


def _point(row: int, column: int) -> tuple[int, int]:
    return MARGIN + SPACE_WIDTH * column, (row + 1) * ROW_HEIGHT // PIXEL


def _points(marks: Sequence[Failure | Note]) -> list[tuple[int, int]]:
    return [
        _point(each.row, each.column)
        for each in marks
        if each.row is not None and each.column is not None
    ]


def _course(paths: Sequence[Array], failures: Sequence[Failure], step_seconds: float) -> Array:
    """Time runs down, and x is the screen's. The last twentieth of the failures is left out."""
    hits = [each.details for each in failures if "ship_x" in each.details]  # Time may run out too.
    lost = [(each["ship_x"], each["step"]) for each in hits]
    late = np.quantile([step for _, step in lost], 0.95) if lost else 1
    seconds = max([late, *map(len, paths)]) * step_seconds
    every = 5 * math.ceil(seconds / 30)
    per_second = _COURSE / (every * math.ceil(seconds / every))
    canvas = np.full((_COURSE, _WIDTH), _BACKDROP, np.uint32)
    for second in range(every, math.ceil(seconds), every):
        y = int(second * per_second)
        canvas[y] = _RULE
        write(canvas, f"{second} s", 4, y - GLYPH_HEIGHT - 2, FAINT, shadow=0)
    per_step = per_second * step_seconds
    for path in paths:
        across = MARGIN + SPACE_WIDTH * (path[:, 1] - 0.5)
        line(canvas, across, np.arange(len(path)) * per_step, 0.6, PATH)
    pooled = (np.array(lost).reshape(-1, 2) * (1, per_step) // _POOL + 0.5) * _POOL
    heat_dots(canvas, pooled[pooled[:, 1] < _COURSE].tolist(), 7)
    return canvas
