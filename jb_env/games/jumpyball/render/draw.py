"""The picture: a backdrop, the track line by line from far to near, and the ball."""

import numpy as np

from jb_env.games.jumpyball.render.above import DARKNESS
from jb_env.games.jumpyball.render.perspective import (
    BALL_LEFT,
    BALL_RISE,
    BALL_TOP,
    HALF_TURNS_PER_ROW,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    SHADOW_LEFT,
    SHADOW_SINK,
    SHADOW_TOP,
    SPEED_SINK,
)
from jb_env.games.jumpyball.render.strokes import (
    LARGEST_PLAIN,
    ONE,
    SHIFT,
    TRACK_TILES,
    Material,
    Shape,
)
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, finish_row, is_lit
from jb_env.games.jumpyball.state import COLUMNS, THEMES
from jb_env.graphics.paint import blend, blit, fill
from jb_env.kernels.intrinsics import copy, lowest_bit
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_HALF = ONE // 2
_CONTACT = int(CONTACT_AHEAD * ONE)
_ICE = THEMES.index("ice")
_WHOLE_ROW = 2**COLUMNS - 1
_APRON_ROWS = 4  # chequered, just beyond the finish, where no ball can land
_CHECKPOINT_BLOCK, _CHEQUER_BLOCK = int(Material.CHECKPOINT), int(Material.CHEQUER)


@inline_kernel
def _take_run(tiles: int) -> tuple[int, int, int]:
    """The first column of the leftmost run of set bits, the column after it, and the rest."""
    carried = tiles + (tiles & -tiles)
    return lowest_bit(tiles), lowest_bit(carried), carried & (carried - 1)


@inline_kernel
def _locate(stroke: Record, along: int, across: int, width: int) -> tuple[int, int, int]:
    """A stroke's row of the level, where its row of texels starts, and where column 0 starts."""
    ahead = along + int(stroke["ahead"])
    texture_row = ahead >> stroke["row_shift"] & (stroke["height"] - 1)
    left = width * _HALF + ((across - COLUMNS * _HALF) * int(stroke["tile"]) >> SHIFT)
    return ahead >> SHIFT, int(stroke["texture"] + texture_row * stroke["width"]), left


@inline_kernel
def _copy_line(
    canvas: Array,
    level: PackedLevel,
    line: Record,
    texels: Array,
    theme_at: int,
    along: int,
    across: int,
) -> None:
    """One line of a small canvas. Its texels are ready, so a run of tiles is one block move."""
    width, tile = canvas.shape[1], int(line["tile"])
    row, source, left = _locate(line, along, across, width)
    source += theme_at + (((-across & (TRACK_TILES * ONE - 1)) * tile >> SHIFT) + _HALF >> SHIFT)
    tiles = int(np.int64(level["track"][np.uint64(row)]))
    marks, block = int(np.int64(level["checkpoints"][np.uint64(row)])), _CHECKPOINT_BLOCK
    if 0 < row - finish_row(level) <= _APRON_ROWS:
        marks, block = _WHOLE_ROW, _CHEQUER_BLOCK
    while tiles | marks:
        if not tiles:
            tiles, marks = marks, 0
            source += block * line["width"] * line["height"]
        first, after, tiles = _take_run(tiles)
        start = max((left + first * tile + _HALF) >> SHIFT, 0)
        end = min((left + after * tile + _HALF) >> SHIFT, width)
        if start < end:
            copy(canvas, line["top"] * width + start, texels, source + start, end - start)


@inline_kernel
def _tiles_of(shape: int, level: PackedLevel, row: int, nearer: int) -> int:
    track, finish = np.int64(level["track"][np.uint64(row)]), finish_row(level)
    if shape == Shape.ALWAYS:
        return 1
    if shape == Shape.APRON:
        return 1 if finish < row <= finish + _APRON_ROWS else 0
    if shape == Shape.GATE:
        return 1 if nearer <= finish < row else 0
    if shape == Shape.CHECKPOINTS:
        track = np.int64(level["checkpoints"][np.uint64(row)])
    elif shape == Shape.FRONTS:
        track &= ~np.int64(level["track"][np.uint64(nearer)])
    return int(track)


