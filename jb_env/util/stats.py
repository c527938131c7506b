"""Means and rates with 95% intervals."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from jb_env.util.errors import require

CONFIDENCE = 0.95
FEWEST_SEEDS = 3  # With two, equal methods whose seeds often collapse get a winner once in eight.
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
    blocks = np.array_split(range(_RESAMPLES), 1 + len(sample) // 50)  # to bound the memory
    means = [rng.choice(sample, (len(block), len(sample))).mean(axis=1) for block in blocks]
    low, high = np.quantile(np.concatenate(means), [0.025, 0.975]).tolist()
    return Estimate(float(sample.mean()), low, high)


def over_levels(successes: Sequence[bool], levels: Sequence[int]) -> Estimate:
    """A success rate whose interval also holds for other levels of the same kind.

    Episodes on one level are alike, so whole levels are resampled. Each level must have equally
    many episodes, and there should be some dozens of levels.
    """
    places = np.unique(levels, return_inverse=True)[1]
    resampled = estimate(np.bincount(places, successes) / np.bincount(places))
    fixed = wilson(sum(successes), len(successes))  # The bootstrap has no width at 0% and 100%.
    return Estimate(fixed.mean, min(fixed.low, resampled.low), max(fixed.high, resampled.high))


def over_seeds(values: Sequence[float] | NDArray[Any], confidence: float = CONFIDENCE) -> Estimate:
    """The mean of one value for each training seed, with Student's interval.

    The bootstrap would be too narrow for so few values. Without a spread, the bounds are NaN.
    """
    return _t_interval(*_of_mean(values), confidence)


def welch(
    values: Sequence[float] | NDArray[Any],
    baseline: Sequence[float] | NDArray[Any],
    confidence: float = CONFIDENCE,
) -> Estimate:
    """The difference of two means over training seeds, with Welch's interval.

    The two may differ in their spread and in their number of seeds. If either has only one seed,
    or neither has a spread, the bounds are NaN.
    """
    (mean, variance, freedom), (base, base_variance, base_freedom) = map(
        _of_mean, (values, baseline)
    )
    total = variance + base_variance
    if total > 0:
        freedom = 1 / (
            (variance / total) ** 2 / freedom + (base_variance / total) ** 2 / base_freedom
        )
    return _t_interval(mean - base, total, freedom, confidence)


def _of_mean(values: Sequence[float] | NDArray[Any]) -> tuple[float, float, float]:
    """The mean, its variance, and the degrees of freedom of that variance."""
    # Unlike NumPy's, these sums are exact, so equal values have exactly no spread.
    sample = [float(value) for value in values]
    variance = statistics.variance(sample) / len(sample) if len(sample) > 1 else math.nan
    return statistics.mean(sample), variance, len(sample) - 1


def _t_interval(mean: float, variance: float, freedom: float, confidence: float) -> Estimate:
    if not variance > 0:
        return Estimate(mean, math.nan, math.nan)
    # scipy.stats has the same quantile, but takes a second to import.
    quantile = require("scipy.special", "plots").stdtrit(freedom, (1 + confidence) / 2)
    half = float(quantile) * math.sqrt(variance)
    return Estimate(mean, mean - half, mean + half)
