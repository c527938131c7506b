"""Printing results."""

import io
import json
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from jb_env.util import windows_paths
from jb_env.util.errors import printable


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2))


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column in columns:
        table.add_column(Text(printable(column)), overflow="fold")  # Or [names] would be markup.
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console(color_system=None)
    with console.capture() as text:  # Rich's own handling of a closed pipe needs a real file.
        console.print(table)
    print(text.get(), end="")


def quoted(path: Path) -> str:
    """A path as it can be pasted into this system's shell."""
    name = printable(str(path))
    if not windows_paths.IS_WINDOWS:
        return shlex.quote(name)
    return name if re.fullmatch(r"[\w\\:.-]+", name) else f'"{name}"'  # for cmd and PowerShell


class SafeOutput(io.TextIOBase):
    """A stream that can print any name: it spells out what would be obeyed or cannot be encoded."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self._stream.encoding or "utf-8"

    def write(self, text: str) -> int:
        encoded = printable(text).encode(self.encoding, "backslashreplace")
        self._stream.write(encoded.decode(self.encoding))
        return len(text)

    def flush(self) -> None:
        if not self._stream.closed:
            self._stream.flush()
