"""Agents of the user's own get the same episodes, and the same information, through every tool."""

import json

import gymnasium
import numpy as np
import pytest
from kit import shorten_gauntlet
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.vec_env import DummyVecEnv

import jb_agents
import jb_env
from jb_agents.gauntlet import protocol
from jb_agents.studies.episodes import seeds_for
from jb_env.cli import main
from jb_env.games.jumpyball import generate_level
from jb_env.sb3 import make_vec_env
from jb_env.ui.viewer.lineup import Lineup

ID, SHORT = "JB-Gauntlet-v0", {"max_episode_steps": 120}
QUICK = {"effort": 0.01, "progress": False}
MODES = ["NextStep", "SameStep", "Disabled"]
COUNTER = """
import numpy as np

class Counter:
    def __init__(self, envs):
        self.steps = np.full(envs.num_envs, 1000)

    def start_episodes(self, starting):
        self.steps[starting] = 0

    def __call__(self, obs):
        assert len(obs) == len(self.steps)
        self.steps += 1
        return np.where(self.steps < 40, 3, 12 + self.steps // 7 % 3)

    def values(self, obs):
        return self.steps
"""
exec(COUNTER, _names := {})
Counter = _names["Counter"]


class Expert:
    def __init__(self, envs):
        self.expert = jb_agents.load("expert", envs)

    def __call__(self, obs):
        return self.expert(obs)


