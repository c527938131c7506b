"""The picture: its geometry, its themes, its sizes, the display and the ghost."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.render.art import make_art
from jb_env.games.jumpyball.render.draw import draw
from jb_env.games.jumpyball.render.ghost import draw_ghost
from jb_env.games.jumpyball.render.hud import annotate, as_text
from jb_env.games.jumpyball.simulate import config_for
from jb_env.games.jumpyball.state import LAYOUT, THEMES
from jb_env.graphics.pixels import to_rgb

FULL, SMALL = (320, 240), (64, 64)
CONFIG = config_for()
NO_BALL = {"y": -20}


def state(**fields):
    record = np.zeros(1, LAYOUT.dtype)[0]
    for name, value in fields.items():
        record[name] = value
    return record


def level(where=np.s_[:0], tile=1, theme="ice", rows=200, base=0):
    tiles = np.full((rows, 16), base)
    tiles[0, 8], tiles[where] = 1, tile
    return Level(tiles, theme).packed[0]


def canvas(packed, size=FULL, background=0, **fields):
    pixels = np.full(size, background, np.uint32)
    draw(state(**fields), packed, CONFIG, make_art(*size), pixels)
    return pixels


def frame(*args, **options):
    return to_rgb(canvas(*args, **options)).astype(int)


def changed(first, second, by=0):
    return np.abs(first.astype(int) - second).max(axis=-1) > by


def box(marked):
    """Left, top, right and bottom."""
    rows, columns = np.nonzero(marked)
    return columns.min(), rows.min(), columns.max() + 1, rows.max() + 1


def original_view(size, row, x):
    """The track's row and column at each pixel's middle, by the original's formulas."""
    p = 320 - (np.arange(size[0])[:, None] + 0.5) * 320 / size[0]
    ahead = np.interp(
        p, [163 * 70 * t / (60 * t + 100) for t in np.arange(0, 30, 0.001)], np.arange(0, 30, 0.001)
    )
    across = (np.arange(size[1]) + 0.5) * 240 / size[1] - 120
    return np.broadcast_arrays(row + ahead, across / (140 - 136 * p / 172) + 8 - x)


@pytest.mark.parametrize("size", [FULL, SMALL, (84, 128), (150, 400)])
@pytest.mark.parametrize(("row", "x", "tile"), [(50.3, 0.4, (51, 7)), (47.8, -3.1, (50, 12))])
def test_a_tile_is_where_the_original_draws_it(size, row, x, tile):
    plain, marked = (
        frame(level(tile, kind, base=1), size, row=row, x=x, **NO_BALL) for kind in (1, 2)
    )
    rows, columns = original_view(size, row, x)
    expected = (np.floor(rows) == tile[0]) & (np.floor(columns) == tile[1])
    seen = changed(plain, marked)
    assert expected.sum() > 20
    assert seen[expected].mean() > 0.97
    assert np.abs(np.subtract(box(seen), box(expected))).max() <= 3  # Edges are blurred.


def test_a_small_canvas_shows_exactly_the_track():
    tiles = np.random.default_rng(0).integers(0, 2, (200, 16))
    rows, columns = original_view(SMALL, 60.4, 1.3)
    inside = (columns >= 0) & (columns < 16) & (rows < 60.4 + 18)
    expected = inside & (tiles[rows.astype(int), columns.astype(int) % 16] > 0)
    with_track, without = (
        frame(packed, SMALL, row=60.4, x=1.3, **NO_BALL)
        for packed in (Level(tiles).packed[0], level())
    )
    np.testing.assert_array_equal(changed(with_track, without), expected)


@pytest.mark.parametrize("size", [FULL, SMALL])
def test_rows_out_of_sight_are_not_drawn(size):
    far, none = (frame(level(where), size, row=50) for where in (np.s_[68:], np.s_[:0]))
    np.testing.assert_array_equal(far, none)


def test_the_far_half_fades():
    track, none = (frame(level(where), row=50, **NO_BALL) for where in (np.s_[:], np.s_[:0]))
    contrast = np.abs(track - none)[:, 112:128].mean(axis=(1, 2))
    assert 0 < contrast[147] < contrast[151] < contrast[158]
    assert contrast[147] < contrast[162] / 3


@pytest.mark.parametrize(("y", "vz"), [(0.5, 0), (2.5, 0), (1, 20), (1, -10)])
def test_ball_and_shadow_are_where_the_original_draws_them(y, vz):
    packed = level(base=1)
    seen = changed(frame(packed, row=50, y=y, vz=vz), frame(packed, row=50, **NO_BALL))
    top, shadow_top = 210 - 66 * y + vz / 2, 250 + 6 * y + vz / 2
    ball, shadow = seen.copy(), seen.copy()
    ball[int(shadow_top) :] = shadow[: int(shadow_top)] = False
    assert box(ball) == pytest.approx((85, top, 85 + 69, top + 69), abs=1)
    assert box(shadow) == pytest.approx((83, shadow_top, 83 + 74, shadow_top + 48), abs=1)


@pytest.mark.parametrize("theme", THEMES)
def test_the_ball_is_black_on_ice_and_white_elsewhere(theme):
    brightness = np.median(frame(level(theme=theme), row=50)[222:268, 97:143])
    assert brightness < 70 if theme == "ice" else brightness > 190


def test_the_ball_spins_as_it_rolls():
    balls = [frame(level(), row=row)[222:268, 97:143] for row in (50, 50.5, 52)]
    assert changed(balls[0], balls[1], 60).mean() > 0.1
    np.testing.assert_array_equal(balls[0], balls[2])


