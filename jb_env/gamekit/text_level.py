"""The one reader behind every level that is a text file."""

import re
from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import msgspec

from jb_env.gamekit.level import BaseLevel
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


class _Stored(msgspec.Struct):
    name: str
    text: str


class TextLevel(BaseLevel):
    """A level that is written as text. A game parses `lines` and raises `self._error(...)`."""

    suffixes = (".txt",)

    def __init__(self, text: str, name: str = "level") -> None:
        if not isinstance(text, str) or len(text) > MAX_TEXT_BYTES:
            raise LevelError(f"{name}: a level is text of at most 1 MB; for a file use load_level")
        self._origin = name
        self.name = re.sub(r"(?i)\.txt$", "", Path(name).name)
        self.lines = tuple(split_lines(text))
        if not self.lines:
            raise self._error("the file is empty; write a level in it")
        self._parse()

    @abstractmethod
    def _parse(self) -> None:
        """Read `self.lines` into attributes."""

    @classmethod
    @abstractmethod
    def _resembles_lines(cls, lines: list[str]) -> bool:
        """Whether these lines (at least one) were meant for this game, mistakes aside."""

    def _error(self, cause: str, line: int | None = None, column: int | None = None) -> LevelError:
        """An error at a line and column, both counted from 1 as editors do."""
        place = (f", line {line}" if line else "") + (f", column {column}" if column else "")
        return LevelError(f"{self._origin}{place}: {cause}")

    @classmethod
    def load(cls, path: PathLike) -> Self:
        return cls(read_text(path, MAX_TEXT_BYTES, LevelError), str(Path(path)))

    @classmethod
    def resembles(cls, path: Path) -> bool:
        lines = split_lines(read_text(path, MAX_TEXT_BYTES, LevelError))
        return bool(lines) and cls._resembles_lines(lines)

    @classmethod
    def from_json(cls, document: object) -> Self:
        stored = convert(document, _Stored)
        return cls(stored.text, stored.name)

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "text": "\n".join(self.lines)}

    def save(self, path: PathLike) -> None:
        write_bytes(path, "\n".join([*self.lines, ""]).encode())
