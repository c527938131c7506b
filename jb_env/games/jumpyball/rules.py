"""JumpyBall's rules. They match the original bit for bit, so every constant is a float32."""

from enum import IntEnum
from typing import Any

import numpy as np

from jb_env.gamekit.state import Outcome
from jb_env.games.jumpyball.physics import DROP_HEIGHT, DT, JUMP_SPEED, TICK_SECONDS
from jb_env.games.jumpyball.state import COLUMNS, RUN_OUT
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.rng import below
from jb_env.kernels.types import Config, PackedLevel, State


class Steer(IntEnum):
    NONE = 0
    LEFT = 1
    RIGHT = 2


class Throttle(IntEnum):
    NONE = 0
    FORWARD = 1
    BRAKE = 2


# An action is steer + THROTTLE_STRIDE * throttle + JUMP * jump.
THROTTLE_STRIDE = 3
JUMP = 9
NUM_ACTIONS = 18

X_LIMIT = np.float32(16)
CONTACT_AHEAD = 0.58  # The ball touches the track this far ahead of `row`; a float64.

# Looking these up is quicker than a division, or than the branch that a cast of a bool becomes.
_THROTTLES, _STEERS = np.divmod(np.arange(NUM_ACTIONS) % JUMP, THROTTLE_STRIDE)
_AS_FLOAT = np.array([False, True], np.float32)

_TWO = np.float32(2)
_BARELY_SINKING = np.float32(-1e-6)
_FALL_SPEED = np.float32(11)
_FALL_DEPTH = np.float32(-20)
_CHECKPOINTS_COUNT_AFTER = 70
_CHECKPOINT_SETBACK = 20
_TRIES_PER_RESPAWN = _TRIES_PER_PRETENCE = 5
_LONGEST_RUN_UP = 7  # rows. Without one, many tries from rest would be hopeless.


@inline_kernel
def row_under(row: float) -> int:
    return int(np.float64(row) + CONTACT_AHEAD)


@inline_kernel
def column_under(x: float) -> int:
    return 8 - int(np.float32(x) + np.float32(1) if x > 0 else np.float32(x))


@inline_kernel
def is_track(level: PackedLevel, row: int, column: int) -> bool:
    if row < 0 or column < 0 or column >= COLUMNS:
        return False
    return bool((np.int64(level["track"][row]) >> column) & 1)


@inline_kernel
def finish_row(level: PackedLevel) -> int:
    return int(level["rows"]) + RUN_OUT


@inline_kernel
def is_lit(s: State, config: Config) -> bool:
    """Whether the track can be seen at this step. People who watch can always see it."""
    every = config["visible_every"]
    return bool(every <= 1 or config["for_people"] or s["steps"] % every == 0)


@kernel
def begin(s: State, level: PackedLevel, config: Config) -> None:
    _drop(s)
    if config["practice"]:
        if below(s, 2):
            _drop_near(s, level, below(s, level["rows"]))
        _pretend(s, level)


@kernel
def _pretend(s: State, level: PackedLevel) -> None:
    """After a real fall, the grid shows a furthest row ahead of the ball. So must some tries."""
    row = min(int(s["row"]), level["rows"] - 1)
    s["seeming_furthest"] = (
        0 if below(s, _TRIES_PER_PRETENCE) else row + below(s, level["rows"] - row)
    )


@kernel
def _drop_near(s: State, level: PackedLevel, row: int) -> None:
    """Start anew on a random tile of this row, or of the nearest before it that has a run-up."""
    run_up, tiles = below(s, _LONGEST_RUN_UP + 1), np.int64(0)
    while row > 0:
        tiles = np.int64(level["track"][row])
        for ahead in range(run_up):
            tiles &= np.int64(level["track"][row + 1 + ahead])
        if tiles:
            break
        row -= 1
    s["x"] = s["row"] = 0
    s["jump_queued"] = s["coast_left"] = s["coast_right"] = False
    _drop(s)
    if row > 0:
        column = below(s, COLUMNS)
        while not (tiles >> column) & 1:
            column = below(s, COLUMNS)
        drop_on(s, row, column)
    s["furthest"], s["stuck_ticks"] = s["row"], 0


@kernel
def _try_again(s: State, level: PackedLevel, config: Config) -> None:
    """Go back to a random place, or sometimes to a near checkpoint, as in a real game."""
    reached = int(s["furthest"])
    _respawn(s, level)
    s["furthest"], s["stuck_ticks"] = s["row"], 0
    if below(s, _TRIES_PER_RESPAWN) or reached - s["row"] > config["practice"]:
        _drop_near(s, level, reached - below(s, config["practice"]))
    _pretend(s, level)


@kernel
def drop_on(s: State, row: int, column: int) -> None:
    """Drop the ball on a tile, as on a checkpoint."""
    s["x"] = np.float32(8 - column) - np.float32(0.5)
    s["row"] = np.float32(row) - np.float32(0.2)
    _drop(s)


@kernel
def _drop(s: State) -> None:
    s["y"], s["vy"] = DROP_HEIGHT, -1
    s["vx"] = s["vz"] = s["last_x"] = 0
    s["falling"] = s["left"] = s["right"] = s["forward"] = s["brake"] = False


