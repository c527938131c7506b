"""Where episodes get their levels: the bank that kernels read, and the rule for choosing."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from jb_env.core.errors import LevelError, UserError, brief
from jb_env.core.game import Game
from jb_env.core.jit import Array
from jb_env.core.layout import MAX_RUN
from jb_env.core.level import BaseLevel, gather
from jb_env.core.loops import CHOICE
from jb_env.core.options import real, refuse_unknown, whole
from jb_env.core.registry import DIFFICULTY

Run: TypeAlias = tuple[BaseLevel, ...]

LEVEL_SEED = whole(0, 2**63 - 1)
_ALL_SEEDS = range(2**31)
_MOST_SEEDS = 2**53  # as many as one random draw tells apart
_RANGE = ("start", "stop", "step")
_ASKED = ("asked_first", "asked_count", "asked_index", "asked_seed", "asked_difficulty")


class LevelSource:
    """The levels of one batch of envs.

    `bank` holds each run of levels once, however many envs play it. With a generator, its
    first rows are the envs' own, and are overwritten at each reset.
    """

    def __init__(self, game: Game, slots: Array, configs: Array, *, generated: bool) -> None:
        self._game, self._slots, self._configs = game, slots, configs
        self.generated = generated
        self._own_rows = self._used = len(slots) if generated else 0
        self.bank = np.zeros(self._own_rows, game.level_type.dtype)
        self.choices = np.zeros(0, CHOICE)
        self._first_of: dict[Run, int] = {}
        self._run_at: dict[int, Run] = {}
        self._pool: list[Run] = []
        self._seeds: Sequence[int] = _ALL_SEEDS
        for name in _ASKED:
            slots[name] = -1

    def run_of(self, env: int) -> Run:
        """The levels that an env is playing; none if its level is generated."""
        return self._run_at.get(int(self._slots["first"][env]), ())

    @property
    def levels(self) -> list[BaseLevel]:
        return [level for run in self._pool for level in run]

    def set_levels(self, changes: Mapping[str, Any]) -> None:
        """Change what later episodes draw from. Nothing changes if anything is wrong."""
        known = ("level_seeds", "difficulty") if self.generated else ("level",)
        refuse_unknown(changes, (*known, "weights"), "level setting")
        pool, seeds = self._pool, self._seeds
        if "level" in changes:
            levels = self.read(changes["level"])
            pool = [levels] if self._game.levels_form_run else [(level,) for level in levels]
        if "level_seeds" in changes:
            seeds = _check_seeds(changes["level_seeds"])
        count = len(seeds if self.generated else pool)
        weights = changes.get("weights")
        shares = None if weights is None else _check_weights(weights, count)
        if "difficulty" in changes:
            self._configs[["easiest", "hardest"]] = _check_difficulty(changes["difficulty"])
        if changes.keys() - {"difficulty"}:
            self._pool, self._seeds = pool, seeds
            self._list_choices(count, shares)

    def _list_choices(self, count: int, shares: Array | None) -> None:
        if self.generated and isinstance(self._seeds, range) and shares is None:
            step = self._seeds.step if count > 1 else 0
            self._configs[["seed_start", "seed_step", "seed_count"]] = self._seeds[0], step, count
            self.choices = np.zeros(0, CHOICE)
            return
        choices = np.zeros(count, CHOICE)
        if self.generated:
            choices["seed"] = self._seeds
        else:
            self.choices = np.zeros(0, CHOICE)
            choices["first"] = self.admit(self._pool)
            choices["count"] = [len(run) for run in self._pool]
        total = np.cumsum(np.ones(count) if shares is None else shares)
        choices["share_so_far"] = total / total[-1]
        self.choices = choices

    def read(self, given: object) -> Run:
        """The levels that a value of the `level` option stands for, checked for this env."""
        game = self._game
        levels = gather(game.level_type, given, is_run=game.levels_form_run)
        if game.levels_form_run and len(levels) > MAX_RUN:
            raise LevelError(f"a run has at most {MAX_RUN:,} levels, not {len(levels):,}")
        for level in levels:
            game.check_level(level)
        return tuple(levels)

    def check_request(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """One env's reset options, checked, with any `level` turned into `run` and `index`."""
        request = {name: value for name, value in options.items() if value is not None}
        if "level" in request:
            if request.keys() & {"level_seed", "difficulty"}:
                raise UserError("give either level, or level_seed and difficulty, but not both")
            request["run"], request["index"] = self._chosen_run(request.pop("level"))
        if "level_seed" in request:
            request["level_seed"] = LEVEL_SEED.check("level_seed", request["level_seed"])
        if "difficulty" in request:
            request["difficulty"] = real(0, 1).check("difficulty", request["difficulty"])
        if (name := self._game.start_option) in request:
            request[name] = self._game.check_start(request[name], request.get("run", self.levels))
        return request

    def _chosen_run(self, given: object) -> tuple[Run, int]:
        if isinstance(given, int | np.integer) and not self.generated:
            levels = self.levels
            index = whole(0, len(levels) - 1).check("a level's index", given)
            return (levels[index],), index
        run = self.read(given)
        if self._game.levels_form_run:
            return run, 0
        if len(run) > 1:
            raise LevelError(
                f"an episode has one level, not {len(run)}; give a pool to make or set_levels"
            )
        return run, self._pool.index(run) if run in self._pool else -1

    def ask(self, envs: Array, requests: Sequence[Mapping[str, Any]]) -> None:
        """Have the next episode of each env follow its checked request."""
        firsts = iter(self.admit([request["run"] for request in requests if "run" in request]))
        self._slots[list(_ASKED)][envs] = [
            (
                next(firsts) if "run" in request else -1,
                len(request.get("run", ())),
                request.get("index", -1),
                request.get("level_seed", -1),
                request.get("difficulty", -1),
            )
            for request in requests
        ]

    def admit(self, runs: Sequence[Run]) -> list[int]:
        """Put runs in the bank, and return where each starts."""
        new = [run for run in dict.fromkeys(runs) if run not in self._first_of]
        if self._used + sum(map(len, new)) > len(self.bank):
            self._rebuild(keep=runs)
        else:
            for run in new:
                self._append(run)
        return [self._first_of[run] for run in runs]

    def _append(self, run: Run) -> None:
        self._first_of[run], self._run_at[self._used] = self._used, run
        for level in run:
            self.bank[self._used] = level.packed[0]
            self._used += 1

    def _rebuild(self, keep: Sequence[Run]) -> None:
        """Make room by dropping the runs that nothing uses, so that memory stays flat."""
        users = (self._slots["first"], self.choices["first"])
        in_use = {
            first: self._run_at[first]
            for first in np.unique(np.concatenate(users)).tolist()
            if first in self._run_at
        }
        runs = dict.fromkeys([*in_use.values(), *keep])
        moved = np.arange(len(self.bank) + 1)
        own = self.bank[: self._own_rows]
        self.bank = np.zeros(len(own) + 2 * sum(map(len, runs)), self.bank.dtype)
        self.bank[: len(own)] = own
        self._first_of, self._run_at, self._used = {}, {}, len(own)
        for run in runs:
            self._append(run)
        for first, run in in_use.items():
            moved[first] = self._first_of[run]
        for firsts in users:
            firsts[:] = moved[firsts]


