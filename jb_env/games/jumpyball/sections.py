"""The kinds of section that generated levels are composed of.

Each kind draws the rows from `start` up to `end` of a packed level. It begins around the column
`centre`, is as hard as `hardness` (0 to 100) says, and returns the column where it comes out.
All of them head right first; the generator mirrors half of them.
"""

from jb_env.core.jit import Record, kernel
from jb_env.core.rng import bits53
from jb_env.games.jumpyball.state import COLUMNS

# Helpers here are never called with a literal number: Numba would compile a copy for each one.

KINDS = 11
_LEFTMOST, _RIGHTMOST = 3, 13  # the range of a section's centre


@kernel
def strip(centre: int, width: int) -> int:
    """A row with `width` tiles around `centre`, moved inward where the edge would cut it."""
    return ((1 << width) - 1) << max(min(centre - (width >> 1), COLUMNS - width), 0)


@kernel
def _sway(centre: int, distance: int) -> int:
    """The column reached by going right from `centre`, and turning back at either side."""
    span = _RIGHTMOST - _LEFTMOST
    return _RIGHTMOST - abs((centre - _LEFTMOST + distance) % (2 * span) - span)


@kernel
def _ribbon(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """An unbroken band that winds from side to side."""
    width, slope = 9 - 6 * hardness // 90, 12 + hardness // 6 + bits53(level) % 8
    column = centre
    for row in range(start, end):
        column = _sway(centre, (row - start) * slope >> 6)
        level["track"][row] = strip(column, width)
    return column


@kernel
def _bridge(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """A straight, narrow way with a funnel at each end."""
    width = 6 - 4 * hardness // 85
    for row in range(start, end):
        funnel = max(3 - min(row - start, end - 1 - row), 0)
        level["track"][row] = strip(centre, width + funnel)
    return centre


@kernel
def _islands(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """Separate blocks, each to one side of the last."""
    width, length, gap = 9 - hardness // 22, 9 - hardness // 25, 1 + hardness // 40
    for shore in range(start + gap, end, length + gap):
        dice = bits53(level)
        shift = 1 + hardness // 50 + (dice & 1)
        centre = _sway(centre, shift if dice & 2 else -shift)
        for row in range(shore, min(shore + length, end)):
            level["track"][row] = strip(centre, width)
    return centre


@kernel
def _hurdles(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """Wide bars with nothing between them."""
    dice = bits53(level)
    bar, gap = 9 - hardness // 20 + (dice & 1), 1 + hardness // 35
    tiles = strip(centre, 12 - hardness // 25 + (dice & 2))
    for shore in range(start + gap, end, bar + gap):
        for row in range(shore, min(shore + bar, end)):
            level["track"][row] = tiles
    return centre


@kernel
def _sieve(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """A wide floor with staggered holes."""
    floor = strip(centre, 14 - hardness // 25)
    holes = 0x30C30C3 if hardness < 55 else 0x71C71C7  # two or three columns in every six
    hole_rows, solid_rows = 2 + hardness // 45, 5 - hardness // 25
    stagger = bits53(level) % 6
    for row in range(start, end):
        level["track"][row] = floor
    for first in range(start + 1, end - hole_rows, hole_rows + solid_rows):
        stagger = (stagger + 3) % 6
        for row in range(first, first + hole_rows):
            level["track"][row] = floor & ~(holes >> stagger)
    return centre


@kernel
def _fork(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """Two lanes that part and meet again. The right one is wider, but broken in the middle."""
    width, middle = 6 - hardness // 30, (start + end) >> 1
    reach, gap = 3 + (bits53(level) & 1), hardness // 30
    centre = min(max(centre, 6), 10)
    for row in range(start, end):
        apart = min(row - start, end - 1 - row, 2 * reach) >> 1
        wider = 0 if abs(row - middle) < gap else strip(centre + apart, width + 1)
        level["track"][row] = strip(centre - apart, width) | wider
    return centre


@kernel
def _slalom(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """A road with deep bites taken from its left and right in turn."""
    width, bite = 12 - hardness // 25, 4 + hardness // 70
    length, rest = 5 + hardness // 25 + (bits53(level) & 3), 5 - hardness // 25
    road = strip(centre, width)
    for row in range(start, end):
        level["track"][row] = road
    for turn, first in enumerate(range(start + rest, end, length + rest)):
        for row in range(first, min(first + length, end)):
            level["track"][row] = road & (road >> bite if turn & 1 else road << bite)
    return centre


@kernel
def _stairs(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """Blocks that step across the track."""
    width, length = 9 - hardness // 20, 6 + (bits53(level) & 3)
    gap, column = hardness // 45, centre
    for step, first in enumerate(range(start, end, length + gap)):
        column = _sway(centre, 2 * step)
        for row in range(first, min(first + length, end)):
            level["track"][row] = strip(column, width)
    return column


@kernel
def _rails(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """Parallel lanes, tied together now and then."""
    width, gap = 5 - hardness // 30, 1 + hardness // 50
    lanes = 2 if width > 3 else 3
    bed = strip(centre, lanes * (width + gap) - gap)
    rails = 0
    for lane in range(lanes):
        rails |= (bed & ~(bed << width)) << lane * (width + gap)
    ties = 12 + (bits53(level) & 7)
    for row in range(start, end):
        level["track"][row] = bed if (row - start) % ties < 2 else rails
    return centre


@kernel
def _beads(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """A way that swells and pinches."""
    neck, half = 6 - hardness // 20, 5 + bits53(level) % 3
    for row in range(start, end):
        swell = abs((row - start) % (2 * half) - half)
        level["track"][row] = strip(centre, neck + (swell & ~1))
    return centre


@kernel
def _rings(level: Record, start: int, end: int, centre: int, hardness: int) -> int:
    """A chain of frames, each around a pit."""
    rim, pit = 5 - hardness // 30, 2 + 2 * (hardness // 45)
    length, bar = 4 + hardness // 20 + (bits53(level) & 3), 5 - hardness // 40
    floor = strip(centre, pit + 2 * rim)
    frame = floor & ~((floor << rim) & (floor >> rim))
    for row in range(start, end):
        level["track"][row] = floor if (row - start) % (bar + length) < bar else frame
    return centre


@kernel
def draw_section(level: Record, kind: int, start: int, end: int, centre: int, hardness: int) -> int:
    """Draw the kind with this number, from 0 to `KINDS` - 1, on empty rows."""
    if kind == 0:
        return _ribbon(level, start, end, centre, hardness)
    if kind == 1:
        return _bridge(level, start, end, centre, hardness)
    if kind == 2:
        return _islands(level, start, end, centre, hardness)
    if kind == 3:
        return _hurdles(level, start, end, centre, hardness)
    if kind == 4:
        return _sieve(level, start, end, centre, hardness)
    if kind == 5:
        return _fork(level, start, end, centre, hardness)
    if kind == 6:
        return _slalom(level, start, end, centre, hardness)
    if kind == 7:
        return _stairs(level, start, end, centre, hardness)
    if kind == 8:
        return _rails(level, start, end, centre, hardness)
    if kind == 9:
        return _beads(level, start, end, centre, hardness)
    return _rings(level, start, end, centre, hardness)
