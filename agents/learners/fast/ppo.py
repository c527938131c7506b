"""PPO (Schulman et al. 2017): play a short rollout in every env, learn from it, repeat."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from jb_agents.learners.fast import loss
from jb_agents.learners.fast.architecture import build_model
from jb_agents.learners.fast.magnifier import Magnifier
from jb_agents.learners.fast.mirror import Mirror
from jb_agents.learners.fast.objective import Objective
from jb_agents.learners.fast.optimizer import Optimizer
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.inputs import as_array, flat_or_pixel_shape, sees_pixels
from jb_agents.networks.layers.layer import Memory
from jb_env.core.view import view_of
from jb_env.kernels.types import Array

_FIT_EVERY = 400  # updates
_FIT_GRIDS, _FIT_IMAGES = 2048, 128  # An image or a board has many rows for the first layer.
_NO_SCALE = 1e-12  # until returns have been seen, so that random first values count for nothing
_FEATURE_STRIDE = 7  # Every seventh sample of a minibatch is enough.


@dataclass
class Experience:
    """Arrays of (steps, envs)."""

    obs: Array
    masks: Array | None  # which actions were allowed, in a game that has masks
    memory: Memory  # as it was before the first step
    actions: Array
    log_probs: Array
    is_real: Array  # False for the step after an episode's end, which only resets the env
    advantages: Array
    returns: Array
    done: Array
    infos: list[dict[str, Any]]


class PPO:
    def __init__(self, envs: Any, settings: FastSettings, rng: np.random.Generator) -> None:
        self.envs, self.settings, self.rng = envs, settings, rng
        view = view_of(envs)
        self.net = build_model(view, settings, rng)
        symmetry = view.symmetry() if settings.mirror else None
        self.mirror = symmetry and Mirror(symmetry, self.net)
        if self.mirror:
            self.mirror.tie(self.net.weights, self.net.biases)
        self.optimizer = Optimizer(self.net)
        self.value_scale = _NO_SCALE  # The network's value is in units of this.
        is_practice = view.game.name == "jumpyball" and bool(view.options["practice"])
        self.objective = Objective(
            envs.num_envs, settings.gamma, settings.caution, is_practice=is_practice
        )
        self.magnifier, self._has_masks = Magnifier(view, settings.magnified), view.has_masks
        shape = settings.n_steps + 1, envs.num_envs, *flat_or_pixel_shape(view)
        self._obs = np.empty(shape, np.uint8 if sees_pixels(view) else np.float32)
        self._parts = view.game.parts
        self._next_fit = 0
        # Once glibc has freed a block this large, it keeps smaller ones for reuse. Otherwise the
        # page faults of each minibatch's arrays take a quarter of the time on boards and pixels.
        np.empty(30 * 2**20, np.uint8)

    def reset(self) -> None:
        count = self.envs.num_envs
        seen, self._info = self.envs.reset(seed=int(self.rng.integers(2**62)))
        self._see(seen, self._obs[-1])
        self._was_done, self._starting = np.zeros(count, bool), np.ones(count, bool)
        self._state = self.net.empty_state(count)

    def _see(self, seen: Any, obs: Array) -> None:
        obs[:] = as_array(seen, self._parts, len(obs))
        self.magnifier.apply(obs)

    def collect(self, steps: int, greedy: int = 0) -> Experience:
        """Play so many steps in every env. The first `greedy` take the most probable action."""
        shape, obs, infos = (steps, self.envs.num_envs), self._obs[-steps - 1 :], [self._info]
        actions = np.empty(shape, int)
        terminated, done = np.empty(shape, bool), np.empty(shape, bool)
        is_real, starting = np.empty(shape, bool), np.empty(shape, bool)
        log_probs, rewards = np.empty(shape, np.float32), np.empty(shape, np.float32)
        values = np.empty((steps + 1, shape[1]), np.float32)
        masks = np.empty((*shape, self.net.actions), bool) if self._has_masks else None
        obs[0], first_state = obs[-1], self._state.copy()
        for step in range(steps):
            is_real[step], starting[step] = ~self._was_done, self._starting
            outputs = self.net(obs[step], Memory(self._state, self._starting[None]))
            if masks is not None:
                masks[step] = self._info["action_mask"][:, : self.net.actions]
                loss.forbid(outputs[:-1], masks[step])
            actions[step], log_probs[step] = loss.sample(outputs[:-1], self.rng)
            if greedy:
                best = loss.log_softmax(outputs[:-1, :greedy])
                actions[step, :greedy], log_probs[step, :greedy] = best.argmax(0), best.max(0)
            values[step] = outputs[-1]
            seen, rewards[step], terminated[step], truncated, self._info = self.envs.step(
                actions[step]
            )
            self._see(seen, obs[step + 1])
            done[step] = terminated[step] | truncated
            infos.append(self._info)
            # The step after an episode's last one returns the next episode's first observation.
            self._starting, self._was_done = self._was_done, done[step]
        # The next rollout begins with this observation, so the memory must not take it in yet.
        values[-1] = self.net(obs[-1], Memory(self._state.copy(), self._starting[None]))[-1]
        values *= self.value_scale
        if self.settings.caution:
            terminated |= self.objective.apply(rewards, terminated, done, infos)

        gamma, gae_lambda = self.settings.gamma, self.settings.gae_lambda
        ends = terminated | done
        advantages = loss.advantages(rewards, values, terminated, ends, gamma, gae_lambda) * is_real
        return Experience(
            obs=obs[:-1],
            masks=masks,
            memory=Memory(first_state, starting),
            actions=actions,
            log_probs=log_probs,
            is_real=is_real,
            advantages=advantages,
            returns=advantages + values[:-1],
            done=done,
            infos=infos[1:],
        )

    def update(
        self, rollout: Experience, muon_rate: float, adam_rate: float, entropy_share: float = 1
    ) -> dict[str, float]:
        """Learn from a rollout, one minibatch at a time, and return the diagnostics.

        They are the means of `loss.DIAGNOSTICS` over the minibatches, and "explained_variance".
        A rollout in which every step only reset its env has none.
        """
        settings = self.settings._replace(ent_coef=self.settings.ent_coef * entropy_share)
        is_real = rollout.is_real.ravel()
        if not len(samples := np.flatnonzero(is_real)):
            return {}
        obs = rollout.obs.reshape(-1, *rollout.obs.shape[2:])
        if self.optimizer.updates >= self._next_fit:
            self._fit_inputs(obs, samples)
        advantages, returns = rollout.advantages.ravel(), rollout.returns.ravel()
        error_spread, return_spread = advantages[samples].std(), float(returns[samples].std())
        advantages = (advantages - advantages[samples].mean()) / (error_spread + 1e-8)
        self._follow_returns(return_spread)
        returns = returns / self.value_scale
        actions, log_probs = rollout.actions.ravel(), rollout.log_probs.ravel()
        measured = []
        for _ in range(settings.n_epochs):
            for batch, memory in self._minibatches(rollout, samples):
                outputs, tape = self.net.forward(obs.take(batch, axis=0), memory)
                if rollout.masks is not None:
                    loss.forbid(outputs[:-1], rollout.masks.reshape(len(obs), -1)[batch])
                gradient, diagnostics = loss.loss_gradient(
                    outputs,
                    actions[batch],
                    log_probs[batch],
                    advantages[batch],
                    returns[batch],
                    is_real[batch],
                    settings,
                )
                gradients = self.net.backward(tape, gradient)
                if self.mirror:
                    self.mirror.tie(*gradients)
                if settings.equalizing:
                    self._follow_features(tape)
                self.optimizer.step(*gradients, muon_rate, adam_rate, settings.weight_decay)
                measured.append(diagnostics)
        means = dict(zip(loss.DIAGNOSTICS, np.mean(measured, axis=0).tolist(), strict=True))
        unexplained = (float(error_spread) / return_spread) ** 2 if return_spread else 1.0
        return means | {"explained_variance": 1 - unexplained}

    def _minibatches(
        self, rollout: Experience, samples: Array
    ) -> Iterator[tuple[Array, Memory | None]]:
        """Shuffled samples. A network with memory gets all the steps of shuffled envs."""
        count = max(round(len(samples) / self.settings.batch_size), 1)
        if not self.net.state_size:
            for batch in np.array_split(self.rng.permutation(samples), count):
                yield batch, None
            return
        places = np.arange(rollout.is_real.size).reshape(rollout.is_real.shape)
        playing, (state, starting) = np.flatnonzero(rollout.is_real.any(axis=0)), rollout.memory
        for envs in np.array_split(self.rng.permutation(playing), min(count, len(playing))):
            yield places[:, envs].ravel(), Memory(state[envs], starting.take(envs, axis=1))

    def _fit_inputs(self, obs: Array, samples: Array) -> None:
        """Show the optimizer what the first layer sees: often at first, and then more rarely."""
        first, updates = self.net.layers[0], self.optimizer.updates
        count = _FIT_GRIDS if len(first.inputs) == 1 else _FIT_IMAGES
        self.optimizer.fit_inputs(
            self._rows(0, obs[self.rng.choice(samples, count)]), self.settings.whitening
        )
        self._next_fit = min(2 * updates + 8, updates + _FIT_EVERY)

    def _follow_features(self, tape: list[Any]) -> None:
        """Show the optimizer some of what the later hidden layers have just seen."""
        for depth, (inputs, *_) in enumerate(tape[1:-1], 1):
            rows = self._rows(depth, inputs[::_FEATURE_STRIDE])
            self.optimizer.follow_features(depth, rows, self.settings.equalizing)

    def _rows(self, depth: int, inputs: Array) -> Array:
        rows = self.net.layers[depth].rows(inputs)
        return np.vstack([rows, self.mirror.image(rows, depth)]) if self.mirror else rows

    def _follow_returns(self, spread: float) -> None:
        """Keep the value's targets near 1 whatever the rewards, without changing its values."""
        wanted = max(spread, 0.1 * self.objective.worth if self.settings.caution else 1, _NO_SCALE)
        old = self.value_scale if self.optimizer.updates else wanted
        self.value_scale = max(old + 0.05 * (wanted - old), wanted / 4)
        self.net.weights[-1][:, -1] *= old / self.value_scale
        self.net.biases[-1][-1] *= old / self.value_scale
