"""The art at one frame size. Scenery is computed in whole numbers, on the drawings' own grid."""

import functools
from collections.abc import Mapping, Sequence

import numpy as np

from jb_env.games.mario_bros.render import drawings
from jb_env.games.mario_bros.state import CELL_HEIGHT, HEIGHT, POW_USES, PX, WIDTH
from jb_env.graphics.noise import hash_below
from jb_env.graphics.pixels import pack, resize, sprite, unpack
from jb_env.kernels.types import Array

DOT = 4 * PX  # the side of a drawing's pixel
_ROWS, _COLUMNS = HEIGHT // DOT, WIDTH // DOT

# The frames of each sheet. In the first three, frame n is at 2n and its mirror image at 2n + 1.
STAND, STRIDE, PASS, JUMP, HURT = range(5)
TURTLE, CRAB, ANGRY_CRAB, FLIPPED_TURTLE, FLIPPED_CRAB = range(0, 10, 2)  # two steps each
EXIT_PIPE, RETURN_PIPE = range(2)
SPARKLE = 4
PIPE_ROWS, PIPE_COLUMNS, PIPE_AXIS = 38, 54, 27  # The axis is the row of the mouth's centre.
FLOOR_DEPTH = 76 * PX

_COPPER = [(58, 30, 34), (116, 58, 44), (170, 92, 54), (216, 136, 76), (250, 200, 140)]
_STEEL = [(26, 36, 54), (50, 72, 94), (78, 108, 128), (116, 152, 166), (180, 212, 216)]
_SHADES = np.array([1, 2, 3, 4, 4, 3, 3, 2, 2, 2, 2, 1, 1, 1, 0, 0])  # across a lit tube
_DITHER = np.array([[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]])


