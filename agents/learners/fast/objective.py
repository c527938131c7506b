"""What the fast learner aims for: to finish, then not to fail, then to be quick.

It adds three things to the env's rewards. Each is a multiple of `worth`, the discounted return of
going on for ever at the agent's own pace, so no unit of reward and no length of level matters.

- A win pays `worth`. Without that, the end of a level is worth nothing, and a small error in the
  value outweighs all gain from hurrying there.
- A failure, which is a lost life or a lost episode, ends the horizon and costs `caution * worth`.
  The caution is a Lagrange multiplier: it rises while the agent fails, and falls once it does not.
  While the agent hardly ever wins, it falls too, as finishing comes first.
  Practice makes wins easy. An agent that has none even there is racing blindly, so it turns wary.
- Under a discount, waiting would make a coming failure cheaper. So a failure costs as much as if it
  had come when the agent began to lag behind its pace, and each step of a long lag has a cost.
"""

import math
from typing import Annotated, Any

import msgspec
import numpy as np

from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array

_Amount = Annotated[float, msgspec.Meta(ge=0, lt=1e30)]
_COUNTERS = {"falls": 1, "lives": -1}  # the infos that count failures, and how each changes
_FAILURE_SHARE = 0.05  # The caution settles where this share of the real games' attempts fail.
_FEWEST_WINS = 0.02  # Below this share, more caution would teach the agent to creep.
_LEAST_CAUTION, _LEAST_SHARE = 0.3, 0.06  # The second is of the most caution, and counts if larger.
# The most that its logarithm changes over a whole run. An agent that is made cautious sooner may
# never find out that full speed is safe.
_CAUTION_RATE = 5
_TIME_TO_DARE = 0.12  # of the run
_WARY_CAUTION, _WARY_ENTROPY = 0.5, 4  # times the most caution, and times the entropy's weight
_SLOW = 0.4  # Below this share of its pace, an agent lags.
_WAITING = 4  # the cost of lagging for ever, in failures. Below e, it would pay to wait.
_LONGEST_HORIZON, _FORGETTING = 1000, 0.95


class Measures(msgspec.Struct):
    """What a checkpoint keeps. Its sums forget earlier rollouts."""

    caution: _Amount = _LEAST_CAUTION
    gains: _Amount = 0
    steps: _Amount = 0  # without a long lag, so that waiting does not lower its pace
    failures: _Amount = 0
    wins: _Amount = 0
    real_failures: _Amount = 0  # in games from the start, as practice is harder than those
    real_wins: _Amount = 0
    is_wary: bool = False


class Objective:
    def __init__(
        self, envs: int, gamma: float, most_caution: float, *, is_practice: bool = False
    ) -> None:
        self.measures, self._most_caution = Measures(), most_caution
        self._horizon = 1 / max(1 - gamma, 1 / _LONGEST_HORIZON)
        self._lags = np.zeros(envs)  # in steps, up to one horizon
        self._is_practice, self._is_real = is_practice, np.zeros(envs, bool)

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
        lags = self._follow_lags(gains, done | failed) / self._horizon
        is_behind = lags >= 1
        news = {"gains": gains, "steps": ~is_behind, "failures": failed, "wins": won}
        is_real = self._follow_games(infos, done)
        news |= {"real_failures": failed & is_real, "real_wins": won & is_real}
        for name, each in news.items():
            old = getattr(self.measures, name)
            setattr(self.measures, name, _FORGETTING * old + float(each.sum()))
        # Where rewards are rare, an agent is mostly behind. Failing must not be its way out.
        waiting = 1 / max(float(is_behind.mean()), 1 / _WAITING)
        costs = failed * np.exp(lags) + is_behind * (waiting / self._horizon)
        rewards += self.worth * (won - min(self.measures.caution, self._most_caution) * costs)
        return np.asarray(failed)

    def _follow_games(self, infos: list[dict[str, Any]], done: Array) -> Array:
        """Whether each step belongs to a game that began at the start, and was never set back."""
        is_real = np.ones(done.shape, bool)
        if self._is_practice:
            _find_real(np.array([each["progress"] for each in infos]), done, self._is_real, is_real)
        return is_real

    def _follow_lags(self, gains: Array, ends: Array) -> Array:
        lags = np.zeros(gains.shape)
        if self.worth:
            earned = gains * (self._horizon / (_SLOW * self.worth))
            _add_up_lags(earned, ends, self._horizon, self._lags, lags)
        return lags

    @property
    def entropy_factor(self) -> float:
        return _WARY_ENTROPY if self.measures.is_wary else 1

    def adapt(self, before: float, now: float) -> None:
        """Take in a rollout, which took the run from one share of its steps to another."""
        measures = self.measures
        hardly_wins = measures.wins < _FEWEST_WINS * (measures.failures + measures.wins)
        measures.is_wary |= self._is_practice and hardly_wins and before < _TIME_TO_DARE <= now
        share = _WARY_CAUTION if measures.is_wary else _LEAST_SHARE
        least = max(share * self._most_caution, _LEAST_CAUTION)
        if attempts := measures.real_failures + measures.real_wins:
            excess = min(measures.real_failures / attempts / _FAILURE_SHARE - 1, 1)
            change = _CAUTION_RATE * (now - before) * (-1 if hardly_wins else excess)
            caution = measures.caution * math.exp(change)
            measures.caution = min(max(caution, least), self._most_caution)


@kernel
def _find_real(progress: Array, done: Array, still_real: Array, is_real: Array) -> None:
    for step in range(len(done)):
        for env in range(len(still_real)):
            old, new = progress[step, env], progress[step + 1, env]
            is_real[step, env] = still_real[env] or old == 0
            still_real[env] = is_real[step, env] and new >= old and not done[step, env]


@kernel
def _add_up_lags(earned: Array, ends: Array, horizon: float, latest: Array, lags: Array) -> None:
    for step in range(len(ends)):
        for env in range(len(latest)):
            lags[step, env] = min(max(latest[env] + 1 - earned[step, env], 0), horizon)
            latest[env] = 0 if ends[step, env] else lags[step, env]
