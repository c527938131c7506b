"""The packed levels that kernels read, and which of them each env is playing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from jb_env.gamekit.level import BaseLevel
from jb_env.kernels.jit import subroutine
from jb_env.kernels.types import Array, PackedLevel, Record, State

# The levels of one episode: a single one, or the stages that are played in turn.
Stages: TypeAlias = tuple[BaseLevel, ...]

_PLACEMENT = np.dtype([("first", "i8"), ("count", "i8")])


class LevelBank:
    """Holds each run once, however many envs play it. A run never moves while it is in use.

    With a generator, the first rows of `levels` are the envs' own, one each.
    """

    def __init__(self, dtype: np.dtype[Any], num_envs: int, *, has_own_rows: bool) -> None:
        self.placements = np.zeros(num_envs, _PLACEMENT)  # each env's rows
        self._end = num_envs if has_own_rows else 0  # No row from here on was ever used.
        self._own_rows = self._end
        self.levels = np.zeros(self._end, dtype)
        self._first_of: dict[Stages, int] = {}
        self._run_at: dict[int, Stages] = {}
        self._free: defaultdict[int, list[int]] = defaultdict(list)  # first rows, by length

    def run_of(self, env: int) -> Stages:
        """The levels that an env is playing; none if its level is generated."""
        return self._run_at.get(int(self.placements["first"][env]), ())

    def rows(self, states: Array) -> Array:
        """Where in `levels` each env's present level is."""
        rows: Array = self.placements["first"] + states["stage"]
        return rows

    def put_on_run(self, env: int, run: Stages) -> None:
        """Have an env play a run that was just stored."""
        self.placements[env] = self._first_of[run], len(run)

    def copy(self, sources: Array, targets: Array, is_same: Array) -> None:
        """Put each target on its source's levels. `is_same`: they were generated alike."""
        placements = self.placements[sources]
        own = placements["first"] < self._own_rows
        differs = own & ~(is_same & (self.placements["first"][targets] < self._own_rows))
        if differs.any():
            rows = as_bytes(self.levels)
            rows[targets[differs]] = rows[sources[differs]]
        placements["first"][own] = targets[own]
        self.placements[targets] = placements

    def store(self, runs: Sequence[Stages], keep: Array) -> list[int]:
        """Each run's first row. To make room, runs that no env plays and `keep` omits may go."""
        homeless = [run for run in runs if run not in self._first_of and not self._put(run)]
        if homeless:
            homeless = list(dict.fromkeys(homeless))
            kept = [self._first_of[run] for run in runs if run in self._first_of]
            self._drop_all_but({*self.placements["first"].tolist(), *keep.tolist(), *kept})
            homeless = [run for run in homeless if not self._put(run)]
            # Room for as much again as is in use, so that dropping is seldom needed.
            needed = sum(map(len, homeless))
            in_use = sum(map(len, self._first_of)) + needed
            self._grow(max(self._end + needed, self._own_rows + 2 * in_use))
            for run in homeless:
                self._put(run)
        return [self._first_of[run] for run in runs]

    def _put(self, run: Stages) -> bool:
        if free := self._free[len(run)]:
            first = free.pop()
        elif self._end + len(run) <= len(self.levels):
            first, self._end = self._end, self._end + len(run)
        else:
            return False
        for row, level in enumerate(run, first):
            self.levels[row] = level.packed[0]
        self._run_at[first], self._first_of[run] = run, first
        return True

    def _drop_all_but(self, firsts: set[int]) -> None:
        for first in sorted(self._run_at.keys() - firsts):
            run = self._run_at.pop(first)
            del self._first_of[run]
            self._free[len(run)].append(first)

    def _grow(self, size: int) -> None:
        if size > len(self.levels):
            larger = np.zeros(size, self.levels.dtype)
            larger[: self._end] = self.levels[: self._end]
            self.levels = larger


def as_bytes(records: Array) -> Array:
    """A view with a row per record. NumPy would copy records field by field, which is slow."""
    return records.view(np.uint8).reshape(len(records), -1)


@subroutine
def place(placement: Record, first: int, count: int) -> None:
    placement["first"], placement["count"] = first, count


@subroutine
def level_of(s: State, placement: Record, levels: Array) -> PackedLevel:
    level: PackedLevel = levels[np.uint64(placement["first"] + s["stage"])]
    return level
