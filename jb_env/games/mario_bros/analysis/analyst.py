"""Mario Bros. in a study of its stages."""

import numpy as np

from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Marks, Ticks, fatal_tick
from jb_env.gamekit.tools.places import OUT_OF_TIME, Failure, Spot, commonest
from jb_env.games.mario_bros.analysis.picture import picture
from jb_env.games.mario_bros.bodies import FIRST_RELEASE_TICK, body_box, is_crab
from jb_env.games.mario_bros.dead_ends import cell_at, dead_ends
from jb_env.games.mario_bros.level import Level
from jb_env.games.mario_bros.physics import overlap
from jb_env.games.mario_bros.rules import is_danger, mario_box, move_mario
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    CELL_WIDTH,
    LIVES,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    PX,
    TICKS_PER_SECOND,
    WIDTH,
    Status,
)
from jb_env.kernels.types import Array, Config, State

_PATIENCE_SECONDS = 40
_MOMENTS = {"rising": "as he jumps", "falling": "as he comes down", "on the ground": "as he runs"}
_NEAR_PIPE = 150  # pixels


class MarioBrosAnalyst(Analyst[Level]):
    games, noise = 256, 0.1
    length_unit = (10, "enemies")
    reach = (2, 16)

    def features(self, level: Level) -> dict[str, float]:
        return {
            "enemies": level.turtles + level.crabs,
            "crabs": level.crabs,
            "delay": level.delay,
            "tiers": len({box.top for box in level.platforms}),
            "platforms": len(level.platforms),
            "platform_length": sum(box.width for box in level.platforms) * PX / WIDTH,
            "pipes": len(level.pipes),
            "pow": int(level.pow is not None),
        }

    def notes(self, level: Level) -> list[Note]:
        return dead_ends(level)

    def length(self, level: Level) -> float:
        return level.turtles + level.crabs

    def patience(self, level: Level) -> int:
        ticks = FIRST_RELEASE_TICK + (_PATIENCE_SECONDS + level.delay) * TICKS_PER_SECOND
        return ticks // FRAME_SKIP

    def progress(self, states: Array) -> Array:
        return np.asarray(states["killed"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(LIVES - states["lives"])

    def positions(self, level: Level, states: Array) -> Array:
        down, across = states["y"] + MARIO_HEIGHT // 2, states["x"] + MARIO_WIDTH // 2
        return np.stack([down / CELL_HEIGHT, across / CELL_WIDTH], axis=1)

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        packed = level.packed[0]
        last, hit = fatal_tick(ticks)
        # A hit sends him to the top at once, so his last move is made again.
        s = np.array([last])[0]
        s["steer"], s["jump"] = hit["steer"], hit["jump"]
        move_mario(s, packed)
        slot = next(
            slot
            for slot in range(s["released"])
            if is_danger(hit, slot) and overlap(mario_box(s), body_box(s, packed, slot))
        )
        kind = "crab" if is_crab(packed, slot) else "turtle"
        cause = "angry crab" if hit["status"][slot] == Status.ANGRY else kind
        motion = "on the ground" if s["on_ground"] else "rising" if s["vy"] < 0 else "falling"
        place = cell_at(s["x"] + MARIO_WIDTH // 2, s["y"] + MARIO_HEIGHT // 2)
        return Failure(cause, *place, {"enemy": slot, "mario": motion})

    def cause(self, level: Level, spot: Spot) -> str:
        if spot.cause == OUT_OF_TIME:
            return "Mario gets no further"
        hits = [each for each in spot.failures if each.cause == spot.cause]
        row, column = np.mean([(each.row or 0, each.column or 0) for each in hits], axis=0)
        x, y = column * CELL_WIDTH / PX, row * CELL_HEIGHT / PX
        is_near = any(np.hypot(pipe.x - x, pipe.y - y) < _NEAR_PIPE for pipe in level.pipes)
        enemies = f"{spot.cause}s" + " fresh from a pipe" * is_near
        return f"{enemies} hit Mario {_MOMENTS[commonest(hits, 'mario')]}"

    def picture(self, level: Level, config: Config, marks: Marks) -> Array:
        return picture(level, config, marks)
