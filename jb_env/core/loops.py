"""The loops over a batch of envs. Each game gets its own compiled copy; see `jit.specialize`.

Every loop takes the `indices` of the envs to work on, which is how threads share a batch.
"""

from typing import Any

import numpy as np

from jb_env.core.level_bank import level_of, place
from jb_env.core.level_sampler import level_chooser
from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import action_sticks, is_truncated, tick_loop
from jb_env.kernels.intrinsics import RGB_BLOCK, copy, pack_rgb_block
from jb_env.kernels.jit import (
    Array,
    Kernel,
    Pinned,
    Record,
    inline_kernel,
    kernel,
    placeholder,
    specialize,
)
from jb_env.kernels.rng import uniform

_ENGINE_INFO = {"is_success": bool, "executed_action": int}

begin = act = play_ticks = report = observe = draw = mask = placeholder
choose_level = report_level = placeholder


def info_dtype(game: Game, *, generated: bool) -> np.dtype[Any]:
    of_level = {"level_seed": int, "difficulty": float} if generated else {"level_index": int}
    return np.dtype(list({**game.info, **_ENGINE_INFO, **of_level}.items()), align=True)


def compile_loop(loop: Kernel, game: Game, *, generated: bool = False) -> Pinned:
    """`loop` over this game's kernels. Only those that it calls are ever compiled."""
    callees = game.kernels._asdict() | {
        "play_ticks": tick_loop(game.kernels.tick or _no_tick),
        "choose_level": level_chooser(game, generated=generated),
        "report_level": _report_generated if generated else _report_pooled,
    }
    used = {name: callee for name, callee in callees.items() if name in loop.__code__.co_names}
    return Pinned(specialize(loop, used))


@kernel
def _no_tick(s: Record, level: Record, config: Record) -> float:
    return 0.0


@inline_kernel
def _report_pooled(s: Record, info: Record) -> None:
    info["level_index"] = s["level_index"] + s["stage"]


@inline_kernel
def _report_generated(s: Record, info: Record) -> None:
    info["level_seed"], info["difficulty"] = s["level_seed"], s["difficulty"]


def advance(
    indices: Array,
    states: Array,
    placements: Array,
    levels: Array,
    configs: Array,
    restarts: Array,
    requests: Array,
    choices: Array,
    ranges: Array,
    blank: Array,
    actions: Array,
    rewards: Array,
    terminated: Array,
    truncated: Array,
    infos: Array,
) -> int:
    """Step each env, or start its episode if that is due. Returns how many episodes ended."""
    config = configs[0]
    ended = 0
    for env in indices:
        s, placement = states[env], placements[env]
        reward = 0.0
        if restarts[env]:
            # One draw, however the level is chosen, so that a replay needs only that level.
            roll, stream = uniform(s), s["rng"]
            states[env] = blank[0]
            s["rng"] = stream
            first, count = choose_level(
                np.int64(env), s, levels, requests[env], choices, ranges[0], roll
            )
            place(placement, first, count)
            begin(s, level_of(s, placement, levels), config)
        elif s["outcome"] == Outcome.PLAYING:
            action = np.int64(s["executed_action"]) if action_sticks(s, config) else actions[env]
            s["executed_action"] = action
            s["steps"] += 1
            reward = np.float64(act(s, level_of(s, placement, levels), config, action))
            ticks = config["frame_skip"]
            while True:
                ticks, reward = play_ticks(s, level_of(s, placement, levels), config, ticks, reward)
                if s["outcome"] != Outcome.CLEARED or s["stage"] + 1 == placement["count"]:
                    break
                s["stage"] += 1
                s["outcome"] = Outcome.PLAYING
                begin(s, level_of(s, placement, levels), config)

        over, late = s["outcome"] != Outcome.PLAYING, is_truncated(s, config)
        rewards[env], terminated[env], truncated[env] = reward, over, late
        restarts[env] = (over | late) & config["autoreset"]
        ended += over | late

        info = infos[env]
        report(s, level_of(s, placement, levels), config, info)
        info["is_success"] = s["outcome"] == Outcome.CLEARED
        info["executed_action"] = s["executed_action"]
        report_level(s, info)
    return ended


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
