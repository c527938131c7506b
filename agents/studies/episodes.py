"""Playing a batch of episodes on one level, and noting how each goes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.core.playing.batch import Batch, EngineBatch
from jb_env.core.playing.rollout import Rollout
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.analysis import Failure
from jb_env.kernels.rng import stream_for
from jb_env.kernels.types import Array, State

# From the numbers of the episodes that go on, their states, and the observations of all the
# episodes, to an action for each that goes on.
Player: TypeAlias = Callable[[Array, Array, Any], Array]


@dataclass
class StudyEpisode:
    seed: int
    noise: float = 0.0
    success: bool = False
    steps: int = 0
    total_reward: float = 0.0
    failures: list[Failure] = field(default_factory=list)
    path: Array | None = None


def seeds_for(seed: int, purpose: str, count: int) -> range:
    """Env seeds of their own for each use of a study's seed, so that no two share their luck."""
    first = stream_for(int.from_bytes(f"{purpose} {seed}".encode())) >> 24
    return range(first, first + count)


def opening_roll(seed: int) -> float:
    """The number that chooses an episode's first action, in a game that does that."""
    return (stream_for(~seed) >> 11) / 2**53


def without_observations(prepared: PreparedLevel, count: int) -> Batch:
    return EngineBatch(prepared.engine(count))


def play(
    prepared: PreparedLevel,
    batch: Batch,
    player: Player,
    seeds: range,
    *,
    patience: float = np.inf,
    explain: bool = True,
    trace: bool = False,
) -> list[StudyEpisode]:
    """An episode for each seed. One is given up after `patience` steps without progress."""
    analyst, level, (view,) = prepared.analyst, prepared.level, batch.views
    rollout, episodes = Rollout(batch, seeds.start), [StudyEpisode(seed) for seed in seeds]
    live = np.arange(len(seeds))
    states, actions = view.states(live), np.zeros(len(seeds), np.int64)
    progressed_at, places = np.zeros(len(seeds), np.int64), []
    openers = analyst.first_actions(level, np.array([opening_roll(seed) for seed in seeds]))

    def choose(obs: Any) -> Array:
        nonlocal actions
        is_opening = openers is not None and not rollout.steps
        chosen = np.asarray(openers if is_opening else player(live, states, obs))
        actions = np.zeros(len(seeds), chosen.dtype)
        actions[live] = chosen
        return actions

    def note(place: int, failure: Failure) -> None:
        details = {"step": rollout.steps, **failure.details}
        episodes[live[place]].failures.append(failure._replace(details=details))

    def ticks(env: int, before: State) -> list[State]:
        return [before, *view.ticks_from(env, before, int(actions[env]))]

    for _ in rollout.play(choose):
        before, states = states, view.states(live)
        progressed_at[live[analyst.progress(states) > analyst.progress(before)]] = rollout.steps
        if trace:
            places.append(np.zeros((len(seeds), 2)))
            places[-1][live] = analyst.places(level, states)
        failed = analyst.lives_lost(states) > analyst.lives_lost(before)
        for at in failed.nonzero()[0].tolist() if explain else ():
            passed = functools.partial(ticks, live[at], before[at])
            note(at, analyst.failure(level, before[at], states[at], passed))
        rollout.playing &= rollout.steps - progressed_at < patience
        if (goes_on := rollout.playing[live]).all():
            continue
        for at in (~goes_on).nonzero()[0].tolist():
            episode, outcome = episodes[live[at]], states["outcome"][at]
            episode.success = bool(outcome == Outcome.CLEARED)
            episode.steps, episode.total_reward = rollout.steps, float(rollout.returns[live[at]])
            if explain and not episode.success and not (outcome == Outcome.LOST and failed[at]):
                note(at, analyst.out_of_time(level, states[at : at + 1]))
        live, states = live[goes_on], states.compress(goes_on)
    if trace:
        for episode, path in zip(episodes, np.stack(places, axis=1), strict=True):
            episode.path = path[: episode.steps]
    return episodes


def any_actions(batch: Batch, envs: Array, rolls: Array) -> Array:
    """An allowed action for each of some envs, from numbers in [0, 1)."""
    (view,) = batch.views
    if not view.has_masks:
        return (rolls * len(view.game.action_names)).astype(np.int64)
    allowed = view.masks()[envs].cumsum(axis=1)
    return np.asarray((allowed > rolls[:, None] * allowed[:, -1:]).argmax(axis=1), np.int64)


def wins(episodes: Sequence[StudyEpisode]) -> int:
    return sum(episode.success for episode in episodes)
