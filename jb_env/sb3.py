"""The native Stable-Baselines3 VecEnv. `import jb_env` does not load this, nor torch."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from jb_env.core.engine import Engine, Step
from jb_env.core.make import env_arguments
from jb_env.core.render import Renderer
from jb_env.core.vector_mixin import VectorMixin
from jb_env.core.view import EnvView
from jb_env.gamekit.registry import lookup
from jb_env.kernels.jit import Array
from jb_env.util.errors import require

require("stable_baselines3", "train")

from stable_baselines3.common.monitor import Monitor  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

__all__ = ["make_vec_env"]

_SHARED_ATTRIBUTES = ("render_mode", "metadata", "observation_space", "action_space")
_METHODS = ("action_masks", "get_state", "set_levels")


def make_vec_env(
    id: str, n_envs: int = 1, seed: int | None = None, **options: Any
) -> "NativeVecEnv":
    """`n_envs` envs in one compiled call, which log their episodes as a Monitor would.

    Takes the options of `jb_env.make`, and `num_threads`.
    """
    venv = NativeVecEnv(id, n_envs, **env_arguments(id, options))
    if seed is not None:
        venv.seed(seed)
    return venv


class NativeVecEnv(VectorMixin, VecEnv):
    def __init__(
        self,
        env_id: str,
        n_envs: int,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if max_episode_steps is None:
            max_episode_steps = lookup(env_id).max_episode_steps
        self._engine = engine = Engine(env_id, options, n_envs, num_threads, max_episode_steps)
        self._renderer = Renderer(EnvView(engine))
        self.render_mode = self._renderer.mode  # The base class reads it through get_attr.
        super().__init__(
            engine.size, engine.observer.space, gymnasium.spaces.Discrete(engine.num_actions)
        )
        self.metadata: dict[str, Any] = self.metadata | {"render_fps": engine.steps_per_second}
        self._returns = np.zeros(engine.size)
        self._lengths = np.zeros(engine.size, np.int64)
        self._opened = time.time()

    def reset(self) -> Any:
        engine = self._engine
        step = engine.reset(engine.all_envs, self._seeds, self._options)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = self._infos(step, engine.all_envs)
        self._renderer.show()
        return engine.observer.present(step.rows)

    def step_async(self, actions: Array) -> None:
        self._actions = self._engine.check_actions(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        engine = self._engine
        self._renderer.show_coming_ticks(self._actions)
        step, ended = engine.step(self._actions)
        self._returns += step.rewards
        self._lengths += 1
        infos = self._infos(step, engine.all_envs)
        for info in infos:
            info["TimeLimit.truncated"] = False
        dones = step.terminated | step.truncated
        if ended:
            self._restart(engine.all_envs[dones], step, infos)
        self._renderer.show()
        return engine.observer.present(step.rows), step.rewards.astype(np.float32), dones, infos

    def _restart(self, envs: Array, step: Step, infos: list[dict[str, Any]]) -> None:
        engine, seconds = self._engine, round(time.time() - self._opened, 6)
        for env in envs.tolist():
            infos[env] |= {
                "TimeLimit.truncated": not step.terminated[env],
                "terminal_observation": engine.observer.present(step.rows[env].copy()),
                "episode": {
                    "r": round(self._returns.item(env), 6),
                    "l": self._lengths.item(env),
                    "t": seconds,
                },
            }
        self._returns[envs] = self._lengths[envs] = 0
        engine.restart(envs, step)
        for env, info in zip(envs.tolist(), self._infos(step, envs), strict=True):
            self.reset_infos[env] = info

    def _infos(self, step: Step, envs: Array) -> list[dict[str, Any]]:
        engine, keys = self._engine, self._engine.info_keys
        records = step.infos if len(envs) == engine.size else step.infos[envs]
        infos = [dict(zip(keys, values)) for values in records.tolist()]  # noqa: B905 (slow)
        if engine.has_masks:
            for info, mask in zip(infos, engine.masks(envs)[envs], strict=True):
                info["action_mask"] = mask
        return infos

    def get_images(self) -> Sequence[Array | None]:
        return [self._renderer.frame(env) for env in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "human":
            return None  # Each step has already been shown.
        return self._renderer.frame(0) if self.render_mode == "ansi" else super().render(mode)

    def close(self) -> None:
        self._renderer.close()
        self._engine.close()

    def has_attr(self, attr_name: str) -> bool:
        return attr_name in (*_SHARED_ATTRIBUTES, *_METHODS, "state")

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        envs = self._engine.indices(indices)
        if not self.has_attr(attr_name):
            raise AttributeError(f"a jb_env env has no attribute {attr_name!r}")
        value = getattr(self, attr_name)
        return list(value[envs]) if attr_name == "state" else [value] * len(envs)

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"{attr_name!r} cannot be set on envs that share one batch; "
            f"pass options to make_vec_env, or use set_levels or set_state"
        )

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        envs = self._engine.indices(indices)
        if method_name == "action_masks":
            return list(self.action_masks()[envs])
        if method_name == "get_state":
            return self.get_state(envs)
        if method_name != "set_levels":
            raise AttributeError(f"env_method offers {', '.join(_METHODS)}, not {method_name!r}")
        if len(set(envs.tolist())) < self.num_envs:
            raise ValueError("set_levels applies to all envs at once; leave out indices")
        self.set_levels(*args, **kwargs)
        return [None] * len(envs)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor] * len(self._engine.indices(indices))
