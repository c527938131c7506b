"""Checkpoints that are dead ends: the ball comes back at rest, and may find no run-up there."""

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.games.jumpyball.analysis.solver import gets_to
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.rules import drop_on
from jb_env.games.jumpyball.simulate import first_state
from jb_env.games.jumpyball.tiles import Tile
from jb_env.kernels.types import Config

_ONWARD = 30  # rows, in which a ball gets up to speed


def traps(level: Level, config: Config) -> list[Note]:
    packed, notes = level.packed[0], []
    # Of the checkpoints in one row, the ball returns to the last.
    rows, columns = np.nonzero(level.tiles == Tile.CHECKPOINT)
    for row, column in dict(zip(rows.tolist(), columns.tolist(), strict=True)).items():
        start = first_state(packed)
        drop_on(start[0], row, column)
        start["furthest"] = start["row"]
        if not gets_to(packed, config, start, row + _ONWARD):
            message = (
                "a dead end: no route was found from this checkpoint, where the ball comes back "
                "at rest; move it back, or shorten the gap that follows"
            )
            notes.append(Note(message, row, column))
    return notes
