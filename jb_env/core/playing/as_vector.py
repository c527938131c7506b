"""A single or SB3 env in the form of a Gymnasium vector env, for an agent class to look at."""

from typing import Any

import gymnasium
from gymnasium.vector.utils import batch_space

from jb_env.core.mixins import VectorMixin
from jb_env.core.playing.batch import Batch


class _AsVector(VectorMixin, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """It has the spaces, the size, the states and the masks. Only the env itself steps."""

    def __init__(self, batch: Batch) -> None:
        self.num_envs, inner = batch.size, batch.env.unwrapped
        self.single_observation_space, self.single_action_space = batch.single_spaces
        self.observation_space = batch_space(self.single_observation_space, batch.size)
        self.action_space = batch_space(self.single_action_space, batch.size)
        self.spec = getattr(inner, "spec", None)
        if hasattr(inner, "envs"):
            self.envs = inner.envs
        elif batch.views:
            self._engine, self._view, self._renderer = inner._engine, inner._view, inner._renderer


def as_vector(batch: Batch) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    return batch.env if isinstance(batch.env, gymnasium.vector.VectorEnv) else _AsVector(batch)
