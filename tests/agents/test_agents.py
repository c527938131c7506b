import json
import shutil
import signal

import gymnasium
import numpy as np
import pytest
from formats import FORMATS
from gymnasium.vector import SyncVectorEnv
from kit import IDS, assert_same, every_base_id, every_kind
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize
from threadpoolctl import threadpool_info, threadpool_limits

import jb_agents
import jb_env
from jb_agents.learners.sb3 import learner as sb3
from jb_agents.parallel.sweeps import sweep
from jb_agents.policies.loading import WEIGHTS
from jb_agents.recipes.loading import load_recipe
from jb_env.games.jumpyball import generate_level
from jb_env.sb3 import make_vec_env

TINY = {"n_envs": 4, "n_steps": 8, "batch_size": 16}


def train(env_id, folder, steps=64, settings=(), **rest):
    settings, rest = TINY | dict(settings), {"learner": "sb3"} | rest
    return jb_agents.train(env_id, steps, folder=folder, settings=settings, progress=False, **rest)


def run_file(folder):
    return json.loads((folder / "run.json").read_text())


@every_kind
@pytest.mark.parametrize("agent", ["ppo", "expert", "random"])
def test_agents_act_on_single_vector_and_sb3_envs(env_id, agent):
    env = jb_env.make(env_id)
    action = jb_agents.load(agent, env)(env.reset(seed=0)[0])
    assert type(action) is int
    vectors = (jb_env.make_vec(env_id, 2), SyncVectorEnv([lambda: jb_env.make(env_id)] * 2))
    venv = make_vec_env(env_id, 2, seed=0)
    for envs, obs in [*((envs, envs.reset(seed=0)[0]) for envs in vectors), (venv, venv.reset())]:
        actions = jb_agents.load(agent, envs)(obs)
        assert actions.shape == (2,)
        assert agent == "random" or actions[0] == action
        envs.step(actions)


def test_the_shipped_weights_cover_every_id_in_under_10_mb():
    assert {path.stem for path in WEIGHTS.rglob("JB-*.npz")} == set(IDS)
    assert sum(path.stat().st_size for path in WEIGHTS.rglob("*.npz")) < 10_000_000


@every_base_id
def test_each_shipped_policy_plays_well(env_id):
    options = load_recipe(env_id, learner="sb3").env
    envs = jb_env.make_vec(env_id, 30, **options)
    trained, blind = (
        jb_agents.evaluate(jb_agents.load(a, envs), envs, 30) for a in ("ppo", "random")
    )
    assert trained.metrics["return"].low > blind.metrics["return"].high
    if env_id == "JB-Gauntlet-v0":
        assert trained.success_rate > 0.4
    elif "falls" in trained.metrics:
        assert trained.success_rate > 0.95
        assert trained.mean_return > 80


def test_a_users_level_gets_the_generalist():
    env = jb_env.make("JB-Ice-v0", level=generate_level(1), max_episode_steps=200)
    shipped, generalist, specialist = (
        jb_agents.record(jb_agents.load(agent, env), env).actions
        for agent in ("ppo", WEIGHTS / "JB-Random-v0.npz", WEIGHTS / "JB-Ice-v0.npz")
    )
    assert shipped == generalist != specialist


def test_a_policy_takes_dict_observations_and_can_sample():
    flat, parts = (
        jb_env.make_vec("JB-Ice-v0", 200, obs_type=kind) for kind in ("grid", "grid_dict")
    )
    greedy = jb_agents.load("ppo", flat)(flat.reset(seed=0)[0])
    policy, (obs, _) = jb_agents.load("ppo", parts), parts.reset(seed=0)
    assert_same(policy(obs), greedy)
    assert len(set(policy(obs, deterministic=False))) > 1


@pytest.mark.parametrize(
    ("agent", "options", "message"),
    [
        ("best", {}, "unknown agent"),
        ("missing.zip", {}, "no such file"),
        (WEIGHTS / "JB-Megamania-v0.npz", {}, "plays megamania"),
        (WEIGHTS / "JB-Ice-v0.npz", {"obs_type": "pixels"}, "observes the grid"),
        ("ppo", {"obs_type": "pixels", "grayscale": True}, "no shipped policy plays JB-Ice-v0"),
    ],
)
def test_an_agent_that_does_not_fit_is_refused(agent, options, message):
    with pytest.raises(ValueError, match=message):
        jb_agents.load(agent, jb_env.make("JB-Ice-v0", **options))


