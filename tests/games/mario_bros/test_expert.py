"""The expert."""

import numpy as np
import pytest
from games.mario_bros.kit import ID, stage, stages
from hypothesis import given, settings

import jb_agents
import jb_env


def play(steps, **options):
    env = jb_env.make(ID, **options)
    obs, info = env.reset(seed=0)
    expert = jb_agents.load("expert", env)
    for _ in range(steps):
        obs, _, terminated, truncated, info = env.step(expert(obs))
        if terminated or truncated:
            break
    return info, env.unwrapped.state


def test_it_wins_the_whole_run():
    info, _ = play(4000)
    assert (info["is_success"], info["stage"]) == (True, 5)


@pytest.mark.parametrize("frame_skip", [1, 8])
def test_it_wins_at_other_frame_skips(frame_skip):
    level = stage((20, 0, "p" * 50), (20, 70, "p" * 50), (23, 10, "1"), counts="1 1 2")
    assert play(4000 // frame_skip, level=level, frame_skip=frame_skip)[0]["is_success"]


def test_it_spends_the_pow_block_on_an_enemy_that_cannot_be_bumped():
    info, state = play(500, level=stage((20, 90, "b"), counts="1 0 0"))
    assert (info["is_success"], state["pow_uses"]) == (True, 2)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(stages())
def test_on_any_stage_it_acts_on_the_state_alone_and_leaves_it_as_it_is(level):
    envs = jb_env.make_vec(ID, num_envs=2, level=level, frame_skip=16, sticky_actions=0)
    obs, _ = envs.reset(seed=0)
    expert = jb_agents.load("expert", envs)
    for _ in range(30):
        before = envs.unwrapped.state
        actions = expert(obs)
        assert actions[0] == actions[1]  # Only their random streams differ.
        assert np.array_equal(before, envs.unwrapped.state)
        obs = envs.step(actions)[0]
