"""Megamania's map files: a speed, a mode, and a formation drawn with spaces and x."""

import re
from collections.abc import Iterable
from typing import Any

from jb_env.gamekit.text_level import TextLevel
from jb_env.games.megamania.state import (
    LEVEL_DTYPE,
    MAX_ENEMIES,
    PIXEL,
    ROW_HEIGHT,
    ROWS,
    WIDTH,
    Mode,
)
from jb_env.kernels.types import Record
from jb_env.util.errors import brief
from jb_env.util.files import PathLike

_MODES = {"R": Mode.RIGHT, "L": Mode.LEFT, "B": Mode.BOTH, "S": Mode.SWAY}
_MODE_CHOICE = "R (right), L (left), B (both ways) or S (swaying)"
_MODE_FIRST = re.compile(r"\s*([RLBSrlbs])[^\w\n]?\s*(?=[-+]?[0-9])")
MARGIN, SPACE_WIDTH = 40, 10  # in pixels
MAX_SPACES = (WIDTH // PIXEL - 1 - MARGIN) // SPACE_WIDTH
ENEMY_SPACES = 7  # An enemy is drawn 64 pixels wide.


class Level(TextLevel):
    r"""A Megamania map. It is read-only.

    Args:
        text: The text of a map file: the speed, the mode, and then the formation.
        name: The name that tables and error messages show.

    Attributes:
        speed: The formation's speed, from 1 to 9.
        mode: How the formation moves: "R", "L", "B" or "S".
        enemies: The centre (x, y) of each enemy in pixels, in reading order.

    Raises:
        LevelError: If the text has a mistake. The message names its line and column.

    Example:
        >>> from jb_env.games.megamania import Level
        >>> Level("3\nB\nx          x").enemies
        ((40, 50), (140, 50))
    """

    dtype = LEVEL_DTYPE
    speed: int
    mode: str
    enemies: tuple[tuple[int, int], ...]

    def _parse(self) -> None:
        speed_line = next(number for number, line in enumerate(self.lines, 1) if line)
        if last_line := self._read_mode_then_speed(speed_line):
            self._read_formation(last_line)
            return
        mode_start = self._read_speed(speed_line)
        if self.lines[speed_line - 1][mode_start:]:
            mode_line = speed_line
        else:
            mode_line, mode_start = speed_line + 1, 0
        self._read_mode(mode_line, mode_start)
        self._read_formation(mode_line)

    def _read_mode_then_speed(self, number: int) -> int | None:
        """Read a header that has the mode first, if this is one, and give its last line."""
        header = _MODE_FIRST.match("\n".join(self.lines[number - 1 : number + 1]))
        if not header:
            return None
        self.mode = header[1].upper()
        number, start = (number + 1, 0) if "\n" in header[0] else (number, header.end())
        line = self.lines[number - 1]
        if more := line[self._read_speed(number, start) - 1 :].lstrip():
            cause = f"{brief(more)} follows the speed; leave its one digit last on the line"
            raise self._error(cause, number, len(line) - len(more) + 1)
        return number

    def _read_speed(self, number: int, start: int = 0) -> int:
        """Read the speed, and say where on its line a mode would start."""
        line = self.lines[number - 1]
        start = len(line) - len(line[start:].lstrip())
        found = re.match(r"[-+]?[0-9]+([.,][0-9]+)?|\S+", line[start:])
        speed = found[0] if found else ""
        if not re.fullmatch("[1-9]", speed):
            cause = f"the speed is {brief(speed)}; start the map with an integer from 1 to 9"
            raise self._error(cause, number, start + 1)
        if line[start + 1 : start + 2].isalnum():
            cause = "nothing separates the speed from the mode; put a space or a new line there"
            raise self._error(cause, number, start + 2)
        self.speed = int(speed)
        return start + 2

    def _read_mode(self, number: int, start: int) -> None:
        line = self.lines[number - 1] if number <= len(self.lines) else ""
        text = line[start:].lstrip()
        if not text:
            raise self._error(f"the mode is missing; follow the speed with {_MODE_CHOICE}", number)
        if text[0] not in "RLBSrlbs":
            cause = f"unknown mode {text[0]!r}; follow the speed with {_MODE_CHOICE}"
            raise self._error(cause, number, len(line) - len(text) + 1)
        if more := text[1:].lstrip():
            cause = f"{brief(more)} follows the mode; leave its one letter last on the line"
            raise self._error(cause, number, len(line) - len(more) + 1)
        self.mode = text.upper()

    def _read_formation(self, mode_line: int) -> None:
        enemies: list[tuple[int, int]] = []
        for row, line in enumerate(self.lines[mode_line:], 1):
            for earlier, found in enumerate(re.finditer("[^ ]", line)):
                spaces = found.start() - earlier  # An x takes up no width.
                if cause := _fault(found[0], row, spaces, len(enemies)):
                    raise self._error(cause, mode_line + row, found.start() + 1)
                enemies.append((MARGIN + SPACE_WIDTH * spaces, row * ROW_HEIGHT // PIXEL))
        if not enemies:
            raise self._error("the map has no enemy; put an x on a line below the mode", mode_line)
        self.enemies = tuple(enemies)

    @classmethod
    def _resembles_lines(cls, lines: list[str]) -> bool:
        words = "\n".join(lines).split(maxsplit=2)
        if re.fullmatch(r"[0-9]+\s*[xX]\s*[0-9]+", lines[0].strip()):  # a size, not a mode x
            return False
        if _MODE_FIRST.match("\n".join(lines)):
            return True
        has_header = re.fullmatch(r"[0-9]+\W?[A-Za-z]?", words[0]) and (
            not words[0].isdigit() or (len(words) > 1 and words[1].isalpha())
        )
        has_formation = any(re.fullmatch(r"[\sxX]+", line) for line in lines[: 2 + ROWS])
        return bool(has_header or has_formation)

    @property
    def places(self) -> list[tuple[int, int]]:
        """Each enemy's line of the formation, from 0, and the spaces before it."""
        return [(y * PIXEL // ROW_HEIGHT - 1, (x - MARGIN) // SPACE_WIDTH) for x, y in self.enemies]

    def describe(self) -> dict[str, Any]:
        return {"speed": self.speed, "mode": self.mode, "enemies": len(self.enemies)}

    def _pack(self, record: Record) -> None:
        record["speed"], record["mode"] = self.speed, _MODES[self.mode]
        record["enemies"] = len(self.enemies)
        for enemy, (x, y) in enumerate(self.enemies):
            record["x"][enemy], record["y"][enemy] = x * PIXEL, y * PIXEL


def _fault(mark: str, row: int, spaces: int, enemies_before: int) -> str | None:
    """What is wrong with a character of the formation other than a space, if anything."""
    if mark == "\t":
        return "a tab has no set width; use spaces"
    if mark not in "xX":
        return f"unknown character {mark!r}; a formation has only spaces and x"
    if row > ROWS:
        return (
            f"this enemy is too low (y = {row * ROW_HEIGHT // PIXEL}); "
            f"keep enemies within {ROWS} lines below the mode"
        )
    if spaces > MAX_SPACES:
        return (
            f"this enemy is off the screen (x = {MARGIN + SPACE_WIDTH * spaces}); "
            f"put at most {MAX_SPACES} spaces before it on its line"
        )
    if enemies_before == MAX_ENEMIES:
        return f"the map has more than {MAX_ENEMIES} enemies; remove some"
    return None


def spaces_apart(one: int, other: int) -> int:
    """The distance between two enemies' columns, the short way round the screen."""
    return min(abs(one - other), WIDTH // PIXEL // SPACE_WIDTH - abs(one - other))


def map_text(speed: int, mode: str, places: Iterable[tuple[int, int]]) -> str:
    """The file of a map whose enemies have these `Level.places`."""
    lines = [""] * ROWS
    for row, spaces in sorted(places):
        lines[row] += " " * (spaces - lines[row].count(" ")) + "x"
    return "\n".join([str(speed), mode, *lines])


def load_level(path: PathLike) -> Level:
    r"""Read a Megamania map.

    Args:
        path: A map file.

    Returns:
        The map.

    Raises:
        LevelError: If the file has a mistake. The message names its line and column.

    Example:
        >>> from jb_env.games.megamania import Level, load_level
        >>> Level("3\nB\nx          x").save("map.txt")
        >>> load_level("map.txt").speed
        3
    """
    return Level.load(path)
