"""Reading and writing users' files: with size limits, and atomically."""

import contextlib
import errno
import itertools
import json
import os
import re
import secrets
import shutil
import stat
import time
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias, TypeVar

from jb_env.util import windows_paths
from jb_env.util.errors import FormatError, UserError

PathLike: TypeAlias = str | os.PathLike[str]

SCRATCH = ".jb_env-scratch"  # the folder of unfinished writes
_TRIES = 100
# Only their age shows that the files of a writer without a lock were abandoned.
_UNLOCKED, _ABANDONED_SECONDS = "unlocked-", 24 * 60 * 60
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PAUSES = [0.001 * 2**n for n in range(9)]  # half a second in all
_T = TypeVar("_T")


class LockTakenError(UserError):
    """Another process or thread holds the lock."""


class WriteError(UserError):
    """A file that could not be written. `errno` and `reason` are the system's."""

    errno: int | None = None
    reason: str = ""

    @classmethod
    def of(cls, path: PathLike, cause: OSError) -> "WriteError":
        reason = re.sub(rf"\S*{re.escape(SCRATCH)}\S*", "its file", cause.strerror or str(cause))
        advice = "choose another place"
        if cause.errno in _DISK_FULL:
            advice = "the disk or your quota is full, so free some space and try again"
        elif problem := windows_paths.name_problem(path):
            reason, advice = problem, "choose another name"
        elif windows_paths.is_too_long(path, cause):
            advice = "Windows limits a path to 260 characters, so choose a shorter one"
        elif windows_paths.IS_WINDOWS and isinstance(cause, PermissionError):
            advice = "close it if another program has it open, or choose another place"
        error = cls(f"{path}: cannot be written ({reason}); {advice}")
        error.errno, error.reason = cause.errno, reason
        return error

    @property
    def disk_full(self) -> bool:
        return self.errno in _DISK_FULL


def read_bytes(path: PathLike, limit: int, error: type[UserError] = FormatError) -> bytes:
    """A file's content. One above `limit` bytes is refused unread."""
    file = Path(path)
    try:
        status = file.stat()
        if not stat.S_ISREG(status.st_mode):
            raise error(f"{file}: this is not a file; give the path of one")
        if status.st_size > limit:
            raise error(
                f"{file}: at {status.st_size:,} bytes it is above the limit of "
                f"{limit / 1e6:g} MB; check that this is the right file"
            )
        return _patiently(file.read_bytes)
    except FileNotFoundError:
        raise error(f"{file}: no such file; check the path") from None
    except UserError:
        raise
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", None) or cause
        raise error(f"{file}: cannot be read ({reason}); check the path") from None


def _patiently(operation: Callable[[], _T]) -> _T:
    """Windows cannot replace a file while a reader or a virus scanner has it open, nor read one
    while it is replaced. Both pass in a moment.
    """
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            return operation()
        time.sleep(pause)
    return operation()


@contextlib.contextmanager
def locked(path: Path) -> Iterator[bool]:
    """Hold a lock file until the block or the process ends. Raises LockTakenError if it is held.

    Where no lock can be had, as on some cluster disks, the block runs anyway and receives False.
    """
    from filelock import FileLock, Timeout

    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise LockTakenError(f"{path} is locked by another program") from None
    except OSError:
        pass
    try:
        yield lock.is_locked
    finally:
        with contextlib.suppress(OSError):
            lock.release()


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write a file or a folder to. It becomes `path` only once it is whole.

    A failure raises WriteError, and leaves what was at `path` as it was.
    """
    try:
        if problem := windows_paths.name_problem(path):  # It might reach a device.
            raise OSError(errno.EINVAL, problem)
        target = Path(path).resolve() if Path(path).is_symlink() else Path(path).absolute()
        with _scratch(target) as scratch:
            try:
                yield scratch
            except UserError as error:  # A writer that was given the scratch path names it.
                error.args = (str(error).replace(str(scratch), str(path)),)
                raise
            _flush(scratch)
            _keep_permissions(target, scratch)
            _patiently(lambda: scratch.replace(target))
    except OSError as cause:
        raise WriteError.of(path, cause) from None


def _flush(scratch: Path) -> None:
    for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
        try:
            with written.open("rb+") as file:
                os.fsync(file.fileno())
        except OSError as error:
            if error.errno in _DISK_FULL:  # The data never arrived, so the old file must stay.
                raise


def _keep_permissions(target: Path, scratch: Path) -> None:
    try:
        if target.is_file() and target.stat().st_mode != scratch.stat().st_mode:
            shutil.copymode(target, scratch)
    except OSError as error:
        warnings.warn(f"{target} could not keep its permissions ({error.strerror})", stacklevel=1)


@contextlib.contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A path beside the target. Its lock tells a live writer's files from a killed one's."""
    folder = target.with_name(SCRATCH)
    target.parent.mkdir(parents=True, exist_ok=True)
    for tries_left in reversed(range(_TRIES)):
        token = secrets.token_hex(8)
        with contextlib.ExitStack() as stack:
            stack.callback(_remove_if_empty, folder)
            stack.callback(_remove, folder, token)
            try:
                folder.mkdir(exist_ok=True)
                has_lock = stack.enter_context(locked(folder / f"{token}.lock"))
                token = token if has_lock else _UNLOCKED + token
                stack.callback(_remove, folder, token)
                (folder / f"{token}.live").touch()  # The folder now stays, with or without a lock.
            except (FileNotFoundError, FileExistsError, LockTakenError):
                if tries_left:  # Another writer may just remove the folder, or test this lock.
                    continue
                raise
            _remove_abandoned(folder, token, has_lock)
            yield folder / f"{token}.part{target.suffix[:16]}"
            return


def _remove_abandoned(folder: Path, own_token: str, can_lock: bool) -> None:
    with contextlib.suppress(OSError):
        for path in list(folder.iterdir()):
            token = path.name.partition(".")[0]
            with contextlib.suppress(OSError, LockTakenError):
                if token.startswith(_UNLOCKED) or not can_lock:
                    if time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                        _remove(folder, token)
                elif token != own_token:
                    with locked(folder / f"{token}.lock") as has_lock:
                        if has_lock:
                            _remove(folder, token)


def _remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        folder.rmdir()


def _remove(folder: Path, token: str) -> None:
    with contextlib.suppress(OSError):
        # The lock goes last. Windows refuses to remove a held one, which its release then does.
        for path in sorted(folder.glob(f"{token}.*"), key=lambda path: path.suffix == ".lock"):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def write_bytes(path: PathLike, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def read_text(path: PathLike, limit: int, error: type[UserError] = FormatError) -> str:
    return decode(read_bytes(path, limit, error))


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    # A wrong byte becomes a character that no format allows, and so gets a line and a column.
    return data.decode(json.detect_encoding(data), "replace")


def free_name(path: Path, first: int = 0) -> Path:
    """The first of a.gif, a-1.gif, a-2.gif and so on that is not taken, from the number `first`."""
    names = (path.with_stem(f"{path.stem}-{n}") if n else path for n in itertools.count(first))
    return next(name for name in names if not os.path.lexists(name))
