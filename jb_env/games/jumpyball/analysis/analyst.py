"""JumpyBall in a study of its levels, which are played with one life."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Failure, Findings, OwnMeasure, Ticks
from jb_env.games.jumpyball.analysis.difficulty import SECTION_ROWS, fall_tile, measure_difficulty
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.analysis.solver import solve
from jb_env.games.jumpyball.analysis.traps import traps
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.physics import Physics
from jb_env.games.jumpyball.render.chart import chart
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, act, begin, tick
from jb_env.games.jumpyball.simulate import ORIGINAL, config_for
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.kernels.types import Array, Config, State

_FIXED_IN_SEARCHES = ("auto_jump", "frame_skip")


class JumpyBallAnalyst(Analyst[Level]):
    # One slip in twenty already costs a hard level most of its wins.
    noise = (0, 0.02, 0.05, 0.09, 0.14, 0.2, 0.3, 0.45)
    options = {"lives": 1}

    def features(self, level: Level) -> dict[str, float]:
        return {"rows": len(level.tiles), **shape_features(level)}

    def notes(self, level: Level) -> list[Note]:
        return traps(level, config_for(**self._physics)) if self._has_our_rules else []

    @property
    def _physics(self) -> dict[str, float]:
        return Physics.of(self.game.settings)._asdict()

    @property
    def _has_our_rules(self) -> bool:
        """The searches follow the physics options, but no other change to the rules."""
        kernels, settings = self.game.kernels, self.game.settings
        has_our_kernels = (kernels.begin, kernels.act, kernels.tick) == (begin, act, tick)
        has_our_options = all(settings[name] == ORIGINAL[name] for name in _FIXED_IN_SEARCHES)
        return has_our_kernels and has_our_options and settings["patience"] is None

    def own_measure(self, level: Level, seed: int) -> OwnMeasure:
        if not self._has_our_rules or self._physics != Physics()._asdict():
            return OwnMeasure()  # It is defined for the original's physics only.
        result = measure_difficulty(level, seed)
        cells = {
            "falls per 1,000 rows": "{:.1f} ({:.1f}-{:.1f})".format(result.score, *result.interval),
            "hardest rows": ", ".join(f"{each.start}-{each.end - 1}" for each in result.hardest()),
        }
        hardest = [section._asdict() for section in result.hardest()]
        return OwnMeasure(
            result.to_json(), cells, {"difficulty": result.to_json(), "hardest": hardest}
        )

    def findings(self, level: Level, failures: Sequence[Failure]) -> Findings:
        heat = _heat(level, failures)
        if not self._has_our_rules:
            return Findings(_hardest_stretches(heat))
        solution = solve(level, **self._physics)
        lines = [f"{solution}.".capitalize(), *_hardest_stretches(heat)]
        facts = {
            "route_seconds": solution.seconds if solution.found else None,
            "furthest_row": solution.furthest_row,
        }
        notes = []
        if not solution.found:
            row = min(solution.furthest_row, len(level.tiles) - 1)
            message = "a dead end: no route was found beyond here; shorten the gap that follows"
            notes.append(Note(message, row, int(np.argmax(level.tiles[row] > 0))))
        picture = np.asarray(level.chart(solution.actions, heat, **self._physics))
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

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        row, column = fall_tile(after, len(level.tiles))
        track = level.tiles[row] > 0
        is_inside = track[:column].any() and track[column + 1 :].any()
        cause = "hole" if is_inside else "edge" if track.any() else "gap"
        kind = next((kind for start, end, kind in level.obstacles if start <= row < end), None)
        return Failure(cause, row, column, {"obstacle": kind})

    def picture(
        self,
        level: Level,
        config: Config,
        paths: Sequence[Array],
        failures: Sequence[Failure],
        notes: Sequence[Note],
    ) -> Array:
        flight = np.insert(paths[0], 2, 1, axis=1) if paths else None
        return chart(level.tiles, level.name, level.theme, flight, _heat(level, failures))


def _heat(level: Level, failures: Sequence[Failure]) -> Array:
    """The number of failures at each tile, or beside it at the edges."""
    heat = np.zeros(level.tiles.shape)
    for _, row, column, _ in failures:
        if row is not None and column is not None:
            heat[min(row, len(heat) - 1), min(max(column, 0), COLUMNS - 1)] += 1
    return heat


def _hardest_stretches(heat: Array) -> list[str]:
    """A line on the three stretches with the most failures, if there are any."""
    starts = range(0, len(heat), SECTION_ROWS)
    counts = Counter({start: heat[start : start + SECTION_ROWS].sum() for start in starts})
    stretches = [
        f"rows {start}-{min(start + SECTION_ROWS, len(heat)) - 1} "
        f"({count / heat.sum():.0%} of the failures)"
        for start, count in counts.most_common(3)
        if count
    ]
    return [f"Hardest: {', '.join(stretches)}."] if stretches else []
