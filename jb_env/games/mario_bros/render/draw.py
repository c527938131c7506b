"""The picture of a Mario Bros. state, at any size."""

from jb_env.games.mario_bros.bodies import body_box, body_count, is_crab, is_walking, slot_of
from jb_env.games.mario_bros.physics import Box, box_at, pow_box, variable
from jb_env.games.mario_bros.render.art import (
    ANGRY_CRAB,
    CRAB,
    DOT,
    EXIT_PIPE,
    FLIPPED_CRAB,
    FLIPPED_TURTLE,
    HURT,
    JUMP,
    PASS,
    PIPE_AXIS,
    PIPE_COLUMNS,
    PIPE_ROWS,
    RETURN_PIPE,
    SPARKLE,
    STAND,
    STRIDE,
    TURTLE,
)
from jb_env.games.mario_bros.rules import mario_box
from jb_env.games.mario_bros.state import (
    FIRST_COIN,
    FLOOR,
    HEADING,
    HEIGHT,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    MOUTH_X,
    MOUTH_Y,
    ROWS,
    TOP,
    WIDTH,
    Status,
)
from jb_env.graphics.paint import blit, colour, cover, fill
from jb_env.kernels.intrinsics import copy
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, Config, PackedLevel, State

_FLASH = colour(200, 230, 255, 0)


@subroutine
def _column(canvas: Array, x: int) -> int:
    return int((x * canvas.shape[1] + WIDTH // 2) // WIDTH)


@subroutine
def _row(canvas: Array, y: int) -> int:
    return int((y * canvas.shape[0] + HEIGHT // 2) // HEIGHT)


@kernel
def _stand(canvas: Array, picture: Array, box: Box) -> None:
    """Draw a picture standing on the middle of a box's bottom edge."""
    left = (_column(canvas, 2 * box[0] + box[2]) - picture.shape[1] + 1) // 2
    blit(canvas, picture, left, _row(canvas, box[1] + box[3]) - picture.shape[0])


@kernel
def _strip(canvas: Array, texture: Array, left: int, right: int, top: int) -> None:
    """Copy the part between two places from a texture that is as wide as the canvas."""
    height, width = canvas.shape
    first = min(_column(canvas, left), width - 1)
    count = max(_column(canvas, right) - first, 1)
    start = _row(canvas, top)
    for y in range(max(start, 0), min(start + len(texture), height)):
        copy(canvas, y * width + first, texture, (y - start) * width + first, count)


@subroutine
def _platforms(s: State, level: PackedLevel, ledge: Array, canvas: Array) -> None:
    for slot in range(level["platforms_above"][ROWS]):
        left, top, width, height = box_at(level["solids"], slot)
        _strip(canvas, ledge, left, left + width, top)
        if s["hold"] > 0 and s["y"] == top + height:  # It bulges above his fist.
            for layer in range(3):
                inset = (3 * layer - 2) * DOT
                start = max(s["x"] + inset, left)
                end = min(s["x"] + MARIO_WIDTH - inset, left + width)
                if start < end:
                    _strip(canvas, ledge, start, end, top - (layer + 1) * DOT)


@subroutine
def _pipe(canvas: Array, pipes: Array, frame: int, x: int, y: int, faces_left: bool) -> None:
    length, height = variable(PIPE_COLUMNS * DOT), variable(PIPE_ROWS * DOT)
    box = (x if faces_left else x - length, y - PIPE_AXIS * DOT, length, height)
    _stand(canvas, pipes[2 * frame + faces_left], box)


@subroutine
def _pipes(level: PackedLevel, pipes: Array, canvas: Array) -> None:
    for index in range(level["pipe_count"]):
        pipe = level["pipes"][index]
        _pipe(canvas, pipes, variable(EXIT_PIPE), pipe[MOUTH_X], pipe[MOUTH_Y], pipe[HEADING] < 0)
    for index in range(level["return_count"]):
        left, top, width, height = box_at(level["returns"], index)
        faces_left = 2 * left + width > WIDTH
        mouth = left if faces_left else left + width
        _pipe(canvas, pipes, variable(RETURN_PIPE), mouth, top + height // 2, faces_left)


@subroutine
def _enemy_frame(s: State, level: PackedLevel, slot: int) -> int:
    step = int(s["ticks"] >> 3) & 1
    if not is_walking(s, slot):
        return (FLIPPED_CRAB if is_crab(level, slot) else FLIPPED_TURTLE) + step
    if s["status"][slot] == Status.ANGRY:
        return ANGRY_CRAB + (int(s["ticks"] >> 2) & 1)
    return (CRAB if is_crab(level, slot) else TURTLE) + step


@subroutine
def _hero_frame(s: State) -> int:
    if s["hurt"]:
        return HURT
    if s["entry"] > 0 or s["ticks"] == 0 or (s["on_ground"] and s["steer"] == 0):
        return STAND
    if not s["on_ground"]:
        return JUMP
    return PASS if s["ticks"] // 6 % 2 else STRIDE


@kernel
def draw(
    s: State, level: PackedLevel, config: Config, art: tuple[Array, ...], canvas: Array
) -> None:
    backdrop, floor, ledges, pipes, blocks, heroes, enemies, coins, lift = art
    cover(canvas, backdrop)
    _pipes(level, pipes, canvas)
    _platforms(s, level, ledges[s["stage"] % len(ledges)], canvas)
    _strip(canvas, floor, variable(0), variable(WIDTH), level["solids"][FLOOR, TOP])
    _stand(canvas, blocks[s["pow_uses"]], pow_box(level))
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        box = body_box(s, level, slot)
        if s["status"][slot] == Status.ABSENT:
            continue
        if slot >= FIRST_COIN:
            frame = s["ticks"] // 6 % SPARKLE if is_walking(s, slot) else SPARKLE
            _stand(canvas, coins[frame], box)
        else:
            frame = _enemy_frame(s, level, slot)
            _stand(canvas, enemies[2 * frame + (s["body_vx"][slot] < 0)], box)
    x, y, width, height = mario_box(s)
    if s["entry"] > 0:
        _stand(canvas, lift[0], (x, y + MARIO_HEIGHT, width, variable(4 * DOT)))
    _stand(canvas, heroes[2 * _hero_frame(s) + (s["facing"] < 0)], (x, y, width, height))
    if s["flash"] > 0:
        fill(canvas, 0, 0, canvas.shape[1], canvas.shape[0], _FLASH | s["flash"] * 8 << 24)
