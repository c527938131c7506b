"""Pictures in a notebook's cell. They reach the browser even while the cell runs."""

import base64
import html
import io
import math
import sys
import time
from typing import Any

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


def running_cell() -> str | None:
    """The id of the notebook's cell that is running, which outlasts the kernel, if it is told."""
    shell = notebook_shell()
    cell: str | None = shell and shell.get_parent().get("metadata", {}).get("cellId")
    return cell


class CellOutput:
    """One output of the running cell, whose content can be replaced at any later time."""

    def __init__(self) -> None:
        self._handle = sys.modules["IPython.display"].display({}, raw=True, display_id=True)

    def show(self, bundle: dict[str, Any]) -> None:
        self._handle.update(bundle, raw=True)

    def show_picture(self, rgb: Array, size: tuple[int, int], words: str, tag: str = "") -> None:
        """`size` is the page's room for it, `words` describe it, and `tag` is its CSS class."""
        from PIL import Image

        file = io.BytesIO()
        Image.fromarray(rgb).save(file, "JPEG", quality=_QUALITY, optimize=True)
        source = f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
        shape = f'width="{size[0]}" height="{size[1]}"'  # The page then never jumps between frames.
        image = f'<img class="{tag}" alt="{html.escape(words)}" {shape} src="{source}">'
        self.show({"text/html": image, "text/plain": words})


class CellWindow:
    """Stands in for a window. Each cell that steps the env gets a moving picture of its own."""

    dismissed = False

    def __init__(self, title: str) -> None:
        self._title, self._metronome = title, Metronome()
        self._output: CellOutput | None = None
        self._unsent: Array | None = None
        self._sent_at = -math.inf

    def __reduce__(self) -> tuple[Any, ...]:
        return window_for, (self._title,)

    def show(self, canvas: Array, per_second: float) -> None:
        if self._output is None:
            self._output = CellOutput()
            notebook_shell().events.register("post_execute", self.close)
        self._unsent = canvas
        self._metronome.wait(per_second)
        if time.monotonic() >= self._sent_at + _SEND_EVERY:
            self._send()

    def _send(self) -> None:
        if self._output and (canvas := self._unsent) is not None:
            self._unsent, self._sent_at = None, time.monotonic()
            size = fit((canvas.shape[1], canvas.shape[0]), _ROOM)
            self._output.show_picture(to_rgb(canvas), size, self._title)

    def close(self) -> None:
        """The last frame stays in the cell."""
        if self._output:
            self._send()
            notebook_shell().events.unregister("post_execute", self.close)
        self._output = None


def window_for(title: str) -> Window | CellWindow:
    """Where `render_mode="human"` shows its frames."""
    return CellWindow(title) if notebook_shell() and not has_screen() else Window(title)
