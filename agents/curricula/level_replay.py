"""Level replay: keep the levels that teach the most, and draw those more often.

The scores are those of PLR (Jiang et al. 2021) and SFL (Rutherford et al. 2024), and mutation is
ACCEL's (Parker-Holder et al. 2022). Levels are scored while the agent trains on them, so no step
is spent on scoring alone.
"""

from collections.abc import Callable, Mapping
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from jb_agents.curricula.level_source import LevelSource
from jb_env.core.view import views_of
from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.types import Array
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.files import PathLike
from jb_env.util.options import Option, check_seed, int_range, one_of, real, resolve

VERSION = 2  # It added the kind of score.
OPTIONS = (
    Option(
        "score",
        "sfl",
        one_of("sfl", "plr"),
        "p(1 - p) of a level's success rate, or its mean positive advantage",
    ),
    Option("size", 1000, int_range(2, 100_000), "levels in the pool"),
    Option(
        "replay", 0.8, real(0, 1), "the share of episodes on scored levels; the rest try new ones"
    ),
    Option("mutation", 0.0, real(0, 1), "the share of new levels that are edits of replayed ones"),
    Option(
        "temperature", 1.0, real(0.01, 100), "a level's weight is its rank to the power -1 / this"
    ),
    Option("staleness", 0.3, real(0, 1), "the share of replays that go by the time since the last"),
)
_NEW_SHARE = 0.125  # of the pool, which waits to be scored
_MEMORY = 0.8  # what is left of a level's earlier episodes after another
_RECORD = np.dtype([("score", "f8"), ("wins", "f8"), ("episodes", "f8"), ("last_played", "f8")])


class _Stored(msgspec.Struct):
    levels: list[Any]
    records: list[tuple[float, float, float, float]]
    updates: Annotated[int, msgspec.Meta(ge=0, lt=2**53)]
    score: str | None = None


