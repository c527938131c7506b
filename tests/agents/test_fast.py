"""The fast learner against torch's gradients and SB3's advantages, and as a whole."""

import csv

import gymnasium
import numpy as np
import pytest
import torch
from kit import KINDS, assert_same, collect, every_kind, run_python
from stable_baselines3.common.buffers import RolloutBuffer
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import jb_agents
import jb_env
from jb_agents.learners.fast import loss
from jb_agents.learners.fast.architecture import build_model
from jb_agents.learners.fast.optimizer import Optimizer, orthogonalize
from jb_agents.learners.fast.ppo import PPO
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.arrays import read_arrays
from jb_agents.training.launch import training
from jb_env.core.snapshot import Snapshot
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level, generate_level


def train(env_id, steps, folder, **rest):
    return jb_agents.train(env_id, steps, fast=True, folder=folder, progress=False, **rest)


def test_the_advantages_are_sb3s_across_falls_truncations_and_resets():
    envs = jb_env.make_vec("JB-Random-v0", 1, lives=1, max_episode_steps=70)
    results, step = [], envs.step
    envs.step = lambda actions: (
        results.append(step(actions * 0 + 3 + len(results) // 200 % 2)) or results[-1]
    )
    ppo = PPO(
        envs,
        FastSettings(n_steps=600, gamma=0.9, gae_lambda=0.7, caution=0),
        np.random.default_rng(0),
    )
    ppo.net.weights[-1][:, -1] *= 300
    ppo.value_scale = 1
    ppo.collector.reset(ppo.rng)
    rollout = collect(ppo, 600)
    rewards, terminated, truncated = (np.ravel([each[n] for each in results]) for n in (1, 2, 3))
    assert min(terminated.sum(), truncated.sum()) > 1

    def value(obs):
        return torch.tensor(ppo.net(obs)[-1])

    # SB3 has no reset steps, and adds a truncated episode's last value to its last reward.
    real = np.flatnonzero(rollout.is_real)
    assert len(real) == 600 - (terminated | truncated)[:-1].sum()
    space = gymnasium.spaces.Discrete(1)
    buffer = RolloutBuffer(len(real), space, space, gae_lambda=0.7, gamma=0.9)
    for at in real:
        reward = rewards[at] + 0.9 * value(results[at][0]).numpy() * (
            truncated[at] > terminated[at]
        )
        starts = at == 0 or not rollout.is_real[at - 1, 0]
        buffer.add(np.zeros(1), np.zeros(1), reward, starts, value(rollout.obs[at]), torch.zeros(1))
    buffer.compute_returns_and_advantage(value(results[real[-1]][0]), rollout.done[real[-1]])
    np.testing.assert_allclose(rollout.advantages[real], buffer.advantages, atol=1e-4)
    np.testing.assert_allclose(rollout.returns[real], buffer.returns, atol=1e-4)


@pytest.mark.parametrize("shape", [(40, 12), (12, 40)])
def test_muons_update_is_nearly_the_gradients_orthogonal_factor(shape):
    gradient = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    np.testing.assert_allclose(left.T @ orthogonalize(gradient) @ right.T, np.eye(12), atol=0.35)


def test_the_output_layer_follows_torchs_adam():
    rng = np.random.default_rng(0)
    net = build_model(view_of(jb_env.make("JB-Ice-v0")), FastSettings(net_arch=[4]), rng)
    optimizer, twin = Optimizer(net), torch.tensor(net.weights[-1])
    adam = torch.optim.Adam([twin], 0.01, (0.9, 0.99))
    for _ in range(20):
        gradients = [
            [rng.normal(size=a.shape).astype(np.float32) for a in each]
            for each in (net.weights, net.biases)
        ]
        twin.grad = torch.tensor(gradients[0][-1])
        adam.step()
        optimizer.step(*gradients, 0.02, 0.01, 0)
    np.testing.assert_allclose(net.weights[-1], twin, atol=1e-5)


def test_actions_are_sampled_by_their_probabilities():
    logits = np.log(np.array([[0.5], [0.2], [1e-20], [0.3]], np.float32)).repeat(20_000, 1) + 3
    actions, log_probs = loss.sample(logits, np.random.default_rng(0))
    assert np.bincount(actions) / 20_000 == pytest.approx([0.5, 0.2, 0, 0.3], abs=0.01)
    np.testing.assert_allclose(log_probs, logits[actions, 0] - 3, atol=1e-5)


def test_jumpyball_in_a_mirror_is_what_its_symmetry_says():
    tiles = generate_level(3, 0.8).tiles
    env, twin = (
        jb_env.make("JB-Ice-v0", level=Level(each)).unwrapped for each in (tiles, tiles[:, ::-1])
    )
    symmetry, names = view_of(env).game.symmetry(), view_of(env).game.action_names
    mirrored = [
        name.replace("left", "*").replace("right", "left").replace("*", "right") for name in names
    ]
    assert [names[action] for action in symmetry.actions] == mirrored
    env.reset(seed=0), twin.reset(seed=0)
    env.step(4)  # The start is on the border between two tiles.
    policy = jb_agents.load("expert", env)
    for _ in range(200):
        obs = env.step(policy(None))[0]
        state = env.get_state().to_json()["state"]
        state |= {name: -state[name] for name in ("x", "vx", "last_x")}
        for kind in ("", "coast_"):
            state[kind + "left"], state[kind + "right"] = (
                state[kind + "right"],
                state[kind + "left"],
            )
        seen = twin.set_state(Snapshot.from_json(twin.get_state().to_json() | {"state": state}))
        np.testing.assert_allclose(obs[symmetry.entries] * symmetry.signs, seen, atol=1e-4)


@pytest.mark.parametrize(("learner", "steps"), [("fast", 200_000), ("sb3", 100_000)])
@pytest.mark.slow
def test_each_learner_learns(learner, steps, tmp_path):
    options = {"max_episode_steps": 200, "lives": 1}
    settings = {} if learner == "fast" else {"n_envs": 32, "n_steps": 32}
    jb_agents.train(
        "JB-Ice-v0",
        steps,
        learner=learner,
        folder=tmp_path,
        settings=settings,
        progress=False,
        **options,
    )
    envs = jb_env.make_vec("JB-Ice-v0", 20, **options)
    trained, random = (
        jb_agents.evaluate(jb_agents.load(each, envs), envs, 20) for each in (tmp_path, "random")
    )
    assert trained.mean_return > 10 > 1 > random.mean_return


@every_kind
def test_a_seed_fixes_the_run(env_id, tmp_path):
    runs = [
        train(
            env_id,
            1001 if "Mines" in env_id else 20_001,
            tmp_path / str(n),
            seed=seed,
            max_episode_steps=9,
        )
        for n, seed in enumerate((1, 1, 2))
    ]
    first, again, other = (read_arrays(run / "policy.npz", "policy", 4)[1] for run in runs)
    assert_same(again, first)
    assert not np.array_equal(other["weight_0"], first["weight_0"])


def test_the_curve_starts_at_step_0_as_csv_and_for_tensorboard(tmp_path):
    run = train("JB-Ice-v0", 30_000, tmp_path, max_episode_steps=30)
    rows = list(csv.DictReader((run / "curve.csv").read_text().splitlines()))
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("eval/mean_reward")
    assert (rows[0]["steps"], rows[-1]["steps"]) == ("0", "30000")
    assert [each.value for each in events] == pytest.approx(
        [float(row["return"]) for row in rows], abs=1e-3
    )
    env = jb_env.make("JB-Ice-v0")
    assert 0 < abs(jb_agents.load(run, env).values(env.reset(seed=0)[0])) < 100


def test_a_resumed_run_has_its_optimizers_state(tmp_path):
    run = train("JB-Ice-v0", 10_000, tmp_path, max_episode_steps=9)
    with training("JB-Ice-v0", 20_000, {}, folder=run, resume=True) as trainer:
        trainer.runner.learner.save(tmp_path / "again.npz")
    stored, again = (
        read_arrays(run / name, "checkpoint", 2) for name in ("checkpoints/10000.npz", "again.npz")
    )
    assert_same(again, stored)
    assert stored[0]["updates"] > 0 < abs(stored[1]["mean_0"]).sum()


def test_it_imports_no_torch(tmp_path):
    code = """
        import sys
        from jb_env.cli import main
        main("train JB-Ice-v0 --fast --steps 2e3 -O max_episode_steps=9".split())
        print("torch" in sys.modules)
    """
    assert run_python(code, cwd=tmp_path).endswith("runs/JB-Ice-v0-1\nFalse")


@pytest.mark.parametrize("name", ["rows", "num_envs", "autoreset_mode"])
def test_shaping_takes_only_the_ids_options(name, tmp_path):
    with pytest.raises(ValueError, match=f"shaping sets '{name}', which is no option of JB-Ice"):
        jb_agents.train("JB-Ice-v0", fast=True, folder=tmp_path, settings={f"shaping.{name}": 1})


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        *((env_id, {"obs_type": "pixels", "screen_size": [18, 21]}) for env_id in KINDS),
        ("JB-Ice-v0", {"frame_stack": 3}),
        ("JB-Minesweeper-v0", {"flags": True, "preset": "beginner"}),
    ],
)
def test_it_trains_resumes_and_plays_on_any_observation(env_id, options, tmp_path):
    options, settings = options | {"max_episode_steps": 5}, {"n_envs": 2, "memory": 3}
    run = train(env_id, 8, tmp_path, settings=settings, **options)
    train(env_id, 16, run, resume=True)
    assert jb_agents.evaluate(run, jb_env.make(env_id, **options), 1).episodes[0]["steps"] > 0
    with pytest.raises(ValueError, match="other observations than this env; make the env with"):
        jb_agents.load(run, jb_env.make(env_id, **options | {"frame_stack": 2}))


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"patches": [[2, 2]]}, {}, "patches are for pixels"),
        ({"patches": [[64, 2]]}, {"obs_type": "pixels"}, "12,288 numbers in each of its first"),
        ({"n_envs": 1}, {"obs_type": "pixels", "screen_size": 2048}, "above the limit"),
    ],
)
def test_a_network_that_cannot_work_is_refused(settings, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        train("JB-Ice-v0", 8, tmp_path / "run", settings=settings, **options)
    assert not (tmp_path / "run").exists()


def test_dict_observations_give_the_same_run_as_the_grid(tmp_path):
    runs = [
        train("JB-Ice-v0", 9000, tmp_path / kind, obs_type=kind, max_episode_steps=9)
        for kind in ("grid", "grid_dict")
    ]
    assert_same(*(read_arrays(run / "policy.npz", "policy", 4)[1] for run in runs))
