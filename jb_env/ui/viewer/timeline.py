"""The bar that an episode is scrubbed on, and the strip of a long level."""

import bisect
import functools
from collections.abc import Sequence

import numpy as np

from jb_env.kernels.types import Array
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import CORAL, FAINT, GOLD, INK, NIGHT, RAISED, Colour, Painter, mix
from jb_env.ui.viewer.episode import Episode

_MOST_POINTS, _MOST_MARKS = 1200, 300


def draw_timeline(
    painter: Painter, area: Area, episode: Episode, step: int, steps: int, is_whole: bool
) -> Area:
    """Returns the bar, whose ends stand for the steps 0 and `steps`."""
    count, area = area.cut_left(170)
    legend, area = area.cut_right(150)
    length = f"{steps:,}" + "+" * (not is_whole)
    painter.text(f"step {step:,} of {length}", count.left, count.y, 14, INK, room=count.width)
    failures = bisect.bisect_left(episode.failures, step)
    painter.box(Area(legend.left + 14, legend.y - 8, 3, 16), CORAL, radius=0)
    total = f" of {len(episode.failures)}" * bool(episode.failures)  # The bar marks them all.
    words = f"{episode.inspector.failure}s: {failures}{total}"
    painter.text(words, legend.left + 24, legend.y, 14, FAINT)

    bar = area.inset(10, 0)
    groove, x = bar.centred(bar.width, 8), bar.at(step / max(steps, 1), 0)[0]
    painter.box(groove, RAISED, radius=4)
    painter.box(groove._replace(width=x - bar.left), mix(RAISED, GOLD, 0.6), radius=4)
    for failure in _thinned(episode.failures):
        left = bar.at(failure / steps, 0)[0] - 1
        painter.box(Area(left, bar.y - 10, 3, 20), CORAL, radius=0)
    painter.dot((x, bar.y), 8, GOLD)
    return bar


def draw_strip(
    painter: Painter, area: Area, rivals: Sequence[tuple[Episode, Colour]], step: int
) -> None:
    """The level from start to finish, with each one's path up to a step, and its falls."""
    level = rivals[0][0].strip
    assert level is not None
    painter.stretch(level, area, smooth=False)
    corner, size = np.array(area[:2]), np.array(area[2:])

    def on_strip(places: Array) -> Array:
        return np.asarray(corner + np.clip(places / level.shape[::-1], 0, 1) * size)

    for episode, paint in rivals:
        reached = min(step, episode.steps)
        stride = episode.steps // _MOST_POINTS + 1
        places = on_strip(_places(episode, episode.steps, stride)[: reached // stride + 1])
        # A fall takes the player back, and no line leads there.
        for piece in np.split(places, np.flatnonzero(np.diff(places[:, 0]) < -4) + 1):
            painter.line(piece, paint, 2)
        falls = _thinned(episode.failures[: bisect.bisect_left(episode.failures, reached)])
        spots = np.array([episode.places[fall + 1] for fall in falls] + [episode.places[reached]])
        *crosses, now = on_strip(spots).tolist()
        for at in crosses:
            painter.cross(at, 4)
        painter.dot(now, 5, paint, NIGHT)


def _thinned(steps: list[int]) -> list[int]:
    return steps[:: len(steps) // _MOST_MARKS + 1]


@functools.lru_cache(maxsize=8)
def _places(episode: Episode, steps: int, stride: int) -> Array:
    return np.array(episode.places[: steps + 1 : stride])
