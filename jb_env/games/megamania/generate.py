"""Generated maps: mirrored figures, filled with enemies that never overlap."""

from collections.abc import Callable

from jb_env.gamekit.generating import DEFAULT_DIFFICULTY, Dice, LevelGenerator, mutated_name
from jb_env.games.megamania.level import ENEMY_SPACES, Level, map_text
from jb_env.games.megamania.screening import resists_blind_play
from jb_env.games.megamania.state import MAX_ENEMIES, MAX_SPEED, ROWS

_Place = tuple[int, int]  # a line of the formation, and the spaces before an enemy
_MIDDLE = 36  # the spaces before an enemy in the middle of the screen
_FORMATIONS = 12  # of which the one nearest to the wanted number of enemies is taken
_SCREENED_FROM, _BLIND_GAMES, _MOST_BLIND_WINS = 0.5, 80, 1

# An enemy is a little taller than a line. By speed, which chooses its look: the least spaces by
# which the next line can be shifted for the drawings to share no pixel.
_LEAST_STAGGER = (4, 5, 6, 7, 4, 4, 4, 6, 4)

# Whether a figure has an enemy `out` columns from its middle and `down` lines from its top. It
# reaches `wide` columns to either side, and `last` lines down. Lines are staggered like bricks.
_FIGURES: dict[str, Callable[[int, int, int, int], bool]] = {
    "block": lambda out, down, wide, last: True,
    "wedge": lambda out, down, wide, last: out <= wide - down,
    "pyramid": lambda out, down, wide, last: out <= wide - (last - down),
    "V": lambda out, down, wide, last: wide - 4 <= out + down <= wide + 1,
    "arch": lambda out, down, wide, last: wide - 4 <= out + last - down <= wide + 1,
    "diamond": lambda out, down, wide, last: out <= wide - abs(2 * down - last) // 2,
    "hourglass": lambda out, down, wide, last: out <= wide - min(down, last - down),
    "wings": lambda out, down, wide, last: out >= max(wide - 4, 2),
    "ring": lambda out, down, wide, last: out >= wide - 1 or down in (0, last),
    "fangs": lambda out, down, wide, last: abs(2 * out - wide - 1) <= 2 * (last - down) + 1,
    "gate": lambda out, down, wide, last: out >= wide - 2 or down <= 1,
}


def generate_level(seed: int, difficulty: float = DEFAULT_DIFFICULTY) -> Level:
    """Generate a Megamania map.

    Args:
        seed: The random seed. The same arguments give the same map on every platform.
        difficulty: From 0 to 1. A higher value gives more enemies, which are faster and lower.

    Returns:
        The map.

    Example:
        >>> from jb_env.games.megamania import generate_level
        >>> env = jb_env.make("JB-Megamania-v0", level=generate_level(seed=7, difficulty=0.3))
    """
    return MegamaniaGenerator().make(seed, difficulty)


class MegamaniaGenerator(LevelGenerator[Level]):
    file_stem = "map"

    def _make(self, seed: int, difficulty: float) -> Level:
        dice = Dice(seed)
        while True:
            speed = min(max(dice.around(1.5 + 7.5 * difficulty, 1), 1), MAX_SPEED)
            wanted = dice.around(8 + 32 * difficulty, 3)
            formations = [_formation(dice, speed, difficulty) for _ in range(_FORMATIONS)]
            misses = [abs(len(each) - wanted) for each in formations]
            level = Level(map_text(speed, dice.pick("RLBS"), formations[misses.index(min(misses))]))
            # Enemies that wrap round the screen come to a fixed gun, so most maps need no skill.
            if difficulty < _SCREENED_FROM or resists_blind_play(
                level, _BLIND_GAMES, _MOST_BLIND_WINS
            ):
                return level

    def mutate(self, level: Level, seed: int) -> Level:
        """The speed changes by at most one, and one enemy goes, comes or moves to a free place."""
        dice, places = Dice(seed), level.places
        speed = min(max(level.speed + dice.between(-1, 1), 1), MAX_SPEED)
        removes = len(places) > 1 and (len(places) == MAX_ENEMIES or dice.chance(0.5))
        if removes:
            del places[dice.between(0, len(places) - 1)]
        free = [
            (row, spaces)
            for row in range(ROWS)
            for spaces in range(0, 2 * _MIDDLE + 1, ENEMY_SPACES)
            if all(abs(row - r) > 1 or abs(spaces - s) >= ENEMY_SPACES for r, s in places)
        ]
        if free and (not removes or dice.chance(0.5)):
            places.append(dice.pick(free))
        return Level(map_text(speed, level.mode, places), mutated_name(level))


def _formation(dice: Dice, speed: int, difficulty: float) -> list[_Place]:
    """It hangs lower at a higher difficulty, which leaves less time to dodge."""
    lowest = min(max(dice.around(2.5 + 2.5 * difficulty, 1), 2), ROWS - 1)
    if dice.chance(0.2):
        return _ranks(dice, lowest)
    pitch = ENEMY_SPACES if dice.chance(0.6 - 0.6 * difficulty) else _LEAST_STAGGER[speed - 1]
    has_enemy, last = dice.pick(list(_FIGURES.values())), dice.between(2, lowest)
    wide, stagger = dice.between(3, _MIDDLE // pitch), dice.between(0, 1)
    return [
        (lowest - last + down, _MIDDLE + pitch * column)
        for down in range(last + 1)
        for column in range(-wide, wide + 1)
        if (down + column + stagger) % 2 and has_enemy(abs(column), down, wide, last)
    ]


def _ranks(dice: Dice, lowest: int) -> list[_Place]:
    """Close ranks with an empty line between them, each as long as the last or a step from it."""
    half_pitch, count, change = dice.between(4, 6), dice.between(3, 9), dice.between(-2, 2)
    places: list[_Place] = []
    for row in range(lowest, -1, -2):
        offsets = [half_pitch * (2 * place - count + 1) for place in range(count)]
        rank = [_MIDDLE + offset for offset in offsets if abs(offset) <= _MIDDLE]
        places += [(row, spaces) for spaces in rank]
        count += change
    return places
