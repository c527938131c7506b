"""JumpyBall in a study of its levels, which are played with one life."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_env.gamekit.analysis import Analyst, Failure, Findings, Note, Ticks
from jb_env.games.jumpyball.analysis.difficulty import fall_tile, measure_difficulty
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.analysis.solver import solve
from jb_env.games.jumpyball.analysis.traps import traps
from jb_env.games.jumpyball.generate import generate_level
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.render.chart import chart
from jb_env.games.jumpyball.rules import CONTACT_AHEAD
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.kernels.jit import Array, Record


class JumpyBallAnalyst(Analyst[Level]):
    # One slip in twenty already costs a hard level most of its wins.
    noise = (0, 0.02, 0.05, 0.09, 0.14, 0.2, 0.3, 0.45)
    options = {"lives": 1}
    generator_options = ("obstacles", "themes", "rows")

    def generate(self, seed: int, difficulty: float, **options: Any) -> Level:
        return generate_level(seed, difficulty, **options)

    def file_name(self, level: Level, seed: int, number: int) -> str:
        return f"{seed}-{level.theme}.bmp"  # The theme is read back from the name.

    def features(self, level: Level) -> dict[str, float]:
        return {"rows": len(level.tiles), **shape_features(level)}

    def notes(self, level: Level) -> list[Note]:
        return traps(level)

    def score(self, level: Level, seed: int) -> tuple[dict[str, Any], dict[str, str]]:
        result = measure_difficulty(level, seed)
        return result.to_json(), {
            "falls per 1,000 rows": "{:.1f} ({:.1f}-{:.1f})".format(result.score, *result.interval),
            "hardest rows": ", ".join(f"{each.start}-{each.end - 1}" for each in result.hardest()),
        }

    def findings(self, level: Level) -> Findings:
        solution, difficulty = solve(level), measure_difficulty(level)
        low, high = difficulty.interval
        lines = [
            f"{solution}.".capitalize(),
            f"Difficulty: {difficulty.score:.1f} falls per 1,000 rows ({low:.1f} to {high:.1f}); "
            f"the noisy expert finished {difficulty.finished:.0%} of {difficulty.episodes} "
            "episodes.",
        ]
        all_falls = int(difficulty.heat.sum())
        if hardest := difficulty.hardest():
            stretches = (
                f"rows {part.start}-{part.end - 1} ({part.falls / all_falls:.0%} of the falls)"
                for part in hardest
            )
            lines.append(f"Hardest: {', '.join(stretches)}.")
        facts = {
            "route_seconds": solution.seconds if solution.found else None,
            "furthest_row": solution.furthest_row,
            "difficulty": difficulty.to_json(),
            "hardest": [section._asdict() for section in hardest],
        }
        notes = []
        if not solution.found:
            row = min(solution.furthest_row, len(level.tiles) - 1)
            message = "a dead end: no route was found beyond here; shorten the gap that follows"
            notes.append(Note(message, row, int(np.argmax(level.tiles[row] > 0))))
        picture = np.asarray(level.chart(solution.actions, difficulty.heat))
        return Findings(lines, facts, notes, solution.found, picture)

    def decision_cost(self, level: Level) -> float:
        return 25

    def patience(self, level: Level) -> int:
        return 400

    def progress(self, states: Array) -> Array:
        return np.asarray(states["furthest"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(states["falls"])

    def places(self, level: Level, states: Array) -> Array:
        return np.stack([states["row"] + CONTACT_AHEAD, COLUMNS / 2 - states["x"]], axis=1)

    def failure(self, level: Level, before: Record, after: Record, ticks: Ticks) -> Failure:
        row, column = fall_tile(after, len(level.tiles))
        track = level.tiles[row] > 0
        is_inside = track[:column].any() and track[column + 1 :].any()
        cause = "hole" if is_inside else "edge" if track.any() else "gap"
        kind = next((kind for start, end, kind in level.obstacles if start <= row < end), None)
        return Failure(cause, row, column, {"obstacle": kind})

    def picture(
        self,
        level: Level,
        config: Record,
        paths: Sequence[Array],
        failures: Sequence[Failure],
        notes: Sequence[Note],
    ) -> Array:
        heat = np.zeros(level.tiles.shape)
        for _, row, column, _ in failures:
            if row is not None and column is not None:
                heat[min(row, len(heat) - 1), min(max(column, 0), COLUMNS - 1)] += 1
        flight = np.insert(paths[0], 2, 1, axis=1) if paths else None
        return chart(level.tiles, level.name, level.theme, flight, heat)
