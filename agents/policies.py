"""Policies: callables from one observation, or a batch, to actions."""

import os
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from jb_agents.network import Network, load_network
from jb_agents.run import MODEL_FILE, POLICY_FILE, Run
from jb_agents.saved_model import SavedModel, read_model
from jb_env.core.batch import Batch
from jb_env.core.errors import FormatError, UserError, brief
from jb_env.core.files import PathLike
from jb_env.core.jit import Array
from jb_env.core.registry import ENTRIES

WEIGHTS = Path(__file__).parent / "weights"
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
    if agent in ("random", "expert"):
        return str(agent)
    path = _shipped_weights(_batches(env)[0]) if agent == "ppo" else Path(agent)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on names that are too long)
        Run.open(path)
        path /= POLICY_FILE if (path / POLICY_FILE).exists() else MODEL_FILE
    if path.suffix.lower() == ".npz":
        return load_network(path)
    if path.suffix.lower() == ".zip":
        return read_model(path)
    raise UserError(
        f'unknown agent {brief(str(agent))}; give "ppo", "expert", "random", a run folder, '
        f"or a .npz or SB3 .zip file"
    )


def bind(agent: Agent, env: Any, seed: int) -> "Policy":
    if isinstance(agent, Network):
        return _NetworkPolicy(env, seed, agent)
    if isinstance(agent, SavedModel):
        return _SB3Policy(env, seed, agent)
    return _ExpertPolicy(env, seed) if agent == "expert" else _RandomPolicy(env, seed)


def _shipped_weights(batch: Batch) -> Path:
    """The id's own policy, or on a user's level the game's generalist if it has one."""
    entry = batch.entry
    if batch.source.levels != Batch(entry.env_id, {}).source.levels:
        same_game = (each for each in ENTRIES.values() if each.game_path == entry.game_path)
        entry = next((each for each in same_game if each.generated), entry)
    return WEIGHTS / f"{entry.env_id}.npz"


def _batches(env: Any) -> list[Batch]:
    """The batches inside an env: one, or one per env in SyncVectorEnv and DummyVecEnv."""
    inner = getattr(env, "unwrapped", None)
    if hasattr(inner, "envs"):
        return [batch for each in inner.envs for batch in _batches(each)]  # type: ignore[union-attr]
    batch = getattr(inner, "_batch", None)
    if not isinstance(batch, Batch):
        raise UserError(f"an agent needs a jb_env env in this process, not {brief(env)}")
    return [batch]


class Policy(ABC):
    def __init__(self, env: Any, seed: int) -> None:
        self._batches = _batches(env)
        self._game = self._batches[0].game
        self._space = self._batches[0].observer.space
        self._rng = np.random.default_rng(seed)

    @abstractmethod
    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        """An int for one observation, or an array for a batch."""

    def _batch_shape(self, obs: Any) -> tuple[int, ...]:
        space = self._space
        if isinstance(space, spaces.Dict):
            name, space = next(iter(space.items()))
            obs = obs[name]
        return tuple(np.shape(obs)[: np.ndim(obs) - len(space.shape or ())])

    def _masks(self) -> Array:
        return np.concatenate([batch.masks() for batch in self._batches])


def _shaped(actions: Array, shape: tuple[int, ...]) -> Any:
    return actions.reshape(shape) if shape else int(actions.item())


class _RandomPolicy(Policy):
    """Uniform over the actions that are allowed."""

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        shape, batch = self._batch_shape(obs), self._batches[0]
        if not batch.has_masks:
            return _shaped(self._rng.integers(batch.num_actions, size=shape or 1), shape)
        masks = self._masks()
        return _shaped((masks + self._rng.random(masks.shape)).argmax(axis=1), shape)


class _ExpertPolicy(Policy):
    """Reads the present state of its env, and ignores `obs`."""

    def __init__(self, env: Any, seed: int) -> None:
        super().__init__(env, seed)
        self._experts = [batch.game.expert() for batch in self._batches]
        self._is_single = not hasattr(env.unwrapped, "num_envs")

    def __call__(self, obs: Any = None, deterministic: bool = True) -> Any:
        actions = []
        for batch, expert in zip(self._batches, self._experts, strict=True):
            batch.require_started()
            actions.append(
                expert(batch.states, batch.source.bank, batch.level_rows(), batch.configs)
            )
        return _shaped(np.concatenate(actions), () if self._is_single else (-1,))


class _NetworkPolicy(Policy):
    def __init__(self, env: Any, seed: int, network: Network) -> None:
        super().__init__(env, seed)
        network.check_fits(self._game)
        if self._batches[0].options["obs_type"] == "pixels":
            raise UserError('this policy observes the grid; leave out obs_type="pixels"')
        self._network = network

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        shape = self._batch_shape(obs)
        parts = [obs[part.name] for part in self._game.parts] if isinstance(obs, dict) else [obs]
        rows = [np.asarray(part, np.float32).reshape(int(np.prod(shape)), -1) for part in parts]
        logits = self._network.logits(np.hstack(rows), self._game)
        if not deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return _shaped(logits.argmax(axis=1), shape)


class _SB3Policy(Policy):
    def __init__(self, env: Any, seed: int, saved: SavedModel) -> None:
        super().__init__(env, seed)
        self._model = saved.load(device="cpu")
        self._is_masked = type(self._model).__name__ == "MaskablePPO"
        try:
            sample = np.zeros_like(spaces.flatten(self._space, self._space.sample()))
            self._model.predict(spaces.unflatten(self._space, sample))
            fits = self._model.action_space.n == self._batches[0].num_actions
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
