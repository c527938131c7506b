"""Which of a run's agents is its best: the latest that no earlier one clearly beats.

A point of the curve has few episodes, so the highest is mostly the luckiest, while the last agent,
whose learning rate has run out, is usually the best.
"""

import math
from collections.abc import Iterator, Sequence

from jb_agents.runs.stored import GREEDY, CurvePoint
from jb_agents.training.measuring.curve import EPISODES

_ERRORS = 2  # A difference of so many standard errors is clear.
# Returns can be almost without noise, and a little speed is not worth falls that are too rare to
# show in so few episodes.
_LEAST_GAIN = 0.02


def is_beaten(point: CurvePoint, earlier: Sequence[CurvePoint]) -> bool:
    return any(_beats(each, point) for each in earlier if each.episodes == GREEDY)


def _beats(one: CurvePoint, other: CurvePoint) -> bool:
    """Whether it is clearly ahead in one measure, and not behind in any that matters more."""
    for lead, margin in _leads(one, other):
        if lead < 0 or lead > margin:
            return lead > 0
    return False


def _leads(one: CurvePoint, other: CurvePoint) -> Iterator[tuple[float, float]]:
    for name in ("success", "success_without_falls", "progress"):
        if None not in (shares := (getattr(one, name), getattr(other, name))):
            mean = sum(shares) / 2
            yield shares[0] - shares[1], _ERRORS * math.sqrt(2 * abs(mean * (1 - mean)) / EPISODES)
    error = math.hypot(one.return_error or 0, other.return_error or 0)
    margin = max(_ERRORS * error, _LEAST_GAIN * abs(one.mean_return))
    yield one.mean_return - other.mean_return, margin
