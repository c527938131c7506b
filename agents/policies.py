"""Policies: callables from one observation, or a batch, to actions."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import iterate

from jb_agents.networks.network import Network, load_network
from jb_agents.networks.sb3_model import SavedModel, read_model
from jb_agents.training.run import Run
from jb_env.core.settings import check_settings
from jb_env.core.view import EnvView, view_of, views_of
from jb_env.gamekit.registry import ENTRIES
from jb_env.kernels.jit import Array
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.files import PathLike

WEIGHTS = Path(__file__).parent / "weights"
_BUILT_IN = ("ppo", "expert", "random")
# An agent that is bound to no env and needs no file, so it can travel to another machine.
Agent: TypeAlias = str | Network | SavedModel


def load(agent: PathLike, env: Any, seed: int = 0) -> "Policy":
    """A policy for a single, vector or SB3 env.

    `agent` is "ppo" (the shipped policy), "expert", "random", or the path of a run folder, of a
    policy's .npz or of an SB3 .zip. Loading a .zip runs the code in it. `seed` fixes the choices
    of "random" and of `deterministic=False`.
    """
    return bind(read_agent(agent, env), env, seed)


def read_agent(agent: PathLike, env: Any) -> Agent:
    if not isinstance(agent, str | os.PathLike):
        raise _unknown(agent)
    if agent == "ppo":
        return load_network(_shipped_weights(view_of(env)))
    if agent in _BUILT_IN:
        return str(agent)
    path = run.agent_file() if (run := _run_of(agent)) else Path(agent)
    if path.suffix.lower() == ".npz":
        return load_network(path)
    if path.suffix.lower() == ".zip":
        return read_model(path)
    raise _unknown(str(agent))


def _run_of(agent: object) -> Run | None:
    if not isinstance(agent, str | os.PathLike) or agent in _BUILT_IN:
        return None
    # Path.is_dir raises on names that are too long.
    return Run.open(agent) if os.path.isdir(agent) else None  # noqa: PTH112


def _unknown(agent: object) -> UserError:
    return UserError(
        f'unknown agent {brief(agent)}; give "ppo", "expert", "random", a run folder, '
        f"or a .npz or SB3 .zip file"
    )


def bind(agent: Agent, env: Any, seed: int) -> "Policy":
    policy: Policy
    if isinstance(agent, Network):
        policy = _NetworkPolicy(env, seed, agent)
    elif isinstance(agent, SavedModel):
        policy = _SB3Policy(env, seed, agent)
    else:
        policy = _ExpertPolicy(env, seed) if agent == "expert" else _RandomPolicy(env, seed)
    policy.agent = agent
    return policy


def trained_options(agent: object, names: Collection[str]) -> dict[str, Any]:
    """Those of these env options that an agent trained with, if it is a run folder."""
    options = run.options if (run := _run_of(agent)) else {}
    return {name: value for name, value in options.items() if name in names}


def bind_any(agent: PathLike | Callable[[Any], Any], envs: Any) -> Callable[[Any], Any]:
    """A policy for a vector env, from what `load` takes or gives, or from a user's callable."""
    if isinstance(agent, Policy):
        return bind(agent.agent, envs, 0)
    return on_batches(agent, envs) if callable(agent) else load(agent, envs)


def on_batches(function: Callable[[Any], Any], envs: Any) -> Callable[[Any], Any]:
    """A user's function, checked. If it gives a batch one action, it is asked for each env."""
    takes_batches = True

    def policy(obs: Any) -> Any:
        nonlocal takes_batches
        if takes_batches:
            actions = function(obs)
            takes_batches = isinstance(actions, list | tuple) or np.ndim(actions) > 0
        if not takes_batches:
            actions = [function(each) for each in iterate(envs.observation_space, obs)]
        if len(actions) != envs.num_envs or np.ndim(actions[0]):
            raise UserError(
                f"an agent must give an action for each of {envs.num_envs} observations, "
                f"not {brief(actions)}"
            )
        return actions

    return policy


def _shipped_weights(view: EnvView) -> Path:
    """The id's own policy, or on a user's level the game's generalist if it has one."""
    entry = view.entry
    if not entry.generated and view.pool != check_settings(entry.env_id, {}).game.levels:
        same_game = (each for each in ENTRIES.values() if each.game_path == entry.game_path)
        entry = next((each for each in same_game if each.generated), entry)
    return WEIGHTS / f"{entry.env_id}.npz"


