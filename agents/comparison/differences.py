"""Which settings differ between methods, and where that makes a comparison doubtful."""

from collections.abc import Iterator, Mapping
from typing import Any

from jb_agents.comparison.conditions import Conditions
from jb_agents.comparison.methods import Methods
from jb_agents.comparison.metrics import shown
from jb_agents.runs.run import Run
from jb_env.core.settings import recorded
from jb_env.gamekit.registry import lookup_stored
from jb_env.util import documents
from jb_env.util.errors import UserError

_OPTION = "option "
_Settings = dict[str, Any]


def refuse_other_games(runs: list[Run], conditions: Conditions) -> None:
    game = lookup_stored(conditions.id).game
    for run in runs:
        with documents.naming(run.folder):
            own = lookup_stored(run.env_id).game
        if own.name != game.name:
            raise UserError(
                f"{run.folder} plays {own.title}, so it cannot be scored on {conditions.id}; "
                f"compare the runs of one game at a time"
            )


def differing_settings(methods: Methods) -> dict[str, dict[str, Any]]:
    """For each setting that differs, every method's value. None stands for one that is not set."""
    firsts = {name: runs[0] for name, runs in _runs_of(methods).items()}
    settings = {name: _settings_of(run) for name, run in firsts.items()}
    differing = _differing(settings)
    # Across learners nearly every hyperparameter differs, or is missing on one side.
    if "learner" in differing:
        return {
            key: values
            for key, values in differing.items()
            if all(key in each for each in settings.values()) or key.startswith(_OPTION)
        }
    return differing


def doubts(methods: Methods, conditions: Conditions | None) -> list[str]:
    """A sentence for each thing that makes the comparison less than fair."""
    found = [*_within_methods(methods), *_of_budgets(methods)]
    if conditions:
        found += _of_envs(differing_settings(methods), conditions)
        for name, runs in _runs_of(methods).items():
            found += (f"{name}: {each}" for each in conditions.cautions(runs[0]))
    return found


def _within_methods(methods: Methods) -> Iterator[str]:
    for name, runs in _runs_of(methods).items():
        if mixed := _differing({str(run.seed): _settings_of(run) for run in runs}):
            yield (
                f"the runs of {name} differ in more than their seeds ({', '.join(mixed)}), but "
                f"they count as one method"
            )
        if early := [run for run in runs if run.progress["steps"] < run.recipe.steps]:
            stops = ", ".join(f"seed {run.seed} at {run.progress['steps']:,}" for run in early)
            yield (
                f"{name} has runs that have not reached their {early[0].recipe.steps:,} steps "
                f"({stops}); finish them with train --resume"
            )


def _of_budgets(methods: Methods) -> Iterator[str]:
    budgets = {
        name: first.run.recipe.steps if first.run else first.steps
        for name, (first, *_) in methods.items()
    }
    known = {name: steps for name, steps in budgets.items() if steps is not None}
    if len(set(known.values())) > 1:
        yield f"the methods have different budgets of steps ({by_method(known)})"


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
    runs = {name: [each.run for each in seeds if each.run] for name, seeds in methods.items()}
    return {name: each for name, each in runs.items() if each}


def _settings_of(run: Run) -> _Settings:
    """Under the names that `--set` and `-O` take."""
    settings = {"id": run.env_id, "learner": run.learner, "wrappers": run.wrappers}
    settings |= run.recipe.by_name()
    options = _env_options(run.env_id, run.options)
    return settings | {_OPTION + name: value for name, value in options.items()}


def _env_options(env_id: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """With the defaults, so that spelling one out is no difference."""
    return recorded({each.name: each.default for each in lookup_stored(env_id).options} | {**given})


def _differing(settings: Mapping[str, _Settings]) -> dict[str, _Settings]:
    keys = dict.fromkeys(key for each in settings.values() for key in each)
    values = {key: {name: each.get(key) for name, each in settings.items()} for key in keys}
    return {
        key: each
        for key, each in values.items()
        if any(value != next(iter(each.values())) for value in each.values())
    }
