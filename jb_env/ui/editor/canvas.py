"""The level on screen, with its marks, warnings, route and failures, and its overview."""

from collections import Counter

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Review
from jb_env.gamekit.tools.editing import Cell, Draft, Editing
from jb_env.gamekit.tools.places import Place
from jb_env.graphics.pixels import pack
from jb_env.kernels.types import Array
from jb_env.ui.editor.viewport import Viewport
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area, Point
from jb_env.ui.toolkit.painter import (
    CORAL,
    EDGE,
    FAINT,
    GOLD,
    INK,
    MINT,
    NIGHT,
    Colour,
    Painter,
    surface_of,
)
from jb_env.ui.toolkit.sdl import pygame

LETTERS = "ABC"  # for the hardest places, as warnings have the numbers
_FINEST_SIDE = 48  # pixels; larger cells are stretched
_RULING, _LEAST_RULED = (13, 13, 17), 6
_ROWS_PER_LABEL = 10
_MOST_POINTS, _MOST_CROSSES = 1500, 40
_LONGEST_MOVE = 0.25  # of the level's width; more is a wrap or a new life


class Canvas:
    def __init__(self, editing: Editing, viewport: Viewport) -> None:
        self._editing, self._viewport = editing, viewport
        self._key: object = None
        self._picture: pygame.Surface | None = None
        self._overview = Area(0, 0, 1, 1)
        palette = np.full((256, 3), FAINT)
        for brush in editing.brushes:
            palette[brush.value] = brush.colour
        self._palette = pack(palette)

    def draw_level(self, painter: Painter, draft: Draft, name: str) -> None:
        viewport = self._viewport
        first, end = viewport.in_view()
        rect = painter.rect(viewport.span(first, end))
        key = draft, name, first, end, rect.size
        if self._picture is None or self._key != key:
            self._key, self._picture = key, self._paint(draft, name, first, end, rect.size)
        painter.surface.blit(self._picture, rect)
        whole = viewport.span((0, 0), viewport.shape)
        painter.box(whole.inset(-2), None, EDGE, 0)
        if viewport.is_long:
            every = _ROWS_PER_LABEL * (1 if viewport.cell_height > 6 else 5)
            for row in range(first[0] - first[0] % every, end[0], every):
                y = viewport.points((row + 0.5, 0))[1]
                painter.text(str(row), whole.left - 10, y, 13, FAINT, "midright")

    def draw_marks(self, painter: Painter, draft: Draft) -> None:
        for cell, label in self._editing.marks(draft).items():
            area = self.area_of(cell)
            painter.box(area, None, INK, 0, 1)
            tag = Area(area.x, area.top - 10, 0, 0).centred(texts.width(label, 11) + 8, 15)
            painter.box(tag, NIGHT, radius=3)
            painter.text(label, tag.x, tag.y, 11, INK, "center")

    def _paint(
        self, draft: Draft, name: str, first: Cell, end: Cell, size: tuple[int, int]
    ) -> pygame.Surface:
        rows, columns = end[0] - first[0], end[1] - first[1]
        side = min(max(round(size[1] / rows), 1), _FINEST_SIDE)
        canvas = self._editing.picture(draft, name, range(first[0], end[0]), side)
        wide = canvas.shape[1] // draft.cells.shape[1]
        part = canvas[:: -1 if self._editing.runs_upward else 1, first[1] * wide : end[1] * wide]
        picture = pygame.transform.smoothscale(surface_of(part), size)
        if size[0] / columns >= _LEAST_RULED:
            lines = [(0, row * size[1] // rows, size[0], 1) for row in range(rows)]
            lines += [(column * size[0] // columns, 0, 1, size[1]) for column in range(columns)]
            for line in lines:
                picture.fill(_RULING, line, pygame.BLEND_RGB_ADD)
        return picture

    def area_of(self, cell: Cell) -> Area:
        return self._viewport.span(cell, (cell[0] + 1, cell[1] + 1))

    def place_of(self, note: Note) -> tuple[float, float] | None:
        """The middle of the cell that a note is about."""
        if note.row is None:
            return None
        columns = self._viewport.shape[1]
        column = columns // 2 if note.column is None else note.column + self._editing.first_column
        return note.row + 0.5, column + 0.5

    def draw_notes(self, painter: Painter, notes: list[Note]) -> None:
        for number, note in enumerate(notes, 1):
            if place := self.place_of(note):
                draw_badge(painter, self._viewport.points(place).tolist(), number)

    def draw_review(self, painter: Painter, review: Review, *, is_turn_based: bool) -> None:
        viewport = self._viewport
        for path in review.paths[:1]:
            places = path + np.array([0, self._editing.first_column])
            (self._draw_moves if is_turn_based else self._draw_route)(painter, places)
        failures = self._failures(review)
        (first, _), (end, _) = viewport.in_view()
        seen = [(place, count) for place, count in failures if first <= place[0] <= end]
        points = viewport.points(np.reshape([place for place, _ in seen], (-1, 2))).tolist()
        for at, (_, count) in zip(points[:_MOST_CROSSES], seen, strict=False):
            painter.cross(at, 3 + 4 * count / failures[0][1])
        for letter, place in zip(LETTERS, review.places, strict=False):
            if corners := self.corners_of(place):
                area = viewport.span(*corners).inset(-3)
                painter.box(area, None, CORAL, 0, 1.5)
                draw_badge(painter, (area.right, area.top), letter, CORAL)

    def corners_of(self, place: Place) -> tuple[Cell, Cell] | None:
        """A place's first cell, and the one beyond its last."""
        if place.rows is None:
            return None
        shift, (first, last) = self._editing.first_column, place.rows
        left, right = place.columns or (-shift, self._viewport.shape[1] - 1 - shift)
        return (first, left + shift), (last + 1, right + shift + 1)

    def _draw_route(self, painter: Painter, places: Array) -> None:
        for piece in self._pieces(places):
            points = self._viewport.points(piece[:: len(places) // _MOST_POINTS + 1])
            painter.line(points, NIGHT, 4)
            painter.line(points, MINT, 2)

    def _draw_moves(self, painter: Painter, places: Array) -> None:
        """A dot in the corner of each cell that is played, with its turn where that fits."""
        radius = min(self._viewport.cell_height / 6, 10)
        points = self._viewport.points(np.floor(places[:_MOST_POINTS])) + radius + 2
        for turn, (x, y) in enumerate(points.tolist(), 1):
            painter.dot((x, y), radius, MINT)
            if radius >= 7:
                painter.text(str(turn), x, y, int(radius) + 1, NIGHT, "center")

    def _pieces(self, places: Array) -> list[Array]:
        moves = np.abs(np.diff(places, axis=0)) * self._editing.cell_shape
        longest = _LONGEST_MOVE * self._viewport.shape[1] * self._editing.cell_shape[1]
        return np.split(places, np.flatnonzero(moves.max(axis=1, initial=0) > longest) + 1)

    def _failures(self, review: Review) -> list[tuple[tuple[float, float], int]]:
        """Each place with failures, and how many; the worst first."""
        shift = self._editing.first_column + 0.5
        return Counter(
            (each.row + 0.5, each.column + shift)
            for each in review.failures
            if each.row is not None and each.column is not None
        ).most_common()

    def draw_overview(
        self, painter: Painter, room: Area, draft: Draft, review: Review | None, notes: list[Note]
    ) -> None:
        """The whole level, with a frame around the part that is in view."""
        size = np.multiply(draft.cells.shape, self._editing.cell_shape)
        area = self._overview = room if self._viewport.is_long else room.fit(*size[::-1].tolist())
        cells = draft.cells[::-1] if self._editing.runs_upward else draft.cells
        painter.stretch(self._palette[cells], area, smooth=len(cells) > area.height)
        for place, _ in self._failures(review)[:_MOST_CROSSES] if review else ():
            painter.dot(self._in_overview(place), 1.5, CORAL, None)
        for found in filter(None, map(self.place_of, notes)):
            painter.dot(self._in_overview(found), 3, GOLD)
        (left, first), (right, last) = map(self._in_overview, self._viewport.in_view())
        frame = Area(left, min(first, last), right - left, abs(last - first))
        painter.box(frame.inset(-1), None, GOLD, 0, 1.5)

    def _in_overview(self, place: tuple[float, float]) -> Point:
        rows, columns = self._viewport.shape
        return self._overview.at(
            place[1] / columns, abs(self._editing.runs_upward - place[0] / rows)
        )

    def is_in_overview(self, point: Point) -> bool:
        return self._overview.inset(-4).holds(point)

    def follow_overview(self, point: Point) -> None:
        (across, down), (rows, columns) = self._overview.share(point), self._viewport.shape
        down = 1 - down if self._editing.runs_upward else down
        self._viewport.look_at((down * rows, across * columns))


def draw_badge(painter: Painter, at: Point, label: int | str, paint: Colour = GOLD) -> None:
    painter.dot(at, 9, paint)
    painter.text(str(label), *at, 12, NIGHT, "center", bold=True)
