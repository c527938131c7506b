"""The loops that write a batch's observations and action masks."""

import numpy as np

from jb_env.core.level_bank import level_of
from jb_env.gamekit.game import Game
from jb_env.kernels.intrinsics import RGB_BLOCK, copy, pack_rgb_block
from jb_env.kernels.jit import (
    Array,
    Kernel,
    Pinned,
    kernel,
    placeholder,
    specialize,
)

observe = draw = mask = placeholder


def compile_loop(loop: Kernel, game: Game) -> Pinned:
    """`loop` over this game's kernels. Only those that it calls are ever compiled."""
    kernels = game.kernels._asdict()
    return Pinned(specialize(loop, {n: kernels[n] for n in loop.__code__.co_names if n in kernels}))


def write_grids(
    indices: Array, states: Array, placements: Array, levels: Array, configs: Array, out: Array
) -> None:
    for env in indices:
        s = states[env]
        observe(s, level_of(s, placements[env], levels), configs[0], out[env])


def write_masks(
    indices: Array, states: Array, placements: Array, levels: Array, configs: Array, out: Array
) -> None:
    for env in indices:
        s = states[env]
        mask(s, level_of(s, placements[env], levels), configs[0], out[env])


def write_pixels(
    indices: Array,
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    art: tuple[Array, ...],
    canvas: Array,
    pixels: Array,
    out: Array,
) -> None:
    """`pixels` is `canvas`, flat. A row of `out` takes one byte a pixel, or three."""
    for env in indices:
        s = states[env]
        draw(s, level_of(s, placements[env], levels), configs[0], art, canvas)
        if out.shape[1] == len(pixels):
            _to_gray(out[env], pixels)
        else:
            _to_rgb(out[env], pixels)


@kernel
def _to_rgb(out: Array, pixels: Array) -> None:
    for block in range(len(pixels) // RGB_BLOCK):
        pack_rgb_block(out, pixels, block * RGB_BLOCK)
    pack_rgb_block(out, pixels, len(pixels) - RGB_BLOCK)


@kernel
def _to_gray(out: Array, pixels: Array) -> None:
    for at in range(len(pixels)):
        pixel = pixels[at]
        out[at] = (77 * (pixel & 255) + 150 * (pixel >> 8 & 255) + 29 * (pixel >> 16 & 255)) >> 8


@kernel
def stack_frames(
    indices: Array,
    states: Array,
    channels: int,
    frames: Array,
    stacks: Array,
    out: Array,
) -> None:
    """Push each new frame on its env's stack, oldest channels first, and copy that to `out`."""
    size = stacks.shape[1]
    depth = channels * size // frames.shape[1]
    for env in indices:
        stack, frame, result = stacks[env], frames[env], out[env]
        copy(result, 0, stack, channels, size - channels)
        for at in range(depth - channels if states[env]["steps"] else 0, depth):
            channel = at % channels
            for pixel in range(size // depth):
                result[np.uint64(pixel * depth + at)] = frame[np.uint64(pixel * channels + channel)]
        copy(stack, 0, result, 0, size)
