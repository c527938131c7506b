"""How any box moves among a stage's solids."""

from typing import Any

import numpy as np

from jb_env.games.mario_bros.state import (
    BOTTOM,
    CELL_HEIGHT,
    FLOOR,
    HEIGHT,
    LEFT,
    MARIO_WIDTH,
    NOTHING,
    POW,
    RIGHT,
    TOP,
    WIDTH,
)
from jb_env.kernels.jit import subroutine
from jb_env.kernels.types import Array, PackedLevel

# A box on the move: left, top, width, height.
Box = tuple[int, int, int, int]
# Numba compiles a kernel anew for each constant argument that is not wrapped in this.
variable: Any = np.int64


@subroutine
def as_index(slot: int) -> int:
    """A slot that the compiler knows not to be negative, so that indexing tests nothing."""
    return int(slot & 0xFF)


@subroutine
def overlap(one: Box, other: Box) -> bool:
    """Boxes that only touch do not overlap."""
    across, down = one[0] - other[0], one[1] - other[1]
    return (across > -one[2]) & (across < other[2]) & (down > -one[3]) & (down < other[3])


@subroutine
def box_at(boxes: Array, slot: int) -> Box:
    """One of a level's solids or returns."""
    left, top = boxes[slot, LEFT], boxes[slot, TOP]
    return left, top, boxes[slot, RIGHT] - left, boxes[slot, BOTTOM] - top


@subroutine
def pow_box(level: PackedLevel) -> Box:
    """A stage without a POW block has one of no width, far out of reach."""
    return box_at(level["solids"], variable(POW))


@subroutine
def _platforms_above(level: PackedLevel, y: int) -> int:
    """How many lie above the row that holds `y`. Unsigned numbers divide faster."""
    row = np.uint32(min(max(y, 0), HEIGHT)) // np.uint32(CELL_HEIGHT)
    return int(level["platforms_above"][row])


@subroutine
def solid_in(level: PackedLevel, box: Box) -> int:
    """The first solid that a box overlaps, or NOTHING. The POW block stops only Mario's box."""
    x, y, width, height = box
    solids = level["solids"]
    first, end = _platforms_above(level, y), _platforms_above(level, y + height + CELL_HEIGHT - 1)
    for slot in range(first, end):
        at = np.uint64(slot)
        if x < solids[at, RIGHT] and x + width > solids[at, LEFT]:
            return as_index(slot)
    if y + height > solids[FLOOR, TOP]:
        return FLOOR
    if width == MARIO_WIDTH and overlap(box, pow_box(level)):
        return POW
    return NOTHING


@subroutine
def move_vertically(level: PackedLevel, box: Box, vy: int) -> tuple[int, int, bool]:
    """The box's new y, the solid that it rose into (or NOTHING), and whether it landed."""
    x, y, width, height = box
    y += vy
    struck, landed = NOTHING, False
    while True:
        solid = solid_in(level, (x, y, width, height))
        if solid == NOTHING:
            return y, struck, landed
        # Once pushed up it is only pushed up, which frees even a box that starts inside a wall.
        if vy < 0 and solid != FLOOR and not landed:
            y, struck = level["solids"][solid, BOTTOM], solid
        else:
            y, struck, landed = level["solids"][solid, TOP] - height, NOTHING, True


@subroutine
def move_sideways(level: PackedLevel, box: Box, vx: int) -> tuple[int, bool]:
    """The box's new x, and whether it met a wall. A wall across the screen's edge counts."""
    x, y, width, height = box
    centre = x + vx + width // 2
    wraps = centre < 0 or centre > WIDTH
    if wraps:
        centre = WIDTH if centre < 0 else 0
    moved = centre - width // 2
    solid = solid_in(level, (moved, y, width, height))
    if solid == NOTHING:
        return moved, False
    if wraps:
        return x, True
    if vx > 0:
        return max(level["solids"][solid, LEFT] - width, x), True
    return min(level["solids"][solid, RIGHT], x), True
