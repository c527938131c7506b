"""Each theme's track and the ground beneath it, as squares that tile. Row 0 is the nearest."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jb_env.games.jumpyball.render.strokes import TRACK_TILES
from jb_env.graphics.noise import cells, noise, scatter
from jb_env.graphics.shading import Colour, centres, lay, length, ramp, shades, wave
from jb_env.kernels.types import Array


class Surfaces(NamedTuple):
    track: Callable[[int], Array]
    ground: Callable[[int], Array]
    front: Colour  # of the track's slabs
    side: Colour
    shade: Colour  # that the track casts on the ground


def _grid(size: int) -> tuple[Array, Array, Array]:
    """Each pixel's place across and along, and its distance to its tile's edge, in tiles."""
    across = centres(size, TRACK_TILES)[None]
    return across, across.T, np.minimum(wave(across), wave(across.T))


def _alternate(across: Array, along: Array) -> Array:
    return np.asarray((np.floor(across) + np.floor(along)) % 2)


def _ice(size: int) -> Array:
    across, along, edge = _grid(size)
    frost = noise(1, (size, size), (4, 4), 4)
    _, crack, shard = cells(2, size, 4)
    depth = 0.8 * frost + 0.2 * shard + 0.24 * _alternate(across, along) - 0.1
    picture = shades(depth, [(150, 208, 240), (200, 234, 251), (244, 252, 255)])
    lay(picture, (255, 255, 255), ramp(crack, 0.035, 0) * ramp(frost, 0.65, 0.35) * 0.8)
    lay(picture, (255, 255, 255), ramp(wave(across + along + 0.3), 0.13, 0.09) * 0.25)
    lay(picture, (252, 254, 255), ramp(edge - 0.14 * frost, 0.03, -0.04) * 0.9)
    lay(picture, (112, 172, 220), ramp(edge, 0.02, 0.006))
    return picture


def _water(size: int) -> Array:
    swell = noise(3, (size, size), (6, 3), 3)
    picture = shades(swell, [(6, 52, 122), (14, 88, 164), (30, 132, 196)])
    ripples = noise(4, (size, size), (10, 5), 2)
    lay(picture, (120, 205, 240), ramp(wave(3 * ripples), 0.09, 0) * ramp(swell, 0.3, 0.8) * 0.6)
    return picture


def _mesh(size: int) -> Array:
    across, along, edge = _grid(size)
    wear = noise(5, (size, size), (4, 4), 4)
    picture = shades(0.6 * wear + 0.4 * _alternate(across, along), [(26, 24, 30), (66, 48, 40)])
    wire = np.minimum(wave(4 * (across + along)), wave(4 * (across - along)))
    lay(picture, shades(wear, [(62, 80, 94), (124, 146, 158)]), ramp(wire, 0.17, 0.1))
    lay(picture, (186, 204, 212), ramp(wire, 0.06, 0) * 0.5)
    lay(picture, (14, 14, 20), ramp(edge, 0.14, 0.08) * 0.7)
    lay(picture, shades(wear, [(22, 84, 98), (52, 140, 148)]), ramp(edge, 0.095, 0.08))
    lay(picture, (150, 215, 215), ramp(np.abs(edge - 0.078), 0.012, 0) * 0.6)
    rivet = length(wave(across) - 0.048, wave(along) - 0.048)
    lay(picture, (240, 214, 150), ramp(rivet, 0.028, 0.016))
    lay(picture, (14, 34, 44), ramp(edge, 0.016, 0.005))
    return picture


def _sand(size: int) -> Array:
    drift = noise(6, (size, size), (3, 3), 2)
    ripple = (9 * centres(size)[:, None] + centres(size) + 2.2 * drift) % 1
    light = 0.36 * np.minimum(ripple / 0.75, (1 - ripple) / 0.25) + 0.45 * drift
    grain = scatter(7, size, size)
    return shades(light + 0.16 * grain, [(214, 150, 82), (240, 194, 120), (255, 228, 164)])


def _planks(size: int) -> Array:
    across, along, _ = _grid(size)
    plank = np.floor(4 * along).astype(np.int64), np.floor(across).astype(np.int64)
    tone = scatter(8, 4 * TRACK_TILES, TRACK_TILES)[plank]
    grain = wave(3 * noise(9, (size, size), (16, 3), 2) + 5 * tone)
    fibres = noise(10, (size, size), (96, 6))
    light = 0.32 * tone + 0.4 * grain + 0.2 * fibres + 0.2 * _alternate(across, along) + 0.05
    picture = shades(light, [(186, 122, 62), (228, 174, 106), (252, 218, 156)])
    lay(picture, (128, 78, 38), ramp(wave(4 * along), 0.07, 0.01) * 0.8)
    lay(picture, (92, 54, 28), ramp(np.minimum(wave(across), wave(along)), 0.02, 0.006))
    nail = length(wave(across) - 0.07, (wave(4 * along) - 0.5) / 4)
    lay(picture, (84, 66, 60), ramp(nail, 0.024, 0.012))
    return picture


def _meadow(size: int) -> Array:
    light = 0.6 * noise(11, (size, size), (4, 4), 3) + 0.4 * noise(12, (size, size), (28, 80), 2)
    picture = shades(ramp(light, 0.15, 0.85), [(24, 88, 38), (50, 128, 48), (98, 168, 60)])
    middle, _, kind = cells(13, size, 16)
    lay(picture, (255, 255, 240), ramp(middle, 0.16, 0.1) * (kind > 0.88))
    lay(picture, (255, 214, 60), ramp(middle, 0.13, 0.08) * (kind < 0.1))
    return picture


def _cobbles(size: int) -> Array:
    across, along, edge = _grid(size)
    _, joint, stone = cells(14, size, 8, 0.7)
    moss = noise(15, (size, size), (5, 5), 4)
    speckle = noise(16, (size, size), (48, 48), 2)
    light = 0.35 * stone + 0.3 * ramp(joint, 0, 0.5) + 0.2 * speckle
    light += 0.15 * _alternate(across, along)
    picture = shades(light, [(116, 126, 128), (170, 178, 172), (220, 222, 204)])
    lay(picture, (74, 92, 80), ramp(joint, 0.11, 0.02) * 0.85)
    green = shades(speckle, [(70, 126, 58), (150, 196, 84)])
    lay(picture, green, ramp(moss - 0.25 * joint - 0.5 * edge + 0.2 * speckle, 0.5, 0.6) * 0.9)
    lay(picture, (40, 62, 50), ramp(edge, 0.024, 0.008))
    return picture


def _undergrowth(size: int) -> Array:
    middle, _, bush = cells(17, size, 8)
    leaf, _, tone = cells(18, size, 32)
    light = 0.5 * ramp(middle, 0.8, 0) + 0.15 * bush + 0.35 * ramp(leaf, 0.8, 0.2) * tone
    picture = shades(light, [(4, 14, 22), (10, 40, 42), (28, 84, 62)])
    middle, _, kind = cells(19, size, 8)
    glow = 0.3 * ramp(middle, 0.22, 0) + 0.7 * ramp(middle, 0.06, 0.02)
    lay(picture, (220, 255, 130), glow * (kind > 0.72))
    return picture


def _glass(size: int) -> Array:
    across, along, edge = _grid(size)
    light = 0.4 * _alternate(across, along) + 0.35 * (along % 1) + 0.25 * ramp(edge, 0.4, 0)
    picture = shades(light, [(30, 22, 96), (62, 40, 150), (112, 66, 200)])
    lay(picture, (200, 180, 255), ramp(wave(across + along + 0.3), 0.14, 0.1) * 0.1)
    inlay = np.abs(edge - 0.09)
    lay(picture, (90, 220, 255), 0.25 * ramp(inlay, 0.07, 0) + 0.7 * ramp(inlay, 0.018, 0.006))
    star = np.sqrt(wave(across + 0.5)) + np.sqrt(wave(along + 0.5))
    lay(picture, (255, 216, 120), ramp(star, 0.52, 0.47))
    lay(picture, (18, 12, 60), ramp(edge, 0.022, 0.008))
    return picture


def _clouds(size: int) -> Array:
    billows = noise(20, (size, size), (4, 3), 5)
    lit = billows - np.roll(billows, -size // 32, 0)
    light = 0.55 + 1.2 * (billows - 0.5) + 2 * lit
    return shades(light, [(190, 150, 216), (244, 188, 212), (255, 226, 220), (255, 248, 238)])


def checkpoint(size: int) -> Array:
    """A red tile with a target, the same in every theme."""
    across, along, edge = _grid(size)
    radius = length(wave(across + 0.5), wave(along + 0.5))
    picture = shades(radius * 1.5, [(255, 84, 60), (214, 20, 44)])
    lay(picture, (255, 255, 255), ramp(np.abs(radius - 0.29), 0.055, 0.04))
    lay(picture, (255, 255, 255), ramp(radius, 0.125, 0.11))
    lay(picture, (255, 214, 80), ramp(edge, 0.06, 0.045))
    return picture


def chequer(size: int) -> Array:
    across, along, _ = _grid(size)
    return shades(_alternate(2 * across, along), [(22, 22, 28), (250, 250, 250)])


SURFACES = {
    "ice": Surfaces(_ice, _water, (122, 190, 232), (84, 154, 212), (2, 22, 70)),
    "desert": Surfaces(_mesh, _sand, (24, 74, 88), (16, 48, 60), (140, 76, 44)),
    "grass": Surfaces(_planks, _meadow, (146, 92, 46), (108, 66, 34), (4, 36, 24)),
    "forest": Surfaces(_cobbles, _undergrowth, (82, 98, 94), (56, 72, 72), (0, 4, 10)),
    "sky": Surfaces(_glass, _clouds, (226, 160, 70), (170, 106, 56), (140, 100, 190)),
}
