"""The grid observation and the info of a Megamania state."""

from jb_env.gamekit.game import Part
from jb_env.games.megamania.formation import (
    SWAY_DEPTH,
    enemies_left,
    enemy_x,
    enemy_y,
    heading,
    leg_ticks,
    shift,
    sway,
)
from jb_env.games.megamania.rules import (
    BOMB_REACH_X,
    BOMB_REACH_Y,
    SHOT_REACH_Y,
    SHOT_SPEED,
    bomb_period,
    ticks_to_bomb,
    within_walls,
)
from jb_env.games.megamania.state import (
    FULL_ENERGY,
    LIVES,
    MAX_BOMBS,
    MAX_ENEMIES,
    MAX_SPEED,
    PIXEL,
    ROW_HEIGHT,
    ROWS,
    SHIP_RIGHTMOST,
    SHIP_START,
    SHIP_Y,
    SHOT_END,
    SHOT_START,
    WIDTH,
    Mode,
)
from jb_env.kernels.jit import inline_kernel, kernel
from jb_env.kernels.types import Array, Config, PackedLevel, Record, State

_ENEMY_COLUMNS = 16
_AIM_COLUMNS, _AIM_CELL = 21, 40 * PIXEL
_DANGER_ROWS, _DANGER_ROW_HEIGHT = 6, 50 * PIXEL
_DANGER_COLUMNS, _DANGER_STRIDE = 13, 20 * PIXEL  # The ship moves one stride in a default step.

_AIM_AT = ROWS * _ENEMY_COLUMNS
_DANGER_AT = _AIM_AT + _AIM_COLUMNS
_STATUS_AT = _DANGER_AT + _DANGER_ROWS * _DANGER_COLUMNS

_STATUS_LOWS = {
    "ship's x (-1 and 1 at the walls)": -1,
    "last steering": -1,
    "shot in flight": 0,
    "shot's height": 0,
    "offset of the nearest target / 200 pixels (at most 1)": -1,
    "formation's sideways speed / 9": -1,
    "fraction of the way to its next turn": 0,
    "its sway": 0,
    "its downward speed": -1,
    "fraction of the wait for the next bomb that is left": 0,
    "enemies left / 64": 0,
    "energy / 2400": 0,
    "lives / 3": 0,
}

PARTS = (
    Part(
        "enemies",
        (ROWS, _ENEMY_COLUMNS),
        0,
        1,
        "A 1 marks each living enemy, in the row that it has in the map. The columns are 50 "
        "pixels wide and wrap around the screen, and the ship is under column 8.",
    ),
    Part(
        "aim",
        (_AIM_COLUMNS,),
        0,
        1,
        "Where the enemies will be when the shot in flight, or else a shot fired now, reaches "
        "their height. The columns are 40 pixels apart, and the ship is under the middle one. "
        "Each enemy is spread over the nearest two.",
    ),
    Part(
        "danger",
        (_DANGER_ROWS, _DANGER_COLUMNS),
        0,
        1,
        "A 1 means that the ship would be in a bomb's path if it moved to that column. The "
        "columns go from -120 to 120 pixels in steps of 20. Row 0 has the bombs level with the "
        "ship, each next row has those 50 pixels higher, and the last has all the rest.",
    ),
    Part(
        "status",
        (len(_STATUS_LOWS),),
        list(_STATUS_LOWS.values()),
        1,
        "The state of the ship and of the formation. The entries are: "
        + ", ".join(_STATUS_LOWS)
        + ".",
    ),
)
INFO = {"score": int, "lives": int, "map": int, "enemies": int}

_SWAY_SPAN = 16  # ticks, in which the formation sways less than a quarter of its depth


