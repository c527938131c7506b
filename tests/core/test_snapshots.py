import pickle

import numpy as np
import pytest
from kit import KINDS, assert_same, every_kind, rollout, run_python

import jb_env
from jb_env.core.snapshot import Snapshot
from jb_env.games.jumpyball import generate_level


def mid_episode(env_id, **options):
    env = jb_env.make(env_id, **options).unwrapped
    env.reset(seed=0)
    return env, rollout(env, 40)[-1][0]


@every_kind
@pytest.mark.parametrize("options", [{}, {"obs_type": "pixels", "frame_stack": 3}])
def test_a_snapshot_goes_on_alike_in_another_env(env_id, options):
    env, obs = mid_episode(env_id, **options)
    snapshot = pickle.loads(pickle.dumps(env.get_state()))
    other = jb_env.make(env_id, **options).unwrapped
    expected = rollout(env, 100, seed=1)
    for _ in range(2):
        assert_same(other.set_state(snapshot), obs)
        assert_same(rollout(other, 100, seed=1), expected)


def test_snapshots_resume_in_a_fresh_process_under_another_seed(tmp_path):
    envs = {env_id: mid_episode(env_id)[0] for env_id in KINDS}
    cases = {k: (env.get_state(), rollout(env, 50, seed=1)) for k, env in envs.items()}
    (tmp_path / "cases").write_bytes(pickle.dumps(cases))
    code = """
        import pickle, jb_env, kit
        for env_id, (snapshot, expected) in pickle.load(open("cases", "rb")).items():
            env = jb_env.make(env_id).unwrapped
            env.reset(seed=99)
            env.set_state(snapshot)
            kit.assert_same(kit.rollout(env, 50, seed=1), expected)
            print(env_id)
    """
    assert run_python(code, cwd=tmp_path).split() == KINDS


@every_kind
def test_one_snapshot_fills_many_and_a_seed_replaces_their_streams(env_id):
    env, obs = mid_episode(env_id)
    envs = jb_env.make_vec(env_id, 4)
    envs.reset(seed=1)
    untouched = envs.state[0]
    assert_same(envs.set_state(env.get_state(), [1, 2, 3])[1:], np.stack([obs] * 3))
    assert envs.state[0] == untouched
    assert envs.state[3] == env.state
    envs.set_state(envs.get_state([3, 0]), [0, 3])
    assert envs.state[3] == untouched
    envs.set_state(env.get_state(), seed=7)
    env.set_state(env.get_state(), seed=9)
    assert len(set(envs.state["rng"])) == 4
    assert envs.state[2] == env.state


def test_a_snapshot_carries_its_level_and_step_count():
    env, obs = mid_episode("JB-Ice-v0", level=generate_level(3))
    envs = jb_env.make_vec("JB-Ice-v0", 1, max_episode_steps=42)
    assert_same(envs.set_state(env.get_state())[0], obs)
    assert [envs.step([0])[3][0] for _ in range(2)] == [False, True]
    envs.set_state(envs.get_state())
    assert envs.step([0])[4]["level_index"].tolist() == [0]
    assert envs.state["steps"].tolist() == [0]  # An ended episode still autoresets.


def test_the_state_is_a_copy():
    env, _ = mid_episode("JB-Ice-v0")
    state = env.state
    state["row"] = 999
    assert env.state["row"] < 100


def test_a_snapshot_of_another_game_or_other_options_is_refused():
    env, _ = mid_episode("JB-Minesweeper-v0")
    before = env.state
    for other in (mid_episode("JB-Ice-v0"), mid_episode("JB-Minesweeper-v0", preset="expert")):
        with pytest.raises(ValueError, match=r"snapshot|state|board"):
            env.set_state(other[0].get_state())
    with pytest.raises(ValueError, match="get_state"):
        env.set_state(before)
    assert env.state == before


@pytest.mark.parametrize(
    "damage",
    [
        {"row": 1e9},
        {"x": float("nan")},
        {"stage": 1},
        {"falls": -1},
        {"falls": 0.5},
        {"left": "no"},
    ],
)
def test_impossible_values_are_refused(damage):
    document = mid_episode("JB-Ice-v0")[0].get_state().to_json()
    document["state"] |= damage
    with pytest.raises(jb_env.FormatError, match="damaged"):
        Snapshot.from_json(document)
