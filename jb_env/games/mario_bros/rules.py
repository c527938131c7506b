"""Mario's movement, bumps and kicks, the score, and the end of a stage."""

from enum import IntEnum

from jb_env.gamekit.state import Outcome
from jb_env.games.mario_bros.bodies import (
    ANGRY_SPEED,
    advance_bodies,
    body_box,
    body_count,
    is_alive,
    is_crab,
    is_walking,
    slot_of,
)
from jb_env.games.mario_bros.physics import (
    Box,
    box_at,
    move_sideways,
    move_vertically,
    overlap,
    variable,
)
from jb_env.games.mario_bros.state import (
    BODIES,
    CELL_HEIGHT,
    ENTRY_X,
    FIRST_COIN,
    FLASH_TICKS,
    HOLD_TICKS,
    LIVES,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    NOTHING,
    POW,
    POW_USES,
    PX,
    SINK_TICKS,
    TOP,
    WAIT_TICKS,
    Status,
)
from jb_env.kernels.jit import inline_kernel, kernel, subroutine
from jb_env.kernels.types import Config, PackedLevel, State


class Action(IntEnum):
    NOTHING = 0
    LEFT = 1
    RIGHT = 2
    JUMP = 3
    LEFT_JUMP = 4
    RIGHT_JUMP = 5


RUN_SPEED, JUMP_SPEED, GRAVITY = 400, 1125, 42
BUMP_POINTS, PRIZE_POINTS = 10, 800
TIME_LIMIT = 18_000

_STANDING_SPEED = 30  # so that he finds the ground on every tick
_SINK_SPEED = 200
_ANGER_LAUNCH, _FLIP_LAUNCH, _DEATH_LAUNCH = 440, 1200, 700
_ZONE_HEIGHT, _ZONE_MARGIN = 10 * PX, 5 * PX


@subroutine
def mario_box(s: State) -> Box:
    return s["x"], s["y"], variable(MARIO_WIDTH), variable(MARIO_HEIGHT)


@kernel
def begin(s: State, level: PackedLevel, config: Config) -> None:
    if s["stage"] == 0:
        s["lives"], s["pow_uses"], s["facing"] = LIVES, POW_USES, 1
    s["x"], s["y"] = level["start_x"], level["start_y"]
    s["ticks"] = s["vy"] = s["hold"] = s["entry"] = s["flash"] = 0
    s["released"] = s["killed"] = s["coins_released"] = 0
    s["on_ground"] = s["overdue"] = False
    for slot in range(BODIES):
        s["status"][slot] = Status.ABSENT


@subroutine
def press(s: State, action: int) -> None:
    direction = action % 3
    s["steer"] = int(direction == Action.RIGHT) - int(direction == Action.LEFT)
    s["jump"] = action >= Action.JUMP


@inline_kernel
def act(s: State, level: PackedLevel, config: Config, action: int) -> float:
    press(s, action)
    return 0.0


@subroutine
def _re_enter(s: State) -> None:
    """He sinks, then waits until he is steered or the wait is over."""
    if s["entry"] > WAIT_TICKS:
        s["y"] += _SINK_SPEED
    elif s["steer"] != 0:
        s["entry"] = 1
    s["entry"] -= 1


@subroutine
def _rise_or_fall(s: State, level: PackedLevel) -> int:
    if s["hold"] > 0:
        s["hold"] -= 1
        return NOTHING
    vy = -JUMP_SPEED if s["jump"] and s["on_ground"] else s["vy"]
    s["y"], struck, landed = move_vertically(level, mario_box(s), vy)
    s["on_ground"] = landed
    s["vy"] = _STANDING_SPEED if landed else vy + GRAVITY
    if struck != NOTHING:
        s["vy"] = 0
        s["hold"] = 0 if struck == POW else HOLD_TICKS
    return struck


@kernel
def move_mario(s: State, level: PackedLevel) -> tuple[int, int]:
    """One tick of his movement. Returns the solid that he rose into, or NOTHING, and his x then."""
    x = s["x"]
    if s["entry"] > 0:
        _re_enter(s)
        if s["entry"] > 0:
            return NOTHING, x
    struck = _rise_or_fall(s, level)
    if s["steer"] != 0:
        s["facing"] = s["steer"]
        s["x"] = move_sideways(level, mario_box(s), s["steer"] * RUN_SPEED)[0]
    return struck, x


