"""Showing a screen as a widget in a notebook. The browser's half is view.js.

The cell gets two outputs: the widget, and a still picture that the saved notebook keeps. The
widget hides the picture for as long as it is on the page.
"""

import asyncio
import contextvars
import math
import secrets
import time
import traceback
from collections.abc import Callable
from importlib import resources
from typing import TYPE_CHECKING, Any

from jb_env.core.display.notebook import CellOutput, data_url, jpeg, notebook_shell, running_cell
from jb_env.kernels.types import Array
from jb_env.ui.toolkit.notebook.events import BrowserEvents
from jb_env.ui.toolkit.screen import Frame, Program, Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.widgets import LOADING
from jb_env.util.errors import UserError, require

if TYPE_CHECKING:
    import anywidget
    import traitlets
else:
    anywidget, traitlets = (require(name, "notebooks") for name in ("anywidget", "traitlets"))

SIZE = (960, 540)
_SHORTEST_FRAME = 1 / 30
_MOST_UNSHOWN = 2  # frames on their way to the browser
_MOST_SCALE = 1.5  # of pixels on a dense display; more would slow the frames down
_MOVING, _RESTING = {"quality": 80}, {"quality": 92, "subsampling": 0}  # JPEG settings
_STILL_AFTER = 1.5  # seconds at rest


class _Widget(anywidget.AnyWidget):
    _esm = (resources.files(__package__) / "view.js").read_text("utf-8")
    _css = (resources.files(__package__) / "view.css").read_text("utf-8")
    still = traitlets.Unicode().tag(sync=True)  # shown until a frame comes, as while a cell runs
    still_class = traitlets.Unicode().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)


