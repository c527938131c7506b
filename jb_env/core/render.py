"""The render modes."""

from typing import Any

from jb_env.core.view import EnvView
from jb_env.core.window import Window
from jb_env.graphics.pixels import to_rgb
from jb_env.kernels.jit import Array, Record


class Renderer:
    """Renders a batch in its `render_mode`. The window shows the first env."""

    def __init__(self, view: EnvView) -> None:
        self._view = view
        self.mode: str | None = view.options["render_mode"]
        self.window = Window(view.game.title) if self.mode == "human" else None

    def frame(self, env: int) -> Any:
        if self.mode == "rgb_array":
            return to_rgb(self._view.paint(env))
        return self._view.text(env) if self.mode == "ansi" else None

    def show(self, state: Record = None) -> None:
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
