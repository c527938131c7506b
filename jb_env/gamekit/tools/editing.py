"""What a game tells the level editor. Nothing here needs pygame.

Every level is edited as a grid of cells and a few settings. Such a draft may be unfinished.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from jb_env.gamekit.level import BaseLevel, Note
from jb_env.kernels.types import Array

Cell: TypeAlias = tuple[int, int]  # row, column
EMPTY = 0
_LARGEST_EMPTY_FILE = 100_000


def is_empty_file(path: Path) -> bool:
    """Whether it holds no more than spaces, line ends and a text editor's byte order mark."""
    is_small = path.is_file() and path.stat().st_size <= _LARGEST_EMPTY_FILE
    return is_small and not path.read_bytes().strip(b" \t\r\n\xef\xbb\xbf\xff\xfe")


@dataclass(frozen=True, eq=False)
class Draft:
    """A change makes a new draft, so undo only has to keep the old one."""

    cells: Array  # uint8
    settings: Mapping[str, int | str]

    def __eq__(self, other: object) -> bool:
        return other is self or (
            isinstance(other, Draft)
            and self.settings == other.settings
            and np.array_equal(self.cells, other.cells)
        )


class Brush(NamedTuple):
    name: str
    value: int
    colour: tuple[int, int, int]  # in the overview
    single: bool = False  # A stroke places one, where it ends.


class Setting(NamedTuple):
    """Those named "rows" and "columns" resize the grid."""

    name: str
    values: Sequence[int] | Sequence[str]
    stride: int = 1  # how far through the values one click goes


class Start(NamedTuple):
    """How to begin a trial game at a cell."""

    draft: Draft
    reset_options: Mapping[str, Any] = {}
    state: Mapping[str, int] = {}  # fields to set after the reset
    actions: Sequence[int] = ()  # to be played first


class Editing(ABC):
    brushes: ClassVar[tuple[Brush, ...]]  # the last one erases
    settings: ClassVar[tuple[Setting, ...]]
    cell_values: ClassVar[Sequence[int]]  # all that a cell may hold
    cell_shape: ClassVar[tuple[int, int]] = (1, 1)  # height and width
    runs_upward: ClassVar[bool] = False  # whether row 0 is shown at the bottom
    first_column: ClassVar[int] = 0  # where the level's own column 0 lies in the grid
    tip: ClassVar[str]

    @abstractmethod
    def blank(self) -> Draft:
        """What a new level starts as: a small one that can be won, or nothing at all."""

    @abstractmethod
    def draft_of(self, level: Any) -> Draft: ...

    @abstractmethod
    def level_of(self, draft: Draft, name: str) -> Any:
        """The game's `Level`, or a LevelError that says what the draft lacks."""

    @abstractmethod
    def picture(self, draft: Draft, name: str, rows: range, side: int) -> Array:
        """A canvas of some rows, the first at the top. `side` is a good height for a cell."""

    @abstractmethod
    def icon(self, draft: Draft, name: str, brush: Brush) -> Array:
        """A sprite of what a brush paints."""

    @abstractmethod
    def start_at(self, draft: Draft, cell: Cell) -> Start: ...

    def paint(self, draft: Draft, cells: Sequence[Cell], brush: Brush) -> Draft:
        """The draft after a stroke over these cells, which all lie within it."""
        grid = draft.cells.copy()
        grid[tuple(np.transpose(cells))] = brush.value
        return Draft(grid, draft.settings)

    def name_for(self, level: Any) -> str:
        """The name under which `level_of` gives this level back from its draft."""
        return str(level.name)

    def is_empty(self, path: Path) -> bool:
        """Whether a file has nothing in it, so that it opens as a new level."""
        return is_empty_file(path)

    def warnings(self, draft: Draft) -> Iterable[Note]:
        """What loading its file would warn of."""
        return ()

    def marks(self, draft: Draft) -> Mapping[Cell, str]:
        """A short label for each cell whose content the picture does not make plain."""
        return {}

    def preview(self, level: BaseLevel) -> Array:
        """A canvas of a whole level, for a player who chooses one."""
        draft = self.draft_of(level)
        return self.picture(draft, level.name, range(len(draft.cells)), 25)

    def change(self, draft: Draft, name: str, value: int | str) -> Draft:
        settings = {**draft.settings, name: value}
        rows, columns = self.shape(settings)
        kept = draft.cells[:rows, :columns]
        return Draft(np.pad(kept, ((0, rows - len(kept)), (0, columns - kept.shape[1]))), settings)

    def shape(self, settings: Mapping[str, int | str]) -> tuple[int, int]:
        rows, columns = self.blank().cells.shape
        return int(settings.get("rows", rows)), int(settings.get("columns", columns))
