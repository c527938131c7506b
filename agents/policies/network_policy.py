"""A trained network of plain arrays, run by NumPy."""

import math
from typing import Any

import numpy as np

from jb_agents.networks.inputs import as_array, flat_or_pixel_shape, sees_pixels
from jb_agents.networks.layers.layer import Memory
from jb_agents.networks.network import MISFIT, Network
from jb_agents.policies.policy import Policy, shaped
from jb_env.core.playing.batch import Batch
from jb_env.kernels.types import Array
from jb_env.util.errors import FormatError, UserError


class NetworkPolicy(Policy):
    is_network = True

    def __init__(self, batch: Batch, seed: int, network: Network) -> None:
        super().__init__(batch, seed)
        view = batch.views[0]
        self._network, self._game, self._shape = network, view.game, flat_or_pixel_shape(view)
        self._dtype = np.uint8 if sees_pixels(view) else np.float32
        self._model = model = None if network.kind == "board" else network.model_for(view)
        self._scores_cells = network.scores_cells
        if self._scores_cells and view.game.name != "minesweeper":
            raise FormatError(MISFIT)
        actions = math.prod(view.game.parts[0].shape[1:]) if self._scores_cells else None
        if model and model.actions != (actions or len(view.game.action_names)):
            raise FormatError(MISFIT)
        self._needs_masks = view.has_masks and not self._scores_cells
        self._memory = None
        if model and model.state_size:
            self._memory = Memory(model.empty_state(batch.size), np.zeros((1, batch.size), bool))

    @property
    def reads_env(self) -> bool:
        return self._needs_masks or self._memory is not None

    def __call__(self, obs: Any, deterministic: bool = True) -> Any:
        logits = self._run(obs, advance=True)[0]
        if not deterministic:
            logits = logits + self._rng.gumbel(size=logits.shape)
        return shaped(logits.argmax(axis=1), self._batch_shape(obs))

    def continue_from(self, other: "NetworkPolicy") -> None:
        """Take over the memory of an earlier network of the same run, in the same envs."""
        self._memory, self._seen_episodes = other._memory, other._seen_episodes

    def probabilities(self, obs: Any) -> Array:
        # An ended board may allow no action at all.
        logits = np.nan_to_num(self._run(obs)[0].astype(np.float64))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True)).reshape(
            *self._batch_shape(obs), -1
        )

    def values(self, obs: Any) -> Array | None:
        values = self._run(obs)[1] if self._network.has_values else None
        return None if values is None else values.reshape(self._batch_shape(obs))

    def _run(self, obs: Any, *, advance: bool = False) -> tuple[Array, Array | None]:
        """The (batch, actions) logits, which are -inf where forbidden, and the values."""
        samples, actions = self._samples(obs), len(self._game.action_names)
        if self.reads_env:
            self._require_own_batch(self._batch_shape(obs))
        if self._model is None:
            from jb_agents.networks.board import board_logits

            return board_logits(self._network.arrays, samples, self._game.parts, actions), None
        outputs = self._model(samples, self._present_memory(advance=advance))
        logits = outputs[:-1].T
        if self._scores_cells:
            from jb_agents.networks.board import action_logits

            logits = action_logits(logits, samples, actions)
        elif self._needs_masks:
            logits = np.where(self.batch.masks(), logits, -np.inf)
        return logits, outputs[-1]

    def _present_memory(self, *, advance: bool) -> Memory | None:
        """The memory itself if it is to advance, and otherwise a copy."""
        if self._memory is None:
            return None
        state, starting = self._memory
        state[self._new_episodes()] = 0
        return Memory(state if advance else state.copy(), starting)

    def _samples(self, obs: Any) -> Array:
        count = math.prod(self._batch_shape(obs))
        # A wrapper may have scaled the pixels or moved their channels, and a cast would hide that.
        obs = np.asarray(as_array(obs, self._game.parts, count))
        is_altered = self._dtype == np.uint8 and obs.dtype != np.uint8
        if is_altered or obs.shape[-len(self._shape) :] != self._shape:
            raise UserError(
                f"this policy takes observations of shape {self._shape} and type "
                f"{np.dtype(self._dtype)}, not {obs.shape} and {obs.dtype}; pass them as the env "
                f"gives them"
            )
        return np.asarray(obs, self._dtype).reshape(count, *self._shape)
