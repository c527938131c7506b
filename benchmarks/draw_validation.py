"""Draw the Gauntlet's validation levels into levels/gauntlet_validation. They are frozen.

They stand in for the transfer levels while a method is tuned, so they share no family with them.
The families are written as in draw_transfer.py.
"""

import numpy as np
from draw_transfer import save, x, y, zigzag

from jb_env.graphics.noise import hash_unit


def arches(n):
    """Half circles that bulge to one side and then to the other."""
    length = 44 - 4 * n
    bulge = 4 * np.sqrt(1 - (y % length * 2 / length - 1) ** 2) * np.where(y // length % 2, 1, -1)
    return np.abs(x - 7.5 - bulge) < 2 - 0.2 * n


def chevrons(n):
    """Arrowheads that point forward, with gaps between them."""
    return ((y + np.abs(x - 7.5) // 1) % (8 + n) < 3) & (np.abs(x - 7.5) < 6)


def combs(n):
    """A thin spine that changes sides, with short teeth."""
    side = np.where(y // (48 - 5 * n) % 2, 15 - x, x)
    return (side == 3) | ((y % 6 < 2) & (side > 3) & (side < 9 - n // 2))


def diamonds(n):
    """Diamonds that do not touch, each to the side of the last."""
    pitch = 12 + n // 2
    middle = 3 + zigzag(y // pitch * (3 + n // 2), 9)
    return np.abs(y % pitch - 5) * 0.6 + np.abs(x - middle) < 3.2 - 0.25 * n


def gates(n):
    """A floor that long holes interrupt, with one thin way across each."""
    count = y // 40
    way = (1 + 14 * hash_unit(count + 7 * n, count * 0 + 3)).astype(int)
    return (y % 40 < 16 - n) | (np.abs(x - way) <= (n < 2))


def kerbs(n):
    """The outer columns of one side or the other, joined by landings of the full width."""
    side = np.where(y // 48 % 2, 15 - x, x)
    return (side < 3 - (n + 1) // 2) | (y % 48 < 24 - 2 * n)


def pillars(n):
    """Small squares in a wide, regular pattern."""
    pitch = 6 + n
    return (y % pitch < 3 - n // 3) & ((x + 3 * (y // pitch)) % 7 < 2)


def slashes(n):
    """Short, slanted strokes, all of which lean the same way."""
    pitch = 15 - n
    return (np.abs(x - 4 - y % pitch * 0.6) < 1.5 - 0.15 * n) & (y % pitch < pitch - 3)


FAMILIES = (arches, chevrons, combs, diamonds, gates, kerbs, pillars, slashes)

if __name__ == "__main__":
    save(FAMILIES, "gauntlet_validation")
