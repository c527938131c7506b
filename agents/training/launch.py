"""Starting or resuming a run, a group of runs, or a sweep."""

import contextlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jb_agents.runs.folders import claimed, latest_run, locked
from jb_agents.runs.group import seeds_of, sweep_of
from jb_agents.runs.run import Run
from jb_agents.training.groups import Group, check_can_travel
from jb_agents.training.opening_groups import open_group
from jb_agents.training.plan import Plan
from jb_agents.training.runner import open_runner
from jb_agents.training.sweeps import open_sweep
from jb_agents.training.trainer import Trainer
from jb_env.core.display.notebook import notebook_shell
from jb_env.core.display.window import load_pygame
from jb_env.util import files
from jb_env.util.errors import UserError, require


@contextlib.contextmanager
def training(
    id: str,
    steps: int | None,
    options: Mapping[str, Any],
    *,
    seeds: int | None = None,
    sweep: Mapping[str, Any] | None = None,
    folder: files.PathLike | None = None,
    resume: bool = False,
    is_watched: bool = False,
    **arguments: Any,
) -> Iterator[Trainer | Group]:
    """A trainer or a group that is ready to train, in a locked folder. See `train`."""
    plan, place = Plan.of(id, steps, options, **arguments), Path(folder) if folder else None
    request, is_sweep = plan.request, sweep is not None or (resume and place and sweep_of(place))
    is_group = is_sweep or seeds is not None or (resume and place and seeds_of(place))

    def plan_with(values: Mapping[str, Any]) -> Plan:
        names = {"max_episode_steps", *(each.name for each in request.entry.options)}
        own = {name: value for name, value in values.items() if name in names}
        settings = {**request.settings, **{k: v for k, v in values.items() if k not in own}}
        changed: dict[str, Any] = arguments | {"settings": settings, "learner": request.learner}
        return Plan.of(id, None, {**options, **own}, **changed)

    if plan.trust and not resume:
        raise UserError("trust has no effect without resume; leave it out")
    if is_watched:  # A mistake must not wait until the training is over.
        _check_watchable(plan, is_group=bool(is_group))
    with contextlib.ExitStack() as stack:
        if is_sweep:
            yield open_sweep(plan_with, sweep, options, seeds, place, resume, stack)
            return
        if is_group:
            yield open_group(plan, seeds, place, resume, stack)
            return
        if resume:
            place = place or latest_run(request.entry.env_id, request.options, request.matches)
            Run.open(place)
            stack.enter_context(locked(place))
        run, context = plan.reopened(place) if resume and place else (plan.new_run(), plan.context)
        if is_remote := context.ray and not context.class_for(run)._uses_ray:
            if is_watched:
                raise UserError("a run on Ray cannot be watched; leave out either watch or ray")
            check_can_travel(run, context)
        # The learner comes first, so that refused settings leave no folder behind.
        runner = stack.enter_context(open_runner(run, context))
        if not resume:
            runner.check_can_be_scored()
            run.folder = stack.enter_context(claimed(place, run.name))
        if is_remote:
            run.save()
            yield Group(run.folder, [run], context)
        else:
            trainer = Trainer(run, runner)
            if resume:
                trainer.resume()
            yield trainer


def _check_watchable(plan: Plan, *, is_group: bool) -> None:
    if is_group:
        raise UserError(
            "one run can be watched at a time; leave out either watch or seeds and sweep"
        )
    plan.request.entry.game.require_pictures()
    load_pygame()
    if notebook_shell():
        require("anywidget", "notebooks")
