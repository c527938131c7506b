"""Intervals over training seeds and over levels."""

import math

import numpy as np
import pytest

from jb_env.util.stats import over_levels, over_seeds, welch, wilson

stats = pytest.importorskip("scipy.stats")


@pytest.mark.parametrize("sizes", [(2, 2), (3, 10), (5, 5)])
def test_the_intervals_are_those_of_scipy(sizes):
    rng = np.random.default_rng(0)
    one, other = rng.normal(5, 3, sizes[0]), rng.normal(0, 1, sizes[1])
    expected = stats.ttest_ind(one, other, equal_var=False).confidence_interval()
    assert welch(one, other) == pytest.approx((one.mean() - other.mean(), *expected))
    assert over_seeds(one)[1:] == pytest.approx(stats.ttest_1samp(one, 0).confidence_interval())


def test_neither_one_seed_nor_equal_seeds_give_an_interval():
    assert all(map(math.isnan, (*over_seeds([3])[1:], *welch([1, 2], [3])[1:])))
    assert all(map(math.isnan, (*over_seeds([0.1] * 3)[1:], *welch([0.1] * 3, [0.2] * 5)[1:])))


def test_episodes_on_one_level_do_not_count_as_independent():
    levels = np.repeat(range(60), 10).tolist()
    rate = over_levels([level % 2 == 0 for level in levels], levels)
    assert rate.mean == 0.5
    assert rate.high - rate.low == pytest.approx(2 * 1.96 * 0.5 / math.sqrt(60), rel=0.1)
    assert over_levels([True] * 600, levels) == pytest.approx(wilson(600, 600))
