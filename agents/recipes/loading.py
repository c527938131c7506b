"""From a recipe's files and a user's changes to a checked `Recipe`.

Each layer wins over those before it: the learner's defaults, the recipe's `base`, the recipe, and
the user's settings.
"""

import json
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec

from jb_agents.learner import Learner
from jb_agents.learners import BUILT_IN, class_of, name_of
from jb_agents.learners.fast.settings import FastSettings
from jb_agents.recipes.choosing import default_recipe, shipped_recipes
from jb_agents.runs.stored import MOST_ENVS, MOST_STEPS, Recipe
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry, find
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.options import (
    TABLE,
    Option,
    as_count,
    int_range,
    one_of,
    or_none,
    refuse_unknown,
    resolve,
)

KEYS = (
    Option("steps", 1_000_000, int_range(1, MOST_STEPS), "The total number of env steps."),
    Option("n_envs", 256, int_range(1, MOST_ENVS), "The number of envs that step together."),
    Option("env", {}, TABLE, "Env options for training and for scoring."),
    Option("shaping", {}, TABLE, "Env options for training only."),
    Option("level_replay", None, or_none(TABLE), "The settings of a `LevelReplay` curriculum."),
)
_OURS = tuple(key.name for key in KEYS)
# In a file, a learner's settings stand in its table, except for those that several learners have.
_TABLE_OF = {"fast": "fast", "sb3": "sb3", "dqn": "sb3", "rllib": "rllib", "own": "own"}
_SHARED = ("learning_rate", "anneal", "policy")
_FILE_KEYS = ("algorithm", *_OURS, *_SHARED, *dict.fromkeys(_TABLE_OF.values()))
_USUAL_IN_SB3 = ("max_grad_norm", "target_kl", "buffer_size", "learning_starts", "train_freq")


def load_recipe(
    env_id: str | Entry,
    name: files.PathLike | None = None,
    settings: Mapping[str, Any] = MappingProxyType({}),
    *,
    learner: str | type[Learner] | None = None,
    options: Mapping[str, Any] = MappingProxyType({}),
    given: Collection[str] = (),
) -> Recipe:
    """The recipe of this name or path, or else the default one, with the user's settings on top.

    `options` are the env's, with a variant's own, and `given` names those that the user gave now.
    """
    entry, asked = find(env_id), None if learner is None else name_of(learner)
    if name is None:
        obs_type = options.get("obs_type", entry.defaults.get("obs_type", "grid"))
        name = default_recipe(entry, asked or "fast", obs_type)
    elif not isinstance(name, str):
        name = Path(name).as_posix()  # "fast/default" on Windows too
    own_names = learner.defaults if isinstance(learner, type) else ()
    written = {} if name is None else _read(name, _users_own(entry, options, given), own_names)
    if name in shipped_recipes() and "frame_skip" in options:
        _keep_game_time(written.get("fast", {}), entry, options["frame_skip"])
    chosen = _learner_for(name, written, asked)
    kind = class_of(learner or chosen)
    values = _storable(kind.defaults)
    for layer in (written, settings):
        values = _merge(values, _flat(layer, chosen))
    recipe = _checked(values, kind, chosen, name)
    # No episode of practice is lost, so it gives way to a curriculum and to a shaping of lives.
    needs_losses = recipe.level_replay is not None or "lives" in recipe.shaping
    if needs_losses and "practice" not in _flat(settings, chosen).get("shaping", {}):
        recipe.shaping.pop("practice", None)
    return recipe


def _users_own(entry: Entry, options: Mapping[str, Any], given: Collection[str]) -> set[str]:
    """The options that a shipped recipe's shaping must leave alone."""
    ours = (x for x in (entry.env_id, *entry.ancestors) if f"fast/{x}" in shipped_recipes())
    usual = recorded(next((find(each).defaults for each in ours), {}))
    names = {
        *given,
        *(name for name, value in options.items() if (name, value) not in usual.items()),
    }
    # Under other options of the generator, her seeds would give other levels.
    generating = entry.generator_options if options.get("level_seeds") is not None else ()
    return names | {each.name for each in generating}


def change_recipe(recipe: Recipe, kind: type[Learner], settings: Mapping[str, Any]) -> Recipe:
    stored = {key: getattr(recipe, key) for key in _OURS} | recipe.settings
    values = _merge(stored, _flat(settings, recipe.learner))
    changed = _checked(values, kind, recipe.learner, recipe.name)
    return msgspec.structs.replace(changed, retired=recipe.retired)


