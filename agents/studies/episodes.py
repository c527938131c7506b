"""Playing a batch of episodes on one level, and noting how each goes."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.core.level_bank import as_bytes
from jb_env.core.playing.batch import Batch, EngineBatch
from jb_env.core.playing.rollout import Rollout
from jb_env.gamekit.state import Outcome
from jb_env.gamekit.tools.places import Failure
from jb_env.kernels.rng import stream_for
from jb_env.kernels.types import Array, State

# From the numbers of the episodes that go on, and the observations of all the episodes, to an
# action for each that goes on.
Player: TypeAlias = Callable[[Array, Any], Array]


@dataclass(slots=True)
class StudyEpisode:
    seed: int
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


class Relay:
    """Teams of equal size, in which a lost game goes on as a copy of a teammate's.

    So a team meets every part of a level at full strength. If k of its n games are lost in one
    step, they count as the hazard -log(1 - k / n). That also holds where nothing is copied.
    """

    def __init__(self, teams: int, size: int, seed: int, *, copies: bool) -> None:
        self._size, self._copies, self._rng = size, copies, np.random.default_rng(seed)
        self._members = [list(range(team * size, (team + 1) * size)) for team in range(teams)]

    def lose(self, envs: list[int]) -> tuple[dict[int, float], dict[int, int]]:
        """The weight of each loss, and for those that go on, the game to copy."""
        weights: dict[int, float] = {}
        sources: dict[int, int] = {}
        for team in sorted({env // self._size for env in envs}):
            lost, members = [env for env in envs if env // self._size == team], self._members[team]
            left = [env for env in members if env not in lost]
            hazard = math.log(len(members) / (len(left) or 0.5))
            weights |= dict.fromkeys(lost, hazard * self._size / len(lost))
            if left and self._copies:
                sources |= {env: left[int(self._rng.random() * len(left))] for env in lost}
            else:
                self._members[team] = left
        return weights, sources


def play(
    prepared: PreparedLevel,
    batch: Batch,
    player: Player,
    seeds: range,
    *,
    patient: bool = True,
    explain: bool = True,
    trace: bool = False,
    relay: Relay | None = None,
) -> list[StudyEpisode]:
    """An episode for each seed. Unless it is `patient`, one without progress is given up."""
    analyst, level, (view,), size = prepared.analyst, prepared.level, batch.views, len(seeds)
    rollout = Rollout(batch, seeds.start, [prepared.reset_options] * size)
    episodes, playing = [StudyEpisode(seed) for seed in seeds], rollout.playing
    states, actions = view.states(), np.zeros(size, np.int64)
    patience, positions = np.inf if patient else prepared.patience, []
    progress, lives_lost = (
        each(states).astype(float) for each in (analyst.progress, analyst.lives_lost)
    )
    progressed_at, before, was_playing = np.zeros(size, np.int64), states.copy(), playing.copy()
    openers = analyst.first_actions(level, np.array([opening_roll(seed) for seed in seeds]))

    def choose(obs: Any) -> Array:
        nonlocal actions
        was_playing[:], live = playing, playing.nonzero()[0]
        chosen = openers if openers is not None and not rollout.steps else player(live, obs)
        actions = np.zeros(size, chosen.dtype)
        actions[live] = chosen
        if explain:
            np.copyto(as_bytes(before), as_bytes(states))
        return actions

    def ticks(env: int) -> list[State]:
        return [before[env], *view.ticks_from(env, before[env], int(actions[env]))]

    def note(env: int, weight: float, *, is_late: bool) -> None:
        if not explain:
            episodes[env].failures.append(Failure("", weight=weight))
            return
        found = (
            analyst.out_of_time(level, states[env : env + 1])
            if is_late
            else analyst.failure(level, before[env], states[env], functools.partial(ticks, env))
        )
        # In real time, the step that costs a life may already take the player elsewhere.
        shown = (before if prepared.game.ticks_per_second else states)[env].tobytes()
        details = {"step": int(states["steps"][env]), **found.details}
        episodes[env].failures.append(Failure(*found[:3], details, weight, shown))

    for _ in rollout.play(choose):
        now, lives = analyst.progress(states), analyst.lives_lost(states)
        progressed_at[now > progress] = rollout.steps
        failed = (lives > lives_lost) & was_playing
        progress[:], lives_lost[:] = now, lives
        if trace:
            positions.append(analyst.positions(level, states))
        if rollout.steps >= patience:
            playing &= progressed_at > rollout.steps - patience
        ended = was_playing ^ playing
        if not (changed := (failed | ended).nonzero()[0].tolist()):
            continue
        outcomes = states["outcome"]
        lost = [env for env in changed if ended[env] and outcomes[env] != Outcome.CLEARED.value]
        weights, sources = relay.lose(lost) if relay and lost else ({}, {})
        for env in changed:
            is_late = env in lost and not (failed[env] and outcomes[env] == Outcome.LOST.value)
            if failed[env]:
                note(env, 1 if is_late else weights.get(env, 1), is_late=False)
            if is_late:
                note(env, weights.get(env, 1), is_late=True)
            if ended[env]:
                episode = episodes[env]
                episode.success, episode.steps = env not in lost, rollout.steps
                episode.total_reward = float(rollout.returns[env])
        if sources:
            assert isinstance(batch, EngineBatch)
            old, new = np.array(list(sources)), np.array(list(sources.values()))
            streams = states["rng"][old]
            rollout.obs = batch.copy(new, old)
            if not prepared.reset_options:  # The luck to come is a part of a seed's level.
                states["rng"][old] = streams
            for array in (playing, progress, lives_lost, progressed_at):
                array[old] = array[new]
            for env, source in sources.items():
                episodes[env].success = episodes[source].success
                episodes[env].steps = episodes[source].steps
    if trace and positions[0] is not None:
        for episode, path in zip(episodes, np.array(positions).swapaxes(0, 1), strict=True):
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


def failures_of(episodes: Sequence[StudyEpisode]) -> list[Failure]:
    return [each for episode in episodes for each in episode.failures]
