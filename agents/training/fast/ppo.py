"""PPO (Schulman et al. 2017): play a short rollout in every env, learn from it, repeat."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jb_agents.training.fast import loss
from jb_agents.training.fast.mirror import Mirror
from jb_agents.training.fast.mlp import MLP
from jb_agents.training.fast.optimizer import Optimizer
from jb_agents.training.settings import FastSettings
from jb_env.kernels.types import Array

_FIT_SAMPLES, _FIT_EVERY = 2048, 400  # updates
_PENALTY = -0.5


@dataclass
class Experience:
    """Arrays of (steps, envs)."""

    obs: Array
    actions: Array
    log_probs: Array
    is_real: Array  # False for the step after an episode's end, which only resets the env
    advantages: Array
    returns: Array
    done: Array
    infos: list[dict[str, Any]]


class PPO:
    def __init__(
        self,
        envs: Any,
        settings: FastSettings,
        rng: np.random.Generator,
        mirror: Mirror | None = None,
    ) -> None:
        self.envs, self.settings, self.rng = envs, settings, rng
        inputs, actions = envs.single_observation_space.shape[0], int(envs.single_action_space.n)
        self.net = MLP([inputs, *settings.net_arch, actions + 1], rng)
        self.mirror = mirror if settings.mirror else None
        if self.mirror:
            self.mirror.tie(self.net.weights, self.net.biases)
        self.optimizer = Optimizer(self.net)
        self.value_scale = 1.0  # The network's value is in units of this.
        self._obs = np.empty((settings.n_steps + 1, envs.num_envs, inputs), np.float32)
        self._next_fit = 0

    def reset(self) -> None:
        self._obs[-1] = self.envs.reset(seed=int(self.rng.integers(2**62)))[0]
        self._was_done = np.zeros(self.envs.num_envs, bool)

    def collect(self, steps: int, penalty_scale: float = 1) -> Experience:
        """Play so many steps in every env with the present policy."""
        shape, obs, infos = (steps, self.envs.num_envs), self._obs[-steps - 1 :], []
        actions = np.empty(shape, int)
        terminated, done = np.empty(shape, bool), np.empty(shape, bool)
        log_probs, rewards = np.empty(shape, np.float32), np.empty(shape, np.float32)
        values = np.empty((steps + 1, shape[1]), np.float32)
        obs[0] = obs[-1]
        for step in range(steps):
            outputs = self.net.forward(obs[step])[-1]
            actions[step], log_probs[step] = loss.sample(outputs[:-1], self.rng)
            values[step] = outputs[-1]
            obs[step + 1], rewards[step], terminated[step], done[step], info = self.envs.step(
                actions[step]
            )
            infos.append(info)
        values[-1] = self.net.forward(obs[-1])[-1][-1]
        values *= self.value_scale
        done |= terminated
        rewards[rewards < _PENALTY] *= penalty_scale

        is_real = ~np.vstack([self._was_done, done[:-1]])
        self._was_done = done[-1]
        gamma, gae_lambda = self.settings.gamma, self.settings.gae_lambda
        advantages = loss.advantages(rewards, values, terminated, done, gamma, gae_lambda) * is_real
        returns = advantages + values[:-1]
        return Experience(obs[:-1], actions, log_probs, is_real, advantages, returns, done, infos)

    def update(self, rollout: Experience, muon_rate: float, adam_rate: float) -> None:
        """Learn from a rollout, one shuffled minibatch at a time."""
        settings, samples = self.settings, np.flatnonzero(rollout.is_real)
        if not len(samples):
            return
        obs = rollout.obs.reshape(-1, rollout.obs.shape[-1])
        if self.optimizer.updates >= self._next_fit:
            seen = obs[self.rng.choice(samples, _FIT_SAMPLES)]
            self.optimizer.fit_inputs(
                np.vstack([seen, self.mirror.obs(seen)]) if self.mirror else seen,
                settings.whitening,
            )
            self._next_fit = min(
                2 * self.optimizer.updates + 8, self.optimizer.updates + _FIT_EVERY
            )
        advantages = rollout.advantages.ravel()
        advantages = (advantages - advantages[samples].mean()) / (advantages[samples].std() + 1e-8)
        self._follow_returns(rollout.returns.ravel()[samples])
        actions, log_probs = rollout.actions.ravel(), rollout.log_probs.ravel()
        returns = rollout.returns.ravel() / self.value_scale
        minibatches = max(round(len(samples) / settings.batch_size), 1)
        for _ in range(settings.n_epochs):
            for batch in np.array_split(self.rng.permutation(samples), minibatches):
                layers = self.net.forward(obs[batch])
                gradient = loss.loss_gradient(
                    layers[-1],
                    actions[batch],
                    log_probs[batch],
                    advantages[batch],
                    returns[batch],
                    settings.clip_range,
                    settings.ent_coef,
                    settings.vf_coef,
                )
                gradients = self.net.backward(layers, gradient)
                if self.mirror:
                    self.mirror.tie(*gradients)
                self.optimizer.step(*gradients, muon_rate, adam_rate, settings.weight_decay)

    def _follow_returns(self, returns: Array) -> None:
        """Keep the value's targets near 1 whatever the rewards, without changing its values."""
        old = self.value_scale
        self.value_scale += 0.05 * (max(float(returns.std()), 1) - old)
        self.net.weights[-1][:, -1] *= old / self.value_scale
        self.net.biases[-1][-1] *= old / self.value_scale
