"""The agents of a study: what each is called, and its episodes on a level."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import jb_env
from jb_agents.networks.network import Network
from jb_agents.policies import Agent, Policy, bind, on_batches, read_agent, trained_options
from jb_agents.studies.blind import RANDOM, play_blind
from jb_agents.studies.episodes import Episode, play
from jb_agents.studies.hardness import NoisyExpert
from jb_agents.studies.subject import Subject, prepare
from jb_env.gamekit.common_options import OBSERVATION_NAMES
from jb_env.gamekit.level import BaseLevel
from jb_env.gamekit.trials import Trials
from jb_env.kernels.jit import Array

BLIND, NOISY_EXPERT = "blind", "noisy expert"
# The options of a run that say what its agent sees and does. Its levels and rewards do not count.
_INTERFACE = (*OBSERVATION_NAMES, "frame_skip", "flags")


class Entrant(NamedTuple):
    name: str
    agent: Agent | None  # None for a user's function
    function: Callable[[Any], Any] | None
    options: dict[str, Any]


def read_entrants(given: Any, subject: Subject, options: Mapping[str, Any]) -> list[Entrant]:
    """From one agent, a list of them, or a dict by name."""
    listed = given if isinstance(given, list | tuple) else [given]
    pairs = given.items() if isinstance(given, Mapping) else [(None, each) for each in listed]
    entrants: list[Entrant] = []
    for name, each in pairs:
        entrant = _read(each, subject, options)
        taken = {BLIND, NOISY_EXPERT, "hardness", *(other.name for other in entrants)}
        first = entrant.name if name is None else str(name)
        names = (first, *(f"{first} {number}" for number in range(2, len(taken) + 3)))
        entrants.append(entrant._replace(name=next(n for n in names if n not in taken)))
    return entrants


def _read(given: Any, subject: Subject, options: Mapping[str, Any]) -> Entrant:
    if isinstance(given, Policy):  # It reads the env that it was loaded for, so it is bound anew.
        name = given.agent if isinstance(given.agent, str) else "policy"
        return Entrant(name, given.agent, None, dict(options))
    if callable(given):
        name = getattr(given, "__name__", type(given).__name__).strip("<>")
        return Entrant(name, None, given, dict(options))
    options = {**trained_options(given, _INTERFACE), **options}
    env = jb_env.make(subject.env_id, **prepare(subject.level, options).options)
    agent = read_agent(given, env)
    bind(agent, env, 0)  # An agent of another game is refused before any work is done.
    return Entrant(Path(given).name, agent, None, options)


def play_entrant(
    entrant: Entrant, level: BaseLevel, seeds: range, deterministic: bool
) -> list[Episode]:
    subject = prepare(level, entrant.options)
    if isinstance(entrant.agent, str):
        if entrant.agent == "expert":
            return NoisyExpert(subject).play(seeds)
        return play_blind(subject, [RANDOM] * len(seeds), seeds)
    trials = _EnvTrials(subject, seeds)
    if entrant.function is not None:
        policy = on_batches(entrant.function, trials.envs)
    else:
        assert entrant.agent is not None
        bound = bind(entrant.agent, trials.envs, seeds.start)
        policy = functools.partial(bound, deterministic=deterministic)

    def choose(live: Array, _: Array) -> Array:
        # A plain network keeps no memory, so it can skip the episodes that have ended.
        if isinstance(entrant.agent, Network) and not isinstance(trials.obs, dict):
            return np.asarray(policy(trials.obs[live]))
        return np.asarray(policy(trials.obs))[live]

    try:
        return play(subject, trials, choose, seeds)
    finally:
        trials.envs.close()


class _EnvTrials(Trials):
    """The same episodes in a real env, for agents that need observations."""

    def __init__(self, subject: Subject, seeds: range) -> None:
        super().__init__(subject.game, subject.level, subject.configs, seeds)
        self.envs: Any = jb_env.make_vec(subject.env_id, len(seeds), **subject.options)
        self.obs, _ = self.envs.reset(seed=seeds.start)

    def step(self, episodes: Array, actions: Array) -> Array:
        every = np.zeros(len(self.states), actions.dtype)
        every[episodes] = actions
        self.obs, rewards, *_ = self.envs.step(every)
        self.states = self.envs.unwrapped.state
        return np.asarray(rewards[episodes])