class Policy(ABC):
    agent: Agent  # to bind to another env

    def __init__(self, env: Any, seed: int) -> None:
        self._views = views_of(env)
        self._game = self._views[0].game
        self._space = self._views[0].space
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        """An int for one observation, or an array for a batch."""

    def probabilities(self, obs: Any) -> Array | None:
        """Each action's chance under `deterministic=False`; None if the policy has none."""
        return None

    def values(self, obs: Any) -> Array | None:
        """The discounted return that the policy expects; None if it has no value head."""
        return None

    def _batch_shape(self, obs: Any) -> tuple[int, ...]:
        space = self._space
        if isinstance(space, spaces.Dict):
            name, space = next(iter(space.items()))
            obs = obs[name]
        return tuple(np.shape(obs)[: np.ndim(obs) - len(space.shape or ())])

    def _masks(self) -> Array:
        return np.concatenate([view.masks() for view in self._views])


def _shaped(actions: Array, shape: tuple[int, ...]) -> Any:
    return actions.reshape(shape) if shape else int(actions.item())


class _RandomPolicy(Policy):
    """Uniform over the actions that are allowed."""

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        shape, view = self._batch_shape(obs), self._views[0]
        if not view.has_masks:
            return _shaped(self._rng.integers(len(self._game.action_names), size=shape or 1), shape)
        masks = self._masks()
        return _shaped((masks + self._rng.random(masks.shape)).argmax(axis=1), shape)

    def probabilities(self, obs: Any) -> Array:
        shape, count = self._batch_shape(obs), len(self._game.action_names)
        allowed = self._masks() if self._views[0].has_masks else np.ones((*shape, count))
        return np.asarray(allowed / allowed.sum(-1, keepdims=True)).reshape(*shape, count)


class _ExpertPolicy(Policy):
    """Reads the present state of its env, and ignores `obs`."""

    def __init__(self, env: Any, seed: int) -> None:
        super().__init__(env, seed)
        self._experts = [view.expert() for view in self._views]
        self._is_single = not hasattr(env.unwrapped, "num_envs")

    def __call__(self, obs: Any = None, deterministic: bool = True) -> Any:
        actions = [expert() for expert in self._experts]
        return _shaped(np.concatenate(actions), () if self._is_single else (-1,))


class _NetworkPolicy(Policy):
    def __init__(self, env: Any, seed: int, network: Network) -> None:
        super().__init__(env, seed)
        network.check_fits(self._game)
        if self._views[0].options["obs_type"] == "pixels":
            raise UserError('this policy observes the grid; leave out obs_type="pixels"')
        self._network = network

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        logits = self._network.logits(self._rows(obs), self._game)
        if not deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return _shaped(logits.argmax(axis=1), self._batch_shape(obs))

    def probabilities(self, obs: Any) -> Array:
        logits = self._network.logits(self._rows(obs), self._game).astype(np.float64)
        logits = np.nan_to_num(logits)  # An ended board may allow no action at all.
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True)).reshape(
            *self._batch_shape(obs), -1
        )

    def values(self, obs: Any) -> Array | None:
        values = self._network.values(self._rows(obs))
        return None if values is None else values.reshape(self._batch_shape(obs))

    def _rows(self, obs: Any) -> Array:
        count = math.prod(self._batch_shape(obs))
        parts = [obs[part.name] for part in self._game.parts] if isinstance(obs, dict) else [obs]
        return np.hstack([np.asarray(part, np.float32).reshape(count, -1) for part in parts])


class _SB3Policy(Policy):
    def __init__(self, env: Any, seed: int, saved: SavedModel) -> None:
        super().__init__(env, seed)
        self._model = saved.load(device="cpu")
        self._is_masked = type(self._model).__name__ == "MaskablePPO"
        try:
            sample = np.zeros_like(spaces.flatten(self._space, self._space.sample()))
            self._model.predict(spaces.unflatten(self._space, sample))
            fits = self._model.action_space.n == len(self._game.action_names)
        except (ValueError, AssertionError, IndexError, KeyError, AttributeError):
            fits = False
        if not fits:
            raise FormatError(
                f"{saved.name}: this model has other observations or actions than this env; "
                f"use the id and options that it was trained with"
            )

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        masks = {"action_masks": self._masks()} if self._is_masked else {}
        actions, _ = self._model.predict(obs, deterministic=deterministic, **masks)
        return _shaped(actions, self._batch_shape(obs))

    def probabilities(self, obs: Any) -> Array | None:
        policy = self._model.policy
        if not hasattr(policy, "get_distribution"):  # DQN
            return None
        masks = {"action_masks": self._masks()} if self._is_masked else {}
        chances = policy.get_distribution(policy.obs_to_tensor(obs)[0], **masks).distribution.probs
        return np.asarray(chances.detach().numpy()).reshape(*self._batch_shape(obs), -1)

    def values(self, obs: Any) -> Array | None:
        policy = self._model.policy
        if not hasattr(policy, "predict_values"):
            return None
        values = policy.predict_values(policy.obs_to_tensor(obs)[0])
        return np.asarray(values.detach().numpy()).reshape(self._batch_shape(obs))
