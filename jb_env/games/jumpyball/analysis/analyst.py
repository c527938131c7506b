"""JumpyBall in a study of its levels, which are played with one life."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Findings, Marks, Ticks
from jb_env.gamekit.tools.places import Failure, Place, Spot
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.analysis.solver import solve
from jb_env.games.jumpyball.analysis.stretches import spots
from jb_env.games.jumpyball.analysis.traps import traps
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.physics import DT, Physics
from jb_env.games.jumpyball.render.chart import chart, close_up
from jb_env.games.jumpyball.rules import CONTACT_AHEAD, act, begin, column_under, row_under, tick
from jb_env.games.jumpyball.simulate import ORIGINAL, config_for, trace
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.kernels.types import Array, Config, State

_FIXED_IN_SEARCHES = ("auto_jump", "frame_skip")


class JumpyBallAnalyst(Analyst[Level]):
    games, noise = 704, 0.1
    options = {"lives": 1}
    rules = ("auto_jump", "visible_every", *Physics._fields)
    length_unit = (1000, "rows")

    def features(self, level: Level) -> dict[str, float]:
        return {"rows": len(level.tiles), **shape_features(level)}

    def length(self, level: Level) -> float:
        return len(level.tiles)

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

    def findings(self, level: Level) -> Findings:
        if not self._has_our_rules:
            return Findings()
        solution = solve(level, **self._physics)
        facts = {
            "route_seconds": solution.seconds if solution.found else None,
            "furthest_row": solution.furthest_row,
        }
        notes = []
        if not solution.found:
            row = min(solution.furthest_row, len(level.tiles) - 1)
            message = "a dead end: no route was found beyond here; shorten the gap that follows"
            notes.append(Note(message, row, int(np.argmax(level.tiles[row] > 0))))
        route = trace(level.packed[0], solution.actions, config_for(**self._physics))
        return Findings([f"{solution}.".capitalize()], facts, notes, solution.found, route)

    def patience(self, level: Level) -> int:
        return 200

    def progress(self, states: Array) -> Array:
        return np.asarray(states["furthest"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(states["falls"])

    def positions(self, level: Level, states: Array) -> Array:
        return np.stack([states["row"] + CONTACT_AHEAD, COLUMNS / 2 - states["x"]], axis=1)

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        missed = column_under(after["x"] - after["vx"] * DT)  # The ground test lags by a tick.
        row = min(row_under(after["row"]), len(level.tiles) - 1)
        column = min(max(missed, 0), COLUMNS - 1)
        track = level.tiles[row] > 0
        is_inside = track[:column].any() and track[column + 1 :].any()
        cause = "hole" if is_inside else "edge" if track.any() else "gap"
        kind = next((kind for start, end, kind in level.obstacles if start <= row < end), None)
        return Failure(cause, row, column, {"obstacle": kind})

    def spots(self, level: Level, failures: Sequence[Failure]) -> list[Spot]:
        return spots(level.tiles, failures)

    def picture(self, level: Level, config: Config, marks: Marks) -> Array:
        route = marks.paths[0] if marks.paths else None
        if route is not None and route.shape[1] == 2:  # The expert's path has no heights.
            route = np.insert(route, 2, 1, axis=1)
        heat = _heat(level, marks.failures)
        return chart(level.tiles, level.name, level.theme, route, heat, marks.places)

    def close_up(self, level: Level, place: Place, failures: Sequence[Failure]) -> Array:
        return close_up(level.tiles, _heat(level, failures), place)


def _heat(level: Level, failures: Sequence[Failure]) -> Array:
    """The number of failures at each tile, or beside it at the edges."""
    heat = np.zeros(level.tiles.shape)
    for _, row, column, *_ in failures:
        if row is not None and column is not None:
            heat[min(row, len(heat) - 1), min(max(column, 0), COLUMNS - 1)] += 1
    return heat
