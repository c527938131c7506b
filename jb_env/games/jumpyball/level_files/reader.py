"""From a picture to tiles, with a warning for each thing that its author may not have meant."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from jb_env.gamekit.level import Note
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
_START_COLUMN = 8
_IGNORED_BITS = 3  # Only the top five bits of a channel count.


def read_tiles(path: PathLike) -> Array:
    """A picture file's tiles. Every error and warning names the file."""
    data = read_bytes(path, _MAX_BYTES, LevelError)
    try:
        picture, remarks = decode(data)
        picture = _one_pixel_per_tile(picture)
        drawn = _classify(picture)
        tiles = drawn[:MAX_ROWS, :COLUMNS]
        if not tiles.any() and drawn[:, COLUMNS:].any() and _enlargement(drawn.shape[1]) == 1:
            raise LevelError(
                f"there is no track at all in the first {COLUMNS} columns{_block_advice(picture)}"
            )
        if not tiles.any():
            raise LevelError(
                f"there is no track at all in the first {COLUMNS} columns and {MAX_ROWS} rows; "
                f"draw it there in a colour other than white{_block_advice(picture)}"
            )
    except LevelError as error:
        raise LevelError(f"{Path(path)}: {error}") from None
    remarks += _ignored_track(picture, drawn)
    remarks += _near_misses(picture[:MAX_ROWS, :COLUMNS], tiles)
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


def _block_advice(picture: Array) -> str:
    """For a picture that may have been meant as enlarged, why it is not read so."""
    width: int = picture.shape[1]
    if (side := _enlargement(width)) == 1:
        return (
            f"; the picture is {width} pixels wide, but a level is {COLUMNS} wide, or enlarged "
            f"evenly to {2 * COLUMNS}, {3 * COLUMNS} and so on up to {_MAX_ENLARGEMENT * COLUMNS}"
        ) * (width > COLUMNS)
    place = _first(_uneven_blocks(picture, side))
    unlike = f", which the one at {place} is not" if place else ""
    return f", or make it of uniform {side} x {side} blocks{unlike}"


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


def _ignored_track(picture: Array, drawn: Array) -> Iterator[str]:
    if place := _first(drawn[:, COLUMNS:], left=COLUMNS):
        yield (
            f"track beyond column {COLUMNS - 1} is ignored, first at {place}; "
            f"crop the picture to {COLUMNS} pixels wide{_block_advice(picture)}"
        )
    if place := _first(drawn[_DECLARED_ROWS:, :COLUMNS], top=_DECLARED_ROWS):
        yield (
            f"track beyond row {MAX_ROWS - 1} is ignored, as at {place}; "
            f"crop the picture to {MAX_ROWS} rows"
        )


def _near_misses(picture: Array, tiles: Array) -> Iterator[str]:
    reddish = (picture[..., 0] >= 200) & (picture[..., 1:] <= 80).all(axis=-1)
    whitish = (picture >= 225).all(axis=-1)
    for near, name, fix in (
        (reddish, "red", "a checkpoint, use (255, 0, 0)"),
        (whitish, "white", "a hole, use (255, 255, 255)"),
    ):
        missed = near & (tiles == Tile.TRACK)
        if place := _first(missed):
            found = tuple(picture[missed][0].tolist())
            yield f"near-{name} pixels are plain track, first {found} at {place}; for {fix}"


def odd_layout(tiles: Array) -> Iterator[Note]:
    if tiles[0, _START_COLUMN] == Tile.HOLE:
        message = f"there is no track under the start, at row 0, column {_START_COLUMN}; draw some"
        yield Note(message, 0, _START_COLUMN)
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


def _first(marked: Array, top: int = 0, left: int = 0) -> str:
    """The first non-zero place in reading order, in words, or "" if there is none."""
    if not marked.any():
        return ""
    row, column = divmod(int(np.argmax(marked != 0)), marked.shape[1])
    return f"row {top + row}, column {left + column}"
