"""What a training measures as it goes: its time, its learning curve and its diagnostics."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean

from jb_agents.runs.run import TRAINING_RETURN, Run
from jb_agents.runs.side_jobs import SideJobs
from jb_agents.runs.stored import GREEDY
from jb_agents.training.measuring.best import is_beaten
from jb_agents.training.measuring.curve import CurvePlayer, Score, curve_points, is_due
from jb_agents.training.measuring.scalar_log import ScalarLog
from jb_agents.training.runner import Runner

_DIAGNOSTIC_ROWS = 200


class History:
    """Adds to `run.progress`, and to TensorBoard's log."""

    def __init__(self, run: Run, runner: Runner, log: ScalarLog, jobs: SideJobs) -> None:
        self._run, self._runner, self._log, self._jobs = run, runner, log, jobs
        self._player: CurvePlayer | None = None
        self._clocks = time.perf_counter(), time.process_time()
        self._steps = runner.steps
        self._pending: defaultdict[str, list[float]] = defaultdict(list)

    def update_clocks(self) -> None:
        progress, clocks = self._run.progress, (time.perf_counter(), time.process_time())
        for key, now, then in zip(("seconds", "cpu_seconds"), clocks, self._clocks, strict=True):
            progress[key] = round(progress[key] + now - then, 3)
        self._clocks = clocks

    def record(self, diagnostics: Mapping[str, float], returns: list[float]) -> None:
        """Take in an update's numbers, and the returns of the episodes that ended during it."""
        before, steps, total = self._steps, self._runner.steps, self._run.recipe.steps
        self._steps = steps
        self._pending[TRAINING_RETURN] += returns
        for name, value in diagnostics.items():
            self._pending[name] += [value] if math.isfinite(value) and name != "steps" else []
        if is_due(before, steps, total, _DIAGNOSTIC_ROWS):
            self._add_diagnostics()
        if is_due(before, steps, total, curve_points(total)):
            self.play_point()

    def _add_diagnostics(self) -> None:
        """A row of means over all that came since the last."""
        row = {name: float(f"{fmean(each):.5g}") for name, each in self._pending.items() if each}
        self._pending.clear()
        self._run.progress.setdefault("diagnostics", []).append({"steps": self._steps, **row})
        self._log.write(self._steps, {f"diagnostics/{name}": each for name, each in row.items()})

    def play_point(self) -> None:
        progress, score = self._run.progress, None
        self.update_clocks()
        began = progress["cpu_seconds"]
        with self._jobs.attempt("play the agent for the learning curve"):
            self._player = self._player or CurvePlayer(self._run)
            score = self._player.play(self._runner.agent())
        self.update_clocks()
        spent = progress.get("curve_cpu_seconds", 0) + progress["cpu_seconds"] - began
        progress["curve_cpu_seconds"] = round(spent, 3)
        if score:
            self._add_point(score)
            numbers = {"eval/mean_reward": score.mean_return, "eval/success_rate": score.success}
            self._log.write(self._steps, numbers)

    def _add_point(self, score: Score) -> None:
        self.update_clocks()
        progress = self._run.progress
        seconds = round(max(progress["cpu_seconds"] - progress.get("curve_cpu_seconds", 0), 0), 2)
        mean, success, *more = (each and round(each, 3) for each in score[:-1])
        progress["curve"].append([self._steps, mean, success, seconds, GREEDY, *more])
        *earlier, point = self._run.curve
        trained = [each for each in earlier if each.steps or self._run.origin]
        if not is_beaten(point, trained):
            progress |= {"best": self._steps, "failure": score.failure}

    def close(self) -> None:
        if self._player:
            self._player.close()