def test_an_evaluation_is_the_same_on_every_kind_of_env():
    options = {"max_episode_steps": 300, "lives": 1}
    envs = [jb_env.make("JB-Random-v0", **options), make_vec_env("JB-Random-v0", 4, **options)]
    envs += [
        jb_env.make_vec("JB-Random-v0", 3, autoreset_mode=mode, **options)
        for mode in ("NextStep", "SameStep", "Disabled")
    ]
    first, *others = (jb_agents.evaluate(jb_agents.load("expert", env), env, 5) for env in envs)
    for other in others:
        assert other.episodes == [pytest.approx(episode, abs=1e-4) for episode in first.episodes]
    low, high = first.metrics["return"][1:]
    assert low < first.mean_return < high
    assert {"return", "success", "falls", "time"} <= first.to_json().keys()


@pytest.mark.parametrize(
    ("env_id", "name"), [("JB-Ice-v0", "sb3"), ("JB-Ice-v0", "dqn"), ("JB-Minesweeper-v0", "sb3")]
)
@pytest.mark.slow
def test_numpy_picks_the_actions_of_the_torch_model(env_id, name, tmp_path):
    settings = {"learning_starts": 8, "buffer_size": 500} if name == "dqn" else {}
    run = train(env_id, tmp_path, 256, settings, learner=name)
    envs = jb_env.make_vec(env_id, 16, **run_file(run)["options"])
    last = run / f"checkpoints/{run_file(run)['progress']['steps']}.policy.npz"
    on_numpy, on_torch = jb_agents.load(last, envs), jb_agents.load(run / "model.zip", envs)
    (obs, _), random = envs.reset(seed=0), jb_agents.load("random", envs)
    for _ in range(40):
        obs, _, ended, *_ = envs.step(random(obs))
        assert_same(on_numpy(obs)[~ended], on_torch(obs)[~ended])


@pytest.mark.parametrize("options", [{"recipe": "pixels"}, {"obs_type": "grid_dict"}])
def test_other_observations_train_and_load(options, tmp_path):
    run = train("JB-Ice-v0", tmp_path, 32, max_episode_steps=20, **options)
    env = jb_env.make("JB-Ice-v0", **run_file(run)["options"])
    assert jb_agents.load(run, env)(env.reset(seed=0)[0]) in env.action_space
    with pytest.raises(jb_env.FormatError, match="other observations"):
        jb_agents.load(run, jb_env.make("JB-Ice-v0"))


def test_a_run_records_itself_and_is_never_overwritten(tmp_path):
    run = train("JB-Ice-v0", tmp_path, seed=4, lives=2)
    stored = run_file(run)
    assert (stored["seed"], stored["options"], stored["progress"]["steps"]) == (4, {"lives": 2}, 64)
    assert stored["recipe"]["settings"]["n_steps"] == 8
    assert "stable-baselines3" in stored["versions"]
    assert list(run.glob("tensorboard/events.*"))
    assert (run / "checkpoints" / "64.zip").exists()
    with pytest.raises(ValueError, match="already exists"):
        train("JB-Ice-v0", tmp_path)
    assert run_file(run) == stored


