"""What a curriculum remembers of each level, and the scores that it makes of that."""

from typing import Any

import numpy as np

from jb_env.kernels.types import Array
from jb_env.util.errors import UserError

# `best` is the highest return on the level for "maxmc", and whether anyone won it for "regret".
RECORD = np.dtype([(name, "f8") for name in ("score", "wins", "episodes", "last_played", "best")])
SCORES = ("sfl", "plr", "maxmc", "regret")
_NEEDS = {"plr": "advantages", "maxmc": "rewards and values"}
_MEMORY = 0.8  # With each episode on a level, its earlier ones are weighted by this.


def note_episode(record: Any, kind: str, won: bool, total: float, signal: float) -> None:
    """Score a level anew. `signal` is the episode's mean positive advantage, or its mean value."""
    best = total if kind == "maxmc" else float(won)
    record["best"] = max(record["best"], best) if record["episodes"] else best
    record["wins"] = _MEMORY * record["wins"] + bool(won)
    record["episodes"] = _MEMORY * record["episodes"] + 1
    record["score"] = score_of(record, kind, signal)


def score_of(records: Any, kind: str, signal: Any) -> Any:
    """Of one record, or of an array of them."""
    if kind == "plr":
        return signal
    if kind == "maxmc":
        return records["best"] - signal
    if kind == "regret":
        return records["best"] * (1 - records["wins"] / records["episodes"])
    # With half a win and half a loss added, one episode proves neither 0 nor 1.
    rate = (records["wins"] + 0.5) / (records["episodes"] + 1)
    return rate * (1 - rate)


def by_rank(records: Array, temperature: float) -> Array:
    """Weights that fall with the rank of the score, and are 0 for levels without one."""
    is_scored = records["episodes"] > 0
    scores = np.where(is_scored, records["score"], -np.inf)
    ranks = np.searchsorted(np.sort(-scores), -scores, "right")  # Equal scores share a rank.
    return np.asarray(is_scored * (ranks / ranks.min()) ** (-1 / temperature))


def refuse_without_critic(kind: str | None) -> None:
    if kind in _NEEDS:
        raise UserError(
            f'the score "{kind}" needs {_NEEDS[kind]}; give them, or use the score "sfl"'
        )
