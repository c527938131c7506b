"""A group: one training with several seeds, each a run of its own in a common folder."""

import contextlib
import functools
from pathlib import Path
from typing import Any

from jb_agents.parallel.jobs import Failure, Job, attempt, pack
from jb_agents.parallel.processes import run_in_processes
from jb_agents.parallel.ray_cluster import run_on_ray
from jb_agents.policies.probe import has_users_code
from jb_agents.runs.folders import locked
from jb_agents.runs.run import RUN_FILE, Run
from jb_agents.runs.side_jobs import SideJobs, warn
from jb_agents.training.context import TrainingContext
from jb_agents.training.measuring.curve import describe_points
from jb_agents.training.seed_jobs import (
    Reached,
    Saved,
    Saves,
    Warned,
    train_a_copy,
    train_here,
    train_in_worker,
)
from jb_env.gamekit.registry import lookup
from jb_env.util import files
from jb_env.util.errors import UserError
from jb_env.util.progress import Report, progress_bar

ERROR_FILE = "error.txt"


class Group:
    """Runs that differ only in their seeds, in a folder that the caller has locked.

    A single run that trains on Ray is a group of one, in the run's own folder.
    """

    def __init__(self, folder: Path, runs: list[Run], context: TrainingContext) -> None:
        self.folder, self.run, self._context = folder, runs[0], context
        self._runs = {run.seed: run for run in runs}
        self._reached = {run.seed: Reached(run.progress["steps"], None) for run in runs}
        self._failures: dict[int, str] = {}
        self._warned: set[str] = set()
        self._side_jobs = SideJobs()

    @property
    def runs(self) -> list[Run]:
        """As they are stored now."""
        return [Run.open(run.folder) for run in self._runs.values()]

    @property
    def is_saved(self) -> bool:
        """Whether each run's folder has all the steps that the run has reported."""
        try:
            stored = {seed: Run.open(run.folder).progress for seed, run in self._runs.items()}
        except (OSError, UserError):
            return False
        has_all = all(stored[seed]["steps"] >= each.steps for seed, each in self._reached.items())
        return has_all and not self._failures

    def train(self, *, progress: bool) -> None:
        """Train all runs that are not finished. If some fail, the others go on to their end."""
        try:
            self._train(progress)
        except KeyboardInterrupt:
            for seed, cause in sorted(self._failures.items()):
                warn(f"seed {seed} failed: {cause}")
            raise
        if self._failures:
            raise UserError(self._failure_message())

    def _train(self, progress: bool) -> None:
        waiting = [seed for seed, run in self._runs.items() if not _is_finished(run)]
        if not waiting:
            return
        for seed in waiting:
            (self._runs[seed].folder / ERROR_FILE).unlink(missing_ok=True)
        total, first = sum(run.recipe.steps for run in self._runs.values()), self._runs[waiting[0]]
        with progress_bar(f"Training {self.folder.name}", total, shown=progress) as report:
            receive = functools.partial(self._receive, report)
            if self._context.class_for(first)._uses_ray:  # Each run then uses the whole cluster.
                for seed in waiting:
                    job = functools.partial(train_here, self._context, self._runs[seed].folder)
                    if failure := attempt(job, functools.partial(receive, seed)):
                        receive(seed, failure)
            elif self._context.ray:
                with contextlib.ExitStack() as locks:
                    for folder in {self._runs[seed].folder for seed in waiting} - {self.folder}:
                        locks.enter_context(locked(folder))
                    run_on_ray(waiting, self._packed_job, receive, self._context.ray)
            else:
                # A user's code may keep a state in its module, which the next seed must not see.
                is_ours = not (self._context.wrappers or has_users_code(first))
                run_in_processes(waiting, self._packed_job, receive, is_ours)

    def _packed_job(self, seed: int) -> bytes:
        run, context = self._runs[seed], self._context
        arguments = (lookup(run.env_id), context._replace(ray=False), run.folder)
        if context.ray and (stored := Saves(run.folder).latest()):
            return _pack(functools.partial(train_a_copy, *arguments, stored), run, context)
        return _pack(functools.partial(train_in_worker, *arguments), run, context)

    def _receive(self, report: Report, seed: int, message: Any) -> None:
        folder = self._runs[seed].folder
        if isinstance(message, Saved):
            message.write(folder, self._side_jobs)
        elif isinstance(message, Warned) and message.text not in self._warned:
            self._warned.add(message.text)
            warn(message.text)
        elif isinstance(message, Reached):
            self._reached[seed] = message
        elif isinstance(message, Failure):
            self._failures[seed] = " ".join(message.cause.split())
            if message.traceback:
                with self._side_jobs.attempt(f"write {folder / ERROR_FILE}"):
                    text = message.traceback.encode(errors="backslashreplace")
                    files.write_bytes(folder / ERROR_FILE, text)
        with self._side_jobs.attempt("show the progress"):
            self._show_progress(report)

    def _show_progress(self, report: Report) -> None:
        totals = {seed: run.recipe.steps for seed, run in self._runs.items()}
        steps = {seed: min(each.steps, totals[seed]) for seed, each in self._reached.items()}
        done = [seed for seed in totals.keys() - self._failures if steps[seed] == totals[seed]]
        # Runs that have only just begun would pull the mean of the finished ones up and down.
        points = [point for seed in done or totals if (point := self._reached[seed].point)]
        notes = [f"{len(done)} of {len(totals)} seeds done"]
        notes += [f"{len(self._failures)} failed"] if self._failures else []
        notes += [describe_points(points)] if points else []
        report(sum(steps.values()), ", ".join(notes))

    def _failure_message(self) -> str:
        seeds = sorted(self._failures)
        traceback = self._runs[seeds[0]].folder / ERROR_FILE
        where = f" (the traceback is in {traceback})" if traceback.exists() else ""
        others = len(self._runs) - len(seeds)
        return (
            f"seed {seeds[0]} failed: {self._failures[seeds[0]].rstrip('.')}{where}. "
            + f"These seeds failed too: {', '.join(map(str, seeds[1:]))}. " * (len(seeds) > 1)
            + f"{self.folder} has {others} of {len(self._runs)} runs finished. To try the rest "
            f"again, repeat the command with --resume, or with resume=True in Python"
        )


def check_can_travel(run: Run, context: TrainingContext) -> None:
    """Refuse a user's code that cannot be sent to another process."""
    if not context.class_for(run)._uses_ray:
        _pack(functools.partial(train_in_worker, lookup(run.env_id), context), run, context)


def _is_finished(run: Run) -> bool:
    """A save ends with the tables, so one that was cut short leaves them older than run.json."""
    try:
        saved, *tables = ((run.folder / x).stat().st_mtime_ns for x in (RUN_FILE, *run.tables()))
    except OSError:
        return False
    return bool(run.progress["steps"] >= run.recipe.steps and min(tables) >= saved)


def _pack(job: Job, run: Run, context: TrainingContext) -> bytes:
    code = [*lookup(run.env_id).game.__mro__, *context.wrappers]
    code += context.own_learner.__mro__ if context.own_learner else ()
    with_torch = bool(context.wrappers) or run.learner != "fast"
    return pack(job, code, for_other_machines=bool(context.ray), with_torch=with_torch)