def _check_seeds(seeds: Any) -> Sequence[int]:
    if seeds is None:
        return _ALL_SEEDS
    if isinstance(seeds, dict) and seeds.keys() == set(_RANGE):  # a stored range
        start, stop, step = (whole(-(2**63), 2**63).check(key, seeds[key]) for key in _RANGE)
        seeds = range(start, stop, step or 1)
    if isinstance(seeds, np.ndarray):
        seeds = seeds.tolist()
    if not isinstance(seeds, range | list | tuple) or not seeds:
        raise UserError(
            f"level_seeds must be a range or list with at least one seed, or None for all, "
            f"not {brief(seeds)}"
        )
    if not isinstance(seeds, range):
        return [LEVEL_SEED.check("a level seed", seed) for seed in seeds]
    for seed in (seeds[0], seeds[-1]):
        LEVEL_SEED.check("a level seed", seed)
    if seeds[_MOST_SEEDS:]:
        raise UserError("level_seeds may hold at most 2**53 seeds")
    return seeds


def _check_weights(weights: Any, count: int) -> Array:
    try:
        shares = np.asarray(weights, np.float64)
    except (TypeError, ValueError, OverflowError):
        shares = np.zeros(0)
    if shares.shape != (count,) or not (shares >= 0).all() or not 0 < shares.sum() < np.inf:
        raise UserError(
            f"weights must be {count:,} finite numbers, one per level, none negative and "
            f"not all zero, not {brief(weights)}"
        )
    return shares


def _check_difficulty(difficulty: Any) -> tuple[float, float]:
    value = DIFFICULTY.check("difficulty", difficulty)
    lowest, highest = value if isinstance(value, list | tuple) else (value, value)
    if lowest > highest:
        raise UserError(f"difficulty must be (lowest, highest), not {brief(difficulty)}")
    return lowest, highest
