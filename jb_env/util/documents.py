"""Stored JSON documents. Each names its format and version, and is checked against a struct."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.files import PathLike, read_bytes, write_bytes

MAX_BYTES = 1_000_000_000
_T = TypeVar("_T")


def csv_cell(value: Any) -> Any:
    """A spreadsheet would take a text that starts with one of these characters for a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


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


def convert(document: object, struct: type[_T]) -> _T:
    """Parsed JSON as a msgspec struct, or a FormatError that names the wrong entry."""
    try:
        return msgspec.convert(document, struct)
    except (ValueError, OverflowError) as error:
        cause = str(error).replace("`$.", "`")
        raise FormatError(f"an entry is missing or damaged ({cause})") from None


def parse(data: bytes | str) -> Any:
    # Not msgspec's parser: it refuses the surrogates that stand for stray bytes in a file's name.
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FormatError(
            f"the file is cut off or is not JSON ({error}); correct it, or restore it from a copy"
        ) from None


def write(path: PathLike, document: Mapping[str, Any], indent: int | None = None) -> None:
    separators = None if indent else (",", ":")
    data = (json.dumps(document, indent=indent, separators=separators) + "\n").encode()
    if len(data) > MAX_BYTES:
        raise UserError(
            f"{path}: at {len(data):,} bytes it would be above the limit of "
            f"{MAX_BYTES / 1e6:g} MB, and could not be read back; store fewer levels or steps"
        )
    write_bytes(path, data)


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
    """A stored document. Errors raised while it is converted name the file too."""
    with naming(path):
        yield check_header(parse(read_bytes(path, MAX_BYTES)), kind, version)
