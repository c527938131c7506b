"""What surrounds any learner: resuming, checkpoints, the learning curve and stopping."""

import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

import numpy as np

from jb_agents.curricula.level_replay import OPTIONS, LevelReplay
from jb_agents.networks.network import Network
from jb_agents.training.run import POLICY_FILE, Run
from jb_env.util import files
from jb_env.util.errors import FormatError, UserError
from jb_env.util.options import refuse_unknown
from jb_env.util.progress import Report, progress_bar
from jb_env.util.signals import defer_signals

# Gets a way to copy the present policy, and the curve so far.
Watcher: TypeAlias = Callable[[Callable[[], Any], list[Any]], None]

_CHECKPOINTS = 5
_CHECKPOINT_SECONDS = 600
_PATIENCE = 10  # seconds, after which a second Ctrl-C no longer waits for the learner


class Learner(ABC):
    """Its constructor checks the run's settings, and writes nothing."""

    suffix: ClassVar[str]  # of a checkpoint
    latest_copy: ClassVar[str | None] = None  # a name for the newest one, beside run.json
    steps: int = 0
    curriculum: LevelReplay | None = None

    @abstractmethod
    def learn(self, trainer: "Trainer") -> None:
        """Train to the recipe's steps, and call `trainer.checkpoint_and_continue` on the way."""

    @abstractmethod
    def save(self, path: Path) -> None: ...

    @abstractmethod
    def restore(self, path: Path) -> None:
        """Take the weights, the optimizer and `steps` from a checkpoint, or raise FormatError."""

    @abstractmethod
    def network(self) -> Network | None:
        """A copy of the policy as plain arrays, if NumPy can run it."""

    def is_finite(self) -> bool:
        network = self.network()
        return not network or all(np.isfinite(array).all() for array in network.arrays.values())


class DivergedError(Exception):
    """A learner's numbers stopped being finite."""


class Trainer:
    """Takes a run, whose folder the caller has locked, on to its recipe's number of steps."""

    def __init__(self, run: Run, learner: Learner) -> None:
        self.run, self._learner = run, learner
        self.watcher: Watcher | None = None
        self.total: int = run.recipe.steps
        self._stops: list[int] = []
        self._report: Report = lambda *_: None
        self._saved_steps = -1
        self._clocks = time.perf_counter(), time.process_time()

    def resume(self) -> None:
        """Go back to the newest checkpoint that is whole."""
        run, learner = self.run, self._learner
        paths = run.checkpoints(learner.suffix)
        if learner.latest_copy:  # It may be all that was kept.
            place = sum(int(path.name.partition(".")[0]) >= run.progress["steps"] for path in paths)
            paths.insert(place, run.folder / learner.latest_copy)
        if not any(map(self._restore, paths)) and run.progress["steps"]:
            raise UserError(
                f"{run.folder} has no whole checkpoint to resume from; "
                f"restore its checkpoints folder from a copy, or start a new run"
            )
        if learner.steps >= self.total and run.progress["steps"] >= learner.steps:
            raise UserError(f"{run.folder} has {learner.steps:,} steps; ask for more")
        run.progress["curve"] = [each for each in run.progress["curve"] if each[0] <= learner.steps]

    def _restore(self, path: Path) -> bool:
        learner = self._learner
        try:
            learner.restore(path)
            if learner.curriculum:
                learner.curriculum.load(self.run.checkpoint(learner.steps, ".levels.json"))
        except FormatError:
            return False
        return True

    def train(self, *, progress: bool) -> None:
        run, learner = self.run, self._learner
        with (
            defer_signals(_PATIENCE) as self._stops,
            progress_bar(f"Training {run.folder.name}", self.total, shown=progress) as self._report,
        ):
            if not run.progress["steps"]:
                run.save()
            try:
                self.save()  # Whatever cannot be stored is refused before the work.
                try:
                    if learner.steps < self.total and self.checkpoint_and_continue():
                        learner.learn(self)
                except DivergedError:
                    raise
                except BaseException:
                    self.save()
                    raise
                self.save()
            except DivergedError:
                raise UserError(
                    f"the numbers stopped being finite by step {learner.steps:,}; {run.folder} "
                    f"keeps its checkpoint at {run.progress['steps']:,}. Start again with a lower "
                    f"learning_rate or smaller rewards"
                ) from None
            if not self._stops:
                self._report(learner.steps, self._note())

    def checkpoint_and_continue(self) -> bool:
        """Show the progress, save if that is due, and say whether the learner should go on."""
        if self.is_stopping:
            return False
        steps = self._learner.steps
        is_late = time.perf_counter() - self._clocks[0] > _CHECKPOINT_SECONDS
        if steps < self.total and (is_late or self.has_passed(self._saved_steps, _CHECKPOINTS)):
            self.save()
        if steps < self.total:
            self._report(steps, self._note())
        if self.watcher:
            self.watcher(self._learner.network, self.run.progress["curve"])
        return True

    @property
    def is_saved(self) -> bool:
        return self._saved_steps == self._learner.steps

    @property
    def is_stopping(self) -> bool:
        return bool(self._stops)

    def has_passed(self, since: int, parts: int) -> bool:
        """Whether the learner has entered another of so many equal parts of the run."""
        return self._learner.steps * parts // self.total > since * parts // self.total

    def add_to_curve(self, mean_return: float, success: float | None) -> None:
        rate = None if success is None else round(float(success), 3)
        self.run.progress["curve"].append([self._learner.steps, round(float(mean_return), 3), rate])

    def _note(self) -> str:
        curve = self.run.progress["curve"]
        return f"return {curve[-1][1]:.1f}" if curve else ""

    def save(self) -> None:
        run, learner = self.run, self._learner
        if not learner.is_finite():
            raise DivergedError
        with defer_signals():
            if learner.steps != self._saved_steps:
                self._save_checkpoint()
            clocks = time.perf_counter(), time.process_time()
            for key, now, then in zip(
                ("seconds", "cpu_seconds"), clocks, self._clocks, strict=True
            ):
                run.progress[key] = round(run.progress[key] + now - then, 2)
            self._clocks = clocks
            run.progress["steps"] = learner.steps
            run.save_curve()
            run.save()
            self._saved_steps = learner.steps

    def _save_checkpoint(self) -> None:
        run, learner = self.run, self._learner
        checkpoint = run.checkpoint(learner.steps, learner.suffix)
        copies = {learner.latest_copy: checkpoint} if learner.latest_copy else {}
        if network := learner.network():
            copies[POLICY_FILE] = run.checkpoint(learner.steps, ".policy.npz")
            network.save(copies[POLICY_FILE])
        if learner.curriculum:
            learner.curriculum.save(run.checkpoint(learner.steps, ".levels.json"))
        # A folder cannot be replaced atomically, and one that is there is whole.
        if not checkpoint.is_dir():
            with files.replacing(checkpoint) as scratch:
                learner.save(scratch)
        for name, source in copies.items():
            with files.replacing(run.folder / name) as scratch:
                shutil.copyfile(source, scratch)


def level_replay_for(run: Run, envs: Any) -> LevelReplay | None:
    if (arguments := run.recipe.level_replay) is None:
        return None
    refuse_unknown(arguments, [option.name for option in OPTIONS], "level_replay setting")
    return LevelReplay(envs, **arguments, seed=run.seed)
