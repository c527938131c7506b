"""The copies of a run's checkpoints, and going back to the newest that is whole.

Only the checkpoint and `run.json` are essential. The other files are copies of what they hold.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from jb_agents.learner import Learner
from jb_agents.runs.run import (
    CURVE_FILE,
    DIAGNOSTICS_FILE,
    HISTORY_FILE,
    POLICY_FILE,
    POLICY_SUFFIX,
    RUN_FILE,
    Run,
)
from jb_agents.runs.side_jobs import SideJobs, warn
from jb_env.util import files
from jb_env.util.errors import FormatError, UserError


def save_copies(run: Run, learner: Learner, jobs: SideJobs) -> None:
    """The files that users open."""
    sources = {
        POLICY_FILE: run.checkpoint(run.agent_steps, POLICY_SUFFIX),
        learner._latest_copy: run.checkpoint(run.progress["steps"], learner.suffix),
    }
    for name, source in sources.items():
        with jobs.attempt(f"update {run.folder / (name or '')}"):
            if name and source.exists():
                _copy(source, run.folder / name)
    for name, rows in run.tables().items():
        with jobs.attempt(f"update {run.folder / name}"):
            run.write_table(name, rows)


def remove_checkpoint(run: Run, steps: int) -> None:
    folder = run.checkpoint(steps, "")  # as RLlib writes one
    if folder.is_dir():
        shutil.rmtree(folder)
    for path in folder.parent.glob(f"{steps}.*"):
        path.unlink()


def _copy(source: Path, target: Path) -> None:
    with files.replacing(target) as scratch:
        shutil.copyfile(source, scratch)


def restore_newest(run: Run, learner: Learner, restore: Callable[[Path], int]) -> None:
    """Cut the run's history back to the first checkpoint that `restore` can read the steps of."""
    reached, paths = run.progress["steps"], run.checkpoints(learner.suffix)
    if learner._latest_copy and (run.folder / learner._latest_copy).exists():
        place = sum(int(path.name.partition(".")[0]) >= reached for path in paths)
        paths.insert(place, run.folder / learner._latest_copy)  # It may be all that was kept.
    newest = run.checkpoint(reached, learner.suffix)
    failures = [] if newest in paths else [f"{newest} is missing"]
    steps = 0
    for path in paths:
        try:
            steps = restore(path)
            break
        except FormatError as error:
            failures.append(f"{path} cannot be used: {str(error).removeprefix(f'{path}: ')}")
    else:
        if reached:
            raise UserError(
                f"{run.folder} has no whole checkpoint to resume from ({failures[0]}); "
                f"restore its checkpoints folder from a copy, or start a new run"
            )
    if steps < reached:
        warn(
            f"{'. '.join(failures)}. The run goes back from step {reached:,} to step "
            f"{steps:,}, so {reached - steps:,} steps are lost. What it had "
            f"reached is kept in {_keep_later_work(run, learner, steps)}"
        )
    elif steps > reached:
        _catch_up(run, steps)
    run.forget_after(steps)
    best = run.progress.get("best")
    if best is None or not (
        run.checkpoint(best, learner.suffix).exists() or any(run.policy_files())
    ):
        run.progress["best"] = steps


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


def _keep_later_work(run: Run, learner: Learner, steps: int) -> Path:
    """Copy all that the training would now overwrite, as a run of its own."""
    names = [RUN_FILE, POLICY_FILE, CURVE_FILE, DIAGNOSTICS_FILE, learner._latest_copy]
    paths = [run.folder / name for name in names if name] + [
        path
        for path in run.folder.glob("checkpoints/*")
        if (stem := path.name.partition(".")[0]).isdecimal() and int(stem) > steps
    ]
    folder = files.free_name(run.folder / f"before-resume-{run.progress['steps']}")
    with files.replacing(folder) as scratch:
        (scratch / "checkpoints").mkdir(parents=True)
        for path in filter(Path.is_file, paths):
            shutil.copyfile(path, scratch / path.relative_to(run.folder))
    for path in filter(Path.is_dir, paths):  # A later save would take such a checkpoint for whole.
        path.rename(folder / path.relative_to(run.folder))
    return folder
