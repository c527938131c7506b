"""Playing a packed level without an env, as the solver does."""

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.stepping import DEFAULT_TICKING, make_config, step_routine, tick_loop
from jb_env.games.jumpyball.physics import PHYSICS_OPTIONS, Physics
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, NUM_ACTIONS, act, begin, tick
from jb_env.games.jumpyball.state import COLUMNS, CONFIG_FIELDS, LAYOUT
from jb_env.kernels.types import Array, Config, PackedLevel
from jb_env.util.options import int_range, resolve

step = step_routine(act, tick)
_play_ticks = tick_loop(tick)


def config_for(**physics: float) -> Config:
    """An env's default options under some physics, without rewards and with no limit on lives."""
    constants = Physics(**resolve(PHYSICS_OPTIONS, physics)).config()
    config: Config = make_config(CONFIG_FIELDS, DEFAULT_TICKING | constants | {"auto_jump": True})[
        0
    ]
    return config


ORIGINAL = config_for()


def first_state(level: PackedLevel) -> Array:
    """A one-element array with the state in which the level starts."""
    states = np.zeros(1, LAYOUT.dtype)
    begin(states[0], level, ORIGINAL)
    return states


def trace(level: PackedLevel, actions: ArrayLike, config: Config = ORIGINAL) -> Array:
    """The ball after each tick of these actions: n x (row, column, height), in tiles."""
    s, points = first_state(level)[0], []
    for action in np.ravel(actions).tolist():
        act(s, level, config, int_range(0, NUM_ACTIONS - 1).check("an action", action))
        for _ in range(config["frame_skip"]):
            if _play_ticks(s, level, config, 1, 0.0)[0] == 0:
                points.append((s["row"] + CONTACT_AHEAD, COLUMNS / 2 - s["x"], s["y"]))
    return np.array(points, np.float64).reshape(-1, 3)
