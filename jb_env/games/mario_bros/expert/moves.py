"""A table of Mario's moves, filled as the expert asks for them.

Where a few ticks of one action take him depends on the stage alone, and plans pass through the
same poses again and again. So each move is played once with the real rules, and then looked up.
"""

from typing import NamedTuple

import numpy as np

from jb_env.games.mario_bros.physics import variable
from jb_env.games.mario_bros.routes import Routes, spot_of
from jb_env.games.mario_bros.rules import Action, move_mario, press
from jb_env.games.mario_bros.state import LAYOUT, NOTHING
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.rng import mix
from jb_env.kernels.types import Array, PackedLevel, State

MOVE_TICKS = 4
_MAX_POSES = 2**19
_UNKNOWN = 0  # No pose has this number.

_POSE = np.dtype(
    [
        ("after", "i4", (len(Action),)),  # the pose that each action leads to
        ("stage", "i4"),  # the number that the expert gave it
        ("x", "i4"),
        ("y", "i4"),
        ("struck_x", "i4"),  # where he rose into the solid `struck` on the way here
        ("vy", "i2"),
        ("entry", "i2"),
        ("spot", "i2"),  # NOTHING in the air
        ("struck", "i1"),
        ("hold", "i1"),
        ("on_ground", "?"),
        ("jumped", "?"),  # on the way here
    ],
    align=True,
)


class Moves(NamedTuple):
    poses: Array
    slots: Array  # a hash table of the poses' numbers
    used: Array  # one number: the poses in use
    mario: Array  # one state, to play moves on


def make_moves() -> Moves:
    # Pages that stay unused cost nothing.
    poses, slots = np.zeros(_MAX_POSES, _POSE), np.zeros(2 * _MAX_POSES, np.int32)
    return Moves(poses, slots, np.zeros(1, np.int64), np.zeros(1, LAYOUT.dtype))


@kernel
def make_room(moves: Moves, poses: int) -> None:
    """Forget everything unless so many more poses fit."""
    if moves.used[0] + poses >= len(moves.poses):
        moves.used[0] = 0
        moves.slots[:] = _UNKNOWN


@kernel
def pose_of(moves: Moves, routes: Routes, s: State, stage: int, way: tuple[int, int, bool]) -> int:
    """The number of a state's pose. `way` is how he came: struck, struck_x and jumped."""
    struck, struck_x, jumped = way
    key = ((stage * 131_071 + s["x"]) * 131_071 + s["y"]) * 8191 + s["vy"] + s["entry"] + s["hold"]
    slot = np.int64(mix(key) >> np.uint64(1)) % len(moves.slots)
    while moves.slots[slot] != _UNKNOWN:
        pose = moves.poses[moves.slots[slot]]
        if (
            (pose["x"] == s["x"] and pose["y"] == s["y"] and pose["vy"] == s["vy"])
            and (pose["hold"] == s["hold"] and pose["entry"] == s["entry"])
            and (pose["on_ground"] == s["on_ground"] and pose["stage"] == stage)
            and (pose["struck"] == struck and pose["struck_x"] == struck_x)
            and pose["jumped"] == jumped
        ):
            return int(moves.slots[slot])
        slot = (slot + 1) % len(moves.slots)
    moves.used[0] += 1
    moves.slots[slot] = moves.used[0]
    pose = moves.poses[moves.used[0]]
    pose["after"][:] = _UNKNOWN
    pose["x"], pose["y"], pose["vy"], pose["stage"] = s["x"], s["y"], s["vy"], stage
    pose["hold"], pose["entry"], pose["on_ground"] = s["hold"], s["entry"], s["on_ground"]
    pose["struck"], pose["struck_x"], pose["jumped"] = way
    pose["spot"] = spot_of(routes.spots, s) if s["on_ground"] else NOTHING
    return int(moves.used[0])


@kernel
def _learn(moves: Moves, level: PackedLevel, routes: Routes, number: int, action: int) -> None:
    s, pose = moves.mario[0], moves.poses[number]
    s["x"], s["y"], s["vy"] = pose["x"], pose["y"], pose["vy"]
    s["hold"], s["entry"], s["on_ground"] = pose["hold"], pose["entry"], pose["on_ground"]
    press(s, action)
    struck, struck_x, jumped = variable(NOTHING), variable(0), False
    for _ in range(MOVE_TICKS):
        jumped |= s["jump"] and s["on_ground"]
        solid, x = move_mario(s, level)
        if solid != NOTHING:
            struck, struck_x = solid, x
    way = (struck, struck_x, jumped)
    pose["after"][action] = pose_of(moves, routes, s, variable(pose["stage"]), way)


@subroutine
def pose_after(moves: Moves, level: PackedLevel, routes: Routes, number: int, action: int) -> int:
    """The pose after MOVE_TICKS of an action."""
    if moves.poses[number]["after"][action] == _UNKNOWN:
        _learn(moves, level, routes, number, action)
    return int(np.int64(moves.poses[number]["after"][action]))
