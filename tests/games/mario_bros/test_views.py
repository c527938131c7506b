"""Observations, pictures, text, and stored states."""

import numpy as np
import pytest
from games.mario_bros.kit import FLOOR, Sitting, stage, stages
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_env import FormatError
from jb_env.games.mario_bros.state import FIRST_COIN, Status

LEDGE = (20, 30, "p" * 30)


def look(game):
    return game.env.set_state(game.env.get_state())


def parts(*marks):
    return Sitting(stage(*marks), obs_type="grid_dict")


def test_terrain_shows_the_ledge_above_and_the_drop_beside():
    above, below = look(parts(LEDGE).stand(557))["terrain"]
    assert above == pytest.approx([0] + [1 - 124 / 300] * 6 + [0] * 6)
    assert below.tolist() == [1] * 13
    above, below = look(parts(LEDGE).stand(557, feet=500))["terrain"]
    assert below == pytest.approx([1 - 124 / 150] + [1] * 6 + [1 - 124 / 150] * 6)
    assert not above.any()


def test_radar_sorts_bodies_by_kind_tier_and_distance_across_the_edge():
    game = parts().stand(-3).put(0, 1174, 500, heading=-1).put(FIRST_COIN, 140, FLOOR)
    radar = look(game)["radar"]
    assert np.argwhere(radar > 1e-6).tolist() == [[0, 0, 4], [0, 0, 5], [2, 1, 7]]
    assert radar[radar > 1e-6] == pytest.approx([0.5, 0.5, 1])


def test_nearest_lists_each_kind_by_distance():
    game = parts((20, 60, "b")).stand(567).put(0, 874, FLOOR).put(2, 514, FLOOR, heading=-1)
    rows = look(game.put(1, 574, 474, heading=0, status=Status.LANDED))["nearest"]
    assert rows[:, 0].tolist() == [1, 1, 0, 1, 0, 0, 1]
    assert rows[0] == pytest.approx([1, -0.1, -0.6, 0, -0.56, 0, 1])
    assert rows[1] == pytest.approx([1, 0.5, 1, 0, 0.56, 0, 0])
    assert rows[3] == pytest.approx([1, 0, 0, -0.5, 0, 0, 1])
    assert rows[6] == pytest.approx([1, 0, 0, -139 / 300, 0, 0, 1])


def test_every_kind_of_body_looks_different_at_64_pixels():
    kinds = [(0, Status.WALKING), (0, Status.LANDED), (2, Status.WALKING), (2, Status.ANGRY)]
    kinds += [(2, Status.LANDED), (FIRST_COIN, Status.WALKING), (FIRST_COIN, Status.ABSENT)]
    frames = []
    for slot, status in kinds:
        game = Sitting(stage(), obs_type="pixels").put(slot, 300, FLOOR, status=status)
        game.run()
        frames.append(game.obs.astype(int))
    for index, frame in enumerate(frames):
        for other in frames[:index]:
            rows, columns, _ = np.nonzero(frame - other)
            assert abs(frame - other).max() > 40
            assert set(rows) <= set(range(51, 58))
            assert set(columns) <= set(range(14, 21))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(stages(), st.sampled_from([(16, 16), (17, 301), (203, 19)]))
def test_any_stage_is_drawn_whole_at_any_size(level, size):
    game = Sitting(level, obs_type="pixels", screen_size=size, frame_skip=16)
    start = game.env.get_state()
    first = game.obs
    game.run(40, 5)
    assert game.obs.shape == (*size, 3)
    assert np.array_equal(game.env.set_state(start), first)  # Nothing is left of other frames.


def test_text_shows_each_thing_in_its_cell():
    game = Sitting(stage(LEDGE, (20, 80, "b"), (23, 14, "2")), render_mode="ansi").stand(200)
    game.put(0, 400, 500).put(2, 700, FLOOR, status=Status.LANDED).put(FIRST_COIN, 900, FLOOR)
    *rows, status = game.env.render().split("\n")
    cells = [(20, 30), (19, 42), (24, 22), (24, 72), (24, 91), (18, 80), (23, 5), (4, 19), (26, 0)]
    assert "".join(rows[row][column] for row, column in cells) == "=TMc$P2>#"
    assert status == "stage 1  score 0  lives 3  POW 3  enemies 3"


@pytest.mark.parametrize(("field", "value"), [("released", 5), ("killed", 1), ("lives", 0)])
def test_impossible_states_are_refused(field, value):
    game = Sitting(stage())
    game.s[field] = value
    with pytest.raises(FormatError, match="impossible"):
        game.env._engine.game.check_state(game.s, game.env._engine.level(0))
