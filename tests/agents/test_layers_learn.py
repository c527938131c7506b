"""Every kind of layer learns: alone, and under PPO on a task that needs it."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from kit import collect, run_python

import jb_agents
import jb_env
from jb_agents.learners.fast.optimizer import Optimizer
from jb_agents.learners.fast.ppo import PPO
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.layers.layer import Memory
from jb_agents.networks.model import LAYER_TYPES
from jb_env.util.machine import one_blas_thread


@pytest.fixture(autouse=True)
def _one_thread():
    with one_blas_thread():  # On a busy machine, threads that wait for each other take minutes.
        yield


PIXELS = {"obs_type": "pixels", "screen_size": 16}
BOARD = {"rows": 5, "columns": 5, "mines": 3}
# a kind of layer: an env whose network has it
HOMES = {
    "dense": ("JB-Ice-v0", {}),
    "output": ("JB-Ice-v0", {}),
    "min_gru": ("JB-Ice-v0", {}),
    "patches": ("JB-Ice-v0", PIXELS),
    "minesweeper_cells": ("JB-Minesweeper-v0", BOARD),
    "convolution": ("JB-Minesweeper-v0", BOARD),
    "cell_output": ("JB-Minesweeper-v0", BOARD),
}


@pytest.mark.parametrize("kind", sorted(LAYER_TYPES.keys() - {"cells"}))  # It has a subclass here.
def test_a_layer_finds_its_way_back_while_all_others_are_frozen(kind):
    (env_id, options), rng = HOMES[kind], np.random.default_rng(0)
    ppo = PPO(jb_env.make_vec(env_id, 4, **options), FastSettings(net_arch=[16], memory=8), rng)
    ppo.collector.reset(ppo.rng)
    rollout, net = collect(ppo, 32), ppo.net
    net.weights[-1] *= 100
    obs, optimizer = np.concatenate(rollout.obs), Optimizer(net)

    def forward():
        return net.forward(obs, Memory(net.empty_state(4), rollout.memory.starting))

    targets, depth = forward()[0], [layer.kind for layer in net.layers].index(kind)
    net.weights[depth][:] = rng.permutation(net.weights[depth].ravel()).reshape(
        -1, len(net.biases[depth])
    )
    errors = []
    for _ in range(80):
        outputs, tape = forward()
        errors.append(np.mean((outputs - targets) ** 2))
        of_weights, of_biases = net.backward(tape, outputs - targets)
        for frozen in [*of_weights[:depth], *of_weights[depth + 1 :], *of_biases]:
            frozen[:] = 0
        optimizer.step(of_weights, of_biases, 0.03, 0.03, 0)
    assert errors[-1] < errors[0] / 4


class Recall(gymnasium.vector.VectorWrapper):
    """An episode's first observation shows 0 or 1. Each later step pays for that action."""

    def reset(self, **arguments):
        self.rng, self.cues = np.random.default_rng(0), np.zeros(self.num_envs, int)
        self.starting, self.ended = np.zeros((2, self.num_envs), bool)
        obs, info = self.env.reset(**arguments)
        return obs * 0, info

    def step(self, actions):
        obs, _, terminated, truncated, info = self.env.step(actions)
        rewards = (actions == self.cues) * ~self.starting * ~self.ended * 1.0
        self.starting, self.ended = self.ended, terminated | truncated
        self.cues[self.starting] = self.rng.integers(2, size=self.starting.sum())
        obs = obs * 0
        obs[self.starting, self.cues[self.starting]] = 1
        return obs, rewards, terminated, truncated, info


@pytest.mark.parametrize(("memory", "lowest", "highest"), [(8, 0.9, 1), (0, 0.2, 0.7)])
def test_only_memory_recalls_a_cue(memory, lowest, highest):
    envs = Recall(jb_env.make_vec("JB-Ice-v0", 32, max_episode_steps=5))
    settings = FastSettings(net_arch=[16], memory=memory, n_steps=12, gamma=0, batch_size=192)
    ppo = PPO(envs, settings._replace(caution=0, adam_rate=0.02), np.random.default_rng(0))
    ppo.collector.reset(ppo.rng)
    for _ in range(60):
        ppo.update(rollout := collect(ppo, 12))
    assert lowest < rollout.returns[rollout.is_real & ~rollout.memory.starting].mean() <= highest


class Spot(gymnasium.vector.VectorWrapper):
    """Each frame is noise with one white pixel. Action 0 pays if that is in the left half."""

    def reset(self, **arguments):
        self.rng = np.random.default_rng(0)
        obs, info = self.env.reset(**arguments)
        return self.draw(obs), info

    def draw(self, obs):
        obs, envs = self.rng.integers(32, size=obs.shape, dtype=np.uint8), range(self.num_envs)
        rows, self.columns = self.rng.integers(16, size=(2, self.num_envs))
        obs[envs, rows, self.columns] = 255
        return obs

    def step(self, actions):
        obs, _, *rest = self.env.step(actions)
        rewards = (actions == self.columns // 8) * 1.0
        return self.draw(obs), rewards, *rest


@pytest.mark.parametrize("equalizing", [0, 1])
def test_it_finds_a_spot_in_a_picture(equalizing):
    settings = FastSettings(
        net_arch=[16], n_steps=8, gamma=0, batch_size=256, ent_coef=0.1, equalizing=equalizing
    )
    envs = Spot(jb_env.make_vec("JB-Ice-v0", 32, **PIXELS))
    ppo = PPO(envs, settings._replace(adam_rate=0.01), np.random.default_rng(0))
    ppo.collector.reset(ppo.rng)
    for _ in range(80):
        ppo.update(rollout := collect(ppo, 8))
    assert rollout.returns.mean() > 0.85


@pytest.mark.slow
def test_it_learns_minesweeper(tmp_path):
    jb_agents.train("JB-Minesweeper-v0", 60_000, fast=True, folder=tmp_path, **BOARD)
    envs = jb_env.make_vec("JB-Minesweeper-v0", 200, **BOARD)
    trained, random = (jb_agents.evaluate(agent, envs, 200) for agent in (tmp_path, "random"))
    assert trained.success_rate > 0.7 > 0.3 > random.success_rate


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ["JB-Ice-v0", "JB-Megamania-v0"])
def test_a_pixel_training_holds_under_1_gb(env_id, tmp_path):
    status = Path("/proc/self/status")
    if not status.exists():
        pytest.skip("it reads Linux's count of the peak memory")
    code = f"""
        import jb_agents
        options = dict(obs_type="pixels", max_episode_steps=300, progress=False)
        jb_agents.train("{env_id}", 30_000, fast=True, **options)
        print(open("{status}").read().split("VmHWM:")[1].split()[0])
    """
    assert int(run_python(code, cwd=tmp_path)) < 10**6  # kilobytes


def test_the_safety_loss_makes_a_logit_the_log_odds_of_not_losing():
    envs = jb_env.make_vec("JB-Minesweeper-v0", 64, rows=4, columns=4, mines=4, first_click="any")
    settings = FastSettings(net_arch=[8], n_steps=4, gamma=0, caution=0, safety_coef=100)
    ppo = PPO(envs, settings._replace(adam_rate=0.02), np.random.default_rng(0))
    ppo.collector.reset(ppo.rng)
    for turn in range(200):
        ppo.update(collect(ppo, 4), 1 - turn / 200)
    logits = ppo.net(envs.reset(seed=0)[0][:1])[:-1]
    assert 1 / (1 + np.exp(-logits.mean())) == pytest.approx(12 / 16, abs=0.04)
