"""Megamania's records and measures. Positions are centres, and y points down.

Enemies move 10/3 of a pixel a tick, so lengths are whole thirds of a pixel and nothing rounds.
"""

from enum import IntEnum

import numpy as np

from jb_env.gamekit.state import COUNTER_LIMIT, Field, Layout


class Mode(IntEnum):
    RIGHT = 0
    LEFT = 1
    BOTH = 2  # right and left in turn
    SWAY = 3  # right, and up and down


PIXEL = 3
WIDTH, HEIGHT = 800 * PIXEL, 600 * PIXEL
PANEL_TOP = 500 * PIXEL

SHIP_START, SHIP_Y = 400 * PIXEL, 450 * PIXEL
SHIP_LEFTMOST, SHIP_RIGHTMOST = 40 * PIXEL, 760 * PIXEL
SHOT_START, SHOT_END = 410 * PIXEL, -40 * PIXEL

ROWS, ROW_HEIGHT = 6, 50 * PIXEL  # of a formation; the first is at y = ROW_HEIGHT
MAX_ENEMIES = 64
MAX_SPEED = 9
MAX_BOMBS = 10  # At top speed one is dropped every 11 ticks, and none lasts more than 102.
COLOURS = 4

TICKS_PER_SECOND = 60
LIVES = 3
FULL_ENERGY = 2400
LIFE_TICKS = FULL_ENERGY + 1  # Empty energy is noticed a tick later.
MAX_TICKS = LIVES * LIFE_TICKS

LAYOUT = Layout(
    Field("score", "i8", 0, COUNTER_LIMIT),
    Field("ticks", "i8", 0, MAX_TICKS),  # played on this map, across lives
    Field("energy", "i8", 0, FULL_ENERGY),
    Field("lives", "i8", 0, LIVES),
    Field("ship_x", "i8", SHIP_LEFTMOST, SHIP_RIGHTMOST),
    Field("shot_y", "i8", SHOT_END, SHOT_START),  # The shot's x is the ship's.
    Field("shot_flying", "?"),
    Field("firing", "?"),
    Field("steer", "i1", -1, 1),  # -1 is left
    Field("last_kill", "i8", -1, MAX_ENEMIES - 1),  # with its tick, only for the picture
    Field("last_kill_tick", "i8", 0, MAX_TICKS),
    # Bombs are the enemies' shots. A slot whose y is 0 is free.
    Field("bomb_x", "i2", 0, WIDTH - 1, (MAX_BOMBS,)),
    Field("bomb_y", "i2", 0, HEIGHT - 1, (MAX_BOMBS,)),
    Field("bomb_owner", "i1", 0, MAX_ENEMIES - 1, (MAX_BOMBS,)),
    Field("alive", "i1", shape=(MAX_ENEMIES,)),
    Field("colour", "i1", 0, COLOURS - 1, (MAX_ENEMIES,)),
)

LEVEL_DTYPE = np.dtype(
    [
        ("speed", "i8"),
        ("mode", "i8"),
        ("enemies", "i8"),
        ("x", "i4", (MAX_ENEMIES,)),  # in reading order
        ("y", "i4", (MAX_ENEMIES,)),
    ],
    align=True,
)
