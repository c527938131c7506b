"""What all screens share: their input, their frames, and the foot with key hints or a notice.

A screen is a coroutine that takes events, draws a frame and awaits `flip` or `rest`. It never
blocks. A host, which is a window or a notebook's widget, shows the frame and resumes it.
"""

import math
import time
import types
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from jb_env.kernels.types import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area, Point
from jb_env.ui.toolkit.hints import Hint, draw_hints
from jb_env.ui.toolkit.keys import BUTTON, Key, key_of
from jb_env.ui.toolkit.painter import GOLD, NIGHT, SIZE, Painter, mix, surface_of
from jb_env.ui.toolkit.sdl import pygame

FRAME_RATE = 60
LONGEST_FRAME = 0.25  # A stall, such as dragging the window, is not counted as time.
_ASK_EVERY = 0.1  # seconds
_FOOT = 40
_NOTICE_LINES, _NOTICE_SIZE, _NOTICE_PITCH = 5, 15, 20
_VEIL = (84, 88, 122)


class QuitError(Exception):
    """The person closed the window."""


class Pacer:
    """Counts the ticks that the clock has made due, so that a slow machine drops frames."""

    def __init__(self) -> None:
        self.elapsed = 0.0  # between the last two calls
        self._last, self._owed = time.perf_counter(), 0.0

    def due(self, per_second: float) -> int:
        now = time.perf_counter()
        self.elapsed, self._last = min(now - self._last, LONGEST_FRAME), now
        self._owed += self.elapsed * per_second
        ticks = round(self._owed)  # Rounding down would stutter when frames are right on time.
        self._owed -= ticks
        return ticks


class Frame(NamedTuple):
    """What a screen hands to its host."""

    caption: str
    seconds: float  # until the host is to resume the screen
    is_still: bool = False  # Input then resumes it at once.
    is_new: bool = True  # False if nothing was drawn since the last frame


Program: TypeAlias = Coroutine[Frame, None, object]


@types.coroutine
def _hand_over(frame: Frame) -> Generator[Frame, None, None]:
    yield frame