@kernel
def _respawn(s: State, level: PackedLevel) -> None:
    reached = int(s["row"])
    if reached > _CHECKPOINTS_COUNT_AFTER:
        for row in range(reached - _CHECKPOINT_SETBACK - 1, -1, -1):
            marks = np.int64(level["checkpoints"][row])
            if marks:
                column = COLUMNS - 1
                while not (marks >> column) & 1:
                    column -= 1
                drop_on(s, row, column)
                return
    s["x"] = s["row"] = 0
    _drop(s)


@inline_kernel
def act(s: State, level: PackedLevel, config: Config, action: int) -> float:
    """Press and release keys so that just the action's are down."""
    steer, throttle = _STEERS[np.uint64(action)], _THROTTLES[np.uint64(action)]
    left, right = steer == Steer.LEFT, steer == Steer.RIGHT
    # Bit operators, as a branch on a random action is mispredicted half of the time.
    s["coast_left"] = (s["coast_left"] | s["left"]) & (not left)
    s["coast_right"] = (s["coast_right"] | s["right"]) & (not right)
    s["left"], s["right"] = left, right
    s["forward"], s["brake"] = throttle == Throttle.FORWARD, throttle == Throttle.BRAKE
    jump, can_jump = action >= JUMP, s["vy"] == 0
    s["jump_queued"] |= jump & (not can_jump)
    if jump & can_jump:
        s["vy"] = JUMP_SPEED
    return 0.0


@inline_kernel
def _steer(s: State, push: Any) -> None:
    vx = s["vx"]
    if s["left"]:
        vx += _TWO * push
    elif s["coast_left"]:
        vx -= push
        if vx <= 0:
            vx = np.float32(0)
            s["coast_left"] = False
    if s["right"]:
        vx -= _TWO * push
    elif s["coast_right"]:
        vx += push
        if vx >= 0:
            vx = np.float32(0)
            s["coast_right"] = False
    s["vx"] = vx


@inline_kernel
def _accelerate(s: State, push: Any) -> None:
    vz = s["vz"] + push * _AS_FLOAT[np.uint64(s["forward"])]
    s["vz"] = vz - (_TWO * push if vz >= 0 else push) * _AS_FLOAT[np.uint64(s["brake"])]


@inline_kernel
def travel(s: State, side_push: Any, push: Any) -> None:
    """One tick of steering, throttle and motion, without gravity or the ground."""
    _steer(s, side_push)
    _accelerate(s, push)
    s["row"] += s["vz"] * DT
    s["x"] = min(max(s["x"] + s["vx"] * DT, -X_LIMIT), X_LIMIT)
    s["y"] += s["vy"] * DT


@inline_kernel
def _advance_furthest(s: State, level: PackedLevel, row: float) -> float:
    gain = np.float64(row) - np.float64(s["furthest"])
    if gain <= 0:
        return 0.0
    if int(row) > int(s["furthest"]):
        s["idle_ticks"] = s["stuck_ticks"] = 0
    s["furthest"] = row
    return float(100 * gain / finish_row(level))


@inline_kernel
def _touch_ground(s: State, level: PackedLevel, config: Config) -> float:
    reward = 0.0
    if is_track(level, row_under(s["row"]), column_under(s["last_x"])):
        reward = _advance_furthest(s, level, s["row"])
    elif config["auto_jump"] and s["y"] == 0:
        s["vy"] = JUMP_SPEED
    else:
        s["falling"] = True
        s["falls"] += 1
        reward = -config["fall_penalty"]
        if s["falls"] >= config["lives"] > 0:
            s["outcome"] = Outcome.LOST
    if s["y"] < 0:
        s["y"] = 0
        s["vy"] = JUMP_SPEED if s["jump_queued"] else np.float32(0)
        s["jump_queued"] = False
    return reward


@inline_kernel
def tick(s: State, level: PackedLevel, config: Config) -> float:
    patience = config["patience_ticks"]
    s["idle_ticks"] += patience > 0
    reward = _roll(s, level, config)
    if s["idle_ticks"] >= patience > 0 and s["outcome"] == Outcome.PLAYING:
        s["outcome"] = Outcome.LOST
        reward -= config["fall_penalty"]  # Or standing still would be a cheap way out.
    if config["practice"] and s["outcome"] == Outcome.PLAYING:
        s["stuck_ticks"] += 1
        if s["stuck_ticks"] >= config["stuck_ticks"] and not s["falling"]:
            s["falling"] = True
            s["falls"] += 1
            reward -= config["fall_penalty"]
        if s["falling"]:
            _try_again(s, level, config)
    return reward


@inline_kernel
def _roll(s: State, level: PackedLevel, config: Config) -> float:
    s["ticks"] += 1
    reward: float = -config["time_penalty"] * TICK_SECONDS
    if s["falling"]:
        s["vy"] = -_FALL_SPEED
        s["y"] -= _FALL_SPEED * DT
        if s["y"] >= _FALL_DEPTH:
            return reward
        _respawn(s, level)
    travel(s, config["side_push"], config["push"])
    if s["y"] <= 0:
        reward += _touch_ground(s, level, config)
    s["last_x"] = s["x"]
    if s["vy"] != 0:
        s["vy"] -= config["pull"]
        if s["vy"] == 0:  # That stands for "on the ground", so the ball would hang in the air.
            s["vy"] = _BARELY_SINKING
    if s["row"] < 0:
        s["row"] = s["vz"] = 0
    if s["row"] >= finish_row(level):
        s["outcome"] = Outcome.CLEARED
        reward += _advance_furthest(s, level, finish_row(level))
    return reward
