"""Reading and writing users' files: with size limits, and atomically."""

import contextlib
import itertools
import json
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from jb_env.util.errors import FormatError, UserError

PathLike: TypeAlias = str | os.PathLike[str]

SCRATCH = ".jb_env-scratch"  # the folder of unfinished writes
_TRIES = 100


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
        return file.read_bytes()
    except FileNotFoundError:
        raise error(f"{file}: no such file; check the path") from None
    except UserError:
        raise
    except (OSError, ValueError) as cause:
        reason = getattr(cause, "strerror", None) or cause
        raise error(f"{file}: cannot be read ({reason}); check the path") from None


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path to write a file or a folder to. It becomes `path` only once it is whole."""
    try:
        target = Path(path).resolve()
        with _scratch(target) as scratch:
            yield scratch
            for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
                if written.is_file():
                    with written.open("rb+") as file:
                        os.fsync(file.fileno())
            if target.is_file():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    except OSError as cause:
        raise UserError(
            f"{path}: cannot be written ({cause.strerror or cause}); choose another place"
        ) from None


@contextlib.contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """A path beside the target. Its lock tells a live writer's files from a killed one's."""
    from filelock import FileLock

    folder, token = target.with_name(SCRATCH), secrets.token_hex(8)
    lock = FileLock(folder / f"{token}.lock", blocking=False)
    target.parent.mkdir(parents=True, exist_ok=True)
    for tries_left in reversed(range(_TRIES)):
        try:
            lock.acquire()
            break
        except (FileNotFoundError, FileExistsError, TimeoutError):
            if not tries_left:  # Another writer may just remove the folder, or test this lock.
                raise
    try:
        for other in {path.name.partition(".")[0] for path in folder.iterdir()} - {token}:
            with contextlib.suppress(OSError), FileLock(folder / f"{other}.lock", blocking=False):
                _remove(folder, other)
        yield folder / f"{token}.part{target.suffix[:16]}"
    finally:
        lock.release()
        _remove(folder, token)
        with contextlib.suppress(OSError):
            folder.rmdir()


def _remove(folder: Path, token: str) -> None:
    with contextlib.suppress(OSError):
        for path in sorted(folder.glob(f"{token}.*"), reverse=True):  # the lock last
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
