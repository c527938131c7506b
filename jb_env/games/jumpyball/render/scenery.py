"""Each theme's view above the horizon, painted in the coordinates of the original's screen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jb_env.games.jumpyball.render.perspective import HORIZON, SCREEN_WIDTH
from jb_env.graphics.noise import noise, scatter
from jb_env.graphics.shading import Colour, centres, lay, length, ramp, shades
from jb_env.kernels.types import Array

_WHITE = (255, 255, 255)
_BALLOON = [(250, 84, 96), (255, 236, 200)]


class View:
    """A picture of the sky. `up` is the height above the horizon."""

    def __init__(self, height: int, width: int, sky: Sequence[Colour]) -> None:
        self.x = centres(width, SCREEN_WIDTH)[None]
        self.up = HORIZON - centres(height, HORIZON)[:, None]
        self.pixel = max(SCREEN_WIDTH / width, HORIZON / height)
        self.picture = shades(self.up / HORIZON, sky).repeat(width, 2)

    def part(self, left: float, right: float, bottom: float, top: float) -> "View":
        """A view that paints on just this part of the picture, which saves time."""
        columns = slice(*np.searchsorted(self.x[0], (left - self.pixel, right + self.pixel)))
        rows = slice(*np.searchsorted(-self.up[:, 0], (-top - self.pixel, self.pixel - bottom)))
        part = object.__new__(View)
        part.x, part.up, part.pixel = self.x[:, columns], self.up[rows], self.pixel
        part.picture = self.picture[:, rows, columns]
        return part

    def inside(self, depth: Array) -> Array:
        """How much of each pixel a shape covers, given how deep in the shape its middle lies."""
        return np.asarray(np.clip(depth / self.pixel + 0.5, 0, 1))

    def shape(self, depth: Array, paint: Colour | Array, opacity: float | Array = 1) -> None:
        lay(self.picture, paint, self.inside(depth) * opacity)

    def upward(self, bottom: float, top: float, colours: Sequence[Colour]) -> Array:
        return shades((self.up - bottom) / (top - bottom), colours)

    def skyline(self, seed: int, bumps: int, octaves: int = 1) -> Array:
        return noise(seed, (1, self.x.size), (1, bumps), octaves)

    def ridge(self, heights: Array, colours: Sequence[Colour]) -> None:
        top = float(heights.max())
        land = self.part(0, SCREEN_WIDTH, 0, top)
        land.shape(heights - land.up, land.upward(0, top, colours))

    def disc(self, x: float, up: float, radius: float, colours: Sequence[Colour]) -> None:
        near = self.part(x - radius, x + radius, up - radius, up + radius)
        paint = near.upward(up - radius, up + radius, colours)
        near.shape(radius - length(near.x - x, near.up - up), paint)

    def glow(self, x: float, up: float, radius: float, paint: Colour, opacity: float) -> None:
        near = self.part(x - radius, x + radius, up - radius, up + radius)
        closeness = np.maximum(1 - length(near.x - x, near.up - up) / radius, 0)
        lay(near.picture, paint, closeness * closeness * opacity)

    def stars(self, seed: int, count: int, lowest: float) -> None:
        for across, high, size in scatter(seed, count, 3).tolist():
            x, up = across * SCREEN_WIDTH, lowest + high * (HORIZON - lowest)
            self.glow(x, up, 1.2 + 1.3 * size * size, _WHITE, 0.4 + 0.6 * high)

    def cloud(self, x: float, up: float, size: float, colours: Sequence[Colour]) -> None:
        """A heap of puffs on a flat base."""
        near = self.part(x - 2.2 * size, x + 2.2 * size, up, up + 1.5 * size)
        puffs = ((-1.5, 0.2, 0.42), (-0.85, 0.4, 0.58), (0, 0.62, 0.8), (0.85, 0.35, 0.6))
        depths = [
            radius * size - length(near.x - x - across * size, near.up - up - high * size)
            for across, high, radius in (*puffs, (1.5, 0.15, 0.38))
        ]
        depth = np.minimum(np.maximum.reduce(depths), near.up - up)
        near.shape(depth, near.upward(up, up + size, colours))

    def peak(
        self, x: float, top: float, slope: float, rough: float, lit: Colour, shaded: Colour
    ) -> None:
        """A mountain or a pyramid, lit from the left."""
        reach = top / slope + 2 * rough
        near = self.part(x - reach, x + reach, 0, top + rough)
        seed = int(abs(x) + top)
        crags = self.skyline(seed, 20, 3)[:, np.searchsorted(self.x[0], near.x[0])] - 0.5
        spine = noise(seed, (self.up.size, 1), (14, 1), 3)[self.up.size - near.up.size :] - 0.5
        below = top - near.up
        faces = shades(
            near.inside(near.x - x - below * (0.25 + rough * spine * 0.16)), [lit, shaded]
        )
        near.shape((below - np.abs(near.x - x) * slope + rough * crags) * 0.7, faces)

    def pine(self, x: float, top: float, paint: Colour) -> None:
        near = self.part(x - top * 0.3, x + top * 0.3, 0, top)
        below = (top - near.up) / top
        boughs = np.where(below < 0.9, below * (0.15 + 0.12 * (below * 6.7 % 1)), 0.025)
        near.shape(np.minimum(boughs * top - np.abs(near.x - x), below * top), paint)

    def haze(self, paint: Colour, top: float, opacity: float) -> None:
        low = self.part(0, SCREEN_WIDTH, 0, top)
        lay(low.picture, paint, ramp(low.up, top, -top / 2) * opacity)


class Scenery(NamedTuple):
    sky: Sequence[Colour]  # from the horizon up
    paint: Callable[[View], None]
    ground: Sequence[Colour]  # from the horizon down


def _glaciers(view: View) -> None:
    view.glow(52, 92, 85, (255, 250, 226), 0.9)
    view.disc(52, 92, 10, [(255, 253, 240)])
    for x, up, size in ((186, 94, 11), (122, 110, 6), (14, 62, 8)):
        view.cloud(x, up, size, [(206, 226, 246), _WHITE])
    for x, top in ((8, 42), (76, 46), (122, 34), (160, 50), (232, 48)):
        view.peak(x, top, 0.9, 6, (226, 238, 252), (170, 198, 234))
    view.haze((214, 234, 250), 40, 0.9)
    for x, top in ((198, 66), (36, 54), (232, 36), (166, 28), (72, 24), (-2, 30)):
        view.peak(x, top, 1.1, 9, (250, 253, 255), (116, 158, 214))
    view.haze((186, 220, 246), 18, 0.8)
    for x, top in ((22, 9), (98, 6), (146, 7), (214, 11)):
        view.peak(x, top, 0.8, 3, _WHITE, (132, 188, 232))


def _pyramids(view: View) -> None:
    view.glow(84, 44, 120, (255, 226, 150), 0.9)
    view.disc(84, 44, 25, [(255, 214, 120), (255, 252, 226)])
    streaks = noise(31, view.picture.shape[1:], (18, 3), 3)
    lay(view.picture, (255, 196, 150), ramp(streaks, 0.55, 0.8) * ramp(view.up, 125, 60) * 0.6)
    mesas = 7 + 20 * ramp(view.skyline(38, 9, 2), 0.5, 0.6) + 4 * view.skyline(33, 40, 2)
    view.ridge(mesas, [(240, 160, 108), (206, 112, 92)])
    for x, top in ((216, 38), (174, 54), (134, 22)):
        view.peak(x, top, 1.05, 0, (252, 196, 112), (160, 84, 66))
    view.ridge(3 + 13 * view.skyline(34, 5), [(226, 146, 84), (244, 182, 106)])
    view.ridge(9 * view.skyline(35, 4), [(246, 196, 128), (255, 212, 138)])
    for x, top in ((24, 30), (50, 15)):
        _cactus(view.part(x - top, x + top, 0, top + 4), x, top)


def _cactus(view: View, x: float, top: float) -> None:
    across, up = (view.x - x) / top, view.up / top
    limbs = [length(across, np.maximum(up - 0.92, 0)) - 0.025]
    for side, elbow in ((-1, 0.34), (1, 0.48)):
        bend = np.abs(length(across, np.minimum(up - elbow - 0.2, 0)) - 0.24)
        tip = np.maximum(up - elbow - 0.28, 0)
        limbs.append(np.where(across * side > 0, length(bend, tip), 1))
    view.shape((0.06 - np.minimum.reduce(limbs)) * top, (62, 84, 58))


def _hills(view: View) -> None:
    view.glow(200, 104, 70, (255, 252, 214), 0.8)
    for x, up, size in ((52, 84, 17), (188, 68, 13), (128, 108, 8), (118, 50, 7), (4, 48, 8)):
        view.cloud(x, up, size, [(196, 220, 246), (248, 251, 255), _WHITE])
    view.ridge(16 + 36 * view.skyline(41, 5, 3), [(170, 208, 222), (116, 166, 208)])
    view.ridge(8 + 28 * view.skyline(47, 4), [(104, 170, 112), (134, 198, 108)])
    view.ridge(2 + 18 * view.skyline(43, 3), [(80, 150, 76), (122, 190, 72)])
    for x, crown in ((16, 12), (38, 8), (74, 4.5), (164, 4), (196, 7), (222, 13)):
        _tree(view, x, crown)


def _tree(view: View, x: float, size: float) -> None:
    trunk = view.part(x - size, x + size, 0, 1.5 * size)
    trunk.shape(0.14 * size - np.abs(trunk.x - x), (88, 60, 40))
    for across, up, radius in ((0, 2, 0.8), (-0.55, 1.4, 0.62), (0.55, 1.45, 0.66)):
        view.disc(x + across * size, up * size, radius * size, [(24, 92, 50), (84, 164, 62)])


def _pines(view: View) -> None:
    view.stars(51, 60, 55)
    view.glow(150, 92, 80, (170, 226, 214), 0.6)
    view.disc(150, 92, 16, [(214, 232, 214), (252, 253, 232)])
    for x, up, radius in ((144, 96, 3.6), (155, 86, 2.8), (156, 99, 1.8)):
        view.disc(x, up, radius, [(208, 224, 208)])
    view.ridge(24 + 34 * view.skyline(52, 5, 4), [(84, 152, 146), (38, 92, 112)])
    for seed, count, height, paint in ((53, 34, 26, (40, 100, 106)), (54, 18, 36, (20, 66, 76))):
        for index, (shift, size) in enumerate(scatter(seed, count, 2).tolist()):
            x = (index + shift) * SCREEN_WIDTH / count
            view.pine(x, height * (0.45 + 0.4 * size + abs(x - 120) / 170), paint)
        view.haze((70, 138, 130), 22, 0.7)
    for x, top in ((42, 70), (204, 64), (12, 108), (232, 98)):
        view.pine(x, top, (8, 32, 42))
    for across, high in scatter(55, 14, 2).tolist():
        view.glow(across * SCREEN_WIDTH, 4 + 34 * high, 2.6, (236, 255, 150), 1)


def _heavens(view: View) -> None:
    view.stars(61, 50, 75)
    view.glow(120, 8, 120, (255, 236, 190), 0.9)
    view.disc(120, 14, 20, [(255, 240, 200), (255, 254, 240)])
    planet = view.part(146, 226, 68, 112)
    across, up = planet.x - 186, planet.up - 90 - 0.25 * (planet.x - 186)
    ring = (4.5 - np.abs(length(across, 4 * up) - 31)) / 2.5
    planet.shape(ring, (255, 222, 200), 0.8)
    view.disc(186, 90, 17, [(150, 84, 180), (240, 140, 170), (255, 206, 176)])
    planet.shape(np.minimum(ring, -up), (255, 222, 200), 0.8 * (np.abs(across) < 19))
    for x, up_to, size in ((46, 72, 11), (74, 46, 5)):
        _balloon(view.part(x - size, x + size, up_to - 2 * size, up_to + size), x, up_to, size)
    for seed, size, colours in (
        (62, 15, [(236, 156, 186), (255, 200, 190)]),
        (63, 10, [(250, 200, 206), (255, 236, 222)]),
    ):
        for index, (shift, bulk) in enumerate(scatter(seed, 9, 2).tolist()):
            x = (index + 0.6 * shift - 0.3) * 30
            view.cloud(x, -1, size * (0.3 + 0.5 * bulk + abs(x - 120) / 110), colours)
    view.haze((255, 220, 212), 8, 1)


def _balloon(view: View, x: float, up: float, size: float) -> None:
    across, high = (view.x - x) / size, (view.up - up) / size
    girth = np.where(high > -0.55, np.sqrt(np.maximum(1 - high * high, 0.01)), 1.24 + 0.74 * high)
    stripes = shades(np.floor(2.5 * across / np.maximum(girth, 0.1) + 0.5) % 2, _BALLOON)
    depth = np.where(high > -0.55, 1 - length(across, high), girth - np.abs(across))
    view.shape(np.minimum(depth, high + 1.35) * size, stripes * (0.9 - 0.1 * (high - across)))
    view.shape((0.17 - np.maximum(np.abs(across), np.abs(high + 1.68))) * size, (84, 44, 70))


SCENERY = {
    "ice": Scenery(
        [(222, 240, 252), (164, 208, 246), (112, 172, 236)],
        _glaciers,
        [(56, 136, 200), (24, 102, 176), (16, 90, 166), (12, 80, 156), (10, 72, 146)],
    ),
    "desert": Scenery(
        [(255, 206, 128), (246, 142, 92), (184, 86, 108), (84, 58, 116)],
        _pyramids,
        [(248, 200, 132), (240, 192, 120), (234, 182, 110)],
    ),
    "grass": Scenery(
        [(206, 234, 250), (108, 178, 242), (40, 112, 216)],
        _hills,
        [(72, 142, 72), (44, 116, 48), (38, 106, 44), (32, 98, 40), (28, 92, 38)],
    ),
    "forest": Scenery(
        [(104, 176, 156), (30, 86, 112), (10, 22, 58)],
        _pines,
        [(30, 80, 82), (12, 44, 48), (10, 36, 40), (8, 30, 34), (8, 28, 32)],
    ),
    "sky": Scenery(
        [(255, 200, 170), (226, 126, 176), (112, 72, 176), (38, 34, 112)],
        _heavens,
        [(255, 222, 212), (250, 208, 214), (242, 200, 218)],
    ),
}
