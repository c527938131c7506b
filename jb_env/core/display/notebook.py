"""Pictures in a notebook's cell. They reach the browser even while the cell runs."""

import base64
import html
import io
import math
import os
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.core.display.window import Metronome, Window, fit, has_screen
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array

_QUALITY = 70
_ROOM = (640, 480)  # for the frames of render_mode="human"
_SEND_EVERY = 1 / 25  # seconds


def notebook_shell() -> Any:
    """IPython's shell if this runs in a notebook, else None. Spyder's console shows no widgets."""
    ipython = sys.modules.get("IPython")
    shell = ipython and ipython.get_ipython()
    return shell if hasattr(shell, "kernel") and "spyder_kernels" not in sys.modules else None


def notebook_file() -> str:
    """The notebook's path when its kernel started, or else the working folder."""
    return os.environ.get("JPY_SESSION_NAME") or str(Path.cwd())


class RunningCell(NamedTuple):
    id: str  # It outlasts the kernel. Where the front end tells none, it is the code.
    code: str
    run: str  # differs each time that the cell is run
    deleted: list[str]  # the ids of the cells that were deleted since a cell last ran


def running_cell() -> RunningCell | None:
    request = shell.get_parent() if (shell := notebook_shell()) else {}
    if not (code := request.get("content", {}).get("code")):
        return None
    told, run = request.get("metadata", {}), request["header"]["msg_id"]
    return RunningCell(told.get("cellId") or code, code, run, told.get("deletedCells") or [])


def jpeg(rgb: Array, **options: Any) -> bytes:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", **options)
    return file.getvalue()


def data_url(rgb: Array) -> str:
    """A picture that is small enough for the saved notebook."""
    data = jpeg(rgb, quality=_QUALITY, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(data).decode()}"


class CellOutput:
    """One output of the running cell, whose content can be replaced at any later time."""

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, bundle: dict[str, Any]) -> None:
        if self._handle:
            self._handle.update(bundle, raw=True)
        else:
            self._handle = sys.modules["IPython.display"].display(bundle, raw=True, display_id=True)

    def show_picture(self, url: str, size: tuple[int, int], words: str, tag: str = "") -> None:
        """`size` is the page's room for it, `words` describe it, and `tag` is its CSS class."""
        shape = f'width="{size[0]}" height="{size[1]}"'  # The page then never jumps between frames.
        image = f'<img class="{tag}" alt="{html.escape(words)}" {shape} src="{url}">'
        self.show({"text/html": image, "text/plain": words})


class CellWindow:
    """Stands in for a window. Each cell that steps the env gets a moving picture of its own."""

    dismissed = False

    def __init__(self, title: str) -> None:
        self._title, self._metronome = title, Metronome()
        self._output: CellOutput | None = None
        self._is_sent, self._sent_at = False, -math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return window_for, (self._title,)

    def show(self, canvas: Array, per_second: float) -> None:
        if self._output is None:
            self._output = CellOutput()
            notebook_shell().events.register("post_execute", self.close)
            notebook_shell().display_pub.register_hook(self._notice_clearing)
        self._canvas, self._is_sent = canvas, False
        if time.monotonic() >= self._sent_at + _SEND_EVERY:
            self._send()
        self._metronome.wait(per_second)

    def _notice_clearing(self, message: dict[str, Any]) -> dict[str, Any]:
        """`clear_output` takes the picture away, so the next frame needs a new output."""
        if message["msg_type"] == "clear_output" and self._output:
            self._output, self._is_sent, self._sent_at = CellOutput(), False, -math.inf
        return message

    def _send(self) -> None:
        if self._output and not self._is_sent:
            self._is_sent, self._sent_at = True, time.monotonic()
            size = fit((self._canvas.shape[1], self._canvas.shape[0]), _ROOM)
            self._output.show_picture(data_url(to_rgb(self._canvas)), size, self._title)

    def close(self) -> None:
        """The last frame stays in the cell."""
        if self._output:
            self._send()
            notebook_shell().events.unregister("post_execute", self.close)
            notebook_shell().display_pub.unregister_hook(self._notice_clearing)
        self._output, self._sent_at = None, -math.inf


def window_for(title: str) -> Window | CellWindow:
    """Where `render_mode="human"` shows its frames."""
    return CellWindow(title) if notebook_shell() and not has_screen() else Window(title)
