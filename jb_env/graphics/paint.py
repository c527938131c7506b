"""Drawing kernels. They clip, and use whole numbers only, so frames match on every machine.

A canvas or a sprite is a 2-D uint32 array of 0xAABBGGRR. A canvas's alpha means nothing.
"""

import numpy as np

from jb_env.kernels.intrinsics import copy
from jb_env.kernels.jit import inline_kernel, kernel, subroutine
from jb_env.kernels.types import Array


def colour(red: int, green: int, blue: int, alpha: int = 255) -> int:
    return red | green << 8 | blue << 16 | alpha << 24


@inline_kernel
def blend(under: int, over: int, alpha: int) -> int:
    """`over` laid on `under` with an opacity from 0 to 255."""
    below, above = np.int64(under), np.int64(over)
    weight = np.int64(alpha) + (np.int64(alpha) >> 7)
    red_blue = ((above & 0xFF00FF) * weight + (below & 0xFF00FF) * (256 - weight)) >> 8
    green = ((above & 0xFF00) * weight + (below & 0xFF00) * (256 - weight)) >> 8
    return int((red_blue & 0xFF00FF) | (green & 0xFF00))


@inline_kernel
def cover(canvas: Array, picture: Array) -> None:
    """Replace the canvas with a picture of the same size."""
    copy(canvas, 0, picture, 0, canvas.size)


@kernel
def fill(canvas: Array, left: int, top: int, right: int, bottom: int, paint: int) -> None:
    """Paint a rectangle, without its right and bottom edges, at the paint's own opacity."""
    alpha = int(np.int64(paint)) >> 24
    first, last = max(left, 0), min(right, canvas.shape[1])
    for y in range(max(top, 0), min(bottom, canvas.shape[0])):
        line = canvas[y]
        for x in range(first, last):
            at = np.uint64(x)  # An unsigned index needs no test for wrapping round.
            line[at] = paint if alpha == 255 else blend(line[at], paint, alpha)


@subroutine
def box(canvas: Array, left: int, top: int, right: int, bottom: int, paint: int) -> None:
    """`fill`, for a kernel that calls it often: each set of constants would compile it again."""
    fill(canvas, left, top, right, bottom, paint)


@kernel
def blit(canvas: Array, sprite: Array, left: int, top: int) -> None:
    """Lay a sprite on the canvas, with its top left corner at (left, top)."""
    first, last = max(-left, 0), min(sprite.shape[1], canvas.shape[1] - left)
    for y in range(max(-top, 0), min(sprite.shape[0], canvas.shape[0] - top)):
        line, source = canvas[top + y], sprite[y]
        for x in range(first, last):
            pixel, at = source[np.uint64(x)], np.uint64(left + x)
            line[at] = blend(line[at], pixel, pixel >> 24)
