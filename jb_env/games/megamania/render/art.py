"""The pictures that `draw` needs, made once for each frame size."""

import functools
from typing import NamedTuple

import numpy as np

from jb_env.games.megamania.render import sprites
from jb_env.games.megamania.state import HEIGHT, PANEL_TOP, PIXEL, WIDTH
from jb_env.graphics.noise import clouds, hash_unit
from jb_env.graphics.pixels import pack, resize, unpack
from jb_env.kernels.types import Array

# The panel's layout, in the game's own units.
BAR_LEFT, BAR_LENGTH = 182 * PIXEL, 436 * PIXEL
BAR_TOP, BAR_BOTTOM = 520 * PIXEL, 540 * PIXEL
LOWER_LINE = 572 * PIXEL  # the middle of the lives and the score

_DOT = 2 * PIXEL  # a pixel of the backdrop


class Art(NamedTuple):
    backdrop: Array
    foes: Array
    ships: Array
    life: Array
    shot: Array
    bomb: Array
    blasts: Array


@functools.lru_cache(maxsize=8)
def make_art(height: int, width: int) -> tuple[Array, ...]:
    def fit(pictures: Array, pixel: int) -> Array:
        """Each picture at this frame's scale, one of its pixels covering `pixel` of the screen."""
        *lead, rows, columns = pictures.shape
        size = (
            max(round(rows * pixel * PIXEL * height / HEIGHT), 1),
            max(round(columns * pixel * PIXEL * width / WIDTH), 1),
        )
        # Stacked, they are resized in one go, and still no row mixes two of them.
        count = pictures.size // (rows * columns)
        stack = resize(pictures.reshape(-1, columns), count * size[0], size[1])
        return np.ascontiguousarray(stack.reshape(*lead, *size))

    ships = sprites.ships()
    return tuple(
        Art(
            backdrop=np.ascontiguousarray(resize(_backdrop(), height, width)),
            foes=fit(sprites.foes(), 4),
            ships=fit(ships, 4),
            life=fit(ships[0, :-2], 2),
            shot=_legible(fit(sprites.shot(), 2)),
            bomb=_legible(fit(sprites.bomb(), 2)),
            blasts=fit(sprites.blasts(), 4),
        )
    )


def _legible(missile: Array) -> Array:
    """Shrunk to a dot or two, a missile turns opaque, so that it still stands out."""
    return pack(unpack(missile)[..., :3]) if missile.shape[1] <= 2 else missile


@functools.cache
def _backdrop() -> Array:
    y, x = np.indices((HEIGHT // _DOT, WIDTH // _DOT))
    picture = _sky(x, y)
    _add_planet(picture, x, y)
    _add_panel(picture)
    return pack(picture)


def _sky(x: Array, y: Array) -> Array:
    depth = (y / (PANEL_TOP // _DOT))[..., None]
    picture = (5, 5, 18) + depth * depth * (12, 8, 30)
    wisps = 0.6 * clouds(x + y, y, 70) + 0.28 * clouds(x, y, 23) + 0.12 * clouds(x, y, 8)
    band = np.maximum(1 - np.abs(y - 185 + 0.38 * x) / 110, 0)
    nebula = np.floor(np.maximum(wisps * band - 0.16, 0) * 14 + (x + y) % 2 * 0.5) / 14
    picture += nebula[..., None] * ((52, 12, 58) + (x / x.max())[..., None] * (-48, 26, 14))

    # Stars stay dim, so that none is taken for a shot.
    chance = hash_unit(x, y)
    stars = (chance > 0.9975) * (30 + 90 * hash_unit(y, x))
    bright = (chance > 0.99985) * 55.0
    stars += bright + sum(np.roll(bright, step, axis) for step in (-1, 1) for axis in (0, 1))
    return np.asarray(picture + stars[..., None] * (0.85, 0.9, 1))


def _add_planet(picture: Array, x: Array, y: Array) -> None:
    """The night side of the world that the ship defends, along the foot of the sky."""
    altitude = np.sqrt((x - 200) ** 2 + (y - 1126) ** 2) - 900
    haze = np.maximum(1 - np.abs(altitude) / 16, 0)[..., None]
    land = clouds(x, 4 * y, 26) + 0.4 * clouds(x, 3 * y, 7) > 0.78
    ground = np.where(land[..., None], (12, 44, 56), (8, 22, 58))
    picture[altitude < 0] = ground[altitude < 0]
    picture += haze * haze * haze * (14, 52, 84)


def _add_panel(picture: Array) -> None:
    top = PANEL_TOP // _DOT
    panel = picture[top:]
    panel[:] = (34, 36, 62) - (np.arange(len(panel)) / len(panel))[:, None, None] * (16, 17, 26)
    panel[:3] = np.array([(128, 140, 188), (70, 76, 118), (14, 14, 30)])[:, None]
    for row in (8, -7):
        for column in (6, -8):
            panel[row : row + 2, column : column + 2] = (92, 100, 144)
    left, right = BAR_LEFT // _DOT, (BAR_LEFT + BAR_LENGTH) // _DOT
    upper, lower = BAR_TOP // _DOT, BAR_BOTTOM // _DOT
    for rim, shade in ((2, (84, 92, 136)), (1, (8, 8, 20)), (0, (40, 18, 34))):
        picture[upper - rim : lower + rim, left - rim : right + rim] = shade
