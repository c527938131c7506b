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

_TABLE = Values("a table", lambda value: isinstance(value, dict))
KEYS = (
    Option("algorithm", "ppo", one_of("ppo", "dqn", "rllib"), "SB3's, or RLlib's PPO"),
    Option("steps", 1_000_000, whole(1, 10**15), "env steps in all"),
    Option("n_envs", 256, whole(1, 65_536), "envs that step together"),
    Option("learning_rate", 1e-3, real(0, 1), "at the start"),
    Option("anneal", False, FLAG, "whether the rate falls linearly to 0"),
    Option("curriculum", False, FLAG, "whether difficulty rises with success"),
    Option("env", {}, _TABLE, "env options"),
    Option("shaping", {}, _TABLE, "env options for training alone, not for scoring"),
    Option("policy", {}, _TABLE, "SB3's policy_kwargs"),
    Option("sb3", {}, _TABLE, "the SB3 algorithm's other arguments"),
    Option("rllib", {}, _TABLE, "RLlib's training settings, and num_env_runners"),
)


def load_recipe(
    env_id: str, name: files.PathLike | None = None, overrides: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """A recipe by name or path, or the id's own, or else its game's, with overrides on top.

    An override that is not one of the recipe's keys is an argument of the algorithm.
    """
    if name is None:
        name = env_id if (RECIPES / f"{env_id}.toml").exists() else lookup(env_id).game.name
    known = {key.name for key in KEYS}
    changes = {key: value for key, value in (overrides or {}).items() if key in known}
    arguments = {key: value for key, value in (overrides or {}).items() if key not in known}
    recipe = resolve(KEYS, _merge(_read(name), changes))
    return _merge(recipe, {"rllib" if recipe["algorithm"] == "rllib" else "sb3": arguments})


def _read(name: files.PathLike, folder: Path = Path(), depth: int = 0) -> dict[str, Any]:
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = shipped.get(str(name), folder / name)
    if path.suffix != ".toml":
        raise UserError(f"unknown recipe {str(name)!r}; give a .toml file or {', '.join(shipped)}")
    with documents.naming(path):
        try:
            recipe = tomllib.loads(files.read_bytes(path, 1_000_000).decode("utf-8-sig"))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
            raise FormatError(f"this is not valid TOML: {error}") from None
        base = recipe.pop("base", None)
        if depth > len(shipped):
            raise FormatError("its chain of `base` recipes never ends")
        resolve(KEYS, recipe)
    return recipe if base is None else _merge(_read(str(base), path.parent, depth + 1), recipe)


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged
