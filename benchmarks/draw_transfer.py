"""Draw the Gauntlet's transfer levels into levels/gauntlet. The pictures are the frozen test set.

Each family is a function of `n`, from 0 (gentle) to 4, that says where the track is, given each
tile's row `y` and column `x`. Every level opens with the same ramp to one side, which no constant
action follows.
"""

import numpy as np
from experiments import ROOT

from jb_env.games.jumpyball import Level
from jb_env.games.jumpyball.state import THEMES
from jb_env.graphics.noise import hash_unit

ROWS = 240
y, x = np.indices((ROWS, 16))


def zigzag(distance, span):
    return span - np.abs(distance % (2 * span) - span)


def leaps(n):
    """A gap that only a long run-up clears."""
    return ((y < 132) | (y >= 146 + n)) & (np.abs(x - 5.5 - 4 * (y >= 132)) < 4)


def stops(n):
    """Small pads on opposite edges, which the ball must brake for."""
    pitch = 9 - n // 2
    return (y % pitch < 5) & np.where(y // pitch % 2, x > 10 + n % 2, x < 5 - n % 2)


def dead_ends(n):
    """Forks whose wider lane leads nowhere."""
    at, side = y % 80, np.where(y // 80 % 2, 15 - x, x)
    lane, lure = (side > 0) & (side < 6 - n // 2), (side > 8) & (at < 22 + n)
    return (at < 12) | lane | lure


def diagonals(n):
    """A line of single tiles that crosses the track from side to side."""
    return x == 2 + zigzag(y // (9 - n), 11)


def craters(n):
    """A full floor with round holes, some as wide as most of it."""
    pitch, count = 22 - n, y // (22 - n)
    middle = 3 + 9 * hash_unit(count, count * 0 + n)
    return np.hypot((y % pitch - pitch / 2) * 0.62, x - middle) > 5 + 0.3 * n


def ledges(n):
    """A narrow, broken way along the very edge."""
    return (x < 2 - (y // 20 % 5 < n)) & (y % (16 - 2 * n) > 2)


def chequers(n):
    """Squares that touch only at their corners."""
    side = 4 - (n + 1) // 2
    return ((y // (side + n % 2) + x // side) % 2 == 0) & (np.abs(x - 7.5) < 7 - n // 2)


def tightropes(n):
    """Straight lines one tile wide, each a little to the side of the last."""
    return x == 4 + zigzag(y // (60 - 8 * n) * (1 + n // 2), 7)


def rungs(n):
    """Bars of two rows, far apart."""
    return (y % (5 + n) < 2) & (np.abs(x - 7.5) < 6)


def stones(n):
    """Small stones, scattered."""
    return hash_unit(y // 2 + 100 * n, x // 2) < 0.36 - 0.05 * n


def braids(n):
    """Two strands that cross again and again."""
    swing = 6.5 * np.sin(y * np.pi / (34 - 4 * n))
    return np.abs(np.abs(x - 7.5) - np.abs(swing)) < 1.3 - 0.1 * n


def wedges(n):
    """Triangles that taper to a point, with nothing after it."""
    length, side = 30 - 2 * n, np.where(y // (32 - 2 * n) % 2, 15 - x, x)
    return np.abs(side - 5) < 5.5 * (1 - y % (32 - 2 * n) / length)


FAMILIES = (
    leaps, stops, dead_ends, diagonals, craters, ledges,
    chequers, tightropes, rungs, stones, braids, wedges,
)  # fmt: skip


def draw(family, n):
    opening, ending = np.zeros((56, 16), bool), np.zeros((24, 16), bool)
    opening[:14, 2:14] = opening[14:46, 1:7] = opening[46:] = ending[:] = True
    ending[:, 7:9] = False
    tiles = np.vstack([opening, family(n), ending])
    return Level(tiles[:, ::-1] if n % 2 else tiles)


def save(families, folder):
    for family in families:
        for n, theme in enumerate(THEMES):
            draw(family, n).save(ROOT / f"levels/{folder}/{family.__name__}-{n + 1}-{theme}.png")


if __name__ == "__main__":
    save(FAMILIES, "gauntlet")
