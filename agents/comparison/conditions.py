"""How the runs of a comparison are scored."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jb_agents.evaluation import check_episodes, sweep_evaluation
from jb_agents.gauntlet.tracks import SPLITS
from jb_agents.networks.needs import interface_names
from jb_agents.runs.naming import shown
from jb_agents.runs.run import Run
from jb_env.core.make import portable
from jb_env.core.settings import check_settings, recorded, unused_options
from jb_env.gamekit.registry import find, lookup
from jb_env.util.errors import UserError

EPISODES = 100


class UnsaidConditionsError(UserError):
    """The runs trained under different conditions, and the user has named none to score on."""


@dataclass(frozen=True)
class Conditions:
    """The episodes that all runs of a comparison play.

    Another way of scoring is a subclass with its own `play` and `summary`.
    """

    id: str
    options: dict[str, Any]
    episodes: int
    is_chosen: bool  # by the user; if not, they are those that every run trained under
    is_for_choosing: bool = field(default=False, kw_only=True)  # then they are other episodes

    @property
    def summary(self) -> str:
        """These words follow "Mean return in"."""
        options = ", ".join(f"{name}={shown(value)}" for name, value in self.options.items())
        kind = "validation " * self.is_for_choosing
        return f"{self.episodes:,} {kind}episodes of {self.id}" + f" with {options}" * bool(options)

    @property
    def title(self) -> str:
        return self.id

    def for_sweep(self, metric: str) -> tuple["Conditions", "Conditions"]:
        """The episodes that a winner is chosen on, and those that it is reported on."""
        return replace(self, is_for_choosing=True), self

    def cautions(self, runs: Sequence[Run]) -> list[str]:
        """What a reader must know about this method's scores."""
        return []

    def is_entry(self, runs: Sequence[Run]) -> bool | None:
        """Whether the method kept to a benchmark's rules, or None without a benchmark."""
        return None

    def play(self, run: Run) -> dict[str, float]:
        """The mean of each metric under the evaluation protocol, as `jb-env evaluate` gives it."""
        seed = SPLITS["validation"].first_episode_seed if self.is_for_choosing else None
        result = sweep_evaluation(self.id, self.options, run.folder, self.episodes, seed=seed)
        return {name: each.mean for name, each in result.metrics.items()}

    @property
    def own_options(self) -> set[str]:
        """The options that each run keeps as it trained with them."""
        return set(interface_names(lookup(self.id).game)) - self.options.keys()


def conditions_for(
    runs: Sequence[Run], env_id: str | None, options: Mapping[str, Any], episodes: int | None
) -> Conditions:
    """The user's id, or else what all runs trained on, under the user's options."""
    count = check_episodes(EPISODES if episodes is None else episodes)
    if env_id:
        return Conditions(*portable(find(env_id).env_id, options), count, True)
    distinct = {json.dumps([run.env_id, run.options], sort_keys=True): run for run in runs}
    first, *others = (distinct[key] for key in sorted(distinct))  # whatever the user's order
    conditions = _as_trained(first, options, count)
    for run in others:
        ours, theirs = _rules(conditions), _rules(_as_trained(run, options, count))
        if differing := [key for key in ours if ours[key] != theirs.get(key, ours[key])]:
            words = ["levels" if key == "level" else key for key in differing]
            flags = ["--level PATH" if key == "level" else f"-O {key}=VALUE" for key in differing]
            raise UnsaidConditionsError(
                f"{first.folder} and {run.folder} trained with different {' and '.join(words)}, so "
                f"say what all are to be scored on: give --id ID, or {' '.join(flags)} (in Python, "
                f"id= or {' and '.join(f'{key}=' for key in differing)})"
            )
    return conditions


def _as_trained(run: Run, options: Mapping[str, Any], episodes: int) -> Conditions:
    entry = lookup(run.env_id)
    unused = unused_options(entry, run.options | dict(options))
    kept = {name: value for name, value in run.options.items() if name not in unused}
    base, plain = portable(entry.env_id, kept | dict(options))
    own = set(interface_names(entry.game)) & run.options.keys() - options.keys()
    shared = {name: value for name, value in plain.items() if name not in own}
    return Conditions(base, shared, episodes, bool(options))


def _rules(conditions: Conditions) -> dict[str, Any]:
    """All that decides the episodes, with the defaults spelled out."""
    entry = lookup(conditions.id)
    left_out = {*interface_names(entry.game), *unused_options(entry, conditions.options)}
    given = {name: value for name, value in conditions.options.items() if name not in left_out}
    limit = given.pop("max_episode_steps", None) or entry.max_episode_steps
    settings = check_settings(entry, given)
    rules = {name: value for name, value in settings.options.items() if name not in left_out}
    return {"level": settings.game.levels, **recorded(rules), "max_episode_steps": limit}
