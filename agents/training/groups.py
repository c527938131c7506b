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
from jb_env.util.machine import threads_of_one_job
from jb_env.util.progress import Report, progress_bar

ERROR_FILE = "error.txt"


class Group:
    """Runs that differ in their seeds, or also as a sweep's do, in a folder that the caller locked.

    A single run that trains on Ray is a group of one, in the run's own folder.
    """

    def __init__(
        self, folder: Path, runs: list[Run], context: TrainingContext, *, is_sweep: bool = False
    ) -> None:
        self.folder, self.run, self._context = folder, runs[0], context
        self.is_sweep, self._runs = is_sweep, dict(enumerate(runs))
        self._reached = {n: Reached(run.progress["steps"], None) for n, run in self._runs.items()}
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
            stored = {key: Run.open(run.folder).progress for key, run in self._runs.items()}
        except (OSError, UserError):
            return False
        has_all = all(stored[key]["steps"] >= each.steps for key, each in self._reached.items())
        return has_all and not self._failures

    def train(self, *, progress: bool) -> None:
        """Train all runs that are not finished. If some fail, the others go on to their end."""
        try:
            self._train(progress)
        except KeyboardInterrupt:
            for key, cause in sorted(self._failures.items()):
                warn(f"{self._name(key)} failed: {cause}")
            raise
        # That some values do not work is among the things that a sweep is to find out.
        if self.is_sweep and 0 < len(self._failures) < len(self._runs):
            warn(self._failure_message())
        elif self._failures:
            raise UserError(self._failure_message())

    def _name(self, key: int) -> str:
        run = self._runs[key]
        return f"seed {run.seed}" + f" of {run.folder.parent.name}" * self.is_sweep

    def _train(self, progress: bool) -> None:
        waiting = [key for key, run in self._runs.items() if not _is_finished(run)]
        if not waiting:
            return
        for key in waiting:
            (self._runs[key].folder / ERROR_FILE).unlink(missing_ok=True)
        share = 1 if self._context.ray else threads_of_one_job(len(waiting))  # Ray gives one core.
        self._context = self._context._replace(threads=share)
        total, first = sum(run.recipe.steps for run in self._runs.values()), self._runs[waiting[0]]
        with progress_bar(f"Training {self.folder.name}", total, shown=progress) as report:
            receive = functools.partial(self._receive, report)
            if self._context.class_for(first)._uses_ray:  # Each run then uses the whole cluster.
                for key in waiting:
                    job = functools.partial(train_here, self._context, self._runs[key].folder)
                    if failure := attempt(job, functools.partial(receive, key)):
                        receive(key, failure)
            elif self._context.ray:
                with contextlib.ExitStack() as locks:
                    for folder in {self._runs[key].folder for key in waiting} - {self.folder}:
                        locks.enter_context(locked(folder))
                    run_on_ray(waiting, self._packed_job, receive, self._context.ray)
            else:
                # A user's code may keep a state in its module, which the next run must not see.
                is_ours = not (self._context.wrappers or has_users_code(first))
                run_in_processes(waiting, self._packed_job, receive, is_ours)

    def _packed_job(self, key: int) -> bytes:
        run, context = self._runs[key], self._context
        arguments = (lookup(run.env_id), context._replace(ray=False), run.folder)
        if context.ray and (stored := Saves(run.folder).latest()):
            return _pack(functools.partial(train_a_copy, *arguments, stored), run, context)
        return _pack(functools.partial(train_in_worker, *arguments), run, context)

    def _receive(self, report: Report, key: int, message: Any) -> None:
        folder = self._runs[key].folder
        if isinstance(message, Saved):
            message.write(folder, self._side_jobs)
        elif isinstance(message, Warned) and message.text not in self._warned:
            self._warned.add(message.text)
            warn(message.text)
        elif isinstance(message, Reached):
            self._reached[key] = message
        elif isinstance(message, Failure):
            self._failures[key] = " ".join(message.cause.split())
            if message.traceback:
                with self._side_jobs.attempt(f"write {folder / ERROR_FILE}"):
                    text = message.traceback.encode(errors="backslashreplace")
                    files.write_bytes(folder / ERROR_FILE, text)
        with self._side_jobs.attempt("show the progress"):
            self._show_progress(report)

    def _show_progress(self, report: Report) -> None:
        totals = {key: run.recipe.steps for key, run in self._runs.items()}
        steps = {key: min(each.steps, totals[key]) for key, each in self._reached.items()}
        done = [key for key in totals.keys() - self._failures if steps[key] == totals[key]]
        # Runs that have only just begun would pull the mean of the finished ones up and down.
        points = [point for key in done or totals if (point := self._reached[key].point)]
        notes = [f"{len(done)} of {len(totals)} {'runs' if self.is_sweep else 'seeds'} done"]
        notes += [f"{len(self._failures)} failed"] if self._failures else []
        notes += [describe_points(points)] if points and not self.is_sweep else []
        report(sum(steps.values()), ", ".join(notes))

    def _failure_message(self) -> str:
        keys = sorted(self._failures)
        traceback = self._runs[keys[0]].folder / ERROR_FILE
        where = f" (the traceback is in {traceback})" if traceback.exists() else ""
        others = len(self._runs) - len(keys)
        return (
            f"{self._name(keys[0])} failed: {self._failures[keys[0]].rstrip('.')}{where}. "
            + f"These failed too: {', '.join(map(self._name, keys[1:]))}. " * (len(keys) > 1)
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
