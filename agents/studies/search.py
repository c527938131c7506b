"""A search among generated levels for those of a given hardness."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jb_agents.studies.hardness import measure_hardness
from jb_env.gamekit.level import BaseLevel
from jb_env.util.errors import UserError
from jb_env.util.options import real

# A level is measured again and again while it may be near: with this effort, and then kept only
# if the mean so far lies within this distance.
_ROUNDS = ((0.12, 0.06), (0.4, 0.03), (1.0, 0.015))
_FIRST_SEED = 2**32  # of the measurements; studies seldom use these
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
        value, is_near = _measure(level, hardness, seed)
        seen.append(value)
        tries, at_an_end = tries + 1, at_an_end + (difficulty in (0, 1))
        if is_near:
            tries = at_an_end = 0
            yield Found(level, seed, difficulty, value)
        elif tries == _MOST_TRIES or at_an_end == _MOST_AT_AN_END:
            far_end = float(setting < 0.5)
            others = [generate(first_seed + k, far_end) for k in range(_RANGE_LEVELS)]
            seen += [measure_hardness(each, effort=_ROUNDS[0][0]).value for each in others]
            low, high = np.quantile(seen, [0.05, 0.95])
            raise UserError(
                f"found no level of hardness {hardness:g} in {tries} tries; this generator "
                f"reaches about {low:.2f} to {high:.2f}, so ask for one well within that range"
            )
        gain = max(_FIRST_GAIN / len(seen) ** 0.5, _LEAST_GAIN)
        setting = min(max(setting + gain * (hardness - value), 0.0), 1.0)


def _measure(level: BaseLevel, wanted: float, seed: int) -> tuple[float, bool]:
    total = weight = 0.0
    for place, (effort, distance) in enumerate(_ROUNDS):
        result = measure_hardness(level, _FIRST_SEED + seed * len(_ROUNDS) + place, effort)
        total, weight = total + effort * result.value, weight + effort
        if abs(total / weight - wanted) > distance:
            return total / weight, False
    return total / weight, True
