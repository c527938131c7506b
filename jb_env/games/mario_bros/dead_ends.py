"""Where a stage can no longer be won: enemies out of reach, and places with no way back.

The enemies are left to walk by themselves, and each spot from which one could be flipped and
then kicked is noted. The map of routes says from where Mario can get to such spots.
"""

import numpy as np

from jb_env.gamekit.level import Note
from jb_env.games.mario_bros.bodies import (
    FIRST_RELEASE_TICK,
    advance_bodies,
    body_box,
)
from jb_env.games.mario_bros.level import Level
from jb_env.games.mario_bros.physics import variable
from jb_env.games.mario_bros.routes import (
    UNREACHABLE,
    Routes,
    can_reach,
    landing_spot,
    spot_at,
    survey,
)
from jb_env.games.mario_bros.rules import TIME_LIMIT
from jb_env.games.mario_bros.state import (
    CELL_HEIGHT,
    CELL_WIDTH,
    COLUMNS,
    LAYOUT,
    MARIO_HEIGHT,
    MARIO_WIDTH,
    NOTHING,
    ROWS,
    TICKS_PER_SECOND,
)
from jb_env.kernels.jit import kernel
from jb_env.kernels.types import Array, PackedLevel, State

# An enemy has settled on its round this long after its release, and is then watched for so long.
_SETTLE_TICKS, _WATCH_TICKS = 1800, 3600


def cell_at(x: int, y: int) -> tuple[int, int]:
    """The row and column nearest to a point."""
    return min(max(int(y) // CELL_HEIGHT, 0), ROWS - 1), int(x) // CELL_WIDTH % COLUMNS


def dead_ends(level: Level) -> list[Note]:
    packed = level.packed[0]
    last_release = FIRST_RELEASE_TICK + (packed["enemies"] - 1) * packed["interval"]
    if last_release >= TIME_LIMIT:
        message = (
            f"the last enemy comes after {last_release // TICKS_PER_SECOND:,} s, and the time "
            f"limit is {TIME_LIMIT // TICKS_PER_SECOND} s; shorten the delay"
        )
        return [Note(message)]
    routes, s = survey(packed), np.zeros(1, LAYOUT.dtype)[0]
    s["x"], s["y"] = packed["start_x"], packed["start_y"]
    start = landing_spot(s, packed, routes)
    chances = np.zeros((packed["enemies"], len(routes.ticks)), bool)
    strands = np.zeros(len(routes.ticks), bool)
    _watch(s, packed, routes, last_release + _SETTLE_TICKS + _WATCH_TICKS, chances, strands)

    leads_to = routes.ticks < UNREACHABLE
    gets_at = leads_to @ chances.T  # by spot and enemy
    if len(missed := np.flatnonzero(~gets_at[start])):
        x, y, width, height = body_box(s, packed, missed[0])
        has_pow = (leads_to[start] & routes.under_pow).any()
        message = (
            f"{len(missed)} of the {len(chances)} enemies end up where Mario cannot flip and kick "
            f"them{', so only the POW block kills them' * int(has_pow)}; give them a return pipe, "
            "or him a way up"
        )
        return [Note(message, *cell_at(x + width // 2, y + height // 2))]
    stuck = leads_to[start] & ~gets_at.all(axis=1)
    return [
        *_by_row(
            routes,
            stuck,
            "a dead end: from here Mario cannot get back to where he can flip and kick every "
            "enemy; put a platform within six rows above",
        ),
        *_by_row(
            routes,
            leads_to[start] & strands & ~stuck,
            "an enemy that is flipped from here lies out of Mario's reach; give him a way up to it",
        ),
    ]


def _by_row(routes: Routes, chosen: Array, message: str) -> list[Note]:
    """A note for each height with chosen spots, in the middle one."""
    places, notes = routes.places[chosen], []
    for y in np.unique(places[:, 1]):
        across = places[places[:, 1] == y, 0]
        x = across[len(across) // 2] + MARIO_WIDTH // 2
        notes.append(Note(message, *cell_at(x, y + MARIO_HEIGHT - CELL_HEIGHT)))
    return notes


@kernel
def _watch(
    s: State, level: PackedLevel, routes: Routes, ticks: int, chances: Array, strands: Array
) -> None:
    """Mark the spots from which each settled enemy can be flipped and kicked, or only flipped."""
    for tick in range(1, ticks):
        s["ticks"] = tick
        advance_bodies(s, level)
        for slot in range(s["released"]):
            x, y, width, height = body_box(s, level, slot)
            if (y + height) % CELL_HEIGHT or s["body_vy"][slot] != 0:
                continue
            spot = spot_at(routes.under, x + width // 2, y + height, variable(0))
            if spot == NOTHING:
                continue
            if not can_reach(routes, spot, s, level, slot):
                strands[spot] = True
            elif tick > FIRST_RELEASE_TICK + slot * level["interval"] + _SETTLE_TICKS:
                chances[slot, spot] = True
