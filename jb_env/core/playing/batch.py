"""One interface to every kind of env that agents play in: single, vector, SB3, or a bare engine."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from jb_env.core.engine import Engine
from jb_env.core.view import EnvView, views_of
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, brief

ResetOptions: TypeAlias = Sequence[Mapping[str, Any]]  # one for each env


class Step(NamedTuple):
    """The result of one step. The rewards and the flags have an entry for each env."""

    obs: Any  # as the env gives it, so a single env's has no batch axis
    rewards: Array
    terminated: Array
    truncated: Array
    info_of: Callable[[int], Mapping[str, Any]]  # If an episode has ended, this is its last info.


class Batch(ABC):
    """Envs that step together. Those in other processes have no `views`."""

    is_single = False

    def __init__(self, env: Any, size: int) -> None:
        self.env, self.size = env, size
        self.views: list[EnvView] = []
        with contextlib.suppress(UserError):
            self.views = views_of(env)
        # What is known of envs in other processes, from what their steps return.
        self._episode_numbers = np.zeros(size, np.int64)
        self._masks: Array | None = None

    @property
    def single_spaces(self) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
        """One env's observation space and action space, as any wrappers have left them."""
        return self.env.observation_space, self.env.action_space

    @property
    def step_limit(self) -> int | None:
        """The `max_episode_steps` at which the engine, or Gymnasium's wrapper, truncates."""
        if self.views and (limit := self.views[0].config["max_steps"]):
            return int(limit)
        inner = getattr(self.env, "unwrapped", None)
        has_own_envs = hasattr(inner, "envs") or not (self.views or self.is_single)
        spec = (
            inner.get_attr("spec")[0] if inner and has_own_envs else getattr(self.env, "spec", None)
        )
        return spec.max_episode_steps if spec else None

    @abstractmethod
    def reset(self, seed: int, options: ResetOptions) -> tuple[Any, Any]:
        """Start env i from the seed `seed` + i. Returns the observations and the env's own info."""

    @abstractmethod
    def step(self, actions: Any, playing: Array) -> Step:
        """Step all envs, or at least those that are `playing`."""

    def episode_numbers(self) -> Array:
        """For each env, a number that changes whenever an episode starts."""
        if self.views:
            return np.concatenate([view.episode_numbers() for view in self.views])
        return self._episode_numbers.copy()

    def masks(self) -> Array:
        """Which actions each env allows now."""
        if self.views:
            return np.concatenate([view.masks() for view in self.views])
        actions: Any = self.single_spaces[1]
        return np.ones((self.size, actions.n), bool) if self._masks is None else self._masks


class _Single(Batch):
    is_single = True

    def reset(self, seed: int, options: ResetOptions) -> tuple[Any, Any]:
        obs, info = self.env.reset(seed=seed, options=dict(options[0]) or None)
        self._episode_numbers += 1
        return obs, info

    def step(self, actions: Any, playing: Array) -> Step:
        obs, *numbers, info = self.env.step(actions)
        reward, terminated, truncated = (np.array([number]) for number in numbers)
        return Step(obs, reward, terminated, truncated, lambda _: info)


