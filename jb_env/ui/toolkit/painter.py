"""Drawing on a surface, in a window or off it.

Lengths are in units of the layout, which has the surface's proportions and is at least
1080 x 720 of them. So a screen stretches to fill any window, and its text grows with it.
"""

import functools
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from jb_env.graphics import font
from jb_env.graphics.paint import colour
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area, Point
from jb_env.ui.toolkit.sdl import pygame

Colour: TypeAlias = tuple[int, int, int]
SIZE = (1280, 720)  # of a new window, and of a video
NIGHT, PANEL, RAISED, EDGE = (14, 17, 34), (27, 33, 60), (41, 49, 86), (58, 68, 112)
INK, FAINT, DISABLED = (236, 240, 252), (156, 166, 202), (92, 103, 148)
GOLD, CORAL, SKY, MINT = (255, 202, 64), (255, 122, 110), (110, 190, 255), (112, 226, 150)
_LEAST_WIDTH, _LEAST_HEIGHT = 1080, 720


def mix(under: Colour, over: Colour, share: float) -> Colour:
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(under, over, strict=True))
    return red, green, blue


def surface_of(canvas: Array) -> pygame.Surface:
    return pygame.image.frombuffer(np.ascontiguousarray(canvas).data, canvas.shape[::-1], "RGBX")


class Painter:
    def __init__(self, surface: pygame.Surface) -> None:
        self.start(surface)

    @staticmethod
    def off_screen(size: tuple[int, int] = SIZE) -> "Painter":
        return Painter(pygame.Surface(size, depth=32))

    def start(self, surface: pygame.Surface) -> None:
        """Begin an empty frame."""
        self.surface = surface
        wide, high = surface.get_size()
        self.scale: float = min(wide / _LEAST_WIDTH, high / _LEAST_HEIGHT)
        self.area = Area(0, 0, wide / self.scale, high / self.scale)
        self.buttons: dict[str, Area] = {}  # by the command that a click gives
        surface.fill(NIGHT)

    def rgb(self) -> Array:
        wide, high = self.surface.get_size()
        pixels = np.frombuffer(pygame.image.tobytes(self.surface, "RGBX"), np.uint32)
        return to_rgb(pixels.reshape(high, wide))

    def rect(self, area: Area) -> pygame.Rect:
        """An area in the surface's pixels."""
        scale = self.scale
        left, top = round(area.left * scale), round(area.top * scale)
        right, bottom = round(area.right * scale), round(area.bottom * scale)
        return pygame.Rect(left, top, max(right - left, 1), max(bottom - top, 1))

    def point(self, pixel: Sequence[float]) -> Point:
        """A pixel of the surface, in the layout."""
        return pixel[0] / self.scale, pixel[1] / self.scale

    def _pixels(self, length: float) -> int:
        return max(round(length * self.scale), 1)

    def box(
        self,
        area: Area,
        fill: Colour | None = PANEL,
        edge: Colour | None = None,
        radius: float = 6,
        thickness: float = 2,
    ) -> None:
        rect, corner = self.rect(area), round(radius * self.scale)
        if fill:
            pygame.draw.rect(self.surface, fill, rect, 0, corner)
        if edge:
            pygame.draw.rect(self.surface, edge, rect, self._pixels(thickness), corner)

    def tint(self, area: Area, paint: Colour, opacity: float) -> None:
        rect = self.rect(area).clip(self.surface.get_clip())
        self.surface.blit(_film(rect.size, paint, round(255 * opacity)), rect)

    def line(self, points: Sequence[Point] | Array, paint: Colour, thickness: float = 1) -> None:
        if len(points) > 1:
            pixels = (np.asarray(points) * self.scale).tolist()
            pygame.draw.lines(self.surface, paint, False, pixels, self._pixels(thickness))

    def shape(self, points: Sequence[Point] | Array, paint: Colour) -> None:
        pygame.draw.polygon(self.surface, paint, (np.asarray(points) * self.scale).tolist())

    def dot(self, at: Point, radius: float, paint: Colour, rim: Colour | None = NIGHT) -> None:
        picture = _dot(self._pixels(radius), paint, rim)
        self._put(picture, *at, "center")

    def cross(self, at: Point, reach: float, paint: Colour = CORAL) -> None:
        self._put(_cross(self._pixels(reach), self._pixels(1.2), paint), *at, "center")

    def _put(self, picture: pygame.Surface, x: float, y: float, anchor: str) -> None:
        place = {anchor: (round(x * self.scale), round(y * self.scale))}
        self.surface.blit(picture, picture.get_rect(**place))

    def text(
        self,
        words: str,
        x: float,
        y: float,
        size: int = 14,
        paint: Colour = INK,
        anchor: str = "midleft",
        *,
        bold: bool = False,
        room: float | None = None,
    ) -> None:
        """One line. If it is wider than `room`, only its end is shown."""
        if room is not None:
            words = texts.shorten(words, size, int(room), bold)
        self._put(texts.render(words, size * self.scale, paint, bold), x, y, anchor)

    def paragraph(self, words: str, area: Area, size: int = 14, paint: Colour = INK) -> float:
        """As many wrapped lines as fit. Returns the height that they take."""
        pitch = size * 1.4
        lines = texts.wrap(words, size, int(area.width))[: max(int(area.height / pitch), 0)]
        for number, line in enumerate(lines):
            self.text(line, area.left, area.top + pitch * (number + 0.5), size, paint)
        return pitch * len(lines)

    def lettering(
        self,
        words: str,
        x: float,
        y: float,
        dot: float = 2,
        paint: Colour = GOLD,
        anchor: str = "midleft",
        shadow: Colour | None = None,
    ) -> None:
        """A line in the games' own pixel font, whose pixels are `dot` wide."""
        if words:
            dot = min(dot, (self.area.width - 60) / (6 * len(words)))
            self._put(_lettering(words, dot * self.scale, paint, shadow), x, y, anchor)

    def picture(self, canvas: Array, room: Area) -> Area:
        """Draw a canvas in the middle of an area, as large as fits. Returns where it went."""
        area = room.fit(*canvas.shape[::-1])
        self.stretch(canvas, area)
        return area

    def stretch(self, canvas: Array, area: Area, *, smooth: bool = True) -> None:
        rect, picture = self.rect(area), surface_of(canvas)
        if rect.size != picture.get_size():
            resize = pygame.transform.smoothscale if smooth else pygame.transform.scale
            picture = resize(picture, rect.size)
        self.surface.blit(picture, rect)

    def panel(self, area: Area, title: str, note: str = "", size: int = 14) -> Area:
        """A box with a heading. Returns the room below that."""
        self.box(area)
        heading, rest = area.inset(12, 8).cut_top(size + 8, 4)
        self.lettering(title, heading.left, heading.y, size / 7, FAINT)
        room = heading.width - 6 * size / 7 * len(title) - 8
        self.text(note, heading.right, heading.y, size, INK, "midright", room=room)
        return rest

    def button(
        self, area: Area, label: str, command: str, *, on: bool = False, enabled: bool = True
    ) -> None:
        self.box(area, GOLD if on else RAISED if enabled else PANEL, radius=5)
        paint = NIGHT if on else INK if enabled else DISABLED
        self.text(label, area.x, area.y, 14, paint, "center", bold=on)
        if enabled:
            self.buttons[command] = area


