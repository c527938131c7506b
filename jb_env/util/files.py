"""Reading and writing users' files: with size limits, and atomically."""

import contextlib
import itertools
import json
import os
import secrets
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from jb_env.util.errors import FormatError, UserError

PathLike: TypeAlias = str | os.PathLike[str]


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
    """A scratch path to write to, which takes the place of `path` only once it is whole."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{secrets.token_hex(4)}-{target.name}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(target)
    except OSError as cause:
        raise UserError(
            f"{path}: cannot be written ({cause.strerror or cause}); choose another place"
        ) from None
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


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
