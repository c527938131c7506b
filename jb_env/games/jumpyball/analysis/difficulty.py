"""How hard a level is: how often the expert falls when some of its actions are random."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.gamekit.stepping import action_sticks
from jb_env.games.jumpyball.analysis.features import shape_features
from jb_env.games.jumpyball.expert import Scratch, choose, make_scratch
from jb_env.games.jumpyball.level import Level, packed_record
from jb_env.games.jumpyball.physics import DT
from jb_env.games.jumpyball.rules import NUM_ACTIONS, column_under, row_under
from jb_env.games.jumpyball.simulate import ORIGINAL, first_state, step
from jb_env.games.jumpyball.state import COLUMNS, RUN_OUT
from jb_env.kernels.jit import kernel
from jb_env.kernels.rng import bits53, stream_for, uniform
from jb_env.kernels.types import Array, Config, PackedLevel, State
from jb_env.util.options import int_range

_NOISE = 0.4  # the probability that a step's action is random
_STEP_BUDGET = 80_000  # No episode starts after this many steps.
_MAX_EPISODES = 500
_STEPS_PER_ROW, _SHORTEST_LIMIT = 10, 1000  # an episode's limit, in steps
SECTION_ROWS = 60


class Section(NamedTuple):
    """The rows from `start` up to `end`. `score` is None if the expert never landed there."""

    start: int
    end: int
    falls: int
    score: float | None


@dataclass(frozen=True, eq=False)
class Difficulty:
    """The result of `measure_difficulty`.

    Attributes:
        score: The noisy expert's falls per 1,000 rows of progress.
        interval: The score's 95% confidence interval, over the random actions.
        episodes: The number of episodes played.
        finished: The fraction of them that reached the finish in time.
        sections: The `start`, `end`, `falls` and `score` of every 60 rows.
        features: Measures of the level's shape, by name.
        heat: An array of rows x 16, with the number of falls at each tile. A fall beside the
            track counts for the nearest tile.

    Example:
        >>> from jb_env.games.jumpyball import generate_level, measure_difficulty
        >>> level = generate_level(seed=7, rows=200)
        >>> level.chart(heat=measure_difficulty(level).heat).save("falls.png")
    """

    score: float
    interval: tuple[float, float]
    episodes: int
    finished: float
    sections: tuple[Section, ...] = field(repr=False)
    features: dict[str, float] = field(repr=False)
    heat: Array = field(repr=False)

    def hardest(self, count: int = 3) -> list[Section]:
        """Find the sections with the most falls.

        Args:
            count: The greatest number of sections to return.

        Returns:
            Those of `sections` that have falls, the worst first.
        """
        with_falls = (section for section in self.sections if section.falls)
        return sorted(with_falls, key=lambda section: -section.falls)[:count]

    def to_json(self) -> dict[str, Any]:
        """All but `heat`, as plain values."""
        return {
            "score": self.score,
            "interval": list(self.interval),
            "episodes": self.episodes,
            "finished": self.finished,
            "sections": [section._asdict() for section in self.sections],
            "features": dict(self.features),
        }


def measure_difficulty(level: Level, seed: int = 0) -> Difficulty:
    """Count how often the expert falls on a level when 40% of its actions are random.

    Args:
        level: A JumpyBall level.
        seed: The random seed. The same level and seed always give the same result.

    Returns:
        A `Difficulty`, whose `score` is the number of falls per 1,000 rows of progress.

    Example:
        >>> from jb_env.games.jumpyball import generate_level, measure_difficulty
        >>> easy, hard = (generate_level(7, difficulty, rows=200) for difficulty in (0, 1))
        >>> measure_difficulty(easy).score < measure_difficulty(hard).score
        True
    """
    packed = packed_record(level)
    start = first_state(packed)
    start["rng"] = stream_for(int_range(0, 2**63 - 1).check("seed", seed))
    heat = np.zeros(level.tiles.shape, np.int64)
    ends = np.zeros(_MAX_EPISODES, start.dtype)
    ends = ends[: _play(start, packed, ORIGINAL, make_scratch(), ends, heat)]
    gained = np.maximum(ends["furthest"].astype(np.float64), 1)
    return Difficulty(
        score=_per_thousand(ends["falls"].sum(), gained.sum()),
        interval=_interval(ends["falls"], gained),
        episodes=len(ends),
        finished=float(np.mean(ends["outcome"] == Outcome.CLEARED)),
        sections=_sections(heat, gained),
        features=shape_features(level),
        heat=heat,
    )


@kernel
def fall_tile(s: State, rows: int) -> tuple[int, int]:
    """The tile that a falling ball missed, or the level's nearest."""
    missed = column_under(s["x"] - s["vx"] * DT)  # The ground test lags by a tick.
    return min(row_under(s["row"]), rows - 1), min(max(missed, 0), COLUMNS - 1)


@kernel
def _play(
    start: Array, level: PackedLevel, config: Config, scratch: Scratch, ends: Array, heat: Array
) -> int:
    """Play episodes, leave their last states in `ends`, and return how many there were."""
    stream, limit = start[0], max(_STEPS_PER_ROW * len(heat), _SHORTEST_LIMIT)
    episodes = spent = 0
    while episodes < len(ends) and spent < _STEP_BUDGET:
        ends[episodes] = start[0]
        s, action = ends[episodes], int(np.int64(0))
        while s["outcome"] == Outcome.PLAYING and s["steps"] < limit:
            if not action_sticks(stream, config):
                noisy = uniform(stream) < _NOISE
                action = (
                    bits53(stream) % NUM_ACTIONS if noisy else choose(s, level, config, scratch)
                )
            falls = s["falls"]
            step(s, level, config, action)
            if s["falls"] > falls:
                heat[fall_tile(s, len(heat))] += 1
        episodes, spent = episodes + 1, spent + s["steps"]
    return episodes


def _per_thousand(falls: float, rows: float) -> float:
    return float(1000 * falls / rows)


def _interval(falls: Array, gained: Array) -> tuple[float, float]:
    """The delta method for a ratio, on a log scale; without falls, the rule of three."""
    total, rows = falls.sum(), gained.sum()
    if total == 0:
        return 0.0, _per_thousand(3, rows)
    residuals = falls - gained * total / rows
    variance = max(len(falls) * residuals.var(ddof=1), 1)
    factor = math.exp(1.96 * math.sqrt(variance) / total)
    return _per_thousand(total / factor, rows), _per_thousand(total * factor, rows)


def _sections(heat: Array, gained: Array) -> tuple[Section, ...]:
    sections = []
    for start in range(0, len(heat), SECTION_ROWS):
        end = min(start + SECTION_ROWS, len(heat))
        falls = int(heat[start:end].sum())
        rows = np.clip(gained - start, 0, end - start + RUN_OUT * (end == len(heat))).sum()
        score = _per_thousand(falls, rows) if rows else None
        sections.append(Section(start, end, falls, score))
    return tuple(sections)
