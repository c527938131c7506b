"""Left-right symmetry: whatever a network learns for one side then holds for the other.

Hidden units come in pairs, the first with the last and so on, and each does for the mirrored
observation what the other does for the true one. Weights that start so stay so, if their
gradients are made so too. The result is an ordinary network.
"""

import numpy as np

from jb_env.gamekit.game import Symmetry
from jb_env.kernels.types import Array


class Mirror:
    def __init__(self, symmetry: Symmetry) -> None:
        self._inputs, self._signs = symmetry.entries, symmetry.signs.astype(np.float32)
        self._outputs = np.append(symmetry.actions, len(symmetry.actions))  # and the value

    def obs(self, rows: Array) -> Array:
        return np.asarray(rows[:, self._inputs] * self._signs)

    def tie(self, weights: list[Array], biases: list[Array]) -> None:
        """Make each array the mean of itself and its mirror image."""
        for depth, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            units = self._outputs if depth == len(weights) - 1 else slice(None, None, -1)
            weight += weight[::-1, units] if depth else self.obs(weight.T[units]).T
            bias += bias[units]
            weight /= 2
            bias /= 2
