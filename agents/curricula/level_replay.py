"""Level replay: keep the levels that teach the most, and draw those more often.

The scores are those of PLR (Jiang et al. 2021a), robust PLR (Jiang et al. 2021b) and SFL
(Rutherford et al. 2024), and mutation is ACCEL's (Parker-Holder et al. 2022).
"""

import math
from collections.abc import Callable
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from jb_agents.curricula import scores
from jb_agents.curricula.level_source import LevelSource
from jb_agents.curricula.screening import Screening
from jb_agents.curricula.settings import check_options
from jb_env.core.view import views_of
from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.types import Array
from jb_env.util import documents
from jb_env.util.errors import FormatError, UserError, brief
from jb_env.util.files import PathLike
from jb_env.util.options import check_seed, int_range, or_none

VERSION = 2
_NEW_SHARE = 0.125  # of the pool, which waits to be scored unless there is screening
_STORED_FIELDS = ["score", "wins", "episodes", "last_played"]
_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class _Stored(msgspec.Struct):
    levels: list[Any]
    records: list[tuple[float, float, float, float]]
    updates: _Count
    score: str | None = None
    best: list[float] | None = None
    trained_steps: _Count = 0
    screened_steps: _Count = 0


class LevelReplay:
    """Chooses the levels of a vector or SB3 env. Call `update` as you train.

    It works with any training loop. With the setting `screening`, also call `screen` before each
    rollout. `levels` is the pool, and `scores` and `weights` have a number for each level.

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
        self._options, self._seed = check_options(options), check_seed(seed)
        self._view, *others = views_of(envs)
        if others:
            raise UserError("a LevelReplay needs envs in one engine; use make_vec or make_vec_env")
        if self._view.options.get("practice"):
            raise UserError("a curriculum needs episodes that can be lost; leave out practice")
        self._source = LevelSource(self._view, generate, mutates=self._options["mutation"] > 0)
        self._envs, self._updates = envs.unwrapped, 0
        self._records = np.zeros(self._options["size"], scores.RECORD)
        self._trained_steps = self._screened_steps = 0
        self._was_updated = self._was_screened = False
        # Each env's present episode: the sums of its signal and its rewards, and its steps.
        self._running = np.zeros((3, getattr(envs, "num_envs", 1)))
        fresh = 1 - self._options["replay"] if self._options["screening"] else 0
        if fresh and not self._source.is_envs_own:
            raise UserError(
                "with screening, the episodes outside the pool need an env that generates its own "
                "levels, such as JB-Gauntlet-v0, and no generate function; set replay=1"
            )
        if self._options["score"] == "regret":
            self._view.game.expert()  # A game without one is refused now.
        self.levels = self._source.new_levels(self._rng().random(len(self._records)))
        self._set_levels(level=self.levels, **({"fresh": fresh} if self._view.generated else {}))

    def _set_levels(self, **changes: Any) -> None:
        self._envs.set_levels(**changes)
        self._level_changes = self._view.level_changes

    @property
    def scores(self) -> Array:
        """Each level's score, which is 0 until it has been played."""
        return self._records["score"].copy()

    @property
    def weights(self) -> Array:
        """Each level's share of the coming episodes on the pool."""
        records, options = self._records, self._options
        is_new = records["episodes"] == 0
        if is_new.all():
            return np.full(len(records), 1 / len(records))
        by_age = ~is_new * (self._updates + 1 - records["last_played"])
        replayed = _mix(
            scores.by_rank(records, options["temperature"]), by_age, options["staleness"]
        )
        if options["screening"]:
            return replayed
        # While the pool fills, its few scored levels get no more than their part.
        share = options["replay"] * min((~is_new).mean() / (1 - _NEW_SHARE), 1)
        return _mix(is_new, replayed, share) if is_new.any() else replayed

    def update(
        self,
        level_index: ArrayLike,
        done: ArrayLike,
        success: ArrayLike,
        advantages: ArrayLike | None = None,
        *,
        rewards: ArrayLike | None = None,
        values: ArrayLike | None = None,
    ) -> None:
        """Score the episodes that ended, and renew the pool.

        Give arrays of (steps, envs) for all steps since the last update, or of (envs) for one step.
        Under "SameStep" autoreset, `info` below is `infos.get("final_info", infos)`.

        Args:
            level_index: `info["level_index"]`.
            done: Whether the episode was terminated or truncated.
            success: `info["is_success"]`.
            advantages: The learner's, which only the score "plr" needs.
            rewards: The env's, which only the score "maxmc" needs.
            values: The learner's value estimates, which only the score "maxmc" needs.
        """
        self._require_own_pool()
        if self._options["screening"] and self._was_updated and not self._was_screened:
            raise UserError(
                "with screening, no new level arrives unless you call screen(agent) between "
                "updates; call it, or leave out screening"
            )
        kind = self._options["score"]
        signal = values if kind == "maxmc" else advantages
        if signal is None or (kind == "maxmc" and rewards is None):
            scores.refuse_without_critic(kind)
        indices, ended, won, gained, signals = self._checked(
            level_index, done, success, rewards, signal
        )
        self._updates, self._was_updated = self._updates + 1, True
        self._trained_steps += indices.size
        for step, envs_ended in enumerate(ended):
            self._running[0] += signals[step] if kind == "maxmc" else np.maximum(signals[step], 0)
            self._running[1] += gained[step]
            self._running[2] += 1
            for env in np.flatnonzero(envs_ended).tolist():
                if indices[step, env] >= 0:
                    record = self._records[indices[step, env]]
                    summed, total, length = self._running[:, env].tolist()
                    scores.note_episode(record, kind, won[step, env], total, summed / length)
                    record["last_played"] = self._updates
                self._running[:, env] = 0
        if not self._options["screening"]:
            self._renew()
        self._set_levels(weights=self.weights)

    def screen(self, agent: Any, max_steps: int | None = None) -> int:
        """Play a round of new levels if one is due, and keep those that score best.

        The episodes are played in other envs, so the agent never learns from them. A round is due
        whenever screening has had less than its share of the steps.

        Args:
            agent: The present policy, in any form that `jb_agents.load` takes. A network draws its
                actions with their probabilities.
            max_steps: The steps that are left of your budget. A round that needs more is dropped.

        Returns:
            The env steps that it played, the expert's included. Count them against your budget.

        Example:
            >>> envs = jb_env.make_vec("JB-GauntletWild-v0", 8)
            >>> curriculum = jb_agents.LevelReplay(envs, size=20, screening=0.5, candidates=20)
            >>> steps = curriculum.screen("ppo")
        """
        limit = or_none(int_range(0, 2**62)).check("max_steps", max_steps)
        records, options, screened = self._records, self._options, self._screened_steps
        self._was_screened = True
        if not options["screening"] or screened > options["screening"] * (
            screened + self._trained_steps
        ):
            return 0
        self._require_own_pool()
        rng = np.random.default_rng([self._seed, self._updates, 1 + screened])
        new = self._new_levels(options["candidates"], rng)
        round_ = Screening(
            self._view,
            options["score"],
            int(rng.integers(2**62)),
            math.inf if limit is None else limit,
        )
        found = round_.records(agent, new, options["trials"])
        self._screened_steps += round_.steps
        if not round_.is_cut_off:
            # A new level replaces a level of the pool whose score is no higher.
            present = np.where(records["episodes"] > 0, records["score"], -np.inf)
            worst = np.lexsort((records["last_played"], present))[: len(new)]
            best = np.argsort(-found["score"], kind="stable")[: len(worst)]
            wins = found["score"][best] >= present[worst]
            found["last_played"] = self._updates
            self._replace(worst[wins], [new[n] for n in best[wins]], found[best[wins]])
            self._set_levels(weights=self.weights)
        return round_.steps

    def _require_own_pool(self) -> None:
        if self._view.level_changes != self._level_changes:
            raise UserError(
                "the envs' levels or weights were changed by other code, so this LevelReplay would "
                "score the wrong levels; do not call set_levels or replace_levels on its envs, "
                "or make a new LevelReplay afterwards"
            )

    def _checked(self, *given: ArrayLike | None) -> list[Array]:
        arrays = [np.atleast_2d(np.zeros(np.shape(given[0])) if a is None else a) for a in given]  # type: ignore[arg-type]
        count, indices = self._running.shape[1], arrays[0]
        if any(array.shape != (len(indices), count) for array in arrays):
            raise UserError(f"give arrays of one shape: ({count},) or (steps, {count})")
        if indices.dtype.kind not in "iu" or indices.max(initial=0) >= len(self.levels):
            raise UserError('level_index must be the envs\' own info["level_index"]')
        if not np.isfinite(arrays[-2:]).all():
            raise UserError("the advantages, rewards and values must be finite")
        return arrays

    def _renew(self) -> None:
        """Put new levels in place of the lowest scores, so that enough are waiting."""
        records, rng = self._records, self._rng()
        scored = np.flatnonzero(records["episodes"])
        count = len(scored) - int(len(records) * (1 - _NEW_SHARE))
        if count <= 0:
            return
        order = np.lexsort((records["last_played"][scored], records["score"][scored]))
        self._replace(scored[order[:count]], self._new_levels(count, rng), 0)

    def _new_levels(self, count: int, rng: np.random.Generator) -> list[BaseLevel]:
        """Edits of levels that are likely to be replayed, and levels from the source."""
        scored, new = np.flatnonzero(self._records["episodes"]), []
        if len(scored):
            edits, weights = (
                rng.binomial(count, self._options["mutation"]),
                self.weights[scored] + 1e-12,
            )
            parents = rng.choice(scored, edits, p=weights / weights.sum())
            new = [self._source.mutate(self.levels[n], int(rng.integers(2**62))) for n in parents]
        return new + self._source.new_levels(rng.random(count - len(new)))

    def _replace(self, places: Array, levels: list[BaseLevel], records: Array | int) -> None:
        self._envs.replace_levels(places, levels)
        self._records[places] = records
        for place, level in zip(places.tolist(), levels, strict=True):
            self.levels[place] = level

    def _rng(self) -> np.random.Generator:
        return np.random.default_rng([self._seed, self._updates])

    def callback(self) -> Any:
        """Connect the curriculum to Stable-Baselines3.

        Returns:
            A callback for a model's `learn`, which calls `update` after each rollout.
        """
        from jb_agents.curricula.sb3_callback import RolloutCallback

        if self._options["screening"]:
            raise UserError(
                "Stable-Baselines3 cannot count the steps of screening; leave out screening, or "
                "train with the fast learner or a Learner of your own"
            )
        return RolloutCallback(self.update)

    def save(self, path: PathLike) -> None:
        """Write the pool and its scores.

        Args:
            path: The JSON file to write.
        """
        stored = _Stored(
            [level.to_json() for level in self.levels],
            self._records[_STORED_FIELDS].tolist(),
            self._updates,
            self._options["score"],
            self._records["best"].tolist(),
            self._trained_steps,
            self._screened_steps,
        )
        documents.write(
            path, documents.header("curriculum", VERSION) | msgspec.structs.asdict(stored)
        )

    def load(self, path: PathLike) -> None:
        """Go on from a saved pool, with its scores.

        Args:
            path: A file from `save`, with the same kind of score. The pool takes its size.
        """
        with documents.reading(path, "curriculum", VERSION) as document:
            stored = documents.convert(document, _Stored)
            numbers = np.array(stored.records).reshape(-1, 4)
            best = np.zeros(len(numbers)) if stored.best is None else np.array(stored.best)
            if not (
                len(stored.levels) == len(numbers) == len(best) >= 2
                and (np.abs([*numbers.T, best]) < 1e100).all()
                and (numbers[:, 1:] >= 0).all()
                and (numbers[:, -1] <= stored.updates).all()
            ):
                raise FormatError("the curriculum is damaged: its scores do not fit its levels")
            if stored.score not in (None, self._options["score"]):
                raise FormatError(
                    f"it was saved with score={brief(stored.score)}, but this LevelReplay has "
                    f"{self._options['score']!r}; make one with the same score"
                )
            levels = list(map(self._view.game.level_type.from_json, stored.levels))
        self.levels, self._updates = levels, stored.updates
        self._trained_steps, self._screened_steps = stored.trained_steps, stored.screened_steps
        self._records = np.column_stack([numbers, best]).view(scores.RECORD)[:, 0]
        self._set_levels(level=self.levels, weights=self.weights)


def _mix(first: Array, second: Array, share_of_second: float) -> Array:
    return np.asarray(
        (1 - share_of_second) * first / first.sum() + share_of_second * second / second.sum()
    )