class _Vector(Batch):
    @property
    def single_spaces(self) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
        return self.env.single_observation_space, self.env.single_action_space

    def reset(self, seed: int, options: ResetOptions) -> tuple[Any, Any]:
        env, names = self.env, {name for each in options for name in each}
        if not names or not hasattr(env.unwrapped, "env_fns"):
            lists = {name: [each.get(name) for each in options] for name in names}
            obs, info = env.reset(seed=seed, options=lists or None)
        else:  # Gymnasium's own vector envs give all their envs the same options.
            obs, info = env.reset(seed=seed)
            for index, each in enumerate(options):
                chosen = np.arange(self.size) == index
                obs, info = env.reset(seed=seed, options={**each, "reset_mask": chosen})
        self._ended = np.zeros(self.size, bool)
        self._episode_numbers += 1
        self._masks = info.get("action_mask")
        return obs, info

    def step(self, actions: Any, playing: Array) -> Step:
        obs, rewards, terminated, truncated, info = self.env.step(actions)
        mode = self.env.metadata["autoreset_mode"]
        had_ended, self._ended = self._ended, terminated | truncated
        self._episode_numbers += had_ended if mode is AutoresetMode.NEXT_STEP else self._ended
        self._masks = info.get("action_mask")
        if mode is AutoresetMode.DISABLED and self._ended.any():
            obs, firsts = self.env.reset(options={"reset_mask": self._ended.copy()})
            if self._masks is not None:
                self._masks = np.where(self._ended[:, None], firsts["action_mask"], self._masks)
        last, ended = info.get("final_info", info), self._ended
        return Step(
            obs, rewards, terminated, truncated, lambda n: _entry(last if ended[n] else info, n)
        )


def _entry(infos: Mapping[str, Any], env: int) -> dict[str, Any]:
    """One env's info, from a vector env's dict of arrays."""
    return {k: _entry(v, env) if isinstance(v, dict) else v[env] for k, v in infos.items()}


class _SB3(Batch):
    def reset(self, seed: int, options: ResetOptions) -> tuple[Any, Any]:
        self.env.seed(seed)
        self.env.set_options(list(map(dict, options)))
        obs, infos = self.env.reset(), self.env.unwrapped.reset_infos
        self._episode_numbers += 1
        self._note_masks(infos)
        return obs, infos

    def step(self, actions: Any, playing: Array) -> Step:
        obs, rewards, dones, infos = self.env.step(actions)
        self._episode_numbers += dones
        firsts = self.env.unwrapped.reset_infos
        self._note_masks([firsts[env] if done else infos[env] for env, done in enumerate(dones)])
        truncated = np.array([info.get("TimeLimit.truncated", False) for info in infos], bool)
        return Step(obs, rewards, dones & ~truncated, truncated, infos.__getitem__)

    def _note_masks(self, infos: Sequence[Mapping[str, Any]]) -> None:
        if not self.views and "action_mask" in infos[0]:
            self._masks = np.array([info["action_mask"] for info in infos])


class EngineBatch(Batch):
    """An engine alone, which steps only the envs that are playing and starts no new episodes."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine, engine.size)
        self.views, self._engine = [EnvView(engine)], engine

    @classmethod
    def inside(cls, envs: Any) -> "EngineBatch":
        """The engine of one of our vector envs."""
        return cls(envs.unwrapped._engine)

    def reset(self, seed: int, options: ResetOptions) -> tuple[Any, Any]:
        engine = self._engine
        self._rows = engine.reset(engine.all_envs, range(seed, seed + self.size), options)
        return engine.observer.present(self._rows), {}

    def step(self, actions: Any, playing: Array) -> Step:
        engine, results = self._engine, self._engine.results
        engine.take_actions(actions)
        engine.advance(engine.all_envs[playing], self._rows)
        return Step(
            engine.observer.present(self._rows),
            results["reward"],
            results["terminated"],
            results["truncated"],
            lambda env: {key: results[key][env] for key in engine.info_keys},
        )

    def copy(self, sources: Array, targets: Array) -> Any:
        """Give each target env the episode that its source has now. Returns all observations."""
        self._engine.copy(sources, targets)
        self._rows[targets] = self._rows[sources]
        return self._engine.observer.present(self._rows)


def batch_of(env: Any) -> Batch:
    if isinstance(env, Batch):
        return env
    if isinstance(env, gymnasium.Env):
        return _Single(env, 1)
    if isinstance(env, gymnasium.vector.VectorEnv):
        return _Vector(env, env.num_envs)
    if hasattr(env, "step_async"):
        return _SB3(env, env.num_envs)
    raise UserError(f"this needs a single, vector or SB3 env of jb_env, not {brief(env)}")
