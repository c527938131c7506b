"""What surrounds any learner: resuming, checkpoints, the learning curve and stopping."""

import _thread
import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from jb_agents.learner import DivergedError
from jb_agents.policies.probe import has_users_code
from jb_agents.runs.checkpoints import remove_checkpoint, restore_newest, save_copies
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import SideJobs, cause_of, warn
from jb_agents.runs.stored import CurvePoint
from jb_agents.training.measuring.curve import describe_points
from jb_agents.training.measuring.history import History
from jb_agents.training.measuring.scalar_log import ScalarLog
from jb_agents.training.runner import Runner
from jb_env.util.errors import UserError, printable
from jb_env.util.files import WriteError
from jb_env.util.progress import Report, progress_bar
from jb_env.util.signals import defer_signals

# Gets a way to the present agent, and the curve so far as (steps, return, success).
Watcher: TypeAlias = Callable[[Callable[[], Any], list[Any]], None]

_CHECKPOINTS = 5
_CHECKPOINT_SECONDS = 600
_PATIENCE = 0.3  # seconds that a learner gets after Ctrl-C to end its update, before it is cut off
_PROBE_PATIENCE = 3


class _SaveError(UserError):
    pass


class Trainer:
    """Takes a run, whose folder the caller has locked, on to its recipe's number of steps."""

    def __init__(self, run: Run, runner: Runner) -> None:
        self.run, self.runs, self.runner, self.folder = run, [run], runner, run.folder
        self.watcher: Watcher | None = None
        self.total: int = run.recipe.steps
        self._jobs = SideJobs()
        self._log = ScalarLog(run.folder / "tensorboard", self._jobs)
        self._stops: list[int] = []
        self._report: Report = lambda *_: None
        self._saved_steps, self._saved_at = -1, time.perf_counter()
        self._stored_steps: int | None = None  # that run.json names, once there is one
        self._kept_for_best: set[int] = set()  # checkpoints that no schedule called for

    def resume(self) -> None:
        """Go back to the newest checkpoint that is whole."""
        self._stored_steps = self.run.progress["steps"]
        try:
            restore_newest(self.run, self.runner.learner, self.runner.restore)
        except (OSError, WriteError) as error:
            raise UserError(
                f"{self.run.folder} could not be resumed ({cause_of(error)}), and is as it was; "
                f"try again once there is room and the folder can be read and written"
            ) from error

    def train(self, *, progress: bool) -> None:
        run, runner = self.run, self.runner
        self._history = History(run, runner, self._log, self._jobs)
        with (
            contextlib.closing(self._history),
            defer_signals(_PATIENCE) as self._stops,
            progress_bar(f"Training {run.folder.name}", self.total, shown=progress) as self._report,
        ):
            try:
                self.save()  # Whatever cannot be stored is refused before the work.
                try:
                    with _cut_off_after(self._stops, _PATIENCE):
                        self._learn()
                except (DivergedError, _SaveError):
                    raise
                except BaseException as error:
                    if not (self._stops and isinstance(error, KeyboardInterrupt)):
                        self.save()
                        raise
                self.save()
            except DivergedError:
                raise UserError(
                    f"the numbers stopped being finite by step {runner.steps:,}; {run.folder} "
                    f"keeps its checkpoint at {run.progress['steps']:,}. Start again with a lower "
                    f"learning_rate or smaller rewards"
                ) from None
            if not self._stops:
                self._show_progress()
                self._tell_watcher()
        if not self._stops and (failure := run.progress.get("failure")):
            warn(f"the training of {run.folder} has failed: {printable(failure)}")

    def _learn(self) -> None:
        steps, curve = self.runner.steps, self.run.progress["curve"]
        # A run may have been stopped while it played its last point.
        lacks_point = not curve or curve[-1][0] < self.total <= steps
        self._log.begin(steps + 1 if curve else steps)
        if lacks_point:
            self._history.play_point()
        while self.runner.steps < self.total and self.checkpoint_and_continue():
            self._history.record(*self.runner.update(self.total))

    def checkpoint_and_continue(self) -> bool:
        """Show the progress, save if that is due, and say whether the learner should go on."""
        if self._stops:
            return False
        steps = self.runner.steps
        is_late = time.perf_counter() - self._saved_at > _CHECKPOINT_SECONDS
        before, now = (each * _CHECKPOINTS // self.total for each in (self._saved_steps, steps))
        if steps < self.total and (is_late or now > before):
            self.save()
        elif self.run.progress.get("best") == steps and not self.is_saved:
            self.save(is_for_best=True)
        if steps < self.total:
            self._show_progress()
        self._tell_watcher()
        return True

    def _tell_watcher(self) -> None:
        if self.watcher:
            with self._jobs.attempt("show the training"):
                self.watcher(
                    self.runner.frozen_agent, [each[:3] for each in self.run.progress["curve"]]
                )

    @property
    def is_saved(self) -> bool:
        return self._saved_steps == self.runner.steps

    def _show_progress(self) -> None:
        curve = self.run.progress["curve"]
        with self._jobs.attempt("show the progress"):
            note = describe_points([CurvePoint(*curve[-1])]) if curve else ""
            self._report(self.runner.steps, note)

    def save(self, *, is_for_best: bool = False) -> None:
        run, runner = self.run, self.runner
        if not runner.learner.is_finite():
            raise DivergedError
        with defer_signals():
            try:
                if self._stored_steps is None:  # With this alone, the run can already be resumed.
                    run.save()
                    self._stored_steps = 0
                self._history.update_clocks()
                if not self.is_saved:
                    runner.save_checkpoint()
                    self._history.update_clocks()
                run.progress["steps"] = runner.steps
                run.save()
            except (OSError, WriteError, RuntimeError) as error:  # torch raises the last kind.
                raise self._save_error(error) from error
            self._saved_steps = self._stored_steps = runner.steps
            self._saved_at = time.perf_counter()
            save_copies(run, runner.learner, self._jobs)
            self._remove_superseded(is_for_best=is_for_best)
        if has_users_code(run):  # The probe runs that code, which may hang, so it comes last.
            try:
                with _cut_off_after(self._stops, _PROBE_PATIENCE):
                    runner.save_probe()
            except KeyboardInterrupt:
                if not self._stops:
                    raise

    def _remove_superseded(self, *, is_for_best: bool) -> None:
        kept = self._kept_for_best
        kept |= {self._saved_steps} if is_for_best else set()
        for steps in kept - {self._saved_steps, self.run.progress.get("best")}:
            with self._jobs.attempt("remove a checkpoint that is no longer needed"):
                remove_checkpoint(self.run, steps)
            kept.remove(steps)

    def _save_error(self, error: Exception) -> UserError:
        problem = f"{self.run.folder} could not be saved ({cause_of(error)})"
        if self._stored_steps is None:
            return _SaveError(f"{problem}, so the training did not start")
        return _SaveError(
            f"{problem}, so the training stopped at step {self.runner.steps:,}. The run is whole "
            f"up to step {self._stored_steps:,}. Once there is room and the folder can be written, "
            f"continue it with --resume, or with resume=True in Python"
        )


@contextlib.contextmanager
def _cut_off_after(stops: list[int], patience: float) -> Iterator[None]:
    """Repeat a deferred stop signal once its patience is over, which interrupts the block."""
    is_over = threading.Event()

    def watch() -> None:
        while not is_over.wait(0.1):
            if stops and not is_over.wait(patience + 0.01):
                _thread.interrupt_main(signal.Signals(stops[0]))

    thread = threading.Thread(target=watch, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
