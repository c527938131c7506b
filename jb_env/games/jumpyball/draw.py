"""The picture: a backdrop, the track line by line from far to near, and the ball."""

import numpy as np

from jb_env.core.jit import Array, Record, inline_kernel, kernel
from jb_env.core.paint import blend, blit, colour, cover, fill
from jb_env.games.jumpyball.ball import FRAMES_PER_ROW, SPIN_FRAMES
from jb_env.games.jumpyball.perspective import (
    BALL_LEFT,
    BALL_RISE,
    BALL_TOP,
    SCREEN_HEIGHT,
    SCREEN_WIDTH,
    SHADOW_LEFT,
    SHADOW_SINK,
    SHADOW_TOP,
    SPEED_SINK,
)
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, finish_row
from jb_env.games.jumpyball.scans import (
    CHECKPOINT_TEXTURE,
    FINISH_TEXTURE,
    FRONT,
    ONE,
    SHADE,
    SHIFT,
    SIDE,
)
from jb_env.games.jumpyball.state import COLUMNS, THEMES

_HALF = ONE // 2
_CONTACT = int(CONTACT_AHEAD * ONE)
_ICE = THEMES.index("ice")
_WHOLE_ROW = 2**COLUMNS - 1
_APRON_ROWS = 4  # chequered, just beyond the finish, where no ball can land
_POST, _FLAG_LIGHT, _FLAG_DARK = (
    colour(226, 40, 52, 0),
    colour(250, 250, 250, 0),
    colour(22, 22, 28, 0),
)

# Multiplied by this, each single bit gives a different number in bits 27 to 31.
_DE_BRUIJN = 0x077CB531
_BIT_NUMBERS = np.argsort((_DE_BRUIJN << np.arange(32, dtype=np.int64)) >> 27 & 31)


@inline_kernel
def _take_run(tiles: int) -> tuple[int, int, int]:
    """The first column of the leftmost run of set bits, the column after it, and the rest."""
    first = tiles & -tiles
    carried = tiles + first
    after = carried & -carried
    return (
        _BIT_NUMBERS[first * _DE_BRUIJN >> 27 & 31],
        _BIT_NUMBERS[after * _DE_BRUIJN >> 27 & 31],
        carried - after,
    )


@inline_kernel
def _texture_row(scan: Record, along: int) -> int:
    row = (along + scan["ahead"]) >> scan["row_shift"] & (scan["height"] - 1)
    return int(scan["texture"] + row * scan["width"])


@inline_kernel
def _left_edge(canvas: Array, scan: Record, across: int) -> int:
    """Where column 0 starts on this line, in pixels times ONE."""
    return int(canvas.shape[1] * _HALF + ((across - COLUMNS * _HALF) * scan["tile"] >> SHIFT))


@inline_kernel
def _span(
    line: Array, first: int, last: int, texture: Array, left: int, step: int, opacity: int
) -> None:
    """Paint pixels with a row of a texture, which repeats from the place `left`."""
    start, end = np.uint64(max(first, 0)), np.uint64(max(min(last, len(line)), 0))
    place, wrap = ((np.int64(start) << SHIFT) + _HALF - left) * step >> SHIFT, len(texture) - 1
    if opacity == 255:
        for x in range(start, end):
            line[x] = texture[np.uint64(place >> SHIFT & wrap)]
            place += step
    else:
        for x in range(start, end):
            line[x] = blend(line[x], texture[np.uint64(place >> SHIFT & wrap)], opacity)
            place += step


@inline_kernel
def _flat_tiles(line: Array, scan: Record, tiles: int, texture: Array, left: int) -> None:
    while tiles:
        first, after, tiles = _take_run(tiles)
        start = (left + first * scan["tile"] + _HALF) >> SHIFT
        end = (left + after * scan["tile"] + _HALF) >> SHIFT
        _span(line, start, end, texture, left, scan["step"], scan["opacity"])


