"""Noise for procedural art: fixed numbers that look random, the same on every platform.

There are three hashes, as each is frozen in the pixel observations of a released id.
"""

import numpy as np

from jb_env.graphics.shading import centres, ramp
from jb_env.kernels.types import Array


def scatter(seed: int, *shape: int) -> Array:
    """An array of numbers from 0 to 1."""
    mixed = np.arange(1, np.prod(shape) + 1, dtype=np.uint64) + np.uint64(seed << 32)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(40)).astype(np.float32).reshape(shape) / np.float32(2**24)


def hash_unit(x: Array, y: Array) -> Array:
    """A number from 0 to 1 for each place."""
    bits = (x.astype(np.int64) * 73_856_093 ^ y.astype(np.int64) * 19_349_663) & 0xFFFFFFF
    for _ in range(2):
        bits = ((bits ^ bits >> 13) * 1_274_126_177 + 12_345) & 0xFFFFFFF
    return np.asarray((bits >> 12) / 65_536)


def hash_below(x: Array, y: Array, count: int) -> Array:
    """A whole number from 0 to `count` - 1 for each place."""
    return np.asarray((x * 7919 + y * 104729 + 13) ** 2 % 1009 % count)


def clouds(x: Array, y: Array, cell: int) -> Array:
    """Smooth noise from 0 to 1 at any places, with features about `cell` pixels across."""
    (column, across), (row, down) = np.divmod(x, cell), np.divmod(y, cell)
    corners = hash_unit(*np.indices((row.max() + 2, column.max() + 2)) + cell)
    right, low = ramp(across / cell, 0, 1), ramp(down / cell, 0, 1)
    upper = corners[row, column] * (1 - right) + corners[row, column + 1] * right
    lower = corners[row + 1, column] * (1 - right) + corners[row + 1, column + 1] * right
    return np.asarray(upper * (1 - low) + lower * low)


def noise(seed: int, shape: tuple[int, int], knots: tuple[int, int], octaves: int = 1) -> Array:
    """Smooth noise around 0.5 that tiles, with `knots` bumps down and across."""
    total = np.zeros(shape, np.float32)
    for octave in range(octaves):
        layer = scatter(seed * 16 + octave, knots[0] << octave, knots[1] << octave)
        total += _spread(_spread(layer.T / 2**octave, shape[1]).T, shape[0])
    return total / np.float32(2 - 2 / 2**octaves)


def _spread(knots: Array, count: int) -> Array:
    places = centres(count, len(knots))
    before = places.astype(np.int64)
    share = ramp(places - np.floor(places), 0, 1)[:, None]
    knots = np.ascontiguousarray(knots)
    return np.asarray(knots[before] + (np.roll(knots, -1, 0) - knots)[before] * share)


def cells(seed: int, size: int, count: int, jitter: float = 0.9) -> tuple[Array, Array, Array]:
    """A tiling square of `count` x `count` uneven cells; `count` divides `size`.

    For each pixel: how far its cell's middle is, how far the cell's border, and the cell's own
    number from 0 to 1.
    """
    within = centres(size // count)
    seeds = scatter(seed, 3, count, 1, count, 1)
    nearest = second = np.full((count, len(within)) * 2, 9, np.float32)
    number = nearest
    for down in (-1, 0, 1):
        for across in (-1, 0, 1):
            y, x, own = np.roll(seeds, (-down, -across), (1, 3))
            dy = down + 0.5 + (y - 0.5) * jitter - within[:, None, None]
            dx = across + 0.5 + (x - 0.5) * jitter - within
            squared = dy * dy + dx * dx
            number = np.where(squared < nearest, own, number)
            second = np.minimum(second, np.maximum(nearest, squared))
            nearest = np.minimum(nearest, squared)
    middle = np.sqrt(nearest).reshape(size, size)
    return middle, np.sqrt(second).reshape(size, size) - middle, number.reshape(size, size)
