"""Changing the levels of a running env, and copying states within it."""

import pickle

import numpy as np
import pytest
from kit import assert_same, every_kind, every_obs_type, rollout

import jb_agents
import jb_env
from jb_env.core.view import view_of
from jb_env.gamekit.level import gather, shipped
from jb_env.games import megamania
from jb_env.games.jumpyball import generate_level
from jb_env.recording.replay import every_tick
from jb_env.sb3 import make_vec_env

MAPS = gather(megamania.Level, shipped("megamania"), is_run=True)
STYLE = {"obstacles": ["islands", "stairs"], "themes": ["sky"], "rows": 200}


@pytest.fixture(scope="module")
def levels():
    return [generate_level(seed, rows=80 + seed) for seed in range(60)]


@pytest.mark.parametrize("env_id", ["JB-Ice-v0", "JB-Random-v0"])
def test_no_episode_is_credited_to_a_wrong_level_while_the_pool_changes(env_id, levels):
    rng, envs = np.random.default_rng(0), jb_env.make_vec(env_id, 64, max_episode_steps=3)
    fresh = {"fresh": 0.2} if env_id == "JB-Random-v0" else {}
    envs.set_levels(level=(pool := levels[:20]), **fresh)
    envs.reset(seed=0)
    view, episodes, credited = view_of(envs), 0, 0
    while episodes < 10_000:
        if rng.random() < 0.5:
            pool = [levels[n] for n in rng.integers(60, size=rng.integers(10, 30))]
            envs.set_levels(level=pool)
        else:
            places, new = rng.choice(len(pool), 3, replace=False), rng.integers(60, size=3)
            for place, number in zip(places, new, strict=True):
                pool[place] = levels[number]
            envs.replace_levels(places, [levels[n] for n in new])
        *_, truncated, info = envs.step(np.zeros(64, int))
        for env in np.flatnonzero(truncated):
            index = info["level_index"][env]
            # Each level has a length of its own, which the kernels' copy tells.
            rows = view.level(env)["rows"]
            assert index in ([n for n, each in enumerate(pool) if len(each.tiles) == rows] or [-1])
            episodes, credited = episodes + 1, credited + (index >= 0)
    assert credited > 1000
    assert len(envs._engine.bank.levels) < 64 + 200


def test_a_running_episode_keeps_its_level_and_follows_it_in_the_pool(levels):
    env = jb_env.make("JB-Ice-v0", level=levels[:3]).unwrapped
    env.reset(options={"level": 2})
    snapshot = env.get_state()
    env.set_levels(level=levels[2:5])
    assert env.step(0)[4]["level_index"] == 0
    env.replace_levels([0], [levels[9]])
    assert (env.step(0)[4]["level_index"], view_of(env).run()) == (-1, (levels[2],))
    for places, new, index in ([2], [2], 2), ([1, 2], [2, 3], 1):  # It comes back, and is swapped.
        env.replace_levels(places, [levels[n] for n in new])
        assert env.step(0)[4]["level_index"] == index
    env.set_levels(level=levels[1:5])
    env.set_state(snapshot)
    assert env.step(0)[4]["level_index"] == 1


def test_replacing_keeps_the_weights_and_refuses_mistakes_whole(levels):
    venv = make_vec_env("JB-Ice-v0", 30, level=levels[:3])
    venv.set_levels(weights=[0, 1, 0])
    venv.env_method("replace_levels", [1], [levels[7]])
    for indices, new in (
        ([3], levels[:1]),
        ([1, 1], levels[:2]),
        ([1], levels[:2]),
        ([-1], levels[:1]),
        ([1], MAPS[:1]),
    ):
        with pytest.raises(ValueError, match=r"index|level must be"):
            venv.replace_levels(indices, new)
    venv.reset()
    assert {view_of(venv).run(env) for env in range(30)} == {(levels[7],)}


def test_a_pool_is_mixed_with_fresh_levels(levels):
    envs = jb_env.make_vec("JB-Random-v0", 2000)
    assert "level_index" not in envs.reset(seed=0)[1]
    with pytest.raises(ValueError, match="give a pool"):
        envs.set_levels(fresh=0.5)
    envs.set_levels(level=levels[:2], weights=[1, 3], fresh=0.2)
    info = envs.reset(seed=0)[1]
    assert np.bincount(info["level_index"] + 1) / 2000 == pytest.approx([0.2, 0.2, 0.6], abs=0.03)
    assert ((info["level_seed"] >= 0) == (info["level_index"] < 0)).all()
    envs.set_levels(level=None)
    assert (envs.reset()[1]["level_seed"] >= 0).all()


