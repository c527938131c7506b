"""How a step is made of ticks: sticky actions, frame skip and time limits.

The engine and the tools that play without an env share these rules.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from jb_env.gamekit.game import Game
from jb_env.gamekit.state import Outcome
from jb_env.kernels.jit import Array, Kernel, Record, kernel, placeholder, specialize, subroutine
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


def step_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that an env's options give. A turn-based game has no ticks to skip."""
    without = {"frame_skip": 1, "sticky_actions": 0, "time_limit": False}
    return {name: options.get(name, value) for name, value in without.items()}


def make_config(game: Game, **values: Any) -> Array:
    """The one-element array that holds the config record of a game's kernels."""
    configs = np.zeros(1, np.dtype([*STEP_CONFIG, *game.config_fields], align=True))
    for name, value in {**values, **game.config()}.items():
        configs[name] = value
    return configs


@subroutine
def action_sticks(stream: Record, config: Record) -> bool:
    """Whether this step repeats the last action."""
    return bool(config["sticky_actions"] > 0 and uniform(stream) < config["sticky_actions"])


@subroutine
def start_step(s: Record, config: Record, chosen: int) -> int:
    """Count a step, and return the action that it executes."""
    action = np.int64(s["executed_action"]) if action_sticks(s, config) else np.int64(chosen)
    s["executed_action"] = action
    s["steps"] += 1
    return int(action)


@kernel
def _no_tick(s: Record, level: Record, config: Record) -> float:
    return 0.0


def _play_ticks(
    s: Record, level: Record, config: Record, ticks: int, reward: float
) -> tuple[int, float]:
    while ticks > 0 and s["outcome"] == Outcome.PLAYING:
        reward += tick(s, level, config)
        ticks -= 1
    return ticks, reward


def tick_loop(game_tick: Kernel | None) -> Kernel:
    """A kernel (s, level, config, ticks, reward) that plays ticks until the level ends.

    It returns the ticks that are left, and `reward` plus what was earned.
    """
    return specialize(_play_ticks, {"tick": game_tick or _no_tick}, inline=True)


@subroutine
def is_truncated(s: Record, config: Record) -> Any:
    """Whether a time limit has run out. From Python it also takes an array of states."""
    at_step_limit = (s["steps"] >= config["max_steps"]) & (config["max_steps"] > 0)
    return at_step_limit | (s["overdue"] & config["time_limit"])
