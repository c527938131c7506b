"""Recipes: small settings files that say how to train."""

import json
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec

from jb_agents.training.own_recipe import OwnRecipe, own_recipe
from jb_agents.training.settings import RECIPE_TYPES, FastRecipe, FastSettings, Recipe
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import Entry, find
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.options import (
    one_of,
    refuse_unknown,
)
from jb_env.util.structs import decode
from jb_env.util.toml_text import parse_toml

RECIPES = Path(__file__).parents[1] / "recipes"
MAX_BUFFER_BYTES = 8 * 2**30

_TYPES = RECIPE_TYPES | {"own": OwnRecipe}
_KEYS = ["algorithm", *dict.fromkeys(k for t in _TYPES.values() for k in t.__struct_fields__)]
_ALGORITHM = one_of(*_TYPES)
_SB3_SETTINGS = ("max_grad_norm", "target_kl", "buffer_size", "learning_starts", "train_freq")
_LEVEL_OPTIONS = ("level", "preset", "rows", "columns", "mines")
_TASK_OPTIONS = ("rows", "visible_every", "landing_hint", "gravity", "steering", "thrust")
_SHORT_ROWS = 250
_ONCE_IGNORED = ("fast", "sb3", "rllib")  # Released recipes could hold another learner's table.


def load_recipe(
    env_id: str | Entry,
    name: files.PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    fast: bool = False,
    options: Mapping[str, Any] = MappingProxyType({}),
    defaults: Mapping[str, Any] | None = None,
) -> Recipe:
    """A recipe by name or path, or the id's own, or else its game's, with overrides on top.

    An override is a key, "table.key", or else an argument of the algorithm. The `options` that a
    user gave the env help to choose the recipe, and are left out of a shipped one's shaping.
    `defaults` are those of a user's learner, which has no shipped recipe.
    """
    entry, (changes, arguments) = find(env_id), _sort_overrides(storable(overrides or {}))
    if defaults is not None:
        written = _read(name, options) if name else {}
        return decode_recipe(
            own_recipe(storable(defaults), _merge(_merge(written, changes), {"own": arguments}))
        )
    if name is None:
        wants_fast = fast or changes.get("algorithm") == "fast"
        name = _default_name(entry, options, fast=wants_fast)
    written = _read(name, options)
    kind = _type_of(values := _merge(written, changes))
    if kind is OwnRecipe:
        raise UserError(f"the recipe {name} is for a learner of your own; name it with --learner")
    if written.get("algorithm") == "fast" and kind is not FastRecipe:
        raise UserError(
            f"the recipe {name} is for the fast learner, and its settings do not suit "
            f"{values['algorithm']}; choose another, such as --recipe {entry.game.name}"
        )
    if fast and kind is not FastRecipe:
        raise UserError(
            f"the recipe {name} is not for the fast learner; leave out --fast or the recipe. "
            f"For pixels, --fast needs only -O obs_type=pixels"
        )
    return decode_recipe(_merge(values, {kind.arguments: arguments}))


def change_recipe(recipe: Recipe, overrides: Mapping[str, Any]) -> Recipe:
    changes, arguments = _sort_overrides(storable(overrides))
    values = _merge(_merge(msgspec.to_builtins(recipe), changes), {recipe.arguments: arguments})
    if isinstance(recipe, OwnRecipe):
        values = own_recipe(recipe.own, values)
    return decode_recipe(values)


def setting_names() -> list[str]:
    """The keys of recipes, and the usual hyperparameters."""
    return [*_KEYS, *FastSettings.__struct_fields__, *_SB3_SETTINGS]


def misplaced_setting(name: str, value: Any) -> str:
    return (
        f"{name} is a setting of the learner, and not an option of the env; give it as "
        f'settings={{"{name}": {brief(value)}}} in Python, or with --set on the command line'
    )


def storable(settings: Mapping[str, Any]) -> dict[str, Any]:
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


