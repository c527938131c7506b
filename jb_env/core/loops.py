"""The loops over a batch of envs. Each game gets its own compiled copy; see `jit.specialize`.

Every loop takes the `indices` of the envs to work on, which is how threads share a batch.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from jb_env.core.jit import Array, Kernel, Pinned, Record, inline_kernel, kernel, specialize
from jb_env.core.layout import Outcome
from jb_env.core.memory import RGB_BLOCK, copy, pack_rgb_block
from jb_env.core.rng import mix, uniform

if TYPE_CHECKING:
    from jb_env.core.game import Game

# What the engine knows of an env beyond its state.
SLOT = np.dtype(
    [
        ("first", "i8"),  # where its run of levels starts in the level bank
        ("count", "i8"),
        # What `reset` asked for; -1 leaves the choice to the engine.
        ("asked_first", "i8"),
        ("asked_count", "i8"),
        ("asked_index", "i8"),
        ("asked_seed", "i8"),
        ("asked_difficulty", "f8"),
        ("restart", "?"),  # its next advance starts an episode instead of stepping
        ("unstacked", "?"),  # its present frame is not yet in the frame stack
        ("opening", "?"),  # that frame is the first of an episode
    ],
    align=True,
)
# One thing that an episode may be played on: a run of levels, or a generator's seed.
CHOICE = np.dtype([("first", "i8"), ("count", "i8"), ("seed", "i8"), ("share_so_far", "f8")])

_ENGINE_CONFIG = (
    ("frame_skip", "i8"),
    ("sticky_actions", "f8"),
    ("max_steps", "i8"),  # 0 for no limit
    ("time_limit", "?"),
    ("autoreset", "?"),
    # With no choices listed, generated levels take their seed from this range.
    ("seed_start", "i8"),
    ("seed_step", "i8"),
    ("seed_count", "i8"),
    ("easiest", "f8"),
    ("hardest", "f8"),
)
_ENGINE_INFO = {"is_success": bool, "executed_action": int}
_DIFFICULTY_SALT = 0x5DEECE66D


def make_config(game: "Game", **engine_values: Any) -> Array:
    """The one-element array that holds the config record of a game's kernels."""
    configs = np.zeros(1, np.dtype([*_ENGINE_CONFIG, *game.config_fields], align=True))
    for name, value in {**engine_values, **game.config()}.items():
        configs[name] = value
    return configs


def info_dtype(game: "Game", *, generated: bool) -> np.dtype[Any]:
    of_level = {"level_seed": int, "difficulty": float} if generated else {"level_index": int}
    return np.dtype(list({**game.info, **_ENGINE_INFO, **of_level}.items()), align=True)


def _stand_in(*_: Any) -> Any:
    raise NotImplementedError("compile_loop puts a game's kernel in this place")


begin = act = tick = report = observe = draw = mask = generate = _stand_in
choose_level = report_level = _stand_in


def compile_loop(loop: Kernel, game: "Game", *, generated: bool = False) -> Pinned:
    """`loop` over this game's kernels. Only those that it calls are ever compiled."""
    callees = game.kernels._asdict() | {"tick": game.kernels.tick or _no_tick}
    if generated:
        callees["choose_level"] = specialize(_choose_generated, {"generate": callees["generate"]})
        callees["report_level"] = _report_generated
    else:
        callees |= {"choose_level": _choose_from_pool, "report_level": _report_pooled}
    used = {name: callee for name, callee in callees.items() if name in loop.__code__.co_names}
    return Pinned(specialize(loop, used))


@kernel
def _no_tick(s: Record, level: Record, config: Record) -> float:
    return 0.0


@kernel
def _pick(choices: Array, luck: float) -> int:
    low, high = 0, len(choices) - 1
    while low < high:
        middle = (low + high) // 2
        if luck < choices[middle]["share_so_far"]:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _choose_from_pool(
    env: int, s: Record, slot: Record, bank: Array, config: Record, choices: Array, luck: float
) -> None:
    index = _pick(choices, luck)
    slot["first"], slot["count"] = choices[index]["first"], choices[index]["count"]
    s["level_index"] = index


def _choose_generated(
    env: int, s: Record, slot: Record, bank: Array, config: Record, choices: Array, luck: float
) -> None:
    if slot["asked_seed"] >= 0:
        seed = slot["asked_seed"]
    elif len(choices):
        seed = choices[_pick(choices, luck)]["seed"]
    else:
        seed = config["seed_start"] + config["seed_step"] * int(luck * config["seed_count"])
    difficulty = slot["asked_difficulty"]
    if difficulty < 0:
        share = np.int64(mix(seed ^ _DIFFICULTY_SALT) >> np.uint64(11)) * 2.0**-53
        difficulty = config["easiest"] + (config["hardest"] - config["easiest"]) * share
    generate(bank[env], seed, difficulty)
    slot["first"], slot["count"] = env, 1
    s["level_seed"], s["difficulty"] = seed, difficulty


