"""Procedural painting in NumPy. A picture is 3 x height x width floats.

There is only arithmetic and square roots here, which round alike on every platform.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from jb_env.kernels.types import Array

Colour: TypeAlias = tuple[int, int, int]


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
