"""Megamania's rules. Entering, dying and clearing take no time: their effects apply at once."""

from enum import IntEnum

from jb_env.gamekit.state import Outcome
from jb_env.games.megamania.formation import (
    enemies_left,
    enemy_x,
    enemy_y,
    shift,
    sway,
    ticks_at_speed,
)
from jb_env.games.megamania.state import (
    COLOURS,
    FULL_ENERGY,
    HEIGHT,
    LIVES,
    MAX_BOMBS,
    MAX_ENEMIES,
    PIXEL,
    SHIP_LEFTMOST,
    SHIP_RIGHTMOST,
    SHIP_START,
    SHIP_Y,
    SHOT_END,
    SHOT_START,
)
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.rng import below
from jb_env.kernels.types import Config, PackedLevel, State


class Action(IntEnum):
    NOTHING = 0
    LEFT = 1
    RIGHT = 2
    FIRE = 3
    LEFT_FIRE = 4
    RIGHT_FIRE = 5


SHIP_SPEED, SHOT_SPEED, BOMB_SPEED = 5 * PIXEL, 10 * PIXEL, 5 * PIXEL
BOMB_DROP = 40 * PIXEL  # A bomb starts this far below its enemy.

# The furthest apart that two centres are when they hit. An enemy is 93 x 84 pixels, the
# ship's shot 4.5 x 18.5, the ship 99 x 75 and a bomb a point.
SHOT_REACH_X, SHOT_REACH_Y = int((93 + 4.5) / 2 * PIXEL), int((84 + 18.5) / 2 * PIXEL)
BOMB_REACH_X, BOMB_REACH_Y = int(99 / 2 * PIXEL), int(75 / 2 * PIXEL)

KILL_SCORE = 20
KILL_REWARD, DEATH_REWARD, CLEAR_REWARD = 1.0, -5.0, 5.0


@kernel
def begin(s: State, level: PackedLevel, config: Config) -> None:
    if s["stage"] == 0:
        s["lives"] = LIVES
    s["ticks"] = 0
    s["last_kill"], s["last_kill_tick"] = -1, 0
    for enemy in range(MAX_ENEMIES):
        s["alive"][enemy] = enemy < level["enemies"]
        s["colour"][enemy] = below(s, COLOURS) if s["alive"][enemy] else 0
    _enter(s)


@inline_kernel
def act(s: State, level: PackedLevel, config: Config, action: int) -> float:
    move = action % 3
    s["steer"] = -1 if move == Action.LEFT else 1 if move == Action.RIGHT else 0
    s["firing"] = action >= Action.FIRE
    return 0.0


@kernel
def tick(s: State, level: PackedLevel, config: Config) -> float:
    s["ship_x"] = within_walls(s["ship_x"] + int(s["steer"]) * SHIP_SPEED)
    _move_shot(s)
    killed = _shoot_enemy(s, level)
    reward = KILL_REWARD if killed else 0.0
    s["ticks"] += 1  # This is what moves the enemies.
    if ticks_to_bomb(level, s["ticks"]) == 0:
        _drop_bomb(s, level)
    if killed and enemies_left(s, level) == 0:
        return reward + _clear_map(s)
    if s["energy"] == 0:
        return reward + _lose_life(s)
    s["energy"] -= 1
    if _move_bombs(s):
        return reward + _lose_life(s)
    return reward


@inline_kernel
def within_walls(ship_x: int) -> int:
    return min(max(ship_x, SHIP_LEFTMOST), SHIP_RIGHTMOST)


@inline_kernel
def bomb_period(level: PackedLevel) -> int:
    return ticks_at_speed(level, 99)


@inline_kernel
def ticks_to_bomb(level: PackedLevel, ticks: int) -> int:
    """0 on a tick in which an enemy fires."""
    return -ticks % bomb_period(level)


@inline_kernel
def _move_shot(s: State) -> None:
    if s["firing"] and not s["shot_flying"]:
        s["shot_flying"], s["shot_y"] = True, SHOT_START
    if s["shot_flying"]:
        s["shot_y"] -= SHOT_SPEED
        if s["shot_y"] < SHOT_END:
            _end_shot(s)