def by_hand(env, seed):
    """The episode that a Counter plays when it is told the truth: its return and its actions."""
    env.reset(seed=seed)
    total, actions, ended = 0, [], False
    while not ended:
        step = len(actions) + 1
        actions.append(3 if step < 40 else 12 + step // 7 % 3)
        _, reward, terminated, truncated, _ = env.step(actions[-1])
        total, ended = total + reward, terminated or truncated
    return total, actions


def returns(evaluation):
    return [episode["return"] for episode in evaluation.episodes]


@pytest.fixture(scope="module")
def expected():
    env = jb_env.make(ID, **SHORT)
    found = [by_hand(env, 1_000_000 + k) for k in range(70)]
    assert len({len(actions) for _, actions in found}) > 3
    return [total for total, _ in found]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("size", [1, 5, 64])
def test_an_agent_with_state_gets_the_same_episodes_in_any_batch(size, mode, expected):
    envs = jb_env.make_vec(ID, size, autoreset_mode=mode, **SHORT)
    for agent in (Counter, Counter(envs), jb_agents.load(Counter, envs)):
        assert returns(jb_agents.evaluate(agent, envs, 70)) == expected


@pytest.mark.parametrize(
    "make",
    [
        lambda: jb_env.make(ID, **SHORT),
        lambda: make_vec_env(ID, 5, **SHORT),
        lambda: DummyVecEnv([lambda: jb_env.make(ID, **SHORT)] * 3),
        lambda: jb_env.make_vec(ID, 3, vectorization_mode="sync", **SHORT),
        lambda: jb_env.make_vec(ID, 2, vectorization_mode="async", **SHORT),
    ],
)
def test_and_on_any_kind_of_env(make, expected):
    env = make()
    assert returns(jb_agents.evaluate(Counter, env, 7)) == pytest.approx(expected[:7])
    env.close()


@pytest.mark.parametrize("where", ["vector_entry_point", "async"])
@pytest.mark.parametrize("mode", MODES)
def test_it_is_told_of_just_the_first_observations_and_gets_the_masks(mode, where):
    starts = []

    class Careful:
        def __init__(self, envs):
            self.starting = np.zeros(envs.num_envs, bool)

        def start_episodes(self, starting):
            self.starting = starting

        def __call__(self, obs, action_mask=None):
            is_untouched = action_mask.all(axis=1)
            assert is_untouched.tolist() == self.starting.tolist()
            starts.append(self.starting.sum())
            self.starting = np.zeros_like(self.starting)
            return action_mask.argmax(axis=1)

    given = {"autoreset_mode": gymnasium.vector.AutoresetMode(mode)}
    given = {"vector_kwargs": given} if where == "async" else given
    envs = gymnasium.make_vec("JB-Minesweeper-v0", 2, where, preset="beginner", **given)
    jb_agents.evaluate(Careful, envs, 20)
    envs.close()
    assert sum(starts) > 20


def test_a_loaded_policy_notices_new_episodes_in_a_loop_of_the_users(expected):
    env = jb_env.make(ID, **SHORT)
    policy = jb_agents.load(Counter, env)
    for k in range(3):
        obs, total, done = env.reset(seed=1_000_000 + k)[0], 0, False
        while not done:
            obs, reward, terminated, truncated, _ = env.step(policy(obs))
            total, done = total + reward, terminated or truncated
        assert total == expected[k]


def test_a_policy_of_another_env_is_bound_anew(expected):
    elsewhere = jb_agents.load(Counter, jb_env.make(ID))
    assert (
        returns(jb_agents.evaluate(elsewhere, jb_env.make_vec(ID, 4, **SHORT), 9)) == expected[:9]
    )


def test_record_and_the_viewer_play_those_episodes():
    env = jb_env.make(ID, **SHORT)
    rounds = Lineup(ID, SHORT, [Counter], seed=7).rounds()
    for seed in (7, 8):
        (episode,) = next(rounds)
        episode.play_to(np.inf)
        actions = by_hand(env, seed)[1]
        assert jb_agents.record(Counter, env, seed).actions == episode.replay.actions == actions
        assert episode.values == list(range(len(actions)))


@pytest.mark.parametrize("count", [1, 5, 64])
def test_a_study_plays_them(count):
    level = generate_level(0, 0.8, rows=100)
    result = jb_agents.study(level, Counter, episodes=count, options=SHORT, **QUICK)
    env = jb_env.make(ID, level=level, **SHORT)
    assert [each["return"] for each in result.episodes if each["agent"] == "Counter"] == [
        by_hand(env, seed)[0] for seed in seeds_for(0, "play", count)
    ]


@pytest.fixture
def small_gauntlet(monkeypatch):
    shorten_gauntlet(monkeypatch, 3)

    def run(agent, size):
        monkeypatch.setattr(protocol, "_ENVS", size)
        return {name: part.episodes for name, part in jb_agents.run_gauntlet(agent).items()}

    return run


def test_the_gauntlet_plays_them(small_gauntlet):
    assert small_gauntlet(Counter, 1) == small_gauntlet(Counter, 5) == small_gauntlet(Counter, 64)


def test_a_class_that_wraps_the_expert_scores_as_the_expert_does(small_gauntlet):
    assert small_gauntlet(Expert, 64) == small_gauntlet("expert", 64)
    for env in (jb_env.make(ID, **SHORT), make_vec_env(ID, 3, **SHORT)):
        ours, theirs = (jb_agents.evaluate(agent, env, 4) for agent in ("expert", Expert))
        assert ours.episodes == theirs.episodes
    result = jb_agents.study(generate_level(0, rows=100), ["expert", Expert], episodes=5, **QUICK)
    played = [[e["return"] for e in result.episodes if e["agent"] == n] for n in result.agents[:2]]
    assert played[0] == played[1]


@pytest.mark.parametrize("name", ["mine.py:Counter", "mine:Counter"])
def test_the_command_takes_a_file_or_a_module(name, expected, tmp_path, monkeypatch, capsys):
    minari = pytest.importorskip("minari")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    (tmp_path / "mine.py").write_text(COUNTER)
    common = [ID, "--agent", name, "-O", "max_episode_steps=120"]
    assert main(["evaluate", *common, "--episodes", "70", "--json"]) == 0
    mean = json.loads(capsys.readouterr().out)["return"]["mean"]
    assert mean == pytest.approx(np.mean(expected))
    assert main(["record", *common, "--dataset", "mine-v0", "--episodes", "3"]) == 0
    env = jb_env.make(ID, **SHORT)
    stored = [episode.actions.tolist() for episode in minari.load_dataset("mine-v0")]
    assert stored == [by_hand(env, seed)[1] for seed in range(3)]
    assert main(["evaluate", ID, "--agent", name[:-1]]) == 2
    assert "did you mean 'Counter'" in capsys.readouterr().err


@pytest.mark.parametrize(
    "function", [lambda obs: 3 + int(obs[0] > 9), lambda obs: obs[:, 0] * 0 + 3]
)
def test_a_function_may_take_one_observation_or_a_batch(function):
    single, envs = jb_env.make(ID, **SHORT), jb_env.make_vec(ID, 3, **SHORT)
    for env in (single, envs):
        for agent in (function, jb_agents.load(function, env)):
            assert (
                jb_agents.evaluate(agent, env, 3).episodes
                == jb_agents.evaluate(lambda _: 3, single, 3).episodes
            )


def test_mistakes_in_an_agent_are_named():
    class Plain:
        def __call__(self, obs):
            return np.zeros(len(obs), int)

    envs = jb_env.make_vec(ID, 2, max_episode_steps=3)
    with pytest.raises(ValueError, match="self, envs"):
        jb_agents.load(Plain, envs)
    with pytest.raises(ValueError, match="an action for each of 2 observations"):
        jb_agents.evaluate(lambda obs: [0, 0, 0], envs)


@pytest.fixture(scope="module")
def recurrent(tmp_path_factory):
    path = tmp_path_factory.mktemp("recurrent") / "model.zip"
    settings = {"lstm_hidden_size": 8, "net_arch": []}
    model = RecurrentPPO(
        "MlpLstmPolicy", make_vec_env(ID), n_steps=8, policy_kwargs=settings, seed=0
    )
    model.policy.lstm_actor.weight_hh_l0.data *= 20  # Its memory then decides what it does.
    model.save(path)
    return path, model


def test_recurrent_ppo_keeps_its_memory(recurrent):
    path, model = recurrent
    env = jb_env.make(ID, **SHORT)
    policy = jb_agents.load(path, env)
    for seed in range(2):
        obs, memory, forgetting = env.reset(seed=seed)[0], None, 0
        for _ in range(30):
            action, memory = model.predict(obs, memory, deterministic=True)
            forgetting += action != model.predict(obs, deterministic=True)[0]
            assert policy.probabilities(obs).argmax() == action == policy(obs)
            obs = env.step(action)[0]
        assert forgetting > 5
    first, *others = (
        jb_agents.evaluate(path, jb_env.make_vec(ID, size, max_episode_steps=25), 6).episodes
        for size in (1, 5, 64)
    )
    assert others == [first, first]


def test_scrubbing_shows_what_a_recurrent_agent_did(recurrent):
    env = jb_env.make(ID, **SHORT)
    policy, obs, truth = jb_agents.load(recurrent[0], env), env.reset(seed=0)[0], []
    for _ in range(30):
        truth.append((policy.probabilities(obs).tolist(), action := policy(obs)))
        obs = env.step(action)[0]
    (episode,) = next(Lineup(ID, SHORT, [recurrent[0]]).rounds())
    for step in (29, 3, 17, 0, 16):
        moment = episode.moment(4 * step)
        assert (moment.probabilities.tolist(), moment.action) == truth[step]