class Screen(Painter):
    def __init__(self, size: tuple[int, int] = SIZE, *, in_notebook: bool = False) -> None:
        self.target = pygame.Surface(size, depth=32)  # for the next frame; the host may replace it
        super().__init__(self.target)
        self.in_notebook = in_notebook
        self.scenery: Array | None = None  # a canvas behind menus that have none of their own
        self.text_field: Area | None = None  # where this frame takes typed text
        self.mouse: Point = (-1, -1)
        # What to do when a widget leaves the page. It may come back, as when its cell is moved.
        self.on_removal: list[Callable[[], None]] = []
        self._name = self._clicked_on = ""  # of screens
        self._notice, self._notice_until = "", 0.0
        self._notice_on: str | None = None
        self._unread: deque[pygame.event.Event] = deque()
        self._down: dict[str, Key] = {}
        self._veiled: tuple[Array, pygame.Surface] | None = None

    def post(self, event: pygame.event.Event) -> None:
        """For the host: hand in an event. Any event ends a `rest`."""
        self._unread.append(event)

    @property
    def has_input(self) -> bool:
        return bool(self._unread)

    def events(self) -> Iterator[pygame.event.Event]:
        """New input. A KEYDOWN's `repeat` says whether it only comes from holding the key.

        A mouse event's `at` is its place in the layout. A click on a button comes as a BUTTON.
        What one screen leaves unread goes to the next, so a slow machine loses no key.
        """
        while self._unread:
            if (event := self._unread.popleft()).type == pygame.QUIT:
                raise QuitError
            if event.type == pygame.MOUSEBUTTONDOWN:
                if getattr(event, "clicks", 1) > 1 and self._clicked_on != self._name:
                    continue  # The rest of a double click was meant for the screen before.
                self._clicked_on = self._name
            yield self._read(event)

    def _read(self, event: pygame.event.Event) -> pygame.event.Event:
        if event.type == pygame.KEYDOWN:
            key = key_of(event)
            event.repeat = key.position in self._down
            self._down[key.position] = key
        elif event.type == pygame.KEYUP:
            self._down.pop(key_of(event).position, None)
        elif hasattr(event, "pos"):
            event.at = self.mouse = self.point(event.pos)
            if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                for command, area in self.buttons.items():
                    if area.holds(event.at):
                        return pygame.event.Event(BUTTON, command=command)
        return event

    def keys_down(self) -> list[Key]:
        return list(self._down.values())

    def begin(self, name: str, hints: Sequence[Hint] = (), behind: Array | None = None) -> Area:
        """Start a frame of the screen called `name`. Returns the room above the foot."""
        self.start(self.target)
        self._name, self.text_field = name, None
        if behind is not None:
            self.surface.blit(self._veil(behind), (0, 0))
        lines = self._notice_lines(name)
        foot, room = self.area.cut_bottom(max(_FOOT, _NOTICE_PITCH * len(lines) + 12))
        self.box(foot, mix(NIGHT, GOLD, 0.16) if lines else NIGHT, radius=0)
        for number, line in enumerate(lines):
            y = foot.y + _NOTICE_PITCH * (number - (len(lines) - 1) / 2)
            self.text(line, foot.x, y, _NOTICE_SIZE, GOLD, "center")
        if not lines:
            draw_hints(self, foot, hints)
        return room

    def tell(self, notice: str, seconds: float | None = None) -> None:
        """Show a message for long enough to read it, on the screen that is drawn next alone."""
        seconds = 2 + len(notice) / 15 if seconds is None else seconds
        self._notice, self._notice_until, self._notice_on = notice, seconds, None

    def _notice_lines(self, name: str) -> list[str]:
        if not (name and self._notice):  # A screen without a name is only passed through.
            return []
        if self._notice_on is None:
            self._notice_on, self._notice_until = name, time.monotonic() + self._notice_until
        if self._notice_on != name or time.monotonic() >= self._notice_until:
            self._notice = ""
            return []
        return texts.wrap(self._notice, _NOTICE_SIZE, int(self.area.width) - 60)[:_NOTICE_LINES]

    def _veil(self, canvas: Array) -> pygame.Surface:
        """A canvas that fills the window, dim and soft, or its lettering would clash with ours."""
        size = self.surface.get_size()
        if not self._veiled or self._veiled[0] is not canvas or self._veiled[1].get_size() != size:
            high, wide = canvas.shape
            part = Area(0, 0, wide, high).inset(0, high * 0.09).fit(*size)
            picture = surface_of(canvas).subsurface([int(side) for side in part])
            for rows in (54, 160, size[1]):
                step = max(rows * size[0] // size[1], 1), rows
                picture = pygame.transform.smoothscale(picture, step)
            veil = pygame.Surface(size, 0, self.surface)
            veil.blit(pygame.transform.scale(picture, size), (0, 0))
            veil.fill(_VEIL, special_flags=pygame.BLEND_RGB_MULT)
            self._veiled = canvas, veil
        return self._veiled[1]

    async def flip(self, caption: str, per_second: float = FRAME_RATE) -> None:
        """Show a frame of something that moves, and wait until the next one is due."""
        await _hand_over(Frame(caption, 1 / per_second))

    async def rest(
        self, caption: str, seconds: float = math.inf, news: Callable[[], bool] | None = None
    ) -> None:
        """Show a still frame until there is input, `seconds` have passed or `news()` is true."""
        until = time.monotonic() + seconds
        if self._notice and self._notice_on:
            until = min(until, self._notice_until)
        is_new = True
        while is_new or not (self._unread or time.monotonic() >= until or (news and news())):
            left = min(max(until - time.monotonic(), 0), _ASK_EVERY if news else math.inf)
            await _hand_over(Frame(caption, left, is_still=True, is_new=is_new))
            is_new = False
