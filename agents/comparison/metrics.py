"""A metric's mean over seeds, and how its numbers are written."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jb_agents.gauntlet.tracks import TRACKS
from jb_env.gamekit.game import Game
from jb_env.kernels.types import Array
from jb_env.util.stats import CONFIDENCE, Estimate, over_seeds, welch

_PARTS = {name for track in TRACKS.values() for name in track.parts}
_RATES = {"success", "success_without_falls", *_PARTS}
_Values = Sequence[float] | Array


class Scale(NamedTuple):
    """The values that a metric can take, which no interval may leave."""

    lowest: float = -math.inf
    highest: float = math.inf
    is_rate: bool = False
    digits: int = 1  # enough to tell its values apart

    @classmethod
    def of(cls, metric: str, values: _Values, game: type[Game] | None) -> "Scale":
        """From all methods' values. `game` is None if some are a user's own numbers."""
        least, most = float(min(values)), float(max(values))
        # A user's own success may be in percent already, and is then a number like any other.
        is_share = least >= 0 and most <= 1
        is_rate = is_share and metric in _RATES
        spread = (100 if is_rate else 1) * (most - least or abs(most)) or 1
        digits = min(max(2 - math.floor(math.log10(spread * 5)), 1), 8)
        if is_rate or (is_share and game and metric == "progress"):
            return cls(0, 1, is_rate, digits)
        if game and metric == "return":  # A wrapper may have added to a curve's rewards.
            return cls(highest=max(game.highest_return, most), digits=digits)
        return cls(0 if game and least >= 0 else -math.inf, digits=digits)

    def mean(self, values: _Values, confidence: float = CONFIDENCE) -> Estimate:
        """With Student's interval, as far as that is possible."""
        mean, low, high = over_seeds(values, confidence)
        limits = self.lowest, self.highest
        # A collapsed seed stretches Student's interval just as far to the other side.
        if _has_collapse(values) and not self.is_rate:
            limits = min(values), max(values)
        return Estimate(mean, *np.clip([low, high], *limits).tolist())

    def difference(
        self, values: _Values, baseline: _Values, confidence: float = CONFIDENCE
    ) -> Estimate:
        """With Welch's interval, as far as the two means' own intervals reach."""
        mean, low, high = welch(values, baseline, confidence)
        one, other = self.mean(values, confidence), self.mean(baseline, confidence)
        # A mean without an interval may lie anywhere on the scale.
        lows = np.fmax([one.low, other.low], self.lowest)
        highs = np.fmin([one.high, other.high], self.highest)
        limits = lows[0] - highs[1], highs[0] - lows[1]
        if may_part_by_chance(len(values), len(baseline), confidence):
            limits = min(limits[0], 0), max(limits[1], 0)
        return Estimate(mean, *np.clip([low, high], *limits).tolist())

    def write(self, number: float, sign: str = "") -> str:
        factor, unit = (100, "%") if self.is_rate else (1, "")
        return f"{factor * number:{sign}z,.{self.digits}f}{unit}"


def _has_collapse(values: _Values) -> bool:
    """Whether one gap is nearly all of the seeds' range, and large beside the values themselves."""
    gap = np.diff(np.sort(values)).max(initial=0)
    return len(values) > 2 and bool(gap > max(0.9 * np.ptp(values), 0.25 * np.abs(values).max()))


def may_part_by_chance(seeds: int, others: int, confidence: float) -> bool:
    """Whether all of one method's seeds may well beat all of an equal one's: a permutation test."""
    return 2 / math.comb(seeds + others, seeds) > 1 - confidence


def metric_words(metric: str) -> str:
    return f"success ({metric.replace('_', ' ')})" if metric in _PARTS else metric
