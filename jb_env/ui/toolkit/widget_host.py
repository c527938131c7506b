"""Showing a screen as a widget in a notebook.

The cell gets two outputs: the widget, and a still picture that the saved notebook keeps. The
widget's style sheet hides the picture for as long as the widget is on the page.
"""

import asyncio
import contextvars
import math
import secrets
import time
import traceback
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from jb_env.core.display.notebook import CellOutput, notebook_shell, running_cell
from jb_env.kernels.types import Array
from jb_env.ui.toolkit.browser_events import BrowserEvents
from jb_env.ui.toolkit.screen import Frame, Program, Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.widgets import LOADING
from jb_env.util.errors import UserError, require

if TYPE_CHECKING:
    import jupyter_rfb
else:
    jupyter_rfb = require("jupyter_rfb", "notebooks")

SIZE = (960, 540)
_BORDER = 2  # pixels that jupyter-rfb's style takes from each length
_SHORTEST_FRAME = 1 / 30
_MOST_SCALE = 1.5  # of pixels on a dense display; more would slow the frames down
_STILL_AFTER = 1.5  # seconds at rest


class WidgetHost:
    """Runs a program on the kernel's event loop, so only between cells and while it is in view."""

    def __init__(self, start: Callable[[Screen], Program]) -> None:
        """Shows the program's first frame as a still picture. Its errors are raised here."""
        self._screen, self._events = Screen(SIZE, in_notebook=True), BrowserEvents()
        self._program, self._tag = start(self._screen), f"jb-{secrets.token_hex(6)}"
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._widget: Any = None
        self._frame = Frame(LOADING, 0)
        while self._frame.caption == LOADING:
            self._resume()
        self._still, self._live = CellOutput(), CellOutput()
        self._show_still()

    def _resume(self) -> None:
        self._frame = self._program.send(None)
        if self._frame.is_new:
            self._pixels: Array = self._screen.rgb()

    def _show_still(self) -> None:
        size = SIZE[0], SIZE[0] * self._pixels.shape[0] // self._pixels.shape[1]
        self._still.show_picture(self._pixels, size, self._frame.caption, f"{self._tag}-still")

    def push_frame(self) -> None:
        """Show the next frame from within a running cell, where a widget would get no answers."""
        self._resume()
        self._show_still()

    def open(self) -> None:
        """Put the widget in the still picture's place, until its cell is run again."""
        from IPython.utils.capture import capture_output

        rules = f"body:has(.{self._tag}) .{self._tag}-still {{ display: none; }}"
        with capture_output(stdout=False, stderr=False):  # jupyter-rfb would display an empty log.
            self._widget = widget = _Widget(self, rules)
        widget.add_class(self._tag)
        bundle = widget._repr_mimebundle_()[0]
        self._live.show(bundle | {"text/plain": "Run this cell to use the mouse and the keys."})
        self._cell = running_cell()
        notebook_shell().events.register("pre_run_cell", self._close_on_rerun)

    def _close_on_rerun(self, info: Any) -> None:
        if self._cell and getattr(info, "cell_id", None) == self._cell:
            self._close()

    def _close(self) -> None:
        widget, self._widget = self._widget, None
        notebook_shell().events.unregister("pre_run_cell", self._close_on_rerun)
        for timer in self._timers.values():
            timer.cancel()
        self._program.close()
        widget.close()

    def soon(self, work: Callable[..., None], *arguments: Any) -> None:
        """Newer kernels take a widget's messages on another thread, even while a cell runs."""
        self._loop.call_soon_threadsafe(self._work, work, arguments, context=self._context)

    def _work(self, work: Callable[..., None], arguments: tuple[Any, ...]) -> None:
        try:
            if self._widget:
                work(*arguments)
        except Exception as error:  # No cell is running that could show it.
            words = f"error: {error}" if isinstance(error, UserError) else traceback.format_exc()
            self._close()
            self._show_still()
            self._live.show({} if isinstance(error, StopIteration) else {"text/plain": words})

    def _later(self, name: str, seconds: float, work: Callable[[], None]) -> None:
        """It replaces any earlier plan of that name."""
        if timer := self._timers.pop(name, None):
            timer.cancel()
        if seconds < math.inf:
            self._timers[name] = self._loop.call_later(seconds, self.soon, work)

    def draw(self) -> None:
        """The browser has room for another frame."""
        began = time.monotonic()
        self._resume()
        frame = self._frame
        if frame.is_new:
            self._widget.title = frame.caption
            self._widget.send_frame(self._pixels)
            self._later("still", _STILL_AFTER if frame.is_still else math.inf, self._show_still)
        wait = 0 if frame.is_still and self._screen.has_input else frame.seconds
        if not frame.is_still:
            wait = max(wait, _SHORTEST_FRAME) - (time.monotonic() - began)
        self._later("frame", wait, self._widget.request_draw)

    def take(self, event: dict[str, Any]) -> None:
        screen, posted = self._screen, list(self._events.translate(event))
        if event["type"] == "resize":
            self._events.scale = scale = min(event["ratio"], _MOST_SCALE)
            size = [max(round(event[side] * scale), 1) for side in ("width", "height")]
            screen.target = pygame.Surface(size, depth=32)
            posted.append(pygame.event.Event(pygame.WINDOWRESIZED))
        elif event["type"] in ("hide", "pointer_leave"):
            # A key that is let go elsewhere would stay down, and we never hear of a lost focus.
            posted += [pygame.event.Event(pygame.KEYUP, known_as=key) for key in screen.keys_down()]
        for each in posted:
            screen.post(each)
        if posted and self._frame.is_still:
            self._widget.request_draw()


class _Widget(jupyter_rfb.RemoteFrameBuffer):  # type: ignore[misc]
    def __init__(self, host: WidgetHost, style: str) -> None:
        self._host, self._css = host, jupyter_rfb.widget.CSS + style
        width, height = (side + _BORDER for side in SIZE)
        super().__init__(css_width=f"min(100%, {width}px)", css_height=f"{height}px")

    def get_frame(self) -> None:
        self._host.soon(self._host.draw)

    def handle_event(self, event: dict[str, Any]) -> None:
        self._host.soon(self._host.take, event)
