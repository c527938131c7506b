"""Recipes: small settings files that say how to train."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jb_env.gamekit.registry import lookup
from jb_env.util import documents, files
from jb_env.util.errors import FormatError, UserError
from jb_env.util.options import FLAG, Option, Values, one_of, real, resolve, whole

RECIPES = Path(__file__).parents[1] / "recipes"
FAST_LIMITS = (
    "The fast learner trains on the grid of the three action games; "
    "for pixels, DQN and Minesweeper, leave out --fast and use a recipe of "
    "Stable-Baselines3, such as --recipe pixels"
)
MAX_BUFFER_BYTES = 8 * 2**30

_TABLE = Values("a table", lambda value: isinstance(value, dict))
KEYS = (
    Option(
        "algorithm",
        "ppo",
        one_of("fast", "ppo", "dqn", "rllib"),
        "our own PPO, SB3's PPO or DQN, or RLlib's PPO",
    ),
    Option("steps", 1_000_000, whole(1, 10**15), "env steps in all"),
    Option("n_envs", 256, whole(1, 65_536), "envs that step together"),
    Option("learning_rate", 1e-3, real(0, 1), "at the start"),
    Option("anneal", False, FLAG, "whether the rate falls linearly to 0"),
    Option("curriculum", False, FLAG, "whether difficulty rises with success"),
    Option("env", {}, _TABLE, "env options"),
    Option("shaping", {}, _TABLE, "env options for training alone, not for scoring"),
    Option("fast", {}, _TABLE, "the fast learner's settings"),
    Option("level_replay", {}, _TABLE, "the arguments of a LevelReplay, if there is to be one"),
    Option("policy", {}, _TABLE, "SB3's policy_kwargs"),
    Option("sb3", {}, _TABLE, "the SB3 algorithm's other arguments"),
    Option("rllib", {}, _TABLE, "RLlib's training settings, and num_env_runners"),
)


def load_recipe(
    env_id: str,
    name: files.PathLike | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    fast: bool = False,
    has_users_level: bool = False,
) -> dict[str, Any]:
    """A recipe by name or path, or the id's own, or else its game's, with overrides on top.

    An override is a key, "table.key", or else an argument of the algorithm.
    """
    changes, arguments = _sort_overrides(overrides or {})
    if name is None:
        wants_fast = fast or changes.get("algorithm") == "fast"
        name = _default_name(env_id, fast=wants_fast, has_users_level=has_users_level)
    written = _read(name)
    recipe = resolve(KEYS, whole_numbers(_merge(written, changes)))
    if written.get("algorithm") == "fast" != recipe["algorithm"]:
        raise UserError(
            f"the recipe {name} is for the fast learner, and its settings do not suit "
            f"{recipe['algorithm']}; choose another, such as --recipe {lookup(env_id).game.name}"
        )
    if fast and recipe["algorithm"] != "fast":
        raise UserError(f"the recipe {name} is not for the fast learner. {FAST_LIMITS}")
    table = {"ppo": "sb3", "dqn": "sb3"}.get(recipe["algorithm"], recipe["algorithm"])
    return _merge(recipe, {table: arguments})


def _sort_overrides(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Those of the recipe's own keys, and the algorithm's arguments."""
    changes: dict[str, Any] = {}
    arguments, known = {}, {key.name for key in KEYS}
    for name, value in overrides.items():
        key, dot, inner = str(name).partition(".")
        if key in known:
            changes = _merge(changes, {key: {inner: value} if dot else value})
        else:
            arguments[name] = value
    return changes, arguments


def _default_name(env_id: str, *, fast: bool, has_users_level: bool) -> str:
    entry = lookup(env_id)
    # A fixed level's fast recipe is cut to that level, and too short for most others.
    is_unfit = fast and has_users_level and not entry.generated
    for stem in [entry.game.name] if is_unfit else [env_id, entry.game.name]:
        if (name := f"fast/{stem}" if fast else stem) in shipped_recipes():
            return name
    raise UserError(f"there is no fast recipe for {env_id}. {FAST_LIMITS}")


def whole_numbers(recipe: Mapping[str, Any]) -> dict[str, Any]:
    """The recipe with counts such as 1e6, which TOML and Python read as floats, as ints."""
    return {
        key: as_count(value) if key in ("steps", "n_envs") else value
        for key, value in recipe.items()
    }


def as_count(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def shipped_recipes() -> dict[str, Path]:
    paths = sorted(RECIPES.rglob("*.toml"))
    return {path.relative_to(RECIPES).with_suffix("").as_posix(): path for path in paths}


def _read(name: files.PathLike, folder: Path = Path(), depth: int = 0) -> dict[str, Any]:
    shipped = shipped_recipes()
    path = shipped.get(str(name), folder / name)
    if path.suffix.lower() != ".toml":
        raise UserError(f"unknown recipe {str(name)!r}; give a .toml file or {', '.join(shipped)}")
    with documents.naming(path):
        text = files.read_text(path, 1_000_000)
        try:
            recipe = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise FormatError(f"this is not valid TOML: {error}") from None
        base = recipe.pop("base", None)
        if depth > len(shipped):
            raise FormatError("its chain of `base` recipes never ends")
        resolve(KEYS, whole_numbers(recipe))
    return recipe if base is None else _merge(_read(str(base), path.parent, depth + 1), recipe)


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
