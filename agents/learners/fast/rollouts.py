"""Playing a rollout in every env, with a copy of the network that no update disturbs."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from jb_agents.learners.fast import loss
from jb_agents.learners.fast.magnifier import Magnifier
from jb_agents.learners.fast.objective import Objective
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.networks.inputs import as_array, flat_or_pixel_shape, sees_pixels
from jb_agents.networks.layers.layer import Memory
from jb_agents.networks.model import Model
from jb_env.core.view import view_of
from jb_env.kernels.types import Array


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
    is_lost: Array  # in that very step
    infos: list[dict[str, Any]]
    least_scale: float  # of the values, however alike the returns are


class Collector:
    def __init__(self, envs: Any, settings: FastSettings, net: Model) -> None:
        self.envs, self.settings, self._net = envs, settings, copy.deepcopy(net)
        view = view_of(envs)
        is_practice = view.game.name == "jumpyball" and bool(view.options["practice"])
        self.objective = Objective(
            envs.num_envs, settings.gamma, settings.caution, is_practice=is_practice
        )
        self.magnifier, self._has_masks = Magnifier(view, settings.magnified), view.has_masks
        shape = settings.n_steps + 1, envs.num_envs, *flat_or_pixel_shape(view)
        kind = np.uint8 if sees_pixels(view) else np.float32
        # With `overlap`, an update reads one of these while the next rollout fills the other.
        self._buffers = [np.empty(shape, kind) for _ in range(1 + settings.overlap)]
        self._parts = view.game.parts

    def reset(self, rng: np.random.Generator) -> None:
        count, self._rng = self.envs.num_envs, np.random.default_rng(rng.integers(2**62))
        seen, self._info = self.envs.reset(seed=int(rng.integers(2**62)))
        self._see(seen, self._buffers[0][-1])
        self._was_done, self._starting = np.zeros(count, bool), np.ones(count, bool)
        self._state = self._net.empty_state(count)

    def follow(self, net: Model, value_scale: float) -> None:
        """Play with these weights from now on."""
        self._net.copy_from(net)
        self._value_scale = value_scale

    def _see(self, seen: Any, obs: Array) -> None:
        obs[:] = as_array(seen, self._parts, len(obs))
        self.magnifier.apply(obs)

    def collect(self, steps: int, greedy: int = 0) -> Experience:
        """Play so many steps in every env. The first `greedy` take the most probable action."""
        net, shape, infos = self._net, (steps, self.envs.num_envs), [self._info]
        self._buffers.reverse()
        obs = self._buffers[0][-steps - 1 :]
        actions = np.empty(shape, int)
        terminated, done = np.empty(shape, bool), np.empty(shape, bool)
        is_real, starting = np.empty(shape, bool), np.empty(shape, bool)
        log_probs, rewards = np.empty(shape, np.float32), np.empty(shape, np.float32)
        values = np.empty((steps + 1, shape[1]), np.float32)
        masks = np.empty((*shape, net.actions), bool) if self._has_masks else None
        obs[0], first_state = self._buffers[-1][-1], self._state.copy()
        for step in range(steps):
            is_real[step], starting[step] = ~self._was_done, self._starting
            outputs = net(obs[step], Memory(self._state, self._starting[None]))
            if masks is not None:
                masks[step] = self._info["action_mask"][:, : net.actions]
                loss.forbid(outputs[:-1], masks[step])
            actions[step], log_probs[step] = loss.sample(outputs[:-1], self._rng, greedy)
            values[step] = outputs[-1]
            seen, rewards[step], terminated[step], truncated, self._info = self.envs.step(
                actions[step]
            )
            self._see(seen, obs[step + 1])
            done[step] = terminated[step] | truncated
            infos.append(self._info)
            # The step after an episode's last one returns the next episode's first observation.
            self._starting, self._was_done = self._was_done, done[step]
        gamma, gae_lambda = self.settings.gamma, self.settings.gae_lambda
        # The next rollout begins with this observation, so the memory must not take it in yet.
        memory = Memory(self._state.copy(), self._starting[None])
        values[-1] = net(obs[-1], memory)[-1] if gamma else 0
        values *= self._value_scale
        is_lost = terminated & ~np.array([info["is_success"] for info in infos[1:]])
        if self.settings.caution:
            terminated |= self.objective.apply(rewards, terminated, done, infos)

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
            is_lost=is_lost,
            infos=infos[1:],
            least_scale=0.1 * self.objective.worth if self.settings.caution else 1,
        )
