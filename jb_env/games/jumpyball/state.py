"""JumpyBall's records. Distances are in tiles and speeds in tiles a second."""

import numpy as np

from jb_env.gamekit.state import COUNTER_LIMIT, Field, Layout

COLUMNS = 16
MAX_ROWS = 1020
RUN_OUT = 3  # rows of hole between a level's end and its finish
SIGHT = 18  # rows that a player sees, from the one under the ball
THEMES = ("ice", "desert", "grass", "forest", "sky")
# The generator's kinds of section.
OBSTACLES = (
    "ribbon", "bridge", "islands", "hurdles", "sieve", "fork",
    "slalom", "stairs", "rails", "beads", "rings",
)  # fmt: skip

_LAST_ROW = MAX_ROWS + RUN_OUT + 3  # A tick at top speed overshoots the finish by two rows.

LAYOUT = Layout(
    Field("ticks", "i8", 0, COUNTER_LIMIT),
    Field("falls", "i8", 0, COUNTER_LIMIT),
    Field("row", "f4", 0, _LAST_ROW),
    Field("x", "f4", -16, 16),  # positive is left; 0 is the border between columns 7 and 8
    Field("y", "f4", -21, 5),
    Field("vx", "f4", -60, 60),
    Field("vy", "f4", -16, 10),
    Field("vz", "f4", -125, 125),
    Field("last_x", "f4", -16, 16),
    Field("furthest", "f4", 0, _LAST_ROW),
    Field("left", "?"),
    Field("right", "?"),
    Field("forward", "?"),
    Field("brake", "?"),
    Field("coast_left", "?"),
    Field("coast_right", "?"),
    Field("jump_queued", "?"),
    Field("falling", "?"),
)

# Bit c of a row is column c. Rows from `rows` on are empty, and there are enough of them for
# any kernel to look `SIGHT` rows ahead of the ball without a test.
PACKED_ROWS = 1056
LEVEL_DTYPE = np.dtype(
    [
        ("rng", "u8"),  # the generator's stream; 0 in a finished level
        ("rows", "i4"),
        ("theme", "i4"),
        ("track", "u2", (PACKED_ROWS,)),  # checkpoints included
        ("checkpoints", "u2", (PACKED_ROWS,)),
    ],
    align=True,
)

CONFIG_FIELDS = (
    ("auto_jump", "?"),
    ("lives", "i8"),  # 0 for unlimited
    ("fall_penalty", "f8"),
    ("time_penalty", "f8"),
)
