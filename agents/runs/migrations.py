"""From each earlier version of `run.json` to the next."""

from typing import Any

import msgspec

from jb_agents.runs.stored import GREEDY, TRAINING
from jb_env.core.settings import without_unused
from jb_env.gamekit.registry import ENTRIES
from jb_env.util import documents
from jb_env.util.errors import FormatError

_Document = dict[str, Any]


class _Recipe3(msgspec.Struct):
    """Up to version 3, a recipe was stored in the form of its file, with these defaults."""

    algorithm: str = "ppo"
    steps: int = 1_000_000
    n_envs: int = 256
    learning_rate: float = 1e-3
    anneal: bool = False
    shaping: dict[str, Any] = {}
    level_replay: dict[str, Any] | None = None
    curriculum: bool = False
    policy: dict[str, Any] = {}
    fast: dict[str, Any] = {}
    sb3: dict[str, Any] = {}
    rllib: dict[str, Any] = {}
    own: dict[str, Any] = {}


class _Progress3(msgspec.Struct):
    curve: list[list[Any]]


class _Run3(msgspec.Struct):
    env_id: str
    options: dict[str, Any]
    recipe: _Recipe3
    progress: _Progress3
    learner: str | None = None


def migrate(document: _Document) -> _Document:
    """The document in the present version."""
    for version, step in ((3, _to_3), (4, _to_4)):  # Version 2 only added keys.
        if document["version"] < version:
            document = step(document)
    return document


def _to_3(document: _Document) -> _Document:
    """An empty curriculum table was off, and the options won over the shaping."""
    old = documents.convert(document, _Run3)
    shaping = {name: value for name, value in old.recipe.shaping.items() if name not in old.options}
    changes = {"shaping": shaping, "level_replay": old.recipe.level_replay or None}
    return document | {"recipe": document["recipe"] | changes}


def _to_4(document: _Document) -> _Document:
    """The recipe names its learner, and has that learner's settings in one table."""
    old = documents.convert(document, _Run3)
    recipe, rate = old.recipe, {"learning_rate": old.recipe.learning_rate}
    of_sb3 = rate | {"anneal": recipe.anneal, "policy": recipe.policy} | recipe.sb3
    learner, settings = {
        "fast": ("fast", rate | {"anneal": recipe.anneal} | recipe.fast),
        "ppo": ("sb3", of_sb3),
        "dqn": ("dqn", of_sb3),
        "rllib": ("rllib", rate | {"policy": recipe.policy} | recipe.rllib),
        "own": (old.learner, recipe.own),
    }.get(recipe.algorithm, (None, {}))
    if not learner or (old.learner and recipe.algorithm != "own"):
        raise FormatError("the run is damaged: its recipe does not fit its learner")
    for name in ("verbose", "tensorboard_log"):  # They never had an effect.
        of_sb3.pop(name, None)
    kept = {name: getattr(recipe, name) for name in ("steps", "n_envs", "shaping", "level_replay")}
    retired: dict[str, Any] = {"curriculum": True} if recipe.curriculum else {}
    if learner == "fast":  # The objective has taken the place of a scale on the penalties.
        if (scale := settings.pop("penalty_scale", 1)) == 1:
            settings["caution"] = 0
        else:
            retired["penalty_scale"] = scale
    # Points without the last two entries are from before version 3.
    missing = [None, GREEDY if learner == "fast" else TRAINING]
    curve = [point + missing[len(point) - 3 :] for point in old.progress.curve]
    return document | {
        "options": _options_in_4(old),
        "recipe": {"learner": learner, **kept, "settings": settings, "retired": retired},
        "progress": document["progress"] | {"curve": curve},
    }


def _options_in_4(old: _Run3) -> dict[str, Any]:
    """Some options without an effect were let through, and frame_skip left the step limit alone."""
    if not (entry := ENTRIES.get(old.env_id)):
        return old.options
    options = without_unused(entry, old.options)
    if entry.default_limit(options) != entry.max_episode_steps:
        return {"max_episode_steps": entry.max_episode_steps} | options
    return options
