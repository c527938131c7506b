"""Making a group's runs, or finding them again.

Every run is stored before any trains. So a group that was stopped at any time can be resumed from
its folder alone, and starting a run is the same job as resuming it.
"""

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path

from jb_agents.runs.folders import claimed, latest_run, locked
from jb_agents.runs.group import (
    MOST_RUNS,
    add_seeds,
    refuse_lost_run,
    seed_folder,
    seeds_in,
    seeds_of,
)
from jb_agents.runs.run import RUN_FILE, SEED_RUNS, Run
from jb_agents.training.context import TrainingContext
from jb_agents.training.groups import Group, check_can_travel
from jb_agents.training.plan import Plan
from jb_agents.training.runner import open_runner
from jb_env.util.errors import UserError
from jb_env.util.options import int_range


def open_group(
    plan: Plan, count: int | None, folder: Path | None, resume: bool, stack: contextlib.ExitStack
) -> Group:
    """A group with all its runs stored, whose folder stays locked as long as the stack is open."""
    seeds, request = seeds_from(plan, count), plan.request._replace(seed=None)
    if resume and not folder:
        folder = latest_run(request.entry.env_id, request.options, request.matches, SEED_RUNS)
    if resume and folder and (folder / RUN_FILE).exists():
        raise UserError(f"{folder} is a single run, and not one for each seed; leave out seeds")
    if resume and folder and not folder.is_dir():
        raise UserError(f"{folder}: no such folder; leave out resume to start the training")
    if resume and folder and seeds_in(folder):
        stack.enter_context(locked(folder))
        runs, context = resumed_runs(plan, count, folder)
    else:  # It may have been stopped before it stored its first run.
        seeds = (folder and count is None and seeds_of(folder)) or seeds
        model, context = checked_run(plan), plan.context
        runs = stored_runs(model, stack.enter_context(claimed(folder, model.name)), seeds)
    return Group(runs[0].folder.parent, runs, context)


def seeds_from(plan: Plan, count: int | None) -> Sequence[int]:
    count = 1 if count is None else int(int_range(1, MOST_RUNS).check("seeds", count))
    first = int_range(0, 2**32 - count).check("seed", plan.request.seed or 0)
    return range(first, first + count)


def checked_run(plan: Plan) -> Run:
    """Its learner is built once here, so that refused settings leave no folder behind."""
    model = plan.new_run()
    check_can_travel(model, plan.context)
    with open_runner(model, plan.context) as runner:
        runner.check_can_be_scored()
    return model


def stored_runs(model: Run, group: Path, seeds: Sequence[int]) -> list[Run]:
    add_seeds(group, seeds)
    return [_stored_like(model, group, seed) for seed in seeds]


def resumed_runs(plan: Plan, count: int | None, group: Path) -> tuple[list[Run], TrainingContext]:
    stored = seeds_in(group)
    first = seeds_of(group)[0] if plan.request.seed is None else plan.request.seed
    if count is None and plan.request.seed is not None:
        raise UserError(
            f"{group} holds a run for each seed; add seeds, or resume {seed_folder(group, first)}"
        )
    seeds: Sequence[int] = seeds_of(group) if count is None else range(first, first + count)
    for seed in seeds:
        refuse_lost_run(seed_folder(group, seed))
    runs = {}
    for seed in [each for each in seeds if each in stored] or stored[:1]:
        # With its seed given, a finished run counts as a repeated command, which is no mistake.
        own = plan._replace(request=plan.request._replace(seed=seed))
        runs[seed], context = own.reopened(seed_folder(group, seed))
    model = next(iter(runs.values()))
    check_can_travel(model, context)
    for run in (runs[seed] for seed in seeds if seed in runs):
        stored_run = Run.open(run.folder)
        if (run.recipe, run.code) != (stored_run.recipe, stored_run.code):
            with locked(run.folder):
                dataclasses.replace(Run.open(run.folder), recipe=run.recipe, code=run.code).save()
    add_seeds(group, seeds)
    return [runs.get(seed) or _stored_like(model, group, seed) for seed in seeds], context


def _stored_like(model: Run, group: Path, seed: int) -> Run:
    """A new run with the model's settings."""
    fresh = Run(seed_folder(group, seed), model.env_id, model.options, model.recipe, seed)
    run = dataclasses.replace(model, folder=fresh.folder, seed=seed, progress=fresh.progress)
    with claimed(run.folder, run.name):
        run.save()
    return run
