"""Hardness: the share of a panel's attempts at a level that end in a failure.

A player who needs f failures to get through once contributes f / (1 + f), and one who never gets
through contributes 1. If a blind policy loses a smaller share of its games, that is the hardness.
"""

import contextlib
import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jb_agents.networks.board_sampler import board_sampler
from jb_agents.networks.layers.min_gru import MinGRU
from jb_agents.networks.network import Network
from jb_agents.policies.loading import bind
from jb_agents.policies.policy import Policy
from jb_agents.studies.blind import play_named, winning_blind
from jb_agents.studies.episodes import (
    Player,
    Relay,
    StudyEpisode,
    any_actions,
    failures_of,
    play,
    seeds_for,
    wins,
)
from jb_agents.studies.panels import Panel, panel_for
from jb_agents.studies.players import StudyAgent, actions_of
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_env.core.make import make_vec
from jb_env.core.playing.batch import Batch, batch_of
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import Entry
from jb_env.gamekit.tools.places import Failure, Place, weight_of, worst_places
from jb_env.kernels.types import Array
from jb_env.util.machine import one_blas_thread
from jb_env.util.options import check_seed, real
from jb_env.util.stats import wilson

EFFORT = real(0.01, 100)
_FEWEST_GAMES, _BLIND_GAMES = 4, 200
_LIKENESS = 1.5  # The games of a relay share their past, which multiplies the variance by this.


class Hardness(NamedTuple):
    value: float
    interval: tuple[float, float]
    failure_rate: float | None  # per unit of length; None if nobody gets through
    failures: list[Failure]  # These and the places are the panel's, even where a blind policy wins.
    places: list[Place]
    blind_policy: str | None  # the best, if one was seen to win

    def to_json(self, panel: Panel) -> dict[str, Any]:
        return {
            "hardness": self.value,
            "hardness_low": self.interval[0],
            "hardness_high": self.interval[1],
            "failure_rate": self.failure_rate,
            "panel": panel.name,
        }


@one_blas_thread()
def measure_hardness(
    level: BaseLevel,
    seed: int = 0,
    effort: float = 1.0,
    entry: Entry | None = None,
    panel: Panel | None = None,
    options: dict[str, Any] | None = None,
    *,
    explain: bool = True,
) -> Hardness:
    """The same arguments give the same result. `effort` scales the number of games."""
    prepared, seed, effort = (
        prepare(level, options, entry),
        check_seed(seed),
        EFFORT.check("effort", effort),
    )
    players = (panel or panel_for(level, entry)).players
    size = max(round(prepared.analyst.games * effort / len(players)), _FEWEST_GAMES)
    teams: list[list[StudyEpisode]] = []
    # Networks that need the same options play in one batch, which saves most of the time.
    for _, alike in itertools.groupby(players, lambda p: p.options if _is_plain(p) else id(p)):
        group, own = list(alike), prepared
        if not group[0].options.items() <= prepared.game.settings.items():
            own = prepare(level, {**(options or {}), **group[0].options}, entry)
        seeds = seeds_for(seed, f"panel {len(teams)}", size * len(group))
        played = _play_teams(own, group, seeds, explain)
        teams += [played[at : at + size] for at in range(0, len(played), size)]
    value, interval, failures = _summarize(teams)
    seen = float(np.mean([weight_of(failures_of(team)) / len(team) for team in teams]))
    spots = prepared.analyst.spots(level, failures) if explain else []
    places = worst_places(spots, value / (1 - value) if value < 1 else seen)

    if blind_policy := winning_blind(prepared, seed):
        seeds = seeds_for(seed, "blind", max(round(_BLIND_GAMES * effort), _FEWEST_GAMES))
        blind = play_named(prepared, blind_policy, seeds, patient=False, explain=False)
        lost, low, high = wilson(len(blind) - wins(blind), len(blind))
        if lost < value:
            value, interval, teams = lost, (low, high), [blind]

    steps = [each.steps for team in teams for each in team if each.success]
    units = (
        prepared.analyst.length(level) or float(np.mean(steps or 1))
    ) / prepared.analyst.length_unit[0]
    rate = value / (1 - value) / units if value < 1 else None
    return Hardness(value, interval, rate, failures, places, blind_policy)


def _is_plain(player: StudyAgent) -> bool:
    """Whether it is a network without memory, which can take over a game at any point."""
    agent = player.agent
    return isinstance(agent, Network) and not (
        agent.architecture and MinGRU.kind in agent.architecture.layers
    )


def _sampler(policy: Policy) -> Player:
    agent, view = policy.agent, policy.batch.views[0]
    if isinstance(agent, Network) and (sampler := board_sampler(agent, view, policy.seed)):
        return sampler
    return lambda envs, obs: actions_of(policy, obs, envs, deterministic=False)


def _play_teams(
    prepared: PreparedLevel, players: Sequence[StudyAgent], seeds: range, explain: bool
) -> list[StudyEpisode]:
    """Equally many episodes of each player, who draws its actions and sometimes slips."""
    size, noise, is_plain = (
        len(seeds) // len(players),
        prepared.analyst.noise,
        _is_plain(players[0]),
    )
    rng, edges = np.random.default_rng([seeds.start, 0]), np.arange(1, len(players)) * size
    with contextlib.ExitStack() as stack:
        if is_plain:
            batch: Batch = prepared.batch(len(seeds), observes=True)
        else:
            batch = batch_of(make_vec(prepared.env_id, len(seeds), **prepared.options))
            stack.callback(batch.env.close)
        samplers = [_sampler(bind(p.agent, batch, seeds[at])) for at, p in enumerate(players)]

        def choose(live: Array, obs: Any) -> Array:
            bounds = itertools.pairwise([0, *live.searchsorted(edges).tolist(), len(live)])
            actions = np.concatenate(
                [
                    sample(live[first:end], obs)
                    for sample, (first, end) in zip(samplers, bounds, strict=True)
                    if first < end
                ]
            )
            rolls = rng.random(len(live))
            if len(slips := (rolls < noise).nonzero()[0]):
                actions[slips] = any_actions(batch, live[slips], rolls[slips] / noise)
            return actions

        relay = Relay(len(players), size, seeds.start, copies=is_plain)
        return play(prepared, batch, choose, seeds, patient=False, explain=explain, relay=relay)


def _summarize(
    teams: Sequence[Sequence[StudyEpisode]],
) -> tuple[float, tuple[float, float], list[Failure]]:
    """The hardness, its interval, and the failures, whose weights add up to about the hardness.

    The interval is Wilson's, for the number of single games that would tell as much.
    """
    values, least, variance, failures = [], [], 0.0, []
    for team in teams:
        own = failures_of(team)
        weights = np.array([each.weight for each in own]) / len(team)
        share = 1 / (1 + float(weights.sum()))  # of the attempts that succeed
        least.append(1 - share)
        values.append(1 - share if wins(team) else 1.0)
        variance += _LIKENESS * float(weights @ weights) * share**4 + (values[-1] - least[-1]) ** 2
        scale = share / len(team) / len(teams)  # Or the weakest player would drown the others.
        failures += [each._replace(weight=each.weight * scale) for each in own]
    value = float(np.mean(values))
    count = (
        value * (1 - value) * len(teams) ** 2 / variance if 0 < value < 1 else sum(map(len, teams))
    )
    _, low, high = wilson(value * max(round(count), 1), max(round(count), 1))
    return value, (min(low, float(np.mean(least))), max(high, value)), failures