def refuse_settings_as_options(
    entry: Entry, options: Mapping[str, Any], more_settings: Collection[str] = ()
) -> None:
    settings = {*_FILE_KEYS, *FastSettings._fields, *_USUAL_IN_SB3, *more_settings}
    for name in sorted(settings & options.keys() - {each.name for each in entry.options}):
        raise UserError(
            f"{name} is a setting of the learner, and not an option of the env; give it as "
            f'settings={{"{name}": {brief(options[name])}}} in Python, or with --set on the '
            f"command line"
        )


def _keep_game_time(settings: dict[str, Any], entry: Entry, frame_skip: Any) -> None:
    """Make a shipped recipe look as many seconds ahead as it does with the id's own steps."""
    option = next(each for each in entry.options if each.name == "frame_skip")
    share = option.values.check("frame_skip", frame_skip) / option.default
    settings |= {key: settings[key] ** share for key in settings.keys() & {"gamma", "gae_lambda"}}


def _learner_for(name: str | None, written: dict[str, Any], asked: str | None) -> str:
    """The one that was asked for, else the one that the recipe names or has a table for."""
    named = written.pop("algorithm", None)
    named = "sb3" if named == "ppo" else named and one_of(*_TABLE_OF).check("algorithm", named)
    with_table = [each for each, table in _TABLE_OF.items() if table in written]
    own = named or next(iter(with_table), "sb3" if "policy" in written else "fast")
    if asked is None and own == "own":
        raise UserError(f"the recipe {name} is for a learner of your own; name it with --learner")
    wanted = (asked if asked in BUILT_IN else "own") if asked else own
    if named not in (None, wanted) or (with_table and own != wanted and wanted not in with_table):
        raise UserError(
            f"the recipe {name} is for the learner {own}, and not for {asked or wanted}; leave "
            f"out either the recipe or the learner"
        )
    return asked or own


def _flat(given: Mapping[str, Any], learner: str) -> dict[str, Any]:
    """With the learner's table spread out, and a name such as "shaping.lives" inside its table."""
    flat: dict[str, Any] = {}
    for name, value in _storable(given).items():
        key, dot, inner = str(name).partition(".")
        change = {key: {inner: value}} if dot and key in _FILE_KEYS else {name: value}
        if key == "algorithm":
            raise UserError("algorithm is no setting; choose with --learner, or learner= in Python")
        if key == _TABLE_OF.get(learner, "own"):
            change = TABLE.check(key, change[key])
        elif key in _TABLE_OF.values():
            raise UserError(f"the table {key} has no effect on the learner {learner}; remove it")
        flat = _merge(flat, change)
    return flat


def _checked(values: dict[str, Any], kind: type[Learner], learner: str, name: str | None) -> Recipe:
    ours = resolve(KEYS, {key: as_count(values[key]) for key in _OURS if key in values})
    settings = {key: value for key, value in values.items() if key not in _OURS}
    return Recipe(learner=learner, name=name, settings=kind._checked(settings), **ours)


def _storable(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as run.json will hold them, with NumPy's numbers as Python's."""
    plain = recorded(settings)
    for name, value in plain.items():
        try:
            json.dumps(value)
        except (TypeError, ValueError):
            raise UserError(
                f"the setting {name} cannot be stored in a run, as it is {brief(value)}; use "
                f"numbers, text, True, False, None, or lists and dicts of them"
            ) from None
    return plain


def _read(
    name: str, options: Collection[str], own_names: Collection[str], chain: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """A recipe's file on top of its `base`. `chain` has the files that build on it."""
    shipped = shipped_recipes()
    path = shipped.get(name, chain[-1].parent / name if chain else Path(name))
    if path.suffix.lower() != ".toml":
        raise UserError(f"unknown recipe {name!r}; give a .toml file or {', '.join(shipped)}")
    with documents.naming(path):
        try:
            recipe = tomllib.loads(files.read_text(path, 1_000_000))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise FormatError(f"this is not valid TOML: {error}") from None
        if not recipe:
            raise FormatError("the recipe is empty; write its settings in it, or leave it out")
        if len(chain) > len(shipped):
            raise FormatError("its chain of `base` recipes never ends")
        refuse_unknown(recipe, ["base", *_FILE_KEYS, *own_names], "recipe key")
    if name in shipped and "shaping" in recipe:
        recipe["shaping"] = {k: v for k, v in recipe["shaping"].items() if k not in options}
    if (base := recipe.pop("base", None)) is None:
        return recipe
    return _merge(_read(str(base), options, own_names, (*chain, path)), recipe)


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = key in _FILE_KEYS and type(value) is type(merged.get(key)) is dict
        merged[key] = merged[key] | value if both_tables else value
    return merged
