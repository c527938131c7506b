"""How a step is made of ticks: sticky actions, frame skip and time limits.

The engine and the tools that play without an env share these rules.
"""

from typing import Any

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.kernels.jit import Array, Kernel, Record, placeholder, specialize, subroutine
from jb_env.kernels.rng import uniform

# The fields that open every game's config record.
STEP_CONFIG = (
    ("frame_skip", "i8"),
    ("sticky_actions", "f8"),
    ("max_steps", "i8"),  # 0 for no limit
    ("time_limit", "?"),
    ("autoreset", "?"),
)

tick = placeholder


def make_config(game: Game, **step_values: Any) -> Array:
    """The one-element array that holds the config record of a game's kernels."""
    configs = np.zeros(1, np.dtype([*STEP_CONFIG, *game.config_fields], align=True))
    for name, value in {**step_values, **game.config()}.items():
        configs[name] = value
    return configs


@subroutine
def action_sticks(stream: Record, config: Record) -> bool:
    """Whether this step repeats the last action."""
    return bool(config["sticky_actions"] > 0 and uniform(stream) < config["sticky_actions"])


def _play_ticks(
    s: Record, level: Record, config: Record, ticks: int, reward: float
) -> tuple[int, float]:
    while ticks > 0 and s["outcome"] == Outcome.PLAYING:
        reward += tick(s, level, config)
        ticks -= 1
    return ticks, reward


def tick_loop(game_tick: Kernel) -> Kernel:
    """A kernel (s, level, config, ticks, reward) that plays ticks until the level ends.

    It returns the ticks that are left, and `reward` plus what was earned.
    """
    return specialize(_play_ticks, {"tick": game_tick}, inline=True)


@subroutine
def is_truncated(s: Record, config: Record) -> Any:
    """Whether a time limit has run out. From Python it also takes an array of states."""
    at_step_limit = (s["steps"] >= config["max_steps"]) & (config["max_steps"] > 0)
    return at_step_limit | (s["overdue"] & config["time_limit"])