def decode_recipe(values: Mapping[str, Any]) -> Recipe:
    refuse_unknown(values, _KEYS, "recipe key")
    kind, values = _type_of(values), storable(values)
    own = {key: value for key, value in values.items() if key in kind.__struct_fields__}
    for key in (key for key in values if key not in (*own, "algorithm") and values[key]):
        problem = f"the recipe's {key} has no effect, as its algorithm is {kind().algorithm!r}"
        if key not in _ONCE_IGNORED:
            raise UserError(
                f"{problem}; use level_replay for a curriculum, and net_arch for layers"
            )
        warnings.warn(f"{problem}; remove that table", stacklevel=2)
    return decode(own, kind)


def _type_of(values: Mapping[str, Any]) -> type[Recipe]:
    return _TYPES[_ALGORITHM.check("algorithm", values.get("algorithm", "ppo"))]


def _sort_overrides(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the recipe's own keys, and the algorithm's arguments."""
    changes: dict[str, Any] = {}
    arguments = {}
    for name, value in overrides.items():
        key, dot, inner = str(name).partition(".")
        if key in _KEYS:
            changes = _merge(changes, {key: {inner: value} if dot else value})
        else:
            arguments[name] = value
    return changes, arguments


def _default_name(entry: Entry, options: Mapping[str, Any], *, fast: bool) -> str:
    # An id's fast recipe is made for its own level or board, and does not suit most others.
    is_unfit = fast and not entry.generated and any(name in options for name in _LEVEL_OPTIONS)
    stems = [entry.env_id, entry.game.name, "default"][is_unfit:]
    if is_unfit and _are_short_tracks(options.get("level")):
        stems.insert(0, "jumpyball-short")
    if is_variant := any(name in options for name in _TASK_OPTIONS):
        stems.insert(0, f"{entry.env_id}-variant")
    has_pixels = options.get("obs_type", entry.defaults.get("obs_type")) == "pixels"
    folder = ("fast/pixels/" if has_pixels else "fast/") if fast else ""
    name = next(folder + stem for stem in stems if folder + stem in shipped_recipes())
    if (has_pixels or is_variant) and not fast and _read(name).get("algorithm") == "fast":
        return _default_name(entry, options, fast=True)
    return name


def _are_short_tracks(levels: Any) -> bool:
    """Whether these are short JumpyBall levels as a run stores them, with four digits a row."""
    return isinstance(levels, list) and all(
        isinstance(each, dict) and 0 < len(each.get("track", "")) <= 4 * _SHORT_ROWS
        for each in levels
    )


def as_count(value: Any) -> Any:
    """A count such as 1e6, which TOML and Python read as a float, as an int."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def shipped_recipes() -> dict[str, Path]:
    paths = sorted(RECIPES.rglob("*.toml"))
    return {path.relative_to(RECIPES).with_suffix("").as_posix(): path for path in paths}


def _read(
    name: files.PathLike, options: Collection[str] = (), folder: Path = Path(), depth: int = 0
) -> dict[str, Any]:
    shipped = shipped_recipes()
    name = name if isinstance(name, str) else Path(name).as_posix()  # "fast/short" on Windows too
    path = shipped.get(name, folder / name)
    if path.suffix.lower() != ".toml":
        raise UserError(f"unknown recipe {name!r}; give a .toml file or {', '.join(shipped)}")
    with documents.naming(path):
        recipe = parse_toml(files.read_text(path, 1_000_000))
        if not recipe:
            warnings.warn(f"the recipe {path} is empty, so the defaults apply", stacklevel=2)
        base = recipe.pop("base", None)
        if depth > len(shipped):
            raise FormatError("its chain of `base` recipes never ends")
        refuse_unknown(recipe, _KEYS, "recipe key")
    if name in shipped and "shaping" in recipe:
        recipe["shaping"] = {k: v for k, v in recipe["shaping"].items() if k not in options}
    if base is None:
        return recipe
    return _merge(_read(str(base), options, path.parent, depth + 1), recipe)


def check_buffer(what: str, observations: int, bytes_each: int) -> None:
    if (needed := observations * bytes_each) > MAX_BUFFER_BYTES:
        raise UserError(
            f"{what} would hold {needed / 2**30:,.1f} GiB of observations, above the limit of "
            f"{MAX_BUFFER_BYTES >> 30} GiB; make it smaller"
        )


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged
