"""Generated stages: tiers of ledges from a small vocabulary, with pipes above and returns below."""

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, Dice, LevelGenerator, mutated_name
from jb_env.games.mario_bros.dead_ends import dead_ends
from jb_env.games.mario_bros.level import MAX_DELAY, Level
from jb_env.games.mario_bros.state import COLUMNS, MAX_ENEMIES, ROWS

_Ledges = list[tuple[int, int]]  # each one's first column, and the one after its last
_Grid = list[list[str]]

# The tiers' rows, from the top. Mario fits under five rows, and jumps onto six.
_THREE_TIERS = ((10, 15, 20), (9, 14, 20), (8, 14, 20), (9, 14, 19), (8, 13, 19), (9, 15, 20))
_FOUR_TIERS = ((6, 11, 16, 21), (5, 10, 15, 20), (5, 11, 16, 21), (5, 10, 16, 21))
_MIDDLE = COLUMNS // 2
_LEAST_GAP, _LEAST_LEDGE = 11, 12  # in columns; Mario is nearly 7 wide
_PIPE_COLUMNS = 22  # The ledge under a pipe must be this long for its enemies to land on it.
_POW_GAP = 28  # leaves him room on either side of the block
_LAST_POW = 0.5  # From this difficulty on there is no POW block, which a blind player can hit.


def generate_level(seed: int, difficulty: float = DEFAULT_DIFFICULTY) -> Level:
    """Generate a Mario Bros. stage.

    Args:
        seed: The random seed. The same arguments give the same stage on every platform.
        difficulty: From 0 to 1. A higher value gives more enemies and shorter ledges.

    Returns:
        The stage.

    Example:
        >>> from jb_env.games.mario_bros import generate_level
        >>> env = jb_env.make("JB-MarioBros-v0", level=generate_level(seed=7, difficulty=0.5))
    """
    return MarioBrosGenerator().make(seed, difficulty)


class MarioBrosGenerator(LevelGenerator[Level]):
    file_stem = "stage"

    def _make(self, seed: int, difficulty: float) -> Level:
        dice = Dice(seed)
        enemies = max(dice.around(2 + 8 * difficulty, 1), 2)
        crabs = min(max(dice.around(enemies * (0.75 * difficulty - 0.02), 0.7), 0), enemies - 1)
        counts = f"{enemies - crabs} {crabs} {max(dice.around(4.5 - 3 * difficulty, 0.8), 1)}"
        has_pow = difficulty < _LAST_POW and dice.chance(0.4)
        while True:
            level = Level("\n".join([*map("".join, _draw(dice, difficulty, has_pow)), counts]))
            if has_pow == (level.pow is not None) and not dead_ends(level):
                return level

    def mutate(self, level: Level, seed: int) -> Level:
        """The same ledges, with one turtle, one crab or one second of delay more or less."""
        dice = Dice(seed)
        while True:
            counts = [level.turtles, level.crabs, level.delay]
            counts[dice.between(0, 2)] += dice.pick((-1, 1))
            turtles, crabs, delay = counts
            if min(counts) >= 0 and 0 < turtles + crabs <= MAX_ENEMIES and delay <= MAX_DELAY:
                text = "\n".join([*level.lines[:ROWS], f"{turtles} {crabs} {delay}"])
                return Level(text, mutated_name(level))


def _draw(dice: Dice, difficulty: float, has_pow: bool) -> _Grid:
    rows = dice.pick(_FOUR_TIERS if dice.chance(0.1 + 0.7 * difficulty) else _THREE_TIERS)
    is_lopsided = dice.chance(0.3)
    tiers = [_top_tier(dice, is_lopsided)]
    while len(tiers) < len(rows):
        ledges = (_lopsided_tier if is_lopsided else _mirrored_tier)(dice, difficulty)
        if _is_roomy(ledges) and _catches(ledges, tiers[-1]):
            tiers.append(ledges)
    grid = [["-"] * COLUMNS for _ in range(ROWS)]
    for row, ledges in zip(rows, tiers, strict=True):
        for first, end in ledges:
            grid[row][first:end] = "p" * (end - first)

    pipes = _add_pipes(grid, rows[0], tiers[0], dice.between(16, 18))
    lower = 0
    if dice.chance(0.8 * difficulty) and rows[1] - rows[0] > 5:  # A pipe is nearly six rows tall.
        lower = _add_pipes(grid, rows[1], tiers[1], dice.between(8, 11))
    targets = dice.sample(
        range(pipes + 1, pipes + lower + 1) or range(1, pipes + 1), lower or pipes
    )
    floor_row, inset = 24 if rows[-1] == 21 else 23, dice.between(9, 12)
    grid[floor_row][inset], grid[floor_row][-1 - inset] = str(targets[0]), str(targets[-1])

    start = dice.between(_MIDDLE - 25, _MIDDLE + 25)
    if has_pow:
        start = _add_pow(grid, rows[-1], tiers[-1]) or start
    grid[floor_row][start] = "m"
    return grid


def _mirror(half: _Ledges) -> _Ledges:
    """Ledges of the left half with their images. One that ends in the middle joins its own."""
    whole = [(a, COLUMNS - a if b == _MIDDLE else b) for a, b in half]
    return whole + [(COLUMNS - b, COLUMNS - a) for a, b in reversed(half) if b != _MIDDLE]


def _top_tier(dice: Dice, is_lopsided: bool) -> _Ledges:
    if is_lopsided:
        length = dice.between(36, 70)
        return [(0, length)] if dice.chance(0.5) else [(COLUMNS - length, COLUMNS)]
    if dice.chance(0.25):
        return _mirror([(0, dice.between(24, 30)), (dice.between(44, 50), _MIDDLE)])
    return _mirror([(0, dice.between(26, 50))])


def _mirrored_tier(dice: Dice, difficulty: float) -> _Ledges:
    """Long ledges at first, and more and shorter ones as the difficulty rises."""
    between = dice.between
    plain = (
        [(0, between(30, 50))],  # wings
        [(between(22, 40), _MIDDLE)],  # a bridge
        [(between(8, 22), between(42, 53))],  # two rafts
    )
    broken = (
        [(0, between(12, 28)), (between(32, 46), _MIDDLE)],  # a bridge between wings
        [(0, between(12, 16)), (between(24, 30), between(46, 54))],  # rafts between wings
        [(between(6, 12), between(26, 36)), (between(42, 50), _MIDDLE)],  # three rafts
    )
    return _mirror(dice.pick(broken if dice.chance(0.25 + 0.55 * difficulty) else plain))


def _lopsided_tier(dice: Dice, difficulty: float) -> _Ledges:
    count = 1 + dice.chance(0.6 + 0.4 * difficulty) + dice.chance(0.4 * difficulty)
    edges = sorted(dice.sample(range(0, COLUMNS + 1, 4), 2 * count))
    # A ledge that comes near the screen's edge runs up to it.
    edges = [0 if at < 12 else COLUMNS if at > COLUMNS - 12 else at for at in edges]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _gaps(ledges: _Ledges) -> _Ledges:
    """The gaps of a tier. One across the screen's edge ends beyond the last column."""
    starts = [first for first, _ in ledges[1:]] + [ledges[0][0] + COLUMNS]
    return [(end, start) for (_, end), start in zip(ledges, starts, strict=True) if start > end]


def _is_roomy(ledges: _Ledges) -> bool:
    gaps, lengths = _gaps(ledges), [end - first for first, end in ledges]
    is_split = len(gaps) >= len(ledges) - (ledges[0][0] == 0 and ledges[-1][1] == COLUMNS)
    return (
        is_split
        and min(lengths) >= _LEAST_LEDGE
        and 48 <= sum(lengths) <= 100
        and all(end - first >= _LEAST_GAP for first, end in gaps)
    )


def _catches(ledges: _Ledges, above: _Ledges) -> bool:
    """Whether a walker that drops off the tier above lands on this one, as in a cascade."""
    drops = [at % COLUMNS for first, end in _gaps(above) for at in (first + 4, end - 5)]
    return all(any(first <= at < end for first, end in ledges) for at in drops)


def _add_pipes(grid: _Grid, row: int, ledges: _Ledges, inset: int) -> int:
    """Put an exit pipe on each ledge that runs far enough from a side. Returns how many."""
    columns = [inset] * (ledges[0][0] == 0 and ledges[0][1] >= _PIPE_COLUMNS)
    columns += [-1 - inset] * (
        ledges[-1][1] == COLUMNS and ledges[-1][0] <= COLUMNS - _PIPE_COLUMNS
    )
    for column in columns:
        grid[row - 2][column] = "c"
    return len(columns)


def _add_pow(grid: _Grid, row: int, ledges: _Ledges) -> int | None:
    """Hang the block in a wide gap of the lowest tier, and give a start that is clear of it."""
    for first, end in _gaps(ledges):
        middle = (first + end) // 2
        if end - first >= _POW_GAP and 40 <= middle <= COLUMNS - 40:
            grid[row + 2][middle] = "b"
            return middle - 14
    return None
