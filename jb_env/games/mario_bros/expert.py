"""The expert: a forecast of the enemies, a distance map, and a look-ahead over short plans.

Bodies ignore Mario until he bumps or touches them, so one forecast serves every plan. It gives
the goals: flipped enemies, and spots from which a walker can be bumped at a certain time. Each
plan is played against the forecast with the real movement rules. Costs are in ticks.
"""

from typing import NamedTuple

import numpy as np

from jb_env.games.mario_bros.bodies import (
    advance_bodies,
    body_box,
    body_count,
    is_alive,
    is_walking,
    slot_of,
)
from jb_env.games.mario_bros.physics import overlap, variable
from jb_env.games.mario_bros.routes import UNREACHABLE, Routes, spot_at, spot_of, survey
from jb_env.games.mario_bros.rules import (
    Action,
    bump_target,
    is_danger,
    is_prize,
    mario_box,
    move_mario,
    press,
)
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    FIRST_COIN,
    LAYOUT,
    NOTHING,
    POW,
    PX,
    Status,
)
from jb_env.kernels.jit import Array, Record, kernel, subroutine

_ACTIONS = len(Action)
_HORIZON = 88
_SWITCH_STEPS = (1, 3, 6, 11)  # after which a plan changes from its first action to its second
_SHORTEST_STEP = 4

_FORECAST_TICKS = 1500
_GOAL_EVERY = 16
_ENOUGH_GOALS, _MAX_GOALS = 10, 128
_RISE_TICKS = 8
_SPOT, _DEADLINE = range(2)
_ANY_TIME = -1

_BUMP_GAIN, _KICK_GAIN, _COIN_GAIN = 250.0, 400.0, 200.0
_POW_RESERVE = 2.5 * _KICK_GAIN  # what a use is worth later on
_NO_GOAL_COST, _HIT_COST, _CLOSE_COST = 3000.0, 40_000.0, 120.0
# A sticky action makes him a step late, so he keeps about that far from a walker.
_CLOSE_X, _CLOSE_Y, _TOUCH_X = 34 * PX, 10 * PX, 4 * PX
_MAX_MAPS = 64


class _Scratch(NamedTuple):
    world: Array  # the forecast, a state per tick; the last one runs on beyond the horizon
    mario: Array  # one state
    goals: Array


class Planner:
    def __init__(self) -> None:
        self._maps: dict[bytes, Routes] = {}
        self._scratch = _Scratch(
            np.zeros(_HORIZON + 1, LAYOUT.dtype),
            np.zeros(1, LAYOUT.dtype),
            np.zeros((_MAX_GOALS, 2), np.int64),
        )

    def __call__(self, states: Array, levels: Array, level_of: Array, configs: Array) -> Array:
        actions = np.zeros(len(states), np.int64)
        step = max(int(configs[0]["frame_skip"]), _SHORTEST_STEP)
        for row in np.unique(level_of):
            envs, level = np.flatnonzero(level_of == row), levels[row]
            _choose_all(envs, states, level, self._map(level), step, self._scratch, actions)
        return actions

    def _map(self, level: Record) -> Routes:
        key = level.tobytes()
        if key not in self._maps:
            if len(self._maps) >= _MAX_MAPS:
                del self._maps[next(iter(self._maps))]
            self._maps[key] = survey(np.zeros(1, LAYOUT.dtype)[0], level)
        return self._maps[key]


@kernel
def _landing_spot(s: Record, level: Record, routes: Routes) -> int:
    """Where he comes down if he lets go of the keys. This overwrites the state."""
    s["entry"], s["steer"], s["jump"], s["on_ground"] = 0, 0, False, False
    for _ in range(200):
        if not s["on_ground"]:
            move_mario(s, level)
    return max(spot_of(routes.spots, s), 0)


@subroutine
def _add_goal(goals: Array, count: int, spot: int, deadline: int) -> int:
    if count == len(goals):
        return count
    goals[count, _SPOT], goals[count, _DEADLINE] = spot, deadline
    return count + 1


@kernel
def _forecast(level: Record, routes: Routes, here: int, world: Array, goals: Array) -> int:
    """Run the bodies on from `world[0]`, and list the goals. Returns their number."""
    count = in_time = variable(0)
    for tick in range(1, _FORECAST_TICKS):
        if tick <= _HORIZON:
            world[tick] = world[tick - 1]
        elif in_time >= _ENOUGH_GOALS:
            break
        s = world[min(tick, _HORIZON)]
        s["ticks"] += 1
        advance_bodies(s, level)
        if tick != _HORIZON and s["ticks"] % _GOAL_EVERY:
            continue
        for slot in range(s["released"]):
            x, y, width, height = body_box(s, level, slot)
            centre, feet = x + width // 2, y + height
            if s["status"][slot] == Status.LANDED and tick == _HORIZON:
                spot = spot_at(routes.spots, centre, feet, variable(3))
                if spot != NOTHING and routes.ticks[here, spot] < UNREACHABLE:
                    count = _add_goal(goals, count, spot, _ANY_TIME)
                    in_time += _ENOUGH_GOALS // 2
            elif is_walking(s, slot) and feet % CELL_HEIGHT == 0 and s["ticks"] % _GOAL_EVERY == 0:
                spot = spot_at(routes.under, centre, feet, variable(0))
                # He may be in mid-jump, and so nearer than his landing spot suggests.
                if spot != NOTHING and routes.ticks[here, spot] < tick + _HORIZON:
                    count = _add_goal(goals, count, spot, max(tick - _RISE_TICKS, 0))
                    in_time += routes.ticks[here, spot] + _HORIZON // 2 < tick
    return int(count)


