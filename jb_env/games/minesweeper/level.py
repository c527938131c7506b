"""Boards: a fixed layout from a text file, or a size on which mines are laid at random."""

import re
from pathlib import Path
from typing import Any, Self, cast

import msgspec
import numpy as np

from jb_env.gamekit.text_level import TextLevel
from jb_env.games.minesweeper import mbf
from jb_env.games.minesweeper.openings import openings, three_bv, to_grid
from jb_env.games.minesweeper.state import LEVEL_DTYPE, MAX_SIDE, MIN_SIDE, Size
from jb_env.kernels.types import Array, Record
from jb_env.util.documents import convert
from jb_env.util.errors import LevelError, UserError, brief
from jb_env.util.files import PathLike, write_bytes
from jb_env.util.options import int_range

SIDES = int_range(MIN_SIDE, MAX_SIDE)
_MINE, _SAFE = "*", "."
_SIZE_LINE = re.compile(r"\s*([0-9]{1,9})[\s,xX]+([0-9]{1,9})(?:[\s,/]+([0-9]{1,9}))?")
_REPLAY_SUFFIXES = (".avf", ".evf", ".mvf", ".rawvf", ".rmv")


class _StoredSize(msgspec.Struct):
    rows: int
    columns: int
    mines: int


class Level(TextLevel):
    r"""A Minesweeper board with fixed mines. It is read-only.

    Args:
        text: A line for each row, with `*` for a mine and `.` for a safe cell.
        name: The name that tables and error messages show.

    Attributes:
        rows: The number of rows.
        columns: The number of columns.
        mines: The number of mines.

    Raises:
        LevelError: If the text has a mistake. The message names its line and column.

    Example:
        >>> from jb_env.games.minesweeper import Level
        >>> Level("*...\n....\n...*").mines
        2
    """

    dtype = LEVEL_DTYPE
    suffixes = (".txt", mbf.SUFFIX)
    fixed = True
    rows: int
    columns: int
    mines: int
    _board: tuple[str, ...]  # its lines without the size

    def _parse(self) -> None:
        size = _SIZE_LINE.fullmatch(self.lines[0]) if len(self.lines) > 1 else None
        skipped = 1 if size else 0
        board = self._board = self.lines[skipped:]
        self.rows, self.columns = len(board), len(board[0])
        for number, line in enumerate(board[: MAX_SIDE + 1], 1 + skipped):
            self._check_row(line, number)
        if not SIDES.accepts(self.rows):
            cause = f"a board has {MIN_SIDE} to {MAX_SIDE} rows, and this one has {self.rows:,}"
            raise self._error(cause, min(self.rows, MAX_SIDE + 1) + skipped)
        self.mines = sum(line.count(_MINE) for line in board)
        if self.mines == 0:
            raise self._error(f"the board has no mine; mark at least one with {_MINE!r}")
        if self.mines == self.rows * self.columns:
            raise self._error(f"the board has no safe cell; mark at least one with {_SAFE!r}")
        if size:
            self._check_size(size)

    def _check_size(self, size: re.Match[str]) -> None:
        """Programs differ on whether rows or columns come first, so either may."""
        sides, mines = sorted(map(int, size.group(1, 2))), int(size[3] or self.mines)
        if (sides, mines) != (sorted([self.rows, self.columns]), self.mines):
            raise self._error(
                f"the size is {brief(size[0].strip())}, but the board has {self.rows} rows, "
                f"{self.columns} columns and {self.mines} mines; correct this line or remove it",
                1,
            )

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
        board = lines[1:] if len(lines) > 1 and _SIZE_LINE.fullmatch(lines[0]) else lines
        marks = "".join("".join(board).split())
        return 4 * (marks.count(_MINE) + marks.count(_SAFE)) >= 3 * len(marks)

    @classmethod
    def resembles(cls, path: Path) -> bool:
        return path.suffix.lower() in (mbf.SUFFIX, *_REPLAY_SUFFIXES) or super().resembles(path)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        suffix = Path(path).suffix.lower()
        if suffix in _REPLAY_SUFFIXES:
            raise LevelError(
                f"{Path(path)}: a {suffix} file is a player's replay, which is not supported; "
                f"save its board as {mbf.SUFFIX} or as text"
            )
        if suffix == mbf.SUFFIX:
            return cls(board_text(mbf.read(path)), str(Path(path)))
        return super().load(path)

    def save(self, path: PathLike) -> None:
        """Write the board to a file.

        Args:
            path: The file to write. It is text, unless the name ends in .mbf.
        """
        if Path(path).suffix.lower() == mbf.SUFFIX:
            write_bytes(path, mbf.encode(self.mined))
        else:
            super().save(path)

    @property
    def mined(self) -> Array:
        """A bool array of rows x columns, which is True where a cell has a mine."""
        return to_grid(self.packed["mines"][0], self.rows, self.columns)

    @classmethod
    def from_json(cls, document: object) -> Self:
        if isinstance(document, dict) and "text" not in document:
            size = Size(*msgspec.structs.astuple(convert(document, _StoredSize)))
            return cast(Self, RandomLevel(size))
        return super().from_json(document)

    def describe(self) -> dict[str, Any]:
        size = {"rows": self.rows, "columns": self.columns, "mines": self.mines}
        if not self.fixed:
            return size
        return size | {"3bv": three_bv(self.mined), "openings": len(openings(self.mined))}

    def _pack(self, record: Record) -> None:
        record["rows"], record["columns"] = self.rows, self.columns
        record["mine_count"], record["fixed"] = self.mines, self.fixed
        for row, line in enumerate(self._board):
            record["mines"][row] = sum(1 << at for at, mark in enumerate(line) if mark == _MINE)


def board_text(mined: Array) -> str:
    """The file of the board that has a mine wherever a rows x columns array is true."""
    return "\n".join(map("".join, np.where(mined, _MINE, _SAFE)))


class RandomLevel(Level):
    """A board of one size, whose mines are laid anew at each episode's first open."""

    fixed = False

    def __init__(self, size: Size) -> None:
        try:
            self.rows = SIDES.check("rows", size.rows)
            self.columns = SIDES.check("columns", size.columns)
            self.mines = int_range(1, self.rows * self.columns - 1).check("mines", size.mines)
        except UserError as error:
            raise LevelError(str(error)) from None
        self.name, self.lines, self._board = "random", (), ()
        self._keep(self._pack)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, **self.describe()}

    def save(self, path: PathLike) -> None:
        raise LevelError(f"{path}: a random board has no layout to save; write one as text")


def load_level(path: PathLike) -> Level:
    r"""Read a Minesweeper board.

    Args:
        path: A text file or an .mbf file.

    Returns:
        The board.

    Raises:
        LevelError: If the file has a mistake. The message names its place and the cause.

    Example:
        >>> from jb_env.games.minesweeper import Level, load_level
        >>> Level("*...\n....\n...*").save("board.mbf")
        >>> load_level("board.mbf").columns
        4
    """
    return Level.load(path)
