"""The score display, and the frame as text."""

from jb_env.games.megamania.formation import enemy_x, enemy_y, shift, sway
from jb_env.games.megamania.render.art import BAR_BOTTOM, BAR_LEFT, BAR_LENGTH, BAR_TOP, LOWER_LINE
from jb_env.games.megamania.state import FULL_ENERGY, HEIGHT, PANEL_TOP, PIXEL, SHIP_Y, WIDTH
from jb_env.graphics.font import GLYPH_HEIGHT
from jb_env.graphics.lettering import LEFT, RIGHT, SHADOW, figure, text, write
from jb_env.graphics.paint import colour
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

_LABEL, _FIGURE = colour(170, 182, 224), colour(250, 250, 255)
_GAP = 20 * PIXEL
_TEXT_ROWS, _TEXT_COLUMNS, _TEXT_BAR = 20, 80, 40
_ENERGY, _MAP = text("energy"), text("map ")


@subroutine
def text_scale(canvas: Array) -> int:
    """The font's scale for small print."""
    return max(min(int(canvas.shape[0]) // 300, int(canvas.shape[1]) // 400), 1)


@kernel
def annotate(canvas: Array, state: State, level: PackedLevel | None = None) -> None:
    height, width = canvas.shape
    small = text_scale(canvas)
    large = max(min(height // 150, width // 200), 1)
    bar_right = BAR_LEFT + BAR_LENGTH

    top = LOWER_LINE * height // HEIGHT - GLYPH_HEIGHT * large // 2
    score = figure(state["score"], 5)
    write(canvas, 0, score, bar_right * width // WIDTH, top, _FIGURE, large, RIGHT, SHADOW)
    if large > 1:  # A smaller panel has no room for labels.
        top = (BAR_TOP + BAR_BOTTOM) // 2 * height // HEIGHT - GLYPH_HEIGHT * small // 2
        before, after = (BAR_LEFT - _GAP) * width // WIDTH, (bar_right + _GAP) * width // WIDTH
        write(canvas, _ENERGY, 0, before, top, _LABEL, small, RIGHT, SHADOW)
        write(canvas, _MAP, figure(state["stage"] + 1, 1), after, top, _LABEL, small, LEFT, SHADOW)


def as_text(state: State, level: PackedLevel) -> str:
    cells = [[" "] * _TEXT_COLUMNS for _ in range(_TEXT_ROWS)]

    def put(marks: str, x: int, y: int) -> None:
        if 0 <= y < PANEL_TOP:
            first = x * _TEXT_COLUMNS // WIDTH - len(marks) // 2
            for column, mark in enumerate(marks, first):
                cells[y * _TEXT_ROWS // PANEL_TOP][column % _TEXT_COLUMNS] = mark

    ticks, ship_x = int(state["ticks"]), int(state["ship_x"])
    shifted, swayed = shift(level, ticks), sway(level, ticks)
    for enemy in state["alive"].nonzero()[0].tolist():
        put("<oOo>", enemy_x(level, enemy, shifted), enemy_y(level, enemy, swayed))
    if state["lives"]:
        put("|=/A\\=|", ship_x, SHIP_Y)
    if state["shot_flying"]:
        put("|", ship_x, int(state["shot_y"]))
    for x, y in zip(state["bomb_x"].tolist(), state["bomb_y"].tolist(), strict=True):
        if y:
            put("*", x, y)

    bar = "#" * -(-int(state["energy"]) * _TEXT_BAR // FULL_ENERGY)
    status = (
        f"energy [{bar:{_TEXT_BAR}}] lives {state['lives']}  "
        f"map {state['stage'] + 1}  score {state['score']}"
    )
    edge = "+" + "-" * _TEXT_COLUMNS + "+"
    return "\n".join([edge, *(f":{''.join(row)}:" for row in cells), edge, status]) + "\n"
