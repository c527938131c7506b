"""Blind policies, which ignore the screen: random play, and each action held for ever."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from jb_agents.studies.episodes import (
    StudyEpisode,
    any_actions,
    play,
    seeds_for,
    without_observations,
)
from jb_agents.studies.prepared_level import PreparedLevel
from jb_env.kernels.types import Array

RANDOM = -1  # in place of a constant action
_SCREENING = 12  # episodes of each policy
_PATIENCE = 2  # times the expert's


def blind_policies(prepared: PreparedLevel) -> dict[str, int]:
    """Each one's name and action. Where actions are masked, none can be held."""
    names = () if prepared.game.kernels.mask else prepared.game.action_names
    return {"random": RANDOM} | {f"always {name}": action for action, name in enumerate(names)}


def play_blind(
    prepared: PreparedLevel, actions: Sequence[int], seeds: range, explain: bool = True
) -> list[StudyEpisode]:
    """An episode for each seed, with its own constant action or RANDOM."""
    batch, rng, held = (
        without_observations(prepared, len(seeds)),
        np.random.default_rng(seeds[0]),
        np.array(actions),
    )

    def choose(live: Array, *_: Any) -> Array:
        chosen = any_actions(batch, live, rng.random(len(live)))
        return np.where(held[live] == RANDOM, chosen, held[live])

    # Games that only choose among the policies need not wait for the time limit.
    patience = np.inf if explain else _PATIENCE * prepared.analyst.patience(prepared.level)
    return play(prepared, batch, choose, seeds, patience=patience, explain=explain)


def best_blind(prepared: PreparedLevel, seed: int, episodes: int) -> tuple[str, list[StudyEpisode]]:
    """The policy with the most wins, or random play if none wins, and its episodes.

    It is chosen on other episodes than those that count, so that luck does not flatter it.
    """
    policies = blind_policies(prepared)
    actions = np.repeat(list(policies.values()), _SCREENING).tolist()
    tried = play_blind(prepared, actions, seeds_for(seed, "screening", len(actions)), explain=False)
    won = np.reshape([each.success for each in tried], (-1, _SCREENING)).sum(axis=1)
    scores = dict(zip(policies, won.tolist(), strict=True))
    name = max(scores, key=scores.__getitem__)
    return name, play_blind(
        prepared, [policies[name]] * episodes, seeds_for(seed, "play", episodes)
    )