@inline_kernel
def _report_pooled(s: Record, info: Record) -> None:
    info["level_index"] = s["level_index"] + s["stage"]


@inline_kernel
def _report_generated(s: Record, info: Record) -> None:
    info["level_seed"], info["difficulty"] = s["level_seed"], s["difficulty"]


@inline_kernel
def level_of(s: Record, slot: Record, bank: Array) -> Record:
    return bank[np.uint64(slot["first"] + s["stage"])]


def advance(
    indices: Array,
    states: Array,
    slots: Array,
    bank: Array,
    configs: Array,
    choices: Array,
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
        s, slot = states[env], slots[env]
        reward = 0.0
        if slot["restart"]:
            # One draw, however the level is chosen, so that a replay needs only that level.
            luck, stream = uniform(s), s["rng"]
            states[env] = blank[0]
            s["rng"] = stream
            if slot["asked_first"] >= 0:
                slot["first"], slot["count"] = slot["asked_first"], slot["asked_count"]
                s["level_index"] = slot["asked_index"]
            else:
                choose_level(np.int64(env), s, slot, bank, config, choices, luck)
            slot["asked_first"] = slot["asked_seed"] = slot["asked_difficulty"] = -1
            begin(s, level_of(s, slot, bank), config)
        elif s["outcome"] == Outcome.PLAYING:
            action = actions[env]
            if config["sticky_actions"] > 0:
                sticks = uniform(s) < config["sticky_actions"]
                action = np.int64(s["executed_action"]) if sticks else action
            s["executed_action"] = action
            s["steps"] += 1
            reward = np.float64(act(s, level_of(s, slot, bank), config, action))
            for _ in range(config["frame_skip"]):
                reward += tick(s, level_of(s, slot, bank), config)
                if s["outcome"] != Outcome.PLAYING:
                    if s["outcome"] == Outcome.LOST or s["stage"] + 1 == slot["count"]:
                        break
                    s["stage"] += 1
                    s["outcome"] = Outcome.PLAYING
                    begin(s, level_of(s, slot, bank), config)

        over, late = s["outcome"] != Outcome.PLAYING, is_late(s, config)
        rewards[env], terminated[env], truncated[env] = reward, over, late
        slot["unstacked"], slot["opening"] = True, slot["restart"]
        slot["restart"] = (over | late) & config["autoreset"]
        ended += over | late

        info = infos[env]
        report(s, level_of(s, slot, bank), config, info)
        info["is_success"] = s["outcome"] == Outcome.CLEARED
        info["executed_action"] = s["executed_action"]
        report_level(s, info)
    return ended


@inline_kernel
def is_late(s: Record, config: Record) -> bool:
    return bool(s["steps"] >= config["max_steps"] > 0 or (s["overdue"] and config["time_limit"]))


def write_grids(
    indices: Array, states: Array, slots: Array, bank: Array, configs: Array, out: Array
) -> None:
    for env in indices:
        s = states[env]
        observe(s, level_of(s, slots[env], bank), configs[0], out[env])


def write_masks(
    indices: Array, states: Array, slots: Array, bank: Array, configs: Array, out: Array
) -> None:
    for env in indices:
        s = states[env]
        mask(s, level_of(s, slots[env], bank), configs[0], out[env])


def write_pixels(
    indices: Array,
    states: Array,
    slots: Array,
    bank: Array,
    configs: Array,
    art: tuple[Array, ...],
    canvas: Array,
    pixels: Array,
    out: Array,
) -> None:
    """`pixels` is `canvas`, flat. A row of `out` takes one byte a pixel, or three."""
    for env in indices:
        s = states[env]
        draw(s, level_of(s, slots[env], bank), configs[0], art, canvas)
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
    slots: Array,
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
        if not slots[env]["unstacked"]:
            copy(result, 0, stack, 0, size)
            continue
        slots[env]["unstacked"] = False
        copy(result, 0, stack, channels, size - channels)
        for at in range(0 if slots[env]["opening"] else depth - channels, depth):
            channel = at % channels
            for pixel in range(size // depth):
                result[np.uint64(pixel * depth + at)] = frame[np.uint64(pixel * channels + channel)]
        copy(stack, 0, result, 0, size)
