"""The kinds of tile, and the limits that every level keeps."""

from enum import IntEnum

import numpy as np

MIN_ROWS = 16
MAX_CHECKPOINTS = 49


class Tile(IntEnum):
    HOLE = 0
    TRACK = 1
    CHECKPOINT = 2


TILE_COLOURS = np.array([(255, 255, 255), (0, 0, 0), (255, 0, 0)], np.uint8)
