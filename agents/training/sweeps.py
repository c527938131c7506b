"""Making a sweep's groups, one for each combination of its values, or finding them again."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from jb_agents.runs.folders import claimed, latest_run, locked
from jb_agents.runs.group import MOST_RUNS, Sweep, add_seeds, seeds_in, seeds_of, sweep_of
from jb_agents.runs.run import SWEEP_RUNS
from jb_agents.training.groups import Group
from jb_agents.training.opening_groups import (
    checked_run,
    resumed_runs,
    seeds_from,
    stored_runs,
)
from jb_agents.training.plan import Plan
from jb_env.core.settings import recorded
from jb_env.gamekit.level import BaseLevel
from jb_env.util.errors import UserError, brief

PlanWith: TypeAlias = Callable[[Mapping[str, Any]], Plan]  # the plan with some of the values


def open_sweep(
    plan_with: PlanWith,
    given: Any,
    options: Collection[str],
    count: int | None,
    folder: Path | None,
    resume: bool,
    stack: contextlib.ExitStack,
) -> Group:
    """As `open_group`. Without `given` values, those of the folder are resumed.

    `options` names the env options that the user gave beside the sweep.
    """
    plan = plan_with({})
    request = plan.request._replace(seed=None)
    resumed = None
    if resume:
        resumed = folder or latest_run(
            request.entry.env_id, request.options, request.matches, SWEEP_RUNS
        )
    stored = sweep_of(resumed) if resumed else None
    values = None if given is None else _checked(given)
    sweep = (
        stored if values is None else Sweep({k: list(map(_plain, v)) for k, v in values.items()})
    )
    if not sweep or (resumed and (sweep != stored or str(sweep) != str(stored))):  # also in order
        found = f"the sweep {stored}" if stored else "no sweep"
        raise UserError(f"{resumed} holds {found}; for other values, start a new one")
    for name in sweep.values.keys() & {*request.settings, *options}:
        raise UserError(f"{name} is also given outside the sweep; leave it out there")
    seeds = seeds_from(plan, count)
    if resumed:
        stack.enter_context(locked(resumed))
        if count is None:
            seeds = seeds_of(resumed)
        elif plan.request.seed is None:
            seeds = range(first := seeds_of(resumed)[0], first + count)
    if (total := len(seeds) * sweep.size) > MOST_RUNS:
        raise UserError(
            f"the sweep has {total:,} runs, above the limit of {MOST_RUNS:,}; give fewer values"
        )
    # Every combination is checked before any is stored.
    plans, models = {}, {}
    for each in sweep.combinations():
        with _naming(each.name):
            own = {name: values[name][at] for name, at in each.places.items()} if values else {}
            plans[each.folder] = plan_with(own)
            if resumed and seeds_in(resumed / each.folder):
                continue
            if not values:
                raise UserError("its runs are missing; repeat the first command, with --resume")
            models[each.folder] = checked_run(plans[each.folder])
    if resumed:
        folder = resumed
    else:
        folder = stack.enter_context(claimed(folder, next(iter(models.values())).name))
        add_seeds(folder, seeds, sweep)
    runs, context = [], plan.context
    for name, own_plan in plans.items():
        if name in models:
            runs += stored_runs(models[name], folder / name, seeds)
        else:
            found_runs, context = resumed_runs(own_plan, count, folder / name)
            runs += found_runs
    add_seeds(folder, seeds)
    return Group(folder, runs, context, is_sweep=True)


@contextlib.contextmanager
def _naming(combination: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"the sweep cannot train {combination}: {error}") from None


def _checked(given: Any) -> dict[str, list[Any]]:
    if not (isinstance(given, Mapping) and given and all(isinstance(x, str) for x in given)):
        raise UserError(f'sweep must be a dict like {{"gamma": [0.9, 0.99]}}, not {brief(given)}')
    for name, values in given.items():
        is_list = isinstance(values, list | tuple | range) or np.ndim(values) > 0
        if not (is_list and 2 <= len(values[: MOST_RUNS + 1]) <= MOST_RUNS):
            raise UserError(
                f"a sweep needs from 2 to {MOST_RUNS:,} values of {name}, not {brief(values)}; "
                f"list them, as in --sweep gamma=0.9,0.99"
            )
        plain = list(map(_plain, values))
        if twice := [each for each in plain if plain.count(each) > 1]:
            raise UserError(f"the sweep has {name}={brief(twice[0])} twice; give each value once")
    return {name: list(values) for name, values in given.items()}


def _plain(value: Any) -> Any:
    """As the sweep lists it. Each run stores its own levels."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, BaseLevel | os.PathLike):
        return value.name if isinstance(value, BaseLevel) else os.fspath(value)
    return recorded({"": value})[""]
