"""The two policies that need no training: random play, and the game's expert."""

from typing import Any

import numpy as np

from jb_agents.policies.policy import Policy, shaped
from jb_env.core.playing.batch import Batch
from jb_env.kernels.types import Array


class RandomPolicy(Policy):
    """Uniform over the actions that are allowed."""

    @property
    def reads_env(self) -> bool:
        return self.batch.views[0].has_masks

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        shape, view = self._batch_shape(obs), self.batch.views[0]
        if not view.has_masks:
            return shaped(self._rng.integers(len(view.game.action_names), size=shape or 1), shape)
        self._require_own_batch(shape)
        masks = self.batch.masks()
        return shaped((masks + self._rng.random(masks.shape)).argmax(axis=1), shape)

    def probabilities(self, obs: Any) -> Array:
        shape, view = self._batch_shape(obs), self.batch.views[0]
        count = len(view.game.action_names)
        allowed = self.batch.masks() if view.has_masks else np.ones((*shape, count))
        return np.asarray(allowed / allowed.sum(-1, keepdims=True)).reshape(*shape, count)


class ExpertPolicy(Policy):
    """Reads the present state of its env, and ignores `obs`."""

    def __init__(self, batch: Batch, seed: int) -> None:
        super().__init__(batch, seed)
        self._experts = [view.expert() for view in batch.views]

    def __call__(self, obs: Any = None, deterministic: bool = True) -> Any:
        self._require_live_env()
        actions = [expert() for expert in self._experts]
        return shaped(np.concatenate(actions), () if self.batch.is_single else (-1,))
