"""Saving a run, and going back to its newest whole checkpoint.

Only the checkpoint and `run.json` are essential. The other files are copies of what they hold.
"""

import shutil
from pathlib import Path

from jb_agents.training.backend import Backend
from jb_agents.training.run import (
    CURVE_FILE,
    DIAGNOSTICS_FILE,
    HISTORY_FILE,
    POLICY_FILE,
    RUN_FILE,
    Run,
)
from jb_agents.training.side_jobs import SideJobs, warn
from jb_env.util import files
from jb_env.util.errors import FormatError, UserError


def save_checkpoint(run: Run, backend: Backend) -> None:
    run.save(HISTORY_FILE)  # A kill may come between the checkpoint and run.json.
    if network := backend.network():
        network.save(run.checkpoint(backend.steps, ".policy.npz"))
    if backend.curriculum:
        backend.curriculum.save(run.checkpoint(backend.steps, ".levels.json"))
    checkpoint = run.checkpoint(backend.steps, backend.suffix)
    # A folder cannot be replaced atomically, and one that is there is whole.
    if not checkpoint.is_dir():
        with files.replacing(checkpoint) as scratch:
            backend.save(scratch)


def save_copies(run: Run, backend: Backend, jobs: SideJobs) -> None:
    """The files that users open."""
    for name, suffix in ((POLICY_FILE, ".policy.npz"), (backend.latest_copy, backend.suffix)):
        with jobs.attempt(f"update {run.folder / (name or '')}"):
            if name and (source := run.checkpoint(run.progress["steps"], suffix)).exists():
                _copy(source, run.folder / name)
    for name, rows in run.tables().items():
        with jobs.attempt(f"update {run.folder / name}"):
            run.write_table(name, rows)


def _copy(source: Path, target: Path) -> None:
    with files.replacing(target) as scratch:
        shutil.copyfile(source, scratch)


def restore_newest(run: Run, backend: Backend) -> None:
    """Restore the backend, and cut the run's history back to its steps."""
    reached, paths = run.progress["steps"], run.checkpoints(backend.suffix)
    if backend.latest_copy and (run.folder / backend.latest_copy).exists():
        place = sum(int(path.name.partition(".")[0]) >= reached for path in paths)
        paths.insert(place, run.folder / backend.latest_copy)  # It may be all that was kept.
    newest = run.checkpoint(reached, backend.suffix)
    failures = [] if newest in paths else [f"{newest} is missing"]
    for path in paths:
        try:
            backend.restore(path)
            if backend.curriculum:
                backend.curriculum.load(run.checkpoint(backend.steps, ".levels.json"))
            break
        except FormatError as error:
            failures.append(f"{path} cannot be used: {str(error).removeprefix(f'{path}: ')}")
    else:
        if reached:
            raise UserError(
                f"{run.folder} has no whole checkpoint to resume from ({failures[0]}); "
                f"restore its checkpoints folder from a copy, or start a new run"
            )
    if backend.steps < reached:
        warn(
            f"{'. '.join(failures)}. The run goes back from step {reached:,} to step "
            f"{backend.steps:,}, so {reached - backend.steps:,} steps are lost. What it had "
            f"reached is kept in {_keep_later_work(run, backend)}"
        )
    elif backend.steps > reached:
        _catch_up(run, backend.steps)
    run.forget_after(backend.steps)


def _catch_up(run: Run, steps: int) -> None:
    """Take the history of a checkpoint whose save was cut off before run.json was written."""
    reached = run.progress["steps"]
    try:
        run.progress = Run.open(run.folder, HISTORY_FILE).progress | {"steps": reached}
    except UserError as error:
        warn(
            f"{error}. The run goes on from its newest checkpoint, but its curve and its times "
            f"lack what happened between steps {reached:,} and {steps:,}"
        )


def _keep_later_work(run: Run, backend: Backend) -> Path:
    """Copy all that the training would now overwrite, as a run of its own."""
    names = [RUN_FILE, POLICY_FILE, CURVE_FILE, DIAGNOSTICS_FILE, backend.latest_copy]
    paths = [run.folder / name for name in names if name] + [
        path
        for path in run.folder.glob("checkpoints/*")
        if (steps := path.name.partition(".")[0]).isdecimal() and int(steps) > backend.steps
    ]
    folder = files.free_name(run.folder / f"before-resume-{run.progress['steps']}")
    with files.replacing(folder) as scratch:
        (scratch / "checkpoints").mkdir(parents=True)
        for path in filter(Path.is_file, paths):
            shutil.copyfile(path, scratch / path.relative_to(run.folder))
    for path in filter(Path.is_dir, paths):  # A later save would take such a checkpoint for whole.
        path.rename(folder / path.relative_to(run.folder))
    return folder