@inline_kernel
def _drift(line: Array, scan: Record, edge: int) -> int:
    """How far an edge of the track moves outward from this line to the next."""
    return int(abs(edge - len(line) * _HALF) * scan["slant"] >> SHIFT)


@kernel
def _smooth_tiles(
    line: Array, scan: Record, tiles: int, texture: Array, left: int, opacity: int
) -> None:
    """Like `_flat_tiles`, but a pixel on an edge is as opaque as it is covered."""
    while tiles:
        first, after, tiles = _take_run(tiles)
        start, end = left + first * scan["tile"], left + after * scan["tile"]
        start_blur, end_blur = (
            max(_drift(line, scan, start), ONE),
            max(_drift(line, scan, end), ONE),
        )
        x = max((start - start_blur // 2) >> SHIFT, 0)
        while x < min(((end + end_blur // 2) >> SHIFT) + 1, len(line)):
            middle = (x << SHIFT) + _HALF
            entered = min(max(256 * (middle - start) // start_blur + 128, 0), 256)
            gone = min(max(256 * (middle - end) // end_blur + 128, 0), 256)
            covered = max(entered - gone, 0)
            until = max((end - end_blur // 2) >> SHIFT, x + 1) if covered == 256 else x + 1
            _span(line, x, until, texture, left, scan["step"], opacity * covered >> 8)
            x = until


@inline_kernel
def _tinted(paint: int, opacity: int) -> int:
    return int(np.int64(paint) & 0xFFFFFF | opacity << 24)


@kernel
def _walls(canvas: Array, scan: Record, tiles: int, exposed: int, left: int, paints: Array) -> None:
    """The slabs' sides that face the middle, and the fronts of the `exposed` tiles."""
    top, line = scan["line"], canvas[scan["line"]]
    bottom, middle = top + 1 + scan["thickness"], len(line) * _HALF
    side, front = _tinted(paints[SIDE], scan["opacity"]), _tinted(paints[FRONT], scan["opacity"])
    while tiles:
        first, after, tiles = _take_run(tiles)
        start, end = left + first * scan["tile"], left + after * scan["tile"]
        if start > middle:
            inner = start + _drift(line, scan, start) + ONE
            fill(canvas, start >> SHIFT, top, min(inner, end) >> SHIFT, bottom, side)
        if end < middle:
            inner = end - _drift(line, scan, end)
            fill(canvas, max(inner, start) >> SHIFT, top, (end >> SHIFT) + 1, bottom, side)
    while exposed:
        first, after, exposed = _take_run(exposed)
        start, end = left + first * scan["tile"] + _HALF, left + after * scan["tile"] + _HALF
        fill(canvas, start >> SHIFT, top + 1, end >> SHIFT, bottom, front)


@kernel
def _ground(
    canvas: Array, level: Record, scans: Array, texels: Array, along: int, across: int
) -> None:
    """The ground far below, with the track's shadow on it."""
    for scan in scans:
        line, left = canvas[scan["line"]], _left_edge(canvas, scan, across)
        start = _texture_row(scan, along)
        texture = texels[start : start + scan["width"]]
        _span(line, 0, len(line), texture, left, scan["step"], scan["opacity"])
        tiles = np.int64(level["track"][(along + scan["ahead"]) >> SHIFT])
        _smooth_tiles(line, scan, tiles, texels[SHADE : SHADE + 1], left, scan["shade"])


@kernel
def _gate(canvas: Array, scan: Record, left: int) -> None:
    """A chequered banner on two posts, which stand on this line."""
    square, opacity = scan["tile"] // 2, scan["opacity"]
    tall = square * canvas.shape[0] * SCREEN_WIDTH // (canvas.shape[1] * SCREEN_HEIGHT)
    foot = scan["line"] << SHIFT
    for column in range(-1, 2 * COLUMNS + 1):
        start, end = (left + column * square) >> SHIFT, (left + (column + 1) * square) >> SHIFT
        is_post = column < 0 or column == 2 * COLUMNS
        for tier in range(0 if is_post else 6, 9):
            paint = _POST if is_post else _FLAG_LIGHT if (column + tier) & 1 else _FLAG_DARK
            top, bottom = (foot - (tier + 1) * tall) >> SHIFT, (foot - tier * tall) >> SHIFT
            fill(canvas, start, top, end, bottom, _tinted(paint, opacity))


@inline_kernel
def _track(
    canvas: Array,
    level: Record,
    scans: Array,
    texels: Array,
    along: int,
    across: int,
    detailed: bool,
) -> None:
    for index in range(len(scans)):
        scan = scans[index]
        line, left = canvas[scan["line"]], _left_edge(canvas, scan, across)
        row, start = (along + scan["ahead"]) >> SHIFT, _texture_row(scan, along)
        nearer = (along + scans[min(index + 1, len(scans) - 1)]["ahead"]) >> SHIFT
        tiles, marks = np.int64(level["track"][row]), np.int64(level["checkpoints"][row])
        marking = CHECKPOINT_TEXTURE
        if 0 < row - finish_row(level) <= _APRON_ROWS:
            marks, marking = np.int64(_WHOLE_ROW), FINISH_TEXTURE
        if detailed:
            _walls(canvas, scan, tiles, tiles & ~np.int64(level["track"][nearer]), left, texels)
        while tiles | marks:
            texture = texels[start : start + scan["width"]]
            if detailed:
                _smooth_tiles(line, scan, tiles, texture, left, scan["opacity"])
            else:
                _flat_tiles(line, scan, tiles, texture, left)
            tiles, marks = marks, np.int64(0)
            start += marking * scan["width"] * scan["height"]
        if nearer <= finish_row(level) < row:
            _gate(canvas, scan, left)


@inline_kernel
def _line_of(canvas: Array, y: float) -> int:
    return int(np.floor(y * canvas.shape[0] / SCREEN_HEIGHT + 0.5))


@inline_kernel
def _column_of(canvas: Array, x: int) -> int:
    return int((x * canvas.shape[1] + SCREEN_WIDTH // 2) // SCREEN_WIDTH)


@inline_kernel
def _ball(canvas: Array, s: Record, frames: Array, shadows: Array) -> None:
    y, sink = np.float64(s["y"]), SPEED_SINK * np.float64(s["vz"])
    if y >= 0:
        top = _line_of(canvas, SHADOW_TOP + SHADOW_SINK * y + sink)
        shadow = shadows[min(int(2 * y), len(shadows) - 1)]
        blit(canvas, shadow, _column_of(canvas, SHADOW_LEFT), top)
    ball = frames[int(np.float64(s["row"]) * FRAMES_PER_ROW) % SPIN_FRAMES]
    top = _line_of(canvas, BALL_TOP - BALL_RISE * y + sink)
    blit(canvas, ball, _column_of(canvas, BALL_LEFT), top)


@kernel
def draw(s: Record, level: Record, config: Record, art: tuple[Array, ...], canvas: Array) -> None:
    backdrops, all_texels, track, ground, balls, shadows = art
    theme = level["theme"]
    texels, detailed = all_texels[theme], len(ground) > 0
    along, across = int(np.float64(s["row"]) * ONE), int(np.float64(s["x"]) * ONE)
    cover(canvas, backdrops[theme])
    if detailed:
        _ground(canvas, level, ground, texels, along, across)
    # A ball that has sunk into a hole is behind the track that is nearer than it.
    behind = len(track)
    while s["y"] < 0 and track[behind - 1]["ahead"] < _CONTACT:
        behind -= 1
    for is_near in range(2):
        _track(
            canvas,
            level,
            track[behind:] if is_near else track[:behind],
            texels,
            along,
            across,
            detailed,
        )
        if not is_near:
            _ball(canvas, s, balls[int(theme != _ICE)], shadows)