class WidgetHost:
    """Runs a program on the kernel's event loop, so only between cells and while it is in view."""

    def __init__(self, start: Callable[[Screen], Program]) -> None:
        """The widget stays until its cell is run again or deleted.

        An error before the program's first frame is raised here.
        """
        self._screen, self._events = Screen(SIZE, in_notebook=True), BrowserEvents()
        self._events.size = SIZE
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._widget: Any = None
        self._sent, self._shown = 0, -_MOST_UNSHOWN  # the numbers of the latest frames
        self._is_on_page = self._is_due = False
        self._still, self._still_class = CellOutput(), f"jb-still-{secrets.token_hex(6)}"
        self.run(start)
        self._widget = widget = _Widget(still=self._picture, still_class=self._still_class)
        widget.on_msg(lambda _, message, __: self._soon(self._take, message))
        bundle = (widget._repr_mimebundle_() or [{}])[0]
        CellOutput().show(bundle | {"text/plain": "Run this cell to use the mouse and the keys."})
        self._cell = running_cell()
        notebook_shell().events.register("pre_run_cell", self._close_if_replaced)

    def run(self, start: Callable[[Screen], Program]) -> None:
        """Begin a program, in place of any earlier one."""
        self._program, self._frame = start(self._screen), Frame(LOADING, 0)
        while self._frame.caption == LOADING:
            self._resume()
        self._show_still()
        if self._widget:
            self._transmit(0)

    def _resume(self) -> None:
        self._frame = self._program.send(None)
        if self._frame.is_new:
            self._pixels: Array = self._screen.rgb()
            self._is_sent = False

    def _show_still(self) -> None:
        size = SIZE[0], SIZE[0] * self._pixels.shape[0] // self._pixels.shape[1]
        self._picture, self._still_at = data_url(self._pixels), time.monotonic()
        self._still.show_picture(self._picture, size, self._frame.caption, self._still_class)
        if self._widget:
            self._widget.still = self._picture

    def push_frame(self) -> None:
        """Show the next frame from within a running cell, where we would hear no answer."""
        self._resume()
        self._transmit(0)
        if time.monotonic() > self._still_at + _STILL_AFTER:
            self._show_still()

    def _close_if_replaced(self, _: object) -> None:
        if self._cell and (now := running_cell()):
            # A deleted cell may have been pasted or brought back since.
            is_deleted = self._cell.id in now.deleted and not self._is_on_page
            if now.id == self._cell.id or is_deleted:
                self._close()

    def _close(self) -> None:
        widget, self._widget = self._widget, None
        notebook_shell().events.unregister("pre_run_cell", self._close_if_replaced)
        for timer in self._timers.values():
            timer.cancel()
        self._program.close()
        widget.close()
        widget.layout.close()  # It has a comm of its own.

    def _soon(self, work: Callable[..., None], *arguments: Any) -> None:
        """Newer kernels take a widget's messages on another thread, even while a cell runs."""
        self._loop.call_soon_threadsafe(self._work, work, arguments, context=self._context)

    def _work(self, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        try:
            if self._widget and not self._widget.problem:
                work(*arguments)
        except StopIteration:
            self._close()
        except Exception as error:  # No cell is running that could show it.
            is_users = isinstance(error, UserError)
            self._widget.problem = f"error: {error}" if is_users else traceback.format_exc()
            self._program.close()

    def _later(self, name: str, seconds: float, work: Callable[[], None]) -> None:
        """It replaces any earlier plan of that name."""
        if timer := self._timers.pop(name, None):
            timer.cancel()
        if seconds < math.inf:
            self._timers[name] = self._loop.call_later(seconds, self._soon, work)

    @property
    def _has_room(self) -> bool:
        return self._sent - self._shown < _MOST_UNSHOWN

    def _draw(self) -> None:
        """Time passes only for a browser that keeps up, but a stroke or a Save never waits."""
        self._is_due = not (self._has_room or (self._frame.is_still and self._screen.has_input))
        if self._is_due:
            return
        began = time.monotonic()
        self._resume()
        self._send()
        frame = self._frame
        if frame.is_new:
            self._later("still", _STILL_AFTER if frame.is_still else math.inf, self._show_still)
        wait = 0 if frame.is_still and self._screen.has_input else frame.seconds
        if not frame.is_still:
            wait = max(wait, _SHORTEST_FRAME) - (time.monotonic() - began)
        self._later("frame", wait, self._draw)

    def _send(self) -> None:
        if self._has_room and not self._is_sent:
            self._sent, self._is_sent = self._sent + 1, True
            self._transmit(self._sent)

    def _transmit(self, number: int) -> None:
        """The browser answers every frame whose number is not 0."""
        frame, takes_text = self._frame, bool(self._screen.text_field)
        picture = jpeg(self._pixels, **(_RESTING if frame.is_still else _MOVING))
        about = {"number": number, "caption": frame.caption, "takes_text": takes_text}
        self._widget.send(about, [picture])

    def _take(self, message: dict[str, Any]) -> None:
        screen, kind = self._screen, message["type"]
        for event in self._events.translate(message):
            screen.post(event)
            if event.type == pygame.MOUSEBUTTONDOWN:
                self._shown = self._sent  # Frames get lost with a connection.
        if kind == "shown":
            self._shown = max(self._shown, message["number"])
            self._send()
        elif kind == "show":
            self._fit(message)
        elif kind == "removed":
            self._pause()
        if kind == "removed" and not (self._cell or message.get("with_page")):
            self._close()  # A control's callback made it, and makes a new one each time.
        elif self._is_due or (self._frame.is_still and screen.has_input):
            self._later("frame", 0, self._draw)

    def _pause(self) -> None:
        self._is_on_page, self._shown = False, self._sent - _MOST_UNSHOWN
        self._draw()
        for pause in self._screen.on_removal:
            pause()

    def _fit(self, view: dict[str, Any]) -> None:
        """A view has come into sight, perhaps on a reloaded page, or has a new size."""
        scale = min(view["ratio"], _MOST_SCALE)
        width, height = (max(round(view[side] * scale), 1) for side in ("width", "height"))
        self._events.size = width, height
        self._screen.target = pygame.Surface((width, height), depth=32)
        self._screen.post(pygame.event.Event(pygame.WINDOWRESIZED))
        self._is_on_page, self._is_due, self._shown = True, True, self._sent