@functools.lru_cache(maxsize=256)
def _film(size: tuple[int, int], paint: Colour, alpha: int) -> pygame.Surface:
    film = pygame.Surface(size, pygame.SRCALPHA)
    film.fill((*paint, alpha))
    return film


@functools.lru_cache(maxsize=128)
def _dot(radius: int, paint: Colour, rim: Colour | None) -> pygame.Surface:
    """Drawn larger and scaled down, for a smooth edge."""
    reach = 4 * radius + 6
    large = pygame.Surface((2 * reach, 2 * reach), pygame.SRCALPHA)
    large.fill((*(rim or paint), 0))
    if rim:
        pygame.draw.circle(large, rim, (reach, reach), reach)
    pygame.draw.circle(large, paint, (reach, reach), 4 * radius)
    return pygame.transform.smoothscale(large, (reach // 2, reach // 2))


@functools.lru_cache(maxsize=64)
def _cross(reach: int, thickness: int, paint: Colour) -> pygame.Surface:
    side = 8 * (reach + 2 * thickness)
    large = pygame.Surface((side, side), pygame.SRCALPHA)
    large.fill((*NIGHT, 0))
    for each, radius in ((NIGHT, 8 * thickness), (paint, 4 * thickness)):
        for step in range(-4 * reach, 4 * reach + 1):
            for way in (step, -step):
                pygame.draw.circle(large, each, (side // 2 + step, side // 2 + way), radius)
    return pygame.transform.smoothscale(large, (side // 4, side // 4))


@functools.lru_cache(maxsize=256)
def _lettering(words: str, dot: float, paint: Colour, shadow: Colour | None) -> pygame.Surface:
    # Small letters are scaled smoothly, as whole pixels would be far too large or too small.
    whole = round(dot) if dot >= 4 or abs(dot - round(dot)) < 0.1 else 0
    side = whole or 4
    canvas = np.zeros(
        (font.GLYPH_HEIGHT * side + side // 2, 6 * side * len(font.capitals(words))), np.uint32
    )
    font.write(canvas, words, 0, 0, colour(*paint), side, shadow=colour(*shadow) if shadow else 0)
    canvas = np.where(canvas, canvas | 0xFF000000, colour(*(shadow or paint), 0)).astype(np.uint32)
    picture = pygame.image.frombytes(canvas.tobytes(), canvas.shape[::-1], "RGBA")
    size = [max(round(length * (whole or dot) / side), 1) for length in picture.get_size()]
    return pygame.transform.smoothscale(picture, size)
