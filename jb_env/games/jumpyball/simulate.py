"""Playing a packed level without an env, as the solver and the difficulty score do."""

import numpy as np
from numpy.typing import ArrayLike

from jb_env.gamekit.common_options import FRAME_SKIP, STICKY_ACTIONS
from jb_env.gamekit.stepping import STEP_CONFIG, tick_loop
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, NUM_ACTIONS, act, begin, tick
from jb_env.games.jumpyball.state import COLUMNS, CONFIG_FIELDS, LAYOUT
from jb_env.kernels.jit import Array, Record, kernel
from jb_env.util.options import whole

# An env's default options, without rewards and with no limit on lives.
CONFIG = np.zeros(1, np.dtype([*STEP_CONFIG, *CONFIG_FIELDS], align=True))
CONFIG[["frame_skip", "sticky_actions", "auto_jump"]] = FRAME_SKIP, STICKY_ACTIONS, True

_play_ticks = tick_loop(tick)


def first_state(level: Record) -> Array:
    """A one-element array with the state in which the level starts."""
    states = np.zeros(1, LAYOUT.dtype)
    begin(states[0], level, CONFIG[0])
    return states


@kernel
def step(s: Record, level: Record, config: Record, action: int) -> None:
    """Execute an action. The caller decides whether the last one sticks."""
    s["steps"] += 1
    act(s, level, config, action)
    _play_ticks(s, level, config, config["frame_skip"], 0.0)


def trace(level: Record, actions: ArrayLike) -> Array:
    """The ball after each tick of these actions: n x (row, column, height), in tiles."""
    s, config, points = first_state(level)[0], CONFIG[0], []
    for action in np.ravel(actions).tolist():
        act(s, level, config, whole(0, NUM_ACTIONS - 1).check("an action", action))
        for _ in range(FRAME_SKIP):
            if _play_ticks(s, level, config, 1, 0.0)[0] == 0:
                points.append((s["row"] + CONTACT_AHEAD, COLUMNS / 2 - s["x"], s["y"]))
    return np.array(points, np.float64).reshape(-1, 3)
