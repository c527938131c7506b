"""From a picture to tiles. What would be misread is refused, and small slips get a warning."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.games.jumpyball.level_files.colours import START_COLUMN, check_colours, first_place
from jb_env.games.jumpyball.level_files.picture import MAX_PIXELS, decode
from jb_env.games.jumpyball.state import COLUMNS, MAX_ROWS
from jb_env.games.jumpyball.tiles import MAX_CHECKPOINTS, MIN_ROWS, Tile
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError, LevelWarning
from jb_env.util.files import PathLike, read_bytes

_MAX_BYTES = 5 * MAX_PIXELS
_MAX_ENLARGEMENT = 32
_DECLARED_ROWS = 1024  # The original's pictures may be this tall, though it reads `MAX_ROWS`.
_LONGEST_EMPTY_END = 20
_STRAY_SHARE = 0.01  # of the track; more than this outside the level is part of the drawing
_IGNORED_BITS = 3  # Only the top five bits of a channel count.


def read_tiles(path: PathLike) -> Array:
    """A picture file's tiles. Every error and warning names the file."""
    data = read_bytes(path, _MAX_BYTES, LevelError)
    try:
        picture = _one_pixel_per_tile(decode(data))
        drawn = _classify(picture)
        remarks = list(_check_extent(picture, drawn))
        tiles = drawn[:MAX_ROWS, :COLUMNS]
        remarks += check_colours(picture[:MAX_ROWS, :COLUMNS], tiles)
    except LevelError as error:
        raise LevelError(f"{Path(path)}: {error}") from None
    remarks += (note.message for note in odd_layout(tiles))
    for remark in remarks:
        warnings.warn(f"{Path(path)}: {remark}", LevelWarning, stacklevel=4)
    return tiles


def _classify(picture: Array) -> Array:
    red, green, blue = np.moveaxis(picture >> _IGNORED_BITS, -1, 0)
    full = 255 >> _IGNORED_BITS
    tiles = np.full(red.shape, Tile.TRACK, np.uint8)
    tiles[red & green & blue == full] = Tile.HOLE
    tiles[(red == full) & (green | blue == 0)] = Tile.CHECKPOINT
    return tiles


def _enlargement(width: int) -> int:
    """The side of a block in an enlarged picture of this width, or 1 if there is none."""
    side, rest = divmod(width, COLUMNS)
    return side if rest == 0 and side <= _MAX_ENLARGEMENT else 1


def _uneven_blocks(picture: Array, side: int) -> Array:
    whole = picture[: len(picture) // side * side] >> _IGNORED_BITS
    blocks = whole.reshape(-1, side, COLUMNS, side, 3)
    return np.asarray((blocks != blocks[:, :1, :, :1]).any(axis=(1, 3, 4)))


def _width_advice(picture: Array) -> str:
    """For a picture that may have been meant as enlarged, why it is not read so."""
    height, width, _ = picture.shape
    if (side := _enlargement(width)) == 1:
        return (
            f"a level is {COLUMNS} wide, or enlarged evenly to {2 * COLUMNS}, {3 * COLUMNS} and so "
            f"on up to {_MAX_ENLARGEMENT * COLUMNS}; resize it without smoothing, or crop it"
        )
    if place := first_place(_uneven_blocks(picture, side)):
        return (
            f"it is read as enlarged only if it is made of uniform {side} x {side} blocks, which "
            f"the one at {place} is not; mend that block, or enlarge the original without smoothing"
        )
    return f"its height of {height} is no multiple of {side}; make the last row of blocks whole"


def _one_pixel_per_tile(picture: Array) -> Array:
    height, width, _ = picture.shape
    side = _enlargement(width)
    if side == 1 or height % side:
        return picture
    if _uneven_blocks(picture, side).any():
        return picture
    if height // side < MIN_ROWS:
        raise LevelError(
            f"the picture is enlarged {side} times and so has {height // side} rows, which is "
            f"too short; make it at least {MIN_ROWS * side} pixels tall"
        )
    return picture[::side, ::side]


def _check_extent(picture: Array, drawn: Array) -> Iterator[str]:
    """Refuse a drawing that would lose a part of itself, and tell of stray marks outside it."""
    width, stray = drawn.shape[1], _STRAY_SHARE * np.count_nonzero(drawn)
    beside, below = drawn[:, COLUMNS:], drawn[_DECLARED_ROWS:]
    if not drawn.any():
        raise LevelError("there is no track at all; draw some in a colour other than white")
    if np.count_nonzero(beside) > (stray if _enlargement(width) == 1 else 0):
        raise LevelError(f"the picture is {width} pixels wide, but {_width_advice(picture)}")
    if np.count_nonzero(below) > stray or not drawn[:MAX_ROWS, :COLUMNS].any():
        raise LevelError(
            f"the picture has {len(drawn):,} rows, but a level ends after {MAX_ROWS}; shorten it, "
            f"or divide it into several levels"
        )
    if place := first_place(beside, left=COLUMNS):
        yield (
            f"track beyond column {COLUMNS - 1} is ignored, first at {place}; "
            f"crop the picture to {COLUMNS} pixels wide"
        )
    if place := first_place(below, top=_DECLARED_ROWS):
        yield (
            f"track beyond row {MAX_ROWS - 1} is ignored, as at {place}; "
            f"crop the picture to {MAX_ROWS} rows"
        )


def odd_layout(tiles: Array) -> Iterator[Note]:
    if tiles[0, START_COLUMN] == Tile.HOLE:
        message = f"there is no track under the start, at row 0, column {START_COLUMN}; draw some"
        yield Note(message, 0, START_COLUMN)
    checkpoints = np.argwhere(tiles == Tile.CHECKPOINT).tolist()
    if len(checkpoints) > MAX_CHECKPOINTS:
        row, column = checkpoints[MAX_CHECKPOINTS]
        message = (
            f"only the first {MAX_CHECKPOINTS} of {len(checkpoints)} checkpoints count, and from "
            f"row {row}, column {column} on they are plain track; use one red pixel for each"
        )
        yield Note(message, row, column)
    last = int(np.flatnonzero(tiles.any(axis=1))[-1])
    if (empty := len(tiles) - 1 - last) > _LONGEST_EMPTY_END:
        column = int(np.argmax(tiles[last] != Tile.HOLE))
        message = (
            f"the last track, at row {last}, column {column}, lies {empty} rows before "
            f"the level's end; crop the picture to {max(last + 1, MIN_ROWS)} rows"
        )
        yield Note(message, last, column)
