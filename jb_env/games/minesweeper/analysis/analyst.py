"""Minesweeper in a study of its boards. Every game starts on a zero, drawn at random."""

from collections.abc import Sequence

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.gamekit.tools.analysis import Analyst, Failure, Findings, Ticks
from jb_env.games.minesweeper.analysis.picture import picture
from jb_env.games.minesweeper.expert import visible_board
from jb_env.games.minesweeper.guesses import forced_guesses, probabilities_in, safe_starts
from jb_env.games.minesweeper.level import Level
from jb_env.games.minesweeper.probabilities import CLOSED, UNDECIDED, deduce
from jb_env.games.minesweeper.state import NO_CELL
from jb_env.kernels.jit import allocating_kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State
from jb_env.util.errors import LevelError

_MOST_NOTES = 5
_MISCLICKS = 1 / 25  # of the slips, so that a long board is harder than a short one


class MinesweeperAnalyst(Analyst[Level]):
    noise = tuple(step / 7 for step in range(8))
    most_games = 1440  # They are short, and luck decides many at every noise level.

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

    def findings(self, level: Level, failures: Sequence[Failure]) -> Findings:
        row, column = start = _starts(level)[0]
        guesses = forced_guesses(level, start)
        needs = f"{len(guesses)} guess{'es' * (len(guesses) > 1)}" if guesses else "no guess"
        facts = {"start": list(start), "forced_guesses": [each._asdict() for each in guesses]}
        line = f"From a safe start at row {row}, column {column}, the board needs {needs}."
        return Findings([line], facts, has_route=not guesses)

    def decision_cost(self, level: Level) -> float:
        cells = level.rows * level.columns
        return 5 + cells * (0.05 + 4 * (level.mines / cells) ** 2)

    def patience(self, level: Level) -> int:
        return level.rows * level.columns

    def progress(self, states: Array) -> Array:
        return np.asarray(states["open_count"])

    def lives_lost(self, states: Array) -> Array:
        return np.asarray(states["exploded"] != NO_CELL, np.int64)

    def first_actions(self, level: Level, rolls: Array) -> Array:
        rows, columns = np.array(_starts(level)).T
        return np.asarray((rows * level.columns + columns)[(rolls * len(rows)).astype(int)])

    def slips(self, level: Level, states: Array, rolls: Array) -> Array:
        """A random cell would end nearly every game, so a slip is a beginner's move."""
        return _beginners_moves(states, level.packed[0], rolls)

    def places(self, level: Level, states: Array) -> Array:
        cells = states["executed_action"] % (level.rows * level.columns)
        return np.asarray(np.stack(np.divmod(cells, level.columns), axis=1) + 0.5)

    def failure(self, level: Level, before: State, after: State, ticks: Ticks) -> Failure:
        row, column = divmod(int(after["exploded"]), level.columns)
        probabilities = probabilities_in(before, level.packed[0])
        risk, least = float(probabilities[row, column]), float(np.nanmin(probabilities))
        cause = "blunder" if least == 0 or risk > 1 - 1e-9 else "forced guess"
        return Failure(cause, row, column, {"risk": risk, "least_risk": least})

    def picture(
        self,
        level: Level,
        config: Config,
        paths: Sequence[Array],
        failures: Sequence[Failure],
        notes: Sequence[Note],
    ) -> Array:
        start = _starts(level)[0]
        return picture(level, start, forced_guesses(level, start), failures)


def _starts(level: Level) -> list[tuple[int, int]]:
    if not level.fixed:
        raise LevelError("a random board has no layout to study; use generate_level or a file")
    return safe_starts(level)


@allocating_kernel
def _beginners_moves(states: Array, level: PackedLevel, rolls: Array) -> Array:
    """A cell that single numbers prove safe, else any that they leave open; or a misclick."""
    actions, columns = np.zeros(len(states), np.int64), level["columns"]
    for env in range(len(states)):
        board, around = visible_board(states[env], level)
        probabilities = np.empty(len(board))
        deduce(board, around, probabilities)
        cells = np.flatnonzero((board == CLOSED) & (probabilities == 0))
        if not len(cells):
            cells = np.flatnonzero(probabilities == UNDECIDED)
        roll = (rolls[env] - _MISCLICKS) / (1 - _MISCLICKS)
        if roll < 0:
            cells, roll = np.flatnonzero(board == CLOSED), rolls[env] / _MISCLICKS
        row, column = divmod(cells[min(int(roll * len(cells)), len(cells) - 1)], columns + 2)
        actions[env] = (row - 1) * columns + column - 1
    return actions
