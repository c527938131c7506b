"""Noticing that a run's agent is no longer the one that was saved.

A run cannot store a user's learner or game, and she may edit them. So each checkpoint has a probe:
the start of a few episodes, with a checksum of the observations and the actions that the agent
chose. A rebuilt agent must see and choose the same. Edits that change neither are harmless.
"""

import contextlib
import time
from collections.abc import Callable
from typing import Annotated, Any, TypeAlias

import msgspec
import numpy as np

from jb_agents.global_state import seeded
from jb_agents.learner import class_name
from jb_agents.learners import BUILT_IN
from jb_agents.learners.stored import class_for
from jb_agents.policies.policy import Policy
from jb_agents.policies.scripted import RandomPolicy
from jb_agents.runs.run import PROBE_SUFFIX, Run
from jb_agents.runs.user_code import describe_code
from jb_env.core.make import make_vec
from jb_env.core.playing.batch import batch_of
from jb_env.gamekit.registry import ENTRIES
from jb_env.util import documents
from jb_env.util.machine import one_blas_thread

VERSION = 1
_SEED, _ENVS, _STEPS = 2_500_000, 16, 128
_SECONDS = 1  # A slow agent gets fewer steps, as a save must not keep Ctrl-C waiting.
_STRAYING = 0.2  # the share of random actions, which spread the envs over more states
_TIES = 0.005  # the share of choices that another processor may turn, if the code is the same

Binder: TypeAlias = Callable[[Any], Policy]  # from a vector env to the agent's policy in it
_Row = Annotated[
    list[Annotated[int, msgspec.Meta(ge=0, lt=2**31)]],
    msgspec.Meta(min_length=_ENVS, max_length=_ENVS),
]
_Rows = Annotated[list[_Row], msgspec.Meta(min_length=1, max_length=_STEPS)]


class _Probe(msgspec.Struct):
    played: _Rows  # the actions that led to the states
    chosen: _Rows
    seen: list[float]  # a checksum for each step
    unsteady: int = 0  # how many of its choices the saved agent itself did not repeat

    def __post_init__(self) -> None:
        if not len(self.played) == len(self.chosen) == len(self.seen):
            raise ValueError("played, chosen and seen differ in length")


def has_users_code(run: Run) -> bool:
    entry = ENTRIES.get(run.env_id)
    return bool(entry and (run.learner not in BUILT_IN or not isinstance(entry.game_path, str)))


def save_probe(run: Run, steps: int, bind: Binder) -> None:
    probe = _play(run, bind)
    probe.unsteady = _other_choices(probe, _play(run, bind, probe.played))
    document = documents.header("probe", VERSION) | msgspec.structs.asdict(probe)
    documents.write(run.checkpoint(steps, PROBE_SUFFIX), document)


def difference_from_probe(run: Run, steps: int, bind: Binder) -> str | None:
    """What to tell the user, if this agent does not play as the one of that checkpoint did."""
    if not (has_users_code(run) and (path := run.checkpoint(steps, PROBE_SUFFIX)).exists()):
        return None
    with documents.reading(path, "probe", VERSION) as document:
        probe = documents.convert(document, _Probe)
    again, name = _play(run, bind, probe.played), class_name(run.learner)
    states, now = _ENVS * len(probe.seen), describe_code([], class_for(run))
    ties = _TIES * states if now.items() <= (run.code or {}).items() else 0
    if not np.allclose(again.seen, probe.seen, 1e-4, 1e-3, equal_nan=True):
        finding = "your game has changed, and shows it other observations"
    elif (count := _other_choices(probe, again)) > 2 * probe.unsteady + ties:
        finding = (
            f"it chooses another action in {count:,} of {states:,} states, so "
            f"either {name} has changed, or its save and restore leave out something"
        )
    else:
        return None
    return (
        f"the agent of {run.folder} no longer plays as it did when it was saved: {finding}. Go "
        f"back to the code that it trained with, or train a new run"
    )


def _other_choices(one: _Probe, other: _Probe) -> int:
    return int(np.count_nonzero(np.not_equal(one.chosen, other.chosen)))


@one_blas_thread()
def _play(run: Run, bind: Binder, given: list[list[int]] | None = None) -> _Probe:
    """Play the given actions, or else mostly those that the agent chooses."""
    envs, probe = make_vec(run.env_id, _ENVS, **run.options), _Probe([], [], [])
    with contextlib.closing(envs), seeded(_SEED):
        policy, stray = bind(envs), RandomPolicy(batch_of(envs), _SEED)
        obs, rng, deadline = envs.reset(seed=_SEED)[0], np.random.default_rng(_SEED), None
        for step in range(len(given) if given else _STEPS):
            probe.seen.append(_checksum(obs))
            probe.chosen.append(np.array(policy(obs), np.int64).tolist())
            own = np.where(rng.random(_ENVS) < _STRAYING, stray(obs), probe.chosen[-1])
            probe.played.append(given[step] if given else own.tolist())
            obs = envs.step(np.array(probe.played[-1]))[0]
            deadline = deadline or time.monotonic() + _SECONDS  # The first step may compile.
            if not given and time.monotonic() > deadline:
                break
    return probe


def _checksum(obs: Any) -> float:
    """Unlike a hash, it forgives a rounding."""
    parts = obs.values() if isinstance(obs, dict) else [obs]
    totals = np.hstack([part.sum(axis=0, dtype=np.float64).ravel() for part in parts])
    return float(totals @ np.sin(1.0 + np.arange(len(totals))))
