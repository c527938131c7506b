"""The native Stable-Baselines3 VecEnv. `import jb_env` does not load this, nor torch."""

import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from jb_env.core.engine import Engine
from jb_env.core.make import env_arguments
from jb_env.core.settings import step_limit, without_unused
from jb_env.core.sub_envs import SubEnvs
from jb_env.gamekit.registry import find, lookup
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, require
from jb_env.util.files import PathLike
from jb_env.util.options import refuse_unknown

require("stable_baselines3", "train")

from stable_baselines3.common.monitor import Monitor, ResultsWriter  # noqa: E402
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices  # noqa: E402

__all__ = ["make_vec_env"]


def make_vec_env(
    id: str | EnvSpec | None = None,
    n_envs: int = 1,
    seed: int | None = None,
    start_index: int = 0,
    monitor_dir: PathLike | None = None,
    *,
    env_id: str | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    monitor_kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> "NativeVecEnv":
    """Create a Stable-Baselines3 vector env, which steps all of its envs in one compiled call.

    The results equal those of SB3's `DummyVecEnv` over `Monitor`. It needs the `train` extra.

    Args:
        id: An env id, or an env's spec.
        n_envs: The number of envs.
        seed: Env i gets the seed `seed + i` at the first reset.
        start_index: The number in the name of the log file.
        monitor_dir: A folder for the log of episodes. All envs write to one file.
        env_id: Another name for `id`, as in SB3's own function.
        env_kwargs: Env options, as in SB3's own function.
        monitor_kwargs: The arguments of SB3's `Monitor`, such as `info_keywords`.
        **options: Env options, and `num_threads`.

    Returns:
        An SB3 `VecEnv`. Like `VectorEnv`, it also has `state`, `get_state`, `set_state`,
        `copy_states`, `action_masks`, `set_levels` and `replace_levels`.

    Example:
        >>> from jb_env.sb3 import make_vec_env
        >>> venv = make_vec_env("JB-Ice-v0", n_envs=8, seed=0)
        >>> venv.reset().shape
        (8, 326)
    """
    for name in ("wrapper_class", "wrapper_kwargs", "vec_env_cls", "vec_env_kwargs"):
        if options.pop(name, None):
            raise UserError(
                f"{name} needs separate envs, and these share one engine; wrap the result in a "
                f"VecEnvWrapper, or use stable_baselines3.common.env_util.make_vec_env"
            )
    entry, given = find(id or env_id), {**(env_kwargs or {}), **options}
    if isinstance(id, EnvSpec):
        stored = without_unused(entry, {k: v for k, v in id.kwargs.items() if k != "env_id"})
        given = stored | env_arguments(id, given)
        given.setdefault("max_episode_steps", id.max_episode_steps or -1)
    else:
        given = env_arguments(entry.env_id, given)
    venv = NativeVecEnv(
        id.kwargs["env_id"] if isinstance(id, EnvSpec) else entry.env_id, n_envs, **given
    )
    venv._log_episodes(monitor_dir, start_index, **(monitor_kwargs or {}))
    if seed is not None:
        venv.seed(seed)
    return venv


class NativeVecEnv(SubEnvs, VecEnv):
    def __init__(
        self,
        env_id: str,
        n_envs: int,
        num_threads: int = 1,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if max_episode_steps is None:
            max_episode_steps = lookup(env_id).default_limit(options)
        engine = self._attach(Engine(env_id, options, n_envs, num_threads, max_episode_steps))
        self._describe(options, step_limit(max_episode_steps))
        super().__init__(engine.size, engine.observer.space, self._shared["action_space"])
        self.metadata: dict[str, Any] = self.metadata | {"render_fps": engine.steps_per_second}
        self._log: ResultsWriter | None = None
        self._logged_keys: tuple[str, ...] = ()
        self._returns = np.zeros(engine.size)
        self._lengths = np.zeros(engine.size, np.int64)
        self._opened = time.time()

    def _log_episodes(
        self,
        folder: PathLike | None,
        number: int,
        info_keywords: Sequence[str] = (),
        override_existing: bool = True,
        allow_early_resets: bool = True,
    ) -> None:
        """What a Monitor's arguments do. All envs write to one file, which `load_results` reads."""
        refuse_unknown(info_keywords, self._engine.info_keys, "info keyword")
        self._logged_keys = keys = tuple(info_keywords)
        if folder is not None:
            header: dict[str, Any] = {"t_start": self._opened, "env_id": self._view.entry.env_id}
            self._log = ResultsWriter(
                str(Path(folder) / str(number)), header, keys, override_existing
            )

    def reset(self) -> Any:
        with self._engine.lock:
            return self._reset()

    def _reset(self) -> Any:
        engine = self._engine
        rows = engine.reset(engine.all_envs, self._seeds, self._options)
        self._own["np_random_seed"] |= {n: s for n, s in enumerate(self._seeds) if s is not None}
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.reset_infos = self._infos(engine.all_envs)
        self._renderer.show()
        return engine.observer.present(rows)

    def step_async(self, actions: Array) -> None:
        self._actions = self._engine.check_actions(actions)

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        with self._engine.lock:
            return self._step()

    def _step(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        engine = self._engine
        self._renderer.show_coming_ticks(self._actions)
        engine.actions[:] = self._actions
        ended = engine.step(rows := engine.new_rows())
        results = engine.results
        rewards = results["reward"].astype(np.float32)
        dones = results["terminated"] | results["truncated"]
        self._returns += results["reward"]
        self._lengths += 1
        infos = self._infos(engine.all_envs)
        for info in infos:
            info["TimeLimit.truncated"] = False
        if ended:
            self._restart(engine.all_envs[dones], rows, infos)
        self._renderer.show()
        return engine.observer.present(rows), rewards, dones, infos

    def _restart(self, envs: Array, rows: Array, infos: list[dict[str, Any]]) -> None:
        engine, seconds = self._engine, round(time.time() - self._opened, 6)
        for env in envs.tolist():
            infos[env] |= {
                "TimeLimit.truncated": not engine.results["terminated"][env],
                "terminal_observation": engine.observer.present(rows[env].copy()),
                "episode": {
                    "r": round(self._returns.item(env), 6),
                    "l": self._lengths.item(env),
                    "t": seconds,
                    **{key: infos[env][key] for key in self._logged_keys},
                },
            }
            if self._log:
                self._log.write_row(infos[env]["episode"])
        self._returns[envs] = self._lengths[envs] = 0
        engine.restart(envs, rows)
        for env, info in zip(envs.tolist(), self._infos(envs), strict=True):
            self.reset_infos[env] = info

    def _infos(self, envs: Array) -> list[dict[str, Any]]:
        engine, keys = self._engine, self._engine.info_keys
        records = engine.results if len(envs) == engine.size else engine.results[envs]
        infos = [dict(zip(keys, values[3:])) for values in records.tolist()]  # noqa: B905 (slow)
        if engine.has_masks:
            for info, mask in zip(infos, engine.masks()[envs], strict=True):
                info["action_mask"] = mask
        return infos

    def copy_states(self, sources: Any, targets: Any) -> None:
        super().copy_states(sources, targets)
        for so_far in (self._returns, self._lengths):
            so_far[self._engine.indices(targets)] = so_far[self._engine.indices(sources)]

    def get_images(self) -> Sequence[Array | None]:
        return [self._renderer.frame(env) for env in range(self.num_envs)]

    def render(self, mode: str | None = None) -> Any:
        if self.render_mode == "human":
            return None  # Each step has already been shown.
        return self._renderer.frame(0) if self.render_mode == "ansi" else super().render(mode)

    def close(self) -> None:
        self._renderer.close()
        with self._engine.lock:
            self._engine.close()
        if self._log:
            self._log.close()

    def _indices(self, indices: VecEnvIndices) -> Array:
        if indices is None:
            return self._engine.all_envs
        listed = np.ravel(list(indices) if isinstance(indices, Iterable) else indices).tolist()
        return self._engine.indices([at + self.num_envs * (at < 0) for at in listed])

    def has_attr(self, attr_name: str) -> bool:
        return self._has_each(attr_name)

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._get_each(attr_name, self._indices(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        envs = self._indices(indices)
        self._set_each(attr_name, envs, [value] * len(envs))

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        return self._call_each(method_name, self._indices(indices), *args, **kwargs)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        return [wrapper_class is Monitor] * len(self._indices(indices))
