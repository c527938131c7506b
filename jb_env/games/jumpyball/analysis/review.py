"""What `jb-env check` tells the author of a JumpyBall level."""

from typing import cast

import numpy as np

from jb_env.gamekit.analysis import Analyst, Review
from jb_env.gamekit.level import BaseLevel
from jb_env.games.jumpyball.analysis.difficulty import measure_difficulty
from jb_env.games.jumpyball.analysis.solver import solve
from jb_env.games.jumpyball.level import Level


class JumpyBallAnalyst(Analyst):
    def review(self, level: BaseLevel) -> Review:
        return review(cast(Level, level))


def review(level: Level) -> Review:
    """Whether a level can be won and where it is hard, in words, plain values and a picture."""
    solution, difficulty = solve(level), measure_difficulty(level)
    low, high = difficulty.interval
    lines = [
        f"Winnable: {solution}." if solution.found else f"{solution}.".capitalize(),
        f"Difficulty: {difficulty.score:.1f} falls per 1,000 rows ({low:.1f} to {high:.1f}); "
        f"the noisy expert finished {difficulty.finished:.0%} of {difficulty.episodes} episodes.",
    ]
    all_falls = int(difficulty.heat.sum())
    if hardest := difficulty.hardest():
        stretches = (
            f"rows {section.start}-{section.end - 1} ({section.falls / all_falls:.0%} of the falls)"
            for section in hardest
        )
        lines.append(f"Hardest: {', '.join(stretches)}.")
    facts = {
        "route_seconds": solution.seconds if solution.found else None,
        "furthest_row": solution.furthest_row,
        "difficulty": difficulty.to_json(),
        "hardest": [section._asdict() for section in hardest],
    }
    picture = np.asarray(level.chart(solution.actions, difficulty.heat))
    return Review(solution.found, lines, facts, picture)
