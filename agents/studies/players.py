"""The agents of a study: what each is called, and its episodes on a level."""

import contextlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from jb_agents.networks.network import Network
from jb_agents.policies.loading import Agent, bind, name_of, own_batch, read_agent
from jb_agents.policies.observing import trained_options
from jb_agents.policies.policy import Policy
from jb_agents.policies.user_policy import UserAgent
from jb_agents.studies.blind import play_named
from jb_agents.studies.episodes import StudyEpisode, play
from jb_agents.studies.prepared_level import PreparedLevel, prepare
from jb_env.core.make import make, make_vec
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.registry import ENTRIES, Entry
from jb_env.kernels.types import Array

BLIND, PANEL = "blind", "panel"
# The options of a run that say what its agent sees and does. Its levels and rewards do not count.
_INTERFACE = (*OBSERVATION_NAMES, "frame_skip")


class StudyAgent(NamedTuple):
    name: str
    agent: Agent
    options: dict[str, Any]


def read_agents(
    given: Any, level: BaseLevel, options: Mapping[str, Any], entry: Entry | None = None
) -> list[StudyAgent]:
    """From one agent, a list of them, or a dict by name."""
    listed = given if isinstance(given, list | tuple) else [given]
    pairs = given.items() if isinstance(given, Mapping) else [(None, each) for each in listed]
    interface = (*_INTERFACE, *prepare(level, None, entry).game.interface_options)
    agents: list[StudyAgent] = []
    for name, each in pairs:
        needs = each.options if isinstance(each, Network) else trained_options(each, interface)
        own = {**needs, **options}
        prepared = prepare(level, own, entry)
        # A variant that is registered with us may have a shipped policy of its own.
        env_id = entry.env_id if entry and entry.env_id in ENTRIES else prepared.env_id
        env = make(env_id, **prepared.options)
        if not isinstance(agent := read_agent(each, env), UserAgent):
            bind(agent, env, 0)  # An agent of another game is refused before any work is done.
        taken = {BLIND, PANEL, "hardness", "practised", *(other.name for other in agents)}
        first = name_of(each) if name is None else str(name)
        names = (first, *(f"{first} {number}" for number in range(2, len(taken) + 2)))
        agents.append(StudyAgent(next(n for n in names if n not in taken), agent, own))
    return agents


def actions_of(policy: Policy, obs: Any, envs: Array, *, deterministic: bool) -> Array:
    """A policy that needs only observations can skip the other envs."""
    if not policy.reads_env and not isinstance(obs, dict):
        return np.asarray(policy(obs.take(envs, axis=0), deterministic))
    return np.asarray(np.asarray(policy(obs, deterministic))[envs])


def play_expert(prepared: PreparedLevel, seeds: range, trace: bool = False) -> list[StudyEpisode]:
    batch, expert = prepared.batch(len(seeds)), prepared.game.expert()
    (view,) = batch.views
    configs, levels = np.array([view.config]), prepared.level.packed

    def choose(live: Array, _: Any) -> Array:
        return expert(view.states(live), levels, np.zeros(len(live), np.int64), configs)

    return play(prepared, batch, choose, seeds, patient=False, trace=trace)


def play_agent(
    player: StudyAgent,
    level: BaseLevel,
    seeds: range,
    deterministic: bool,
    entry: Entry | None = None,
) -> list[StudyEpisode]:
    prepared = prepare(level, player.options, entry)
    if isinstance(player.agent, str):
        if player.agent == "expert":
            return play_expert(prepared, seeds)
        return play_named(prepared, "random", seeds)
    with contextlib.closing(make_vec(prepared.env_id, len(seeds), **prepared.options)) as envs:
        policy = bind(player.agent, own_batch(player.agent, envs), seeds.start)

        def choose(live: Array, obs: Any) -> Array:
            return actions_of(policy, obs, live, deterministic=deterministic)

        return play(prepared, policy.batch, choose, seeds)
