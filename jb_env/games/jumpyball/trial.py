"""What the level tools share to play a level without an env."""

import numpy as np
from numpy.typing import ArrayLike

from jb_env.core.errors import LevelError, brief
from jb_env.core.jit import Array, Record, kernel
from jb_env.core.layout import Outcome
from jb_env.core.options import whole
from jb_env.core.registry import FRAME_SKIP, STICKY_ACTIONS
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, NUM_ACTIONS, act, begin, tick
from jb_env.games.jumpyball.state import COLUMNS, CONFIG_FIELDS, LAYOUT

# An env's default options, without rewards and with no limit on lives.
_FIELDS = [("frame_skip", "i8"), ("sticky_actions", "f8"), *CONFIG_FIELDS]
CONFIG = np.zeros(1, np.dtype(_FIELDS, align=True))
CONFIG["frame_skip"], CONFIG["sticky_actions"], CONFIG["auto_jump"] = (
    FRAME_SKIP,
    STICKY_ACTIONS,
    True,
)


def first_state(level: Level) -> Array:
    """A one-element array with the state in which the level starts."""
    if not isinstance(level, Level):
        raise LevelError(f"give a JumpyBall level, as load_level returns it, not {brief(level)}")
    states = np.zeros(1, LAYOUT.dtype)
    begin(states[0], level.packed[0], CONFIG[0])
    return states


@kernel
def step(s: Record, level: Record, config: Record, action: int) -> None:
    """Execute an action; stickiness is the caller's business."""
    s["steps"] += 1
    act(s, level, config, action)
    for _ in range(config["frame_skip"]):
        tick(s, level, config)
        if s["outcome"] != Outcome.PLAYING:
            break


def trace(level: Level, actions: ArrayLike) -> Array:
    """The ball after each tick of these actions: n x (row, column, height), in tiles."""
    s, packed, config = first_state(level)[0], level.packed[0], CONFIG[0]
    points = []
    for action in np.ravel(actions).tolist():
        act(s, packed, config, whole(0, NUM_ACTIONS - 1).check("an action", action))
        for _ in range(config["frame_skip"]):
            if s["outcome"] == Outcome.PLAYING:
                tick(s, packed, config)
                points.append((s["row"] + CONTACT_AHEAD, COLUMNS / 2 - s["x"], s["y"]))
    return np.array(points, np.float64).reshape(-1, 3)
