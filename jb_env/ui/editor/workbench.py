"""The editor's screen: its bars and panels around the level. Each button names a command."""

from jb_env.gamekit.tools.analysis import Review
from jb_env.gamekit.tools.editing import Brush, Draft
from jb_env.ui.editor.canvas import LETTERS, Canvas, draw_badge
from jb_env.ui.editor.checker import Checker
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.strokes import TOOLS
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
    RAISED,
    Colour,
    Painter,
    mix,
)
from jb_env.ui.toolkit.sdl import pygame

_GAP = 8
_TOOLBAR = (
    {"ctrl+n": "New", "ctrl+s": "Save", "ctrl+shift+s": "Save as"},
    {"ctrl+z": "Undo", "ctrl+y": "Redo"},
    {"-": "Zoom out", "+": "Zoom in"},
    {"p": "Play", "a": "Agent", "e": "Expert"},
)


class Workbench:
    def __init__(self, document: Document, checker: Checker) -> None:
        self._document, self._checker, self._editing = document, checker, document.editing
        self.viewport = Viewport(self._editing)
        self.canvas = Canvas(self._editing, self.viewport)
        self.brush, self.tool, self.shows_route = self._editing.brushes[0], "brush", True
        self._icons: dict[Brush, pygame.Surface] = {}
        self._icons_of: object = None

    def draw(self, painter: Painter, room: Area, draft: Draft, mouse: Point) -> None:
        """`draft` is the document's, with any stroke that is under way."""
        bar, room = room.inset(_GAP, 0).cut_top(48)
        left, room = room.cut_left(186, _GAP)
        right, room = room.cut_right(230, _GAP)
        review = self._checker.review if self.shows_route else None
        if self.viewport.is_long:
            overview, room = room.cut_right(72, _GAP)
            painter.box(overview)
            overview = overview.inset(8)
        else:
            overview, right = right.cut_top(170, _GAP)
            overview = painter.panel(overview, "Overview")
        status, room = room.cut_bottom(24)
        self.viewport.lay(room.inset(3), draft.cells.shape)
        self._draw_level(painter, room, draft, review, mouse)
        self.canvas.draw_overview(painter, overview, draft, review, self._checker.notes)
        self._draw_status(painter, status, mouse)
        self._draw_toolbar(painter, bar)
        self._draw_palette(painter, left, draft)
        self._draw_check(painter, right)

    def _draw_level(
        self, painter: Painter, room: Area, draft: Draft, review: Review | None, mouse: Point
    ) -> None:
        painter.surface.set_clip(painter.rect(room))
        self.canvas.draw_level(painter, draft, self._document.name)
        if review:
            is_turn_based = not self._document.game.ticks_per_second
            self.canvas.draw_review(painter, review, is_turn_based=is_turn_based)
        self.canvas.draw_marks(painter, draft)
        self.canvas.draw_notes(painter, self._checker.notes)
        if cell := self.viewport.cell_at(mouse):
            painter.box(self.canvas.area_of(cell).inset(-2), None, GOLD, 0)
        painter.surface.set_clip(None)

    def _draw_status(self, painter: Painter, line: Area, mouse: Point) -> None:
        if cell := self.viewport.cell_at(mouse):
            words = f"row {cell[0]}, column {cell[1] - self._editing.first_column}"
            painter.text(words, line.x, line.y, 13, FAINT, "center")

    def _draw_toolbar(self, painter: Painter, bar: Area) -> None:
        document, x = self._document, bar.right + 12
        enabled = {"ctrl+z": document.can_undo, "ctrl+y": document.can_redo}
        for group in reversed(_TOOLBAR):
            x -= 12
            for command, label in reversed(group.items()):
                width = texts.width(label, 14) + 20
                button = Area(x - width, bar.y - 15, width, 30)
                painter.button(button, label, command, enabled=enabled.get(command, True))
                x -= width + 4
        state = "unsaved" if document.is_changed else "new" if document.is_new else "saved"
        name = texts.shorten(document.path.name, 18, int(x - bar.left - 90), True)
        painter.text(name, bar.left + 4, bar.y, 18, GOLD, bold=True)
        after = bar.left + 16 + texts.width(name, 18, True)
        painter.text(state, after, bar.y + 1, 14, CORAL if document.is_changed else FAINT)

    def _draw_palette(self, painter: Painter, area: Area, draft: Draft) -> None:
        brushes, settings = self._editing.brushes, self._editing.settings
        panel, area = area.cut_top(40 * len(brushes) + 84, _GAP)
        tools, room = painter.panel(panel, "Paint").cut_bottom(32, 10)
        for number, slot in enumerate(room.split(len(brushes), 1, 4)):
            self._draw_brush(painter, slot, number, draft)
        for (key, tool), slot in zip(TOOLS.items(), tools.split(1, len(TOOLS), 3), strict=True):
            painter.button(slot, tool, key, on=tool == self.tool)

        panel, area = area.cut_top(34 * len(settings) + 42, _GAP)
        room = painter.panel(panel, "Level")
        for setting, slot in zip(settings, room.split(len(settings), 1, 6), strict=True):
            name, controls = slot.cut_left(64)
            less, controls = controls.cut_left(22, 2)
            more, value = controls.cut_right(22, 2)
            painter.text(setting.name, name.left, name.y, 14)
            painter.button(less, "-", f"less {setting.name}")
            painter.button(value, str(draft.settings[setting.name]), f"set {setting.name}")
            painter.button(more, "+", f"more {setting.name}")
        painter.paragraph(self._editing.tip, area.inset(4), 13, FAINT)

    def _draw_brush(self, painter: Painter, slot: Area, number: int, draft: Draft) -> None:
        brush = self._editing.brushes[number]
        is_held = brush == self.brush
        painter.box(slot, mix(RAISED, GOLD, 0.2) if is_held else RAISED, GOLD if is_held else None)
        painter.buttons[str(number + 1)] = slot
        swatch = painter.rect(slot.inset(4).cut_left(slot.height - 8)[0])
        if self._icons_of != (key := (draft.settings, self._document.name, swatch.size)):
            self._icons, self._icons_of = {}, key
        if brush not in self._icons:
            sprite = self._editing.icon(draft, self._document.name, brush)
            picture = pygame.image.frombytes(sprite.tobytes(), sprite.shape[::-1], "RGBA")
            size = picture.get_rect().fit(swatch).size
            self._icons[brush] = pygame.transform.smoothscale(picture, size)
        painter.surface.blit(self._icons[brush], self._icons[brush].get_rect(center=swatch.center))
        painter.text(brush.name, slot.left + slot.height + 4, slot.y, 14)
        painter.text(str(number + 1), slot.right - 8, slot.y, 12, FAINT, "midright")

    def _draw_check(self, painter: Painter, area: Area) -> None:
        checker = self._checker
        room = painter.panel(area, "Check", "working…" * checker.is_busy)
        if checker.failure:
            room = room.cut_top(painter.paragraph(checker.failure, room, 13, CORAL), 10)[1]
        if checker.problem:
            line, room = room.cut_top(26, 4)
            is_drawn = self._document.draft.cells.any()
            words, paint = ("Not a level yet", CORAL) if is_drawn else ("Start drawing", GOLD)
            painter.text(words, line.left, line.y, 16, paint, bold=True)
        elif checker.review:
            room = self._draw_review(painter, room, checker.review)
        entries: list[tuple[str, int | str, Colour, str]] = [
            (f"note {n}", n, GOLD, note.message) for n, note in enumerate(checker.notes, 1)
        ]
        places = checker.review.places if checker.review else []
        entries += [(f"place {n}", n, CORAL, str(p)) for n, p in zip(LETTERS, places, strict=False)]
        for number, (command, label, paint, message) in enumerate(entries, 1):
            if room.height < 60:
                more = len(entries) - number + 1
                painter.text(f"and {more} more", room.left, room.top + 10, 13, FAINT)
                break
            words = message[:1].upper() + message[1:]
            draw_badge(painter, (room.left + 9, room.top + 10), label, paint)
            entry, room = room.cut_top(painter.paragraph(words, room.cut_left(26)[1], 13), 10)
            painter.buttons[command] = entry

    def _draw_review(self, painter: Painter, room: Area, review: Review) -> Area:
        is_current = self._checker.is_current
        lines, room = room.cut_top(150, 12)
        verdict, label, meter, legend, switch = lines.split(5, 1)
        words, paint = ("Winnable", MINT) if review.winnable else ("No win found", CORAL)
        painter.text(words, verdict.left, verdict.y, 16, paint if is_current else FAINT, bold=True)
        (low, high), ink = review.interval, INK if is_current else FAINT
        painter.text(f"hardness {review.hardness:.2f}", label.left, label.y, 14, ink)
        painter.text(f"{low:.2f} to {high:.2f}", label.right, label.y, 12, FAINT, "midright")
        groove = meter.cut_top(12)[0]
        painter.box(groove, NIGHT, radius=0)
        fill = mix(MINT, CORAL, review.hardness) if is_current else EDGE
        painter.box(groove._replace(width=groove.width * review.hardness), fill, radius=0)
        painter.line([groove.at(low, 0.5), groove.at(high, 0.5)], ink, 2)
        y = legend.top + 6
        painter.line([(legend.left, y), (legend.left + 18, y)], MINT, 2)
        painter.text("route", legend.left + 26, y, 13, FAINT)
        painter.cross((legend.x - 6, y), 4)
        painter.text("failures", legend.x + 6, y, 13, FAINT)
        painter.button(switch, "Hide them" if self.shows_route else "Show them", "r")
        return room
