"""Endless levels: designed sections, joined by platforms that each hold a checkpoint."""

import numpy as np

from jb_env.core.jit import Record, kernel
from jb_env.core.options import real, whole
from jb_env.core.rng import bits53, mix
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.sections import KINDS, draw_section, strip
from jb_env.games.jumpyball.state import COLUMNS, LEVEL_DTYPE, MAX_ROWS, PACKED_ROWS, THEMES

_OPENING_ROWS = 40
_OPENING = 0x7FFE
_CLOSING_ROWS = 12  # room to gather speed for the finishing leap
_SHORTEST_SECTION = 24  # With its platform, long enough to stay below 49 checkpoints.
_PLATFORM_ROWS = 7
_WARM_UP_ROWS = 160  # Sections reach their full hardness here.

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
    temper = int(difficulty * 70) + bits53(level) % 26
    favourites = bits53(level)
    start, centre, kind = _OPENING_ROWS, COLUMNS // 2, -1
    last = MAX_ROWS - _CLOSING_ROWS
    while start < last:
        dice = bits53(level)
        end = start + _SHORTEST_SECTION + (dice & 15)
        if end + _PLATFORM_ROWS + _SHORTEST_SECTION > last:
            end = last
        wanted = (favourites >> (dice & 48) // 2) & 255 if dice & 192 else (dice >> 8) & 255
        kind = (wanted + (wanted % KINDS == kind)) % KINDS  # never the same kind twice running
        hardness = min(temper + ((dice >> 16) & 15) - 4, 100) * min(end, _WARM_UP_ROWS)
        hardness = max(hardness // _WARM_UP_ROWS, 0)
        mirrored = (dice >> 20) & 1
        centre = draw_section(
            level, kind, start, end, COLUMNS - centre if mirrored else centre, hardness
        )
        if mirrored:
            _mirror(level, start, end)
            centre = COLUMNS - centre

        start = MAX_ROWS if end == last else end + _PLATFORM_ROWS
        platform = strip(centre, 10 - 2 * (hardness // 40))
        for row in range(end, start):
            track[row] = platform
        if end < last:
            checkpoints[end + 1] = 1 << (centre - mirrored)
    level["rng"] = 0


@kernel
def _mirror(level: Record, start: int, end: int) -> None:
    for row in range(start, end):
        tiles = np.int64(level["track"][row])
        level["track"][row] = _MIRRORED_BYTES[tiles & 255] << 8 | _MIRRORED_BYTES[tiles >> 8]
