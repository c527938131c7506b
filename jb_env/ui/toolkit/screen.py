"""The arcade's window and its look. Screens are laid out on 960 x 720, whatever its size."""

import time
from typing import Any, TypeAlias

import numpy as np

from jb_env.core.window import Window, fit
from jb_env.graphics import font
from jb_env.graphics.paint import colour
from jb_env.kernels.jit import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.keys import Key, key_of
from jb_env.ui.toolkit.text import pygame

Colour: TypeAlias = tuple[int, int, int]
WIDTH, HEIGHT = 960, 720
FRAME_RATE = 60
NIGHT, PANEL, EDGE = (14, 17, 34), (27, 33, 60), (58, 68, 112)
INK, FAINT, GOLD, CORAL = (236, 240, 252), (142, 152, 190), (255, 202, 64), (255, 122, 110)
_VEIL = (58, 62, 92)
_NOTICE_LINES = 4


class QuitError(Exception):
    """The person closed the window."""


class Screen:
    def __init__(self) -> None:
        self.window = Window("jb_env")
        self.window.surface(WIDTH, HEIGHT)
        pygame.key.set_repeat(350, 45)
        self._notice, self._notice_until = "", 0.0
        self._caption = ""
        self._down: dict[str, Key] = {}

    @property
    def surface(self) -> Any:
        return pygame.display.get_surface()

    @property
    def scale(self) -> float:
        return float(min(self.surface.get_width() / WIDTH, self.surface.get_height() / HEIGHT))

    def events(self) -> list[Any]:
        """New input. A KEYDOWN's `repeat` says whether it only comes from holding the key."""
        events = self.window.events()
        if self.window.dismissed:
            raise QuitError
        for event in events:
            if event.type == pygame.KEYDOWN:
                key = key_of(event)
                event.repeat = key.position in self._down
                self._down[key.position] = key
            elif event.type == pygame.KEYUP:
                self._down.pop(key_of(event).position, None)
        return events

    def keys_down(self) -> list[Key]:
        return list(self._down.values())

    def rect(self, left: float, top: float, width: float, height: float) -> Any:
        """A rectangle of the layout, in the window's pixels."""
        scale, (wide, high) = self.scale, self.surface.get_size()
        x, y = (wide - WIDTH * scale) / 2 + left * scale, (high - HEIGHT * scale) / 2 + top * scale
        return pygame.Rect(round(x), round(y), round(width * scale), round(height * scale))

    def clear(self, canvas: Array | None = None, *, veiled: bool = False) -> Any:
        """Start a frame, over a game's canvas if there is one. Returns where that went."""
        self.surface.fill(NIGHT)
        if canvas is None:
            return None
        target = self.window.place(canvas, self.surface.get_rect())
        if veiled:  # Blurred, or the game's own lettering would clash with a menu's.
            blur = self.surface.subsurface(target)
            for size in (fit(target.size, (40, 40)), fit(target.size, (120, 120)), target.size):
                blur = pygame.transform.smoothscale(blur, size)
            self.surface.blit(blur, target)
            self.surface.fill(_VEIL, target, pygame.BLEND_RGB_MULT)
        return target

    def box(self, rect: Any, fill: Colour | None = PANEL, edge: Colour | None = None) -> None:
        for paint, thickness in ((fill, 0), (edge, max(round(2 * self.scale), 1))):
            if paint:
                pygame.draw.rect(self.surface, paint, rect, thickness, round(10 * self.scale))

    def text(
        self,
        words: str,
        x: float,
        y: float,
        size: int = 22,
        paint: Colour = INK,
        anchor: str = "midleft",
    ) -> None:
        line = texts.render(words, round(size * self.scale), paint)
        self.surface.blit(line, line.get_rect(**{anchor: self.rect(x, y, 0, 0).topleft}))

    def heading(self, words: str, y: float, dot: int = 7, paint: Colour = GOLD) -> None:
        """A centred line in the games' own pixel font, whose pixels are `dot` wide."""
        dot = max(round(min(dot, (WIDTH - 60) // (6 * len(words))) * self.scale), 1)
        canvas = np.zeros(((font.GLYPH_HEIGHT + 1) * dot, 6 * dot * len(words)), np.uint32)
        font.write(canvas, words, 0, 0, colour(*paint), dot, shadow=colour(*EDGE))
        picture = pygame.image.frombuffer(canvas, canvas.shape[::-1], "RGBX").convert()
        picture.set_colorkey("black")
        self.surface.blit(picture, picture.get_rect(center=self.rect(WIDTH / 2, y, 0, 0).topleft))

    def tell(self, notice: str, seconds: float | None = None) -> None:
        """Show a message over whatever is on screen, for long enough to read it."""
        seconds = 2 + len(notice) / 15 if seconds is None else seconds
        self._notice, self._notice_until = notice, time.monotonic() + seconds

    def flip(self, caption: str, per_second: float = FRAME_RATE) -> None:
        if self._notice and time.monotonic() < self._notice_until:
            lines = texts.wrap(self._notice, 17, WIDTH - 140)[:_NOTICE_LINES]
            wide, high = max(texts.width(line, 17) for line in lines) + 48, 24 * len(lines) + 20
            top = HEIGHT - 12 - high
            self.box(self.rect((WIDTH - wide) / 2, top, wide, high), NIGHT, GOLD)
            for number, line in enumerate(lines):
                self.text(line, WIDTH / 2, top + 22 + 24 * number, 17, anchor="center")
        self.window.flip(per_second)
        if caption != self._caption:
            self._caption = caption
            pygame.display.set_caption(f"{texts.printable(caption)} - jb_env")

    def close(self) -> None:
        self.window.close()
