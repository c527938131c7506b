"""Blind policies, which ignore the screen: random play, and each action held for ever."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_agents.studies.episodes import StudyEpisode, any_actions, play, seeds_for
from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.kernels.types import Array

RANDOM = -1  # in place of a constant action
_SCREENING = 8  # episodes of each policy


def blind_policies(prepared: PreparedLevel) -> dict[str, int]:
    """Each one's name and action. Where actions are masked, none can be held."""
    names = () if prepared.game.kernels.mask else prepared.game.action_names
    return {"random": RANDOM} | {f"always {name}": action for action, name in enumerate(names)}


def play_blind(
    prepared: PreparedLevel, actions: Sequence[int], seeds: range, **how: Any
) -> list[StudyEpisode]:
    """An episode for each seed, with its own constant action or RANDOM. `how` is for `play`."""
    batch, held = prepared.batch(len(seeds)), np.array(actions)
    rng, is_random = np.random.default_rng(seeds[0]), held == RANDOM

    def choose(live: Array, _: Any) -> Array:
        chosen = any_actions(batch, live, rng.random(len(live)))
        return np.where(is_random[live], chosen, held[live])

    return play(prepared, batch, choose, seeds, **how)


def winning_blind(prepared: PreparedLevel, seed: int) -> str | None:
    """The policy with the most wins, if any wins. Score it on other episodes than these."""
    policies = blind_policies(prepared)
    actions = np.repeat(list(policies.values()), _SCREENING).tolist()
    seeds = seeds_for(seed, "screening", len(actions))
    tried = play_blind(prepared, actions, seeds, patient=False, explain=False)
    won = np.reshape([each.success for each in tried], (-1, _SCREENING)).sum(axis=1)
    return list(policies)[won.argmax()] if won.any() else None


def play_named(prepared: PreparedLevel, name: str, seeds: range, **how: Any) -> list[StudyEpisode]:
    return play_blind(prepared, [blind_policies(prepared)[name]] * len(seeds), seeds, **how)
