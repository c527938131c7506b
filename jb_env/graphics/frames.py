"""Kernels that turn canvases into pixel observations: RGB or grey, and stacks of them."""

import numpy as np

from jb_env.kernels.intrinsics import BLOCK, copy, interleave_four, pack_rgb_block
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array


@kernel
def write_rgb(out: Array, pixels: Array) -> None:
    for block in range(len(pixels) // BLOCK):
        pack_rgb_block(out, pixels, block * BLOCK)
    pack_rgb_block(out, pixels, len(pixels) - BLOCK)


@kernel
def write_gray(out: Array, pixels: Array) -> None:
    for at in range(len(pixels)):
        red, green, blue = (
            np.uint8(pixels[at] & 255),
            np.uint8(pixels[at] >> 8 & 255),
            np.uint8(pixels[at] >> 16 & 255),
        )
        out[at] = np.uint16(77 * np.int64(red) + 150 * np.int64(green) + 29 * np.int64(blue)) >> 8


@subroutine
def write_frame(out: Array, pixels: Array) -> None:
    """Grey if `out` has a byte a pixel, and RGB if it has three."""
    if len(out) == len(pixels):
        write_gray(out, pixels)
    else:
        write_rgb(out, pixels)


@kernel
def stack(out: Array, ring: Array, oldest: int, area: int) -> None:
    """Lay a ring of frames along the channels, oldest first."""
    depth, size = ring.shape
    if depth == 4 and size == area:
        a, b, c, d = (
            ring[oldest],
            ring[(oldest + 1) % 4],
            ring[(oldest + 2) % 4],
            ring[(oldest + 3) % 4],
        )
        for at in range(area):
            to = np.uint64(4 * at)
            out[to], out[to + np.uint64(1)], out[to + np.uint64(2)], out[to + np.uint64(3)] = (
                a[at],
                b[at],
                c[at],
                d[at],
            )
        return
    if depth == 4:
        for block in range(area // BLOCK):
            interleave_four(out, ring, oldest, block * BLOCK)
        interleave_four(out, ring, oldest, area - BLOCK)
        return
    for age in range(depth):
        frame = ring[(oldest + age) % depth]
        if size == area:
            for at in range(area):
                out[np.uint64(at * depth + age)] = frame[at]
        else:
            for at in range(area):
                copy(out, 3 * (at * depth + age), frame, 3 * at, 3)
