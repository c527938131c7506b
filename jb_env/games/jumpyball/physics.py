"""JumpyBall's adjustable physics: the options, their constants, and how far the ball can get."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from jb_env.util.options import Option, real

TICK_SECONDS = 0.016
DT = np.float32(TICK_SECONDS)
JUMP_SPEED = np.float32(10)
DROP_HEIGHT = 5

_GRAVITY, _PUSH = np.float32(20), np.float32(7)  # the original's, in tiles a second squared
_LEAST, _MOST = 0.1, 5
PHYSICS_OPTIONS = tuple(
    Option(name, 1.0, real(_LEAST, _MOST), f"{meaning}, relative to the original game.")
    for name, meaning in {
        "gravity": "The downward acceleration",
        "steering": "The acceleration from the left and right keys",
        "thrust": "The acceleration from the forward and brake keys",
    }.items()
)
PHYSICS_FIELDS = (
    ("gravity", "f4"),
    ("steering", "f8"),
    ("thrust", "f8"),
    ("flight_seconds", "f8"),  # of a jump
    # Speeds that one tick adds or takes away.
    ("pull", "f4"),
    ("side_push", "f4"),
    ("push", "f4"),
)


class Limits(NamedTuple):
    """The most that the ball can reach, in tiles and seconds."""

    height: float
    flight_seconds: float
    side_speed: float
    fall_speed: float
    speed: float


class Physics(NamedTuple):
    gravity: float = 1.0
    steering: float = 1.0
    thrust: float = 1.0

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Physics":
        return cls(*(options[name] for name in cls._fields))

    def config(self) -> dict[str, Any]:
        """A value for each of `PHYSICS_FIELDS`. At 1, each is the original's very float32."""
        gravity = _GRAVITY * np.float32(self.gravity)
        return {
            "gravity": gravity,
            "steering": self.steering,
            "thrust": self.thrust,
            "flight_seconds": 1 / self.gravity,
            "pull": gravity * DT,
            "side_push": _PUSH * np.float32(self.steering) * DT,
            "push": _PUSH * np.float32(self.thrust) * DT,
        }

    def seconds_until_stuck(self) -> float:
        """Enough time without a new row for a jump, and to line up or take a run-up for it."""
        return 1 / self.gravity + 2.2 / math.sqrt(min(self.steering, self.thrust, 1))

    def limits(self) -> Limits:
        """They never shrink below the original's, so that a model of the original still loads."""
        slowness = max(1 / self.gravity, 1)
        return Limits(
            height=max(2.5 / self.gravity + 0.25, DROP_HEIGHT),
            flight_seconds=2 * slowness,
            side_speed=60 * max(self.steering, 1) * slowness,
            fall_speed=16 * math.sqrt(max(self.gravity, 1)),
            speed=125 * math.sqrt(max(self.thrust, 1)),
        )


# What any physics can reach.
OUTER_LIMITS = Limits(*map(max, *(Physics(g, _MOST, _MOST).limits() for g in (_LEAST, _MOST))))
