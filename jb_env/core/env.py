"""The Gymnasium Env: a batch of one."""

from typing import Any

import gymnasium
import numpy as np

from jb_env.core import snapshot as snapshots
from jb_env.core.batch import Batch, Step, check_seed
from jb_env.core.jit import Array, Record
from jb_env.core.registry import RENDER_MODES
from jb_env.core.render import Renderer


class Env(gymnasium.Env[Any, Any]):
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 15}

    def __init__(self, env_id: str, **options: Any) -> None:
        self._batch = batch = Batch(env_id, options)
        self._renderer = Renderer(batch)
        self.render_mode = self._renderer.mode
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": batch.steps_per_second}
        self.observation_space = batch.observer.space
        self.action_space = gymnasium.spaces.Discrete(batch.num_actions)
        # Results leave as Python values, so one env can use the same arrays at every step.
        self._action = np.zeros(1, np.int64)
        self._step = batch.new_step()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seed = None if seed is None else check_seed(seed)
        batch = self._batch
        step = batch.reset(batch.everyone, [seed], [options] if options else ())
        super().reset(seed=seed)
        self._renderer.show()
        return batch.observer.present(step.rows[0]), self._info(step)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        batch, step, actions = self._batch, self._step, self._action
        batch.require_started()
        if type(action) in (int, np.int64) and 0 <= action < batch.num_actions:
            actions[0] = action
        else:
            actions = batch.check_actions(np.ravel(action))
        if self.render_mode == "human":
            self._renderer.show_coming_ticks(actions)
        batch.advance(batch.everyone, actions, step)
        if self.render_mode == "human":
            self._renderer.show()
        return (
            batch.observer.present(batch.observe()[0]),
            step.rewards.item(),
            step.terminated.item(),
            step.truncated.item(),
            self._info(step),
        )

    def _info(self, step: Step) -> dict[str, Any]:
        batch = self._batch
        info = dict(zip(batch.info_keys, step.infos.item()))  # noqa: B905 (a keyword is slow)
        if batch.has_masks:
            info["action_mask"] = self.action_masks()
        return info

    def render(self) -> Any:
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()

    @property
    def state(self) -> Record:
        """A copy of the state record."""
        self._batch.require_started()
        return self._batch.states.copy()[0]

    def get_state(self) -> snapshots.Snapshot:
        """A picklable snapshot of the episode, with its level, random stream and step count."""
        return snapshots.take(self._batch, self._batch.everyone)[0]

    def set_state(self, snapshot: snapshots.Snapshot, seed: int | None = None) -> Any:
        """Go to a snapshot and return its observation. A seed replaces the random stream.

        Wrappers, the time limit among them, are not rewound.
        """
        batch = self._batch
        snapshots.restore(batch, snapshot, batch.everyone, seed)
        return batch.observer.present(batch.observe()[0])

    def set_levels(self, **changes: Any) -> None:
        """Change `level_seeds`, `difficulty`, `level` or `weights` for later episodes."""
        self._batch.source.set_levels(changes)

    def action_masks(self) -> Array:
        """Which actions are allowed now: all of them, in a game without masks."""
        mask: Array = self._batch.masks()[0]
        return mask
