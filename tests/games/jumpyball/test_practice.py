"""The option `practice`: starts anywhere, and another try after each failure."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jb_agents
import jb_env
from jb_agents.recipes.loading import load_recipe
from jb_env.games.jumpyball import Level

NOTHING = 0


@given(st.integers(0, 2**32), st.floats(0.02, 0.9), st.integers(1, 300))
def test_every_try_starts_over_track_a_little_way_back(seed, density, setback):
    rng = np.random.default_rng(seed)
    tiles = (rng.random((200, 16)) < density).astype(np.uint8)
    tiles[:3, 7:9] = 1
    env = jb_env.make("JB-Ice-v0", level=Level(tiles), practice=setback).unwrapped
    info = env.reset(seed=seed)[1]
    for action in rng.integers(18, size=200):
        before = info
        _, _, terminated, _, info = env.step(action)
        if terminated:
            assert info["is_success"]
            break
        state = env.get_state().to_json()["state"]
        if info["falls"] > before["falls"] and state["row"] > 1:
            assert tiles[round(state["row"]), int(8 - state["x"])]
            assert info["progress"] <= before["progress"] + 0.02


def test_half_of_the_episodes_start_somewhere_else():
    progress = jb_env.make_vec("JB-Ice-v0", 400, practice=120).reset(seed=0)[1]["progress"]
    assert (progress > 0).mean() == pytest.approx(0.5, abs=0.07)
    assert progress.max() > 0.95


def test_some_tries_look_like_the_way_back_after_a_real_fall():
    envs = jb_env.make_vec("JB-Ice-v0", 1000, practice=120, obs_type="grid_dict")
    obs, info = envs.reset(seed=0)
    progress, behind = obs["ball"][:, -2:].T
    assert (behind > 0).mean() == pytest.approx(0.2, abs=0.04)
    assert (behind[info["progress"] == 0] == 4).any()
    np.testing.assert_array_equal(progress > info["progress"] + 1e-6, behind > 0)


@pytest.mark.parametrize(
    ("options", "seconds"), [({}, 3.2), ({"frame_skip": 1}, 3.2), ({"gravity": 0.2}, 7.2)]
)
def test_a_ball_is_stuck_after_more_time_than_a_jump_takes(options, seconds):
    level = Level(np.ones((100, 16), np.uint8))
    env = jb_env.make("JB-Ice-v0", level=level, practice=120, **options)
    info = env.reset(seed=0)[1]
    while not info["falls"]:
        info = env.step(NOTHING)[4]
    assert info["time"] == pytest.approx(seconds, abs=0.07)


def test_practice_gives_way_to_what_needs_lost_episodes():
    with pytest.raises(ValueError, match="lives has no effect with practice"):
        jb_env.make("JB-Ice-v0", practice=120, lives=1)
    with pytest.raises(ValueError, match="leave out practice"):
        jb_agents.LevelReplay(jb_env.make_vec("JB-Random-v0", 2, practice=120))
    for settings in ({"level_replay": {}}, {"shaping.lives": 1}):
        assert "practice" not in load_recipe("JB-Ice-v0", None, settings).shaping
