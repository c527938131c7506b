"""JumpyBall's records. Distances are in tiles and speeds in tiles a second."""

import numpy as np

from jb_env.gamekit.state import COUNTER_LIMIT, Field, Layout
from jb_env.games.jumpyball.physics import OUTER_LIMITS, PHYSICS_FIELDS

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

_LAST_ROW = (
    MAX_ROWS + RUN_OUT + 6
)  # A tick at the highest speed overshoots the finish by five rows.
_FAR = OUTER_LIMITS  # `check_state` applies the limits of the env's own physics.

LAYOUT = Layout(
    Field("ticks", "i8", 0, COUNTER_LIMIT),
    Field("falls", "i8", 0, COUNTER_LIMIT),
    Field("row", "f4", 0, _LAST_ROW),
    Field("x", "f4", -16, 16),  # positive is left; 0 is the border between columns 7 and 8
    Field("y", "f4", -21, _FAR.height),
    Field("vx", "f4", -_FAR.side_speed, _FAR.side_speed),
    Field("vy", "f4", -_FAR.fall_speed, 10),
    Field("vz", "f4", -_FAR.speed, _FAR.speed),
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
    Field("idle_ticks", "i4", 0, 2**31 - 1, option="patience"),  # since it last gained a row
    Field("stuck_ticks", "i4", 0, 2**31 - 1, option="practice"),  # the same, in this try
    Field("seeming_furthest", "i4", 0, MAX_ROWS, option="practice"),  # for the grid, if further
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
    ("landing_hint", "?"),
    ("visible_every", "i8"),
    ("patience_ticks", "i8"),  # 0 for unlimited
    ("practice", "i8"),  # 0 for none
    ("stuck_ticks", "i8"),
    *PHYSICS_FIELDS,
)
