"""A search among generated levels for those of a given hardness."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jb_agents.studies.hardness import measure_hardness
from jb_env.gamekit.level import BaseLevel
from jb_env.util.errors import UserError
from jb_env.util.options import real

# A level gets a quick measurement, and the full one only if that comes near. The full one is the
# same as a study's, which therefore confirms it.
_QUICK_EFFORT, _NEAR, _TOLERANCE = 0.15, 0.05, 0.025
_MOST_TRIES, _MOST_AT_AN_END, _RANGE_LEVELS = 1000, 20, 4
_FIRST_GAIN, _LEAST_GAIN = 2.0, 0.4


class Found(NamedTuple):
    level: BaseLevel
    seed: int
    difficulty: float
    hardness: float


def search(
    generate: Callable[[int, float], BaseLevel], hardness: float, first_seed: int = 0
) -> Iterator[Found]:
    """Levels near a hardness, from the generator's seeds in order. Each miss moves its setting."""
    hardness = real(0, 1).check("hardness", hardness)
    setting, seen, tries, at_an_end = 0.5, [], 0, 0
    for seed in itertools.count(first_seed):
        difficulty = round(setting, 2)
        level = generate(seed, difficulty)
        value, is_near = _measure(level, hardness)
        seen.append(value)
        tries, at_an_end = tries + 1, at_an_end + (difficulty in (0, 1))
        if is_near:
            tries = at_an_end = 0
            yield Found(level, seed, difficulty, value)
        elif tries == _MOST_TRIES or at_an_end == _MOST_AT_AN_END:
            far_end = float(setting < 0.5)
            others = [generate(first_seed + k, far_end) for k in range(_RANGE_LEVELS)]
            seen += [_quickly(each) for each in others]
            low, high = np.quantile(seen, [0.05, 0.95])
            raise UserError(
                f"found no level of hardness {hardness:g} in {tries} tries; this generator "
                f"reaches about {low:.2f} to {high:.2f}, so ask for one well within that range"
            )
        gain = max(_FIRST_GAIN / len(seen) ** 0.5, _LEAST_GAIN)
        setting = min(max(setting + gain * (hardness - value), 0.0), 1.0)


def _quickly(level: BaseLevel) -> float:
    return measure_hardness(level, 1, _QUICK_EFFORT, explain=False).value


def _measure(level: BaseLevel, wanted: float) -> tuple[float, bool]:
    if abs((value := _quickly(level)) - wanted) > _NEAR:
        return value, False
    value = measure_hardness(level, explain=False).value
    return value, abs(value - wanted) <= _TOLERANCE