@inline_kernel
def _end_shot(s: State) -> None:
    s["shot_flying"], s["shot_y"] = False, SHOT_START


@inline_kernel
def _shoot_enemy(s: State, level: PackedLevel) -> bool:
    """Kill the highest-numbered enemy that the shot overlaps, if there is one."""
    if not s["shot_flying"]:
        return False
    shifted, swayed = shift(level, s["ticks"]), sway(level, s["ticks"])
    for enemy in range(level["enemies"] - 1, -1, -1):
        below_enemy = s["shot_y"] - enemy_y(level, enemy, swayed)
        if below_enemy > SHOT_REACH_Y:
            break  # The rest are no lower than this one.
        if (
            s["alive"][enemy]
            and below_enemy >= -SHOT_REACH_Y
            and abs(enemy_x(level, enemy, shifted) - s["ship_x"]) <= SHOT_REACH_X
        ):
            s["alive"][enemy] = 0
            s["last_kill"], s["last_kill_tick"] = enemy, s["ticks"]
            s["score"] += KILL_SCORE
            _end_shot(s)
            return True
    return False


@kernel
def _may_bomb(s: State, enemy: int) -> bool:
    for bomb in range(MAX_BOMBS):
        if s["bomb_y"][bomb] > 0 and s["bomb_owner"][bomb] == enemy:
            return False
    return bool(s["alive"][enemy])


@kernel
def _drop_bomb(s: State, level: PackedLevel) -> None:
    """One of the living enemies with no bomb in flight drops one, each as likely as another."""
    ready = 0
    for enemy in range(level["enemies"]):
        ready += _may_bomb(s, enemy)
    if ready == 0:
        return
    to_skip, slot = below(s, ready), 0
    while slot < MAX_BOMBS - 1 and s["bomb_y"][slot] > 0:
        slot += 1
    for enemy in range(level["enemies"]):
        to_skip -= _may_bomb(s, enemy)
        if to_skip < 0:
            s["bomb_x"][slot] = enemy_x(level, enemy, shift(level, s["ticks"]))
            s["bomb_y"][slot] = enemy_y(level, enemy, sway(level, s["ticks"])) + BOMB_DROP
            s["bomb_owner"][slot] = enemy
            return


@inline_kernel
def _move_bombs(s: State) -> bool:
    """Whether one of them hits the ship."""
    hit = False
    for bomb in range(MAX_BOMBS):
        if s["bomb_y"][bomb] > 0:
            y = int(s["bomb_y"][bomb]) + BOMB_SPEED
            s["bomb_y"][bomb] = y if y < HEIGHT else 0
            hit |= bomb_hits(int(s["bomb_x"][bomb]), y, s["ship_x"])
    return hit


@inline_kernel
def bomb_hits(x: int, y: int, ship_x: int) -> bool:
    return abs(y - SHIP_Y) <= BOMB_REACH_Y and abs(x - ship_x) <= BOMB_REACH_X


@kernel
def remove_shots(s: State) -> None:
    _end_shot(s)
    for bomb in range(MAX_BOMBS):
        s["bomb_y"][bomb] = 0


@kernel
def _enter(s: State) -> None:
    s["ship_x"], s["energy"] = SHIP_START, FULL_ENERGY
    remove_shots(s)


@kernel
def _lose_life(s: State) -> float:
    s["lives"] -= 1
    if s["lives"] > 0:
        _enter(s)
    else:
        s["energy"], s["outcome"] = 0, Outcome.LOST
        remove_shots(s)
    return DEATH_REWARD


@inline_kernel
def energy_bonus(energy: int) -> int:
    """The score for the energy left: 50 for each second's worth."""
    return energy * 5 // 6


@kernel
def _clear_map(s: State) -> float:
    s["score"] += energy_bonus(s["energy"])
    s["energy"], s["outcome"] = 0, Outcome.CLEARED
    remove_shots(s)
    # By the clock and not by the energy, which a lost life refills.
    return CLEAR_REWARD * max(0.0, 1 - s["ticks"] / FULL_ENERGY)
