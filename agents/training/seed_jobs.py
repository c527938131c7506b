"""The job that trains one run of a group, here or on a machine that does not share our disk."""

import contextlib
import math
import tempfile
import time
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from jb_agents.parallel.jobs import Send
from jb_agents.runs.folders import locked
from jb_agents.runs.run import HISTORY_FILE, RUN_FILE, Run
from jb_agents.runs.side_jobs import SideJobs
from jb_agents.runs.stored import CurvePoint
from jb_agents.training.context import TrainingContext
from jb_agents.training.runner import open_runner
from jb_agents.training.trainer import Trainer
from jb_env.gamekit.registry import Entry, find
from jb_env.util import files
from jb_env.util.errors import UserError

_REPORT_SECONDS = 0.2


class Reached(NamedTuple):
    steps: int
    point: CurvePoint | None  # the learning curve's last


class Warned(NamedTuple):
    text: str


class Saved(NamedTuple):
    """Files of a run, by their paths within its folder."""

    contents: Mapping[str, bytes]
    removed: Sequence[str] = ()

    def write(self, folder: Path, jobs: SideJobs) -> None:
        """In the order of a save, so that run.json never names a checkpoint that is missing."""
        checkpoints = (name for name in self.contents if name.startswith("checkpoints/"))
        essential = [*sorted(checkpoints, key=lambda name: name != HISTORY_FILE), RUN_FILE]
        for name in dict.fromkeys([*essential, *self.contents]):
            path = folder / name
            with contextlib.nullcontext() if name in essential else jobs.attempt(f"update {path}"):
                path.parent.mkdir(parents=True, exist_ok=True)
                files.write_bytes(path, self.contents[name])
        for name in self.removed:
            with jobs.attempt("remove a checkpoint that is no longer needed"):
                (folder / name).unlink(missing_ok=True)


class Saves:
    """Follows a run's folder from save to save."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._seen: dict[str, tuple[int, ...]] = {}

    def latest(self) -> Saved | None:
        """The files that have changed since the last call, or None if there was no save."""
        if not self._has_changed(RUN_FILE):
            return None
        paths = filter(Path.is_file, self._folder.rglob("*"))
        names = [path.relative_to(self._folder).as_posix() for path in paths]
        changed = [name for name in names if "/." not in f"/{name}" and self._has_changed(name)]
        removed = sorted(self._seen.keys() - set(names))
        self._seen = {name: self._seen[name] for name in self._seen.keys() - set(removed)}
        contents = {name: (self._folder / name).read_bytes() for name in (RUN_FILE, *changed)}
        return Saved(contents, removed)

    def _has_changed(self, name: str) -> bool:
        status, before = (self._folder / name).stat(), self._seen.get(name)
        self._seen[name] = (status.st_ino, status.st_mtime_ns, status.st_size)
        return self._seen[name] != before


def train_here(context: TrainingContext, folder: Path, send: Send) -> None:
    """Take the run in this folder on to its recipe's steps."""
    last_report = -math.inf

    def report(*_: Any, is_last: bool = False) -> None:
        nonlocal last_report
        if is_last or time.monotonic() > last_report + _REPORT_SECONDS:
            last_report, curve = time.monotonic(), run.curve
            send(Reached(runner.steps, curve[-1] if curve else None))

    with locked(folder), open_runner(run := Run.open(folder), context) as runner:
        trainer = Trainer(run, runner)
        trainer.resume()
        trainer.watcher = report
        report()
        trainer.train(progress=False)
        report(is_last=True)


def train_in_worker(entry: Entry, context: TrainingContext, folder: Path, send: Send) -> None:
    """In another process, which may not know a user's game, and whose warnings nobody sees."""
    find(entry)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: send(Warned(str(message)))
        train_here(context, folder, send)


def train_a_copy(
    entry: Entry, context: TrainingContext, home: Path, stored: Saved, send: Send
) -> None:
    """On another machine: train in a temporary folder, and send back the files of every save."""
    with tempfile.TemporaryDirectory(prefix="jb_env-") as place:
        folder, saves = Path(place), Saves(Path(place))
        stored.write(folder, SideJobs())
        saves.latest()

        def send_saved() -> None:
            if saved := saves.latest():
                send(saved)

        def send_home(message: Reached | Warned) -> None:
            if isinstance(message, Warned):  # It may come in the middle of a save.
                send(Warned(message.text.replace(place, str(home))))
            else:
                send_saved()
                send(message)

        try:
            train_in_worker(entry, context, folder, send_home)
        except UserError as error:
            raise UserError(str(error).replace(place, str(home))) from None
        finally:
            send_saved()
