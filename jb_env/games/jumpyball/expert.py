"""An expert that sees only the rows that a player sees.

It bounces all the way, unless its thrust is weak, and plans its next landing anew at every step.
In flight, steering and throttle do not affect each other, so 27 flights on the game's own kernels
give 27 x 27 landings to choose from. It keeps no plan and draws no random numbers: its action
depends on the ball, the options and the rows in sight alone.
"""

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.jumpyball.rules import (
    CONTACT_AHEAD,
    JUMP,
    THROTTLE_STRIDE,
    Throttle,
    act,
    finish_row,
    is_track,
    row_under,
    tick,
    travel,
)
from jb_env.games.jumpyball.state import COLUMNS, LAYOUT, LEVEL_DTYPE, MAX_ROWS, SIGHT
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_LONGEST_FLIGHT = 100  # ticks, under the original's gravity
# A plan is (key, ticks to hold it, next key). It serves for steering and for the throttle alike:
# key 1 is left or forward, and key 2 is right or brake.
_PLANS = np.array(
    [(0, 0, 0), (1, _LONGEST_FLIGHT, 0), (2, _LONGEST_FLIGHT, 0)]
    + [
        (key, ticks, then)
        for key, opposite in ((1, 2), (2, 1))
        for then in (0, opposite)
        for ticks in (4, 8, 12, 20, 28, 40)
    ]
)
_HOLDING = 3  # The first plans never change keys. In a short flight, others equal them.
_REACH = 7  # columns that the original ball can steer in one jump
_SLOWER = 0.3  # the share of its speed that a ball which cannot steer gives up
_WEAK_THRUST = 0.4  # It cannot fit its bounces to the gaps, so it rolls and jumps at their edges.
_RUNWAY = 300  # Trial flights start in this row of an empty level, far from both ends.

# The view is the rows in sight within a border of holes, and then rows that stand for the unseen.
_BORDER = 2
_HORIZON = _BORDER + SIGHT
_VIEW_ROWS, _VIEW_COLUMNS = _HORIZON + 3, COLUMNS + 2 * _BORDER
_GUESS_ROWS = 6
_UNSEEN_VALUE = 0.75  # The most that an unseen tile is worth; track is worth 1 and a hole 0.

# What else a landing is worth, beside its safety.
_PER_SPEED = 0.01
_FOR_A_NEXT_LANDING = 0.15
_FOR_ROOM = 0.05
_FOR_LINING_UP = 0.6
_PER_DRIFT = 0.012
_PER_COLUMN_OFF_CENTRE = 0.003

_WORK = np.dtype(
    [
        ("view", "f8", (_VIEW_ROWS, _VIEW_COLUMNS)),
        ("best_in_row", "f8", (_VIEW_ROWS,)),
        ("track_probability", "f8", (_VIEW_COLUMNS,)),
        ("further", "f8", (_VIEW_COLUMNS,)),
        # Where in the view each plan comes down, and at which speeds.
        *((name, "f8", (len(_PLANS),)) for name in ("along", "across", "vz", "vx")),
        # These list the plans whose flights differ, and what each one's steering leads to.
        ("distinct", "i8", (len(_PLANS),)),
        ("column", "i8", (len(_PLANS),)),
        *((name, "f8", (len(_PLANS),)) for name in ("left", "right", "drift", "off_centre")),
    ],
    align=True,
)
Scratch = tuple[Array, Array, Array]


class Planner:
    """JumpyBall's `Expert`."""

    def __init__(self) -> None:
        self._scratch = make_scratch()

    def __call__(self, states: Array, levels: Array, level_of: Array, configs: Array) -> Array:
        actions = np.empty(len(states), np.int64)
        # Slices and other integer types would each compile the kernels again.
        states, level_of = np.ascontiguousarray(states), np.ascontiguousarray(level_of, np.int64)
        _choose_all(states, levels, level_of, configs[0], self._scratch, actions)
        return actions


def make_scratch() -> Scratch:
    """Memory for `choose`: its tables, an empty level and a ball to fly over it."""
    empty_level = np.zeros(1, LEVEL_DTYPE)
    empty_level["rows"] = MAX_ROWS
    return np.zeros(1, _WORK), empty_level, np.zeros(1, LAYOUT.dtype)


@kernel
def _choose_all(
    states: Array, levels: Array, level_of: Array, config: Config, scratch: Scratch, actions: Array
) -> None:
    for env in range(len(states)):
        actions[env] = choose(states[env], levels[level_of[env]], config, scratch)


