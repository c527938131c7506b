"""Endless levels: designed sections, joined by platforms that hold the checkpoints."""

import numpy as np

from jb_env.core.jit import Array, Record, kernel
from jb_env.core.options import real, whole
from jb_env.core.rng import bits53, mix
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.sections import KINDS, LEFTMOST, LONGEST_PIECE, RIGHTMOST, piece, strip
from jb_env.games.jumpyball.state import COLUMNS, LEVEL_DTYPE, MAX_ROWS, PACKED_ROWS, THEMES

_OPENING_ROWS = 40
_OPENING = 0x7FFE
_LAST_SECTION_END = MAX_ROWS - LONGEST_PIECE - 2  # The rest is the run-up to the finish.
_SHORTEST_SECTION = 24  # With its platform, long enough to stay below 49 checkpoints.
_PLATFORM_ROWS = 7
_CHECKPOINT_DUE = 55  # Harder levels leave out checkpoints, but none this far from the last.

_MIRRORED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.int64)


def generate_level(seed: int, difficulty: float = 0.5) -> Level:
    """The level that `JB-Random-v0` plays for this seed and difficulty (0 to 1)."""
    seed = whole(0, 2**63 - 1).check("seed", seed)
    difficulty = float(real(0, 1).check("difficulty", difficulty))
    record = np.zeros(1, LEVEL_DTYPE)[0]
    generate(record, seed, difficulty)
    return Level.from_packed(record, name=f"seed {seed}, difficulty {difficulty:g}")


@kernel
def generate(level: Record, seed: int, difficulty: float) -> None:
    """Overwrite a packed level."""
    level["rng"] = mix(seed)
    level["rows"] = MAX_ROWS
    level["theme"] = bits53(level) % len(THEMES)
    track, checkpoints = level["track"], level["checkpoints"]
    for row in range(PACKED_ROWS):
        track[row] = _OPENING if row < _OPENING_ROWS else 0
        checkpoints[row] = 0

    # A temper and four favourite kinds, a byte each, set a level apart from others of its setting.
    temper = int(difficulty * 66) + bits53(level) % 30
    favourites = bits53(level)
    # Without `int`, Numba would compile the sections once more, for these literal values.
    start, centre, kind = int(_OPENING_ROWS), COLUMNS // 2, -1
    checkpoint = 0
    while start < MAX_ROWS:
        dice = bits53(level)
        wanted = (favourites >> (dice & 48) // 2 if dice & 192 else dice >> 8) & 255
        kind = (wanted + (wanted % KINDS == kind)) % KINDS  # never the same kind twice running
        warm_up = start // 2 + 10
        hardness = max(min(temper + ((dice >> 16) & 15) - 4, warm_up, 100), 0)
        end = min(start + _SHORTEST_SECTION + (dice & 15), _LAST_SECTION_END)
        end, centre = _draw_section(track, kind, start, end, centre, hardness, dice >> 20)

        # Each section starts to one side of the last, so that no straight line gets far.
        dice = bits53(level)
        shift = 3 + (dice & 1)
        leftward = centre + shift > RIGHTMOST or (centre - shift >= LEFTMOST and dice & 2 != 0)
        onward = centre - shift if leftward else centre + shift
        start = end + _PLATFORM_ROWS
        if start + _SHORTEST_SECTION // 2 > _LAST_SECTION_END:
            start = MAX_ROWS
        elif end - checkpoint > _CHECKPOINT_DUE or (dice >> 2) & 127 >= temper:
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
    track: Array, kind: int, start: int, end: int, centre: int, hardness: int, dice: int
) -> tuple[int, int]:
    """Draw whole pieces until `end` is reached. Returns the row and column where they come out."""
    mirrored = dice & 1
    entry = COLUMNS - centre if mirrored else centre
    n = way_out = int(np.int64(0))
    while start < end:
        tiles, rows = piece(kind, n, end - start, entry, hardness, dice >> 1)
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
