"""The row and time display, and the frame as text."""

from jb_env.core.font import GLYPH_HEIGHT, write
from jb_env.core.jit import Array, Record
from jb_env.core.paint import colour
from jb_env.games.jumpyball.rules import TICK_SECONDS, column_under, finish_row, row_under
from jb_env.games.jumpyball.state import COLUMNS, SIGHT, THEMES

_DARK, _LIGHT = colour(0, 0, 0), colour(250, 250, 250)


def annotate(canvas: Array, state: Record, level: Record) -> None:
    """Write the row at the top left and the time at the top right."""
    height, width = canvas.shape
    scale = max(min(height // 160, width // 120), 1)
    on_ice = THEMES[level["theme"]] == "ice"
    ink, shadow = (_DARK, colour(255, 255, 255, 150)) if on_ice else (_LIGHT, colour(0, 0, 0, 130))
    margin = GLYPH_HEIGHT * scale // 2 + scale // 2
    write(canvas, str(int(state["row"])), margin, margin, ink, scale, "left", shadow)
    write(canvas, _clock(state), width - margin, margin, ink, scale, "right", shadow)


def as_text(state: Record, level: Record) -> str:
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


def _row_marks(level: Record, row: int) -> list[str]:
    """A mark per column, with a blank on each side for a ball that has left the track."""
    track, checkpoints = int(level["track"][row]), int(level["checkpoints"][row])
    marks = ".#+" if row != finish_row(level) else "==="
    return [" ", *(marks[(track >> c & 1) + (checkpoints >> c & 1)] for c in range(COLUMNS)), " "]


def _clock(state: Record) -> str:
    minutes, seconds = divmod(int(state["ticks"] * TICK_SECONDS), 60)
    return f"{minutes}:{seconds:02}"
