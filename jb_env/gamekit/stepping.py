"""How a step is made of ticks: sticky actions, frame skip and time limits.

The engine, and the searches that play a game inside a kernel, share these rules.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from jb_env.gamekit.common_options import TICK_OPTIONS
from jb_env.gamekit.state import Outcome
from jb_env.kernels.jit import kernel, placeholder, specialize, subroutine
from jb_env.kernels.rng import uniform
from jb_env.kernels.types import Array, Config, Kernel, PackedLevel, Record, State

# The fields that open every game's config record.
_STEP_CONFIG = (
    ("frame_skip", "i8"),
    ("sticky_actions", "f8"),
    ("max_steps", "i8"),  # 0 for no limit
    ("time_limit", "?"),
    ("autoreset", "?"),
    ("for_people", "?"),  # True while a rendered frame is drawn, and False for an observation
)
DEFAULT_TICKING = {option.name: option.default for option in TICK_OPTIONS}

act = tick = play_ticks = placeholder


def step_values(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that an env's options give. A turn-based game has no ticks to skip."""
    without = {"frame_skip": 1, "sticky_actions": 0, "time_limit": False}
    return {name: options.get(name, value) for name, value in without.items()}


def make_config(fields: tuple[tuple[str, str], ...], values: Mapping[str, Any]) -> Array:
    """The one-element array that holds a config record, with a game's `config_fields`."""
    configs = np.zeros(1, np.dtype([*_STEP_CONFIG, *fields], align=True))
    for name, value in values.items():
        configs[name] = value
    return configs


@subroutine
def action_sticks(stream: Record, config: Config) -> bool:
    """Whether this step repeats the last action."""
    return bool(config["sticky_actions"] > 0 and uniform(stream) < config["sticky_actions"])


@kernel
def _no_tick(s: State, level: PackedLevel, config: Config) -> float:
    return 0.0


def _play_ticks(
    s: State, level: PackedLevel, config: Config, ticks: int, reward: float
) -> tuple[int, float]:
    while ticks > 0 and s["outcome"] == Outcome.PLAYING:
        reward += tick(s, level, config)
        ticks -= 1
    return ticks, reward


def tick_loop(
    game_tick: Kernel | None,
) -> Callable[[State, PackedLevel, Config, int, float], tuple[int, float]]:
    """A kernel that plays so many ticks, or until the level ends.

    It returns the ticks that are left, and its last argument plus what was earned.
    """
    return specialize(_play_ticks, {"tick": game_tick or _no_tick}, inline=True)


def _step(s: State, level: PackedLevel, config: Config, action: int) -> Any:
    s["executed_action"] = action
    s["steps"] += 1
    reward = np.float64(act(s, level, config, action))
    return play_ticks(s, level, config, config["frame_skip"], reward)


def step_routine(
    game_act: Kernel, game_tick: Kernel | None
) -> Callable[[State, PackedLevel, Config, int], tuple[int, float]]:
    """A kernel that executes one step's action, once `action_sticks` has settled which that is.

    It returns the ticks that are left if the level has ended, and the reward.
    """
    return specialize(_step, {"act": game_act, "play_ticks": tick_loop(game_tick)}, inline=True)


@subroutine
def is_truncated(s: Any, config: Config) -> Any:
    """Whether a time limit has run out. From Python it also takes an array of states."""
    at_step_limit = (s["steps"] >= config["max_steps"]) & (config["max_steps"] > 0)
    return at_step_limit | (s["overdue"] & config["time_limit"])