@subroutine
def _cost_to_go(routes: Routes, goals: Array, spot: int, tick: int) -> float:
    """Distance weighs more than time, so that he sets out at once and waits at the goal."""
    best = _NO_GOAL_COST
    for goal in range(len(goals) if spot != NOTHING else 0):
        away, deadline = variable(routes.ticks[spot, goals[goal, _SPOT]]), goals[goal, _DEADLINE]
        if deadline == _ANY_TIME:
            best = min(best, tick + 1.5 * away)
        elif tick + away <= deadline:
            best = min(best, 0.5 * (deadline + tick + 1.5 * away) + _HORIZON)
    return best


@subroutine
def _encounters(s: Record, world: Record, level: Record, done: int) -> tuple[float, int, bool]:
    """What the bodies around him cost, the bits of those now dealt with, and whether he is hit."""
    x, y, width, height = mario_box(s)
    close = (x - _CLOSE_X, y - _CLOSE_Y, width + 2 * _CLOSE_X, height + 2 * _CLOSE_Y)
    cost = 0.0
    for place in range(body_count(world)):
        slot = slot_of(world, place)
        body = body_box(world, level, slot)
        if not overlap(close, body) or done >> slot & 1:
            continue
        if is_danger(world, slot):
            if overlap((x - _TOUCH_X, y, width + 2 * _TOUCH_X, height), body):
                return _HIT_COST, done, True
            cost += _CLOSE_COST
        elif is_prize(world, slot) and overlap(mario_box(s), body):
            cost -= _KICK_GAIN if slot < FIRST_COIN else _COIN_GAIN
            done |= 1 << slot
    return cost, done, False


@subroutine
def _pow_gain(world: Record) -> float:
    gain = 0.0
    for slot in range(world["released"]):
        gain += _KICK_GAIN * is_alive(world, slot)
    return gain


@kernel
def _play(
    level: Record, routes: Routes, work: _Scratch, plan: tuple[int, int, int], pow_cost: float
) -> float:
    """The cost of a plan: an action, the tick at which it ends, and another. Each jumps once."""
    first, switch, second = plan
    work.mario[0] = work.world[0]
    s = work.mario[0]
    cost, to_go, done, last_spot = 0.0, _NO_GOAL_COST, variable(0), NOTHING
    for tick in range(_HORIZON):
        if tick == 0 or tick == switch:
            press(s, second if tick else first)
        world, weight, jumps = work.world[tick], 1 - tick / (1.25 * _HORIZON), s["on_ground"]
        struck, x = move_mario(s, level)
        if jumps:
            s["jump"] = False
        if struck == POW and s["pow_uses"] > 0:
            return cost + pow_cost - weight * _pow_gain(world)
        if struck != NOTHING and struck != POW:
            slot = bump_target(world, level, struck, x)
            if slot != NOTHING and is_walking(world, slot) and not done >> slot & 1:
                # The goal is reached, so whatever it would have cost to get there is saved.
                cost, to_go = cost - weight * _BUMP_GAIN, 0.0
                done |= 1 << slot
        if tick % 2 and s["entry"] == 0:
            met, done, is_hit = _encounters(s, world, level, done)
            cost += weight * met
            if is_hit:
                break
        if tick % _SHORTEST_STEP == _SHORTEST_STEP - 1 and s["on_ground"]:
            spot = spot_of(routes.spots, s)
            if spot != last_spot:
                to_go, last_spot = min(to_go, _cost_to_go(routes, work.goals, spot, tick)), spot
    return cost + to_go


@kernel
def _best_action(level: Record, routes: Routes, work: _Scratch, step: int, pow_cost: float) -> int:
    best, lowest = 0, np.inf
    for first in range(_ACTIONS if work.world[0]["on_ground"] else _ACTIONS // 2):
        for steps in _SWITCH_STEPS:
            for second in range(_ACTIONS):
                if second == first % 3 and steps > 1:  # the same plan as with steps = 1
                    continue
                cost = _play(level, routes, work, (first, steps * step, second), pow_cost)
                if cost < lowest:
                    best, lowest = first, cost
    return best


@kernel
def _choose_all(
    envs: Array, states: Array, level: Record, routes: Routes, step: int, work: _Scratch, out: Array
) -> None:
    for env in envs:
        work.world[0] = states[env]
        work.mario[0] = states[env]
        here = _landing_spot(work.mario[0], level, routes)
        count, pow_cost = _forecast(level, routes, here, work.world, work.goals), _POW_RESERVE
        s = states[env]
        if count == 0 and s["pow_uses"] > 0 and s["released"] == level["enemies"]:
            pow_cost = 0.0  # Nothing else reaches the enemies that are left.
            for spot in range(len(routes.under_pow)):
                if routes.under_pow[spot]:
                    count = _add_goal(work.goals, count, spot, _ANY_TIME)
        listed = _Scratch(work.world, work.mario, work.goals[:count])
        pow_cost += _cost_to_go(routes, listed.goals, here, variable(0))
        out[env] = _best_action(level, routes, listed, step, pow_cost)
