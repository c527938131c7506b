"""The .mbf files in which players exchange boards.

A byte each gives the columns and the rows, and two the mines, high byte first. Then come the
column and the row of each mine.
"""

import struct
from pathlib import Path

import numpy as np

from jb_env.games.minesweeper.state import MAX_SIDE, MIN_SIDE
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError
from jb_env.util.files import PathLike, read_bytes

SUFFIX = ".mbf"
_HEADER = struct.Struct(">BBH")
_MAX_BYTES = 1_000_000


def read(path: PathLike) -> Array:
    """Rows x columns: whether each cell has a mine."""
    data = read_bytes(path, _MAX_BYTES, LevelError)

    def error(cause: str) -> LevelError:
        return LevelError(f"{Path(path)}: {cause}; save the board again as {SUFFIX}, or as text")

    if len(data) < _HEADER.size:
        raise error("the file ends before the board's size")
    columns, rows, mines = _HEADER.unpack_from(data)
    if len(data) != (length := _HEADER.size + 2 * mines):
        raise error(f"{mines:,} mines take {length:,} bytes, and the file has {len(data):,}")
    if not MIN_SIDE <= min(rows, columns) <= max(rows, columns) <= MAX_SIDE:
        raise error(
            f"a board has {MIN_SIDE} to {MAX_SIDE} rows and columns, not {rows} and {columns}"
        )
    if not 0 < mines < rows * columns:
        raise error("a board needs at least one mine and one safe cell")
    mined = np.zeros((rows, columns), bool)
    for column, row in struct.iter_unpack("BB", data[_HEADER.size :]):
        if row >= rows or column >= columns:
            raise error(f"the mine at row {row}, column {column} is off the board")
        if mined[row, column]:
            raise error(f"row {row}, column {column} has two mines")
        mined[row, column] = True
    return mined


def encode(mined: Array) -> bytes:
    places = np.argwhere(mined)[:, ::-1].astype(np.uint8)
    return _HEADER.pack(mined.shape[1], mined.shape[0], len(places)) + places.tobytes()
