"""The bare window: it shows frames at a steady pace and hands on the input."""

import os
import sys
import time
import warnings
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar

from jb_env.kernels.types import Array
from jb_env.util.errors import UserError, require

if TYPE_CHECKING:
    import pygame

_NO_SCREEN = ("offscreen", "dummy")
_SIGNS_OF_A_SCREEN = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER")
_DESKTOP_SHARE = 0.85
_MOST_LAG = 0.1  # Seconds behind the clock after which frames stop hurrying to catch up.


class NoScreenError(UserError):
    def __init__(self, cause: str = "") -> None:
        detail = f" ({cause})" if cause else ""
        super().__init__(f"there is no screen to open a window on{detail}; run this on a desktop")


def load_pygame() -> ModuleType:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    # SDL would turn SIGTERM into an event, and the process would survive `kill`.
    os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")
    return require("pygame", "play")


def has_screen() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, _SIGNS_OF_A_SCREEN)):
        return False
    load_pygame()
    import pygame

    was_open = pygame.display.get_init()
    try:
        pygame.display.init()
        return pygame.display.get_driver() not in _NO_SCREEN
    except pygame.error:
        return False
    finally:
        if not was_open:
            pygame.display.quit()


def display_surface() -> "pygame.Surface":
    """The surface of the window, which must be open."""
    import pygame

    surface = pygame.display.get_surface()
    assert surface is not None
    return surface


def fit(size: tuple[int, int], room: tuple[float, float]) -> tuple[int, int]:
    """The largest size of the same proportions within `room`."""
    scale = min(room[0] / size[0], room[1] / size[1])
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


class Metronome:
    """Keeps frames at a steady pace. pygame's own clock only counts milliseconds."""

    def __init__(self) -> None:
        self._due = 0.0

    def wait(self, per_second: float) -> None:
        now = time.perf_counter()
        is_on_time = now - self._due < _MOST_LAG + 1 / per_second
        self._due = self._due + 1 / per_second if is_on_time else now
        time.sleep(max(self._due - now, 0))


class Window:
    """One user of pygame's one display, which stays open until its last user closes."""

    _users: ClassVar[set["Window"]] = set()
    _size_to_restore: ClassVar[tuple[int, int] | None] = None  # while it fills the screen

    def __init__(self, title: str) -> None:
        load_pygame()
        self._title = title
        self._metronome, self._f11_is_down = Metronome(), False
        self.dismissed = False  # the person closed it

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, (self._title,)

    def surface(self, width: int, height: int) -> "pygame.Surface":
        """The display, opened at about this size if it is not open yet."""
        import pygame

        display = pygame.display
        Window._users.add(self)
        if not display.get_init() or display.get_surface() is None:
            try:
                self._open(width, height)
            except pygame.error as error:
                self.close()
                raise NoScreenError(str(error)) from None
        return display_surface()

    def _open(self, width: int, height: int) -> None:
        import pygame

        display = pygame.display
        display.init()
        if display.get_driver() in _NO_SCREEN and not os.environ.get("SDL_VIDEODRIVER"):
            raise pygame.error("no display can be reached")
        wide, high = (side * _DESKTOP_SHARE for side in display.get_desktop_sizes()[0])
        display.set_icon(self._icon())
        display.set_mode(
            fit((width, height), (min(width, wide), min(height, high))), pygame.RESIZABLE
        )
        display.set_caption(self._title)
        Window._size_to_restore = None

    def _icon(self) -> "pygame.Surface":
        import pygame

        icon = pygame.Surface((64, 64), pygame.SRCALPHA)
        pygame.draw.circle(icon, (255, 202, 64), (32, 32), 30)
        pygame.draw.circle(icon, (255, 240, 190), (23, 22), 9)
        return icon

    def events(self) -> "list[pygame.event.Event]":
        import pygame

        events = pygame.event.get()
        if any(event.type == pygame.QUIT for event in events):
            for user in list(Window._users):
                user.dismissed = True
        for event in events:
            if getattr(event, "key", None) == pygame.K_F11:
                is_down = event.type == pygame.KEYDOWN
                if is_down and not self._f11_is_down:
                    self._toggle_full_screen()
                self._f11_is_down = is_down
        return events

    def _toggle_full_screen(self) -> None:
        import pygame

        if Window._size_to_restore:
            pygame.display.set_mode(Window._size_to_restore, pygame.RESIZABLE)
            Window._size_to_restore = None
        else:
            Window._size_to_restore = display_surface().get_size()
            pygame.display.set_mode(pygame.display.get_desktop_sizes()[0], pygame.FULLSCREEN)

    def place(self, canvas: Array, room: "pygame.Rect") -> "pygame.Rect":
        """Draw a canvas in the middle of a rectangle, as large as fits. Returns where it went."""
        import pygame

        picture = pygame.image.frombuffer(canvas.data, canvas.shape[::-1], "RGBX")
        target = pygame.Rect((0, 0), fit(picture.get_size(), room.size))
        target.center = room.center
        if target.size != picture.get_size():
            picture = pygame.transform.smoothscale(picture, target.size)
        display_surface().blit(picture, target)
        return target

    def flip(self, per_second: float) -> None:
        """Show what was drawn, once it is due."""
        import pygame

        self._metronome.wait(per_second)
        pygame.display.flip()

    def show(self, canvas: Array, per_second: float) -> None:
        """Fill the window with one frame. After the person closes it, this does nothing."""
        if not self.dismissed:
            try:
                self.surface(*canvas.shape[::-1])
                self.events()
            except NoScreenError as error:
                self.dismissed = True
                warnings.warn(f'{error}, or use render_mode="rgb_array"', stacklevel=2)
        if self.dismissed:
            self.close()
            return
        surface = display_surface()
        surface.fill("black")
        self.place(canvas, surface.get_rect())
        self.flip(per_second)

    def close(self) -> None:
        if self in Window._users:
            Window._users.remove(self)
            if not Window._users:
                import pygame

                pygame.display.quit()
