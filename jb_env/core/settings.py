"""An env's options: checking them, and their JSON form."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import AutoresetMode

from jb_env.gamekit.common_options import PIXEL_OPTIONS
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, gather, shipped
from jb_env.gamekit.registry import Entry, lookup
from jb_env.util.errors import UnknownOptionError, UserError, brief
from jb_env.util.options import refuse_unknown, resolve, whole


class Settings(NamedTuple):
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


def check_settings(env_id: str, given: Mapping[str, Any]) -> Settings:
    """Check an id's options, and load the levels that they name."""
    entry = lookup(env_id)
    refuse_unknown_options(entry, given)
    options = resolve(entry.options, given)
    _refuse_unused(entry, options)
    kind, users_level = entry.game, options.pop("level")
    level = shipped(entry.level) if users_level is None and entry.level else users_level
    is_run = options.get("level_order") == "run"
    levels = [] if level is None else gather(kind.level_type, level, is_run=is_run)
    game = kind({each.name: options[each.name] for each in kind.options}, levels)
    return Settings(entry, options, game, users_level is not None)


def refuse_unknown_options(entry: Entry, given: Iterable[str]) -> None:
    for name in given:
        try:
            refuse_unknown([name], [option.name for option in entry.options], "option")
        except UserError as error:
            raise UnknownOptionError(
                f"{error} (unexpected keyword argument {brief(name)})"
            ) from None


def _refuse_unused(entry: Entry, options: Mapping[str, Any]) -> None:
    """An option that would be ignored is more likely a mistake than meant."""
    changed = {
        o.name
        for o in entry.options
        # NumPy would spell out a range of a billion seeds.
        if options[o.name] is not None
        and (o.default is None or not np.array_equal(options[o.name], o.default))
    }
    for option in PIXEL_OPTIONS:
        if option.name in changed and options["obs_type"] != "pixels":
            raise UserError(f'{option.name} applies to pixels only; add obs_type="pixels"')
    for option in entry.generator_options:
        if option.name in changed and options["level"] is not None:
            raise UserError(f"{option.name} applies to generated levels only; leave out level")


def step_limit(steps: Any) -> int:
    """`max_episode_steps`, checked; 0 for no limit."""
    if steps is None or (isinstance(steps, int) and steps == -1):
        return 0
    return int(whole(1, 2**62).check("max_episode_steps (-1 for no limit)", steps))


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
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value
