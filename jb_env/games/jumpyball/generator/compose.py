"""Endless levels: designed sections, joined by platforms that hold the checkpoints."""

import numpy as np

from jb_env.games.jumpyball.generator.sections import (
    LEFTMOST,
    LONGEST_PIECE,
    RIGHTMOST,
    piece,
    strip,
)
from jb_env.games.jumpyball.state import COLUMNS, MAX_ROWS, OBSTACLES, PACKED_ROWS, THEMES
from jb_env.kernels.jit import kernel
from jb_env.kernels.rng import bits53, mix
from jb_env.kernels.types import Array, PackedLevel, Record

_OPENING_ROWS = 40
_OPENING = 0x7FFE
_RUN_UP = LONGEST_PIECE + 2  # rows before the finish in which no section starts
_SHORTEST_SECTION = 24  # With its platform, long enough to stay below 49 checkpoints.
_PLATFORM_ROWS = 7
_CHECKPOINT_DUE = 55  # Harder levels leave out checkpoints, but none this far from the last.

FEWEST_ROWS = 80
STYLE = np.dtype(
    [
        ("rows", "i8"),
        ("kind_count", "i8"),
        ("kinds", "i8", (len(OBSTACLES),)),
        ("theme_count", "i8"),
        ("themes", "i8", (len(THEMES),)),
        # On request, the generator notes each section's start, end and kind here.
        ("lists_sections", "?"),
        ("sections", "i8", (MAX_ROWS // _SHORTEST_SECTION, 3)),
    ],
    align=True,
)

_MIRRORED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.int64)


@kernel
def generate(level: PackedLevel, seed: int, difficulty: float, style: Record) -> None:
    """Overwrite a packed level."""
    rows, kinds = style["rows"], style["kind_count"]
    level["rng"] = mix(seed)
    level["rows"] = rows
    level["theme"] = style["themes"][bits53(level) % style["theme_count"]]
    track, checkpoints = level["track"], level["checkpoints"]
    for row in range(PACKED_ROWS):
        track[row] = _OPENING if row < _OPENING_ROWS else 0
        checkpoints[row] = 0

    # Levels of one difficulty differ in their base hardness, and in four kinds of section (a byte
    # of `favourites` each) that they use most.
    base_hardness = int(difficulty * 66) + bits53(level) % 30
    favourites = bits53(level)
    # Without `int`, Numba would compile the sections once more, for these literal values.
    start, centre, kind = int(_OPENING_ROWS), COLUMNS // 2, -1
    checkpoint = count = 0
    while start < rows:
        bits = bits53(level)
        wanted = (favourites >> (bits & 48) // 2 if bits & 192 else bits >> 8) & 255
        kind = (wanted + (wanted % kinds == kind)) % kinds  # never the same kind twice running
        warm_up = start * MAX_ROWS // rows // 2 + 10
        hardness = max(min(base_hardness + ((bits >> 16) & 15) - 4, warm_up, 100), 0)
        end = min(start + _SHORTEST_SECTION + (bits & 15), rows - _RUN_UP)
        obstacle = style["kinds"][kind]
        end, centre = _draw_section(track, obstacle, start, end, centre, hardness, bits >> 20)
        if style["lists_sections"]:
            section, count = style["sections"][count], count + 1
            section[0], section[1], section[2] = start, end, obstacle

        # Each section starts to one side of the last, so that no straight line gets far.
        bits = bits53(level)
        shift = 3 + (bits & 1)
        leftward = centre + shift > RIGHTMOST or (centre - shift >= LEFTMOST and bits & 2 != 0)
        onward = centre - shift if leftward else centre + shift
        start = end + _PLATFORM_ROWS
        if start + _SHORTEST_SECTION // 2 > rows - _RUN_UP:
            start = rows
        elif end - checkpoint > _CHECKPOINT_DUE or (bits >> 2) & 127 >= base_hardness:
            checkpoint = end + 1
            checkpoints[checkpoint] = 1 << (centre if leftward else centre - 1)
        width = 7 - hardness // 30
        platform = strip(centre, width) | strip(onward, width)
        centre = onward
        while end < start:
            track[end] = platform
            end += 1
    level["rng"] = 0


@kernel
def _draw_section(
    track: Array, kind: int, start: int, end: int, centre: int, hardness: int, bits: int
) -> tuple[int, int]:
    """Draw whole pieces until `end` is reached. Returns the row and column where they come out."""
    mirrored = bits & 1
    entry = COLUMNS - centre if mirrored else centre
    n = way_out = int(np.int64(0))
    while start < end:
        tiles, rows = piece(kind, n, end - start, entry, hardness, bits >> 1)
        if mirrored:
            tiles = _MIRRORED_BYTES[tiles & 255] << 8 | _MIRRORED_BYTES[tiles >> 8]
        # A fixed count is one vector store. What follows overwrites the surplus.
        for row in range(LONGEST_PIECE):
            track[np.uint64(start + row)] = tiles
        n, start, way_out = n + 1, start + rows, tiles or way_out
    first, last = 0, COLUMNS
    while not (way_out >> first) & 1:
        first += 1
    while not (way_out >> last) & 1:
        last -= 1
    middle = (first + last + 1) >> 1
    return start, LEFTMOST if middle < LEFTMOST else RIGHTMOST if middle > RIGHTMOST else middle
