"""Minesweeper's records. A set of cells is a uint64 per row, in which bit c is column c."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jb_env.gamekit.state import Field, Layout

MIN_SIDE, MAX_SIDE = 2, 64
MAX_CELLS = MAX_SIDE * MAX_SIDE
NO_CELL = -1


class Size(NamedTuple):
    rows: int
    columns: int
    mines: int


PRESETS = {
    "msx": Size(13, 16, 32),
    "beginner": Size(9, 9, 10),
    "intermediate": Size(16, 16, 40),
    "expert": Size(16, 30, 99),
    "dense": Size(10, 10, 18),  # for training: it is small, and needs as much deduction as expert
}


class FirstClick(IntEnum):
    """What is kept clear of mines. The value is the side of that square of cells."""

    ANY = 0
    SAFE = 1
    ZERO = 3


class Tile(IntEnum):
    """How a cell looks. 0 to 8 are open cells; those from MINE on appear only after the end."""

    CLOSED = 9
    FLAG = 10
    MINE = 11
    EXPLODED = 12
    WRONG_FLAG = 13


LAYOUT = Layout(
    Field("mines", "u8", 0, 2**64 - 1, (MAX_SIDE,)),
    Field("opened", "u8", 0, 2**64 - 1, (MAX_SIDE,)),  # never a mine, not even the one hit
    Field("flagged", "u8", 0, 2**64 - 1, (MAX_SIDE,)),
    Field("open_count", "i2", 0, MAX_CELLS - 1),
    Field("exploded", "i2", NO_CELL, MAX_CELLS - 1),  # row x columns + column
    Field("laid", "?"),
)

LEVEL_DTYPE = np.dtype(
    [
        ("mines", "u8", (MAX_SIDE,)),  # empty unless `fixed`
        ("rows", "i8"),
        ("columns", "i8"),
        ("mine_count", "i8"),
        ("fixed", "?"),
    ],
    align=True,
)

CONFIG_FIELDS = (("first_click", "i8"), ("flags", "?"))
