"""What the level generators share: their arguments, their names and their dice."""

import random
import re
from collections.abc import Sequence
from typing import TypeVar

from jb_env.util.options import real, whole

DEFAULT_DIFFICULTY = 0.5
_T = TypeVar("_T")


def check_arguments(seed: int, difficulty: float) -> tuple[int, float]:
    seed = whole(0, 2**63 - 1).check("seed", seed)
    return seed, float(real(0, 1).check("difficulty", difficulty))


def generated_name(seed: int, difficulty: float) -> str:
    return f"seed {seed}, difficulty {difficulty:g}"


def difficulty_in(name: str) -> float | None:
    """The generator's setting, if this is the name of a generated level."""
    found = re.fullmatch(r"seed [0-9]+, difficulty ([01](\.[0-9]+)?)", name)
    return float(found[1]) if found else None


class Dice:
    """Random choices that are the same on every platform and in every Python.

    Python promises that of `Random.random` alone, so all else is built on it.
    """

    def __init__(self, seed: int) -> None:
        self.roll = random.Random(seed).random

    def between(self, low: int, high: int) -> int:
        """A whole number from `low` to `high`, both included."""
        return low + int(self.roll() * (high - low + 1))

    def around(self, middle: float, spread: float = 0.5) -> int:
        """A whole number whose mean is `middle`, if `spread` is a multiple of a half."""
        return int((middle + 0.5 + spread * (2 * self.roll() - 1)) // 1)

    def chance(self, share: float) -> bool:
        return self.roll() < share

    def pick(self, choices: Sequence[_T]) -> _T:
        return choices[self.between(0, len(choices) - 1)]

    def sample(self, choices: Sequence[_T], count: int) -> list[_T]:
        left = list(choices)
        for place in range(count):
            other = self.between(place, len(left) - 1)
            left[place], left[other] = left[other], left[place]
        return left[:count]