@kernel
def choose(s: State, level: PackedLevel, config: Config, scratch: Scratch) -> int:
    """The first action of the pair of plans with the best landing."""
    if s["falling"]:
        return THROTTLE_STRIDE * Throttle.FORWARD.value
    work = scratch[0][0]
    _look(s, level, work)
    plans = work["distinct"][: _fly(s, config, work, scratch[1][0], scratch[2])]

    # The longer that a change of keys takes, the slower it goes and the wider its margins.
    lag = config["frame_skip"] / max(1 - config["sticky_actions"], 0.01)
    cruise, error = min(max(29 - 0.7 * lag, 10.0), 26.0), min(0.3 + 0.12 * lag, 1.0)
    seconds = config["flight_seconds"]
    # How far it can steer in a jump, as a share of what the original ball can, which is enough
    # to reach any column. With less, it slows down to see the next jump too, and lines up for it.
    agility = min(config["steering"] * seconds**2, 1.0)
    cruise *= (1 - _SLOWER * (1 - agility)) / max(seconds, 1.0)  # Jumps must end within sight.
    view, track_probability = work["view"], work["track_probability"]
    most = -np.inf  # No steering can add more than this to a landing's value.
    for steer in plans:
        most = max(most, _note_steering(work, steer, error) + _FOR_LINING_UP * (1 - agility))
    jump = 0 if config["auto_jump"] and config["thrust"] <= _WEAK_THRUST else JUMP
    best, action = -np.inf, 0
    for throttle in plans:
        along, vz = work["along"][throttle], work["vz"][throttle]
        pace = _PER_SPEED * (cruise - abs(vz - cruise))
        pace += _FOR_A_NEXT_LANDING * _next_landing(work, along + vz * seconds)
        if pace + most + 1e-9 < best:
            continue
        row, short, far = _spread(min(max(along, 1.5), _VIEW_ROWS - 1.5), error)
        for column in range(_VIEW_COLUMNS):
            track_probability[column] = (
                short * view[row - 1, column]
                + (1 - short - far) * view[row, column]
                + far * view[row + 1, column]
            )
        if agility < 1:
            _look_further(work, along + vz * seconds)
        for steer in plans:
            value = pace + _sideways_value(work, row, steer)
            if agility < 1:
                coasting_to = work["across"][steer] - work["vx"][steer] * seconds
                lined_up = _within_reach(work, coasting_to, _REACH * agility)
                value += _FOR_LINING_UP * (1 - agility) * lined_up
            if value > best:
                best = value
                action = _PLANS[steer, 0] + THROTTLE_STRIDE * _PLANS[throttle, 0] + jump
    return action


@kernel
def _look(s: State, level: PackedLevel, work: Record) -> None:
    """Fill the view. Nothing else here reads the level."""
    view, best_in_row = work["view"], work["best_in_row"]
    for place in range(_BORDER, _HORIZON):
        row = row_under(s["row"]) + place - _BORDER
        best_in_row[place] = 0
        for column in range(COLUMNS):
            safe = is_track(level, row, column) or row > finish_row(level)
            view[place, _BORDER + column] = safe
            if safe:
                best_in_row[place] = 1
    # Out of sight, track is likeliest near the columns where it was last seen.
    for column in range(_BORDER, _BORDER + COLUMNS):
        seen = 0.0
        for place in range(_HORIZON - _GUESS_ROWS, _HORIZON):
            seen += view[place, column - 1] + 2 * view[place, column] + view[place, column + 1]
        for place in range(_HORIZON, _VIEW_ROWS):
            view[place, column] = _UNSEEN_VALUE * (0.6 + 0.4 * seen / (4 * _GUESS_ROWS))
            best_in_row[place] = 1


