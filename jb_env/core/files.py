"""Reading and writing users' files: bounded, versioned and atomic."""

import contextlib
import json
import os
import secrets
import stat
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from jb_env.core.errors import FormatError, UserError, brief

PathLike: TypeAlias = str | os.PathLike[str]

MAX_DOCUMENT_BYTES = 64_000_000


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


def header(kind: str, version: int) -> dict[str, Any]:
    """The two keys that open every stored document."""
    return {"format": f"jb_env.{kind}", "version": version}


def check_header(document: object, kind: str, version: int) -> dict[str, Any]:
    """`document`, if it is of this kind and no newer than `version`."""
    if not isinstance(document, dict) or document.get("format") != f"jb_env.{kind}":
        raise FormatError(f"this is not a jb_env {kind} file")
    found = document.get("version")
    if type(found) is not int or found < 1:
        raise FormatError(f"this {kind} file is damaged: its version is {brief(found)}")
    if found > version:
        raise FormatError(
            f"this {kind} file has version {brief(found)}, and this jb_env reads up to "
            f"{version}; upgrade jb_env"
        )
    return document


def entry(document: object, key: str, kind: Any) -> Any:
    """`document[key]`, which must be an instance of `kind`."""
    if not isinstance(document, dict) or key not in document or not isinstance(document[key], kind):
        raise FormatError(f"the entry {key!r} is missing or damaged")
    return document[key]


def parse_json(data: bytes | str) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError):
        raise FormatError("the file is cut off or is not JSON; restore it from a copy") from None


def write_json(path: PathLike, document: Mapping[str, Any], indent: int | None = None) -> None:
    separators = None if indent else (",", ":")
    write_bytes(path, (json.dumps(document, indent=indent, separators=separators) + "\n").encode())


@contextlib.contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Report whatever is wrong with a stored document as a FormatError that names its file."""
    try:
        yield
    except UserError as error:
        message = str(error)
        named = message.startswith(f"{Path(path)}:")
        raise FormatError(message if named else f"{path}: {message}") from None


@contextlib.contextmanager
def reading(path: PathLike, kind: str, version: int) -> Iterator[dict[str, Any]]:
    """A stored JSON document. Errors raised while it is taken apart name the file too."""
    with naming(path):
        yield check_header(parse_json(read_bytes(path, MAX_DOCUMENT_BYTES)), kind, version)