def _bricks(y: Array, x: Array, height: int, width: int) -> Array:
    """Brightness of a brick wall, about 100."""
    course = y // height
    along = x + course % 2 * (width // 2)
    light = 92 + 5 * hash_below(course, along // width, 5) + 10 * (y % height == 0)
    return np.where((y % height == height - 1) | (along % width == 0), 66, light)


def _backdrop() -> Array:
    """A sewer's wall with three barred tunnels, dark enough for every figure to stand out."""
    y, x = np.mgrid[:_ROWS, :_COLUMNS].astype(np.int64)
    light = _bricks(y, x, 6, 14)
    across, up = (x % 100 * 2 - 99), np.maximum(2 * (96 - y), 0)
    radius = np.sqrt(across**2 + up**2).astype(np.int64) // 2
    joint = np.where(up > 0, abs(across) * 40 // (abs(across) + up + 1) % 6 == 3, y % 8 == 0)
    light = np.where(radius < 37, np.where(joint | (radius == 36), 70, 128), light)
    bars = (x % 100 % 9 == 0) | (y % 30 == 8)
    light = np.where(radius < 31, 34 + radius // 2 + 30 * bars + np.maximum(y - 120, 0), light)
    wall = np.stack([30 - y // 20, 28 + y // 22, 56 + y // 40], -1) * light[..., None] // 100
    for lamp in (100, 200):
        distance = np.sqrt((2 * (x - lamp) + 1) ** 2 + 4 * (y - 20) ** 2).astype(np.int64)
        glow = np.maximum(110 - distance, 0) ** 2 // 100 + _DITHER[y % 4, x % 4]
        wall += (glow // 16 * light)[..., None] * (7, 4, 1) // 100
        wall[:18, lamp - 1 : lamp + 1] = 18, 16, 30
        wall[17:20, lamp - 2 : lamp + 2] = wall[19, lamp - 4 : lamp + 4] = 20, 22, 36
        wall[20:22, lamp - 2 : lamp + 2] = 190, 160, 110
    return pack(wall)


def _floor() -> Array:
    """A stone walkway above the water."""
    y, x = np.mgrid[: FLOOR_DEPTH // DOT, :_COLUMNS].astype(np.int64)
    light = np.where(y == 0, 170, _bricks(y, x, 5, 20) - 3 * y)
    stone = light[..., None] * (104, 108, 134) // 100
    ripple = (hash_below(y, (x + 3 * y) // 5, 7) == 0) | (y == 10)
    water = (20, 70, 88) + ripple[..., None] * (22, 44, 40) - 2 * (y[..., None] - 10)
    return pack(np.where(y[..., None] < 10, stone, water))


def _ledge(tile: str, tint: tuple[int, int, int]) -> Array:
    shades = np.array([[int(mark) for mark in row] for row in tile.split()])
    light = np.array([0, 38, 62, 82, 112])[np.tile(shades, _COLUMNS // shades.shape[1])]
    return pack(light[..., None] * tint // 100)


def _pipe(metal: Sequence[tuple[int, int, int]], length: int, rises: bool) -> Array:
    """A pipe that opens to the right and ends in a flange, after a bend if it `rises`."""
    y, x = np.mgrid[:PIPE_ROWS, :PIPE_COLUMNS].astype(np.int64)
    back, top = PIPE_COLUMNS - length, PIPE_AXIS - 8
    depth = y - top
    if rises:
        bend = np.sqrt((back + 19 - x).clip(0) ** 2 + (y - top + 3).clip(0) ** 2).astype(np.int64)
        depth = np.where(y >= 3, bend - 3, -1)
    shade = np.where((depth >= 0) & (depth < 16) & (x >= back), _SHADES[depth.clip(0, 15)], -1)

    def collar(count: int) -> Array:
        return _SHADES[np.arange(count) * 16 // count]

    for left, right, reach in ((-7, -1, 11), (-21, -18, 9)) + (() if rises else ((-38, -35, 10),)):
        rows = slice(PIPE_AXIS - reach, PIPE_AXIS + reach)
        shade[rows, left:right] = collar(2 * reach)[:, None]
        shade[rows, left] = np.maximum(shade[rows, left] - 2, 0)
    shade[PIPE_AXIS - 10 : PIPE_AXIS + 10, -1] = 0
    shade[PIPE_AXIS - 8 : PIPE_AXIS + 9 : 5, -4] = 0  # bolts
    if rises:
        shade[:4, back : back + 19] = collar(19)[::-1]
        shade[4, back + 1 : back + 17] = 0
    return np.append(pack(np.array(metal)), np.uint32(0))[shade]


def _figure(*parts: str, colours: Mapping[str, int] | None = None) -> Array:
    return sprite(" ".join(parts), {**drawings.PALETTE, **(colours or {})})


def _heroes() -> list[Array]:
    bodies = (drawings.STANDING, drawings.STRIDING, drawings.PASSING, drawings.JUMPING)
    poses = [_figure(drawings.HEAD, body) for body in bodies]
    fist = _figure(drawings.FIST)
    np.copyto(poses[JUMP][: len(fist)], fist, where=fist != 0)
    return [*poses, _figure(drawings.HURT_HEAD, drawings.FLAILING)]


def _enemies() -> list[Array]:
    turtles = [_figure(drawings.TURTLE, legs) for legs in drawings.TURTLE_LEGS]
    crabs = [_figure(drawings.CRAB, legs) for legs in drawings.CRAB_LEGS]
    angry = [_figure(drawings.ANGRY_CRAB, x, colours=drawings.ANGRY) for x in drawings.CRAB_LEGS]
    # Flipped ones go pale, which tells them apart even when they are three pixels wide.
    flipped = [_kicking(legs) for legs in drawings.TURTLE_LEGS] + [crab[::-1] for crab in crabs]
    figures = turtles + crabs + angry + [_paler(figure) for figure in flipped]
    return [np.pad(figure, ((len(turtles[0]) - len(figure), 0), (0, 0))) for figure in figures]


def _kicking(legs: str) -> Array:
    """A turtle on its back."""
    figure = _figure(drawings.FLIPPED_TURTLE)
    figure[1:3] |= _figure(legs)[::-1]
    return figure


def _paler(figure: Array) -> Array:
    channels = unpack(figure).astype(np.int64)
    channels[..., :3] += (255 - channels[..., :3]) * 2 // 5
    return pack(channels)


def _pow_blocks() -> list[Array]:
    lit, dark = drawings.PALETTE["y"], drawings.PALETTE["k"]
    return [
        _figure(
            drawings.POW_BLOCK,
            colours={str(lamp + 1): lit if lamp < uses else dark for lamp in range(POW_USES)}
            | ({} if uses else drawings.SPENT),
        )
        for uses in range(POW_USES + 1)
    ]


def _sheet(frames: Sequence[Array], height: int, width: int, mirrored: bool = False) -> Array:
    rows, columns = frames[0].shape
    size = -(-rows * height // _ROWS), -(-columns * width // _COLUMNS)
    sheet = np.stack([resize(frame, *size) for frame in frames])
    if size[1] < columns // 2:  # A small figure would fade into the wall.
        channels = unpack(sheet).astype(np.int64)
        channels[..., 3] = channels[..., 3] * 3 // 2
        sheet = pack(channels)
    if mirrored:
        sheet = np.stack([sheet, sheet[..., ::-1]], 1).reshape(-1, *sheet.shape[1:])
    return np.ascontiguousarray(sheet)


@functools.lru_cache(maxsize=4)
def make_art(height: int, width: int) -> tuple[Array, ...]:
    """The backdrop, the floor, and the sheets of ledges, pipes, blocks, figures and the lift."""
    ledge_rows = max((CELL_HEIGHT * height + HEIGHT // 2) // HEIGHT, 1)
    coins = [_figure(*drawings.COINS.split()[frame :: SPARKLE + 1]) for frame in range(SPARKLE + 1)]
    pipes = [_pipe(_COPPER, PIPE_COLUMNS, rises=True), _pipe(_STEEL, 38, rises=False)]
    return (
        np.ascontiguousarray(resize(_backdrop(), height, width)),
        np.ascontiguousarray(resize(_floor(), FLOOR_DEPTH * height // HEIGHT + 2, width)),
        np.stack([resize(_ledge(*ledge), ledge_rows, width) for ledge in drawings.LEDGES]),
        _sheet(pipes, height, width, mirrored=True),
        _sheet(_pow_blocks(), height, width),
        _sheet(_heroes(), height, width, mirrored=True),
        _sheet(_enemies(), height, width, mirrored=True),
        _sheet(coins, height, width),
        _sheet([_figure(drawings.LIFT)], height, width),
    )
