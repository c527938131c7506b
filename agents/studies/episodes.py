"""Playing a batch of episodes on one level, and noting how each goes."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from jb_agents.studies.subject import Subject
from jb_env.gamekit.analysis import Failure
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import is_truncated
from jb_env.gamekit.trials import Trials
from jb_env.kernels.jit import Array
from jb_env.kernels.rng import stream_for

# From the numbers of the episodes that go on, and their states, to an action for each.
Player: TypeAlias = Callable[[Array, Array], Array]


@dataclass
class Episode:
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


def start(subject: Subject, seeds: Sequence[int]) -> Trials:
    return Trials(subject.game, subject.level, subject.configs, seeds)


def play(
    subject: Subject,
    trials: Trials,
    player: Player,
    seeds: Sequence[int],
    *,
    patience: float = np.inf,
    explain: bool = True,
    trace: bool = False,
) -> list[Episode]:
    """Play started trials to their ends, or until they go `patience` steps without progress."""
    analyst, level, config = subject.analyst, subject.level, subject.configs[0]
    episodes = [Episode(seed) for seed in seeds]
    live, states = np.arange(len(seeds)), trials.states.copy()
    rewards, progressed_at = np.zeros(len(seeds)), np.zeros(len(seeds), np.int64)
    places = []
    openers = analyst.first_actions(level, np.array([opening_roll(seed) for seed in seeds]))
    step = 0

    def note(place: int, failure: Failure) -> None:
        details = {"step": step, **failure.details}
        episodes[live[place]].failures.append(failure._replace(details=details))

    while len(live):
        step += 1
        actions = openers if step == 1 and openers is not None else player(live, states)
        rewards[live] += trials.step(live, actions)
        before, states = states, trials.states.take(live)
        progressed_at[live[analyst.progress(states) > analyst.progress(before)]] = step
        if trace:
            places.append(np.zeros((len(seeds), 2)))
            places[-1][live] = analyst.places(level, states)
        failed = analyst.lives_lost(states) > analyst.lives_lost(before)
        for at in failed.nonzero()[0].tolist() if explain else ():
            ticks = functools.partial(trials.ticks, before[at : at + 1], actions[at])
            note(at, analyst.failure(level, before[at], states[at], ticks))
        is_over = states["outcome"] != Outcome.PLAYING
        ended = is_over | is_truncated(states, config) | (step - progressed_at[live] >= patience)
        if not ended.any():
            continue
        for at in ended.nonzero()[0].tolist():
            episode = episodes[live[at]]
            episode.success = bool(states["outcome"][at] == Outcome.CLEARED)
            episode.steps, episode.total_reward = step, float(rewards[live[at]])
            if explain and not is_over[at]:
                note(at, analyst.out_of_time(level, states[at : at + 1]))
        live, states = live[~ended], states.compress(~ended)
    if trace:
        for episode, path in zip(episodes, np.stack(places, axis=1), strict=True):
            episode.path = path[: episode.steps]
    return episodes


def wins(episodes: Sequence[Episode]) -> int:
    return sum(episode.success for episode in episodes)
