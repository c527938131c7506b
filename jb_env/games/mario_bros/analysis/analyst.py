"""Mario Bros. in a study of its stages."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Failure, Ticks, fatal_tick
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


class MarioBrosAnalyst(Analyst[Level]):
    noise = (0, 0.6, 0.7, 0.78, 0.84, 0.88, 0.92, 0.95)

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

    def decision_cost(self, level: Level) -> float:
        return 70 + 9 * (level.turtles + level.crabs)

    def patience(self, level: Level) -> int:
        ticks = FIRST_RELEASE_TICK + (_PATIENCE_SECONDS + level.delay) * TICKS_PER_SECOND
        return ticks // FRAME_SKIP

    def progress(self, states: Array) -> Array:
        return np.asarray(states["killed"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(LIVES - states["lives"])

    def slips(self, level: Level, states: Array, rolls: Array) -> Array:
        """A lapse: the keys stay as they were. Random keys would measure the terrain alone."""
        return np.asarray(states["executed_action"], np.int64)

    def places(self, level: Level, states: Array) -> Array:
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

    def picture(
        self,
        level: Level,
        config: Config,
        paths: Sequence[Array],
        failures: Sequence[Failure],
        notes: Sequence[Note],
    ) -> Array:
        return picture(level, config, paths, failures, notes)