@inline_kernel
def _paint_stroke(
    canvas: Array,
    level: PackedLevel,
    stroke: Record,
    texels: Array,
    theme_at: int,
    along: int,
    across: int,
) -> None:
    """One stroke of a large canvas. A pixel on an edge is as opaque as it is covered.

    Ground, walls, track and gate share this one loop, as a loop for each takes three times as
    long to compile.
    """
    width, tile, shape = canvas.shape[1], int(stroke["tile"]), stroke["shape"]
    row, source, left = _locate(stroke, along, across, width)
    source += theme_at
    step, wrap, opacity = np.int64(stroke["step"]), stroke["width"] - 1, stroke["opacity"]
    tiles = _tiles_of(shape, level, row, (along + int(stroke["nearer"])) >> SHIFT)
    while tiles:
        first, after, tiles = _take_run(tiles)
        start = left + ((first * ONE - stroke["before"]) * tile >> SHIFT)
        end = left + ((after * ONE + stroke["beyond"]) * tile >> SHIFT)
        # How far each edge moves to the right by the next line.
        start_drift = (start - width * _HALF) * stroke["slant"] >> SHIFT
        end_drift = (end - width * _HALF) * stroke["slant"] >> SHIFT
        # A wall is a strip under an edge, seen only if it faces the middle.
        if shape == Shape.LEFT_WALLS:
            if start_drift <= 0:
                continue
            end, end_drift = start + 3 * (start_drift >> 1) + 2 * ONE, 0
        elif shape == Shape.RIGHT_WALLS:
            if end_drift >= 0:
                continue
            start, start_drift = end + 3 * (end_drift >> 1) - 2 * ONE, 0
        start_blur, end_blur = max(abs(start_drift), ONE), max(abs(end_drift), ONE)
        start, end = start - (start_blur >> 1), end + (end_blur >> 1)
        rise, fall = 256 * ONE * ONE // start_blur, 256 * ONE * ONE // end_blur
        y, last = np.int64(stroke["top"]), min((end >> SHIFT) + 1, width)
        last_covered = min((end - end_blur) >> SHIFT, last)
        while y < stroke["bottom"]:
            x = max(start >> SHIFT, 0)
            while x < last:
                middle = (x << SHIFT) + _HALF
                covered = min((middle - start) * rise, (end - middle) * fall) >> 2 * SHIFT
                alpha = opacity * min(max(covered, 0), 256) >> 8
                until = max(last_covered, x + 1) if covered >= 256 else x + 1
                place = (middle - left) * step >> SHIFT
                while x < until:
                    paint = texels[np.uint64(source + (place >> SHIFT & wrap))]
                    at = np.uint64(y), np.uint64(x)
                    canvas[at] = paint if alpha == 255 else blend(canvas[at], paint, alpha)
                    x, place = x + 1, place + step
            y += 1


@kernel
def _ball(canvas: Array, s: State, is_black: bool, balls: Array, shadows: Array) -> None:
    height, width = canvas.shape
    y, sink = np.float64(s["y"]), SPEED_SINK * np.float64(s["vz"])
    if y >= 0:
        top = np.floor((SHADOW_TOP + SHADOW_SINK * y + sink) * height / SCREEN_HEIGHT + 0.5)
        shadow = shadows[min(int(2 * y), len(shadows) - 1)]
        blit(canvas, shadow, int(SHADOW_LEFT * width / SCREEN_WIDTH + 0.5), int(top))
    half_turns = np.float64(s["row"]) * HALF_TURNS_PER_ROW
    frame = int((half_turns - np.floor(half_turns)) * balls.shape[1])
    ball = balls[0 if is_black else 1, frame]
    top = np.floor((BALL_TOP - BALL_RISE * y + sink) * height / SCREEN_HEIGHT + 0.5)
    blit(canvas, ball, int(BALL_LEFT * width / SCREEN_WIDTH + 0.5), int(top))


@kernel
def draw(
    s: State, level: PackedLevel, config: Config, art: tuple[Array, ...], canvas: Array
) -> None:
    backdrops, texels, strokes, balls, shadows = art
    along, across = int(np.float64(s["row"]) * ONE), int(np.float64(s["x"]) * ONE)
    theme = int(level["theme"])
    theme_at, is_plain = theme * (len(texels) // len(backdrops)), max(canvas.shape) <= LARGEST_PLAIN
    copy(canvas, 0, backdrops, theme * canvas.size, canvas.size)
    lit = is_lit(s, config)
    is_black = theme == _ICE and lit
    if not lit:
        fill(canvas, 0, 0, canvas.shape[1], canvas.shape[0], DARKNESS)
        _ball(canvas, s, is_black, balls, shadows)
        return
    # A ball that has sunk into a hole is behind the track that is nearer than it.
    behind_ball = len(strokes) - 1
    while s["y"] < 0 and strokes[behind_ball]["ahead"] < _CONTACT:
        behind_ball -= 1
    for index in range(len(strokes)):
        if is_plain:
            _copy_line(canvas, level, strokes[index], texels, theme_at, along, across)
        else:
            _paint_stroke(canvas, level, strokes[index], texels, theme_at, along, across)
        if index == behind_ball:
            _ball(canvas, s, is_black, balls, shadows)
