"""Procedural painting in NumPy.

A picture is 3 x height x width floats. There is only arithmetic and square roots here, which
round alike on every platform.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from jb_env.core.jit import Array

Colour: TypeAlias = tuple[int, int, int]


def scatter(seed: int, *shape: int) -> Array:
    """Fixed numbers that look random, from 0 to 1."""
    mixed = np.arange(1, np.prod(shape) + 1, dtype=np.uint64) + np.uint64(seed << 32)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(29)
    return (mixed >> np.uint64(40)).astype(np.float32).reshape(shape) / np.float32(2**24)


def centres(count: int, span: float = 1) -> Array:
    """The middles of `count` equal pixels that reach from 0 to `span`."""
    return ((np.arange(count) + 0.5) * (span / count)).astype(np.float32)


def ramp(values: Array, zero: float, one: float) -> Array:
    """0 where the values are `zero`, rising smoothly to 1 where they are `one`."""
    share = np.clip((values - zero) * (1 / (one - zero)), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def wave(values: Array) -> Array:
    """The distance to the nearest whole number."""
    return np.asarray(np.abs(values - np.rint(values)))


def length(across: Array, down: Array) -> Array:
    return np.asarray(np.sqrt(across * across + down * down))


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


def shades(values: Array, colours: Sequence[Colour]) -> Array:
    """A picture that runs through `colours` as the values go from 0 to 1."""
    stops = np.array(colours, np.float32).T
    place = np.clip(values, 0, 1).astype(np.float32) * (len(colours) - 1)
    picture = np.zeros((3, *values.shape), np.float32) + stops[:, 0, None, None]
    for index, change in enumerate(np.diff(stops).T):
        picture += change[:, None, None] * np.clip(place - index, 0, 1)
    return picture


def lay(picture: Array, paint: Colour | Array, cover: Array) -> None:
    """Lay a colour or another picture on `picture`, as opaque as `cover` (0 to 1) says."""
    over = np.array(paint, np.float32)[:, None, None] if isinstance(paint, tuple) else paint
    picture += (over - picture) * cover
