"""Megamania in a study of its maps."""

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Marks, Ticks, fatal_tick
from jb_env.gamekit.tools.places import OUT_OF_TIME, Failure, Spot
from jb_env.games.megamania.analysis.picture import picture
from jb_env.games.megamania.level import ENEMY_SPACES, MARGIN, SPACE_WIDTH, Level, spaces_apart
from jb_env.games.megamania.rules import BOMB_SPEED, SHIP_SPEED, bomb_hits, within_walls
from jb_env.games.megamania.state import LIVES, MAX_TICKS, PIXEL, ROW_HEIGHT, SHIP_Y
from jb_env.kernels.types import Array, Config, State


class MegamaniaAnalyst(Analyst[Level]):
    games, noise = 1024, 0.1
    length_unit = (10, "enemies")
    reach = (0, 15)

    def features(self, level: Level) -> dict[str, float]:
        rows, columns = np.array(level.places).T
        return {
            "speed": level.speed,
            "enemies": len(rows),
            "lowest_row": int(rows.max()),
            "mean_row": float(rows.mean()),
            "width": int(np.ptp(columns)) * SPACE_WIDTH,
            "turns": int(level.mode == "B"),
            "sways": int(level.mode == "S"),
        }

    def notes(self, level: Level) -> list[Note]:
        # Enemies on the very same spot are left alone: `xx` is how to ask for two hits.
        crowded = [
            (row, spaces)
            for row, spaces in level.places
            if any(
                row == other_row and 0 < spaces_apart(spaces, other) < ENEMY_SPACES
                for other_row, other in level.places
            )
        ]
        if not crowded:
            return []
        message = (
            f"{len(crowded)} enemies overlap, as an x takes up no width and a space only "
            f"{SPACE_WIDTH} pixels; write at least {ENEMY_SPACES} spaces between two on a line"
        )
        return [Note(message, *crowded[0])]

    def length(self, level: Level) -> float:
        return len(level.enemies)

    def patience(self, level: Level) -> int:
        return MAX_TICKS  # Energy ends a game long before.

    def progress(self, states: Array) -> Array:
        return np.asarray(states["score"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(LIVES - states["lives"])

    def positions(self, level: Level, states: Array) -> Array:
        across = (states["ship_x"] / PIXEL - MARGIN) / SPACE_WIDTH + 0.5
        return np.stack([np.full_like(across, SHIP_Y / ROW_HEIGHT - 0.5), across], axis=1)

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        """The place is that of the enemy whose bomb it was."""
        last, hit = fatal_tick(ticks)
        ship_x = within_walls(int(last["ship_x"]) + int(hit["steer"]) * SHIP_SPEED)
        details = {"ship_x": ship_x // PIXEL, "enemies_left": int(hit["alive"].sum())}
        if last["energy"] == 0:
            return Failure("out of energy", None, None, {"enemy": None, **details})
        bombs = zip(
            *(last[name].tolist() for name in ("bomb_x", "bomb_y", "bomb_owner")), strict=True
        )
        enemy = next(who for x, y, who in bombs if y and bomb_hits(x, y + BOMB_SPEED, ship_x))
        row, column = level.places[enemy]
        return Failure("bomb", row, column, {"enemy": enemy, **details})

    def cause(self, level: Level, spot: Spot) -> str:
        if spot.cause != "bomb":
            return f"the {'time' if spot.cause == OUT_OF_TIME else 'energy'} runs out"
        count = len({each.details.get("enemy") for each in spot.failures})
        enemies = "one enemy" if count == 1 else f"{count} enemies"
        is_lowest = spot.rows and spot.rows[1] == max(row for row, _ in level.places)
        return f"the bombs of {enemies}" + " in the lowest line" * bool(is_lowest)

    def picture(self, level: Level, config: Config, marks: Marks) -> Array:
        return picture(level, config, marks)
