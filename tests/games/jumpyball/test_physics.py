"""The options gravity, steering, thrust and patience."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_agents
import jb_env
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level, generate_level, solve
from jb_env.games.jumpyball.physics import Physics
from jb_env.games.jumpyball.rules import JUMP

FLOOR = Level(np.ones((1020, 16), int))
FORWARD, LEFT = 3, 1
multiples = st.sampled_from([0.1, 5]) | st.floats(0.1, 5)


def on_the_floor(**options):
    """An env whose ball has landed, and which steps one tick at a time."""
    env = jb_env.make("JB-Ice-v0", level=FLOOR, frame_skip=1, sticky_actions=0, **options).unwrapped
    obs, _ = env.reset(seed=0)
    while env.state["vy"] != 0:
        obs = env.step(0)[0]
    return env, obs


def ticks_of_a_jump(env):
    env.step(JUMP)
    return next(tick for tick in range(2, 2000) if env.step(0) and env.state["y"] == 0)


def test_the_ball_lands_under_1000_random_settings():
    rng = np.random.default_rng(0)
    settings = np.exp(rng.uniform(np.log(0.1), np.log(5), (1000, 3))).tolist()
    env, _ = on_the_floor()
    engine, start = env._engine, env.get_state()
    for physics in map(Physics._make, settings):
        env.set_state(start)
        for name, value in physics.config().items():  # A thousand new envs would be slow.
            engine.configs[name] = value
        assert ticks_of_a_jump(env) * 0.016 == pytest.approx(1 / physics.gravity, abs=0.04)
        assert env.state["vy"] == 0


@pytest.mark.parametrize("pull", [0.125, 0.25, 0.5, 1])
def test_it_lands_where_the_speed_is_exactly_0_at_the_top(pull):
    near = np.float32(pull / 0.32) + np.arange(-3, 4) * np.spacing(np.float32(pull / 0.32))
    gravity = next(g for g in near.tolist() if Physics(g).config()["pull"] == pull)
    assert ticks_of_a_jump(on_the_floor(gravity=gravity)[0]) <= 20 / pull + 3


@settings(max_examples=25)
@given(multiples, multiples, multiples, st.integers(0, 99))
def test_states_and_observations_keep_their_bounds(gravity, steering, thrust, seed):
    options = {"gravity": gravity, "steering": steering, "thrust": thrust, "frame_skip": 3}
    envs, rng = (
        jb_env.make_vec("JB-Ice-v0", 18, level=FLOOR, **options),
        np.random.default_rng(seed),
    )
    view, actions = view_of(envs), np.arange(18)
    envs.reset(seed=seed)
    for step in range(900):
        actions[9:] = np.where(rng.random(9) < 0.05, rng.integers(18, size=9), actions[9:])
        obs, _, terminated, *_ = envs.step(actions)
        assert obs in envs.observation_space
        if terminated.any() or step % 100 == 0:
            envs.set_state(pickle.loads(pickle.dumps(envs.get_state())))
            assert (view.expert()() < 18).all()


def test_steering_and_thrust_multiply_the_originals():
    speeds = []
    for options in ({}, {"steering": 2, "thrust": 0.5}):
        env, _ = on_the_floor(**options)
        for _ in range(10):
            env.step(LEFT + FORWARD)
        speeds.append(np.array([env.state["vx"], env.state["vz"]]))
    assert speeds[1] / speeds[0] == pytest.approx([2, 0.5])


@pytest.mark.parametrize("gravity", [0.3, 1, 2.5])
def test_the_landing_hint_follows_gravity(gravity):
    env, obs = on_the_floor(gravity=gravity, obs_type="grid_dict")
    assert obs["ball"][4] == pytest.approx(ticks_of_a_jump(env) * 0.016, abs=0.02)


@pytest.mark.parametrize("physics", [{"gravity": 0.6}, {"gravity": 1.5}, {"thrust": 0.3}])
def test_the_expert_finishes_easy_levels_with_one_life(physics):
    envs = jb_env.make_vec("JB-Random-v0", 50, **physics, lives=1, difficulty=(0, 0.3))
    assert jb_agents.evaluate("expert", envs, 50).success_rate >= 0.8


def test_with_very_weak_thrust_it_still_finishes_most():
    envs = jb_env.make_vec("JB-Random-v0", 50, thrust=0.2, lives=1, difficulty=(0, 0.3))
    assert jb_agents.evaluate("expert", envs, 50).success_rate >= 0.65  # The true rate is near 0.8.


@pytest.mark.parametrize(
    "physics", [{"gravity": 0.3}, {"gravity": 1.5, "steering": 0.6, "thrust": 2}]
)
def test_the_solvers_route_wins_under_its_physics(physics):
    level = generate_level(3, 0.5, rows=200)
    env = jb_env.make("JB-Ice-v0", level=level, sticky_actions=0, lives=1, **physics)
    env.reset(seed=0)
    assert [env.step(action) for action in solve(level, **physics).actions][-1][4]["is_success"]


def test_a_snapshot_from_the_moon_is_refused_on_earth():
    env, _ = on_the_floor(gravity=0.2)
    for action in [JUMP] + [0] * 100:
        env.step(action)
    with pytest.raises(jb_env.FormatError, match="gravity"):
        on_the_floor()[0].set_state(env.get_state())


def test_patience_ends_an_idle_episode_as_a_loss():
    env = jb_env.make("JB-Ice-v0", patience=20, fall_penalty=3, time_penalty=0).unwrapped
    env.reset(seed=0)
    for _ in range(12):
        env.step(0)
    other = jb_env.make("JB-Ice-v0", patience=20, fall_penalty=3, time_penalty=0).unwrapped
    other.set_state(pickle.loads(pickle.dumps(env.get_state())))
    *before, last = (other.step(0) for _ in range(8))
    assert [each[1:4] for each in before] == [(0, False, False)] * 7
    assert (*last[1:4], last[4]["is_success"]) == (-3, True, False, False)


def test_patience_spares_a_ball_that_gets_on():
    envs = [jb_env.make("JB-Ice-v0", patience=patience) for patience in (None, 40)]
    without, patient = (jb_agents.evaluate("expert", env, 2) for env in envs)
    assert patient.episodes == without.episodes
    assert ["idle_ticks" in env.unwrapped.state.dtype.names for env in envs] == [False, True]
