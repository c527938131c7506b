"""Stage files: 28 rows of map, then a line `turtles crabs delay`."""

import re
from typing import Any, NamedTuple

import numpy as np

from jb_env.gamekit.text_level import TextLevel
from jb_env.games.mario_bros.physics import overlap
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    CELL_WIDTH,
    COLUMNS,
    ENTRY_X,
    FLOOR,
    HEIGHT,
    LEVEL_DTYPE,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    MAX_ENEMIES,
    MAX_PIPES,
    MAX_PLATFORMS,
    MAX_RETURNS,
    POW,
    PX,
    ROWS,
    TICKS_PER_SECOND,
    WIDTH,
)
from jb_env.kernels.types import Record
from jb_env.util.errors import brief
from jb_env.util.files import PathLike

MAX_DELAY = 600
_CELL_WIDTH, _CELL_HEIGHT = CELL_WIDTH // PX, CELL_HEIGHT // PX
_RETURN_WIDTH, _RETURN_HEIGHT = 150, 86
_DEFAULT_START = (ENTRY_X // PX, 40)
_FLOOR_Y, _LOW_FLOOR_Y = 624, 649
_LOW_ROW = 21  # Mario fits under a platform in this row only if the floor is low.
_FAR = 10_000
_COUNTS_LINE = ROWS + 1
_COUNTS = re.compile(r"\s*([0-9]+)\s+([0-9]+)\s+([0-9]+)")
_UNKNOWN_MARK = re.compile("[^-pcsmbPCSMB1-9 ]")


class Box(NamedTuple):
    """A rectangle in pixels."""

    left: int
    top: int
    width: int
    height: int

    @property
    def edges(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.left + self.width, self.top + self.height


class Pipe(NamedTuple):
    """An exit pipe's mouth, in pixels, and the way it faces: 1 right, -1 left."""

    x: int
    y: int
    heading: int


class Return(NamedTuple):
    """A return pipe, and the number of the exit pipe that it leads to, from 1."""

    box: Box
    pipe: int


class _Mark(NamedTuple):
    text: str
    row: int
    column: int

    @property
    def x(self) -> int:
        return self.column * _CELL_WIDTH

    @property
    def y(self) -> int:
        return self.row * _CELL_HEIGHT

    @property
    def is_left(self) -> bool:
        return self.column < COLUMNS // 2


class Level(TextLevel):
    r"""A Mario Bros. stage. It is read-only.

    Args:
        text: The text of a stage file: 28 rows of map, and then `turtles crabs delay`.
        name: The name that tables and error messages show.

    Attributes:
        turtles: The number of turtles.
        crabs: The number of crabs.
        delay: The seconds between the release of two enemies.

    Raises:
        LevelError: If the text has a mistake. The message names its line.

    Example:
        >>> from jb_env.games.mario_bros import Level
        >>> rows = [""] * 28
        >>> rows[18], rows[20], rows[23] = "-" * 15 + "c", "p" * 80, "-" * 105 + "1"
        >>> Level("\n".join([*rows, "2 1 5"])).crabs
        1
    """

    dtype = LEVEL_DTYPE

    platforms: tuple[Box, ...]
    pipes: tuple[Pipe, ...]
    returns: tuple[Return, ...]
    pow: Box | None
    start: tuple[int, int]
    floor_y: int
    turtles: int
    crabs: int
    delay: int

    @classmethod
    def _resembles_lines(cls, lines: list[str]) -> bool:
        map_rows = sum(line.count("-") >= COLUMNS // 2 or "ppppp" in line.lower() for line in lines)
        has_counts = len(lines) == _COUNTS_LINE and bool(_COUNTS.fullmatch(lines[-1]))
        return has_counts or map_rows >= (1 if len(lines) > ROWS // 2 else 3)

    def _parse(self) -> None:
        if len(self.lines) < _COUNTS_LINE:
            raise self._error(
                f"the file ends here, but a stage has {ROWS} rows of map and then a line "
                "`turtles crabs delay`; add the missing lines",
                len(self.lines),
            )
        self._check_characters()
        self._read_counts()
        runs = self._find("p+", MAX_PLATFORMS, "platforms")
        self.platforms = tuple(Box(m.x, m.y, len(m.text) * _CELL_WIDTH, _CELL_HEIGHT) for m in runs)
        self.floor_y = _LOW_FLOOR_Y if any(m.row == _LOW_ROW for m in runs) else _FLOOR_Y
        self._read_pipes()
        blocks = self._find("b", 1, "POW block (b)")
        self.pow = Box(blocks[0].x - 30, blocks[0].y - 75, 60, 60) if blocks else None
        self._read_start()

    def _check_characters(self) -> None:
        for number, line in enumerate(self.lines[:ROWS], 1):
            if unknown := _UNKNOWN_MARK.search(line, 0, COLUMNS):
                raise self._error(
                    f"{brief(unknown[0])} is not a map character; use - p c s m b or 1 to 9",
                    number,
                    unknown.start() + 1,
                )
            if beyond := line[COLUMNS:].lstrip("- "):
                raise self._error(
                    f"{brief(beyond[0])} lies beyond the map's {COLUMNS} columns; shorten the row",
                    number,
                    len(line) - len(beyond) + 1,
                )

    def _read_counts(self) -> None:
        counts = _COUNTS.fullmatch(self.lines[ROWS])
        if not counts:
            raise self._error(
                f"after {ROWS} rows of map come three integers, `turtles crabs delay`, "
                f"not {brief(self.lines[ROWS])}; write for instance 3 1 5",
                _COUNTS_LINE,
            )
        for number, line in enumerate(self.lines[_COUNTS_LINE:], _COUNTS_LINE + 1):
            if line:
                raise self._error(
                    f"a stage ends with line {_COUNTS_LINE}; remove this text", number
                )
        # Nine digits are beyond every limit, and int() refuses thousands of them.
        self.turtles, self.crabs, self.delay = (
            int(digits.lstrip("0")[:9] or 0) for digits in counts.groups()
        )
        if self.turtles + self.crabs == 0:
            raise self._error("there is no enemy; ask for a turtle or a crab", _COUNTS_LINE)
        if self.turtles + self.crabs > MAX_ENEMIES:
            raise self._error(f"more than {MAX_ENEMIES} enemies; ask for fewer", _COUNTS_LINE)
        if self.delay > MAX_DELAY:
            raise self._error(
                f"the delay is above {MAX_DELAY} seconds; shorten it",
                _COUNTS_LINE,
                counts.start(3) + 1,
            )

    def _read_pipes(self) -> None:
        self.pipes = tuple(
            Pipe(m.x, m.y, 1) if m.is_left else Pipe(m.x + _CELL_WIDTH, m.y, -1)
            for m in self._find("[cs]", MAX_PIPES, "exit pipes")
        )
        if not self.pipes:
            raise self._error(f"there is no exit pipe in lines 1 to {ROWS}; mark one with c")
        self.returns = tuple(
            Return(
                Box(
                    m.x - _RETURN_WIDTH if m.is_left else m.x + _CELL_WIDTH,
                    m.y - _RETURN_HEIGHT // 2,
                    _RETURN_WIDTH,
                    _RETURN_HEIGHT,
                ),
                (int(m.text) - 1) % len(self.pipes) + 1,
            )
            for m in self._find("[1-9]", MAX_RETURNS, "return pipes")
        )

    def _read_start(self) -> None:
        width, height = MARIO_WIDTH // PX, MARIO_HEIGHT // PX
        marks = self._find("m", 1, "start (m)")
        x, y = (marks[0].x - width // 2, marks[0].y - height // 2) if marks else _DEFAULT_START
        solids = self._solids().values()
        while tops := [box.top for box in solids if overlap(box, (x, y, width, height))]:
            y = min(tops) - height
        self.start = (x, y)

    def _find(self, pattern: str, limit: int, what: str) -> list[_Mark]:
        """The marks of one kind, in reading order."""
        marks = [
            _Mark(found[0], row, found.start())
            for row, line in enumerate(self.lines[:ROWS])
            for found in re.finditer(pattern, line.lower())
        ]
        if len(marks) > limit:
            extra = marks[limit]
            raise self._error(
                f"more than {limit} {what}; remove this one", extra.row + 1, extra.column + 1
            )
        return marks

    def _solids(self) -> dict[int, Box]:
        """Every solid, by its number in the packed level."""
        solids = dict(enumerate(self.platforms))
        solids[FLOOR] = Box(0, self.floor_y, WIDTH // PX, HEIGHT // PX - self.floor_y)
        return solids | ({POW: self.pow} if self.pow else {})

    def describe(self) -> dict[str, Any]:
        return {
            "turtles": self.turtles,
            "crabs": self.crabs,
            "delay": self.delay,
            "platforms": len(self.platforms),
            "pipes": len(self.pipes),
            "returns": len(self.returns),
            "pow": self.pow is not None,
            "start": list(self.start),
            "floor_y": self.floor_y,
        }

    def _pack(self, record: Record) -> None:
        record["turtles"], record["enemies"] = self.turtles, self.turtles + self.crabs
        record["interval"] = max(self.delay * TICKS_PER_SECOND, 1)
        record["start_x"], record["start_y"] = self.start[0] * PX, self.start[1] * PX
        record["pipe_count"], record["return_count"] = len(self.pipes), len(self.returns)
        for slot, pipe in enumerate(self.pipes):
            record["pipes"][slot] = pipe.x * PX, pipe.y * PX, pipe.heading
        for slot, (box, target) in enumerate(self.returns):
            record["returns"][slot] = *np.multiply(box.edges, PX), target - 1
        edges = np.arange(ROWS + 1) * _CELL_HEIGHT
        record["platforms_above"] = np.searchsorted([box.top for box in self.platforms], edges)

        record["solids"][POW] = -_FAR * PX
        below, above = record["surface_below"], record["surface_above"]
        below[:], above[:] = self.floor_y, -_FAR
        for slot, box in self._solids().items():
            record["solids"][slot] = np.multiply(box.edges, PX)
            columns = slice(max(box.left, 0) // _CELL_WIDTH, box.edges[2] // _CELL_WIDTH)
            row = max(-(-box.top // _CELL_HEIGHT) + 1, 0)  # the first row that it lies above
            below[:row, columns] = np.minimum(below[:row, columns], box.top)
            above[row:, columns] = np.maximum(above[row:, columns], box.top)


def load_level(path: PathLike) -> Level:
    """Read a Mario Bros. stage.

    Args:
        path: A stage file.

    Returns:
        The stage.

    Raises:
        LevelError: If the file has a mistake. The message names its line and the cause.

    Example:
        >>> from jb_env.games.mario_bros import generate_level, load_level
        >>> generate_level(7).save("stage.txt")
        >>> env = jb_env.make("JB-MarioBros-v0", level=load_level("stage.txt"))
    """
    return Level.load(path)
