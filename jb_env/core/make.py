"""`make` and `make_vec`: Gymnasium's own, with options recorded in a form that JSON can hold."""

from collections.abc import Mapping
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from jb_env.core.engine import Engine
from jb_env.core.settings import recorded, refuse_unknown_options, step_limit, with_time_limit
from jb_env.gamekit.registry import find
from jb_env.util.errors import UserError

_NOT_THE_ENGINES = {
    "max_episode_steps", "disable_env_checker", "num_threads", "autoreset_mode", "copy",
    "vectorization_mode", "vector_kwargs", "wrappers",
}  # fmt: skip


def make(id: str | EnvSpec, **options: Any) -> gymnasium.Env[Any, Any]:
    """One env, as `gymnasium.make` builds it."""
    return gymnasium.make(id, **env_arguments(id, options))


def make_vec(
    id: str | EnvSpec, num_envs: int = 1, **options: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Many envs that step in one compiled call. Also takes `num_threads` and `autoreset_mode`."""
    return gymnasium.make_vec(id, num_envs, **env_arguments(id, options))


def env_arguments(env_id: str | EnvSpec, options: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded options, with those checked that Gymnasium would take for itself."""
    entry, plain = find(env_id), recorded(options)
    if "env_id" in plain:
        raise UserError("env_id is not an option; give the id as the first argument")
    refuse_unknown_options(entry, plain.keys() - _NOT_THE_ENGINES)
    if plain.get("max_episode_steps") is not None:
        step_limit(plain["max_episode_steps"])
    return with_time_limit(entry, plain)


def portable_options(env_id: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """Checked options in their JSON form, with levels spelled out so that no file is needed."""
    own = {name: value for name, value in options.items() if name != "max_episode_steps"}
    settings = Engine(env_id, own, max_episode_steps=options.get("max_episode_steps")).settings
    levels = {"level": settings.game.levels} if settings.has_users_level else {}
    return recorded({**options, **levels})
