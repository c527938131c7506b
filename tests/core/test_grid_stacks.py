import numpy as np
import pytest

import jb_env
from jb_env.core.view import view_of
from jb_env.util.errors import FormatError, UserError

ID = "JB-Random-v0"


def test_a_stack_is_the_episodes_last_grids_and_starts_full_of_the_first():
    stacked, plain = (jb_env.make_vec(ID, 3, lives=1, frame_stack=n) for n in (3, 1))
    rng, obs, starts = np.random.default_rng(0), stacked.reset(seed=0)[0], 0
    history = np.stack([plain.reset(seed=0)[0]] * 3, axis=1)
    for _ in range(150):
        assert np.array_equal(obs, history.reshape(3, -1))
        assert obs in stacked.observation_space
        actions = rng.integers(3, 6, 3)
        obs, grid = stacked.step(actions)[0], plain.step(actions)[0]
        history = np.concatenate([history[:, 1:], grid[:, None]], axis=1)
        is_first = plain.unwrapped.state["steps"] == 0
        history[is_first], starts = grid[is_first, None], starts + is_first.sum()
    assert starts


def test_a_snapshot_holds_the_stack():
    env, other = (jb_env.make(ID, frame_stack=4) for _ in range(2))
    env.reset(seed=1)
    for _ in range(9):
        env.step(3)
    other.unwrapped.set_state(snapshot := env.unwrapped.get_state())
    assert np.array_equal(env.step(4)[0], other.unwrapped.step(4)[0])
    with pytest.raises(FormatError, match="a different frame stack"):
        jb_env.make(ID, frame_stack=2).unwrapped.set_state(snapshot)


def test_the_mirror_applies_to_each_grid():
    env = jb_env.make(ID, frame_stack=2)
    both, one = view_of(env).symmetry(), view_of(env).game.symmetry()
    obs = np.random.default_rng(0).random(env.observation_space.shape)
    mirrored = [grid[one.entries] * one.signs for grid in np.split(obs, 2)]
    assert np.array_equal(obs[both.entries] * both.signs, np.concatenate(mirrored))


def test_a_dict_cannot_be_stacked():
    with pytest.raises(UserError, match="frame_stack applies to arrays only"):
        jb_env.make(ID, obs_type="grid_dict", frame_stack=2)
