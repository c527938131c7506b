"""The Gymnasium Env: a batch of one."""

from typing import Any

import gymnasium
import numpy as np

from jb_env.core import snapshot as snapshots
from jb_env.core.engine import Engine
from jb_env.core.mixins import GymnasiumSeeding
from jb_env.core.settings import from_spec
from jb_env.gamekit.common_options import RENDER_MODES
from jb_env.kernels.types import Array, State
from jb_env.util.options import check_seed


class Env(GymnasiumSeeding, gymnasium.Env[Any, Any]):
    """The Gymnasium env of every game. Create it with `jb_env.make`.

    Gymnasium's wrappers do not forward attributes, so reach the extra methods through
    `env.unwrapped`.

    Args:
        env_id: A registered env id.
        **options: The env's options.

    Example:
        >>> env = jb_env.make("JB-Ice-v0")
        >>> obs, info = env.reset(seed=0)
        >>> obs, reward, terminated, truncated, info = env.step(3)
        >>> snapshot = env.unwrapped.get_state()
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": 15}

    def __init__(self, env_id: str, **options: Any) -> None:
        engine = self._attach(Engine(*from_spec(env_id, options)))
        # A whole number, as gymnasium.utils.play insists. Our own videos have the exact speed.
        rate = round(engine.steps_per_second) or 1
        self.metadata = {"render_modes": list(RENDER_MODES), "render_fps": rate}
        self.observation_space = engine.observer.space
        self.action_space = gymnasium.spaces.Discrete(engine.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode.

        Args:
            seed: The seed of this episode and of the unseeded ones after it.
            options: Choices for this episode only: `level`, or `level_seed` and `difficulty`,
                and in JumpyBall `start_row`.

        Returns:
            The first observation and the info.
        """
        engine = self._engine
        seed = None if seed is None else check_seed(seed)
        with engine.lock:
            first = self.np_random_seed if seed is None and not engine.is_seeded else seed
            rows = engine.reset(engine.all_envs, [first], [options] if options else ())
            super().reset(seed=seed)
            self._renderer.show()
            return engine.observer.present(rows[0]), self._info(engine.results.item())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action.

        Args:
            action: An integer from the action space.

        Returns:
            The observation, the reward, `terminated`, `truncated` and the info.
        """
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
        """Draw the current frame.

        Returns:
            An RGB array if `render_mode` is "rgb_array", text if it is "ansi", and otherwise None.
        """
        return self._renderer.frame(0)

    def close(self) -> None:
        """Close the env's window, if it has one."""
        self._renderer.close()

    @property
    def state(self) -> State:
        """A copy of the game's state, as a NumPy record with fields such as `state["row"]`."""
        engine = self._engine
        with engine.lock:
            engine.require_started()
            state: State = engine.game.layout.shown(engine.states, engine.settings.options)[0]
            return state

    def get_state(self) -> snapshots.Snapshot:
        """Take a snapshot of the episode.

        Returns:
            A picklable snapshot for `set_state`. It holds the state, the level, the random number
            generator, the step count and the frame stack.
        """
        with self._engine.lock:
            return snapshots.take(self._engine, self._engine.all_envs)[0]

    def set_state(self, snapshot: snapshots.Snapshot, seed: int | None = None) -> Any:
        """Restore a snapshot. Wrappers, including the time limit, are not rewound.

        Args:
            snapshot: A snapshot from an env of the same id and options.
            seed: If given, it reseeds the episode, so that its random events differ from here on.

        Returns:
            The observation of the restored state.
        """
        engine = self._engine
        with engine.lock:
            snapshots.restore(engine, snapshot, engine.all_envs, seed)
            return engine.observer.present(engine.observe()[0])

    def action_masks(self) -> Array:
        """Say which actions are allowed now.

        Returns:
            A bool for each action. All are True in a game without action masks.
        """
        mask: Array = self._view.masks()[0]
        return mask
