"""A small line chart with labelled axes."""

import math
from typing import NamedTuple

import numpy as np

from jb_env.kernels.types import Array
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import FAINT, PANEL, RAISED, Colour, Painter, mix


def short_number(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e4, "k")):
        if abs(value) >= size:
            return f"{value / (1e3 if letter == 'k' else size):.3g}{letter}"
    return f"{value + 0:.4g}"


def round_range(values: Array) -> tuple[float, float]:
    """Round bounds that hold zero and all the values."""
    low, high = float(np.min(values, initial=0)), float(np.max(values, initial=0))
    step = 10 ** math.floor(math.log10(high - low or 1)) / 2
    return math.floor(low / step) * step, math.ceil(high / step) * step if high > low else 1


class Chart(NamedTuple):
    plot: Area
    across: tuple[float, float]
    up: tuple[float, float]

    @classmethod
    def draw(
        cls,
        painter: Painter,
        area: Area,
        across: tuple[float, float],
        up: tuple[float, float],
        label: str,
        size: int = 12,
    ) -> "Chart":
        """Empty axes. `label` names what runs across."""
        plot = area.cut_left(3.2 * size)[1].cut_bottom(size + 5)[1].cut_top(size / 2)[1]
        chart = cls(plot, across, up)
        zero = [0] if 0.2 < -up[0] / (up[1] - up[0]) < 0.8 else []
        for value in [*up, *zero]:
            ends = chart.points(np.array(across), np.full(2, value))
            painter.line(ends, RAISED)
            painter.text(short_number(value), plot.left - 6, ends[0, 1], size, FAINT, "midright")
        y = plot.bottom + size / 2 + 5
        painter.text(short_number(across[0]), plot.left, y, size, FAINT)
        painter.text(label, plot.x, y, size, FAINT, "center")
        painter.text(short_number(across[1]), plot.right, y, size, FAINT, "midright")
        return chart

    def points(self, x: Array, y: Array) -> Array:
        (first, last), (low, high) = self.across, self.up
        across, up = (x - first) / (last - first or 1), (y - low) / (high - low)
        plot = self.plot
        return np.stack([plot.left + across * plot.width, plot.bottom - up * plot.height], -1)

    def curve(self, painter: Painter, x: Array, y: Array, paint: Colour) -> None:
        """A line, filled down to zero."""
        if len(x) > 1:
            points = self.points(x, y)
            feet = self.points(x[[-1, 0]], np.zeros(2))
            painter.shape(np.vstack([points, feet]), mix(PANEL, paint, 0.2))
            painter.line(points, paint, 2)
