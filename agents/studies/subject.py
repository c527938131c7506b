"""The levels of a study, and one of them made ready to be played."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.core.settings import check_settings, step_limit, with_time_limit
from jb_env.gamekit.analysis import Analyst
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, gather
from jb_env.gamekit.registry import ENTRIES, Entry, entry_for_level
from jb_env.gamekit.stepping import make_config, step_values
from jb_env.kernels.jit import Array
from jb_env.util.errors import LevelError, UserError, brief


class Subject(NamedTuple):
    level: BaseLevel
    env_id: str
    options: dict[str, Any]  # of an env that plays the same episodes
    game: Game
    analyst: Analyst[Any]
    configs: Array


def entry_of(level: BaseLevel) -> Entry:
    """The id on which a level is played: its game's generated one, whose policy is a generalist."""
    entries = [each for each in ENTRIES.values() if isinstance(level, each.game.level_type)]
    return max(entries, key=lambda each: each.generated)


def prepare(level: BaseLevel, options: Mapping[str, Any] | None = None) -> Subject:
    entry = entry_of(level)
    analyst = entry.game.analyst()
    if options and "level" in options:
        raise UserError("level is not an option here; give the levels as the first argument")
    given = with_time_limit(entry, {**analyst.options, **(options or {}), "level": level})
    own = {name: value for name, value in given.items() if name != "max_episode_steps"}
    settings = check_settings(entry.env_id, own)
    limit = step_limit(given.get("max_episode_steps") or entry.max_episode_steps)
    configs = make_config(settings.game, **step_values(settings.options), max_steps=limit)
    return Subject(level, entry.env_id, given, settings.game, analyst, configs)


def read_levels(given: object) -> list[BaseLevel]:
    """The levels of one game that an id, a path, a folder, a level or a list of them stands for."""
    is_many = isinstance(given, list | tuple) or hasattr(given, "__next__")
    items: list[Any] = list(given) if is_many else [given]  # type: ignore[call-overload]
    levels = [level for item in items for level in _levels_in(item)]
    if not levels:
        raise LevelError("the list of levels is empty; give at least one")
    titles = sorted({entry_of(level).game.title for level in levels})
    if len(titles) > 1:
        raise LevelError(f"a study is of one game, not of {' and '.join(titles)}; make one of each")
    return levels


def _levels_in(item: object) -> list[BaseLevel]:
    if isinstance(item, BaseLevel):
        return [item]
    if isinstance(item, str) and item in ENTRIES:
        if not ENTRIES[item].level:
            raise LevelError(f"{item} has no fixed level; give levels from generate_level")
        return check_settings(item, {}).game.levels
    if not isinstance(item, str | os.PathLike):
        raise LevelError(f"levels must be levels, paths, folders or an env id, not {brief(item)}")
    return gather(entry_for_level(Path(item)).game.level_type, item)
