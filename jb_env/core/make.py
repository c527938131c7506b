"""`make` and `make_vec`: Gymnasium's own, with options recorded in a form that JSON can hold."""

import os
from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode

from jb_env.core.level import BaseLevel
from jb_env.core.registry import lookup


def make(id: str, **options: Any) -> gymnasium.Env[Any, Any]:
    """One env, as `gymnasium.make` builds it."""
    return gymnasium.make(lookup(id).env_id, **recorded(options))


def make_vec(
    id: str, num_envs: int = 1, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Many envs that step in one compiled call. Also takes `num_threads` and `autoreset_mode`."""
    return gymnasium.make_vec(lookup(id).env_id, num_envs, **recorded(options))


def recorded(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as an env spec, a run or a replay stores them."""
    plain = {name: _plain(value) for name, value in options.items()}
    if plain.get("max_episode_steps") is not None:
        plain.setdefault("time_limit", False)  # The user's limit takes the place of the game's.
    return plain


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