@inline_kernel
def _mark_enemies(s: State, level: PackedLevel, out: Array) -> None:
    cell = WIDTH // _ENEMY_COLUMNS
    # With the ship in the middle of the middle column.
    shifted = (shift(level, s["ticks"]) - s["ship_x"] + (WIDTH + cell) // 2) % WIDTH
    for enemy in range(level["enemies"]):
        if s["alive"][enemy]:
            row = int(level["y"][enemy]) // ROW_HEIGHT - 1
            out[row * _ENEMY_COLUMNS + enemy_x(level, enemy, shifted) // cell] = 1


@inline_kernel
def _mark_aim(s: State, level: PackedLevel, out: Array) -> int:
    """Mark the enemies that the shot has yet to pass. Returns the nearest one's offset, or 0."""
    ticks, half = s["ticks"], _AIM_COLUMNS // 2 * _AIM_CELL
    swayed = sway(level, ticks)
    nearest, row_y, shifted = WIDTH, 0, 0
    for enemy in range(level["enemies"]):
        y = enemy_y(level, enemy, swayed)
        if not s["alive"][enemy] or y - s["shot_y"] > SHOT_REACH_Y:
            continue
        if y != row_y:
            row_y, shifted = y, shift(level, ticks + max(s["shot_y"] - y, 0) // SHOT_SPEED)
        offset = enemy_x(level, enemy, shifted) - s["ship_x"]
        if abs(offset) < abs(nearest):
            nearest = offset
        place = min(max(offset + half, 0), 2 * half - 1)
        at, share = _AIM_AT + place // _AIM_CELL, place % _AIM_CELL / _AIM_CELL
        out[at] = max(float(out[at]), 1 - share)
        out[at + 1] = max(float(out[at + 1]), share)
    return 0 if nearest == WIDTH else nearest


@inline_kernel
def _mark_danger(s: State, out: Array) -> None:
    for bomb in range(MAX_BOMBS):
        x, y = int(s["bomb_x"][bomb]), int(s["bomb_y"][bomb])
        if 0 < y <= SHIP_Y + BOMB_REACH_Y:
            above = max(SHIP_Y - BOMB_REACH_Y - y, 0)
            row = min((above + _DANGER_ROW_HEIGHT - 1) // _DANGER_ROW_HEIGHT, _DANGER_ROWS - 1)
            for column in range(_DANGER_COLUMNS):
                moved = s["ship_x"] + (column - _DANGER_COLUMNS // 2) * _DANGER_STRIDE
                if abs(within_walls(moved) - x) <= BOMB_REACH_X:
                    out[_DANGER_AT + row * _DANGER_COLUMNS + column] = 1


@kernel
def observe(s: State, level: PackedLevel, config: Config, out: Array) -> None:
    for at in range(_STATUS_AT):
        out[at] = 0
    _mark_enemies(s, level, out)
    nearest = _mark_aim(s, level, out)
    _mark_danger(s, out)

    ticks, leg = s["ticks"], leg_ticks(level)
    sinking = sway(level, ticks + _SWAY_SPAN) - sway(level, ticks)
    status = out[_STATUS_AT:]
    status[0] = (s["ship_x"] - SHIP_START) / (SHIP_RIGHTMOST - SHIP_START)
    status[1] = s["steer"]
    status[2] = s["shot_flying"]
    status[3] = (SHOT_START - s["shot_y"]) / (SHOT_START - SHOT_END)
    status[4] = min(max(nearest / (200 * PIXEL), -1.0), 1.0)
    status[5] = heading(level, ticks) * int(level["speed"]) / MAX_SPEED
    status[6] = ticks % leg / leg if level["mode"] == Mode.BOTH else 0.0
    status[7] = sway(level, ticks) / SWAY_DEPTH
    status[8] = sinking / (SWAY_DEPTH / 4)
    status[9] = ticks_to_bomb(level, ticks + 1) / bomb_period(level)
    status[10] = enemies_left(s, level) / MAX_ENEMIES
    status[11] = s["energy"] / FULL_ENERGY
    status[12] = s["lives"] / LIVES


@inline_kernel
def report(s: State, level: PackedLevel, config: Config, info: Record) -> None:
    info["score"] = s["score"]
    info["lives"] = s["lives"]
    info["map"] = s["stage"] + 1
    info["enemies"] = enemies_left(s, level)