def test_stages_in_random_order_are_a_pool():
    envs = jb_env.make_vec("JB-Megamania-v0", 60, level=MAPS[:3], level_order="random")
    indices = envs.reset(seed=0)[1]["level_index"]
    assert set(indices) == {0, 1, 2}
    assert [view_of(envs).run(env) for env in range(60)] == [(MAPS[n],) for n in indices]


def test_a_run_from_outside_names_no_stage_of_the_envs_own():
    env = jb_env.make("JB-Megamania-v0", level=MAPS[:3])
    starts = (MAPS[1:3], MAPS[3:], None)
    assert [env.reset(options={"level": run})[1]["level_index"] for run in starts] == [1, -1, 0]


@pytest.mark.parametrize(
    ("env_id", "options", "fresh"),
    [
        ("JB-Random-v0", STYLE, None),
        ("JB-Gauntlet-v0", {}, 0),
        ("JB-Gauntlet-v0", STYLE, 1),
        ("JB-Megamania-v0", {"level_order": "random"}, None),
    ],
)
def test_snapshots_and_replays_hold_whatever_level_was_drawn(env_id, options, fresh, levels):
    env = jb_env.make(env_id, max_episode_steps=60, **options)
    if fresh is not None:
        env.unwrapped.set_levels(level=levels[:5], fresh=fresh)
    replay = jb_agents.record(jb_agents.load("expert", env), env, 3)
    view, states = every_tick(type(replay).from_json(replay.to_json()))
    list(states)
    assert_same(view.paint(), view_of(env).paint())
    plain = jb_env.make(env_id).unwrapped
    plain.set_state(pickle.loads(pickle.dumps(env.unwrapped.get_state())))
    for _ in range(40):
        assert_same(plain.step(3)[:3], env.unwrapped.step(3)[:3])


def test_a_default_level_stays_itself_in_an_env_of_another_style():
    plain, styled = (jb_env.make("JB-Random-v0", **options).unwrapped for options in ({}, STYLE))
    plain.reset(seed=0)
    styled.set_state(plain.get_state())
    styled.set_state(styled.get_state())
    assert view_of(styled).level()["rows"] == 1020


def test_an_env_generates_what_generate_level_does_with_the_same_options():
    env = jb_env.make("JB-Random-v0", **STYLE)
    env.reset(options={"level_seed": 7, "difficulty": 0.5})
    assert view_of(env).level() == generate_level(7, 0.5, **STYLE).packed[0]
    with pytest.raises(ValueError, match="from 0 to 199"):
        env.reset(options={"start_row": 200})
    with pytest.raises(ValueError, match="generated levels only"):
        jb_env.make("JB-Random-v0", rows=200, level=generate_level(0))


@every_kind
@every_obs_type
def test_copying_states_is_taking_and_restoring_snapshots(env_id, obs_type):
    options = {"obs_type": obs_type, "max_episode_steps": 7} | (
        {"frame_stack": 2} if obs_type == "pixels" else {}
    )
    ours, theirs = (jb_env.make_vec(env_id, 4, **options) for _ in "ab")
    ours.reset(seed=0), theirs.reset(seed=0)
    for turn, (sources, targets) in enumerate(
        [([0, 1], [1, 0]), ([2], [0, 1, 3]), ([3, 0], [0, 2])] * 3
    ):
        ours.copy_states(sources, targets)
        snapshots = theirs.get_state(sources)
        theirs.set_state(snapshots * (len(targets) // len(sources)), targets)
        assert_same(rollout(ours, 3, turn), rollout(theirs, 3, turn))
        for envs in (ours, theirs):
            envs.reset(seed=turn, options={"reset_mask": np.arange(4) == turn % 4})


@pytest.mark.parametrize(
    ("sources", "targets"), [([0], [4]), ([-1], [0]), ([0, 1], [2]), ([0, 1], [2, 2]), ([0.5], [1])]
)
def test_wrong_copies_are_refused(sources, targets):
    envs = jb_env.make_vec("JB-Ice-v0", 4)
    envs.reset()
    with pytest.raises(ValueError, match=r"index|source|target"):
        envs.copy_states(np.array(sources), np.array(targets))
