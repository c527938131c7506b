"""The score display, and the frame as text."""

import numpy as np

from jb_env.games.mario_bros.state import (
    BODIES,
    CELL_HEIGHT,
    CELL_WIDTH,
    COIN_HEIGHT,
    COIN_WIDTH,
    COLUMNS,
    CRAB_HEIGHT,
    ENEMY_WIDTH,
    FIRST_COIN,
    FLOOR,
    HEIGHT,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    POW,
    ROWS,
    WIDTH,
    Status,
)
from jb_env.graphics.font import GLYPH_HEIGHT
from jb_env.graphics.lettering import CENTRE, LEFT, RIGHT, SHADOW, figure, text, write
from jb_env.graphics.paint import colour
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

_WHITE, _GOLD = colour(255, 255, 255), colour(255, 214, 72)
_STAGE_SHOWN_TICKS = 180
_STAGE, _SCORE, _ENEMIES, _LIVES = map(text, ("stage ", "score ", "enemies ", "lives "))


@subroutine
def _scale(canvas: Array) -> int:
    return int(max(min(canvas.shape[0] // 175, canvas.shape[1] // 300), 1))


@kernel
def stage_banner(canvas: Array, which: int) -> None:
    """The word "stage", and a text after it."""
    height, width = canvas.shape
    scale = _scale(canvas) * 2 if width >= 200 else 1
    write(canvas, _STAGE, which, width // 2, height // 6, _GOLD, scale, CENTRE, SHADOW)


@kernel
def annotate(canvas: Array, state: State, level: PackedLevel) -> None:
    (height, width), scale = canvas.shape, _scale(canvas)
    margin, top = 4 * scale, height - (GLYPH_HEIGHT + 2) * scale
    has_labels = width >= 280
    score, lives = figure(state["score"], 6 if has_labels else 1), figure(state["lives"], 1)
    write(canvas, _SCORE * has_labels, score, margin, top, _WHITE, scale, LEFT, SHADOW)
    write(canvas, _LIVES * has_labels, lives, width - margin, top, _GOLD, scale, RIGHT, SHADOW)
    if has_labels:
        left = figure(level["enemies"] - state["killed"], 1)
        write(canvas, _ENEMIES, left, width // 2, top, _WHITE, scale, CENTRE, SHADOW)
    if state["ticks"] < _STAGE_SHOWN_TICKS:
        stage_banner(canvas, figure(state["stage"] + 1, 1))


def _body_mark(state: State, level: PackedLevel, slot: int) -> str:
    status = state["status"][slot]
    if status in (Status.ABSENT, Status.DEAD):
        return ""
    if slot >= FIRST_COIN:
        return "$"
    if status == Status.ANGRY:
        return "A"
    mark = "T" if slot < level["turtles"] else "C"
    return mark if status == Status.WALKING else mark.lower()


def as_text(state: State, level: PackedLevel) -> str:
    """A character per cell of the stage file."""
    cells = np.full((ROWS, COLUMNS), " ")

    def paint(mark: str, left: int, top: int, right: int, bottom: int) -> None:
        """Fill the cells whose centres lie in the box."""
        rows = np.clip([top, bottom], 0, HEIGHT) + CELL_HEIGHT // 2
        columns = np.clip([left, right], 0, WIDTH) + CELL_WIDTH // 2
        cells[slice(*rows // CELL_HEIGHT), slice(*columns // CELL_WIDTH)] = mark

    for x, y, heading in level["pipes"][: level["pipe_count"]]:
        left, right = sorted((x, x - heading * 4 * CELL_WIDTH))
        paint(">" if heading > 0 else "<", left, y - CELL_HEIGHT, right, y + CELL_HEIGHT)
    for *box, pipe in level["returns"][: level["return_count"]]:
        paint(str(pipe + 1), *box)
    for box in level["solids"][: level["platforms_above"][ROWS]]:
        paint("=", *box)
    paint("#", *level["solids"][FLOOR])
    paint("P" if state["pow_uses"] else "#", *level["solids"][POW])
    for slot in range(BODIES):
        if mark := _body_mark(state, level, slot):
            x, y = state["body_x"][slot], state["body_y"][slot]
            width, height = (COIN_WIDTH, COIN_HEIGHT) if mark == "$" else (ENEMY_WIDTH, CRAB_HEIGHT)
            paint(mark, x, y, x + width, y + height)
    paint("M", state["x"], state["y"], state["x"] + MARIO_WIDTH, state["y"] + MARIO_HEIGHT)
    status = (
        f"stage {state['stage'] + 1}  score {state['score']}  lives {state['lives']}  "
        f"POW {state['pow_uses']}  enemies {level['enemies'] - state['killed']}"
    )
    return "\n".join([*map("".join, cells), status])
