"""Which part of the grid is on screen, and how large."""

import math

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.tools.editing import Cell, Editing
from jb_env.kernels.types import Array
from jb_env.ui.toolkit.area import Area, Point

_ZOOM_STEP = 1.25
_SMALLEST, _LARGEST = 4, 96  # heights of a cell
_LONG_LEVEL_ROWS = 32  # in view at first


class Viewport:
    """Places in the grid are (row, column), and the cell (r, c) reaches to (r + 1, c + 1)."""

    def __init__(self, editing: Editing) -> None:
        height, width = editing.cell_shape
        self._steps = np.array([-1 if editing.runs_upward else 1, width / height])
        self.area, self.shape = Area(0, 0, 1, 1), (1, 1)
        self._zoom, self._centre = 1.0, np.zeros(2)

    @property
    def is_long(self) -> bool:
        """Whether the level is a track that is scrolled along."""
        return bool(self._steps[0] < 0)

    def lay(self, area: Area, shape: tuple[int, int]) -> None:
        self.area, self.shape = area, shape
        half = np.array([area.height, area.width]) / np.abs(self._cell) / 2
        middle = np.array(shape) / 2
        slack = np.maximum(middle - half, 0)
        self._centre = np.clip(self._centre, middle - slack, middle + slack)

    def _fitting(self, rows: int) -> float:
        """The height of a cell at which so many whole rows are in view."""
        return float(min(self.area.height / rows, self.area.width / self.shape[1] / self._steps[1]))

    @property
    def _usual_height(self) -> float:
        return min(self._fitting(_LONG_LEVEL_ROWS if self.is_long else self.shape[0]), _LARGEST)

    @property
    def cell_height(self) -> float:
        return self._usual_height * self._zoom

    @property
    def _cell(self) -> Array:
        return np.asarray(self._steps * self.cell_height)

    def points(self, places: ArrayLike) -> Array:
        """Places in the grid, as points (x, y) on screen."""
        offsets = (np.asarray(places, float) - self._centre) * self._cell
        return np.asarray(offsets[..., ::-1] + (self.area.x, self.area.y))

    def place_at(self, point: Point) -> Array:
        offset = np.array([point[1] - self.area.y, point[0] - self.area.x])
        return np.asarray(self._centre + offset / self._cell)

    def span(self, first: Cell, end: Cell) -> Area:
        """The area of the cells from `first` up to `end`."""
        corners = self.points([first, end])
        return Area(*corners.min(axis=0).tolist(), *np.ptp(corners, axis=0).tolist())

    def nearest_cell(self, point: Point) -> Cell:
        row, column = np.clip(np.floor(self.place_at(point)), 0, np.array(self.shape) - 1).tolist()
        return int(row), int(column)

    def cell_at(self, point: Point) -> Cell | None:
        is_on_grid = self.area.holds(point) and self.span((0, 0), self.shape).holds(point)
        return self.nearest_cell(point) if is_on_grid else None

    def in_view(self) -> tuple[Cell, Cell]:
        """The first cell that is on screen, and the one beyond the last."""
        corners = np.array([self.place_at(self.area.at(share, share)) for share in (0, 1)])
        (top, left), (bottom, right) = np.clip(np.sort(corners, 0), 0, self.shape).tolist()
        return (math.floor(top), math.floor(left)), (math.ceil(bottom), math.ceil(right))

    def look_at(self, place: ArrayLike) -> None:
        self._centre = np.array(place, float)
        self.lay(self.area, self.shape)

    def scroll(self, right: float, down: float) -> None:
        self.look_at(self.place_at((self.area.x + right, self.area.y + down)))

    def zoom(self, steps: int, about: Point | None = None) -> None:
        """The place under the point `about` stays there. No steps means the usual size."""
        about = about if about and self.area.holds(about) else (self.area.x, self.area.y)
        place, usual = self.place_at(about), self._usual_height
        least = min(max(self._fitting(self.shape[0]), _SMALLEST), usual)
        wanted = self.cell_height * _ZOOM_STEP**steps if steps else usual
        self._zoom = min(max(wanted, least), _LARGEST) / usual
        self.look_at(self._centre + place - self.place_at(about))
