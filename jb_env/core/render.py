"""The render modes."""

from typing import Any

import numpy as np

from jb_env.core.art import to_rgb
from jb_env.core.batch import Batch
from jb_env.core.jit import Array, Record
from jb_env.core.window import Window

_WINDOW_SIDE = 640  # The window's frames are enlarged by a whole factor, to about this.


def paint(batch: Batch, env: int = 0, state: Record = None, scale: int = 1) -> Array:
    """A canvas with the score display, of an env's state or of another on the same run."""
    batch.require_started()
    game = batch.game
    state = batch.states[env] if state is None else state
    level = batch.level(env, state)
    size = game.frame_size[0] * scale, game.frame_size[1] * scale
    canvas = np.empty(size, np.uint32)
    game.kernels.draw(state, level, batch.configs[0], game.art(*size), canvas)
    game.annotate(canvas, state, level)
    return canvas


def window_scale(batch: Batch) -> int:
    return max(-(-_WINDOW_SIDE // max(batch.game.frame_size)), 1)


class Renderer:
    """Renders a batch in its `render_mode`. The window shows the first env."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self.mode: str | None = batch.options["render_mode"]
        self.window = Window(batch.game.title) if self.mode == "human" else None

    def frame(self, env: int) -> Any:
        batch = self._batch
        if self.mode == "rgb_array":
            return to_rgb(paint(batch, env))
        if self.mode == "ansi":
            batch.require_started()
            return batch.game.as_text(batch.states[env], batch.level(env))
        return None

    def show(self, state: Record = None) -> None:
        batch, window = self._batch, self.window
        if window is not None and not window.dismissed:
            window.show(paint(batch, 0, state, window_scale(batch)), batch.ticks_per_second)

    def show_coming_ticks(self, actions: Array) -> None:
        """Show the ticks inside the next step, so that the window misses none."""
        if self.window is not None and not self.window.dismissed:
            self._batch.require_started()
            for state in self._batch.preview(0, int(actions[0])):
                self.show(state)

    def close(self) -> None:
        if self.window is not None:
            self.window.close()
