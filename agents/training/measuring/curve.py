"""The learning curve: when a point is due, and how it is played."""

import sys
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from jb_agents.policies.loading import bind, own_batch, read_agent
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import warn
from jb_agents.runs.stored import CurvePoint
from jb_agents.training.measuring.failure import Stop, describe_failure
from jb_env.core.make import make_vec
from jb_env.core.playing.rollout import Rollout
from jb_env.core.view import view_of
from jb_env.kernels.types import Array
from jb_env.util.errors import UserError
from jb_env.util.machine import one_blas_thread
from jb_env.util.random_state import kept_random_state

# The curve plays the greedy policy, without shaping, on seeds that no evaluation or split has.
_SEED, EPISODES, _LONGEST = 2_000_000, 16, 100_000
_STEPS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 250_000, 10, 50
_CROWDING = 2.5  # Point k of n lies at (k / n) ** this of the run, as most is learned early.
_IDLE_STEPS, _CIRCLE_STEPS = 50, 100


class Score(NamedTuple):
    mean_return: float
    success: float
    success_without_falls: float | None
    progress: float | None
    return_error: float
    failure: str | None  # in words, if the agent rarely finishes


def curve_points(total: int) -> int:
    return min(max(total // _STEPS_PER_POINT, _FEWEST_POINTS), _MOST_POINTS)


def is_due(before: int, steps: int, total: int, points: int) -> bool:
    """Whether one of so many points, which lie closest at the start, was passed since `before`."""
    then, now = (int(points * min(each / total, 1) ** (1 / _CROWDING)) for each in (before, steps))
    return now > then or before < total <= steps


def describe_points(points: Sequence[CurvePoint]) -> str:
    """Their means, for a progress bar."""
    clean = [
        each.success_without_falls for each in points if each.success_without_falls is not None
    ]
    won = fmean(clean or [each.success or 0 for each in points])
    words = "finished without a fall" if clean else "won"
    return f"return {fmean(each.mean_return for each in points):.1f}, {won:.0%} {words}"


class CurvePlayer:
    def __init__(self, run: Run) -> None:
        self._envs = make_vec(run.env_id, EPISODES, **run.options)
        self._view = view_of(self._envs)
        # With such a clock, an episode that goes in circles does not do so until it is truncated.
        self._has_clock = any(map(self._view.options.get, ("patience", "time_limit")))
        self._has_warned = False

    def play(self, agent: Any) -> Score:
        """One greedy episode in each env."""
        with kept_random_state(), one_blas_thread():
            loaded = read_agent(agent, self._envs)
            batch = own_batch(loaded, self._envs)
            policy, rollout, rewards = bind(loaded, batch, _SEED), Rollout(batch, _SEED), []
            cap, rollout.cap = rollout.cap, None  # The loop below stops there, and warns only once.
            limit = rollout.batch.step_limit or cap or sys.maxsize
            circles, infos, stops = _Circles(), list[Mapping[str, Any]](), list[Stop]()
            for step in rollout.play(policy):
                if (
                    rollout.steps > _LONGEST
                ):  # A point of episodes that were cut short would be wrong.
                    raise UserError(
                        f"an episode lasts over {_LONGEST:,} steps; lower max_episode_steps"
                    )
                rewards.append(step.rewards.copy())
                is_over = rollout.steps == limit or (
                    not self._has_clock and circles.hold_all(rollout, rewards)
                )
                for env in [*rollout.ending, *(np.flatnonzero(rollout.playing) if is_over else ())]:
                    infos.append(step.info_of(env))
                    is_lost = step.terminated[env] and not infos[-1]["is_success"]
                    if is_lost or (not step.terminated[env] and _has_stalled(rewards, env)):
                        stops.append(Stop.of(self._view, env, has_stalled=not is_lost))
                if is_over:
                    break
        returns = rollout.returns + rollout.playing * rewards[-1] * (limit - rollout.steps)
        if cap and rollout.playing.any() and not self._has_warned:
            self._has_warned = True
            warn(f"the env has no time limit, so the curve cuts episodes off at {limit:,} steps")
        known, won = self._view.game.info, np.array([each["is_success"] for each in infos])
        return Score(
            float(returns.mean()),
            float(won.mean()),
            fmean(won & [not each["falls"] for each in infos]) if "falls" in known else None,
            _as_share([each["progress"] for each in infos]) if "progress" in known else None,
            float(returns.std(ddof=1) / EPISODES**0.5),
            describe_failure(self._view.game, stops, EPISODES),
        )

    def close(self) -> None:
        self._envs.close()


class _Circles:
    """Notices that all remaining episodes repeat themselves, so that they need not be played out.

    An untrained agent waits for the time limit, which would take most of a short training's steps.
    """

    def __init__(self) -> None:
        self._seen: dict[int, set[int]] = {}  # each idle env's observations

    def hold_all(self, rollout: Rollout, rewards: list[Array]) -> bool:
        parts = rollout.obs.values() if isinstance(rollout.obs, dict) else [rollout.obs]
        for env, seen in self._seen.items():
            seen.add(hash(tuple(part[env].tobytes() for part in parts)))
        if rollout.steps % _CIRCLE_STEPS:
            return False
        playing: list[int] = np.flatnonzero(rollout.playing).tolist()
        recent = np.array(rewards[-_CIRCLE_STEPS:])
        is_idle = all(_is_idle(recent[:, env]) for env in playing)
        is_repeating = all(
            len(self._seen[env]) <= _CIRCLE_STEPS // 2 for env in playing if self._seen
        )
        if is_idle and self._seen and is_repeating:
            return True
        self._seen = {env: set() for env in playing if is_idle}
        return False


def _is_idle(rewards: Array) -> bool:
    """Whether these steps brought no gain and no mishap, but always the same reward."""
    return len(rewards) >= _IDLE_STEPS and bool(np.ptp(rewards) < 1e-6 and rewards[0] <= 0)


def _has_stalled(rewards: list[Array], env: int) -> bool:
    """Whether the second half of an episode, and many steps, added nothing to its best return."""
    since = len(rewards) - np.cumsum([0, *(each[env] for each in rewards)]).argmax()
    return bool(since >= max(len(rewards) // 2, _IDLE_STEPS))


def _as_share(values: list[float]) -> float | None:
    """A user's game may count its progress in any unit."""
    return fmean(values) if 0 <= min(values) <= max(values) <= 1 else None
