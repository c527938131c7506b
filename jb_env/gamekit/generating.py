"""The contract of a level generator, and the dice that generators written in Python share."""

import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from jb_env.gamekit.level import BaseLevel, Origin
from jb_env.kernels.types import Array, PackedLevel, Record
from jb_env.util.options import Option, int_range, real, refuse_unknown, resolve

DEFAULT_DIFFICULTY = 0.5
LEVEL_SEED = int_range(0, 2**63 - 1)
_MUTATED = ", mutated"
_T = TypeVar("_T")
_L = TypeVar("_L", bound=BaseLevel)


class LevelGenerator(ABC, Generic[_L]):
    """Makes and mutates one game's levels under one set of options, the same on every platform."""

    options: ClassVar[tuple[Option, ...]] = ()
    file_stem: ClassVar[str] = "level"  # what a level's file is called in a folder
    # A generator may also be compiled, so that an env can make a new level for every episode.
    # The kernel overwrites a packed level, given a seed, a difficulty and the record in `style`.
    kernel: ClassVar[Callable[[PackedLevel, int, float, Record], None] | None] = None
    style: Array = np.zeros(1)

    def __init__(self, **options: Any) -> None:
        refuse_unknown(options, [option.name for option in self.options], "generator option")
        self.settings = resolve(self.options, options)

    def compiled(self) -> Callable[[PackedLevel, int, float, Record], None] | None:
        """The kernel for these options. Only the one that an env uses is ever compiled."""
        return type(self).kernel

    def make(self, seed: int, difficulty: float = DEFAULT_DIFFICULTY) -> _L:
        """The level of this seed and difficulty (0 to 1), which it records as its `origin`."""
        origin = Origin(
            LEVEL_SEED.check("seed", seed), float(real(0, 1).check("difficulty", difficulty))
        )
        level = self._make(*origin)
        level.name, level.origin = origin.name, origin
        return level

    @abstractmethod
    def _make(self, seed: int, difficulty: float) -> _L: ...

    @abstractmethod
    def mutate(self, level: _L, seed: int) -> _L:
        """A nearby level, which the seed fixes. It may not be winnable."""

    def file_name(self, level: _L, seed: int, number: int) -> str:
        """Of a generated level in a folder. A run of stages must be numbered from 1."""
        return f"{self.file_stem}_{number}{level.suffixes[0]}"

    def might_name(self, name: str, first_seed: int, count: int) -> bool:
        """Whether `file_name` could give this name to one of so many levels, from a seed on."""
        found = re.fullmatch(rf"{self.file_stem}_([0-9]+)\.\w+", name)
        return found is not None and 1 <= int(found[1]) <= count


def mutated_name(level: BaseLevel) -> str:
    return level.name.removesuffix(_MUTATED) + _MUTATED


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