def test_ctrl_c_saves_and_the_run_resumes_without_its_level_file(tmp_path, monkeypatch):
    def interrupt(reporter, on_step=sb3._OneRollout._on_step):
        if reporter.num_timesteps > 70:
            signal.raise_signal(signal.SIGINT)
        return on_step(reporter)

    generate_level(0).save(tmp_path / "levels" / "mine.bmp")
    monkeypatch.chdir(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(sb3._OneRollout, "_on_step", interrupt)
        with pytest.raises(KeyboardInterrupt):
            train("JB-Ice-v0", None, 200, level="levels")
    shutil.rmtree(tmp_path / "levels")
    assert run_file(tmp_path / "runs/JB-Ice-v0-1")["progress"]["steps"] == 96
    run = jb_agents.train("JB-Ice-v0", resume=True, progress=False)
    assert run_file(run)["progress"]["steps"] == 200
    with pytest.raises(ValueError, match="ask for more"):
        jb_agents.train("JB-Ice-v0", resume=True)


def test_a_small_network_trains_on_one_thread_and_gives_the_others_back(tmp_path, monkeypatch):
    torch, seen = sb3.torch, set()
    note = seen.add
    monkeypatch.setattr(sb3._OneRollout, "_on_step", lambda _: not note(torch.get_num_threads()))
    torch.set_num_threads(2)
    train("JB-Ice-v0", tmp_path)
    assert (seen, torch.get_num_threads()) == ({1}, 2)
    torch.set_num_threads(1)


def test_returns_are_the_envs_own_under_any_wrapper():
    options = {"max_episode_steps": 100}
    single, dummy = (
        jb_env.make("JB-Ice-v0", **options),
        DummyVecEnv([lambda: jb_env.make("JB-Ice-v0", **options)] * 2),
    )
    expected = jb_agents.evaluate(jb_agents.load("ppo", single), single, 4).mean_return
    for env in (
        VecNormalize(make_vec_env("JB-Ice-v0", 2, **options), norm_obs=False),
        VecNormalize(dummy, norm_obs=False),
        gymnasium.wrappers.ClipReward(single, 0, 0.01),
        gymnasium.wrappers.vector.NormalizeReward(jb_env.make_vec("JB-Ice-v0", 2, **options)),
    ):
        assert jb_agents.evaluate(jb_agents.load("ppo", env), env, 4).mean_return == pytest.approx(
            expected
        )


def test_listed_levels_are_played_equally_often_on_every_kind_of_env():
    options, levels = {"max_episode_steps": 5}, [7, 3, generate_level(1, rows=90)]
    single = jb_env.make("JB-Random-v0", **options)
    envs = [
        jb_env.make_vec("JB-Random-v0", 4, vectorization_mode=m, **options) for m in (None, "sync")
    ]
    first, *others = (
        jb_agents.evaluate(jb_agents.load("expert", env), env, levels=levels, episodes_per_level=2)
        for env in (single, *envs, make_vec_env("JB-Random-v0", 4, **options))
    )
    assert [(each["level"], each["level_seed"]) for each in first.episodes] == [
        (0, 7),
        (0, 7),
        (1, 3),
        (1, 3),
        (2, -1),
        (2, -1),
    ]
    assert all(other.episodes == first.episodes for other in others)
    with pytest.raises(ValueError, match="needs levels"):
        jb_agents.evaluate(int, single, episodes_per_level=2)


@pytest.mark.parametrize("agent", ["ppo", "random", FORMATS / "0.1.0/JB-Ice-v0/model.zip"])
def test_probabilities_are_those_that_a_policy_samples_from(agent):
    env = jb_env.make("JB-Ice-v0")
    policy, obs = jb_agents.load(agent, env), env.reset(seed=0)[0]
    sampled = policy(np.tile(obs, (4000, 1)), deterministic=False)
    assert np.bincount(sampled, minlength=18) / 4000 == pytest.approx(
        policy.probabilities(obs), abs=0.03
    )
    assert policy.probabilities(np.stack([obs, obs])).shape == (2, 18)
    assert jb_agents.load("expert", env).probabilities(obs) is None


def test_evaluations_and_sweeps_multiply_matrices_on_one_thread():
    def threads(_=None):
        # SciPy brings a BLAS of its own, which none of our products use.
        return {each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]}

    seen = set()
    with threadpool_limits(2, "blas"):
        env = jb_env.make("JB-Ice-v0", max_episode_steps=2)
        jb_agents.evaluate(lambda _: seen.update(threads()) or 0, env, 1)
        assert [seen, *sweep(threads, [0]), threads()] == [{1}, {1}, {2}]


def test_pixels_get_the_shipped_pixel_policy():
    envs = jb_env.make_vec("JB-Ice-v0", 5, obs_type="pixels")
    assert jb_agents.evaluate("ppo", envs, 5).mean_return > 90
    other = jb_env.make("JB-Ice-v0", obs_type="pixels", level=generate_level(1))
    with pytest.raises(ValueError, match="There is one for the default levels of"):
        jb_agents.load("ppo", other)


@pytest.mark.parametrize("flags", [False, True])
def test_the_shipped_minesweeper_policy_wins_boards_that_it_never_saw(flags):
    envs = jb_env.make_vec("JB-Minesweeper-v0", 40, preset="intermediate", flags=flags)
    assert jb_agents.evaluate("ppo", envs, 40).success_rate > 0.5
