"""The records of Mario Bros.

Lengths are whole hundredths of a pixel, in which every speed of the game is exact. Time is in
ticks, y points down, and a place is the top left corner of a box.
"""

from enum import IntEnum

import numpy as np

from jb_env.gamekit.state import COUNTER_LIMIT, Field, Layout

PX = 100
TICKS_PER_SECOND = 60

ROWS, COLUMNS = 28, 120
CELL_WIDTH, CELL_HEIGHT = 10 * PX, 25 * PX
WIDTH, HEIGHT = COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT

MARIO_WIDTH, MARIO_HEIGHT = 66 * PX, 84 * PX
ENEMY_WIDTH, TURTLE_HEIGHT, CRAB_HEIGHT = 52 * PX, 48 * PX, 43 * PX
COIN_WIDTH, COIN_HEIGHT = 20 * PX, 40 * PX

MAX_PLATFORMS, MAX_PIPES, MAX_RETURNS, MAX_ENEMIES, MAX_COINS = 64, 9, 9, 32, 10
# Enemies and coins are "bodies". Their slots hold the turtles, the crabs, then the coins.
FIRST_COIN = MAX_ENEMIES
BODIES = MAX_ENEMIES + MAX_COINS
SLOT_LIMIT = 1 << BODIES.bit_length()  # a power of two above every slot

LIVES = POW_USES = 3
HOLD_TICKS = 8
ENTRY_X = 567 * PX
SINK_TICKS, WAIT_TICKS = 20, 180
FLASH_TICKS = 16


class Status(IntEnum):
    """What a body is doing. A coin is only ever absent, walking or dead."""

    ABSENT = 0  # not yet released, or gone
    WALKING = 1
    ANGRY = 2
    FLIPPED = 3  # and still in the air
    LANDED = 4  # flipped, and ready to be kicked
    DEAD = 5  # still in sight, as decoration


_X, _Y, _VY = (-40 * PX, WIDTH), (-400 * PX, HEIGHT + 50 * PX), (-12 * PX, 50 * PX)

LAYOUT = Layout(
    Field("ticks", "i8", 0, COUNTER_LIMIT),  # in this stage
    Field("score", "i8", 0, COUNTER_LIMIT),
    Field("lives", "i8", 0, LIVES),
    Field("pow_uses", "i8", 0, POW_USES),
    Field("x", "i8", *_X),
    Field("y", "i8", *_Y),
    Field("vy", "i8", *_VY),
    Field("steer", "i8", -1, 1),
    Field("facing", "i8", -1, 1),
    Field("hold", "i8", 0, HOLD_TICKS),  # ticks left hanging under a bumped platform
    Field("entry", "i8", 0, SINK_TICKS + WAIT_TICKS),  # ticks left of re-entry; 0 when active
    Field("flash", "i8", 0, FLASH_TICKS),  # ticks left of the POW's flash
    Field("released", "i8", 0, MAX_ENEMIES),
    Field("killed", "i8", 0, MAX_ENEMIES),
    Field("coins_released", "i8", 0, MAX_COINS),
    Field("jump", "?"),
    Field("on_ground", "?"),
    Field("hurt", "?"),  # his pose after the last hit
    Field("status", "i1", 0, max(Status), (BODIES,)),
    Field("body_x", "i8", *_X, (BODIES,)),
    Field("body_y", "i8", *_Y, (BODIES,)),
    Field("body_vx", "i8", -4 * PX, 4 * PX, (BODIES,)),
    Field("body_vy", "i8", *_VY, (BODIES,)),
)

# The columns of a box in a packed level. A return's box has one more: the pipe it leads to.
LEFT, TOP, RIGHT, BOTTOM, TARGET = range(5)
# The columns of a pipe: its mouth, and the way it faces (1 right, -1 left).
MOUTH_X, MOUTH_Y, HEADING = range(3)
# Solids are numbered: the platforms in reading order, then these two.
FLOOR, POW = MAX_PLATFORMS, MAX_PLATFORMS + 1
NOTHING = -1

LEVEL_DTYPE = np.dtype(
    [
        ("turtles", "i8"),
        ("enemies", "i8"),
        ("interval", "i8"),  # ticks between two enemies
        ("start_x", "i8"),
        ("start_y", "i8"),
        ("pipe_count", "i8"),
        ("return_count", "i8"),
        ("platforms_above", "i8", (ROWS + 1,)),  # how many lie above each row
        ("solids", "i8", (POW + 1, 4)),
        ("pipes", "i8", (MAX_PIPES, 3)),
        ("returns", "i8", (MAX_RETURNS, 5)),
        # In pixels: the top of the nearest solid at or below each cell's top edge, and above it.
        ("surface_below", "i2", (ROWS, COLUMNS)),
        ("surface_above", "i2", (ROWS, COLUMNS)),
    ],
    align=True,
)

CONFIG_FIELDS = tuple(
    (name, "f8") for name in ("coin_reward", "bump_reward", "clear_reward", "hit_penalty")
)
