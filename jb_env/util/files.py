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

SCRATCH = ".jb_env-"  # how the folder of an unfinished write begins
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT)
_PAUSES = [0.001 * 2**n for n in range(9)]  # half a second in all
_T = TypeVar("_T")


class WriteError(UserError):
    """A file that could not be written."""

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
        return cls(f"{path}: cannot be written ({reason}); {advice}")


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
    """A path in a new folder beside the target, with which all that a writer leaves is removed."""
    # On Windows, tempfile would try names for hours in a folder that may not be written to.
    folder = target.with_name(SCRATCH + secrets.token_hex(8))
    folder.mkdir(parents=True)
    try:
        yield folder / f"part{target.suffix[:16]}"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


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
