"""Means and rates with 95% intervals."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_RESAMPLES = 2000
_Z = 1.959963984540054


class Estimate(NamedTuple):
    """A mean with its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.2f} [{self.low:.2f}, {self.high:.2f}]"


def wilson(successes: float, count: int) -> Estimate:
    """A rate with Wilson's score interval, which stays honest at 0% and 100%."""
    rate, prior = float(successes / count), _Z * _Z / count
    middle = (rate + prior / 2) / (1 + prior)
    half = math.sqrt(prior * rate * (1 - rate) + prior * prior / 4) / (1 + prior)
    return Estimate(rate, middle - half if rate else 0.0, middle + half if rate < 1 else 1.0)


def estimate(values: Sequence[float] | NDArray[Any]) -> Estimate:
    """Wilson's interval for bools, and the percentile bootstrap's for numbers."""
    sample, rng = np.asarray(values), np.random.default_rng(0)
    if sample.dtype == bool:
        return wilson(sample.sum(), len(sample))
    means = [rng.choice(sample, len(sample)).mean() for _ in range(_RESAMPLES)]
    low, high = np.quantile(means, [0.025, 0.975]).tolist()
    return Estimate(float(sample.mean()), low, high)
