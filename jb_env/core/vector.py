"""The native Gymnasium VectorEnv."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from jb_env.core.engine import Engine
from jb_env.core.loops.columns import Columns
from jb_env.core.mixins import GymnasiumSeeding
from jb_env.core.settings import from_spec, step_limit
from jb_env.core.sub_envs import SubEnvs
from jb_env.gamekit.common_options import RENDER_MODES
from jb_env.gamekit.registry import lookup
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError
from jb_env.util.options import FLAG, check_seed, one_of

_MODES = one_of(*(mode.value for mode in AutoresetMode))
_FEW_ENVS, _FEW_NUMBERS = 64, 2**23
_DISABLED, _SAME_STEP = AutoresetMode.DISABLED, AutoresetMode.SAME_STEP  # Looking them up is slow.


class VectorEnv(SubEnvs, GymnasiumSeeding, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """The Gymnasium vector env of every game. Create it with `jb_env.make_vec`.

    Args:
        env_id: A registered env id.
        num_envs: The number of envs.
        num_threads: The number of threads that step them. It never changes the results.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as in Gymnasium.
        max_episode_steps: The time limit. -1 means no limit, and None means the id's own.
        copy: If False, every step returns its observations in the same array.
        disable_env_checker: Accepted because Gymnasium passes it. It has no effect.
        **options: The envs' options.

    Example:
        >>> envs = jb_env.make_vec("JB-Ice-v0", num_envs=8, autoreset_mode="SameStep")
        >>> obs, infos = envs.reset(seed=0)
        >>> obs, rewards, terminated, truncated, infos = envs.step(envs.action_space.sample())
    """

    def __init__(
        self,
        env_id: str,
        num_envs: int = 1,
        num_threads: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = -1,  # Gymnasium leaves it out if the spec has no limit.
        copy: bool = True,
        disable_env_checker: bool | None = None,  # make_vec passes it on; there is no checker
        **options: Any,
    ) -> None:
        self.closed = True  # Gymnasium 1.2 closes on collection, even after a refused option.
        env_id, options = from_spec(env_id, options)
        name = getattr(autoreset_mode, "value", autoreset_mode)
        self.autoreset_mode = AutoresetMode(_MODES.check("autoreset_mode", name))
        if max_episode_steps is None:
            max_episode_steps = lookup(env_id).default_limit(options)
        engine = Engine(
            env_id,
            options,
            num_envs,
            num_threads,
            max_episode_steps,
            autoreset=self.autoreset_mode is not AutoresetMode.SAME_STEP,
        )
        self._attach(engine)
        self._describe(options, step_limit(max_episode_steps))
        self._spec: EnvSpec | None = None
        self.copy: bool = FLAG.check("copy", copy)
        self._rows = None if self.copy else engine.new_rows()
        self._columns: Columns | None = None
        self.num_envs = engine.size
        self.metadata = {
            "render_modes": list(RENDER_MODES),
            "render_fps": engine.steps_per_second,
            "autoreset_mode": self.autoreset_mode,
        }
        self.single_observation_space = engine.observer.space
        self.single_action_space = gymnasium.spaces.Discrete(engine.num_actions)
        self.observation_space = _batch_space(self.single_observation_space, engine.size)
        self.action_space = batch_space(self.single_action_space, engine.size)
        self.closed = False

    @property
    def spec(self) -> EnvSpec | None:
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        # Gymnasium would leave the registered limit here, even where it was replaced.
        limit = self._shared["spec"].max_episode_steps
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=limit)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start a new episode in all envs, or in some.

        Args:
            seed: Env i gets the seed `seed + i`. A list gives each env a seed of its own.
            options: The options of `Env.reset`, each as one value or as a list with a value for
                each env. `reset_mask`, a bool for each env, chooses the envs to reset.

        Returns:
            The observations of all envs, and the infos as a dict of arrays.
        """
        engine, options = self._engine, dict(options or {})
        chosen = self._check_reset_mask(options.pop("reset_mask", None))
        envs = engine.all_envs[chosen]
        if np.ndim(seed):
            seeds = self._one_per_env("seed", seed)
        else:
            first = None if seed is None else check_seed(seed)
            if first is None and not engine.is_seeded:
                first = self.np_random_seed
            seeds = [None if first is None else first + env for env in range(engine.size)]
        own = {env: seeds[env] for env in envs.tolist()}
        with engine.lock:
            rows = engine.reset(envs, list(own.values()), self._share_out(options, envs))
            self._own["np_random_seed"] |= {env: s for env, s in own.items() if s is not None}
            if seeds[0] is not None:
                super().reset(seed=int(seeds[0]))
            self._renderer.show()
            return engine.observer.present(rows), _only(chosen, self._results()[3])

    def _check_reset_mask(self, mask: Any) -> Array:
        if mask is None:
            return np.ones(self.num_envs, bool)
        chosen = np.asarray(mask)
        if chosen.dtype != bool or chosen.shape != (self.num_envs,) or not chosen.any():
            raise UserError(f"reset_mask must be {self.num_envs} bools, not all False")
        return chosen

    def _one_per_env(self, name: str, values: Any) -> list[Any]:
        if len(values) != self.num_envs:
            raise UserError(
                f"{name} must be one value, or one for each of {self.num_envs} envs, "
                f"not {len(values)}"
            )
        return list(values)

    def _share_out(self, options: dict[str, Any], envs: Array) -> list[Mapping[str, Any]]:
        lists = {
            name: self._one_per_env(name, value)
            for name, value in options.items()
            if isinstance(value, list | tuple | range)
            or (isinstance(value, np.ndarray) and value.ndim)
        }
        if not lists:
            return [options] * len(envs) if options else []
        return [options | {name: values[env] for name, values in lists.items()} for env in envs]

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, dict[str, Any]]:
        """Take one action in every env.

        Args:
            actions: An integer for each env.

        Returns:
            Arrays of observations, rewards, `terminated` and `truncated`, and a dict of infos.
        """
        engine, renderer, mode = self._engine, self._renderer, self.autoreset_mode
        with engine.lock:
            engine.take_actions(actions)
            if mode is _DISABLED and engine.restarts.any():
                raise ResetNeeded(
                    f"env {engine.restarts.argmax()} has ended and autoreset is disabled; "
                    f'call reset(options={{"reset_mask": ...}}) first'
                )
            if renderer.window:
                renderer.show_coming_ticks(engine.actions)
            rows = engine.new_rows() if self._rows is None else self._rows
            ended = engine.step(rows)
            rewards, terminated, truncated, infos = self._results()
            if ended and mode is _SAME_STEP:
                rewards, terminated, truncated = rewards.copy(), terminated.copy(), truncated.copy()
                infos = self._restart(terminated | truncated, rows, infos)
            if renderer.window:
                renderer.show()
            return engine.observer.present(rows), rewards, terminated, truncated, infos

    def _results(self) -> tuple[Array, Array, Array, dict[str, Any]]:
        engine, columns = self._engine, self._columns
        if columns is None or columns.keys is not engine.info_keys:
            columns = self._columns = Columns(engine.results, engine.info_keys)
        arrays = columns()
        infos = dict(zip(columns.names, arrays[3:]))  # noqa: B905 (a keyword is slow)
        if engine.has_masks:
            infos["action_mask"], infos["_action_mask"] = engine.masks(), np.ones(engine.size, bool)
        return arrays[0], arrays[1], arrays[2], infos

    def _restart(self, ended: Array, rows: Array, last_infos: dict[str, Any]) -> dict[str, Any]:
        engine, final_obs = self._engine, np.full(self.num_envs, None, object)
        envs, final_info = engine.all_envs[ended], _only(ended, last_infos)
        for env in envs:
            final_obs[env] = engine.observer.present(rows[env].copy())
        engine.restart(envs, rows)
        return self._results()[3] | {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_columns": None}  # It holds views, which a copy would detach.

    def render(self) -> tuple[Any, ...]:
        """Draw the current frames.

        Returns:
            What `Env.render` returns, for each env.
        """
        return tuple(map(self._renderer.frame, range(self.num_envs)))

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Call a method of each env, as `SyncVectorEnv.call` does.

        Args:
            name: The name of a method or an attribute.
            *args: The method's positional arguments.
            **kwargs: The method's keyword arguments.

        Returns:
            The method's result, or the attribute's value, for each env.
        """
        return tuple(self._call_each(name, self._engine.all_envs, *args, **kwargs))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """Read an attribute of each env.

        Args:
            name: The attribute's name.

        Returns:
            Its value for each env.
        """
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of each env. Env options and `np_random` cannot be set this way.

        Args:
            name: The attribute's name.
            values: One value for all envs, or a list with a value for each.
        """
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        self._set_each(name, self._engine.all_envs, self._one_per_env(name, each))

    def close_extras(self, **_: Any) -> None:
        self._renderer.close()
        with self._engine.lock:
            self._engine.close()


def _only(chosen: Array, infos: dict[str, Array]) -> dict[str, Array]:
    """A copy of the infos and their masks, with zeros for all but the chosen envs."""
    copies = {key: values.copy() for key, values in infos.items()}
    for values in copies.values():
        values[~chosen] = 0
    return copies


def _batch_space(space: gymnasium.Space[Any], count: int) -> gymnasium.Space[Any]:
    """`batch_space`, with bounds that are views: its copies take 2.5 observations per env."""
    if isinstance(space, gymnasium.spaces.Dict):
        return gymnasium.spaces.Dict([(k, _batch_space(v, count)) for k, v in space.items()])
    # torch warns of read-only arrays, so only large batches get them.
    if count <= _FEW_ENVS and count * math.prod(space.shape or ()) <= _FEW_NUMBERS:
        return batch_space(space, count)
    batched = batch_space(space, 1)
    assert isinstance(batched, gymnasium.spaces.Box)
    batched._shape = shape = (count, *batched.shape[1:])
    for bound in ("low", "high", "bounded_below", "bounded_above"):
        setattr(batched, bound, np.broadcast_to(getattr(batched, bound), shape))
    return batched
