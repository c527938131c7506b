"""Wild levels: random strokes of paint and eraser, with no care for whether they can be won."""

from jb_env.games.jumpyball.generator import compose
from jb_env.games.jumpyball.state import COLUMNS, PACKED_ROWS
from jb_env.kernels.jit import kernel
from jb_env.kernels.rng import bits53, mix, uniform
from jb_env.kernels.types import Array, PackedLevel, Record

_FULL_ROW = (1 << COLUMNS) - 1
_PAD, _PAD_ROWS = 0x0FF0, 12
_MOST_STROKES, _PER_ROWS = 90, 100
_LARGEST_SIZE = 9
_STYLE_SALT = 0x2545F491


@kernel
def generate(level: PackedLevel, seed: int, difficulty: float, style: Record) -> None:
    """Overwrite a packed level. The difficulty is the probability that it starts empty."""
    rows = style["rows"]
    level["rng"] = mix(seed)
    level["rows"] = rows
    level["theme"] = style["themes"][bits53(level) % style["theme_count"]]
    track, checkpoints = level["track"], level["checkpoints"]
    starts_empty = uniform(level) < difficulty
    for row in range(PACKED_ROWS):
        track[row] = 0 if starts_empty or row >= rows else _FULL_ROW
        checkpoints[row] = 0

    # Keeping n with probability 1 / n is log-uniform, and needs no platform's logarithm.
    strokes = 1 + bits53(level) % _MOST_STROKES
    while bits53(level) % strokes:
        strokes = 1 + bits53(level) % _MOST_STROKES
    size = 1 + bits53(level) % _LARGEST_SIZE
    for _ in range(max(strokes * rows // _PER_ROWS, 1)):
        bits = bits53(level)
        paints = (bits & 3 != 0) == starts_empty  # Three strokes in four go against the ground.
        _stroke(track, rows, bits53(level) % rows, size, paints, bits >> 2)
    for row in range(_PAD_ROWS):
        track[row] |= _PAD
    level["rng"] = 0


@kernel
def _stroke(track: Array, rows: int, middle: int, size: int, paints: bool, bits: int) -> None:
    """A box or an ellipse around a row, which reaches about `size` tiles up and down."""
    is_round, centre = bits & 1, (bits >> 1) & 15
    # A third of the strokes lean, by up to a column for each row. Lengths are in quarter tiles.
    lean = ((bits >> 5) & 255) % 9 - 4 if ((bits >> 13) & 255) % 3 == 0 else 0
    height = 2 + ((bits >> 21) & 1023) % (8 * size)
    width = 2 + ((bits >> 31) & 1023) % (4 * size)
    for row in range(max(middle - height // 4, 0), min(middle + height // 4 + 1, rows)):
        tiles, up = 0, 4 * (row - middle)
        for column in range(COLUMNS):
            across = 4 * (column - centre) - lean * (row - middle)
            tall, wide = up * width * is_round, across * height
            tiles |= (tall * tall + wide * wide <= (width * height) ** 2) << column
        old = int(track[row])
        track[row] = old | tiles if paints else old & (_FULL_ROW - tiles)


@kernel
def generate_either(level: PackedLevel, seed: int, difficulty: float, style: Record) -> None:
    """A wild level for half of the seeds, and one of sections for the rest."""
    level["rng"] = mix(seed ^ _STYLE_SALT)
    if bits53(level) & 1:
        generate(level, seed, difficulty, style)
    else:
        compose.generate(level, seed, difficulty, style)
