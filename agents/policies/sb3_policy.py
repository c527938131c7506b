"""A Stable-Baselines3 model, run by torch."""

from typing import Any

import numpy as np
from gymnasium import spaces

from jb_agents.networks.needs import HOW_TO_ALLOW
from jb_agents.networks.sb3_model import SavedModel
from jb_agents.policies.policy import Policy, shaped
from jb_env.core.playing.batch import Batch
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError, UserError, require
from jb_env.util.random_state import kept_random_state


class SB3Policy(Policy):
    def __init__(self, batch: Batch, seed: int, saved: SavedModel) -> None:
        super().__init__(batch, seed)
        require("torch", "train")  # Its random state can be kept only once it is imported.
        with kept_random_state():  # Loading seeds them all, and makes new weights.
            self._model, view = saved.load(device="cpu"), batch.views[0]
        is_normalized = _trained_normalized(self._model)
        if is_normalized and not (_has_statistics(batch.env) or saved.needs.allows_mismatch):
            raise UserError(
                f"{saved.name} was trained under VecNormalize, whose statistics are not in the "
                f"file; evaluate it in VecNormalize.load(your_statistics, venv), or in "
                f"VecNormalize(venv, norm_obs=False) if only its rewards were normalized. "
                f"{HOW_TO_ALLOW}"
            )
        self._is_normalized = is_normalized
        self._is_masked = saved.algorithm == "MaskablePPO"
        try:
            blank = np.zeros(spaces.flatdim(view.space))
            self._model.predict(spaces.unflatten(view.space, blank), deterministic=True)
            fits = self._model.action_space.n == len(view.game.action_names)
        except (ValueError, AssertionError, IndexError, KeyError, AttributeError):
            fits = False
        if not fits:
            raise FormatError(
                f"{saved.name}: this model has other observations or actions than this env; "
                f"use the id and options that it was trained with"
            )

    @property
    def reads_env(self) -> bool:
        return self._is_masked or self._is_normalized

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        shape = self._batch_shape(obs)
        probabilities = None if deterministic else self.probabilities(obs)
        actions = self._greedy(obs).reshape(shape)
        if probabilities is not None:  # Our own generator draws them, so that `seed` fixes them.
            rolls = self._rng.random((*shape, 1)) * (totals := probabilities.cumsum(-1))[..., -1:]
            actions = (totals > rolls).argmax(-1)
        elif not deterministic:  # DQN explores as it did at the end of its training.
            explores = self._rng.random(shape) < self._model.exploration_rate
            actions = np.where(
                explores, self._rng.integers(self._model.action_space.n, size=shape), actions
            )
        return shaped(np.asarray(actions), shape)

    def _greedy(self, obs: Any) -> Array:
        return np.asarray(self._model.predict(obs, deterministic=True, **self._masks(obs))[0])

    def probabilities(self, obs: Any) -> Array | None:
        policy = self._model.policy
        if not hasattr(policy, "get_distribution"):  # DQN
            return None
        distribution = policy.get_distribution(policy.obs_to_tensor(obs)[0], **self._masks(obs))
        return _array(distribution.distribution.probs).reshape(*self._batch_shape(obs), -1)

    def values(self, obs: Any) -> Array | None:
        policy = self._model.policy
        if not hasattr(policy, "predict_values"):
            return None
        values = policy.predict_values(policy.obs_to_tensor(obs)[0])
        return _array(values).reshape(self._batch_shape(obs))

    def _masks(self, obs: Any) -> dict[str, Array]:
        if not self._is_masked:
            return {}
        self._require_own_batch(self._batch_shape(obs))
        return {"action_masks": self.batch.masks()}


class RecurrentSB3Policy(SB3Policy):
    """RecurrentPPO. Its critic may have a memory of its own, which `predict` would not carry."""

    def __init__(self, batch: Batch, seed: int, saved: SavedModel) -> None:
        import torch
        from sb3_contrib.common.recurrent.type_aliases import RNNStates

        super().__init__(batch, seed, saved)
        layers, _, units = self._model.policy.lstm_hidden_state_shape
        empty = (torch.zeros(layers, batch.size, units),) * 2
        self._memory = RNNStates(empty, empty)
        self._starting = np.zeros(batch.size, bool)  # until an action is chosen

    @property
    def reads_env(self) -> bool:
        return True

    def _greedy(self, obs: Any) -> Array:
        import torch

        inputs, starting = self._inputs(obs)
        with torch.no_grad():
            actions, _, _, self._memory = self._model.policy(inputs, self._memory, starting, True)
        self._starting[:] = False
        return _array(actions)

    def probabilities(self, obs: Any) -> Array:
        inputs, starting = self._inputs(obs)
        distribution, _ = self._model.policy.get_distribution(inputs, self._memory.pi, starting)
        return _array(distribution.distribution.probs).reshape(*self._batch_shape(obs), -1)

    def values(self, obs: Any) -> Array:
        inputs, starting = self._inputs(obs)
        values = self._model.policy.predict_values(inputs, self._memory.vf, starting)
        return _array(values).reshape(self._batch_shape(obs))

    def _inputs(self, obs: Any) -> tuple[Any, Any]:
        import torch

        self._require_own_batch(self._batch_shape(obs))
        self._starting |= self._new_episodes()
        return self._model.policy.obs_to_tensor(obs)[0], torch.tensor(self._starting).float()


def _trained_normalized(model: Any) -> bool:
    if model._last_original_obs is None or (last := model._last_obs) is None:
        return False
    if not hasattr(model, "replay_buffer"):
        return True
    # DQN always keeps an original, so only a last observation outside its bounds tells.
    parts = model.observation_space.items() if isinstance(last, dict) else []
    pairs = [(box, last[name]) for name, box in parts] or [(model.observation_space, last)]
    return not all(box.contains(each) for box, batch in pairs for each in batch)


def _has_statistics(env: Any) -> bool:
    """Whether an env is under a VecNormalize that has seen observations, or leaves them alone."""
    from stable_baselines3.common.vec_env import unwrap_vec_normalize

    if not (wrapper := unwrap_vec_normalize(env)) or not wrapper.norm_obs:
        return wrapper is not None
    found = wrapper.obs_rms
    return all(each.count >= 1 for each in (found.values() if isinstance(found, dict) else [found]))


def _array(tensor: Any) -> Array:
    return np.asarray(tensor.detach().numpy())
