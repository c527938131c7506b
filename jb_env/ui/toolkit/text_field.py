"""A line of text that is being typed, with a cursor and a selection."""

from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.keys import command_of
from jb_env.ui.toolkit.painter import GOLD, PANEL, SKY, mix
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sdl import pygame

_SIZE, _MARGIN = 24, 20
_MOST_SHOWN = 200  # characters, which is more than ever fit


class TextField:
    def __init__(self, text: str, longest: int) -> None:
        """The text starts out selected, so typing replaces it."""
        self.text, self._longest = text, longest
        self.composing = ""  # what an input method has not yet settled
        self._anchor, self._cursor = 0, len(text)  # The selection lies between them.
        self._first = 0  # the first character that is shown
        self._area, self._is_dragging = Area(0, 0, 0, 0), False

    def draw(self, screen: Screen, area: Area) -> None:
        self._area = screen.text_field = area
        text = self.text[: self._cursor] + self.composing + self.text[self._cursor :]
        cursor, right = self._cursor + len(self.composing), area.right - _MARGIN
        self._first = max(min(self._first, cursor - 1), cursor - _MOST_SHOWN, 0)
        while self._x_of(cursor, text) > right:
            self._first += 1
        screen.box(area, PANEL, GOLD, 0)
        screen.surface.set_clip(screen.rect(area.inset(_MARGIN - 2, 0)))
        start, end = sorted(self._x_of(each, text) for each in (self._anchor, self._cursor))
        if end > start:
            screen.box(Area(start, area.y - 17, end - start, 34), mix(PANEL, SKY, 0.45), radius=0)
        shown = text[self._first :][:_MOST_SHOWN]
        screen.text(shown, area.left + _MARGIN, area.y, _SIZE, bold=True)
        screen.box(Area(self._x_of(cursor, text), area.y - 17, 2, 34), GOLD, radius=0)
        screen.surface.set_clip(None)

    def _x_of(self, index: int, text: str) -> float:
        before = text[self._first : index][:_MOST_SHOWN]
        return self._area.left + _MARGIN + texts.width(before, _SIZE, True)

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.TEXTINPUT:
            self._replace_selection("".join(event.text.splitlines()))
            self.composing = ""
        elif event.type == pygame.TEXTEDITING:
            self.composing = event.text
        elif hasattr(event, "at"):
            self._use_mouse(event)
        elif not self.composing:  # Else the keys belong to the input method.
            self._obey(command_of(event))

    def _replace_selection(self, typed: str) -> None:
        start, end = sorted((self._anchor, self._cursor))
        typed = typed[: max(self._longest - len(self.text) + end - start, 0)]
        self.text = self.text[:start] + typed + self.text[end:]
        self._anchor = self._cursor = start + len(typed)

    def _obey(self, command: str) -> None:
        start, end = sorted((self._anchor, self._cursor))
        before, after = max(self._cursor - 1, 0), min(self._cursor + 1, len(self.text))
        key = command.removeprefix("shift+")
        if start < end and key == command:
            before, after = start, end
        places = {"left": before, "right": after, "home": 0, "end": len(self.text)}
        if key in places:
            self._cursor = places[key]
            self._anchor = self._cursor if key == command else self._anchor
        elif key in ("backspace", "delete"):
            if start == end:
                self._cursor = before if key == "backspace" else after
            self._replace_selection("")
        elif command == "ctrl+a":
            self._anchor, self._cursor = 0, len(self.text)

    def _use_mouse(self, event: pygame.event.Event) -> None:
        is_click = event.type == pygame.MOUSEBUTTONDOWN and self._area.holds(event.at)
        if is_click and getattr(event, "clicks", 1) > 1:
            self._obey("ctrl+a")
        elif is_click or self._is_dragging:
            places = range(max(self._first - 1, 0), len(self.text) + 1)[:_MOST_SHOWN]
            self._cursor = min(places, key=lambda at: abs(self._x_of(at, self.text) - event.at[0]))
            self._anchor = self._cursor if is_click else self._anchor
            self._is_dragging = event.type != pygame.MOUSEBUTTONUP
