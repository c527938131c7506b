"""What the fast learner aims for: to finish, then not to fail, then to be quick.

It adds three things to the env's rewards. Each is a multiple of `worth`, the discounted return of
going on for ever at the agent's own pace, so no unit of reward and no length of level matters.

- A win pays `worth`. Without that, the end of a level is worth nothing, and a small error in the
  value outweighs all gain from hurrying there.
- A failure, which is a lost life or a lost episode, ends the horizon and costs `caution * worth`.
  The caution is a Lagrange multiplier: it rises while the agent fails, and falls once it does not.
- Under a discount, waiting makes a coming failure cheaper. So each step that the agent is behind
  its pace has a cost, and waiting for ever costs twice as much as failing.
"""

import math
from typing import Annotated, Any

import msgspec
import numpy as np

from jb_env.kernels.types import Array

_Amount = Annotated[float, msgspec.Meta(ge=0, lt=1e30)]
_COUNTERS = {"falls": 1, "lives": -1}  # the infos that count failures, and how each changes
_FAILURE_SHARE = 0.05  # The caution settles where this share of the attempts fail.
_LEAST_CAUTION = 0.3
_CAUTION_RATE = 12  # the most that its logarithm changes over a whole run
_SLOW = 0.4  # Below this share of its pace, an agent falls behind.
_GRACE = 20  # steps that it may be behind for free, as it is during a jump
_WAITING = 2  # the cost of waiting for ever, in failures
_LONGEST_HORIZON, _FORGETTING = 1000, 0.95


class Measures(msgspec.Struct):
    """What a checkpoint keeps. All but the caution are sums that forget earlier rollouts."""

    caution: _Amount = _LEAST_CAUTION
    gains: _Amount = 0
    steps: _Amount = 0  # in which the agent was not behind, so that waiting does not lower its pace
    failures: _Amount = 0
    wins: _Amount = 0


class Objective:
    def __init__(self, envs: int, gamma: float, most_caution: float) -> None:
        self.measures, self._most_caution = Measures(), most_caution
        self._horizon = 1 / max(1 - gamma, 1 / _LONGEST_HORIZON)
        self._lags = np.zeros(envs)  # how many steps each env is behind

    @property
    def worth(self) -> float:
        measures = self.measures
        return self._horizon * measures.gains / measures.steps if measures.steps else 0

    def apply(
        self, rewards: Array, terminated: Array, done: Array, infos: list[dict[str, Any]]
    ) -> Array:
        """Change (steps, envs) rewards in place, and return where the agent failed.

        `infos` begins with the one before the steps.
        """
        won = terminated & np.array([info["is_success"] for info in infos[1:]])
        failed = terminated & ~won
        for name in _COUNTERS.keys() & infos[0].keys():
            failed |= np.diff([info[name] for info in infos], axis=0) * _COUNTERS[name] > 0
        gains = np.maximum(rewards, 0)
        is_behind = self._fall_behind(gains, done | failed)
        news = {"gains": gains, "steps": ~is_behind, "failures": failed, "wins": won}
        for name, each in news.items():
            old = getattr(self.measures, name)
            setattr(self.measures, name, _FORGETTING * old + float(each.sum()))
        # Where rewards are rare, an agent is mostly behind. Failing must not be its way out.
        waiting = 1 / max(float(is_behind.mean()), 1 / _WAITING)
        costs = failed + is_behind * (waiting / self._horizon)
        rewards += self.worth * (won - min(self.measures.caution, self._most_caution) * costs)
        return np.asarray(failed)

    def _fall_behind(self, gains: Array, ends: Array) -> Array:
        is_behind = np.zeros(gains.shape, bool)
        if self.worth:
            for step, earned in enumerate(gains * (self._horizon / (_SLOW * self.worth))):
                lags = np.clip(self._lags + 1 - earned, 0, _GRACE)
                is_behind[step], self._lags = lags >= _GRACE, lags * ~ends[step]
        return is_behind

    def adapt(self, share_of_run: float) -> None:
        measures = self.measures
        if attempts := measures.failures + measures.wins:
            excess = min(measures.failures / attempts / _FAILURE_SHARE - 1, 1)
            caution = measures.caution * math.exp(_CAUTION_RATE * share_of_run * excess)
            measures.caution = min(max(caution, _LEAST_CAUTION), self._most_caution)
