"""The env ids. Each is a game, its levels and its default options."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from jb_env.gamekit.common_options import (
    COMMON_OPTIONS,
    GENERATOR_OPTIONS,
    LEVEL_ORDER,
    TICK_OPTIONS,
    TIME_LIMIT,
)
from jb_env.gamekit.game import Game
from jb_env.gamekit.level_folder import level_files
from jb_env.util.errors import LevelError
from jb_env.util.options import (
    Option,
    refuse_unknown,
)


class Entry(NamedTuple):
    env_id: str
    game_path: str  # "module:Class", imported only when the id is used
    summary: str
    level: str | None = None  # a shipped file or folder
    generated: bool = False
    max_episode_steps: int | None = None
    defaults: Mapping[str, Any] = {}  # in place of the options' own

    @property
    def game(self) -> type[Game]:
        module, name = self.game_path.split(":")
        game: type[Game] = getattr(importlib.import_module(module), name)
        return game

    @property
    def generator_options(self) -> tuple[Option, ...]:
        return GENERATOR_OPTIONS + self.game.generator_options if self.generated else ()

    @property
    def options(self) -> tuple[Option, ...]:
        options = (
            COMMON_OPTIONS
            + (TICK_OPTIONS if self.game.ticks_per_second else ())
            + self.generator_options
            + ((LEVEL_ORDER,) if self.game.levels_form_run else ())
            + ((TIME_LIMIT,) if self.game.has_time_limit else ())
            + self.game.options
        )
        return tuple(o._replace(default=self.defaults.get(o.name, o.default)) for o in options)


ENTRIES: dict[str, Entry] = {}


def register(entry: Entry) -> None:
    ENTRIES[entry.env_id] = entry
    # Stored env specs hold these entry points and this keyword, so they can never move.
    gymnasium.register(
        entry.env_id,
        entry_point="jb_env.core.env:Env",
        vector_entry_point="jb_env.core.vector:VectorEnv",
        max_episode_steps=entry.max_episode_steps,
        kwargs={"env_id": entry.env_id},
    )


def lookup(env_id: str) -> Entry:
    refuse_unknown([env_id], list(ENTRIES), "env id")
    return ENTRIES[env_id]


def find(given: Any) -> Entry:
    """The entry of anything that `gymnasium.make` takes: a spec, "jb_env:" or no version too."""
    if isinstance(given, str):
        name = given.removeprefix("jb_env:")
        versions = [each for each in ENTRIES if each.rpartition("-v")[0] == name]
        given = versions[-1] if versions else gymnasium.registry.get(name, name)
    if isinstance(given, EnvSpec):
        given = given.kwargs.get("env_id", given.id)
    return lookup(given)


def one_entry_per_game() -> list[Entry]:
    """Each game's first id."""
    firsts: dict[str, Entry] = {}
    for entry in ENTRIES.values():
        firsts.setdefault(entry.game_path, entry)
    return list(firsts.values())


def entry_for_level(path: Path) -> Entry:
    """The first id of the game that a level file, or a folder of them, was meant for."""
    if not path.exists():
        raise LevelError(f"{path}: no such file or env id; see `jb-env list` for the ids")
    entries = one_entry_per_game()
    suffixes = tuple(dict.fromkeys(s for entry in entries for s in entry.game.level_type.suffixes))
    for file in level_files(path, suffixes) if path.is_dir() else [path]:
        for entry in entries:
            if entry.game.level_type.resembles(file):
                return entry
    raise LevelError(
        f"{path}: this looks like no game's level; to have it read as one, "
        f"give the id and --level {path}"
    )


def game_named(name: str) -> type[Game]:
    games = {entry.game.name: entry.game for entry in one_entry_per_game()}
    refuse_unknown([name := name.lower().replace("-", "_")], games, "game")
    return games[name]


def games_with_suffix(suffix: str) -> list[type[Game]]:
    games = [entry.game for entry in one_entry_per_game()]
    return [game for game in games if suffix.lower() in game.level_type.suffixes]
