"""The inspector's panel of what an agent observes: each part with its names and numbers."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from jb_env.gamekit.game import Part
from jb_env.gamekit.tools.inspection import Labels
from jb_env.graphics.pixels import pack
from jb_env.kernels.types import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area, Point
from jb_env.ui.toolkit.painter import CORAL, FAINT, GOLD, INK, NIGHT, PANEL, SKY, Painter, mix
from jb_env.ui.viewer.episode import Episode

_TITLE, _CAPTION, _ROW_NAMES, _GAP = 22, 16, 66, 10
_LEAST_GRID_BLOCK = 180  # wide enough for a title
_MOST_LISTED = 32
_SHADES = pack(
    np.array([mix(NIGHT, CORAL if n < 0 else GOLD, abs(n) / 64) for n in range(-64, 65)])
)


class _Block(NamedTuple):
    """One part, and where it is drawn."""

    part: Part
    labels: Labels
    area: Area
    cell: float  # the side of a square, or the height of a line of numbers
    across: int  # planes side by side


class ObservationPanel:
    def __init__(self, episode: Episode) -> None:
        self._options, self._parts = episode.view.options, episode.view.game.parts
        self._labels = episode.inspector.labels
        self._room: Area | None = None
        self._blocks: list[_Block] = []

    def draw(self, painter: Painter, area: Area, obs: Any, mouse: Point) -> None:
        room, depth = painter.panel(area, "Observation"), self._options["frame_stack"]
        if self._options["obs_type"] == "pixels":
            self._draw_pixels(painter, room, obs)
            return
        if depth > 1:
            line, room = room.cut_top(_TITLE)
            words = f"The latest of the {depth} observations that the agent gets together"
            painter.text(words, line.left, line.y - 3, 12, FAINT)
        has_player = any(labels.player for labels in self._labels.values())
        _draw_legend(painter, Area(room.right - 220, area.top + 8, 220, 22), has_player)
        if room != self._room:
            self._room, self._blocks = room, self._lay_out(room)
        flat = np.concatenate([v.ravel() for v in obs.values()]) if isinstance(obs, dict) else obs
        flat, start, tip = np.split(flat, depth)[-1], 0, ""
        for block in self._blocks:
            part, (title, body) = block.part, block.area.cut_top(_TITLE)
            values = flat[start : (start := start + math.prod(part.shape))].reshape(part.shape)
            painter.text(part.name, title.left, title.y, 14, SKY, bold=True)
            x = title.left + 9 * len(part.name) + 10
            painter.text(block.labels.legend, x, title.y, 12, FAINT)
            if not block.labels.entries:
                tip = _draw_planes(painter, body, block, values, mouse) or tip
            elif values.ndim == 1:
                _draw_list(painter, body, block, values)
            else:
                _draw_table(painter, body, block, values)
            tip = part.meaning if title.holds(mouse) else tip
        if tip:
            _draw_tip(painter, room, tip, mouse)

    def _labels_of(self, part: Part) -> Labels:
        """A game need not name its parts, and then their planes and short lists are numbered."""
        if part.name in self._labels:
            return self._labels[part.name]
        if len(part.shape) == 1 and part.shape[0] <= _MOST_LISTED:
            return Labels(entries=[f"{part.name}[{at}]" for at in range(part.shape[0])])
        return Labels(planes=[f"{part.name}[{at}]" for at in range(math.prod(part.shape[:-2]))])

    def _lay_out(self, room: Area) -> list[_Block]:
        """The parts in reading order, as large as fit."""
        for cell in np.arange(26, 0.5, -0.5).tolist():
            blocks = list(self._flow(room, cell))
            if all(b.area.bottom <= room.bottom and b.area.right <= room.right + 1 for b in blocks):
                break
        return blocks

    def _flow(self, room: Area, cell: float) -> Iterator[_Block]:
        x, y, bottom = room.left, room.top, room.top
        for part in self._parts:
            labels, side, across = self._labels_of(part), cell, 1
            planes, (rows, columns) = math.prod(part.shape[:-2]), (1, *part.shape)[-2:]
            if labels.entries:
                side, lines = (
                    min(max(cell * 1.25, 16), 24),
                    rows + 1 if rows > 1 else -(-columns // 2),
                )
                width, height = room.width, side * lines
            else:
                side = min(cell, (room.width - _ROW_NAMES * bool(labels.rows)) / columns)
                across = min(max(int((room.width + _GAP) // (side * columns + _GAP)), 1), planes)
                width = _ROW_NAMES * bool(labels.rows) + across * (side * columns + _GAP) - _GAP
                width = max(width, _LEAST_GRID_BLOCK)
                height = -(-planes // across) * (side * rows + (_CAPTION + 4) * (planes > 1))
            if x > room.left and x + width > room.right:
                x, y = room.left, bottom + _GAP / 2
            yield _Block(part, labels, Area(x, y, width, _TITLE + height), side, across)
            x, bottom = x + width + 2 * _GAP, max(bottom, y + _TITLE + height)

    def _draw_pixels(self, painter: Painter, room: Area, obs: Array) -> None:
        frames = np.split(obs, self._options["frame_stack"], -1)
        height, width = obs.shape[:2]
        panes = room.tile(len(frames), width, height, _TITLE, _GAP)
        for age, (frame, pane) in enumerate(zip(frames[::-1], panes, strict=True)):
            title, body = pane.cut_top(_TITLE)
            words = f"{age} back" if age else f"{width} x {height} pixels"
            painter.text(words, title.left, title.y, 13, SKY)
            painter.stretch(pack(np.broadcast_to(frame, (height, width, 3))), body, smooth=False)


def _draw_legend(painter: Painter, area: Area, has_player: bool) -> None:
    if has_player:
        _mark_player(painter, (area.right - 50, area.y), 14)
        painter.text("player", area.right, area.y, 12, FAINT, "midright")
    else:
        area = area._replace(left=area.right - 124)
    painter.text("-1", area.left + 14, area.y, 12, FAINT, "midright")
    painter.stretch(_SHADES[None], Area(area.left + 20, area.y - 5, 90, 10), smooth=False)
    painter.text("1", area.left + 116, area.y, 12, FAINT)


def _mark_player(painter: Painter, at: Point, cell: float) -> None:
    painter.dot(at, min(max(cell * 0.32, 3), 6), SKY)


def _draw_planes(painter: Painter, area: Area, block: _Block, values: Array, mouse: Point) -> str:
    """Returns the name and number of the cell under the mouse, if there is one."""
    labels, cell, tip = block.labels, block.cell, ""
    planes = values.reshape(-1, *(1, *values.shape)[-2:])
    rows, columns = planes.shape[1:]
    caption, upward = _CAPTION * (len(planes) > 1), block.part.nearest_first or labels.nearest_first
    shades = _SHADES[np.rint(np.clip(planes, -1, 1) * 64).astype(int) + 64]
    for number, plane in enumerate(shades):
        down, across = divmod(number, block.across)
        left = area.left + _ROW_NAMES * bool(labels.rows) + across * (cell * columns + _GAP)
        top = area.top + down * (cell * rows + caption + 4) + caption
        grid = Area(left, top, cell * columns, cell * rows)
        painter.stretch(plane[::-1] if upward else plane, grid, smooth=False)
        if cell >= 8:
            _draw_rulings(painter, grid, rows, columns)
        if caption:
            painter.text(labels.planes[number], left, top - caption / 2, 12, INK)
        for row, name in enumerate(labels.rows):
            painter.text(name, area.left, top + cell * (row + 0.5), 12, INK)
        if labels.player:
            down_share = (labels.player[0] + 0.5) / rows
            at = grid.at((labels.player[1] + 0.5) / columns, abs(upward - down_share))
            _mark_player(painter, at, cell)
        if grid.holds(mouse):
            x, y = grid.share(mouse)
            row = rows - 1 - int(y * rows) if upward else int(y * rows)
            at_cell = (number * rows + row) * columns + int(x * columns)
            index = tuple(map(int, np.unravel_index(at_cell, values.shape)))
            tip = f"{block.part.name}{list(index)} = {values[index]:.3g}"
    return tip


def _draw_rulings(painter: Painter, grid: Area, rows: int, columns: int) -> None:
    rect, fill = painter.rect(grid), painter.surface.fill
    for row in range(1, rows):
        fill(PANEL, (rect.left, rect.top - (-row * rect.height // rows), rect.width, 1))
    for column in range(1, columns):
        fill(PANEL, (rect.left - (-column * rect.width // columns), rect.top, 1, rect.height))


def _draw_number(painter: Painter, area: Area, value: float, size: int) -> None:
    strength = min(abs(value), 1)
    painter.box(area.inset(1), mix(NIGHT, CORAL if value < 0 else GOLD, strength), radius=0)
    paint = NIGHT if strength > 0.66 else INK if value else FAINT
    painter.text(f"{round(value, 2) + 0:.2f}", area.right - 6, area.y, size, paint, "midright")


def _draw_list(painter: Painter, area: Area, block: _Block, values: Array) -> None:
    lines, size = -(-len(values) // 2), 12 if block.cell < 20 else 13
    slots = itertools.chain(*(half.split(lines, 1) for half in area.split(1, 2, 12)))
    for name, value, slot in zip(block.labels.entries, values.tolist(), slots, strict=False):
        number, rest = slot.cut_left(50, 6)
        _draw_number(painter, number, value, size)
        painter.text(name, rest.left, rest.y, size, INK)


def _draw_table(painter: Painter, area: Area, block: _Block, values: Array) -> None:
    names, body = area.cut_left(_ROW_NAMES)
    rows, columns = values.shape
    slots = body.split(rows + 1, columns)
    for name, slot in zip(block.labels.entries, slots, strict=False):
        painter.text(name, slot.x, slot.y, 12, INK, "center")
    for name, slot in zip(block.labels.rows, slots[columns::columns], strict=True):
        painter.text(name, names.left, slot.y, 12, INK)
    for value, slot in zip(values.ravel().tolist(), slots[columns:], strict=True):
        _draw_number(painter, slot, value, 12)


def _draw_tip(painter: Painter, room: Area, words: str, mouse: Point) -> None:
    lines = texts.wrap(words, 14, int(room.width) - 20)
    width, height = max(texts.width(line, 14) for line in lines) + 22, 19.6 * len(lines) + 13
    top = mouse[1] + 20 if mouse[1] + 20 + height < room.bottom else mouse[1] - height - 8
    box = Area(min(mouse[0], room.right - width), top, width, height)
    painter.box(box, NIGHT, GOLD, 4, 1)
    painter.paragraph(words, box.inset(10, 6))
