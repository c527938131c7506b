"""The grid observation and the actions, with left and right exchanged."""

import numpy as np

from jb_env.gamekit.game import Symmetry, split_parts
from jb_env.games.mario_bros.observe import PARTS
from jb_env.games.mario_bros.rules import Action


def symmetry() -> Symmetry:
    entries, signs = split_parts(PARTS)
    entries["terrain"] = entries["terrain"][:, ::-1]
    entries["radar"] = entries["radar"][[1, 0, 2], :, ::-1]  # Walkers also change their heading.
    signs["nearest"][:, [1, 2, 4]] = -1  # dx twice, and vx
    signs["mario"][[0, 7]] = -1  # x, and the direction held
    return Symmetry.of(entries, signs, np.arange(len(Action)).reshape(2, 3)[:, [0, 2, 1]])
