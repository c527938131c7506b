"""The one reader behind every level that is a text file."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from jb_env.gamekit.level import BaseLevel, StoredLevel
from jb_env.kernels.types import Record
from jb_env.util.documents import convert
from jb_env.util.errors import LevelError
from jb_env.util.files import PathLike, read_text, write_bytes

MAX_TEXT_BYTES = 1_000_000
_END_OF_FILE = "\x1a"  # DOS editors close a file with it


def split_lines(text: str) -> list[str]:
    """Lines without their ends, trailing whitespace, or blank lines after the last."""
    text = text.lstrip("\ufeff").rstrip(_END_OF_FILE)
    lines = re.split("\r\r\n|\r\n|\r|\n", text.replace("\xa0", " ").rstrip())
    return [] if lines == [""] else [line.rstrip() for line in lines]


class _Stored(StoredLevel):
    text: str


class TextLevel(BaseLevel):
    """A level that is written as text. A game parses `lines` and raises `self._error(...)`."""

    suffixes: ClassVar[tuple[str, ...]] = (".txt",)

    def __init__(self, text: str, name: str = "level") -> None:
        if not isinstance(text, str) or len(text) > MAX_TEXT_BYTES:
            raise LevelError(f"{name}: a level is text of at most 1 MB; for a file use load_level")
        self._source = name
        file = Path(name)
        self.name = file.stem if file.suffix.lower() in self.suffixes else file.name
        self.lines = tuple(split_lines(text))
        if not self.lines:
            raise self._error("the file is empty; write a level in it")
        self._parse()
        self._keep(self._pack)

    @abstractmethod
    def _parse(self) -> None:
        """Read `self.lines` into attributes."""

    @abstractmethod
    def _pack(self, record: Record) -> None:
        """Fill a zeroed record of `dtype`."""

    @classmethod
    @abstractmethod
    def _resembles_lines(cls, lines: list[str]) -> bool:
        """Whether these lines (at least one) were meant for this game, mistakes aside."""

    def _error(self, cause: str, line: int | None = None, column: int | None = None) -> LevelError:
        """An error at a line and column, both counted from 1 as editors do."""
        place = (f", line {line}" if line else "") + (f", column {column}" if column else "")
        error = LevelError(f"{self._source}{place}: {cause}")
        error.cause, error.line, error.column = cause, line, column
        return error

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls(read_text(path, MAX_TEXT_BYTES, LevelError), str(Path(path)))

    @classmethod
    def resembles(cls, path: Path) -> bool:
        is_foreign = path.suffix.lower() not in cls.suffixes
        if is_foreign and path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
            return False
        text = read_text(path, MAX_TEXT_BYTES, LevelError)
        if is_foreign and "\0" in text:  # A binary file may be another game's.
            return False
        lines = split_lines(text)
        return bool(lines) and cls._resembles_lines(lines)

    @classmethod
    def from_json(cls, document: object) -> Self:
        stored = convert(document, _Stored)
        level = cls(stored.text, stored.name)
        level.origin = stored.origin
        return level

    def to_json(self) -> dict[str, Any]:
        return {**self._label(), "text": "\n".join(self.lines)}

    def save(self, path: PathLike) -> None:
        """Write the level as a text file.

        Args:
            path: The file to write.
        """
        write_bytes(path, "\n".join([*self.lines, ""]).encode())
