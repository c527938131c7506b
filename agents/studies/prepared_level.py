"""The levels of a study, and one of them made ready to be played."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.core.engine import Engine
from jb_env.core.make import variant_options
from jb_env.core.settings import check_settings, with_time_limit
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, gather
from jb_env.gamekit.registry import ENTRIES, Entry, entry_for_level, find, names_id
from jb_env.gamekit.tools import analyst_of, analyst_type_of
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.kernels.types import Config
from jb_env.util.errors import LevelError, UserError, brief


class PreparedLevel(NamedTuple):
    level: BaseLevel
    env_id: str
    options: dict[str, Any]  # of an env that plays the same episodes
    game: Game
    analyst: Analyst[Any]

    def engine(self, count: int) -> Engine:
        """So many envs without observations."""
        options = dict(self.options)
        limit = options.pop("max_episode_steps", None) or find(self.env_id).default_limit(options)
        return Engine(self.env_id, options, count, max_episode_steps=limit, observes=False)

    @property
    def config(self) -> Config:
        config: Config = self.engine(1).configs[0]
        return config


def entry_of(level: BaseLevel) -> Entry:
    """The id on which a level is played: its game's generated one, whose policy is a generalist."""
    entries = [each for each in ENTRIES.values() if isinstance(level, each.game.level_type)]
    if not entries:
        raise LevelError(f"no registered game plays {level!r}; register its game first")
    return max((e for e in entries if e.game is entries[0].game), key=lambda each: each.generated)


def prepare(
    level: BaseLevel, options: Mapping[str, Any] | None = None, entry: Entry | None = None
) -> PreparedLevel:
    """A level under an id's rules, by default its game's own, and with more options on top."""
    entry = entry or entry_of(level)
    if options and "level" in options:
        raise UserError("level is not an option here; give the levels as the first argument")
    own = {**(options or {}), "level": level}
    root = find(entry.root)
    usual = {k: v for k, v in analyst_type_of(root.game).options.items() if k not in root.defaults}
    changes = {**usual, **variant_options(entry, own), **own}
    given = with_time_limit(root, changes)
    checked = check_settings(root, {k: v for k, v in given.items() if k != "max_episode_steps"})
    return PreparedLevel(level, root.env_id, given, checked.game, analyst_of(checked.game))


def as_list(given: Any) -> list[object]:
    is_many = isinstance(given, list | tuple) or hasattr(given, "__next__")
    return list(given) if is_many else [given]


def entry_to_study(env_id: str | None, levels: object = None) -> Entry | None:
    """The id whose rules a study uses, or None for the game's own.

    An id that is given for its levels brings its rules along, unless it is one of ours.
    """
    if env_id is None:
        brought = set(map(_id_with_own_rules, as_list(levels)))
        if len(brought) > 1:
            raise UserError(
                f"{min(filter(None, brought))} has other rules than the rest of the list; "
                f"make a study for each, or choose the rules for all with env_id"
            )
        env_id = brought.pop() if brought else None
    if env_id is None:
        return None
    analyst_type_of((entry := find(env_id)).game)  # A game without one is refused at once.
    return entry


def _id_with_own_rules(item: object) -> str | None:
    if not (isinstance(item, str) and names_id(item)):
        return None
    entry = find(item)
    return entry.env_id if entry.base or not isinstance(entry.game_path, str) else None


def read_levels(given: object, entry: Entry | None = None) -> list[BaseLevel]:
    """The levels of one game that an id, a path, a folder, a level or a list of them stands for."""
    levels = [level for item in as_list(given) for level in _levels_in(item, entry)]
    if not levels:
        raise LevelError("the list of levels is empty; give at least one")
    games = [entry_of(level).game for level in levels]
    if entry and not issubclass(entry.game.level_type, games[0].level_type):
        raise LevelError(
            f"{entry.env_id} cannot play levels of {games[0].title}; give levels of its own game"
        )
    titles = sorted({game.title for game in games})
    if len(titles) > 1:
        raise LevelError(
            f"a study is of one game, not of {' and '.join(titles)}; make a study for each game"
        )
    return levels


def _levels_in(item: object, entry: Entry | None) -> list[BaseLevel]:
    if isinstance(item, BaseLevel):
        return [item]
    if isinstance(item, str) and names_id(item):
        settings = check_settings(find(item), {})
        if not (settings.entry.level or settings.has_users_level):
            raise LevelError(
                f"{item} has no fixed level; give levels from generate_level, and the id as env_id"
            )
        return settings.game.levels
    if not isinstance(item, str | os.PathLike):
        raise LevelError(f"levels must be levels, paths, folders or an env id, not {brief(item)}")
    return gather((entry or entry_for_level(Path(item))).game.level_type, item)
