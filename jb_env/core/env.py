"""The Gymnasium Env: a batch of one."""

from typing import Any

import gymnasium
import numpy as np

from jb_env.core import snapshot as snapshots
from jb_env.core.engine import Engine
from jb_env.core.mixins import GymnasiumSeeding
from jb_env.gamekit.common_options import RENDER_MODES
from jb_env.kernels.types import Array, State
from jb_env.util.options import check_seed


class Env(GymnasiumSeeding, gymnasium.Env[Any, Any]):
    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 15}

    def __init__(self, env_id: str, **options: Any) -> None:
        engine = self._attach(Engine(env_id, options))
        # A whole number, as gymnasium.utils.play insists. Our own videos have the exact speed.
        rate = round(engine.steps_per_second) or 1
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": rate}
        self.observation_space = engine.observer.space
        self.action_space = gymnasium.spaces.Discrete(engine.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        engine = self._engine
        seed = None if seed is None else check_seed(seed)
        with engine.lock:
            first = self.np_random_seed if seed is None and not engine.is_seeded else seed
            rows = engine.reset(engine.all_envs, [first], [options] if options else ())
            super().reset(seed=seed)
            self._renderer.show()
            return engine.observer.present(rows[0]), self._info(engine.results.item())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        engine, renderer = self._engine, self._renderer
        with engine.lock:
            engine.require_started()
            if type(action) in (int, np.int64) and 0 <= action < engine.num_actions:
                engine.actions[0] = action
            else:
                engine.take_actions(np.ravel(action))
            if renderer.window:
                renderer.show_coming_ticks(engine.actions)
            engine.step(rows := engine.new_rows())
            if renderer.window:
                renderer.show()
            result = engine.results.item()
            return (
                engine.observer.present(rows[0]),
                result[0],
                result[1],
                result[2],
                self._info(result),
            )

    def _info(self, result: tuple[Any, ...]) -> dict[str, Any]:
        engine = self._engine
        info = dict(zip(engine.info_keys, result[3:]))  # noqa: B905 (a keyword is slow)
        if engine.has_masks:
            info["action_mask"] = engine.masks()[0]
        return info

    def render(self) -> Any:
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()

    @property
    def state(self) -> State:
        """A copy of the state record."""
        engine = self._engine
        with engine.lock:
            engine.require_started()
            state: State = engine.game.layout.shown(engine.states, engine.settings.options)[0]
            return state

    def get_state(self) -> snapshots.Snapshot:
        """A picklable snapshot of the episode, with its level, random stream and step count."""
        with self._engine.lock:
            return snapshots.take(self._engine, self._engine.all_envs)[0]

    def set_state(self, snapshot: snapshots.Snapshot, seed: int | None = None) -> Any:
        """Go to a snapshot and return its observation. A seed replaces the random stream.

        Wrappers, the time limit among them, are not rewound.
        """
        engine = self._engine
        with engine.lock:
            snapshots.restore(engine, snapshot, engine.all_envs, seed)
            return engine.observer.present(engine.observe()[0])

    def action_masks(self) -> Array:
        """Which actions are allowed now: all of them, in a game without masks."""
        mask: Array = self._view.masks()[0]
        return mask
