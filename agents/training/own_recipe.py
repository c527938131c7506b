"""The recipe of a user's learner, whose settings are those in the class's `defaults`."""

from collections.abc import Mapping
from typing import Any

from msgspec import UNSET, UnsetType

from jb_agents.training.settings import Recipe, Table
from jb_env.util.errors import UserError, brief
from jb_env.util.options import refuse_unknown

_OURS = ("steps", "n_envs", "env", "shaping", "level_replay")


class OwnRecipe(Recipe, tag="own"):
    learner, arguments = "jb_agents.training.learner_backend:learner_backend", "own"

    # A learner that has these lists them in its defaults, and they go into its table.
    learning_rate: UnsetType = UNSET  # type: ignore[assignment]
    anneal: UnsetType = UNSET  # type: ignore[assignment]
    own: Table = {}


def own_recipe(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A recipe's values, from a learner's defaults and the user's recipe and overrides."""
    changes = dict(given)
    if (algorithm := changes.pop("algorithm", "own")) != "own":
        raise UserError(
            f"this recipe is for the algorithm {brief(algorithm)}; for a learner of your own, "
            f'leave the recipe out, or write one with algorithm = "own"'
        )
    if not isinstance(table := changes.pop("own", {}), dict):
        raise UserError(f"own must be a table, not {brief(table)}")
    changes = table | changes
    refuse_unknown(changes, list(dict.fromkeys([*defaults, *_OURS])), "setting of this learner")
    values = {**defaults, **{k: _like(k, defaults.get(k), v) for k, v in changes.items()}}
    ours = {key: values.pop(key) for key in _OURS if key in values}
    return {"algorithm": "own", **ours, "own": values}


def _like(name: str, default: Any, value: Any) -> Any:
    """The value, if it is a number where its default is one. A count such as 1e3 becomes an int."""
    if type(default) not in (int, float) or value is None:
        return value
    if type(value) not in (int, float):
        raise UserError(f"{name} must be a number, like its default {default}, not {brief(value)}")
    return int(value) if type(default) is int and float(value).is_integer() else value
