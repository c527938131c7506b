"""The one reader behind every level that is a text file."""

import codecs
import re
from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

from jb_env.core.errors import LevelError
from jb_env.core.files import PathLike, entry, read_bytes, write_bytes
from jb_env.core.level import BaseLevel

MAX_TEXT_BYTES = 1_000_000
_END_OF_FILE = "\x1a"  # DOS editors close a file with it


def decode(data: bytes) -> str:
    """Text as editors save it: UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        encoding = "utf-32"
    elif data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8"
    # A wrong byte becomes a character that no format allows, and so gets a line and a column.
    return data.decode(encoding, errors="replace").lstrip("\ufeff").rstrip(_END_OF_FILE)


def split_lines(text: str) -> list[str]:
    """Lines without their ends, trailing whitespace, or blank lines after the last."""
    lines = re.split("\r\r\n|\r\n|\r|\n", text.replace("\xa0", " ").rstrip())
    return [] if lines == [""] else [line.rstrip() for line in lines]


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
        return cls(decode(read_bytes(path, MAX_TEXT_BYTES, LevelError)), str(Path(path)))

    @classmethod
    def resembles(cls, path: Path) -> bool:
        lines = split_lines(decode(read_bytes(path, MAX_TEXT_BYTES, LevelError)))
        return bool(lines) and cls._resembles_lines(lines)

    @classmethod
    def from_json(cls, document: object) -> Self:
        return cls(entry(document, "text", str), entry(document, "name", str))

    def to_json(self) -> dict[str, Any]:
        return {"name": self.name, "text": "\n".join(self.lines)}

    def save(self, path: PathLike) -> None:
        write_bytes(path, "\n".join([*self.lines, ""]).encode())
