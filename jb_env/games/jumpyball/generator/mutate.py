"""Small random edits of a level's tiles, for evolving levels."""

import numpy as np

from jb_env.gamekit.generating import Dice
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.games.jumpyball.tiles import Tile
from jb_env.kernels.types import Array

_EDITS = 5
_KEPT_ROWS = 8  # at the start, where the ball drops
_LONGEST_STRETCH = 12


def mutate(tiles: Array, seed: int) -> Array:
    """A copy with at least one tile changed. The first rows and the checkpoints stay."""
    dice, edited = Dice(seed), tiles.copy()

    def below(count: int) -> int:
        return dice.between(0, count - 1)

    edits = 0
    while edits < _EDITS or np.array_equal(edited, tiles) or not edited.any():
        start = _KEPT_ROWS + below(len(tiles) - _KEPT_ROWS)
        stretch = edited[start : start + 2 + below(_LONGEST_STRETCH - 1)]
        track = _edit(stretch != Tile.HOLE, below(6), 2 * below(2) - 1, below(COLUMNS))
        np.copyto(stretch, track, where=stretch != Tile.CHECKPOINT)
        edits += 1
        if edits > 100 * _EDITS:  # Nothing can change on a level that is all checkpoints.
            break
    return edited if edited.any() else tiles.copy()


def _edit(track: Array, kind: int, side: int, column: int) -> Array:
    beside = np.roll(track, side, axis=1)
    beside[:, 0 if side > 0 else -1] = False
    if kind == 0:  # narrower
        track &= beside
    elif kind == 1:  # wider
        track |= beside
    elif kind == 2:  # to one side
        track = beside
    elif kind == 3:  # a gap
        track[:2] = False
    else:  # a pit, or a patch of track
        track[:4, max(column - 1, 0) : column + 2] = kind == 5
    return track
