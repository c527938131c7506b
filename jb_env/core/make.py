"""`make` and `make_vec`: Gymnasium's own, with options recorded in a form that JSON can hold."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, cast

import gymnasium
from gymnasium.envs.registration import EnvSpec

from jb_env.core.engine import Engine
from jb_env.core.settings import (
    recorded,
    refuse_unknown_options,
    step_limit,
    unused_options,
    with_time_limit,
)
from jb_env.gamekit.registry import Entry, find
from jb_env.util.errors import UserError

if TYPE_CHECKING:
    from jb_env.core.env import Env
    from jb_env.core.vector import VectorEnv

NOT_OPTIONS = {
    "max_episode_steps", "disable_env_checker", "num_threads", "autoreset_mode", "copy",
    "vectorization_mode", "vector_kwargs", "wrappers",
}  # fmt: skip


if TYPE_CHECKING:

    class WrappedEnv(gymnasium.Env[Any, Any]):
        """Our env inside Gymnasium's wrappers."""

        @property
        def unwrapped(self) -> Env: ...


def make(id: str | EnvSpec, **options: Any) -> "WrappedEnv":
    """Create one Gymnasium env.

    This is `gymnasium.make`, and it also records the options so that `env.spec.to_json()` works.

    Args:
        id: An env id such as "JB-Ice-v0", or an env's spec. `jb-env list` prints the ids.
        **options: Env options such as `obs_type`, `level`, `render_mode` and
            `max_episode_steps`. `jb-env list ID` prints the options of an id.

    Returns:
        The env, inside Gymnasium's usual wrappers. `env.unwrapped` has the extra methods of `Env`.

    Raises:
        ValueError: If an option is unknown, or its value is not allowed.

    Example:
        >>> env = jb_env.make("JB-Ice-v0", lives=3)
        >>> obs, info = env.reset(seed=0)
        >>> obs.shape
        (326,)
    """
    return cast("WrappedEnv", gymnasium.make(_for_gymnasium(id), **env_arguments(id, options)))


def make_vec(id: str | EnvSpec, num_envs: int = 1, **options: Any) -> "VectorEnv":
    """Create a Gymnasium vector env, which steps all of its envs in one compiled call.

    Args:
        id: An env id such as "JB-Random-v0", or an env's spec.
        num_envs: The number of envs.
        **options: The options of `make`, and three more. `num_threads` (default 1) is the number
            of threads that step the envs. `autoreset_mode` is "NextStep" (the default),
            "SameStep" or "Disabled". With `copy=False`, every step reuses one array for the
            observations.

    Returns:
        A `VectorEnv`, whose results equal those of Gymnasium's `SyncVectorEnv`.

    Example:
        >>> envs = jb_env.make_vec("JB-Ice-v0", num_envs=8)
        >>> obs, infos = envs.reset(seed=0)
        >>> obs.shape
        (8, 326)
    """
    envs = gymnasium.make_vec(_for_gymnasium(id), num_envs, **env_arguments(id, options))
    return cast("VectorEnv", envs)


def _for_gymnasium(given: str | EnvSpec) -> str | EnvSpec:
    """Gymnasium cannot import a file, and knows nothing of our entry points."""
    return given if isinstance(given, EnvSpec) else find(given).env_id


def env_arguments(env_id: str | EnvSpec | Entry, options: Mapping[str, Any]) -> dict[str, Any]:
    """Recorded options, with those checked that Gymnasium would take for itself."""
    entry, plain = env_id if isinstance(env_id, Entry) else find(env_id), recorded(options)
    if "env_id" in plain:
        raise UserError("env_id is not an option; give the id as the first argument")
    refuse_unknown_options(entry, plain.keys() - NOT_OPTIONS)
    if plain.get("max_episode_steps") is not None:
        step_limit(plain["max_episode_steps"])
    elif (limit := entry.default_limit(plain)) != entry.max_episode_steps:
        return plain | {"max_episode_steps": limit}
    return with_time_limit(entry, plain)


def portable(env_id: str | EnvSpec, options: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """An id and checked options in their JSON form, which need no file and no variant's module.

    Levels are spelled out, and a variant becomes its base id with more options.
    """
    entry = find(env_id)
    spec = env_id if isinstance(env_id, EnvSpec) else gymnasium.spec(entry.env_id)
    if spec.additional_wrappers:
        raise UserError(
            f"{spec.id} has wrappers, which this would leave out; use an id without them. "
            f"For training, give vector wrappers to jb_agents.train as wrappers=[...]"
        )
    own = {name: value for name, value in options.items() if name != "max_episode_steps"}
    settings = Engine(entry, own, max_episode_steps=options.get("max_episode_steps")).settings
    levels = {"level": settings.game.levels} if settings.has_users_level else {}
    return entry.root.env_id, recorded({**variant_options(entry, options), **options, **levels})


def variant_options(entry: Entry, given: Mapping[str, Any]) -> dict[str, Any]:
    """What a variant changes in its base id, as far as it still applies beside given options."""
    root, own = entry.root, recorded(entry.defaults)
    in_effect = {each.name: each.default for each in entry.options} | dict(given)
    unused, roots = unused_options(entry, in_effect), recorded(root.defaults).items()
    changes = {k: v for k, v in own.items() if k not in unused and (k, v) not in roots}
    if (limit := entry.default_limit(in_effect)) != root.default_limit(in_effect):
        changes["max_episode_steps"] = limit or -1
        if entry.game.has_time_limit:  # A step limit would otherwise turn it off.
            changes["time_limit"] = in_effect["time_limit"]
    return changes
