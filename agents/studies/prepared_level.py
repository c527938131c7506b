"""The levels of a study, and one of them made ready to be played."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from jb_env.core.engine import Engine
from jb_env.core.make import make, variant_options
from jb_env.core.playing.batch import EngineBatch
from jb_env.core.settings import check_settings, with_time_limit
from jb_env.core.view import view_of
from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.gamekit.game import Game
from jb_env.gamekit.generating import LEVEL_SEED
from jb_env.gamekit.level import BaseLevel, NoLevel, SeedLevel, gather
from jb_env.gamekit.registry import ENTRIES, Entry, entry_for_level, find, names_id
from jb_env.gamekit.tools import analyst_of, analyst_type_of
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.kernels.types import Config
from jb_env.util.errors import LevelError, UserError, brief

_DEFAULT_SEEDS, _MOST_LEVELS = 20, 100_000


class PreparedLevel(NamedTuple):
    level: BaseLevel
    env_id: str
    options: dict[str, Any]  # of an env that plays the same episodes
    game: Game
    analyst: Analyst[Any]

    def batch(self, count: int, *, observes: bool = False) -> EngineBatch:
        options = dict(self.options)
        limit = options.pop("max_episode_steps", None) or find(self.env_id).default_limit(options)
        engine = Engine(self.env_id, options, count, max_episode_steps=limit, observes=observes)
        return EngineBatch(engine)

    @property
    def config(self) -> Config:
        return self.batch(1).views[0].config

    @property
    def reset_options(self) -> dict[str, int]:
        return {"level_seed": self.level.seed} if isinstance(self.level, SeedLevel) else {}

    @property
    def patience(self) -> float:
        """The analyst counts it in steps of the default length."""
        frame_skip: int = self.game.settings.get("frame_skip", FRAME_SKIP)
        return self.analyst.patience(self.level) * FRAME_SKIP / frame_skip

    @property
    def length_unit(self) -> str:
        return "{:,} {}".format(*self.analyst.length_unit)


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
    own = dict(options or {}) | ({} if isinstance(level, SeedLevel) else {"level": level})
    root = find(entry.root)
    usual = {k: v for k, v in analyst_type_of(root.game).options.items() if k not in root.defaults}
    changes = {**usual, **variant_options(entry, own), **own}
    given = with_time_limit(root, changes)
    checked = check_settings(root, {k: v for k, v in given.items() if k != "max_episode_steps"})
    return PreparedLevel(level, root.env_id, given, checked.game, analyst_of(checked.game))


def as_list(given: Any) -> list[object]:
    if isinstance(given, range) and given[_MOST_LEVELS:]:
        raise LevelError(f"a study takes at most {_MOST_LEVELS:,} seeds; give fewer")
    is_many = isinstance(given, list | tuple | range | np.ndarray) or hasattr(given, "__next__")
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
    return None if env_id is None else find(env_id)


def _id_with_own_rules(item: object) -> str | None:
    if not (isinstance(item, str) and names_id(item)):
        return None
    entry = find(item)
    return entry.env_id if entry.base or not isinstance(entry.game_path, str) else None


def read_levels(given: object, entry: Entry | None = None) -> list[BaseLevel]:
    """The levels of one game that an id, a path, a folder, a level, a seed or a list stands for."""
    levels = [level for item in as_list(given) for level in _levels_in(item, entry)]
    if not levels:
        raise LevelError("the list of levels is empty; give at least one")
    if entry and entry.game.level_type is NoLevel:
        if not all(isinstance(level, SeedLevel) for level in levels):
            raise LevelError(f"{entry.env_id} has no level files; give reset seeds as its levels")
        return levels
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
        if settings.game.level_type is NoLevel:
            return [SeedLevel(seed) for seed in range(_DEFAULT_SEEDS)]
        if not (settings.entry.level or settings.has_users_level):
            raise LevelError(
                f"{item} has no fixed level; give levels or seeds, and the id as env_id"
            )
        return settings.game.levels
    if isinstance(item, int | np.integer):
        return [_level_of_seed(int(LEVEL_SEED.check("a level's seed", item)), entry)]
    if not isinstance(item, str | os.PathLike):
        raise LevelError(
            f"levels must be levels, paths, folders, seeds or an id, not {brief(item)}"
        )
    return gather((entry or entry_for_level(Path(item))).game.level_type, item)


def _level_of_seed(seed: int, entry: Entry | None) -> BaseLevel:
    """The level that a reset with this `level_seed` plays."""
    if entry is None:
        raise LevelError("levels that are given as seeds need their env id; give it as env_id")
    if entry.game.level_type is NoLevel:
        return SeedLevel(seed)
    if not check_settings(entry, {}).generated:
        raise LevelError(
            f"{entry.env_id} makes no levels from seeds; give level files, or levels from "
            f"generate_level"
        )
    return view_of(make(entry.env_id, level_seeds=[seed])).generate_levels(np.zeros(1))[0]
