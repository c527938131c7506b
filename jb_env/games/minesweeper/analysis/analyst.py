"""Minesweeper in a study of its boards. Every game starts on a zero, drawn at random."""

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Findings, Marks, Ticks
from jb_env.gamekit.tools.places import OUT_OF_TIME, Failure, Spot
from jb_env.games.minesweeper.analysis.picture import picture
from jb_env.games.minesweeper.guesses import forced_guesses, probabilities_in, safe_starts
from jb_env.games.minesweeper.level import Level
from jb_env.games.minesweeper.state import NO_CELL
from jb_env.kernels.types import Array, Config, State
from jb_env.util.errors import LevelError

_MOST_NOTES = 5


class MinesweeperAnalyst(Analyst[Level]):
    games = 208
    noise = 0  # A random cell would end nearly every game.
    length_unit = (100, "cells")
    reach = (1, 1)

    def features(self, level: Level) -> dict[str, float]:
        facts, cells = level.describe(), level.rows * level.columns
        return {
            "forced_guesses": len(forced_guesses(level, _starts(level)[0])),
            "cells": cells,
            "density": level.mines / cells,
            "3bv": facts["3bv"],
            "openings": facts["openings"],
        }

    def notes(self, level: Level) -> list[Note]:
        guesses = forced_guesses(level, _starts(level)[0], _MOST_NOTES)
        return [
            Note(
                f"a forced guess: no cell is safe, and this one is a mine {risk:.0%} of the time",
                *at,
            )
            for *at, risk in guesses
        ]

    def findings(self, level: Level) -> Findings:
        row, column = start = _starts(level)[0]
        guesses = forced_guesses(level, start)
        needs = f"{len(guesses)} guess{'es' * (len(guesses) > 1)}" if guesses else "no guess"
        facts = {"start": list(start), "forced_guesses": [each._asdict() for each in guesses]}
        line = f"From a safe start at row {row}, column {column}, the board needs {needs}."
        return Findings([line], facts, has_route=not guesses)

    def length(self, level: Level) -> float:
        return level.rows * level.columns

    def patience(self, level: Level) -> int:
        return level.rows * level.columns

    def progress(self, states: Array) -> Array:
        return np.asarray(states["open_count"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(states["exploded"] != NO_CELL, np.int64)

    def first_actions(self, level: Level, rolls: Array) -> Array:
        rows, columns = np.array(_starts(level)).T
        return np.asarray((rows * level.columns + columns)[(rolls * len(rows)).astype(int)])

    def positions(self, level: Level, states: Array) -> Array:
        cells = states["executed_action"] % (level.rows * level.columns)
        return np.asarray(np.stack(np.divmod(cells, level.columns), axis=1) + 0.5)

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        row, column = divmod(int(after["exploded"]), level.columns)
        probabilities = probabilities_in(before, level.packed[0])
        risk, least = float(probabilities[row, column]), float(np.nanmin(probabilities))
        cause = "blunder" if least == 0 or risk > 1 - 1e-9 else "forced guess"
        return Failure(cause, row, column, {"risk": risk, "least_risk": least})

    def cause(self, level: Level, spot: Spot) -> str:
        if spot.cause == OUT_OF_TIME:
            return "the time runs out"
        if spot.cause == "blunder":
            return "a mine that players open, although a cell is known to be safe"
        risks = [each.details["risk"] for each in spot.failures if each.cause == spot.cause]
        return f"a forced guess, with a risk of {np.median(risks):.0%}"

    def picture(self, level: Level, config: Config, marks: Marks) -> Array:
        start = _starts(level)[0]
        return picture(level, start, forced_guesses(level, start), marks)


def _starts(level: Level) -> list[tuple[int, int]]:
    if not level.fixed:
        raise LevelError("a random board has no layout to study; use generate_level or a file")
    return safe_starts(level)
