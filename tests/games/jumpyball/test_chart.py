"""The level from above."""

import numpy as np
import pytest

from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.render import chart as charts
from jb_env.util.errors import UserError

TILES = np.ones((100, 16), np.uint8)
LEGEND = 48  # pixels


def chart(level, *more, **named):
    return charts.chart(level.tiles, level.name, level.theme, *more, **named)


def marks(first, second):
    """The lines and columns at which two charts differ, above the legend and below the heading."""
    return np.nonzero((first != second).any(axis=-1)[50:-LEGEND])


def middle_of(row, column):
    holed = TILES.copy()
    holed[row, column] = 0
    return np.mean(marks(chart(Level(TILES)), chart(Level(holed))), axis=1)


@pytest.mark.parametrize("rows", [16, 37, 321, 1020])
def test_any_level_fits_a_screen(rows):
    picture = chart(Level(np.ones((rows, 16))))
    assert picture.dtype == np.uint8
    assert picture.shape[2] == 3
    assert picture.shape[0] <= 1000
    assert picture.shape[1] <= 1500


def test_rows_run_down_and_go_on_in_the_next_strip():
    origin = middle_of(0, 0)
    assert (middle_of(3, 5) - origin).tolist() == [24, 40]
    down, across = middle_of(40, 0) - origin
    assert down == 0
    assert across > 16 * 8


def test_checkpoints_falls_and_the_route_are_drawn_on_their_tile():
    level, plain = Level(TILES), chart(Level(TILES))
    marked, heat = TILES.copy(), np.zeros(TILES.shape)
    marked[55, 6], heat[55, 6] = 2, 3
    for picture in (chart(Level(marked)), chart(level, heat=heat), chart(level, [(55.5, 6.5, 0)])):
        assert np.mean(marks(plain, picture), axis=1) == pytest.approx(middle_of(55, 6), abs=0.6)


def test_rolling_is_drawn_thicker_than_flight():
    level = Level(TILES)
    rolling, flying = (
        len(marks(chart(level), chart(level, [(5, 8, y), (30, 8, y)]))[0]) for y in (0, 1)
    )
    assert rolling > 2 * flying > 0


@pytest.mark.parametrize(
    "options",
    [{"route": np.zeros((0, 3))}, {"route": [(-5, -9, 0), (-1e9, 30, 1)]}, {"heat": 0 * TILES}],
)
def test_nothing_to_show_leaves_the_strips_alone(options):
    assert not len(marks(chart(Level(TILES)), chart(Level(TILES), **options))[0])


@pytest.mark.parametrize("options", [{"route": [(1, 2)]}, {"heat": np.full((9, 16), np.nan)}])
def test_bad_overlays_are_refused(options):
    with pytest.raises(UserError, match="finite numbers"):
        chart(Level(TILES), **options)
