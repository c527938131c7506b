"""Blind policies, which ignore the screen: random play, and each action held for ever."""

from collections.abc import Sequence

import numpy as np

from jb_agents.studies.episodes import Episode, play, seeds_for, start
from jb_agents.studies.subject import Subject
from jb_env.kernels.jit import Array

RANDOM = -1  # in place of a constant action
_SCREENING = 12  # episodes of each policy
_PATIENCE = 2  # times the expert's


def blind_policies(subject: Subject) -> dict[str, int]:
    """Each one's name and action. Where actions are masked, none can be held."""
    names = () if subject.game.kernels.mask else subject.game.action_names
    return {"random": RANDOM} | {f"always {name}": action for action, name in enumerate(names)}


def play_blind(
    subject: Subject, actions: Sequence[int], seeds: Sequence[int], explain: bool = True
) -> list[Episode]:
    """An episode for each seed, with its own constant action or RANDOM."""
    trials, rng, held = start(subject, seeds), np.random.default_rng(seeds[0]), np.array(actions)

    def choose(live: Array, _: Array) -> Array:
        chosen = trials.any_actions(live, rng.random(len(live)))
        return np.where(held[live] == RANDOM, chosen, held[live])

    # Games that only choose among the policies need not wait for the time limit.
    patience = np.inf if explain else _PATIENCE * subject.analyst.patience(subject.level)
    return play(subject, trials, choose, seeds, patience=patience, explain=explain)


def best_blind(subject: Subject, seed: int, episodes: int) -> tuple[str, list[Episode]]:
    """The policy with the most wins, or random play if none wins, and its episodes.

    It is chosen on other episodes than those that count, so that luck does not flatter it.
    """
    policies = blind_policies(subject)
    actions = np.repeat(list(policies.values()), _SCREENING).tolist()
    tried = play_blind(subject, actions, seeds_for(seed, "screening", len(actions)), explain=False)
    won = np.reshape([each.success for each in tried], (-1, _SCREENING)).sum(axis=1)
    scores = dict(zip(policies, won.tolist(), strict=True))
    name = max(scores, key=scores.__getitem__)
    return name, play_blind(subject, [policies[name]] * episodes, seeds_for(seed, "play", episodes))
