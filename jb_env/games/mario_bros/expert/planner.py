"""The expert: a forecast of the enemies, a distance map, and a look-ahead over short plans.

A plan is one action and then another, each of which jumps once at most. It is played against the
forecast with the real movement rules. Costs are in ticks.
"""

import itertools
from typing import NamedTuple

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.mario_bros.bodies import is_alive, is_walking
from jb_env.games.mario_bros.expert.forecast import (
    ANY_TIME,
    DEADLINE,
    HORIZON,
    MOVES,
    SPOT,
    Forecast,
    add_goal,
    look_ahead,
    make_forecast,
)
from jb_env.games.mario_bros.expert.moves import (
    MOVE_TICKS,
    Moves,
    make_moves,
    make_room,
    pose_after,
    pose_of,
)
from jb_env.games.mario_bros.physics import overlap, variable
from jb_env.games.mario_bros.routes import (
    MAX_SPOTS,
    UNREACHABLE,
    Routes,
    can_reach,
    landing_spot,
    survey,
)
from jb_env.games.mario_bros.rules import Action, bump_target
from jb_env.games.mario_bros.state import (
    FIRST_COIN,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    NOTHING,
    POW,
    PX,
)
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, Record, State

_ACTIONS, _STEERS = len(Action), 3
_SWITCH_STEPS = (1, 3, 6, 11)  # after which a plan changes from its first action to its second
_MOST_NEW_POSES = _ACTIONS * (1 + len(_SWITCH_STEPS) * _ACTIONS) * MOVES + 1

_BUMP_GAIN, _KICK_GAIN, _COIN_GAIN = 250.0, 400.0, 200.0
_POW_RESERVE = 2.5 * _KICK_GAIN  # what a use is worth later on
_NO_GOAL_COST, _HIT_COST, _CLOSE_COST = 3000.0, 40_000.0, 240.0
_DEAD_END_COST = 10_000.0  # also for flipping an enemy that he cannot get to
# A sticky action makes him a step late, so he keeps about that far from a walker.
_CLOSE_X, _CLOSE_Y, _TOUCH_X = 36 * PX, 14 * PX, 8 * PX
_SPARE_MAPS = 64

# A plan so far: his pose, the action that he holds, the cost, the least cost to go from any spot
# passed, a bit for each body dealt with, and whether nothing more can change.
_Trial = tuple[int, int, float, float, int, bool]


class _Scratch(NamedTuple):
    ahead: Forecast
    moves: Moves
    to_go: Array  # by move and spot; negative until it is needed


class Planner:
    def __init__(self) -> None:
        self._maps: dict[bytes, tuple[int, Routes]] = {}
        self._numbers = itertools.count()
        to_go = np.zeros((MOVES + 1) * MAX_SPOTS, np.float32)
        self._scratch = _Scratch(make_forecast(), make_moves(), to_go)

    def __call__(self, states: Array, levels: Array, level_of: Array, configs: Array) -> Array:
        actions = np.zeros(len(states), np.int64)
        step = max(int(configs[0]["frame_skip"]), MOVE_TICKS)
        rows = np.unique(level_of)
        for row in rows.tolist():
            envs, level = np.flatnonzero(level_of == row), levels[int(row)]
            stage, routes = self._map(level)
            _choose_all(envs, states, level, stage, routes, step, self._scratch, actions)
        while len(self._maps) > len(rows) + _SPARE_MAPS:
            del self._maps[next(iter(self._maps))]
        return actions

    def _map(self, level: PackedLevel) -> tuple[int, Routes]:
        """A stage's number in the table of moves, and its map. The latest used stays last."""
        key = level.tobytes()
        is_known = key in self._maps
        self._maps[key] = self._maps.pop(key) if is_known else (next(self._numbers), survey(level))
        return self._maps[key]


@kernel
def _cost_to_go(routes: Routes, goals: Array, spot: int, tick: int) -> float:
    """Distance weighs more than time, so that he sets out at once and waits at the goal."""
    best = _NO_GOAL_COST
    for goal in range(len(goals)):
        away, deadline = variable(routes.ticks[spot, goals[goal, SPOT]]), goals[goal, DEADLINE]
        if deadline == ANY_TIME:
            best = min(best, tick + 1.5 * away)
        elif tick + away <= deadline:
            best = min(best, 0.5 * (deadline + tick + 1.5 * away) + HORIZON)
    return best


@subroutine
def _is_dead_end(routes: Routes, goals: Array, spot: int, here: int) -> bool:
    """Whether from a spot he could get neither back nor to any goal."""
    if routes.ticks[spot, here] < UNREACHABLE:
        return False
    for goal in range(len(goals)):  # noqa: SIM110 (Numba has no generators)
        if routes.ticks[spot, goals[goal, SPOT]] < UNREACHABLE:
            return False
    return True


@subroutine
def _encounters(pose: Record, ahead: Forecast, move: int, done: int) -> tuple[float, int, bool]:
    """What the bodies around him cost, the bits of those now dealt with, and whether he is hit."""
    x, y, width, height = variable(pose["x"]), variable(pose["y"]), MARIO_WIDTH, MARIO_HEIGHT
    close = (x - _CLOSE_X, y - _CLOSE_Y, width + 2 * _CLOSE_X, height + 2 * _CLOSE_Y)
    cost = 0.0
    for place in range(ahead.near_count[move]):
        near = ahead.near[move, place]
        body = (near["box"][0], near["box"][1], near["box"][2], near["box"][3])
        slot = variable(near["slot"])
        if not overlap(close, body) or done >> slot & 1:
            continue
        if near["is_danger"]:
            if overlap((x - _TOUCH_X, y, width + 2 * _TOUCH_X, height), body):
                return _HIT_COST, done, True
            cost += _CLOSE_COST
        elif overlap((x, y, width, height), body):
            cost -= _KICK_GAIN if slot < FIRST_COIN else _COIN_GAIN
            done |= 1 << slot
    return cost, done, False


