"""The row and time display, and the frame as text."""

from jb_env.games.jumpyball.physics import TICK_SECONDS
from jb_env.games.jumpyball.rules import column_under, finish_row, row_under
from jb_env.games.jumpyball.state import COLUMNS, SIGHT, THEMES
from jb_env.graphics.font import GLYPH_HEIGHT
from jb_env.graphics.lettering import CENTRE, LEFT, RIGHT, SHADOW, figure, join, text, write
from jb_env.graphics.paint import box, colour
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

# Ink and its shadow.
_ON_ICE = colour(0, 0, 0), colour(255, 255, 255, 150)
_ELSEWHERE = colour(250, 250, 250), colour(0, 0, 0, 130)
_GOLD = colour(255, 218, 90)
_OUT_OF_SIGHT = -2  # the height at which a falling ball has left the screen
_DUSK, _DUSK_PER_TILE, _DEEPEST_DUSK = colour(8, 10, 30, 0), 8, 100
_ICE = THEMES.index("ice")
_FINISH, _OOPS, _FALL, _SECONDS, _POINT, _COLON = map(
    text, ("finish!", "oops!", "fall ", " s", ".", ":")
)


@kernel
def annotate(canvas: Array, state: State, level: PackedLevel, is_above: bool = False) -> None:
    """Write the row at the top left and the time at the top right; announce a fall or the end."""
    height, width = canvas.shape
    scale, seconds = max(min(height // 160, width // 120), 1), state["ticks"] * TICK_SECONDS
    if state["row"] >= finish_row(level):
        hundredths = int(100 * seconds + 0.5)
        time = join(figure(hundredths // 100, 1), join(_POINT, figure(hundredths % 100, 2)))
        _announce(canvas, scale, _FINISH, time, _SECONDS)
    elif state["y"] < _OUT_OF_SIGHT:
        dusk = min(int(_DUSK_PER_TILE * (_OUT_OF_SIGHT - float(state["y"]))), _DEEPEST_DUSK)
        _shade(canvas, 0, height, dusk)
        _announce(canvas, scale, _OOPS, _FALL, figure(state["falls"], 1))
    ink, shadow = _ON_ICE if level["theme"] == _ICE and not is_above else _ELSEWHERE
    margin = (GLYPH_HEIGHT + 1) * scale // 2
    left = margin
    if is_above:  # There is no sky to write on, and a gauge at the left edge.
        _shade(canvas, 0, 2 * margin + GLYPH_HEIGHT * scale, 150)
        left += width // 32
    write(canvas, 0, figure(int(state["row"]), 1), left, margin, ink, scale, LEFT, shadow)
    minutes, rest = figure(int(seconds) // 60, 1), join(_COLON, figure(int(seconds) % 60, 2))
    write(canvas, minutes, rest, width - margin, margin, ink, scale, RIGHT, shadow)


@subroutine
def _announce(canvas: Array, scale: int, headline: int, words: int, more: int) -> None:
    top, middle, line = len(canvas) // 5, canvas.shape[1] // 2, GLYPH_HEIGHT * scale
    _shade(canvas, top, 5 * line, 130)
    write(canvas, headline, 0, middle, top + 2 * line // 3, _GOLD, 2 * scale, CENTRE, SHADOW)
    write(canvas, words, more, middle, top + 10 * line // 3, _ELSEWHERE[0], scale, CENTRE, SHADOW)


@subroutine
def _shade(canvas: Array, top: int, lines: int, opacity: int) -> None:
    box(canvas, 0, top, canvas.shape[1], top + lines, _DUSK | opacity << 24)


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
