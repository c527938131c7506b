"""Which level each episode gets: the pool, the generator's seeds, and what `reset` asks for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from jb_env.core.level_bank import LevelBank, Stages
from jb_env.core.loops.draw_level import (
    POOL_ENTRY,
    REQUEST,
    RULES,
    SEED_ENTRY,
    difficulty_of,
    draw_seed,
)
from jb_env.core.settings import EnvSettings
from jb_env.gamekit.common_options import DIFFICULTY, GENERATOR_OPTIONS
from jb_env.gamekit.generating import LEVEL_SEED
from jb_env.gamekit.level import BaseLevel, NoLevel, gather
from jb_env.gamekit.state import MAX_RUN
from jb_env.kernels.types import Array
from jb_env.util.errors import LevelError, UserError, brief
from jb_env.util.options import check_indices, int_range, real, refuse_unknown

TRAINING_SEEDS = range(2**31)  # Test sets take their seeds from beyond these.
_MOST_SEEDS = 2**53  # as many as one random draw tells apart
_RANGE = ("start", "stop", "step")


class LevelSampler:
    """Nothing changes in a call that is refused."""

    def __init__(self, settings: EnvSettings, bank: LevelBank) -> None:
        self._game, self._bank = settings.game, bank
        self.generated, self._plays_runs = settings.generated, settings.plays_runs
        self.requests = np.full(len(bank.placements), -1, REQUEST)
        self.pool, self.seeds = np.zeros(0, POOL_ENTRY), np.zeros(0, SEED_ENTRY)
        self.rules = np.zeros(1, RULES)
        self.levels: list[BaseLevel] = []
        self._places: defaultdict[BaseLevel, set[int]] = defaultdict(set)  # in `levels`
        self._seed_list: Sequence[int] = TRAINING_SEEDS
        self.style = np.zeros(1)
        self.changed_settings: dict[str, Any] = {}  # the generator's, as `set_levels` left them
        if self.generated:
            options, self.generator = settings.options, self._game.fitting_generator()
            self.style = self.generator.style
            self.has_default_style = self.generator.settings == self._game.generator().settings
            self.rules["fresh"] = 1
            self.set_levels({each.name: options[each.name] for each in GENERATOR_OPTIONS})
        else:
            self.set_levels({"level": self._game.levels})

    def store(self, runs: Sequence[Stages]) -> list[int]:
        """Put runs in the bank beside the pool, and return where each starts."""
        return self._bank.store(runs, self.pool["first"])

    def set_levels(self, changes: Mapping[str, Any]) -> None:
        """Change what later episodes draw from."""
        known = ["level", "weights"]
        if self.generated:
            known += ["level_seeds", "difficulty", "fresh"]
        if "fresh" in changes and not self.generated:
            raise UserError(
                "fresh needs generated levels; use an id such as JB-Random-v0, and make the env "
                "without the level option"
            )
        refuse_unknown(changes, known, "level setting")
        levels, seeds, rules = self.levels, self._seed_list, self.rules.copy()
        if "level" in changes:
            is_dropped = self.generated and changes["level"] is None
            levels = [] if is_dropped else list(self.read(changes["level"]))
            if is_dropped or not self.levels:
                rules["fresh"] = is_dropped
        if "level_seeds" in changes:
            seeds = _check_seeds(changes["level_seeds"])
        if "difficulty" in changes:
            rules[["easiest", "hardest"]] = _check_difficulty(changes["difficulty"])
        if "fresh" in changes:
            rules["fresh"] = real(0, 1).check("fresh", changes["fresh"])
        if rules["fresh"] < 1 and not levels:
            raise UserError(
                "with no pool of levels, every episode plays a new level, so fresh must be 1; "
                "give a pool as level=[...] too"
            )
        weighs_pool = bool(levels) and ("level" in changes or "level_seeds" not in changes)
        count = (1 if self._plays_runs else len(levels)) if weighs_pool else len(seeds)
        weights = changes.get("weights")
        shares = None if weights is None else _check_weights(weights, count)

        if "level" in changes:
            self._fill_pool(levels)
        if weighs_pool and "weights" in changes:
            self.pool["share_so_far"] = _shares_so_far(shares, count)
        if "level_seeds" in changes or ("weights" in changes and not weighs_pool):
            self._list_seeds(seeds, None if weighs_pool else shares, rules)
        self.rules = rules
        self.changed_settings |= {k: v for k, v in changes.items() if k not in ("level", "weights")}

    def _fill_pool(self, levels: list[BaseLevel]) -> None:
        runs = [tuple(levels)] if self._plays_runs else [(level,) for level in levels]
        pool = np.zeros(len(runs), POOL_ENTRY)
        pool["first"], pool["count"] = self.store(runs), list(map(len, runs))
        pool["share_so_far"] = _shares_so_far(None, len(runs))
        self.pool, self.levels, self._places = pool, levels, defaultdict(set)
        for place, level in enumerate(levels):
            self._places[level].add(place)

    def _list_seeds(self, seeds: Sequence[int], shares: Array | None, rules: Array) -> None:
        is_listed = shares is not None or not isinstance(seeds, range)
        listed = np.zeros(len(seeds) if is_listed else 0, SEED_ENTRY)
        if isinstance(seeds, range) and not is_listed:
            rules[["start", "step", "count"]] = seeds[0], seeds.step * (len(seeds) > 1), len(seeds)
        else:
            listed["seed"], listed["share_so_far"] = seeds, _shares_so_far(shares, len(seeds))
        self.seeds, self._seed_list = listed, seeds

    def replace_levels(self, indices: Any, given: object) -> Array:
        """Swap some of the pool and keep the weights. Returns the checked indices."""
        if not self.levels:
            raise UserError("there is no pool to change; give one with set_levels(level=...)")
        places = check_indices(indices, len(self.levels), "a level's index").tolist()
        is_empty = isinstance(given, list | tuple) and not given
        levels = () if is_empty else self.read(given)
        if len(levels) != len(places) or len(set(places)) < len(places):
            raise UserError(
                f"give one level for each index, and each index once; "
                f"these are {len(levels):,} levels for {len(set(places)):,} different indices"
            )
        if self._plays_runs:
            changes = dict(zip(places, levels, strict=True))
            self._fill_pool([changes.get(place, old) for place, old in enumerate(self.levels)])
        else:
            self.pool["first"][places] = self.store([(level,) for level in levels])
            for place, level in zip(places, levels, strict=True):
                self._places[old := self.levels[place]].remove(place)
                if not self._places[old]:
                    del self._places[old]
                self.levels[place] = level
                self._places[level].add(place)
        return np.array(places, np.int64)

    def index_of(self, run: Stages, likely: int = -1) -> int:
        """Where in the pool a run of levels starts, or -1. It prefers `likely`."""

        def starts_at(place: int) -> bool:
            return place >= 0 and tuple(self.levels[place : place + len(run)]) == run

        if not run or starts_at(likely):
            return likely if run else -1
        return min(filter(starts_at, self._places.get(run[0], ())), default=-1)

    def generate(self, roll: float) -> BaseLevel:
        seed = draw_seed(self.seeds, self.rules[0], roll)
        return cast(BaseLevel, self.generator.make(seed, difficulty_of(seed, self.rules[0])))

    def read(self, given: object) -> Stages:
        """The levels that a value of the `level` option stands for, checked for this env."""
        game = self._game
        levels = gather(game.level_type, given, is_run=self._plays_runs)
        if self._plays_runs and len(levels) > MAX_RUN:
            raise LevelError(f"an episode plays at most {MAX_RUN:,} levels, not {len(levels):,}")
        for level in levels:
            game.check_level(level)
        return tuple(levels)

    def check_requests(self, options: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Each env's reset options, checked."""
        known = ["level", "level_seed", "difficulty"] if self.generated else ["level"]
        known += ["level_seed"] * (self._game.level_type is NoLevel)
        known += filter(None, [self._game.start_option])
        # Envs often share one mapping, whose level file is then read once.
        checked: dict[int, dict[str, Any]] = {}
        for each in options:
            if id(each) not in checked:
                if not isinstance(each, Mapping):
                    raise UserError(f"reset options must be a dict, not {brief(each)}")
                refuse_unknown(each, known, "reset option")
                checked[id(each)] = self._check_request(each)
        return [checked[id(each)] for each in options]

    def _check_request(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Any `level` is turned into `run` and `index`."""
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
            possible = request.get("run") or self._possible_levels(request)
            request[name] = self._game.check_start(request[name], possible)
        return request

    def _possible_levels(self, request: Mapping[str, Any]) -> list[BaseLevel]:
        """What an episode may get. All generated levels of one style have the same length."""
        asks_generator = bool(request.keys() & {"level_seed", "difficulty"})
        pooled = [] if asks_generator else self.levels
        if asks_generator or self.rules["fresh"] > 0:
            return [*pooled, self.generator.make(0, 0)]
        return pooled

    def _chosen_run(self, given: object) -> tuple[Stages, int]:
        if isinstance(given, int | np.integer) and self.levels:
            levels = self.levels
            index = int_range(0, len(levels) - 1).check("a level's index", given)
            return (levels[index],), index
        run = self.read(given)
        if len(run) > 1 and not self._plays_runs:
            raise LevelError(
                f"an episode has one level, not {len(run)}; to choose among several, "
                "pass them to make or set_levels"
            )
        return run, self.index_of(run)

    def ask(self, envs: Array, requests: Sequence[Mapping[str, Any]]) -> None:
        """Have the next episode of each env follow its checked request."""
        firsts = iter(self.store([request["run"] for request in requests if "run" in request]))
        self.requests[envs] = [
            (
                next(firsts) if "run" in request else -1,
                len(request.get("run", ())),
                request.get("index", -1),
                request.get("level_seed", -1),
                request.get("difficulty", -1),
            )
            for request in requests
        ]


def _shares_so_far(shares: Array | None, count: int) -> Array:
    total = np.cumsum(np.ones(count) if shares is None else shares)
    return np.asarray(total / total[-1:])


def _check_seeds(seeds: Any) -> Sequence[int]:
    if seeds is None:
        return TRAINING_SEEDS
    if isinstance(seeds, dict) and seeds.keys() == set(_RANGE):  # a stored range
        start, stop, step = (int_range(-(2**63), 2**63).check(key, seeds[key]) for key in _RANGE)
        seeds = range(start, stop, step or 1)
    if isinstance(seeds, np.ndarray | np.integer | int):
        seeds = np.ravel(seeds).tolist()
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
