"""Rectangles of a screen's layout, and ways to divide them."""

import math
from typing import NamedTuple, TypeAlias

Point: TypeAlias = tuple[float, float]


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def x(self) -> float:
        """Of the centre, as is `y`."""
        return self.left + self.width / 2

    @property
    def y(self) -> float:
        return self.top + self.height / 2

    def holds(self, point: Point) -> bool:
        return self.left <= point[0] < self.right and self.top <= point[1] < self.bottom

    def at(self, across: float, down: float) -> Point:
        """The point at these shares of the width and the height."""
        return self.left + across * self.width, self.top + down * self.height

    def share(self, point: Point) -> Point:
        """The inverse of `at`."""
        return (point[0] - self.left) / self.width, (point[1] - self.top) / self.height

    def inset(self, across: float, down: float | None = None) -> "Area":
        down = across if down is None else down
        return self.centred(self.width - 2 * across, self.height - 2 * down)

    def centred(self, width: float, height: float) -> "Area":
        return Area(self.x - width / 2, self.y - height / 2, width, height)

    def fit(self, width: float, height: float) -> "Area":
        """The largest area of these proportions, in the middle."""
        scale = min(self.width / width, self.height / height)
        return self.centred(width * scale, height * scale)

    def cut_top(self, height: float, gap: float = 0) -> tuple["Area", "Area"]:
        """The piece that is cut off, and what is left; likewise for the other sides."""
        rest = self._replace(top=self.top + height + gap, height=self.height - height - gap)
        return self._replace(height=height), rest

    def cut_bottom(self, height: float, gap: float = 0) -> tuple["Area", "Area"]:
        rest, piece = self.cut_top(self.height - height - gap, gap)
        return piece, rest

    def cut_left(self, width: float, gap: float = 0) -> tuple["Area", "Area"]:
        rest = self._replace(left=self.left + width + gap, width=self.width - width - gap)
        return self._replace(width=width), rest

    def cut_right(self, width: float, gap: float = 0) -> tuple["Area", "Area"]:
        rest, piece = self.cut_left(self.width - width - gap, gap)
        return piece, rest

    def split(self, rows: int, columns: int, gap: float = 0) -> list["Area"]:
        """Equal parts, in reading order."""
        wide, high = (self.width + gap) / columns, (self.height + gap) / rows
        return [
            Area(self.left + column * wide, self.top + row * high, wide - gap, high - gap)
            for row in range(rows)
            for column in range(columns)
        ]

    def tile(
        self, count: int, width: float, height: float, label: float, gap: float
    ) -> list["Area"]:
        """Room for `count` pictures of these proportions, as large as can be, each with a label."""

        def scale(columns: int) -> float:
            wide, high = (
                (self.width + gap) / columns,
                (self.height + gap) / math.ceil(count / columns),
            )
            return min((wide - gap) / width, (high - gap - label) / height)

        # A full last row looks better, and is worth slightly smaller pictures.
        columns = max(range(1, count + 1), key=lambda n: scale(n) * (0.93 if count % n else 1))
        rows, wide, high = (
            math.ceil(count / columns),
            width * scale(columns),
            height * scale(columns),
        )
        used = self.centred(columns * (wide + gap) - gap, rows * (high + label + gap) - gap)
        return used.split(rows, columns, gap)[:count]
