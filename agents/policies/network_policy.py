"""A trained network of plain arrays, run by NumPy."""

import math
from typing import Any

import numpy as np

from jb_agents.networks.network import Network
from jb_agents.policies.policy import Policy, shaped
from jb_env.core.batch import Batch
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError


class NetworkPolicy(Policy):
    def __init__(self, batch: Batch, seed: int, network: Network) -> None:
        super().__init__(batch, seed)
        view = batch.views[0]
        network.check_fits(view.game)
        if view.options["obs_type"] == "pixels":
            raise UserError('this policy observes the grid; leave out obs_type="pixels"')
        self._network, self._game = network, view.game
        # A board network reads from its observation which actions are allowed.
        self._needs_masks = view.has_masks and network.kind != "board"

    @property
    def reads_env(self) -> bool:
        return self._needs_masks

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        logits = self._logits(obs)
        if not deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return shaped(logits.argmax(axis=1), self._batch_shape(obs))

    def probabilities(self, obs: Any) -> Array:
        # An ended board may allow no action at all.
        logits = np.nan_to_num(self._logits(obs).astype(np.float64))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True)).reshape(
            *self._batch_shape(obs), -1
        )

    def values(self, obs: Any) -> Array | None:
        values = self._network.values(self._rows(obs))
        return None if values is None else values.reshape(self._batch_shape(obs))

    def _logits(self, obs: Any) -> Array:
        logits = self._network.logits(self._rows(obs), self._game)
        if not self._needs_masks:
            return logits
        self._require_own_batch(self._batch_shape(obs))
        return np.where(self.batch.masks(), logits, -np.inf)

    def _rows(self, obs: Any) -> Array:
        count = math.prod(self._batch_shape(obs))
        if not isinstance(obs, dict):
            return np.asarray(obs, np.float32).reshape(count, -1)
        parts = (np.asarray(obs[part.name], np.float32) for part in self._game.parts)
        return np.hstack([part.reshape(count, -1) for part in parts])
