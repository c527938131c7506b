"""The learning curve: when a point is due, how it is played, and whether the agent stands still."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import jb_env
from jb_agents.policies.loading import bind, read_agent
from jb_agents.training.run import Run
from jb_env.core.rollout import Rollout
from jb_env.gamekit.registry import lookup
from jb_env.util.machine import one_blas_thread
from jb_env.util.random_state import kept_random_state

# The curve plays the greedy policy, without shaping, on seeds apart from the test's.
_SEED, EPISODES, _LONGEST_EPISODE = 2_000_000, 16, 10_000
_STEPS_PER_POINT, _FEWEST_POINTS, _MOST_POINTS = 250_000, 10, 50
_CROWDING = 2.5  # Point k of n lies at (k / n) ** this of the run, as most is learned early.
_SHORTEST_STANDSTILL = 50  # steps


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
        self._envs = jb_env.make_vec(run.env_id, EPISODES, **run.options)
        self._has_patience = _has_patience(run)

    def play(self, agent: Any) -> Score:
        """One greedy episode in each env."""
        with kept_random_state(), one_blas_thread():
            policy = bind(read_agent(agent, self._envs), self._envs, _SEED)
            rollout, rewards = Rollout(self._envs, _SEED), []
            lengths = np.full(EPISODES, _LONGEST_EPISODE)
            won, lost = np.zeros((2, EPISODES), bool)
            for step in itertools.islice(rollout.play(policy), _LONGEST_EPISODE):
                rewards.append(step.rewards)
                for env in rollout.ending.tolist():
                    lengths[env], won[env] = rollout.steps, step.info_of(env)["is_success"]
                    lost[env] = step.terminated[env] and not self._has_patience
        by_env = np.transpose(rewards)
        stills = sum(_ends_idle(by_env[n, : lengths[n] - 1]) for n in np.flatnonzero(~won & ~lost))
        return Score(float(rollout.returns.mean()), float(won.mean()), stills)

    def close(self) -> None:
        self._envs.close()


def _ends_idle(rewards: Any) -> bool:
    """Whether the second half of an episode brought no gain and no mishap, but one same reward."""
    last = rewards[-max(len(rewards) // 2, _SHORTEST_STANDSTILL) :]
    return len(last) >= _SHORTEST_STANDSTILL and bool(np.ptp(last) < 1e-6 and last[0] <= 0)


def _has_patience(run: Run) -> bool:
    return any(option.name == "patience" for option in lookup(run.env_id).options)


def standstill_advice(run: Run, score: Score) -> str | None:
    """What to tell the user, if the agent stands still in most episodes."""
    if score.standing_still <= EPISODES // 2:
        return None
    cures = ["train for more steps", "make mistakes cheaper"]
    if run.learner_settings.get("penalty_scale", 1) > 1:
        cures[1] += " with a lower penalty_scale (try --set penalty_scale=4)"
    if _has_patience(run) and not run.training_options.get("patience"):
        cures.insert(0, "make waiting lose the episode (--set shaping.patience=80)")
    elif _has_patience(run):
        cures.insert(0, "make waiting dearer (--set shaping.time_penalty=1)")
    return (
        f"the agent of {run.folder} ends up standing still: in {score.standing_still} of "
        f"{EPISODES} episodes it earned nothing until the time ran out. That happens when trying "
        f"costs more than waiting. To cure it, {', '.join(cures)}, or start on easier levels"
    )