@subroutine
def _in_bump_zone(level: PackedLevel, platform: int, x: int, body: Box) -> bool:
    """Under a narrow gap, Mario also strikes the platforms to the right of the first."""
    row = level["solids"][platform, TOP] // CELL_HEIGHT
    for struck in range(platform, level["platforms_above"][row + 1]):
        left, top, width, _ = box_at(level["solids"], struck)
        start, end = max(x, left) - _ZONE_MARGIN, min(x + MARIO_WIDTH, left + width) + _ZONE_MARGIN
        zone = (start, top - _ZONE_HEIGHT, end - start, variable(_ZONE_HEIGHT))
        if left < x + MARIO_WIDTH and overlap(zone, body):
            return True
    return False


@kernel
def bump_target(s: State, level: PackedLevel, platform: int, x: int) -> int:
    """The enemy that a bump by Mario at `x` hits: the first crab, else the first turtle."""
    target = NOTHING
    for slot in range(s["released"]):
        if is_alive(s, slot) and _in_bump_zone(level, platform, x, body_box(s, level, slot)):
            if is_crab(level, slot):
                return slot
            if target == NOTHING:
                target = slot
    return target


@subroutine
def _bump(s: State, level: PackedLevel, config: Config, platform: int, x: int) -> float:
    """Anger or flip the enemy above. This and the next three give the reward."""
    slot = bump_target(s, level, platform, x)
    if slot == NOTHING or not is_walking(s, slot):
        return 0.0
    if is_crab(level, slot) and s["status"][slot] == Status.WALKING:
        s["status"][slot], s["body_vy"][slot] = Status.ANGRY, -_ANGER_LAUNCH
        s["body_vx"][slot] = ANGRY_SPEED if s["body_vx"][slot] > 0 else -ANGRY_SPEED
    else:
        s["status"][slot], s["body_vy"][slot] = Status.FLIPPED, -_FLIP_LAUNCH
    s["score"] += BUMP_POINTS
    return float(config["bump_reward"])


@subroutine
def _claim(s: State, config: Config, slot: int) -> float:
    """Kill an enemy or collect a coin."""
    s["status"][slot], s["body_vy"][slot] = Status.DEAD, -_DEATH_LAUNCH
    s["score"] += PRIZE_POINTS
    if slot >= FIRST_COIN:
        return float(config["coin_reward"])
    s["killed"] += 1
    return 1.0


@subroutine
def _pow(s: State, config: Config) -> float:
    reward = 0.0
    if s["pow_uses"] > 0:
        s["pow_uses"] -= 1
        s["flash"] = FLASH_TICKS
        for place in range(body_count(s)):
            slot = slot_of(s, place)
            if is_alive(s, slot):
                reward += _claim(s, config, slot)
    return reward


@subroutine
def _touch(s: State, level: PackedLevel, config: Config) -> float:
    """Kick, collect or be hit by what he overlaps."""
    mario, reward = mario_box(s), 0.0
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        if not overlap(mario, body_box(s, level, slot)):
            continue
        if is_prize(s, slot):
            reward += _claim(s, config, slot)
        elif is_danger(s, slot):
            s["body_vx"][slot] = -s["body_vx"][slot]
            _lose_life(s)
            return float(reward - config["hit_penalty"])
    return reward


@subroutine
def is_prize(s: State, slot: int) -> bool:
    """Whether Mario's touch would kick or collect this body."""
    return bool(is_walking(s, slot) if slot >= FIRST_COIN else s["status"][slot] == Status.LANDED)


@subroutine
def is_danger(s: State, slot: int) -> bool:
    return slot < FIRST_COIN and is_walking(s, slot)


@subroutine
def _lose_life(s: State) -> None:
    s["lives"] -= 1
    if s["lives"] <= 0:
        s["outcome"], s["hurt"] = Outcome.LOST, True
        return
    s["x"], s["entry"], s["on_ground"] = ENTRY_X, SINK_TICKS + WAIT_TICKS, False
    s["y"] = s["vy"] = s["hold"] = 0


@kernel
def tick(s: State, level: PackedLevel, config: Config) -> float:
    s["ticks"] += 1
    s["flash"] = max(s["flash"] - 1, 0)
    reward = 0.0
    struck, x = move_mario(s, level)
    if struck == POW:
        reward += _pow(s, config)
    elif struck != NOTHING:
        reward += _bump(s, level, config, struck, x)
    if s["entry"] == 0:
        reward += _touch(s, level, config)
    advance_bodies(s, level)
    if s["killed"] >= level["enemies"]:
        s["outcome"] = Outcome.CLEARED
        reward += config["clear_reward"]
    s["overdue"] = s["ticks"] >= TIME_LIMIT and s["outcome"] == Outcome.PLAYING
    return reward
