"""Colours that the rule reads as plain track, although their author meant holes or checkpoints."""

from collections.abc import Iterator

import numpy as np

from jb_env.games.jumpyball.tiles import MAX_CHECKPOINTS, Tile
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError

START_COLUMN = 8
_MANY_COLOURS = 16
_FEW_SHADES = 2  # of white or red, that someone may pick by hand
_FAINT = 4  # of 255
_NEARLY_ALL = 0.98
_FOR_HOLES = "for a hole, use (255, 255, 255)"
_FOR_CHECKPOINTS = "for a checkpoint, use (255, 0, 0)"


def check_colours(picture: Array, tiles: Array) -> Iterator[str]:
    """Refuse a picture that is misread as a whole, and tell of single colours that may be."""
    colours, is_track = picture.astype(np.int32) @ (1 << 16, 1 << 8, 1), tiles == Tile.TRACK
    near_red, near_white = is_track & _is_reddish(picture), is_track & (picture >= 225).all(axis=-1)
    shades, counts = np.unique(colours[is_track], return_counts=True)
    background = is_track & _background(colours, tiles)

    def at(marked: Array) -> str:
        return f"{tuple(picture[marked][0].tolist())} at {first_place(marked)}"

    _refuse_blurred(picture, colours, tiles, near_red | near_white)
    if tiles.all() and counts.max(initial=0) < _NEARLY_ALL * counts.sum():
        raise LevelError(
            "no pixel is white, so the background would be track like all the rest; fill it with "
            "white (255, 255, 255). For a level without holes, draw all the track in one colour"
        )
    if background.any() and tiles[0, START_COLUMN] == Tile.HOLE:
        raise LevelError(
            "the way is white and the background is not, but white is a hole; swap the two colours"
        )
    # A transparent background often turns black, and is then one with a black track.
    if tiles.all() and (colours == 0).mean() > 0.5:
        yield f"no pixel is white, so the level has no holes; {_FOR_HOLES}"
    if near_white.any():
        yield f"near-white pixels are plain track, first {at(near_white)}; {_FOR_HOLES}"
    elif background.any():
        yield f"the background is plain track, first {at(background)}; {_FOR_HOLES}"
    if near_red.any():
        yield f"near-red pixels are plain track, first {at(near_red)}; {_FOR_CHECKPOINTS}"
    elif Tile.CHECKPOINT not in tiles and 1 < len(shades) <= _MANY_COLOURS:
        for shade in shades[counts <= MAX_CHECKPOINTS]:
            if _are_dots(dots := (colours == shade) & ~near_white):
                yield f"single dots are plain track, first {at(dots)}; {_FOR_CHECKPOINTS}"


def _refuse_blurred(picture: Array, colours: Array, tiles: Array, near_misses: Array) -> None:
    """Many colours alone may be decoration, so white or red must have suffered too."""
    count, missed, whites = (
        len(np.unique(each))
        for each in (colours, colours[near_misses], colours[tiles == Tile.HOLE])
    )
    has_lost_red = Tile.CHECKPOINT not in tiles and (
        whites > _FEW_SHADES or _is_speckled(picture[tiles == Tile.TRACK])
    )
    if missed > _FEW_SHADES or has_lost_red or (missed and count > _MANY_COLOURS):
        raise LevelError(
            f"the picture has {count:,} colours, among them blurred shades of white or red, so "
            f"holes and checkpoints would be lost. It was probably smoothed, or once a JPEG; go "
            f"back to the original, or repaint it with exact white and red"
        )


def _is_speckled(track: Array) -> bool:
    """Whether one colour has a few specks in shades that no eye could tell from it."""
    if not len(track):
        return False
    gaps = abs(track - np.median(track, axis=0)).max(axis=-1)
    specks = track[(gaps > 0) & (gaps <= _FAINT)]
    return bool((gaps == 0).mean() > 0.9 and len(np.unique(specks, axis=0)) > _FEW_SHADES)


def _is_reddish(picture: Array) -> Array:
    """From maroon to salmon, but neither brown nor orange."""
    red, green, blue = np.moveaxis(picture.astype(np.int32), -1, 0)
    strength = red - np.minimum(green, blue)
    has_its_hue = (4 * abs(green - blue) <= strength) & (5 * strength >= 2 * red) & (red >= 110)
    return np.asarray(has_its_hue | ((red >= 200) & (np.maximum(green, blue) <= 80)))


def _are_dots(marked: Array) -> bool:
    touch = (marked[1:] & marked[:-1]).any() or (marked[:, 1:] & marked[:, :-1]).any()
    return bool(marked.sum() > 3 and not touch)


def _background(colours: Array, tiles: Array) -> Array:
    """A colour that lines both sides and outnumbers the holes, around a way of another colour."""
    sides, start = colours[:, [0, -1]], colours[0, START_COLUMN]
    colour = np.sort(sides, axis=None)[len(sides)]  # A majority is also the median.
    return np.asarray(
        (colours == colour)
        & (colour != start)
        & ((sides == colour).mean(axis=0).min() > 0.5)
        & ((colours == colour).sum() > ((tiles == Tile.HOLE) & (colours != start)).sum())
        & ((colours == start).any(axis=1).mean() > 0.5)
    )


def first_place(marked: Array, top: int = 0, left: int = 0) -> str:
    """The first non-zero place in reading order, in words, or "" if there is none."""
    if not marked.any():
        return ""
    row, column = divmod(int(np.argmax(marked != 0)), marked.shape[1])
    return f"row {top + row}, column {left + column}"
