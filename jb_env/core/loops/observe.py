"""The loops that write a batch's observations and action masks."""

from jb_env.core.level_bank import level_of
from jb_env.gamekit.game import Game
from jb_env.gamekit.guards import kernels_of
from jb_env.graphics.frames import stack, write_frame
from jb_env.kernels.jit import FixedSignatureKernel, placeholder, specialize
from jb_env.kernels.types import Array, Kernel

observe = check_grid = draw = mask = placeholder


def compile_loop(loop: Kernel, game: Game) -> FixedSignatureKernel:
    """`loop` over this game's kernels. Only those that it calls are ever compiled."""
    return FixedSignatureKernel(specialize(loop, kernels_of(game, *loop.__code__.co_names)))


def write_grids(
    indices: Array, states: Array, placements: Array, levels: Array, configs: Array, out: Array
) -> None:
    for at, env in enumerate(indices):
        s = states[env]
        observe(s, level_of(s, placements[env], levels), configs[0], out[env])
        if at:  # One env behind, as a processor is slow to read in blocks what it just wrote.
            check_grid(out[indices[at - 1]])
    if len(indices):
        check_grid(out[indices[-1]])


def write_grid_stacks(
    indices: Array,
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    grids: Array,
    out: Array,
) -> None:
    """Move each env's `grids` up by one, observe into the last, and copy them all out."""
    _, depth, size = grids.shape
    for env in indices:
        s, row = states[env], out[env]
        newest = row[(depth - 1) * size :]
        observe(s, level_of(s, placements[env], levels), configs[0], newest)
        for age in range(depth):
            is_newest = age == depth - 1 or not s["steps"]  # A first grid fills the stack.
            source, kept = newest if is_newest else grids[env, age + 1], grids[env, age]
            shown = row[age * size :]
            for entry in range(size):
                kept[entry] = source[entry]
            for entry in range(size):
                shown[entry] = kept[entry]
        check_grid(newest)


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
    """`pixels` is `canvas`, flat."""
    for env in indices:
        s = states[env]
        draw(s, level_of(s, placements[env], levels), configs[0], art, canvas)
        write_frame(out[env], pixels)


def write_stacks(
    indices: Array,
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    art: tuple[Array, ...],
    canvas: Array,
    pixels: Array,
    frames: Array,
    oldest: Array,
    out: Array,
) -> None:
    """Draw each env's frame over the oldest in its ring of `frames`, and stack the ring."""
    depth = frames.shape[1]
    for env in indices:
        s = states[env]
        draw(s, level_of(s, placements[env], levels), configs[0], art, canvas)
        for _ in range(1 if s["steps"] else depth):  # A first frame fills the stack.
            write_frame(frames[env, oldest[env]], pixels)
            oldest[env] = (oldest[env] + 1) % depth
        stack(out[env], frames[env], oldest[env], len(pixels))
