"""What the bodies will do if Mario leaves them alone, and the goals that this gives him.

Bodies ignore him until he bumps or touches them, so one forecast serves every plan. A goal is a
flipped enemy, or a spot from which a walker can be bumped at a certain time.
"""

from typing import NamedTuple

import numpy as np

from jb_env.games.mario_bros.bodies import advance_bodies, body_box, body_count, is_walking, slot_of
from jb_env.games.mario_bros.expert.moves import MOVE_TICKS
from jb_env.games.mario_bros.physics import variable
from jb_env.games.mario_bros.routes import UNREACHABLE, Routes, can_reach, spot_at
from jb_env.games.mario_bros.rules import RUN_SPEED, is_danger, is_prize
from jb_env.games.mario_bros.state import (
    BODIES,
    CELL_HEIGHT,
    LAYOUT,
    MARIO_WIDTH,
    NOTHING,
    PX,
    WIDTH,
    Status,
)
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import Array, PackedLevel, State

MOVES = 22  # that a plan looks ahead
HORIZON = MOVES * MOVE_TICKS
SPOT, DEADLINE = range(2)  # the columns of a goal
ANY_TIME = -1

_FORECAST_TICKS = 1500
_FORECAST_WORK = 9000  # in ticks x bodies, so that a crowd out of reach costs no more than a few
_GOAL_EVERY = 16
_ENOUGH_GOALS, _MAX_GOALS = 6, 128
_RISE_TICKS = 8
_IN_PLAY = MARIO_WIDTH + 40 * PX  # A body further than this from where he can be is left out.

_NEAR = np.dtype([("box", "i4", (4,)), ("slot", "i4"), ("is_danger", "?")], align=True)


class Forecast(NamedTuple):
    world: Array  # a state now and after each move; one more runs on beyond the horizon
    near: Array  # after each move, the bodies that he may touch
    near_count: Array
    goals: Array


def make_forecast() -> Forecast:
    return Forecast(
        np.zeros(MOVES + 2, LAYOUT.dtype),
        np.zeros((MOVES + 1, BODIES), _NEAR),
        np.zeros(MOVES + 1, np.int64),
        np.zeros((_MAX_GOALS, 2), np.int64),
    )


@subroutine
def add_goal(goals: Array, count: int, spot: int, deadline: int) -> int:
    if count == len(goals):
        return count
    goals[count, SPOT], goals[count, DEADLINE] = spot, deadline
    return count + 1


@subroutine
def _note_near(ahead: Forecast, s: State, level: PackedLevel, move: int) -> None:
    ahead.world[move] = s
    count, reach = 0, move * MOVE_TICKS * RUN_SPEED + _IN_PLAY
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        x, y, width, height = body_box(s, level, slot)
        away = abs(x - s["x"])
        if min(away, WIDTH - away) < reach and (is_danger(s, slot) or is_prize(s, slot)):
            near = ahead.near[move, count]
            near["box"][0], near["box"][1], near["box"][2], near["box"][3] = x, y, width, height
            near["slot"], near["is_danger"] = slot, is_danger(s, slot)
            count += 1
    ahead.near_count[move] = count


@kernel
def look_ahead(now: State, level: PackedLevel, routes: Routes, here: int, ahead: Forecast) -> int:
    """Fill the forecast for Mario at the spot `here`. Returns the number of goals."""
    ahead.world[0] = now
    ahead.world[MOVES + 1] = now
    s, goals = ahead.world[MOVES + 1], ahead.goals
    count = in_time = variable(0)
    for tick in range(1, _FORECAST_TICKS):
        if tick > HORIZON and (in_time >= _ENOUGH_GOALS or tick * body_count(s) > _FORECAST_WORK):
            break
        s["ticks"] += 1
        advance_bodies(s, level)
        if tick <= HORIZON and tick % MOVE_TICKS == 0:
            _note_near(ahead, s, level, tick // MOVE_TICKS)
        if tick != HORIZON and s["ticks"] % _GOAL_EVERY:
            continue
        for slot in range(s["released"]):
            x, y, width, height = body_box(s, level, slot)
            centre, feet = x + width // 2, y + height
            if s["status"][slot] == Status.LANDED and tick == HORIZON:
                spot = spot_at(routes.spots, centre, feet, variable(3))
                if spot != NOTHING and routes.ticks[here, spot] < UNREACHABLE:
                    count = add_goal(goals, count, spot, ANY_TIME)
                    in_time += _ENOUGH_GOALS // 2
            elif is_walking(s, slot) and feet % CELL_HEIGHT == 0 and s["ticks"] % _GOAL_EVERY == 0:
                spot = spot_at(routes.under, centre, feet, variable(0))
                # He may be in mid-jump, and so nearer than his landing spot suggests.
                in_reach = spot != NOTHING and routes.ticks[here, spot] < tick + HORIZON
                if in_reach and can_reach(routes, spot, s, level, slot):
                    count = add_goal(goals, count, spot, max(tick - _RISE_TICKS, 0))
                    in_time += routes.ticks[here, spot] + HORIZON // 2 < tick
    return int(count)
