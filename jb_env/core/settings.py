"""An env's options: checking them, and their JSON form."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from jb_env.gamekit.common_options import PIXEL_OPTIONS
from jb_env.gamekit.definition import check_instance
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, gather, shipped
from jb_env.gamekit.registry import Entry, RegisteredId, lookup
from jb_env.util.errors import UnknownOptionError, UserError, brief
from jb_env.util.options import int_range, refuse_unknown, resolve


class EnvSettings(NamedTuple):
    entry: Entry
    options: dict[str, Any]  # a value for each but `level`
    game: Game  # under these options, with the levels that they name
    has_users_level: bool

    @property
    def generated(self) -> bool:
        """Whether episodes are on generated levels."""
        return self.entry.generated and not self.has_users_level

    @property
    def plays_runs(self) -> bool:
        """Whether an episode plays all the levels in turn."""
        return self.options.get("level_order") == "run"


def check_settings(env_id: str | Entry, given: Mapping[str, Any]) -> EnvSettings:
    """Check an id's options, and load the levels that they name."""
    entry = env_id if isinstance(env_id, Entry) else lookup(env_id)
    refuse_unknown_options(entry, given)
    options = resolve(entry.options, given)
    _refuse_unused(entry, options)
    kind, users_level = entry.game, options.pop("level", None)
    if options["obs_type"] == "pixels":
        kind.require_pictures()
    level = shipped(entry.level) if users_level is None and entry.level else users_level
    is_run = options.get("level_order") == "run"
    levels = [] if level is None else gather(kind.level_type, level, is_run=is_run)
    game = kind(options, levels)
    if not game.is_built_in():
        check_instance(game)
    if not (game.levels or entry.generated):
        raise UserError(f"{entry.env_id} has no level of its own; give one as level=...")
    return EnvSettings(entry, options, game, users_level is not None)


def refuse_unknown_options(entry: Entry, given: Iterable[str]) -> None:
    for name in given:
        try:
            refuse_unknown([name], [option.name for option in entry.options], "option")
        except UserError as error:
            raise UnknownOptionError(
                f"{error} (unexpected keyword argument {brief(name)})"
            ) from None


def unused_options(entry: Entry, options: Mapping[str, Any]) -> dict[str, str]:
    """The options that have no effect beside these, each with the reason."""
    unused: dict[str, str] = {}
    if options.get("obs_type") != "pixels":
        names = (option.name for option in PIXEL_OPTIONS)
        unused |= dict.fromkeys(names, 'applies to pixels only; add obs_type="pixels"')
    if options.get("obs_type") == "grid_dict":
        unused["frame_stack"] = 'applies to arrays only; use obs_type="grid" or "pixels"'
    if options.get("level") is not None:
        names = (option.name for option in entry.generator_options)
        unused |= dict.fromkeys(names, "applies to generated levels only; leave out level")
    return unused | entry.game.unused_options(options)


def without_unused(entry: Entry, options: Mapping[str, Any]) -> dict[str, Any]:
    """Stored options, without those that have no effect, which an earlier release let through."""
    in_effect = {each.name: each.default for each in entry.options} | dict(options)
    unused = entry.game.unused_options(in_effect)
    return {name: value for name, value in options.items() if name not in unused}


def from_spec(env_id: str, options: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """The arguments that Gymnasium passes on from a spec, which may be an old, stored one."""
    if isinstance(env_id, RegisteredId):
        return str(env_id), options
    return env_id, without_unused(lookup(env_id), options)


def _refuse_unused(entry: Entry, options: Mapping[str, Any]) -> None:
    """An option that would be ignored is more likely a mistake than meant."""
    defaults = {option.name: option.default for option in entry.options}
    for name, reason in unused_options(entry, options).items():
        if options[name] is not None and _plain(options[name]) != _plain(defaults[name]):
            raise UserError(f"{name} {reason}")


def step_limit(steps: Any) -> int:
    """`max_episode_steps`, checked; 0 for no limit."""
    if steps is None or (isinstance(steps, int) and steps == -1):
        return 0
    return int(int_range(1, 2**62).check("max_episode_steps (-1 for no limit)", steps))


def with_time_limit(entry: Entry, options: Mapping[str, Any]) -> dict[str, Any]:
    """A user's `max_episode_steps` takes the place of the game's own time limit."""
    if entry.game.has_time_limit and options.get("max_episode_steps") is not None:
        return {**options, "time_limit": options.get("time_limit", False)}
    return dict(options)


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
    if isinstance(value, dict):
        return recorded(value)
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
