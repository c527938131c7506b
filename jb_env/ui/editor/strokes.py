"""The cells that a drag of the mouse covers, with each tool."""

import itertools

import numpy as np

from jb_env.gamekit.tools.editing import Brush, Cell

TOOLS = {"b": "brush", "l": "line", "x": "box"}  # by their keys


def line(start: Cell, end: Cell) -> list[Cell]:
    count = max(abs(end[0] - start[0]), abs(end[1] - start[1])) + 1
    points = np.rint(np.linspace(start, end, count)).astype(int)
    return [(row, column) for row, column in points.tolist()]


def box(start: Cell, end: Cell) -> list[Cell]:
    rows, columns = (range(min(pair), max(pair) + 1) for pair in zip(start, end, strict=True))
    return list(itertools.product(rows, columns))


class Stroke:
    def __init__(self, tool: str, brush: Brush, start: Cell) -> None:
        self._tool, self.brush, self._start, self.end = tool, brush, start, start
        self.cells = [start]

    def move_to(self, cell: Cell) -> None:
        if self.brush.single:
            self.cells = [cell]
        elif self._tool == "brush":  # A quick mouse skips cells, which a line fills in.
            self.cells = list(dict.fromkeys(self.cells + line(self.end, cell)))
        else:
            self.cells = (line if self._tool == "line" else box)(self._start, cell)
        self.end = cell
