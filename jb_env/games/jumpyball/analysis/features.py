"""Plain measures of a level's shape, which need no play."""

import numpy as np

from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.state import COLUMNS
from jb_env.games.jumpyball.tiles import Tile
from jb_env.kernels.types import Array

_SHIFT_ROWS = 10


def shape_features(level: Level) -> dict[str, float]:
    """Gaps, widths, sideways shifts and checkpoint spacing, in tiles or as shares of 1."""
    track = level.tiles != Tile.HOLE
    solid = track.any(axis=1)
    widths = longest_runs(track)[solid]
    middles = (track[solid] @ np.arange(COLUMNS)) / track[solid].sum(axis=1)
    shifts = np.abs(middles[_SHIFT_ROWS:] - middles[:-_SHIFT_ROWS])
    checkpoints = np.flatnonzero((level.tiles == Tile.CHECKPOINT).any(axis=1))
    spacings = np.diff(np.union1d(checkpoints, [0, len(track)]))
    features = {
        "track_share": track.mean(),
        "gap_share": 1 - solid.mean(),  # A gap is a row without track.
        "longest_gap": longest_runs(~solid[None])[0],
        "mean_width": widths.mean(),  # of a row's widest piece
        "narrow_share": (widths <= 3).mean(),
        "sideways_shift": shifts.mean() if len(shifts) else 0,  # of the middle, over ten rows
        "checkpoint_spacing": spacings.mean(),
    }
    return {name: float(value) for name, value in features.items()}


def longest_runs(lines: Array) -> Array:
    """The most True values side by side in each line."""
    places = np.arange(1, lines.shape[1] + 1)
    last_false = np.maximum.accumulate(np.where(lines, 0, places), axis=1)
    return np.asarray((places - last_false).max(axis=1))
