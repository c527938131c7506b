"""The rules of turtles, crabs and coins, apart from what Mario does to them."""

from jb_env.games.mario_bros.physics import (
    Box,
    as_index,
    box_at,
    move_sideways,
    move_vertically,
    overlap,
)
from jb_env.games.mario_bros.state import (
    COIN_HEIGHT,
    COIN_WIDTH,
    CRAB_HEIGHT,
    ENEMY_WIDTH,
    FIRST_COIN,
    HEADING,
    HEIGHT,
    MAX_COINS,
    MOUTH_X,
    MOUTH_Y,
    NOTHING,
    TARGET,
    TURTLE_HEIGHT,
    Status,
)
from jb_env.kernels.jit import kernel, subroutine
from jb_env.kernels.types import PackedLevel, State

WALK_SPEED, ANGRY_SPEED, COIN_SPEED = 196, 350, 200
GRAVITY, FLIPPED_GRAVITY = 22, 60
FIRST_RELEASE_TICK = 240
COIN_INTERVAL = 801


@subroutine
def body_count(s: State) -> int:
    """How many bodies have been released."""
    return int(s["released"] + s["coins_released"])


@subroutine
def slot_of(s: State, place: int) -> int:
    """The slot of a released body, by its place in the order turtles, crabs, coins."""
    return as_index(place if place < s["released"] else place - s["released"] + FIRST_COIN)


@subroutine
def is_crab(level: PackedLevel, slot: int) -> bool:
    return bool(level["turtles"] <= slot < FIRST_COIN)


@subroutine
def is_walking(s: State, slot: int) -> bool:
    return bool((s["status"][slot] == Status.WALKING) | (s["status"][slot] == Status.ANGRY))


@subroutine
def is_alive(s: State, slot: int) -> bool:
    return bool((s["status"][slot] != Status.ABSENT) & (s["status"][slot] != Status.DEAD))


@subroutine
def body_box(s: State, level: PackedLevel, slot: int) -> Box:
    x, y = s["body_x"][slot], s["body_y"][slot]
    if slot >= FIRST_COIN:
        return x, y, COIN_WIDTH, COIN_HEIGHT
    return x, y, ENEMY_WIDTH, TURTLE_HEIGHT if slot < level["turtles"] else CRAB_HEIGHT


@subroutine
def next_release_tick(s: State, level: PackedLevel) -> int:
    return int(FIRST_RELEASE_TICK + s["released"] * level["interval"])


@subroutine
def _leave_pipe(s: State, level: PackedLevel, slot: int, pipe: int, speed: int) -> None:
    _, _, width, height = body_box(s, level, slot)
    heading = level["pipes"][pipe, HEADING]
    s["body_x"][slot] = level["pipes"][pipe, MOUTH_X] - (width if heading < 0 else 0)
    s["body_y"][slot] = level["pipes"][pipe, MOUTH_Y] - height // 2
    s["body_vx"][slot], s["body_vy"][slot] = heading * speed, 0


@subroutine
def _release(s: State, level: PackedLevel, slot: int, count: int) -> None:
    """Counted within their kind, even ones leave the second pipe and odd ones the first."""
    s["status"][slot] = Status.WALKING
    speed = WALK_SPEED if slot < FIRST_COIN else COIN_SPEED
    _leave_pipe(s, level, slot, min(1 - count % 2, level["pipe_count"] - 1), speed)


@subroutine
def _release_due(s: State, level: PackedLevel) -> None:
    enemy, coin = s["released"], s["coins_released"]
    if enemy < level["enemies"] and s["ticks"] >= next_release_tick(s, level):
        count = enemy - level["turtles"] if is_crab(level, enemy) else enemy
        _release(s, level, enemy, count)
        s["released"] += 1
    if coin < MAX_COINS and s["ticks"] >= COIN_INTERVAL * (coin + 1):
        _release(s, level, FIRST_COIN + coin, coin)
        s["coins_released"] += 1


@subroutine
def _move(s: State, level: PackedLevel, slot: int) -> None:
    """A walker turns round at a wall. A flipped enemy stops there, and where it lands."""
    x, y, width, height = body_box(s, level, slot)
    vx, vy = s["body_vx"][slot], s["body_vy"][slot]
    flipped = s["status"][slot] == Status.FLIPPED
    y, struck, landed = move_vertically(level, (x, y, width, height), vy)
    vy += FLIPPED_GRAVITY if flipped else GRAVITY
    if landed or struck != NOTHING:
        vy = 0
    if flipped and landed:
        s["status"][slot], vx = Status.LANDED, 0
    x, blocked = move_sideways(level, (x, y, width, height), vx)
    if blocked:
        vx = 0 if flipped else -vx
    s["body_x"][slot], s["body_y"][slot], s["body_vx"][slot], s["body_vy"][slot] = x, y, vx, vy


@subroutine
def _take_return(s: State, level: PackedLevel, slot: int) -> None:
    box = body_box(s, level, slot)
    for index in range(level["return_count"]):
        if overlap(box, box_at(level["returns"], index)):
            pipe = level["returns"][index, TARGET]
            _leave_pipe(s, level, slot, pipe, abs(s["body_vx"][slot]))
            return


@subroutine
def _fade(s: State, slot: int) -> None:
    """A dead enemy drops off the screen, and a collected coin sparkles while it rises."""
    s["body_y"][slot] += s["body_vy"][slot]
    s["body_vy"][slot] += FLIPPED_GRAVITY
    if s["body_y"][slot] > HEIGHT or (slot >= FIRST_COIN and s["body_vy"][slot] > 0):
        s["status"][slot] = Status.ABSENT


@subroutine
def _meet(s: State, level: PackedLevel) -> None:
    """Overlapping walkers head away from each other. Coins pass through coins."""
    for first in range(s["released"]):
        if not is_alive(s, first):
            continue
        one = body_box(s, level, first)
        for place in range(first + 1, body_count(s)):
            second = slot_of(s, place)
            other = body_box(s, level, second)
            if overlap(one, other) and is_alive(s, second):
                away = -1 if 2 * one[0] + one[2] <= 2 * other[0] + other[2] else 1
                if is_walking(s, first):
                    s["body_vx"][first] = away * abs(s["body_vx"][first])
                if is_walking(s, second):
                    s["body_vx"][second] = -away * abs(s["body_vx"][second])


@kernel
def advance_bodies(s: State, level: PackedLevel) -> None:
    """One tick of every body, once the clock has moved on."""
    _release_due(s, level)
    for place in range(body_count(s)):
        slot = slot_of(s, place)
        if s["status"][slot] == Status.DEAD:
            _fade(s, slot)
        elif is_walking(s, slot) or s["status"][slot] == Status.FLIPPED:
            _move(s, level, slot)
            if is_walking(s, slot):
                _take_return(s, level, slot)
    _meet(s, level)