@kernel
def _fly(s: State, config: Config, work: Record, empty_level: PackedLevel, balls: Array) -> int:
    """Play the plans until the ball comes down. Returns the number of `distinct` ones."""
    here = _BORDER + np.float64(s["row"]) + CONTACT_AHEAD - row_under(s["row"])
    ball, stretch, skip = balls[0], max(config["flight_seconds"], 1.0), config["frame_skip"]
    balls[0] = s
    duration = _ticks_to_land(ball, empty_level, config, int(_LONGEST_FLIGHT * stretch))
    pushes, count = (config["side_push"], config["push"]), 0
    for plan in range(len(_PLANS)):
        switch = min(int(np.ceil(_PLANS[plan, 1] * stretch / skip)) * skip, duration)
        if plan >= _HOLDING and switch == duration:
            continue
        balls[0] = s
        ball["row"], x = _RUNWAY, s["last_x"]
        for key, start, end in ((_PLANS[plan, 0], 0, switch), (_PLANS[plan, 2], switch, duration)):
            act(ball, empty_level, config, key + THROTTLE_STRIDE * key + JUMP)
            for ticks in range(start, end):
                x = ball["x"] if ticks else x  # The ball lands where it was a tick before.
                travel(ball, *pushes)
        work["along"][plan] = here + (np.float64(ball["row"]) - _RUNWAY)
        work["across"][plan] = _VIEW_COLUMNS / 2 - np.float64(x)
        work["vz"][plan], work["vx"][plan] = ball["vz"], ball["vx"]
        work["distinct"][count] = plan
        count += 1
    return count


@kernel
def _ticks_to_land(ball: State, empty_level: PackedLevel, config: Config, most: int) -> int:
    """Neither steering nor the throttle changes this."""
    ball["outcome"] = Outcome.PLAYING
    for ticks in range(most):
        if ticks % config["frame_skip"] == 0:
            act(ball, empty_level, config, JUMP)
        ball["row"] = _RUNWAY
        tick(ball, empty_level, config)
        if ball["falling"]:
            return ticks + 1
    return most


@kernel
def _spread(position: float, error: float) -> tuple[int, float, float]:
    """A position's tile, and how likely an error moves it to the tile before or after."""
    tile = int(position)
    offset = position - tile
    before, after = max(1 - offset / error, 0.0), max(1 - (1 - offset) / error, 0.0)
    return tile, 0.5 * before * before, 0.5 * after * after


@kernel
def _next_landing(work: Record, coasting_to: float) -> float:
    """1 unless the hop after this one can reach nothing but rows that are all hole."""
    best = 0.0
    for row in range(int(coasting_to) - 4, int(coasting_to) + 3):
        best = max(best, work["best_in_row"][min(max(row, 0), _VIEW_ROWS - 1)])
    return best


@kernel
def _look_further(work: Record, coasting_to: float) -> None:
    """Note how much track each column has around the row of the landing after this one."""
    for column in range(_VIEW_COLUMNS):
        most = total = 0.0
        for row in range(int(coasting_to) - 2, int(coasting_to) + 2):
            tile = work["view"][min(max(row, 0), _VIEW_ROWS - 1), column]
            most, total = max(most, tile), total + tile
        work["further"][column] = 0.6 * most + 0.1 * total


@kernel
def _within_reach(work: Record, coasting_to: float, reach: float) -> float:
    """The best of those columns, each worth less the more steering it takes."""
    best = 0.0
    for column in range(_VIEW_COLUMNS):
        effort = abs(column + 0.5 - coasting_to) / (reach + 0.5)
        best = max(best, work["further"][column] * (1 - 0.5 * effort**2))
    return best


@kernel
def _note_steering(work: Record, plan: int, error: float) -> float:
    """Returns the plan's `_sideways_value` if all is track around its landing."""
    across, vx = work["across"][plan], work["vx"][plan]
    spread = _spread(min(max(across, 1.5), _VIEW_COLUMNS - 1.5), error)
    work["column"][plan], work["left"][plan], work["right"][plan] = spread
    work["drift"][plan] = _PER_DRIFT * abs(vx)
    work["off_centre"][plan] = _PER_COLUMN_OFF_CENTRE * abs(across - 0.3 * vx - _VIEW_COLUMNS / 2)
    room = 2 + 2 * work["view"][_HORIZON, spread[0]]
    return float(1 + _FOR_ROOM * room - work["drift"][plan] - work["off_centre"][plan])


@inline_kernel
def _sideways_value(work: Record, row: int, plan: int) -> float:
    """What a plan's steering is worth, given the `track_probability` in the landing's row."""
    view, track_probability = work["view"], work["track_probability"]
    column, left, right = work["column"][plan], work["left"][plan], work["right"][plan]
    beside = track_probability[column - 1], track_probability[column + 1]
    safety = left * beside[0] + (1 - left - right) * track_probability[column] + right * beside[1]
    room = beside[0] + beside[1] + 2 * view[_HORIZON, column]
    return float(
        (safety if view[row, column] > 0 else 0.0)
        + _FOR_ROOM * room
        - work["drift"][plan]
        - work["off_centre"][plan]
    )
