"""Preparing art in NumPy, once per frame size, for the drawing kernels to use."""

from collections.abc import Mapping

import numpy as np

from jb_env.kernels.types import Array


def pack(picture: Array) -> Array:
    """An (..., 3) or (..., 4) array of channels from 0 to 255, as canvas pixels."""
    channels = np.full((*picture.shape[:-1], 4), 255, np.uint8)
    channels[..., : picture.shape[-1]] = np.clip(np.rint(picture), 0, 255)
    return channels.view("<u4")[..., 0]


def unpack(pixels: Array) -> Array:
    """Canvas pixels as an (..., 4) uint8 array of red, green, blue and alpha."""
    return np.ascontiguousarray(pixels)[..., None].view(np.uint8)


def to_rgb(canvas: Array) -> Array:
    return unpack(canvas)[..., :3].copy()


def sprite(drawing: str, palette: Mapping[str, int]) -> Array:
    """Pixel art, written as a word per row and a character per pixel. "." is see-through."""
    colours = {".": 0, **palette}
    return np.array([[colours[mark] for mark in row] for row in drawing.split()], np.uint32)


def resize(pixels: Array, height: int, width: int) -> Array:
    """Pixels at another size (1 x 1 at least), each the mean of the area that it covers."""
    channels = unpack(pixels).astype(np.int64)
    channels[..., :3] *= channels[..., 3:]
    total = _sum_rows(_sum_rows(channels, max(height, 1)).swapaxes(0, 1), max(width, 1))
    total = total.swapaxes(0, 1)
    alpha = total[..., 3:]
    return pack(np.concatenate([total[..., :3] / np.maximum(alpha, 1), alpha / pixels.size], -1))


def _sum_rows(values: Array, count: int) -> Array:
    """Sums over `count` equal bands of rows, exact because each row is cut in `count` shares."""
    row, share = np.divmod(np.arange(count + 1) * len(values), count)
    padded = np.concatenate([values, np.zeros_like(values[:1])])
    before = np.cumsum(padded, axis=0) - padded
    sums: Array = np.diff(before[row] * count + padded[row] * share[:, None, None], axis=0)
    return sums
