"""Which level each episode gets: the pool, the generator's seeds, and what `reset` asks for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from jb_env.core.level_bank import LevelBank, Run
from jb_env.gamekit.common_options import DIFFICULTY
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, gather
from jb_env.gamekit.state import MAX_RUN
from jb_env.kernels.jit import Array, Kernel, Record, kernel, placeholder, specialize, subroutine
from jb_env.kernels.rng import mix
from jb_env.util.errors import LevelError, UserError, brief
from jb_env.util.options import real, refuse_unknown, whole

LEVEL_SEED = whole(0, 2**63 - 1)
_ALL_SEEDS = range(2**31)
_MOST_SEEDS = 2**53  # as many as one random draw tells apart
_RANGE = ("start", "stop", "step")
_DIFFICULTY_SALT = 0x5DEECE66D

# One thing that an episode may be played on: a run of levels, or a generator's seed.
_CHOICE = np.dtype([("first", "i8"), ("count", "i8"), ("seed", "i8"), ("share_so_far", "f8")])
# What `reset` asked for an env's next episode; -1 leaves the choice to the sampler.
_REQUEST = np.dtype(
    [("first", "i8"), ("count", "i8"), ("index", "i8"), ("seed", "i8"), ("difficulty", "f8")]
)
# With no choices listed, generated levels take their seed from this range.
_RANGES = np.dtype(
    [("start", "i8"), ("step", "i8"), ("count", "i8"), ("easiest", "f8"), ("hardest", "f8")]
)


class LevelSampler:
    def __init__(self, game: Game, bank: LevelBank, *, generated: bool) -> None:
        self._game, self._bank, self.generated = game, bank, generated
        self.choices, self.ranges = np.zeros(0, _CHOICE), np.zeros(1, _RANGES)
        self.requests = np.full(len(bank.placements), -1, _REQUEST)
        self._pool: list[Run] = []
        self._seeds: Sequence[int] = _ALL_SEEDS

    @property
    def levels(self) -> list[BaseLevel]:
        return [level for run in self._pool for level in run]

    def store(self, runs: Sequence[Run]) -> list[int]:
        """Put runs in the bank beside the pool, and return where each starts."""
        return self._bank.store(runs, self.choices["first"])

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
            self.ranges[["easiest", "hardest"]] = _check_difficulty(changes["difficulty"])
        if changes.keys() - {"difficulty"}:
            self._pool, self._seeds = pool, seeds
            self._list_choices(count, shares)

    def _list_choices(self, count: int, shares: Array | None) -> None:
        if self.generated and isinstance(self._seeds, range) and shares is None:
            step = self._seeds.step if count > 1 else 0
            self.ranges[["start", "step", "count"]] = self._seeds[0], step, count
            self.choices = np.zeros(0, _CHOICE)
            return
        choices = np.zeros(count, _CHOICE)
        if self.generated:
            choices["seed"] = self._seeds
        else:
            choices["first"] = self.store(self._pool)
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

    def check_requests(self, options: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Each env's reset options, checked."""
        known = ["level", *["level_seed", "difficulty"] * self.generated]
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


generate = draw_level = placeholder


def level_chooser(game: Game, *, generated: bool) -> Kernel:
    """The kernel that gives a new episode its level; see `_choose_level`."""
    draw = _draw_from_pool
    if generated and game.kernels.generate:
        draw = specialize(_draw_generated, {"generate": game.kernels.generate})
    return specialize(_choose_level, {"draw_level": draw})


def _choose_level(
    env: int, s: Record, levels: Array, request: Record, choices: Array, ranges: Record, roll: float
) -> tuple[int, int]:
    """Note the level in the state, and return its run's first row and length in the bank."""
    first, count = request["first"], request["count"]
    if first >= 0:
        s["level_index"] = request["index"]
    else:
        first, count = draw_level(env, s, levels, request, choices, ranges, roll)
    request["first"] = request["seed"] = request["difficulty"] = -1
    return first, count


@subroutine
def _pick(choices: Array, roll: float) -> int:
    low, high = 0, len(choices) - 1
    while low < high:
        middle = (low + high) // 2
        if roll < choices[middle]["share_so_far"]:
            high = middle
        else:
            low = middle + 1
    return low


@kernel
def _draw_from_pool(
    env: int, s: Record, levels: Array, request: Record, choices: Array, ranges: Record, roll: float
) -> tuple[int, int]:
    s["level_index"] = index = _pick(choices, roll)
    return choices[index]["first"], choices[index]["count"]


def _draw_generated(
    env: int, s: Record, levels: Array, request: Record, choices: Array, ranges: Record, roll: float
) -> tuple[int, int]:
    if request["seed"] >= 0:
        seed = request["seed"]
    elif len(choices):
        seed = choices[_pick(choices, roll)]["seed"]
    else:
        seed = ranges["start"] + ranges["step"] * int(roll * ranges["count"])
    difficulty = request["difficulty"]
    if difficulty < 0:
        share = np.int64(mix(seed ^ _DIFFICULTY_SALT) >> np.uint64(11)) * 2.0**-53
        difficulty = ranges["easiest"] + (ranges["hardest"] - ranges["easiest"]) * share
    generate(levels[env], seed, difficulty)
    s["level_seed"], s["difficulty"] = seed, difficulty
    return env, 1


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
