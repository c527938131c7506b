"""Hardness: the fraction of episodes that the expert loses, averaged over eight noise levels.

A noise level is the probability of a mistake on each step. Each game lists its noise levels,
starting at 0, and says what a mistake (a "slip") is. By default it is a random action.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jb_agents.studies.episodes import (
    StudyEpisode,
    any_actions,
    play,
    seeds_for,
    without_observations,
)
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_env.gamekit.common_options import FRAME_SKIP
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.kernels.types import Array
from jb_env.util.options import check_seed, real
from jb_env.util.stats import wilson

# Play stops at the analyst's most games, or when its estimate of their cost reaches so many
# microseconds. No clock is read, so the result is the same on every machine.
_BUDGET = 3.5e6
_EVEN_EPISODES = 5  # at each noise level, before the rest go to where they tell the most
_STEP_COST = 3  # beside the expert's decision


class Hardness(NamedTuple):
    value: float
    interval: tuple[float, float]
    episodes: list[StudyEpisode]


class NoisyExpert:
    """Plays batches of episodes on one level, and keeps what the expert learns about it."""

    def __init__(self, prepared: PreparedLevel) -> None:
        self._prepared, self._expert = prepared, prepared.game.expert()

    def play(
        self, seeds: range, noise: Array | None = None, trace: bool = False
    ) -> list[StudyEpisode]:
        """Episodes with a noise level each. It gives up those in which it gets no further."""
        prepared = self._prepared
        analyst, level = prepared.analyst, prepared.level
        batch, rng = without_observations(prepared, len(seeds)), np.random.default_rng(seeds[0])
        configs = np.array([batch.views[0].config])
        probabilities = np.zeros(len(seeds)) if noise is None else noise

        def choose(live: Array, states: Array, _: object) -> Array:
            slipping, rolls = rng.random(len(live)) < probabilities[live], rng.random(len(live))
            actions, careful = np.empty(len(live), np.int64), states.compress(~slipping)
            level_of = np.zeros(len(careful), np.int64)
            actions[~slipping] = self._expert(careful, level.packed, level_of, configs)
            slips = analyst.slips(level, states.compress(slipping), rolls[slipping])
            if slips is None:
                slips = any_actions(batch, live[slipping], rolls[slipping])
            actions[slipping] = slips
            return actions

        # Patience is counted in steps of the default length.
        stretch = FRAME_SKIP / prepared.game.settings.get("frame_skip", FRAME_SKIP)
        patience = analyst.patience(level) * stretch
        episodes = play(prepared, batch, choose, seeds, patience=patience, trace=trace)
        for episode, probability in zip(episodes, probabilities.tolist(), strict=True):
            episode.noise = probability
        return episodes

    def cost(self, episodes: Sequence[StudyEpisode]) -> float:
        decision = self._prepared.analyst.decision_cost(self._prepared.level)
        return sum(each.steps * (_STEP_COST + (1 - each.noise) * decision) for each in episodes)


def measure_hardness(
    level: BaseLevel, seed: int = 0, effort: float = 1.0, entry: Entry | None = None
) -> Hardness:
    """The same level, seed and effort give the same result. `effort` scales the episodes."""
    prepared, effort = prepare(level, None, entry), real(0.01, 100).check("effort", effort)
    expert, noise = NoisyExpert(prepared), np.array(prepared.analyst.noise, float)
    rungs: list[list[StudyEpisode]] = [[] for _ in noise]
    budget, most = _BUDGET * effort, prepared.analyst.most_games * effort

    def add(counts: Array, name: str) -> None:
        which = np.repeat(np.arange(len(noise)), np.maximum(counts, 0).astype(int))
        if len(which):
            seeds = seeds_for(check_seed(seed), f"hardness {name}", len(which))
            for rung, episode in zip(which, expert.play(seeds, noise[which]), strict=True):
                rungs[rung].append(episode)

    add(np.ones(len(noise)), "first")
    even = min(_EVEN_EPISODES, budget // sum(map(expert.cost, rungs)), most // len(noise))
    add(np.full(len(noise), even - 1), "second")
    if even == _EVEN_EPISODES:
        # Neyman's allocation: more episodes where the outcome is in doubt and games are short.
        costs = np.array([expert.cost(rung) / even for rung in rungs])
        shares = np.sqrt(_variances(rungs) / costs)
        wanted = np.maximum(shares * min(budget / (shares @ costs), most / shares.sum()) - even, 0)
        left = max(budget - even * costs.sum(), 0)
        add(wanted * min(left / max(wanted @ costs, 1), 1), "third")
    return _summarize(rungs)


def _losses(rungs: Sequence[Sequence[StudyEpisode]]) -> tuple[Array, Array]:
    lost = [sum(not episode.success for episode in rung) for rung in rungs]
    return np.array(lost), np.array([len(rung) for rung in rungs])


def _variances(rungs: Sequence[Sequence[StudyEpisode]]) -> Array:
    """Of one episode's outcome at each noise level; never 0, as a few alike prove little."""
    lost, counts = _losses(rungs)
    shares = (lost + 0.25) / (counts + 0.5)
    return np.asarray(shares * (1 - shares))


def _summarize(rungs: Sequence[Sequence[StudyEpisode]]) -> Hardness:
    """The interval is Wilson's, for the number of evenly spread games that would tell as much.

    It takes no credit for how the noise levels differ, which a few games would overstate.
    """
    lost, counts = _losses(rungs)
    value, alike = float(np.mean(lost / counts)), round(len(rungs) / np.mean(1 / counts))
    _, low, high = wilson(value * alike, alike)
    interval = min(low, value), max(high, value)
    return Hardness(value, interval, [e for rung in rungs for e in rung])
