"""JumpyBall levels of another style than the game's generator, to test what generalizes.

There are no sections, straight edges or platforms here. A wandering brush paints blobs of land,
craters are punched into it and debris is strewn around it, as roughly as the seed decides.
"""

import math
import random

import numpy as np

from jb_env.games.jumpyball import Level
from jb_env.games.jumpyball.state import COLUMNS, MAX_ROWS, THEMES

_ROW, _COLUMN = np.indices((MAX_ROWS, COLUMNS)) + 0.5


def _paint(tiles, row, column, half_length, half_width, value):
    near = slice(max(int(row - half_length), 0), int(row + half_length) + 1)
    distance = ((_ROW[near] - row) / half_length) ** 2 + (
        (_COLUMN[near] - column) / half_width
    ) ** 2
    tiles[near][distance <= 1] = value


def other_level(seed):
    uniform = random.Random(seed).uniform  # Unlike NumPy's, this stream is the same in any version.
    roughness = uniform(0, 1)
    radius = 4.6 - 2.8 * roughness
    stride = uniform(0.8, 1.2) + 0.9 * roughness
    tiles = np.zeros((MAX_ROWS, COLUMNS), np.uint8)

    row, column, heading, blobs = 40.0, COLUMNS / 2, 0.0, []
    while row < MAX_ROWS:
        size = radius * uniform(0.75, 1.25)
        length = size * uniform(1, 1.6)
        _paint(tiles, row, column, length, size, 1)
        blobs.append((int(row), int(column)))
        heading = 0.6 * heading + uniform(-0.35, 0.35)
        if not radius < column + heading * length * stride < COLUMNS - radius:
            heading = math.copysign(heading, COLUMNS / 2 - column)
        row, column = row + length * stride, column + heading * length * stride

    for value, count, largest in ((0, uniform(60, 260), 1.9), (1, uniform(20, 160), 1.2)):
        for _ in range(int(count)):
            place = uniform(40, MAX_ROWS), uniform(0, COLUMNS)
            _paint(tiles, *place, uniform(0.6, largest), uniform(0.6, largest), value)

    tiles[:40, 2:-2] = tiles[-8:, 2:-2] = 1
    spacing, last = uniform(28, 60), 10
    for row, column in blobs:
        if row - last > spacing:
            _paint(tiles, row + 1.5, column + 0.5, 3, 2, 1)
            tiles[row, column], last = 2, row
    return Level(tiles, THEMES[seed % len(THEMES)], f"other {seed}")
