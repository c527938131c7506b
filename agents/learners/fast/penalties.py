"""`penalty_scale`: finds the penalties among a rollout's rewards, and makes them larger."""

from typing import Any

import numpy as np

from jb_env.core.view import EnvView
from jb_env.kernels.types import Array

_THRESHOLD = -0.5  # Any game's rewards below this count as penalties.
# Options that set the penalty for losing a life: the info that counts lives, and how it changes.
_COUNTERS = {"fall_penalty": ("falls", 1), "hit_penalty": ("lives", -1)}


class Penalties:
    def __init__(self, view: EnvView) -> None:
        # A small penalty, or one in a step that also pays, stays above the threshold.
        self._counted = [
            (view.options[option], counter, change)
            for option, (counter, change) in _COUNTERS.items()
            if counter in view.game.info and option in view.options
        ]

    def scale(
        self, rewards: Array, terminated: Array, infos: list[dict[str, Any]], factor: float
    ) -> None:
        """Change (steps, envs) rewards in place. `infos` begins with the one before the steps."""
        is_large = rewards < _THRESHOLD
        rewards[is_large] *= factor
        for size, counter, change in self._counted:
            counts = np.array([info[counter] for info in infos])
            wins = np.array([info["is_success"] for info in infos[1:]])
            # An episode can also be lost without a fall, by running out of patience.
            has_lost = (np.diff(counts, axis=0) * change > 0) | (terminated & ~wins)
            rewards[has_lost & ~is_large] -= (factor - 1) * size