@kernel
def _pow_gain(world: State) -> float:
    gain = 0.0
    for slot in range(world["released"]):
        gain += _KICK_GAIN * is_alive(world, slot)
    return gain


@kernel
def _bumped(pose: Record, world: Array, level: PackedLevel, move: int) -> int:
    """The walker that this move bumps at whichever of its ticks he strikes, or NOTHING."""
    platform, x = variable(pose["struck"]), variable(pose["struck_x"])
    slot = bump_target(world[move - 1], level, platform, x)
    if slot == NOTHING or slot != bump_target(world[move], level, platform, x):
        return NOTHING
    return slot if is_walking(world[move], slot) else NOTHING


@subroutine
def _play(
    level: PackedLevel,
    routes: Routes,
    work: _Scratch,
    trial: _Trial,
    span: tuple[int, int],
    prices: tuple[int, float],
) -> _Trial:
    """Play on from one number of moves to another. `prices` is his spot and the POW's cost."""
    number, action, cost, to_go, done, is_over = trial
    ahead, (here, pow_cost) = work.ahead, prices
    for move in range(span[0] + 1, span[1] + 1):
        if is_over:
            break
        number = pose_after(work.moves, level, routes, number, action)
        pose, weight = work.moves.poses[number], 1 - move * (0.8 / MOVES)
        if pose["jumped"]:
            action -= _STEERS
        if pose["struck"] == POW:
            if ahead.world[0]["pow_uses"] > 0:
                cost += pow_cost - weight * _pow_gain(ahead.world[move - 1])
                return number, action, cost, 0.0, done, True
        elif pose["struck"] != NOTHING:
            slot = _bumped(pose, ahead.world, level, move)
            if slot != NOTHING and not done >> slot & 1:
                done |= 1 << slot
                if can_reach(routes, here, ahead.world[move], level, slot):
                    # The goal is reached, so whatever it would have cost to get there is saved.
                    cost, to_go = cost - weight * _BUMP_GAIN, 0.0
                else:
                    cost += _DEAD_END_COST
        if pose["entry"] == 0:
            met, done, is_over = _encounters(pose, ahead, move, done)
            cost += weight * met
        if pose["spot"] != NOTHING and not is_over:
            spot = variable(pose["spot"])
            known = move * len(routes.ticks) + spot
            if work.to_go[known] < 0:
                work.to_go[known] = _cost_to_go(routes, ahead.goals, spot, move * MOVE_TICKS - 1)
            to_go = min(to_go, np.float64(work.to_go[known]))
            if work.to_go[known] == _NO_GOAL_COST and _is_dead_end(routes, ahead.goals, spot, here):
                cost, is_over = cost + _DEAD_END_COST, True
    return number, action, cost, to_go, done, is_over


@kernel
def _best_action(
    level: PackedLevel,
    routes: Routes,
    work: _Scratch,
    start: int,
    step: int,
    prices: tuple[int, float],
) -> int:
    best, lowest = 0, np.inf
    for first in range(_ACTIONS if work.ahead.world[0]["on_ground"] else _STEERS):
        trunk, moved = (start, first, 0.0, _NO_GOAL_COST, variable(0), False), variable(0)
        for steps in _SWITCH_STEPS:
            switch = min(steps * step // MOVE_TICKS, MOVES)
            trunk, moved = _play(level, routes, work, trunk, (moved, switch), prices), switch
            number, _, cost, to_go, done, is_over = trunk
            for second in range(_ACTIONS):
                if second == first % _STEERS and steps > 1:  # the same plan as with steps = 1
                    continue
                branch = (number, second, cost, to_go, done, is_over)
                end = _play(level, routes, work, branch, (switch, variable(MOVES)), prices)
                if end[2] + end[3] < lowest:
                    best, lowest = first, end[2] + end[3]
    return best


@kernel
def _choose_all(
    envs: Array,
    states: Array,
    level: PackedLevel,
    stage: int,
    routes: Routes,
    step: int,
    work: _Scratch,
    out: Array,
) -> None:
    ahead, moves = work.ahead, work.moves
    for env in envs:
        s = states[env]
        if s["outcome"] != Outcome.PLAYING:
            continue
        moves.mario[0] = s
        here = landing_spot(moves.mario[0], level, routes)
        count, pow_cost = look_ahead(s, level, routes, here, ahead), _POW_RESERVE
        if count == 0 and s["pow_uses"] > 0 and s["released"] == level["enemies"]:
            pow_cost = 0.0  # Nothing else reaches the enemies that are left.
            for spot in range(len(routes.under_pow)):
                if routes.under_pow[spot]:
                    count = add_goal(ahead.goals, count, spot, ANY_TIME)
        listed = Forecast(ahead.world, ahead.near, ahead.near_count, ahead.goals[:count])
        pow_cost += _cost_to_go(routes, listed.goals, here, variable(0))
        work.to_go[: (MOVES + 1) * len(routes.ticks)] = -1
        make_room(moves, variable(_MOST_NEW_POSES))
        start = pose_of(moves, routes, s, stage, (variable(NOTHING), variable(0), False))
        now = _Scratch(listed, moves, work.to_go)
        out[env] = _best_action(level, routes, now, start, step, (here, pow_cost))
