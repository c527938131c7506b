"""`make` and `make_vec`: Gymnasium's own, with options recorded in a form that JSON can hold."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from jb_env.core.errors import UserError
from jb_env.core.level import BaseLevel
from jb_env.core.options import whole
from jb_env.core.registry import lookup


def make(id: str, **options: Any) -> gymnasium.Env[Any, Any]:
    """One env, as `gymnasium.make` builds it."""
    return gymnasium.make(id, **env_arguments(id, options))


def make_vec(
    id: str, num_envs: int = 1, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Many envs that step in one compiled call. Also takes `num_threads` and `autoreset_mode`."""
    return gymnasium.make_vec(id, num_envs, **env_arguments(id, options))


def env_arguments(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded options, with those checked that Gymnasium would take for itself."""
    game, plain = lookup(env_id).game, recorded(options)
    if "env_id" in plain:
        raise UserError("env_id is not an option; give the id as the first argument")
    if plain.get("max_episode_steps") is not None:
        step_limit(plain["max_episode_steps"])
        if game.has_time_limit:
            plain.setdefault("time_limit", False)  # The user's limit takes its place.
    return plain


def step_limit(steps: Any) -> int:
    """`max_episode_steps`, checked; 0 for no limit."""
    if steps is None or (isinstance(steps, int) and steps == -1):
        return 0
    return int(whole(1, 2**62).check("max_episode_steps (-1 for no limit)", steps))


def recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as an env spec, a run or a replay stores them."""
    return {name: _plain(value) for name, value in options.items()}


def _plain(value: Any) -> Any:
    if isinstance(value, BaseLevel):
        return value.to_json()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return {"start": value.start, "stop": value.stop, "step": value.step}
    if isinstance(value, AutoresetMode):
        return value.value
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
