"""The learning curve: when a point is due, how it is played, and whether the agent stands still."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from jb_agents.policies.loading import bind, own_batch, read_agent
from jb_agents.runs.run import Run
from jb_agents.runs.side_jobs import warn
from jb_env.core.make import make_vec
from jb_env.core.playing.rollout import Rollout
from jb_env.core.view import view_of
from jb_env.gamekit.registry import lookup
from jb_env.kernels.types import Array
from jb_env.util.machine import one_blas_thread
from jb_env.util.random_state import kept_random_state

# The curve plays the greedy policy, without shaping, on seeds apart from the test's.
_SEED, EPISODES, _LONGEST = 2_000_000, 16, 10_000
_STEPS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 250_000, 10, 50
_CROWDING = 2.5  # Point k of n lies at (k / n) ** this of the run, as most is learned early.
_IDLE_STEPS, _CIRCLE_STEPS = 50, 100


class Score(NamedTuple):
    mean_return: float
    success: float
    standing_still: int  # episodes


def curve_points(total: int) -> int:
    return min(max(total // _STEPS_PER_POINT, _FEWEST_POINTS), _MOST_POINTS)


def is_due(before: int, steps: int, total: int, points: int) -> bool:
    """Whether one of so many points, which lie closest at the start, was passed since `before`."""
    then, now = (int(points * min(each / total, 1) ** (1 / _CROWDING)) for each in (before, steps))
    return now > then or before < total <= steps


class CurvePlayer:
    def __init__(self, run: Run) -> None:
        self._envs = make_vec(run.env_id, EPISODES, **run.options)
        options = view_of(self._envs).options
        self._has_patience = bool(options.get("patience"))
        # With such a clock, an episode that goes in circles does not do so until it is truncated.
        self._has_clock = self._has_patience or bool(options.get("time_limit"))
        self._has_warned = False

    def play(self, agent: Any) -> Score:
        """One greedy episode in each env."""
        with kept_random_state(), one_blas_thread():
            loaded = read_agent(agent, self._envs)
            batch = own_batch(loaded, self._envs)
            policy, rollout, rewards = bind(loaded, batch, _SEED), Rollout(batch, _SEED), []
            limit = min(rollout.batch.step_limit or rollout.cap or _LONGEST, _LONGEST)
            lengths, (won, lost) = np.full(EPISODES, limit), np.zeros((2, EPISODES), bool)
            circles = _Circles()
            for step in itertools.islice(rollout.play(policy), limit):
                rewards.append(step.rewards.copy())
                for env in rollout.ending.tolist():
                    lengths[env], won[env] = rollout.steps, step.info_of(env)["is_success"]
                    lost[env] = step.terminated[env] and not self._has_patience
                if not self._has_clock and circles.hold_all(rollout, rewards):
                    break
        returns = rollout.returns + rollout.playing * rewards[-1] * (limit - rollout.steps)
        if rollout.cap and rollout.playing.any() and not self._has_warned:
            self._has_warned = True
            warn(f"the env has no time limit, so the curve cuts episodes off at {limit:,} steps")
        by_env = np.transpose(rewards)
        lasts = (by_env[n, : lengths[n] - 1] for n in np.flatnonzero(~won & ~lost))
        stills = sum(_is_idle(each[-max(len(each) // 2, _IDLE_STEPS) :]) for each in lasts)
        return Score(float(returns.mean()), float(won.mean()), max(stills, circles.count))

    def close(self) -> None:
        self._envs.close()


class _Circles:
    """Notices that all remaining episodes repeat themselves, so that they need not be played out.

    An untrained agent waits for the time limit, which would take most of a short training's steps.
    """

    def __init__(self) -> None:
        self.count = 0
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
            self.count = len(playing)
            return True
        self._seen = {env: set() for env in playing if is_idle}
        return False


def _is_idle(rewards: Array) -> bool:
    """Whether these steps brought no gain and no mishap, but always the same reward."""
    return len(rewards) >= _IDLE_STEPS and bool(np.ptp(rewards) < 1e-6 and rewards[0] <= 0)


def _has_patience(run: Run) -> bool:
    return any(option.name == "patience" for option in lookup(run.env_id).options)


def standstill_advice(run: Run, score: Score) -> str | None:
    """What to tell the user, if the agent stands still in most episodes."""
    if score.standing_still <= EPISODES // 2:
        return None
    cures = ["train for more steps", "make mistakes cheaper"]
    if run.recipe.settings.get("penalty_scale", 1) > 1:
        cures[1] += " with a lower penalty_scale (try --set penalty_scale=4)"
    if _has_patience(run) and not run.training_options.get("patience"):
        cures.insert(0, "make waiting lose the episode (--set shaping.patience=80)")
    elif _has_patience(run):
        cures.insert(0, "make waiting dearer (--set shaping.time_penalty=1)")
    return (
        f"the agent of {run.folder} ends up standing still: in {score.standing_still} of "
        f"{EPISODES} episodes it earned nothing until the time ran out. That happens when trying "
        f"costs more than waiting. To cure it, {', '.join(cures)}, or start on easier levels. "
        f'In Python, --set NAME=VALUE is settings={{"NAME": VALUE}}'
    )
