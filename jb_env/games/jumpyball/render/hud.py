"""The row and time display, and the frame as text."""

import numpy as np

from jb_env.games.jumpyball.physics import TICK_SECONDS
from jb_env.games.jumpyball.rules import column_under, finish_row, row_under
from jb_env.games.jumpyball.state import COLUMNS, SIGHT, THEMES
from jb_env.graphics.font import GLYPH_HEIGHT, write
from jb_env.graphics.paint import blit, colour
from jb_env.kernels.types import Array, PackedLevel, State

# Ink and its shadow.
_ON_ICE = colour(0, 0, 0), colour(255, 255, 255, 150)
_ELSEWHERE = colour(250, 250, 250), colour(0, 0, 0, 130)
_GOLD = colour(255, 218, 90)
_OUT_OF_SIGHT = -2  # the height at which a falling ball has left the screen
_DUSK_PER_TILE, _DEEPEST_DUSK = 8, 100


def annotate(canvas: Array, state: State, level: PackedLevel, *, is_above: bool = False) -> None:
    """Write the row at the top left and the time at the top right; announce a fall or the end."""
    height, width = canvas.shape
    scale = max(min(height // 160, width // 120), 1)
    if state["row"] >= finish_row(level):
        _announce(canvas, scale, "finish!", f"{state['ticks'] * TICK_SECONDS:.2f} s")
    elif state["y"] < _OUT_OF_SIGHT:
        dusk = min(int(_DUSK_PER_TILE * (_OUT_OF_SIGHT - state["y"])), _DEEPEST_DUSK)
        _shade(canvas, 0, height, dusk)
        _announce(canvas, scale, "oops!", f"fall {state['falls']}")
    ink, shadow = _ON_ICE if THEMES[level["theme"]] == "ice" and not is_above else _ELSEWHERE
    margin = (GLYPH_HEIGHT + 1) * scale // 2
    if is_above:  # There is no sky to write on.
        _shade(canvas, 0, 2 * margin + GLYPH_HEIGHT * scale, 150)
    write(
        canvas,
        str(int(state["row"])),
        margin + is_above * width // 32,
        margin,
        ink,
        scale,
        "left",
        shadow,
    )
    write(canvas, _clock(state), width - margin, margin, ink, scale, "right", shadow)


def _announce(canvas: Array, scale: int, headline: str, detail: str) -> None:
    top, middle, line = len(canvas) // 5, canvas.shape[1] // 2, GLYPH_HEIGHT * scale
    _shade(canvas, top, 5 * line, 130)
    write(canvas, headline, middle, top + 2 * line // 3, _GOLD, 2 * scale, "centre")
    write(canvas, detail, middle, top + 10 * line // 3, _ELSEWHERE[0], scale, "centre")


def _shade(canvas: Array, top: int, lines: int, opacity: int) -> None:
    blit(canvas, np.full((lines, canvas.shape[1]), colour(8, 10, 30, opacity), np.uint32), 0, top)


def as_text(state: State, level: PackedLevel) -> str:
    """The rows in sight from above, the farthest first, over a line of figures."""
    nearest, column = row_under(state["row"]), column_under(state["x"])
    rows = [_row_marks(level, row) for row in range(nearest, nearest + SIGHT)]
    ball = "v" if state["falling"] else "O" if state["y"] > 0 else "o"
    rows[0][min(max(column, -1), COLUMNS) + 1] = ball
    figures = (
        f"row {int(state['row'])}/{finish_row(level)}  speed {state['vz']:.1f}  "
        f"falls {state['falls']}  {_clock(state)}"
    )
    return "\n".join([*(" ".join(marks).rstrip() for marks in reversed(rows)), figures])


def _row_marks(level: PackedLevel, row: int) -> list[str]:
    """A mark per column, with a blank on each side for a ball that has left the track."""
    track, checkpoints = int(level["track"][row]), int(level["checkpoints"][row])
    marks = ".#+" if row != finish_row(level) else "==="
    return [" ", *(marks[(track >> c & 1) + (checkpoints >> c & 1)] for c in range(COLUMNS)), " "]


def _clock(state: State) -> str:
    minutes, seconds = divmod(int(state["ticks"] * TICK_SECONDS), 60)
    return f"{minutes}:{seconds:02}"
