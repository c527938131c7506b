"""The page that a level is charted on: its heading and legend, and paths, failures and notes."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import blit, colour
from jb_env.graphics.pixels import pack, unpack
from jb_env.kernels.types import Array

PAGE, INK, FAINT = colour(15, 19, 28), colour(232, 237, 245), colour(140, 153, 175)
PATH, WARNING = colour(120, 220, 255), colour(255, 214, 64)
PLACE = colour(255, 140, 90)
MARGIN, HEADING, LEGEND, LEAST_WIDTH = 20, 62, 48, 600

_HEAT = np.array([(130, 50, 170), (235, 80, 130), (255, 160, 60), (255, 240, 130)])
_LETTER_WIDTH = 6


def make_page(body: Array, name: str, summary: str) -> Array:
    """A canvas with this one in its middle, under a heading and above room for a legend."""
    height, width = body.shape
    size = HEADING + height + LEGEND, max(width + 2 * MARGIN, LEAST_WIDTH)
    page = np.full(size, PAGE, np.uint32)
    left = (size[1] - width) // 2
    page[HEADING : HEADING + height, left : left + width] = body
    add_heading(page, name, summary)
    return page


def add_heading(page: Array, name: str, summary: str) -> None:
    write(page, name.replace("_", " ")[:44], MARGIN, 14, INK, 2, shadow=0)
    write(page, summary, MARGIN, 35, FAINT, shadow=0)


class Legend:
    """The line of keys at the foot of a page."""

    def __init__(self, page: Array) -> None:
        self._page, self._x, self._y = page, MARGIN, len(page) - LEGEND // 2

    def add(self, text: str, key_width: int) -> tuple[int, int]:
        """Write a label, and give the left end and the middle of the room for its key."""
        x, y = self._x, self._y
        write(self._page, text, x + key_width + 6, y - GLYPH_HEIGHT // 2, INK, shadow=0)
        self._x += key_width + _LETTER_WIDTH * len(text) + 22
        return x, y

    def add_heat(self, text: str) -> None:
        x, y = self.add(text, 48)
        if (key := self._page[y - 4 : y + 5, x : x + 48]).shape[1] == 48:
            key[:] = heat_colours(np.linspace(0, 1, 48))

    def add_path(self, text: str) -> None:
        x, y = self.add(text, 16)
        line(self._page, np.array([x, x + 16]), np.full(2, y + 0.5), 0.9, PATH)

    def add_warning(self) -> None:
        x, y = self.add("warning", 18)
        warning_sign(self._page, x + 9, y)


def dimmed(canvas: Array, share: float) -> Array:
    """A canvas at a share of its brightness, for marks to stand out against."""
    return pack(unpack(canvas)[..., :3] * share)


def heat_colours(shares: Array) -> Array:
    stops = np.linspace(0, 1, len(_HEAT))
    return pack(np.stack([np.interp(shares, stops, channel) for channel in _HEAT.T], -1))


def stroke(canvas: Array, x: Array, y: Array, radius: float, paint: int) -> None:
    """Paint all that lies within `radius` of the points, with a smooth edge."""
    reach = np.arange(-math.ceil(radius) - 1, math.ceil(radius) + 2)
    rows, columns = np.broadcast_arrays(
        y.astype(int)[:, None, None] + reach[:, None], x.astype(int)[:, None, None] + reach
    )
    distance = np.hypot(rows + 0.5 - y[:, None, None], columns + 0.5 - x[:, None, None])
    inside = (rows >= 0) & (rows < len(canvas)) & (columns >= 0) & (columns < canvas.shape[1])
    if not inside.any():
        return
    rows, columns = rows[inside], columns[inside]
    top, left = int(rows.min()), int(columns.min())
    cover = np.zeros((rows.max() + 1 - top, columns.max() + 1 - left))
    np.maximum.at(cover, (rows - top, columns - left), radius + 0.5 - distance[inside])
    blit(canvas, _tinted(np.minimum(cover, 1), paint), left, top)


def dot(
    canvas: Array, x: float, y: float, radius: float, paint: int, blur: int = 1, opacity: float = 1
) -> None:
    reach = math.ceil(radius + blur)
    left, top = int(x) - reach, int(y) - reach
    down, across = np.indices((2 * reach + 1,) * 2) + 0.5
    cover = np.clip((radius - np.hypot(left + across - x, top + down - y)) / blur + 0.5, 0, 1)
    blit(canvas, _tinted(cover * opacity, paint), left, top)


def _tinted(cover: Array, paint: int) -> Array:
    return np.asarray(np.rint(cover * 255).astype(np.uint32) << 24 | paint & 0xFFFFFF)


def line(canvas: Array, x: Array, y: Array, radius: float, paint: int) -> None:
    """Join points with straight strokes."""
    along = np.concatenate([[0], np.cumsum(np.hypot(np.diff(x), np.diff(y)))])
    steps = np.linspace(0, along[-1], min(int(along[-1] * 1.5) + 1, 50_000))
    stroke(canvas, np.interp(steps, along, x), np.interp(steps, along, y), radius, paint)


def ring(canvas: Array, x: float, y: float, radius: float, paint: int) -> None:
    turn = np.linspace(0, 2 * math.pi, 40)
    for width, each in ((2.4, PAGE), (1.3, paint)):
        line(canvas, x + radius * np.cos(turn), y + radius * np.sin(turn), width, each)


def warning_sign(canvas: Array, x: float, y: float) -> None:
    dot(canvas, x + 0.5, y + 0.5, 10.5, PAGE)
    dot(canvas, x + 0.5, y + 0.5, 9, WARNING)
    write(canvas, "!", int(x) + 1, int(y) - GLYPH_HEIGHT + 1, PAGE, 2, "centre", 0)


def outline(
    canvas: Array, left: float, top: float, right: float, bottom: float, number: int = 0
) -> None:
    """A frame around a place, with any number in its corner. Both stay on the canvas."""
    x = np.clip([left, right, right, left, left], 1, canvas.shape[1] - 1)
    y = np.clip([top, top, bottom, bottom, top], 1, len(canvas) - 1)
    line(canvas, x, y, 1, PLACE)
    if number:
        badge(canvas, max(x[0], 10), max(y[0], 10), number)


def badge(canvas: Array, x: float, y: float, number: int) -> None:
    dot(canvas, int(x), int(y), 10, PLACE)
    write(canvas, str(number), int(x), int(y) - GLYPH_HEIGHT, PAGE, 2, "centre", 0)


def heat_dots(canvas: Array, points: Iterable[Sequence[float]], largest: float) -> int:
    """A dot at each (x, y), larger and brighter the more often it comes. Returns the most."""
    counts = Counter(map(tuple, points)).most_common()
    for (x, y), count in reversed(counts):
        share = count / counts[0][1]
        radius = largest * (0.35 + 0.65 * math.sqrt(share))
        dot(canvas, x, y, radius + 1.2, PAGE)
        dot(canvas, x, y, radius, int(heat_colours(np.array([share]))[0]))
    return counts[0][1] if counts else 0
