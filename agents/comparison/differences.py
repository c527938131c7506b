"""Which settings differ between methods, and where that makes a comparison doubtful."""

from collections.abc import Iterator, Mapping
from typing import Any

from jb_agents.comparison.conditions import Conditions
from jb_agents.comparison.methods import Methods, runs_of
from jb_agents.runs.naming import shown
from jb_agents.runs.run import Run
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import find, lookup_stored
from jb_env.util import documents
from jb_env.util.errors import UserError

_OPTION = "option "
_Settings = dict[str, Any]


def refuse_other_games(runs: list[Run], env_id: str) -> None:
    for run in runs:
        with documents.naming(run.folder):
            own = lookup_stored(run.env_id).game
        if own.name != find(env_id).game.name:
            raise UserError(
                f"{run.folder} plays {own.title}, so it cannot be scored on {env_id}; "
                f"compare the runs of one game at a time"
            )


def refuse_mixed_methods(methods: Methods) -> None:
    """An interval over runs that differ in more than their seeds would be of no method."""
    for name, runs in _runs_of(methods).items():
        if mixed := _differing({str(run.seed): run for run in runs}):
            key, values = next(iter(mixed.items()))
            raise UserError(
                f"the runs of {name} differ in more than their seeds: in {', '.join(mixed)}. By "
                f"seed, {key} is {by_method(values)}. Give each kind as a method of its own"
            )


def differing_settings(methods: Methods) -> dict[str, dict[str, Any]]:
    """For each setting that differs, every method's value. None stands for one that is not set."""
    return _differing({name: runs[0] for name, runs in _runs_of(methods).items()})


def doubts(methods: Methods, conditions: Conditions | None) -> list[str]:
    """A sentence for each thing that makes the comparison less than fair."""
    found = [*_of_unfinished(methods), *_of_budgets(methods)]
    if conditions:
        found += _of_envs(differing_settings(methods), conditions)
        for name, runs in _runs_of(methods).items():
            found += (f"{name}: {each}" for each in conditions.cautions(runs))
    return found


def _of_unfinished(methods: Methods) -> Iterator[str]:
    for name, seeds in methods.items():
        if early := runs_of(each for each in seeds if each.stopped_early):
            stops = ", ".join(f"seed {run.seed} at {run.progress['steps']:,}" for run in early)
            yield (
                f"{name} has runs that have not reached their {early[0].recipe.steps:,} steps "
                f"({stops}), so it gets no verdict; finish them with train --resume"
            )


def _of_budgets(methods: Methods) -> Iterator[str]:
    budgets: dict[str, Any] = {}
    for name, seeds in methods.items():
        steps = [x.run.steps_in_all(x.run.recipe.steps) if x.run else x.steps or 0 for x in seeds]
        if steps != [0] * len(steps):
            budgets[name] = "unknown" if None in steps else max(each or 0 for each in steps)
    if len(set(budgets.values())) > 1:
        inherited = ", with those that they inherited" * bool(origins_of(methods))
        yield f"the methods have different budgets of steps{inherited} ({by_method(budgets)})"


def origins_of(methods: Methods) -> dict[str, str]:
    """What each method that did not start from nothing started from, in words."""
    found = {}
    for name, runs in _runs_of(methods).items():
        if origins := list(dict.fromkeys(str(run.origin) for run in runs if run.origin)):
            found[name] = origins[0] + f", and from {len(origins) - 1} more" * (len(origins) > 1)
    return found


def _of_envs(differing: Mapping[str, _Settings], conditions: Conditions) -> Iterator[str]:
    for key, values in differing.items():
        name = key.removeprefix(_OPTION)
        if key == "id":
            scored = f"all are scored on {conditions.id}"
        elif name == key:
            continue
        elif name in conditions.own_options:
            scored = "each is scored with its own"
        else:
            value = _env_options(conditions.id, conditions.options).get(name)
            scored = f"all are scored with {name}={shown(value)}"
        yield f"the methods trained with a different {key} ({by_method(values)}); {scored}"


def by_method(values: Mapping[str, Any]) -> str:
    return "; ".join(f"{name}: {shown(value)}" for name, value in values.items())


def _runs_of(methods: Methods) -> dict[str, list[Run]]:
    return {name: runs for name, seeds in methods.items() if (runs := runs_of(seeds))}


def _settings_of(run: Run) -> _Settings:
    """Under the names that `--set` and `-O` take."""
    settings: _Settings = {"id": run.env_id, "learner": run.learner, "wrappers": run.wrappers}
    settings |= run.recipe.by_name()
    inherited = run.steps_in_all(0)
    settings["inherited steps"] = "unknown" if inherited is None else inherited
    options = _env_options(run.env_id, run.options)
    return settings | {_OPTION + name: value for name, value in options.items()}


def _env_options(env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """With the defaults, so that spelling one out is no difference."""
    return recorded({each.name: each.default for each in lookup_stored(env_id).options} | {**given})


def _differing(runs: Mapping[str, Run]) -> dict[str, _Settings]:
    codes = {name: run.code or {} for name, run in runs.items()}
    settings = {name: _settings_of(run) for name, run in runs.items()}
    # Other wrappers or learners have other entries, and an old run has none: that says nothing.
    is_alike = len({(run.learner, *run.wrappers, run.code is None) for run in runs.values()}) == 1
    for name, code in codes.items():
        settings[name] |= {
            key: value
            for key, value in code.items()
            if is_alike or all(key in each for each in codes.values())
        }
    keys = dict.fromkeys(key for each in settings.values() for key in each)
    if len({run.learner for run in runs.values()}) > 1:
        # Across learners nearly every hyperparameter is missing on one side.
        own = [run.recipe.settings.keys() for run in runs.values()]
        keys = {key: None for key in keys if len({key.partition(".")[0] in x for x in own}) == 1}
    values = {key: {name: each.get(key) for name, each in settings.items()} for key in keys}
    return {
        key: each
        for key, each in values.items()
        if any(value != next(iter(each.values())) for value in each.values())
    }