class LevelReplay:
    """Chooses the levels of a vector or SB3 env. Call `update` as you train.

    `levels` is the pool, and `scores` and `weights` have a number for each.

    Args:
        envs: A vector or SB3 env of any game that has levels.
        seed: Fixes the new levels and their mutations.
        generate: A function from a seed to a level. By default, the game's own generator is used.
        **options: The settings in the manual's table, such as `score="plr"` and `size=500`.

    Example:
        >>> envs = jb_env.make_vec("JB-Gauntlet-v0", 64)
        >>> curriculum = jb_agents.LevelReplay(envs, score="sfl", size=100)
    """

    def __init__(
        self,
        envs: Any,
        *,
        seed: int = 0,
        generate: Callable[[int], BaseLevel] | None = None,
        **options: Any,
    ) -> None:
        self._options, self._seed = resolve(OPTIONS, options), check_seed(seed)
        self._view, *others = views_of(envs)
        if others:
            raise UserError("a LevelReplay needs envs in one engine; use make_vec or make_vec_env")
        self._source = LevelSource(self._view, generate, mutates=self._options["mutation"] > 0)
        self._envs, self._updates = envs.unwrapped, 0
        self._records = np.zeros(self._options["size"], _RECORD)
        # Each env's present episode: the sum of its positive advantages, and its steps.
        self._running = np.zeros((2, getattr(envs, "num_envs", 1)))
        self.levels = self._source.new_levels(self._rng().random(len(self._records)))
        self._set_levels(level=self.levels, **({"fresh": 0} if self._view.generated else {}))

    def _set_levels(self, **changes: Any) -> None:
        self._envs.set_levels(**changes)
        self._level_changes = self._view.level_changes

    @property
    def scores(self) -> Array:
        return self._records["score"].copy()

    @property
    def weights(self) -> Array:
        """Each level's share of the coming episodes."""
        records, options = self._records, self._options
        is_new = records["episodes"] == 0
        if is_new.all():
            return np.full(len(records), 1 / len(records))
        scores = np.where(is_new, -np.inf, records["score"])
        ranks = np.searchsorted(np.sort(-scores), -scores, "right")  # Equal scores share a rank.
        by_rank = ~is_new * (ranks / ranks.min()) ** (-1 / options["temperature"])
        by_age = ~is_new * (self._updates + 1 - records["last_played"])
        replayed = _mix(by_rank, by_age, options["staleness"])
        # While the pool fills, its few scored levels get no more than their part.
        share = options["replay"] * min((~is_new).mean() / (1 - _NEW_SHARE), 1)
        return _mix(is_new, replayed, share) if is_new.any() else replayed

    def update(
        self,
        level_index: ArrayLike,
        done: ArrayLike,
        success: ArrayLike,
        advantages: ArrayLike | None = None,
    ) -> None:
        """Score the episodes that ended, and renew the pool.

        Give arrays of (steps, envs) for all steps since the last update, or of (envs) for one:
        `info["level_index"]`, terminated or truncated, `info["is_success"]` and, for "plr", the
        advantages. Under "SameStep" autoreset, `info` is `infos.get("final_info", infos)`.
        """
        if self._view.level_changes != self._level_changes:
            raise UserError(
                "the envs' levels or weights were changed behind this LevelReplay, so it would "
                "score the wrong levels; do not call set_levels or replace_levels on its envs, "
                "or make a new LevelReplay afterwards"
            )
        if advantages is None:
            refuse_without_advantages(self._options)
        indices, ended, won, gains = self._checked(level_index, done, success, advantages)
        self._updates += 1
        for step, envs_ended in enumerate(ended):
            self._running[0] += np.maximum(gains[step], 0)
            self._running[1] += 1
            for env in np.flatnonzero(envs_ended).tolist():
                if indices[step, env] >= 0:
                    gain = self._running[0, env] / self._running[1, env]
                    self._score(self._records[indices[step, env]], won[step, env], gain)
                self._running[:, env] = 0
        self._renew()
        self._set_levels(weights=self.weights)

    def _checked(self, *given: ArrayLike | None) -> list[Array]:
        arrays = [np.atleast_2d(np.zeros(np.shape(given[0])) if a is None else a) for a in given]  # type: ignore[arg-type]
        count, indices = self._running.shape[1], arrays[0]
        if any(array.shape != (len(indices), count) for array in arrays):
            raise UserError(f"give arrays of one shape: ({count},) or (steps, {count})")
        if indices.dtype.kind not in "iu" or indices.max(initial=0) >= len(self.levels):
            raise UserError('level_index must be the envs\' own info["level_index"]')
        if not np.isfinite(arrays[-1]).all():
            raise UserError("the advantages must be finite")
        return arrays

    def _score(self, record: Any, won: bool, gain: float) -> None:
        record["wins"] = _MEMORY * record["wins"] + bool(won)
        record["episodes"] = _MEMORY * record["episodes"] + 1
        record["last_played"] = self._updates
        # With half a win and half a loss added, one episode proves neither 0 nor 1.
        rate = (record["wins"] + 0.5) / (record["episodes"] + 1)
        record["score"] = gain if self._options["score"] == "plr" else rate * (1 - rate)

    def _renew(self) -> None:
        """Put new levels in place of the lowest scores, so that enough are waiting."""
        records, rng = self._records, self._rng()
        scored = np.flatnonzero(records["episodes"])
        count = len(scored) - int(len(records) * (1 - _NEW_SHARE))
        if count <= 0:
            return
        order = np.lexsort((records["last_played"][scored], records["score"][scored]))
        edits = rng.binomial(count, self._options["mutation"])
        chances = self.weights[scored] + 1e-12
        parents = [self.levels[n] for n in rng.choice(scored, edits, p=chances / chances.sum())]
        new = [self._source.mutate(parent, int(rng.integers(2**62))) for parent in parents]
        new += self._source.new_levels(rng.random(count - edits))
        self._envs.replace_levels(worst := scored[order[:count]], new)
        records[worst] = 0
        for index, level in zip(worst.tolist(), new, strict=True):
            self.levels[index] = level

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._updates])

    def callback(self) -> Any:
        """A callback for a Stable-Baselines3 model's `learn`, which calls `update`."""
        from jb_agents.curricula.sb3_callback import RolloutCallback

        return RolloutCallback(self.update)

    def save(self, path: PathLike) -> None:
        levels = [level.to_json() for level in self.levels]
        stored = _Stored(levels, self._records.tolist(), self._updates, self._options["score"])
        documents.write(
            path, documents.header("curriculum", VERSION) | msgspec.structs.asdict(stored)
        )

    def load(self, path: PathLike) -> None:
        """Go on from a saved pool, with its scores."""
        with documents.reading(path, "curriculum", VERSION) as document:
            stored = documents.convert(document, _Stored)
            numbers = np.array(stored.records).reshape(-1, 4)
            is_sound = ((numbers >= 0) & (numbers < 1e100)).all() and (
                numbers[:, -1] <= stored.updates
            ).all()
            if not (is_sound and len(stored.levels) == len(numbers) >= 2):
                raise FormatError("the curriculum is damaged: its scores do not fit its levels")
            for name, value in (("size", len(numbers)), ("score", stored.score)):
                if value not in (None, self._options[name]):
                    raise FormatError(
                        f"it was saved with {name}={brief(value)}, but this LevelReplay has "
                        f"{self._options[name]!r}; make one with the same {name}"
                    )
            levels = list(map(self._view.game.level_type.from_json, stored.levels))
        self.levels, self._updates = levels, stored.updates
        self._records = np.array(stored.records, _RECORD)
        self._set_levels(level=self.levels, weights=self.weights)


def refuse_without_advantages(options: Mapping[str, Any]) -> None:
    if options.get("score") == "plr":
        raise UserError('the score "plr" needs advantages; give them, or use the score "sfl"')


def _mix(first: Array, second: Array, share_of_second: float) -> Array:
    return np.asarray(
        (1 - share_of_second) * first / first.sum() + share_of_second * second / second.sum()
    )
