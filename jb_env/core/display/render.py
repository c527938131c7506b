"""The render modes."""

from typing import Any

from jb_env.core.display.notebook import CellWindow, window_for
from jb_env.core.display.window import Window
from jb_env.core.view import EnvView
from jb_env.gamekit.common_options import RENDER_MODES
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.types import Array, State
from jb_env.util.options import one_of, or_none


class Renderer:
    """Renders a batch in its `render_mode`. The window shows the first env."""

    def __init__(self, view: EnvView) -> None:
        self._view = view
        self.mode: str | None = None
        self.window: Window | CellWindow | None = None
        self.set_mode(view.options["render_mode"])

    def set_mode(self, mode: Any) -> None:
        if or_none(one_of(*RENDER_MODES)).check("render_mode", mode) != self.mode:
            if mode in ("human", "rgb_array"):
                self._view.game.require_pictures()
            window = window_for(self._view.game.title) if mode == "human" else None
            self.close()
            self.mode, self.window = mode, window

    def frame(self, env: int) -> Any:
        if self.mode == "rgb_array":
            return to_rgb(self._view.paint(env))
        return self._view.text(env) if self.mode == "ansi" else None

    def show(self, state: State | None = None) -> None:
        view, window = self._view, self.window
        if window is not None and not window.dismissed:
            window.show(view.paint(0, state, view.window_scale), view.ticks_per_second)

    def show_coming_ticks(self, actions: Array) -> None:
        """Show the ticks inside the next step, so that the window misses none."""
        if self.window is not None and not self.window.dismissed:
            for state in self._view.preview(int(actions[0])):
                self.show(state)

    def close(self) -> None:
        if self.window is not None:
            self.window.close()
