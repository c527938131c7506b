"""What an id's spec promises: its time limit, its threshold, and that it travels."""

import gymnasium
import numpy as np
import pytest
from kit import EXAMPLES, assert_same, every_id, rollout, run_python

import jb_env
from jb_env.core.make import portable


def steps_until_truncated(envs, action=0):
    envs.reset(seed=0)
    actions = np.full(envs.num_envs, action)
    return next(step for step in range(1, 20_000) if envs.step(actions)[3].all())


@pytest.mark.parametrize(("frame_skip", "steps"), [(2, 8000), (4, 4000), (48, 334)])
def test_the_default_time_limit_keeps_its_game_time(frame_skip, steps):
    assert jb_env.make("JB-Ice-v0", frame_skip=frame_skip).spec.max_episode_steps == steps
    assert steps_until_truncated(jb_env.make_vec("JB-Ice-v0", frame_skip=frame_skip)) == steps


def test_a_limit_of_the_users_own_stays_as_it_is():
    env = jb_env.make("JB-Ice-v0", frame_skip=1, max_episode_steps=4000)
    assert env.spec.max_episode_steps == jb_env.make(env.spec).spec.max_episode_steps == 4000


def test_a_variant_keeps_its_game_time_also_where_it_is_stored():
    jb_env.register("Fine-v0", base="JB-Ice-v0", frame_skip=2)
    jb_env.register("Brief-v0", base="Fine-v0", max_episode_steps=100)
    assert gymnasium.spec("Fine-v0").max_episode_steps == 8000
    for env_id, options, steps in [
        ("Fine-v0", {}, 8000),
        ("Fine-v0", {"frame_skip": 4}, 4000),
        ("Brief-v0", {"frame_skip": 1}, 200),
    ]:
        base, stored = portable(env_id, options)
        for env in (jb_env.make(env_id, **options), jb_env.make(base, **stored)):
            assert env.spec.max_episode_steps == steps


@every_id
def test_every_id_has_a_reward_threshold(env_id):
    assert 0 < gymnasium.spec(env_id).reward_threshold < 200


def test_a_variant_inherits_the_threshold_or_sets_its_own():
    jb_env.register("Same-v0", base="JB-Ice-v0")
    jb_env.register("Own-v0", base="JB-Ice-v0", reward_threshold=50)
    assert [jb_env.make(i).spec.reward_threshold for i in ("Same-v0", "Own-v0")] == [90, 50]


@pytest.mark.parametrize(
    ("options", "steps"),
    [({}, 416), ({"rows": 64, "columns": 64, "mines": 999, "flags": True}, 16_384)],
)
def test_minesweepers_step_limit_never_comes_before_that_of_the_board(options, steps):
    envs = gymnasium.make_vec("JB-Minesweeper-v0", **options)
    assert envs.spec.max_episode_steps == 16_384
    assert steps_until_truncated(envs) == steps


def test_a_spec_without_a_step_limit_keeps_the_games_own():
    spec = jb_env.make("JB-Minesweeper-v0").spec
    spec.max_episode_steps = None  # as release 0.3.0 stored it
    base, options = portable(spec, {})
    assert steps_until_truncated(jb_env.make_vec(base, **options)) == 416


@pytest.mark.parametrize("env_id", ["Moon-v0", "Maze-v0"])
def test_a_users_id_works_in_spawned_processes(env_id, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    __import__("maze")
    jb_env.register("Moon-v0", base="JB-Ice-v0", gravity=0.4)
    workers = gymnasium.vector.AsyncVectorEnv([lambda: gymnasium.make(env_id)], context="spawn")
    native = jb_env.make_vec(env_id)
    for envs in (workers, native):
        envs.reset(seed=0)
    assert_same(rollout(workers, 30), rollout(native, 30))
    workers.close()


def test_large_observations_take_no_memory_before_the_first_reset():
    code = """
        import tracemalloc, jb_env
        tracemalloc.start()
        jb_env.make_vec("JB-Ice-v0", 16, obs_type="pixels", screen_size=2048)
        print(tracemalloc.get_traced_memory()[1])
    """
    assert int(run_python(code)) < 16 * 2048 * 2048 * 3  # less than one batch
