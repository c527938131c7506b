"""Scoring always ends, changes nothing of the caller's, and says what it measured."""

import contextlib
import copy
import json
import random
import signal
import subprocess
import sys
import threading

import gymnasium
import numpy as np
import pytest
import torch
from kit import FIXTURES, assert_same, environment
from sb3_contrib import RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from threadpoolctl import threadpool_info, threadpool_limits

import jb_agents
import jb_env
from jb_agents.parallel.sweeps import sweep
from jb_env.cli import main
from jb_env.core.playing import rollout
from jb_env.games.jumpyball import generate_level
from jb_env.sb3 import make_vec_env
from jb_env.util.machine import one_blas_thread

LEVEL = generate_level(0, 0.2, rows=100)
QUICK = {"effort": 0.01, "episodes": 4, "progress": False}
SMALL = {"policy_kwargs": {"net_arch": [4]}, "seed": 0}
ENDLESS = {"max_episode_steps": -1}


def stand(obs):
    return np.zeros(len(obs), int)


@pytest.fixture
def low_cap(monkeypatch):
    monkeypatch.setattr(rollout, "_MOST_TICKS", 200)


@pytest.mark.usefixtures("low_cap")
@pytest.mark.parametrize(
    "make",
    [
        lambda **o: jb_env.make("JB-Ice-v0", **o),
        lambda **o: jb_env.make_vec("JB-Ice-v0", 2, autoreset_mode="SameStep", **o),
        lambda **o: jb_env.make_vec("JB-Ice-v0", 2, vectorization_mode="sync", **o),
        lambda **o: make_vec_env("JB-Ice-v0", 2, **o),
        lambda **o: DummyVecEnv([lambda: jb_env.make("JB-Ice-v0", **o)]),
    ],
)
def test_only_an_episode_without_a_limit_is_capped_and_that_is_said(make):
    with pytest.warns(UserWarning, match="after 50 steps, so they were cut off"):
        result = jb_agents.evaluate(stand, make(**ENDLESS), 3)
    assert [(each["steps"], each["success"]) for each in result.episodes] == [(50, False)] * 3
    assert (result.conditions["capped"], result.conditions["options"]) == (3, ENDLESS)
    limited = jb_agents.evaluate(stand, make(max_episode_steps=70), 1)
    assert (limited.episodes[0]["steps"], limited.conditions["capped"]) == (70, 0)


@pytest.mark.usefixtures("low_cap")
def test_every_tool_ends_without_a_limit(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match="cut off"):
        assert len(jb_agents.record(stand, jb_env.make("JB-Ice-v0", **ENDLESS)).actions) == 50
    with pytest.warns(UserWarning, match="cut off"):
        result = jb_agents.study(LEVEL, stand, options=ENDLESS, **QUICK)
    assert {each["steps"] for each in result.episodes if each["agent"] == "stand"} == {50}
    assert (
        main(["train", "JB-Ice-v0", "--fast", "--steps", "500", "-O", "max_episode_steps=-1"]) == 0
    )
    assert "cut off" in capsys.readouterr().err


def test_ctrl_c_leaves_a_sweep_at_once_and_its_jobs_stop():
    main_thread, left, ended = threading.main_thread().ident, threading.Event(), threading.Event()
    was_left = []

    def job(_):
        signal.pthread_kill(main_thread, signal.SIGINT)
        was_left.append(left.wait(30))  # It stands for a long kernel.
        with contextlib.ExitStack() as stack:
            stack.callback(ended.set)
            jb_agents.evaluate(stand, jb_env.make("JB-Ice-v0", max_episode_steps=10**9), 1)

    if not hasattr(signal, "pthread_kill"):
        pytest.skip("Windows cannot send a signal to a thread")
    with pytest.raises(KeyboardInterrupt):
        sweep(job, [0])
    left.set()
    assert ended.wait(60)
    assert was_left == [True]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
