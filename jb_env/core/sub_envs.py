"""Attributes and methods "of each env", as libraries ask for them, where all share one engine."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium
import numpy as np

from jb_env.core.mixins import VectorMixin
from jb_env.core.settings import recorded
from jb_env.gamekit.common_options import RENDER_MODES
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

_METHODS = (
    "action_masks", "get_state", "set_state", "render", "set_levels", "replace_levels",
    "get_wrapper_attr", "has_wrapper_attr", "set_wrapper_attr",
)  # fmt: skip
_ATTRIBUTES = (
    "render_mode", "metadata", "observation_space", "action_space", "spec", "state",
    "np_random_seed", "np_random",
)  # fmt: skip


class SubEnvs(VectorMixin):
    def _describe(self, options: dict[str, Any], limit: int) -> None:
        """Note what a single env of these options and this step limit (0 for none) would say."""
        engine = self._engine
        spec = copy.deepcopy(gymnasium.spec(engine.settings.entry.env_id))
        spec.kwargs |= recorded(options)
        spec.max_episode_steps = limit or None
        self._shared: dict[str, Any] = {
            "spec": spec,
            "metadata": {
                "render_modes": list(RENDER_MODES),
                "render_fps": round(engine.steps_per_second) or 1,
            },
            "observation_space": engine.observer.space,
            "action_space": gymnasium.spaces.Discrete(engine.num_actions),
        }
        self._own: dict[str, dict[int, Any]] = {"np_random_seed": {}}  # by name and env
        self._generators: dict[int, tuple[int | None, np.random.Generator]] = {}

    def _has_each(self, name: str) -> bool:
        return name in (*_ATTRIBUTES, *_METHODS, *self._own)

    def _get_each(self, name: str, envs: Array) -> list[Any]:
        if not self._has_each(name):
            raise AttributeError(
                f"a jb_env env has no attribute {name!r}, only {', '.join(_ATTRIBUTES + _METHODS)}"
            )
        if name == "np_random":
            return [self._generator_of(env) for env in envs.tolist()]
        if name in self._own:
            return [self._own[name].get(env) for env in envs.tolist()]
        if name == "state":
            return list(self.state[envs])
        if name in _METHODS:
            return [self._bound(name, envs[at : at + 1]) for at in range(len(envs))]
        return [self.render_mode if name == "render_mode" else self._shared[name]] * len(envs)

    def _generator_of(self, env: int) -> np.random.Generator:
        """As a single env's is, it is made from the env's last seed, and no episode draws on it."""
        seed = self._own["np_random_seed"].get(env)
        if self._generators.get(env, (-1,))[0] != seed:
            self._generators[env] = seed, np.random.default_rng(seed)
        return self._generators[env][1]

    def _bound(self, name: str, env: Array) -> Callable[..., Any]:
        return lambda *arguments, **named: self._call_each(name, env, *arguments, **named)[0]

    def _set_each(self, name: str, envs: Array, values: Sequence[Any]) -> None:
        if name == "render_mode" and self._is_everyone(envs) and len(set(values)) == 1:
            self.render_mode = values[0]
        elif name in (
            *_ATTRIBUTES,
            *_METHODS,
            "level",
            *self._engine.settings.options,
        ):
            raise AttributeError(
                f"{name!r} cannot be set on envs that share one engine; "
                f"give it as an option when they are made, or use set_levels, set_state or a seed"
            )
        else:
            self._own.setdefault(name, {}).update(zip(envs.tolist(), values, strict=True))

    def _call_each(self, name: str, envs: Array, /, *arguments: Any, **named: Any) -> list[Any]:
        if name not in _METHODS:
            found = self._get_each(name, envs)
            return [each(*arguments, **named) if callable(each) else each for each in found]
        if name.endswith("_wrapper_attr"):
            return self._use_attribute(name, envs, *arguments, **named)
        if name == "action_masks":
            return list(self.action_masks()[envs])
        if name == "get_state":
            return self.get_state(envs)
        if name == "render":
            return [self._renderer.frame(env) for env in envs.tolist()]
        if name == "set_state":
            return self._set_state_of(envs, *arguments, **named)
        if not self._is_everyone(envs):
            raise UserError(f"{name} applies to all envs at once; leave out indices")
        getattr(self, name)(*arguments, **named)
        return [None] * len(envs)

    def _use_attribute(
        self, how: str, envs: Array, /, name: str, value: Any = None, force: bool = True
    ) -> list[Any]:
        if how == "get_wrapper_attr":
            return self._get_each(name, envs)
        if how == "has_wrapper_attr" or not (force or self._has_each(name)):
            return [self._has_each(name)] * len(envs)
        self._set_each(name, envs, [value] * len(envs))
        return [True] * len(envs)

    def _set_state_of(self, envs: Array, snapshot: Any, seed: int | None = None) -> list[Any]:
        engine = self._engine
        with engine.lock:
            self.set_state(snapshot, envs, seed)
            engine.seed(envs, [seed] * len(envs))  # the same for each, as on single envs
            return [engine.observer.present(row) for row in engine.observe()[envs]]

    def _is_everyone(self, envs: Array) -> bool:
        return len(set(envs.tolist())) == self._engine.size
