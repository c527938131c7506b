"""The env ids. Each is a game, its levels and its default options."""

import importlib
import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium
from gymnasium.envs.registration import EnvSpec

from jb_env.gamekit.common_options import (
    COMMON_OPTIONS,
    FRAME_SKIP,
    GENERATOR_OPTIONS,
    LEVEL_ORDER,
    TICK_OPTIONS,
    TIME_LIMIT,
)
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import NoLevel
from jb_env.gamekit.level_folder import level_files
from jb_env.util.errors import FormatError, LevelError, UserError, brief
from jb_env.util.importing import import_source, is_source
from jb_env.util.options import Option, refuse_unknown

# Stored env specs hold these entry points and the keyword env_id, so they can never move.
_ENTRY_POINT, _VECTOR_ENTRY_POINT = "jb_env.core.env:Env", "jb_env.core.vector:VectorEnv"
_PLUGINS = "jb_env.ids"  # the entry-point group of packages that register ids


class Entry(NamedTuple):
    env_id: str
    game_path: str | type[Game]  # Ours are "module:Class", and are imported only when used.
    summary: str
    level: str | None = None  # a shipped file or folder
    generated: bool = False
    max_episode_steps: int | None = None
    defaults: Mapping[str, Any] = {}  # in place of the options' own
    base: "Entry | None" = None  # of a variant: the id that it only sets options of
    ancestors: tuple[str, ...] = ()  # the ids that it was made from, the nearest first
    reward_threshold: float | None = None  # the mean return that counts as solved

    @property
    def game(self) -> type[Game]:
        if not isinstance(self.game_path, str):
            return self.game_path
        module, name = self.game_path.split(":")
        game: type[Game] = getattr(importlib.import_module(module), name)
        return game

    @property
    def root(self) -> "Entry":
        """The id that stored files name, so that they open where a variant is not registered."""
        return self.base or self

    @property
    def generator_options(self) -> tuple[Option, ...]:
        kind = self.game.generator_type
        return GENERATOR_OPTIONS + kind.options if kind and self.generated else ()

    @property
    def options(self) -> tuple[Option, ...]:
        has_levels = self.game.level_type is not NoLevel
        options = (
            tuple(each for each in COMMON_OPTIONS if has_levels or each.name != "level")
            + (TICK_OPTIONS if self.game.ticks_per_second else ())
            + self.generator_options
            + ((LEVEL_ORDER,) if self.game.levels_form_run else ())
            + ((TIME_LIMIT,) if self.game.has_time_limit else ())
            + self.game.options
        )
        return tuple(o._replace(default=self.defaults.get(o.name, o.default)) for o in options)

    def default_limit(self, options: Mapping[str, Any]) -> int | None:
        """Its limit on steps, which lasts the same game time under these options' frame_skip."""
        limit, own = self.max_episode_steps, self.defaults.get("frame_skip", FRAME_SKIP)
        if limit is None or options.get("frame_skip", own) == own:
            return limit
        frame_skip: int = TICK_OPTIONS[0].values.check("frame_skip", options["frame_skip"])
        return -(-limit * int(own) // frame_skip)

    def variant(self, env_id: str, options: Mapping[str, Any]) -> "Entry":
        """Another id for this one with some options, which are not checked here."""
        defaults = {**self.defaults, **options}
        limit = defaults.pop("max_episode_steps", None) or self.default_limit(options)
        changes = (k if k == "level" else f"{k}={brief(v)}" for k, v in options.items())
        return self._replace(
            env_id=env_id,
            summary=self.env_id + " with " * bool(options) + ", ".join(changes),
            max_episode_steps=None if limit == -1 else limit,
            defaults=defaults,
            base=self.root,
            ancestors=(self.env_id, *self.ancestors),
        )


ENTRIES: dict[str, Entry] = {}


class RegisteredId(str):
    """The `env_id` in a spec of this process. In a spec that was stored, it is a plain string."""

    def __deepcopy__(self, _: object) -> "RegisteredId":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def add(entry: Entry) -> None:
    """Make an id known to us and to Gymnasium, in place of any earlier one of that name."""
    gymnasium.registry.pop(entry.env_id, None)
    gymnasium.register(
        entry.env_id,
        entry_point=_ENTRY_POINT,
        vector_entry_point=_VECTOR_ENTRY_POINT,
        max_episode_steps=entry.max_episode_steps,
        reward_threshold=entry.reward_threshold,
        kwargs={"env_id": RegisteredId(entry.env_id)},
    )
    ENTRIES[entry.env_id] = entry


def lookup(env_id: str) -> Entry:
    """The entry of an id that is registered, with us or with Gymnasium. This imports nothing."""
    if isinstance(env_id, str) and env_id not in ENTRIES and env_id in gymnasium.registry:
        return _entry_of(gymnasium.registry[env_id])
    refuse_unknown([env_id], list(ENTRIES), "env id")
    return ENTRIES[env_id]


def lookup_stored(env_id: str) -> Entry:
    """The entry of the id that a file names."""
    if env_id not in ENTRIES:
        raise FormatError(
            f"it needs the env id {brief(env_id)}, which is not registered. Import the module "
            f"that registers it first; on the command line, begin with `jb-env --import MODULE`"
        )
    return ENTRIES[env_id]


def _entry_of(spec: EnvSpec) -> Entry:
    """A spec of ours, or one that a user gave to `gymnasium.register`, as a variant."""
    options = dict(spec.kwargs)
    point = spec.entry_point or spec.vector_entry_point
    if isinstance(point, type):
        point = f"{point.__module__}:{point.__qualname__}"
    if point not in (_ENTRY_POINT, _VECTOR_ENTRY_POINT) or options.get("env_id") not in ENTRIES:
        raise UserError(
            f"{spec.id} is registered with Gymnasium, but its entry point is not jb_env's, so its "
            f'game and options are unknown; use jb_env.register("{spec.id}", base=..., ...)'
        )
    base = ENTRIES[options.pop("env_id")]
    names = {option.name for option in base.options}
    own = {name: value for name, value in options.items() if name in names}
    return base.variant(spec.id, own | {"max_episode_steps": spec.max_episode_steps or -1})


def find(given: Any) -> Entry:
    """The entry of anything that `gymnasium.make` takes: a spec, "module:Id", or no version.

    An `Entry` is registered if need be, so that it can travel to another process.
    """
    if isinstance(given, Entry):
        if given.env_id not in gymnasium.registry:
            add(given)
        return given
    if isinstance(given, EnvSpec):
        return _entry_of(given)
    if not isinstance(given, str):
        return lookup(given)
    source, _, name = given.rpartition(":")
    if source and is_source(source):
        import_source(source)
    if not _registered_name(name):
        load_plugins()
    return lookup(_registered_name(name) or name)


def names_id(text: str) -> bool:
    """Whether a user's text is meant as an env id, and not as a path."""
    if text in ENTRIES:
        return True
    source, _, name = text.rpartition(":")
    has_form = re.fullmatch(r"(?i)JB-.*|[\w.-]+-v[0-9]+", name) or _registered_name(name)
    return not os.path.lexists(text) and (is_source(source) or not source) and bool(has_form)


def _registered_name(name: str) -> str | None:
    """The id as it is registered; without a version, the latest."""
    if name in gymnasium.registry:
        return name
    versions = [spec for spec in gymnasium.registry.values() if spec.id.rpartition("-v")[0] == name]
    return max(versions, key=lambda spec: spec.version or 0).id if name and versions else None


_loaded_plugins: set[str] = set()


def load_plugins() -> None:
    """Import the installed packages that register ids, and call any function that they name."""
    from importlib.metadata import entry_points

    for point in entry_points(group=_PLUGINS):
        if point.value not in _loaded_plugins:
            _loaded_plugins.add(point.value)
            try:
                if callable(loaded := point.load()):
                    loaded()
            except Exception as error:  # Another package's fault must not stop our own ids.
                warnings.warn(f"the ids of {point.value} are missing: {error}", stacklevel=2)


def one_entry_per_game() -> list[Entry]:
    """The first id of each game, without the subclasses of a game that is listed before."""
    firsts: dict[str, Entry] = {}
    for entry in ENTRIES.values():
        firsts.setdefault(entry.game.name, entry)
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
        f"{path}: this does not look like a level of any game; to say which game it is for, "
        f"give an env id and --level {path}"
    )


def game_named(name: str) -> type[Game]:
    games = {entry.game.name: entry.game for entry in one_entry_per_game()}
    refuse_unknown([name := name.lower().replace("-", "_")], games, "game")
    return games[name]


def games_with_suffix(suffix: str) -> list[type[Game]]:
    games = [entry.game for entry in one_entry_per_game()]
    return [game for game in games if suffix.lower() in game.level_type.suffixes]
