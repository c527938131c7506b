"""Boards: a fixed layout from a text file, or a size on which mines are laid at random."""

import re
from typing import Any, Self, cast

import msgspec

from jb_env.gamekit.text_level import TextLevel
from jb_env.games.minesweeper.state import LEVEL_DTYPE, MAX_SIDE, MIN_SIDE, Size
from jb_env.kernels.jit import Record
from jb_env.util.documents import convert
from jb_env.util.errors import LevelError, UserError
from jb_env.util.files import PathLike
from jb_env.util.options import whole

SIDES = whole(MIN_SIDE, MAX_SIDE)
_MINE, _SAFE = "*", "."


class _StoredSize(msgspec.Struct):
    rows: int
    columns: int
    mines: int


class Level(TextLevel):
    """A board written as a line per row, with `*` for a mine and `.` for a safe cell."""

    dtype = LEVEL_DTYPE
    fixed = True
    rows: int
    columns: int
    mines: int

    def _parse(self) -> None:
        self.rows, self.columns = len(self.lines), len(self.lines[0])
        for number, line in enumerate(self.lines[: MAX_SIDE + 1], 1):
            self._check_row(line, number)
        if not SIDES.accepts(self.rows):
            cause = f"a board has {MIN_SIDE} to {MAX_SIDE} rows, and this one has {self.rows:,}"
            raise self._error(cause, min(self.rows, MAX_SIDE + 1))
        self.mines = sum(line.count(_MINE) for line in self.lines)
        if self.mines == 0:
            raise self._error(f"the board has no mine; mark at least one with {_MINE!r}")
        if self.mines == self.rows * self.columns:
            raise self._error(f"the board has no safe cell; mark at least one with {_SAFE!r}")

    def _check_row(self, line: str, number: int) -> None:
        if stray := re.search(r"[^*.]", line):
            cause = f"{stray[0]!r} is not a cell; write {_MINE!r} for a mine and {_SAFE!r} for none"
            raise self._error(cause, number, stray.start() + 1)
        if len(line) != self.columns:
            cause = (
                f"this row's length is {len(line):,} and the first row's is {self.columns}; "
                "make all rows equally long"
            )
            raise self._error(cause, number, min(len(line), self.columns) + 1)
        if not SIDES.accepts(len(line)):
            cause = f"a board has {MIN_SIDE} to {MAX_SIDE} columns, and this row has {len(line):,}"
            raise self._error(cause, number)

    @classmethod
    def _resembles_lines(cls, lines: list[str]) -> bool:
        marks = "".join("".join(lines).split())
        return 4 * (marks.count(_MINE) + marks.count(_SAFE)) >= 3 * len(marks)

    @classmethod
    def from_json(cls, document: object) -> Self:
        if isinstance(document, dict) and "text" not in document:
            size = Size(*msgspec.structs.astuple(convert(document, _StoredSize)))
            return cast(Self, RandomLevel(size))
        return super().from_json(document)

    def describe(self) -> dict[str, Any]:
        return {"rows": self.rows, "columns": self.columns, "mines": self.mines}

    def _pack(self, record: Record) -> None:
        record["rows"], record["columns"] = self.rows, self.columns
        record["mine_count"], record["fixed"] = self.mines, self.fixed
        for row, line in enumerate(self.lines):
            record["mines"][row] = sum(1 << at for at, mark in enumerate(line) if mark == _MINE)


class RandomLevel(Level):
    """A board of one size, whose mines are laid anew at each episode's first open."""

    fixed = False

    def __init__(self, size: Size) -> None:
        try:
            self.rows = SIDES.check("rows", size.rows)
            self.columns = SIDES.check("columns", size.columns)
            self.mines = whole(1, self.rows * self.columns - 1).check("mines", size.mines)
        except UserError as error:
            raise LevelError(str(error)) from None
        self.name, self.lines = "random", ()

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **self.describe()}

    def save(self, path: PathLike) -> None:
        raise LevelError(f"{path}: a random board has no layout to save; write one as text")


def load_level(path: PathLike) -> Level:
    """Read a board file, or raise a LevelError that names the line, column and cause."""
    return Level.load(path)
