"""The kernels that draw a new episode's level, from the arrays of a `LevelSampler`."""

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.kernels.jit import kernel, placeholder, specialize, subroutine
from jb_env.kernels.rng import mix
from jb_env.kernels.types import Array, Kernel, PackedLevel, Record, State

# a run in the bank
POOL_ENTRY = np.dtype([("share_so_far", "f8"), ("first", "i8"), ("count", "i8")])
SEED_ENTRY = np.dtype([("share_so_far", "f8"), ("seed", "i8")])
# What `reset` asked for an env's next episode; -1 leaves the choice to the sampler.
REQUEST = np.dtype(
    [("first", "i8"), ("count", "i8"), ("index", "i8"), ("seed", "i8"), ("difficulty", "f8")]
)
RULES = np.dtype(
    [
        ("fresh", "f8"),  # the share of episodes on generated levels
        # Their seeds come from this range, unless some are listed.
        ("start", "i8"),
        ("step", "i8"),
        ("count", "i8"),
        ("easiest", "f8"),
        ("hardest", "f8"),
    ]
)
_DIFFICULTY_SALT = 0x5DEECE66D

generate = placeholder


def level_drawer(game: Game, *, generated: bool) -> Kernel:
    """`_draw_level` for this game. An env without generated levels compiles no generator."""
    generator = game.fitting_generator().compiled() if generated else None
    return specialize(_draw_level, {"generate": generator or _no_generator})


def _draw_level(
    env: int,
    s: State,
    levels: Array,
    request: Record,
    pool: Array,
    seeds: Array,
    rules: Record,
    style: Record,
    roll: float,
) -> tuple[int, int]:
    """Note the level in the state, and return its run's first row and length in the bank."""
    first, count, fresh = request["first"], request["count"], rules["fresh"]
    seed, difficulty = request["seed"], request["difficulty"]
    request["first"] = request["seed"] = request["difficulty"] = -1
    if first >= 0:
        s["level_index"] = request["index"]
        return first, count
    if len(pool) and seed < 0 and difficulty < 0:
        if roll >= fresh:
            s["level_index"] = index = _pick(pool, (roll - fresh) / (1 - fresh))
            return pool[index]["first"], pool[index]["count"]
        roll /= fresh
    if seed < 0:
        seed = draw_seed(seeds, rules, roll)
    if difficulty < 0:
        difficulty = difficulty_of(seed, rules)
    generate(levels[env], seed, difficulty, style)
    s["level_seed"], s["difficulty"] = seed, difficulty
    return env, 1


@subroutine
def draw_seed(seeds: Array, rules: Record, roll: float) -> int:
    if len(seeds):
        return int(seeds[_pick(seeds, roll)]["seed"])
    return int(rules["start"] + rules["step"] * min(int(roll * rules["count"]), rules["count"] - 1))


@kernel
def difficulty_of(seed: int, rules: Record) -> float:
    share = np.int64(mix(seed ^ _DIFFICULTY_SALT) >> np.uint64(11)) * 2.0**-53
    return float(rules["easiest"] + (rules["hardest"] - rules["easiest"]) * share)


@subroutine
def _no_generator(level: PackedLevel, seed: int, difficulty: float, style: Record) -> None:
    pass


@subroutine
def _pick(entries: Array, roll: float) -> int:
    low, high = 0, len(entries) - 1
    while low < high:
        middle = (low + high) // 2
        if roll < entries[middle]["share_so_far"]:
            high = middle
        else:
            low = middle + 1
    return low
