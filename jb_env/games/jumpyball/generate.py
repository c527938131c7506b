"""Generated levels, as `Level`s."""

import numpy as np

from jb_env.games.jumpyball.generator.compose import generate
from jb_env.games.jumpyball.level import Level
from jb_env.games.jumpyball.state import LEVEL_DTYPE
from jb_env.util.options import real, whole


def generate_level(seed: int, difficulty: float = 0.5) -> Level:
    """The level that `JB-Random-v0` plays for this seed and difficulty (0 to 1)."""
    seed = whole(0, 2**63 - 1).check("seed", seed)
    difficulty = float(real(0, 1).check("difficulty", difficulty))
    record = np.zeros(1, LEVEL_DTYPE)[0]
    generate(record, seed, difficulty)
    return Level.from_packed(record, name=f"seed {seed}, difficulty {difficulty:g}")
