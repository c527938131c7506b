"""The fast learner's objective: to finish, then not to fail, then to be quick, in any unit."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from kit import collect

import jb_agents
import jb_env
from jb_agents.learners.fast.learner import FastLearner
from jb_agents.learners.fast.objective import Objective
from jb_agents.learners.fast.ppo import PPO
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.runs.run import Run
from jb_env.games.jumpyball import Level

STEPS = 2000


def worth_of(rewards, end=None, gamma=0.99, unit=1.0):
    """The discounted return of one episode, beside 99 envs that go on at a pace of 1."""
    objective = Objective(100, gamma, 2.5)
    for own in (np.ones(STEPS), rewards):
        earned, ended = np.ones((len(own), 100)), np.zeros((len(own), 100), bool)
        earned[:, 0], ended[-1, 0] = own, end is not None and own is rewards
        earned *= unit
        infos = [{"is_success": np.full(100, end == "win")}] * (len(own) + 1)
        objective.apply(earned, ended, ended, infos)
    return earned[:, 0] @ gamma ** np.arange(len(earned)) / unit


@given(st.integers(0, 300), st.integers(21, STEPS), st.sampled_from([0.98, 0.99, 0.997]))
def test_waiting_costs_more_than_trying_and_failing(progress, wait, gamma):
    """Under a discount, a failure that comes later would otherwise be the cheaper one."""
    waiting = np.r_[np.ones(progress), np.zeros(STEPS)]
    trying = np.r_[np.ones(progress), np.ones(20)]
    assert worth_of(waiting, None, gamma) < worth_of(trying, "loss", gamma)
    assert worth_of(waiting[: progress + wait], "loss", gamma) < worth_of(trying, "loss", gamma)


@given(st.integers(1, 400), st.sampled_from([0.01, 1, 100]))
def test_a_quick_win_beats_a_slow_one_which_beats_a_quick_loss_in_any_unit(steps, unit):
    quick, slow = np.ones(steps), np.full(2 * steps, 0.5)
    worths = [worth_of(*each, unit=unit) for each in ((quick, "win"), (slow, "win"))]
    assert worths[0] > worths[1]
    assert worths[0] > worth_of(quick, "loss", unit=unit)
    assert worths[0] == pytest.approx(worth_of(quick, "win"))


def test_the_caution_rises_only_while_the_agent_both_wins_and_fails():
    objective, ended = Objective(2, 0.99, 2.0), np.ones((1, 2), bool)

    def play(*wins):
        for _ in range(200):
            objective.apply(np.ones((1, 2)), ended, ended, [{"is_success": np.array(wins)}] * 2)
            objective.adapt(0.5, 0.505)
        return objective.measures.caution

    assert (play(False, False), play(True, False), play(True, True)) == (0.3, 2.0, 0.3)


@pytest.mark.parametrize(
    ("is_practice", "wins", "is_wary"), [(True, False, True), (True, True, False), (False,) * 3]
)
def test_an_agent_that_never_wins_even_in_practice_turns_wary(is_practice, wins, is_wary):
    objective, ended = Objective(2, 0.99, 4.0, is_practice=is_practice), np.ones((1, 2), bool)
    info = {"is_success": np.full(2, wins), "progress": np.zeros(2)}
    for percent in range(20):
        objective.apply(np.ones((1, 2)), ended, ended, [info] * 2)
        objective.adapt(percent / 100, (percent + 1) / 100)
        expected = (2.0, 4) if is_wary and percent >= 11 else (0.3, 1)
        assert (objective.measures.caution, objective.entropy_factor) == expected


def test_an_agent_that_never_wins_keeps_a_share_of_a_high_caution():
    objective, ended = Objective(2, 0.99, 20.0), np.ones((1, 2), bool)
    objective.apply(np.ones((1, 2)), ended, ended, [{"is_success": np.zeros(2, bool)}] * 2)
    objective.adapt(0, 0.5)
    assert objective.measures.caution == pytest.approx(1.2)


def test_in_practice_only_games_from_the_start_steer_the_caution():
    objective = Objective(2, 0.99, 2.0, is_practice=True)
    progress = [[0, 0.5], [0.4, 0.6], [0.2, 0.55], [0.3, 0.7], [0.1, 0.6]]
    infos = [
        {
            "progress": np.array(each),
            "falls": np.full(2, step // 2),
            "is_success": np.zeros(2, bool),
        }
        for step, each in enumerate(progress)
    ]
    objective.apply(np.ones((4, 2)), *np.zeros((2, 4, 2), bool), infos)
    assert (objective.measures.failures, objective.measures.real_failures) == (4, 1)


@pytest.mark.parametrize(
    ("env_id", "counter"), [("JB-Ice-v0", "falls"), ("JB-MarioBros-v0", "lives")]
)
def test_a_lost_life_is_a_failure_and_a_reset_is_none(env_id, counter):
    envs = jb_env.make_vec(env_id, 8, max_episode_steps=300)
    ppo = PPO(envs, FastSettings(n_steps=900), np.random.default_rng(0))
    ppo.collector.reset(ppo.rng)
    rollout = collect(ppo, 900)
    counts = np.array([info[counter] for info in rollout.infos])
    changes = (np.diff(counts, axis=0) != 0) & rollout.is_real[1:]
    assert ppo.collector.objective.measures.failures == changes.sum() > 0


@pytest.mark.parametrize("factor", [2**-7, 2**7])
def test_the_unit_of_reward_does_not_change_the_agent(factor, tmp_path):
    def scaled(envs):
        return gymnasium.wrappers.vector.TransformReward(envs, lambda rewards: rewards * factor)

    env = jb_env.make("JB-Ice-v0", max_episode_steps=50)
    obs, odds = env.reset(seed=0)[0], []
    for name, wrappers in (("plain", []), ("scaled", [scaled])):
        run = jb_agents.train(
            "JB-Ice-v0", 20_000, folder=tmp_path / name, wrappers=wrappers, progress=False,
            max_episode_steps=50,
        )  # fmt: skip
        odds.append(jb_agents.load(run / "checkpoints/20000.policy.npz", env).probabilities(obs))
    np.testing.assert_allclose(*odds, atol=0.005)
    assert np.ptp(odds[0]) > 0.02


@pytest.mark.slow
def test_a_first_drawing_is_learned_and_stays_learned(tmp_path):
    tiles = np.zeros((100, 16), np.uint8)
    tiles[:, 5:11] = 1
    run = jb_agents.train("JB-Ice-v0", 400_000, folder=tmp_path, level=Level(tiles), progress=False)
    assert min(point.mean_return for point in Run.open(run).curve[-4:]) > 95


def test_a_saved_policy_reads_the_envs_own_progress():
    envs = jb_env.make_vec("JB-Ice-v0", 16, practice=120)
    settings = {**FastSettings()._asdict(), "magnified": [324]}
    learner = FastLearner(envs, settings, 0)
    learner.learn(0, 10_000)
    obs = envs.reset(seed=1)[0]
    seen = obs.copy()
    learner._ppo.collector.magnifier.apply(seen)
    values = learner._ppo.net(seen)[-1] * learner._ppo.value_scale
    assert np.ptp(seen[:, 324]) > 6
    np.testing.assert_allclose(jb_agents.load(learner.agent(), envs).values(obs), values, atol=1e-4)