@pytest.mark.parametrize(
    "command",
    ["difficulty JB-MarioBros-v0 --episodes 100000", "evaluate JB-Sky-v0 --episodes 1000000"],
)
def test_one_ctrl_c_ends_a_command_without_a_traceback(command):
    code = (
        "import sys; from jb_env.core.playing.rollout import Rollout; from jb_env.cli import main\n"
        "step = Rollout.step\n"
        "Rollout.step = lambda *a: (a[0].steps == 5 and print(flush=True), step(*a))[1]\n"
        f"sys.exit(main({command.split()}))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], env=environment(), **pipes) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        errors = child.communicate(timeout=60)[1]
    assert (child.returncode, "Traceback" in errors) == (130, False)


def test_the_callers_blas_threads_come_back_when_threads_overlap():
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        first, second = one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert 1 in threads()
        second.__exit__(None, None, None)
        assert threads() == {2}


@pytest.mark.parametrize("reset", [True, False])
@pytest.mark.parametrize("size", [None, 4, 7])
def test_a_function_around_an_expert_of_another_env_is_refused(size, reset):
    env = jb_env.make_vec("JB-Ice-v0", size) if size else jb_env.make("JB-Ice-v0")
    expert = jb_agents.load("expert", env)
    if reset:
        env.reset(seed=0)
    with pytest.raises(ValueError, match=r"def __init__\(self, envs\)"):
        jb_agents.study(LEVEL, lambda obs: expert(obs), **QUICK)


def test_an_agent_may_plan_in_an_env_of_its_own():
    env, own = jb_env.make("JB-Ice-v0", level=LEVEL), jb_env.make("JB-Ice-v0", level=LEVEL)
    expert = jb_agents.load("expert", own)

    def plan(obs):
        return expert(own.unwrapped.set_state(env.unwrapped.get_state()))

    assert (
        jb_agents.evaluate(plan, env, 2).episodes == jb_agents.evaluate("expert", env, 2).episodes
    )


def test_integers_are_refused_where_they_could_be_seeds_or_indices():
    envs = jb_env.make_vec("JB-Random-v0", 2, max_episode_steps=3)
    envs.set_levels(level=[LEVEL])
    with pytest.raises(ValueError, match="a seed or an index"):
        jb_agents.evaluate("random", envs, levels=range(1))
    assert jb_agents.evaluate("random", envs, levels=[LEVEL]).episodes[0]["level_index"] == 0


@pytest.mark.parametrize("change", [{"level": [LEVEL] * 8}, {"weights": np.ones(8)}])
def test_level_replay_refuses_levels_that_were_changed_behind_it(change):
    envs = jb_env.make_vec("JB-Gauntlet-v0", 1)
    curriculum = jb_agents.LevelReplay(envs, size=8)
    curriculum.update([0], [True], [True])
    envs.set_levels(**change)
    with pytest.raises(ValueError, match="changed by other code"):
        curriculum.update([0], [True], [True])


@pytest.mark.parametrize("size", [4, 5])
def test_level_replay_loads_a_file_of_any_size_but_only_of_its_score(size):
    envs, path = jb_env.make_vec("JB-Gauntlet-v0", 1), FIXTURES / "formats/0.3.0/plr.levels.json"
    curriculum = jb_agents.LevelReplay(envs, size=size, score="plr")
    curriculum.load(path)
    assert curriculum.scores.tolist() == [0, 0.5, 0, 0]
    assert curriculum.levels[1] == generate_level(*curriculum.levels[1].origin, rows=80)
    with pytest.raises(jb_env.FormatError, match="make one with the same"):
        jb_agents.LevelReplay(envs, score="sfl", size=size).load(path)


def test_level_replay_names_the_real_cause_on_a_users_pool():
    with pytest.raises(ValueError, match="levels of your own, which a LevelReplay would replace"):
        jb_agents.LevelReplay(jb_env.make_vec("JB-Gauntlet-v0", level=[LEVEL]))


@pytest.mark.parametrize(
    "make",
    [
        lambda venv: PPO("MlpPolicy", venv, **SMALL),
        lambda venv: RecurrentPPO("MlpLstmPolicy", venv, **SMALL),
        lambda venv: DQN("MlpPolicy", venv, buffer_size=1, **SMALL),
    ],
)
def test_a_zip_draws_by_its_seed_and_leaves_the_callers_generators_alone(make, tmp_path):
    model = make(make_vec_env("JB-Ice-v0"))
    model.exploration_rate = 0.5
    model.save(path := tmp_path / "model.zip")
    env = jb_env.make("JB-Ice-v0")
    obs = env.reset(seed=0)[0]

    def generators():
        return random.getstate(), np.random.get_state()[1:3], torch.get_rng_state().tolist()

    def draws(seed):
        policy = jb_agents.load(path, env, seed)
        return [policy(obs, deterministic=False) for _ in range(20)]

    random.random(), np.random.random(), torch.rand(1)
    before = repr(generators())
    assert draws(1) == draws(1) != draws(2)
    assert repr(generators()) == before


def test_a_zip_that_trained_under_vec_normalize_needs_its_statistics_and_keeps_them(tmp_path):
    def plain():
        return make_vec_env("JB-Ice-v0", 2, max_episode_steps=9)

    venv, path = VecNormalize(plain()), tmp_path / "model.zip"
    PPO("MlpPolicy", venv, n_steps=4, batch_size=4, **SMALL).learn(8).save(path)
    before, policy = (
        copy.deepcopy([vars(venv.obs_rms), vars(venv.ret_rms)]),
        jb_agents.load(path, venv),
    )
    assert jb_agents.evaluate(path, venv, 4) == jb_agents.evaluate(policy, venv, 4)
    assert_same([vars(venv.obs_rms), vars(venv.ret_rms)], before)
    assert venv.training
    for agent, env in ((path, plain()), (policy, plain()), (path, VecNormalize(plain()))):
        with pytest.raises(ValueError, match=r"trained under VecNormalize.*VecNormalize\.load"):
            jb_agents.evaluate(agent, env, 2)
    jb_agents.load(path, VecNormalize(plain(), norm_obs=False))


def test_scoring_leaves_the_statistics_of_gymnasiums_wrappers_too():
    env = gymnasium.wrappers.NormalizeObservation(jb_env.make("JB-Ice-v0", max_episode_steps=9))
    env.reset(seed=0)
    before = copy.deepcopy(vars(env.obs_rms))
    jb_agents.evaluate(stand, env, 1), jb_agents.record(stand, env)
    assert_same(vars(env.obs_rms), before)
    assert env.update_running_mean


def test_results_carry_their_conditions(capsys):
    words = [
        "evaluate",
        "JB-Random-v0",
        "--episodes",
        "1",
        "-O",
        "themes=sky",
        "-O",
        "level_seeds=range(5)",
    ]
    assert main([*words, "-O", "max_episode_steps=3"]) == 0
    heading = capsys.readouterr().out.splitlines()[0]
    assert "level_seeds=range(0, 5), themes=['sky'], max_episode_steps=3" in heading
    assert main([*words, "-O", "max_episode_steps=3", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["id"], found["seed"], found["options"]["themes"]) == (
        "JB-Random-v0",
        10**6,
        ["sky"],
    )

    envs = jb_env.make_vec("JB-Gauntlet-v0", max_episode_steps=2, level=LEVEL)
    assert f"JB-Gauntlet-v0, level={LEVEL.name}" in repr(jb_agents.evaluate("random", envs, 1))
    result = jb_agents.study(LEVEL, "random", options={"frame_skip": 8}, **QUICK)
    assert result.conditions["agents"]["random"]["options"] == {"lives": 1, "frame_skip": 8}


def test_a_datasets_metadata_is_true(tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert (
        main(
            [
                "record",
                "JB-Minesweeper-v0",
                "--dataset",
                "a-v0",
                "--episodes",
                "1",
                "-O",
                "preset=beginner",
            ]
        )
        == 0
    )
    metadata = minari.load_dataset("a-v0").storage.metadata
    assert (metadata["num_episodes_average_score"], metadata.get("requirements")) == (200, None)