def test_a_falling_ball_is_behind_nearer_track_and_casts_no_shadow():
    packed = level(np.s_[51], 0, base=1)
    seen = changed(frame(packed, row=50.7, y=-0.5), frame(packed, row=50.7, **NO_BALL))
    assert box(seen) == pytest.approx((85, 243, 154, 291), abs=1)


@pytest.mark.parametrize("size", [FULL, SMALL])
def test_the_finish_is_chequered(size):
    near, far = (frame(level(rows=rows), size, row=99, **NO_BALL) for rows in (98, 200))
    marks = near[changed(near, far, 40)]
    assert (marks.max(axis=1) < 70).sum() > 10
    assert (marks.min(axis=1) > 200).sum() > 10


def test_themes_differ_above_and_below_the_horizon():
    frames = [frame(level(theme=theme, base=1), SMALL, row=50) for theme in THEMES]
    for first, second in itertools.combinations(frames, 2):
        assert np.abs(first - second)[:28].mean() > 25
        assert np.abs(first - second)[30:].mean() > 25


@pytest.mark.parametrize("theme", THEMES)
def test_track_stands_out_from_holes_in_a_small_grey_picture(theme):
    track, holes = (
        frame(level(theme=theme, base=base), SMALL, row=50, **NO_BALL)[33:] @ (0.3, 0.59, 0.11)
        for base in (1, 0)
    )
    assert (np.abs(track - holes) > 40).mean() > 0.95


@pytest.mark.parametrize("size", [(16, 16), (128, 128), (129, 16), (16, 2048), (2048, 17)])
def test_every_pixel_is_painted_at_any_size(size):
    packed, fields = level(base=1, rows=16), {"row": 14, "y": 0.2}
    over_black, over_white = (frame(packed, size, fill, **fields) for fill in (0, 0xFFFFFFFF))
    np.testing.assert_array_equal(over_black, over_white)
    assert changed(over_black, frame(level(), size, **fields)).any()


def test_art_is_the_same_each_time():
    for kept, fresh in zip(make_art(*SMALL), make_art.__wrapped__(*SMALL), strict=True):
        np.testing.assert_array_equal(kept, fresh)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.sampled_from([FULL, SMALL]),
    st.fixed_dictionaries(
        {
            "row": st.floats(0, 1026),
            "x": st.floats(-16, 16),
            "y": st.floats(-21, 5),
            "vz": st.floats(-125, 125),
        }
    ),
)
def test_no_state_paints_outside_the_canvas(size, fields):
    packed, s = level(base=1, rows=1020, theme="sky"), state(**fields)
    guarded = np.full((3, *size), 7, np.uint32)
    draw(s, packed, CONFIG, make_art(*size), guarded[1])
    annotate(guarded[1], s, packed)
    draw_ghost(guarded[1], state(row=fields["row"] // 9 * 9), s)
    assert (guarded[[0, 2]] == 7).all()


def displayed(packed, size=FULL, **fields):
    pixels = np.full(size, 0xFF808080, np.uint32)
    annotate(pixels, state(**fields), packed)
    return to_rgb(pixels)


@pytest.mark.parametrize("scale", [1, 3])
def test_the_row_is_at_the_top_left_and_the_time_at_the_top_right(scale):
    packed, size = level(), (320 * scale, 240 * scale)
    start = displayed(packed, size)
    _, top, right, bottom = box(changed(start, displayed(packed, size, row=188)))
    assert right < 60 * scale
    assert 14 * scale <= bottom - top < bottom < 30 * scale
    left, _, _, bottom = box(changed(start, displayed(packed, size, ticks=4000)))
    assert left > 170 * scale
    assert bottom < 30 * scale


def test_text_is_black_on_ice_and_white_elsewhere():
    assert displayed(level()).min() == 0
    assert displayed(level(theme="grass")).max() == 250


@pytest.mark.parametrize("fields", [{"row": 203}, {"y": -5, "falling": True}])
def test_the_finish_and_a_fall_are_announced(fields):
    assert (displayed(level())[40:] == 128).all()
    assert (displayed(level(), **fields)[40:, :, 0] == 255).sum() > 500


def test_the_text_frame_shows_the_rows_in_sight():
    packed = level(np.s_[52, 3:6], [1, 2, 1])
    lines = as_text(state(row=50, x=0.5, ticks=4000, falls=2, vz=3), packed).splitlines()
    assert len(lines) == 19
    assert lines[15].replace(" ", "") == "...#+#.........."
    assert lines[17].replace(" ", "") == ".......o........"
    assert lines[18] == "row 50/203  speed 3.0  falls 2  1:04"


def ghost(**fields):
    """The pixels that a rival changes, when the player is at row 50."""
    pixels = np.zeros(FULL, np.uint32)
    draw_ghost(pixels, state(row=50), state(**fields))
    return to_rgb(pixels)


def test_a_ghost_at_the_players_place_covers_the_ball_translucently():
    seen = ghost(row=50, y=1)
    assert box(seen.any(axis=-1)) == pytest.approx((85, 144, 154, 213), abs=1)
    assert 120 < seen.max() < 220


def test_a_ghost_shrinks_with_distance_and_stands_on_its_tile():
    left, _, right, bottom = box(ghost(row=54, x=1).any(axis=-1))
    p = 163 * 70 * 4.58 / (60 * 4.58 + 100)
    tile = 140 - 136 * p / 172
    assert (left + right) / 2 == pytest.approx(120 - tile, abs=1)
    assert right - left == pytest.approx(69 * tile / 101, abs=1.5)
    assert bottom == pytest.approx(320 - p, abs=4)


@pytest.mark.parametrize("fields", [{"row": 68}, {"row": 48}, {"row": 0}, {"row": 52, "y": -9}])
def test_a_ghost_out_of_sight_is_not_drawn(fields):
    assert not ghost(**fields).any()
