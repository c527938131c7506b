"""Where runs live: claiming a folder, locking it, and finding an id's latest run."""

import contextlib
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from jb_agents.runs.run import GROUP_FILE, RUN_FILE, SEED_RUNS, Run
from jb_agents.runs.side_jobs import warn
from jb_env.util import files
from jb_env.util.errors import UserError

_LOCK_FILE = ".lock"


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The sole right to train in a folder. The system ends it with the process."""
    from filelock import FileLock, Timeout

    # A lock that is only a file would outlive a killed training, and block its resumption.
    lock = FileLock(folder / _LOCK_FILE, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(
            f"{folder} is in use by another training, which holds {_LOCK_FILE} in it; "
            f"choose another folder"
        ) from None
    except (OSError, NotImplementedError):
        warn(f"{folder} cannot be locked, so take care to start no second training in it")
    try:
        if lock.is_locked:
            _clear_unfinished_writes(folder)
        yield
    finally:
        with contextlib.suppress(OSError):
            lock.release()


def _clear_unfinished_writes(folder: Path) -> None:
    with contextlib.suppress(OSError):
        for place in (folder, folder / "checkpoints"):
            for path in place.glob(f"{files.SCRATCH}*"):
                shutil.rmtree(path)


@contextlib.contextmanager
def claimed(folder: Path | None, env_id: str) -> Iterator[Path]:
    """A locked, empty folder for a new run: the given one, or the id's next under runs/."""
    with contextlib.ExitStack() as stack:
        try:
            folder = folder or _new_folder(env_id)
            refusal = UserError(f"{folder} already exists; resume it, or choose another folder")
            if os.path.lexists(folder) and not ((folder / RUN_FILE).exists() or _is_unused(folder)):
                raise refusal
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(folder))
            if not _is_unused(folder):
                raise refusal
        except OSError as error:
            raise files.WriteError.of(folder or "runs", error) from None
        yield folder


def _is_unused(folder: Path) -> bool:
    """A group that was stopped before its first run has left only its list and empty folders."""
    ours = (_LOCK_FILE, files.SCRATCH, GROUP_FILE)
    return folder.is_dir() and all(
        path.name.startswith(ours) or (path.name.startswith("seed-") and _is_unused(path))
        for path in folder.iterdir()
    )


def _new_folder(env_id: str) -> Path:
    while True:
        folder = files.free_name(Path("runs") / env_id, max(_numbered_runs(env_id), default=0) + 1)
        folder.parent.mkdir(exist_ok=True)
        with contextlib.suppress(FileExistsError):  # Another training was quicker.
            folder.mkdir()
            return folder


def latest_run(
    env_id: str,
    wanted: Mapping[str, Any],
    prefer: Callable[[Run], bool] = lambda _: True,
    pattern: str = RUN_FILE,
) -> Path:
    """The id's last run under runs/ that has these portable options; a preferred one, if any.

    With SEED_RUNS or SWEEP_RUNS as the pattern, it is the last group or sweep.
    """
    fallback = None
    for _, folder in sorted(_numbered_runs(env_id).items(), reverse=True):
        if (file := next(folder.glob(pattern), None)) and (run := Run.open(file.parent)).has(
            wanted
        ):
            if prefer(run):
                return folder
            fallback = fallback or folder
    if fallback:
        return fallback
    alike = f" with this {' and '.join(wanted)}" if wanted else ""
    kind = {RUN_FILE: "run", SEED_RUNS: "run with several seeds"}.get(pattern, "sweep")
    raise UserError(f"there is no {kind} of {env_id}{alike} under runs/; give its folder")


def _numbered_runs(env_id: str) -> dict[int, Path]:
    numbers = {path.name.rpartition("-")[2]: path for path in Path("runs").glob(f"{env_id}-*")}
    return {int(number): path for number, path in numbers.items() if number.isdecimal()}
