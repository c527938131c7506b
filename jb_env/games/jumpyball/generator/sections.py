"""The kinds of section that generated levels are composed of.

A section is a sequence of pieces, and a piece is some rows with the same tiles. Each kind gives
its piece number `n`, as (tiles, rows), for a section that begins around the column `centre`, is as
hard as `hardness` (0 to 100) says and has about `left` rows to go. `bits` are the section's
random bits. All kinds head right first; the generator mirrors half of the sections.

The kinds have no loops, which keeps their compilation short. For the same reason no kernel here
is called with a literal number: Numba would compile a copy for each one.
"""

from jb_env.games.jumpyball.state import COLUMNS
from jb_env.kernels.jit import kernel

LONGEST_PIECE = 16
LEFTMOST, RIGHTMOST = 3, 13  # the range of a section's centre


@kernel
def strip(centre: int, width: int) -> int:
    """A row with `width` tiles around `centre`, moved inward where the edge would cut it."""
    first = centre - (width >> 1)
    first = 0 if first < 0 else COLUMNS - width if first + width > COLUMNS else first
    return ((1 << width) - 1) << first


@kernel
def _sway(centre: int, distance: int) -> int:
    """The column reached by going right from `centre`, and turning back at either side."""
    span = RIGHTMOST - LEFTMOST
    return RIGHTMOST - abs((centre - LEFTMOST + distance) % (2 * span) - span)


@kernel
def _ribbon(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """An unbroken band that winds from side to side."""
    return strip(_sway(centre, n), 8 - hardness // 17), 4 - (hardness + (bits & 31)) // 50


@kernel
def _bridge(n: int, left: int, centre: int, hardness: int) -> tuple[int, int]:
    """A straight, narrow way with a funnel at each end."""
    return strip(centre, 5 - hardness // 26 + (0 if n and left > 3 else 2)), 3


@kernel
def _islands(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """Separate blocks, to the left and to the right in turn."""
    if not n & 1:
        return 0, 2 + hardness // 35
    shift = 1 + hardness // 60 + ((bits >> n) & 1)
    tiles = strip(_sway(centre, -shift if n & 2 else shift), 8 - hardness // 19)
    return tiles, 8 - hardness // 22


@kernel
def _hurdles(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """Wide bars with nothing between them."""
    if not n & 1:
        return 0, 2 + hardness // 25
    return strip(centre, 10 - hardness // 20 + (bits & 2)), 7 - hardness // 20 + (bits & 1)


@kernel
def _sieve(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """A wide floor with staggered holes."""
    floor = strip(centre, 12 - hardness // 25)
    if n & 1:
        return floor, 3 - hardness // 35
    holes = 0x30C30C3 if hardness < 45 else 0x71C71C7  # two or three columns in every six
    return floor & ~(holes >> (bits & 3) + (3 if n & 2 else 0)), 2 + hardness // 35


@kernel
def _fork(n: int, left: int, centre: int, hardness: int) -> tuple[int, int]:
    """Two lanes that part and meet again. The right one is wider, but broken in the middle."""
    width = 5 - hardness // 28
    apart = n + 1 if n < 3 else left >> 1 if left < 8 else 4
    middle = 6 if centre < 6 else 10 if centre > 10 else centre
    broken = 5 <= n < 5 + hardness // 20
    return strip(middle - apart, width) | (0 if broken else strip(middle + apart, width + 1)), 2


@kernel
def _slalom(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """A road with deep bites taken from its left and right in turn."""
    road = strip(centre, 10 - hardness // 34)
    if n & 1:
        return road, 4 - hardness // 35
    bite = 4 + hardness // 45
    return road & (road >> bite if n & 2 else road << bite), 5 + hardness // 25 + (bits & 3)


@kernel
def _stairs(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """Blocks that step across the track."""
    if n & 1:
        return 0, hardness // 25
    return strip(_sway(centre, n + 2), 7 - hardness // 22), 5 + (bits & 3)


@kernel
def _rails(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """Parallel lanes, tied together now and then."""
    width, gap = 4 - hardness // 30, 2 + hardness // 50
    pitch = width + gap
    bed = strip(centre, width + (pitch if width > 2 else 2 * pitch))
    if n & 1:
        return bed, 2
    lane = bed & ~(bed << width)
    return bed & (lane | lane << pitch | lane << 2 * pitch), 9 + (bits & 3)


@kernel
def _beads(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """A way that swells and pinches."""
    swell = abs((n & 3) - 2)
    rows = 2 + (bits & 1) if swell else 3 + hardness // 20
    return strip(centre, 4 - hardness // 28 + 2 * swell), rows


@kernel
def _rings(n: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """A chain of frames, each around a pit."""
    rim, pit = 4 - hardness // 30, 2 + 2 * (hardness // 35)
    floor = strip(centre, pit + 2 * rim)
    if n & 1:
        return floor, 4 - hardness // 40
    return floor & ~(floor << rim & floor >> rim), 4 + hardness // 20 + (bits & 3)


@kernel
def piece(kind: int, n: int, left: int, centre: int, hardness: int, bits: int) -> tuple[int, int]:
    """A piece of the kind with this number, in `OBSTACLES`."""
    if kind == 0:
        return _ribbon(n, centre, hardness, bits)
    if kind == 1:
        return _bridge(n, left, centre, hardness)
    if kind == 2:
        return _islands(n, centre, hardness, bits)
    if kind == 3:
        return _hurdles(n, centre, hardness, bits)
    if kind == 4:
        return _sieve(n, centre, hardness, bits)
    if kind == 5:
        return _fork(n, left, centre, hardness)
    if kind == 6:
        return _slalom(n, centre, hardness, bits)
    if kind == 7:
        return _stairs(n, centre, hardness, bits)
    if kind == 8:
        return _rails(n, centre, hardness, bits)
    if kind == 9:
        return _beads(n, centre, hardness, bits)
    return _rings(n, centre, hardness, bits)
