"""The expert: it plays a few dozen simple plans ahead with the real rules, and starts the best.

It cannot know who will drop the next bomb, so it imagines only those in flight, and counts the
probability of a new one that would come too close to dodge.
"""

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.megamania.formation import enemies_left, enemy_x, enemy_y, shift, sway
from jb_env.games.megamania.rules import (
    BOMB_DROP,
    BOMB_REACH_X,
    BOMB_REACH_Y,
    BOMB_SPEED,
    SHIP_SPEED,
    Action,
    act,
    tick,
    ticks_to_bomb,
)
from jb_env.games.megamania.state import MAX_BOMBS, PIXEL, SHIP_START, SHIP_Y, WIDTH
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array, Config, PackedLevel, State

_HORIZON = 56  # ticks
# A plan is (move, ticks of moving before standing still, ticks before holding fire).
_MOVES = [(Action.NOTHING, 0)] + [
    (move, ticks) for ticks in (4, 8, 12, 20, 32, _HORIZON) for move in (Action.LEFT, Action.RIGHT)
]
_PLANS = np.array([(move, ticks, wait) for wait in (0, 8, 20) for move, ticks in _MOVES], np.int64)

# Costs are in kills.
_DISCOUNT = 0.98  # a tick
_DEATH_COST = 30.0
_CLOSE_CALL_COST = 0.15  # a tick
_STRAY_COST = 0.05  # for ending a screen's width from the nearest enemy
_WALL_COST = 0.02  # a wall leaves only one way to dodge
# A sticky action makes the ship a step late, and a new bomb is seen up to a step late.
_SLACK = 20 * PIXEL
_REACTION_TICKS = 8


def choose_actions(states: Array, levels: Array, level_of: Array, configs: Array) -> Array:
    actions = np.zeros(len(states), np.int64)
    _choose(states, levels, level_of, configs, np.zeros(1, states.dtype), actions)
    return actions


@kernel
def _choose(
    states: Array, levels: Array, level_of: Array, configs: Array, scratch: Array, actions: Array
) -> None:
    for env in range(len(states)):
        now, best = states[env], -np.inf
        if now["outcome"] != Outcome.PLAYING:
            continue
        for plan in _PLANS:
            if plan[2] > 0 and now["shot_flying"]:
                break
            scratch[0] = now
            scratch[0]["rng"] = 0
            value = _try_plan(scratch[0], now, levels[level_of[env]], configs[0], plan)
            if value > best:
                best, actions[env] = value, _action_at(plan, 0)


@kernel
def _action_at(plan: Array, elapsed: int) -> int:
    move = int(plan[0]) if elapsed < plan[1] else 0
    return move + Action.FIRE.value if elapsed >= plan[2] else move


@kernel
def _try_plan(s: State, now: State, level: PackedLevel, config: Config, plan: Array) -> float:
    """Play a plan on `s`, a copy of `now`, and return its value."""
    value, weight, next_step = 0.0, 1.0, 0
    for elapsed in range(_HORIZON):
        if elapsed == next_step:
            act(s, level, config, _action_at(plan, elapsed))
            next_step += int(config["frame_skip"])
        reward = tick(s, level, config)
        if s["lives"] < now["lives"]:
            return value - weight * _DEATH_COST
        value += weight * (reward - _CLOSE_CALL_COST * _close_calls(s))
        if s["outcome"] != Outcome.PLAYING:
            return value
        if ticks_to_bomb(level, s["ticks"]) == 0:
            _forget_new_bombs(s, now, elapsed + 1)
            value -= weight * _DEATH_COST * _probability_of_unavoidable_bomb(s, level)
        weight *= _DISCOUNT
    off_centre: int = abs(s["ship_x"] - SHIP_START)
    return value - (_STRAY_COST * _gap_to_enemy(s, level) + _WALL_COST * off_centre) / WIDTH


@kernel
def _forget_new_bombs(s: State, now: State, elapsed: int) -> None:
    for bomb in range(MAX_BOMBS):
        y = int(now["bomb_y"][bomb])
        if y == 0 or s["bomb_y"][bomb] != y + elapsed * BOMB_SPEED:
            s["bomb_y"][bomb] = 0


@kernel
def _threatens(s: State, x: int, y: int, ticks_late: int) -> bool:
    """Whether a bomb here would hit a ship that began to flee it so many ticks late."""
    ticks_to_land = max(SHIP_Y - BOMB_REACH_Y - y, 0) // BOMB_SPEED
    across: int = abs(x - s["ship_x"])
    return across + (ticks_to_land - ticks_late) * SHIP_SPEED <= BOMB_REACH_X


@kernel
def _close_calls(s: State) -> int:
    count = 0
    for bomb in range(MAX_BOMBS):
        x, y = int(s["bomb_x"][bomb]), int(s["bomb_y"][bomb])
        if 0 < y <= SHIP_Y + BOMB_REACH_Y:
            count += int(_threatens(s, x, y, _REACTION_TICKS))
    return count


@kernel
def _probability_of_unavoidable_bomb(s: State, level: PackedLevel) -> float:
    """The share of the enemies whose bomb, if dropped now, could not be dodged."""
    shifted, swayed = shift(level, s["ticks"]), sway(level, s["ticks"])
    count = 0
    for enemy in range(level["enemies"]):
        if s["alive"][enemy]:
            x, y = enemy_x(level, enemy, shifted), enemy_y(level, enemy, swayed) + BOMB_DROP
            overhead = abs(x - s["ship_x"]) <= BOMB_REACH_X + _SLACK
            count += int(overhead and _threatens(s, x, y, _REACTION_TICKS))
    return count / max(enemies_left(s, level), 1)


@kernel
def _gap_to_enemy(s: State, level: PackedLevel) -> int:
    shifted, gap = shift(level, s["ticks"]), WIDTH
    for enemy in range(level["enemies"]):
        if s["alive"][enemy]:
            gap = min(gap, abs(enemy_x(level, enemy, shifted) - s["ship_x"]))
    return gap
