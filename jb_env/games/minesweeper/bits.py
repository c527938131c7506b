"""Sets of cells as rows of bits. Everything stays a uint64, with the JIT on or off."""

from typing import Any, TypeAlias

import numpy as np

from jb_env.games.minesweeper.state import MAX_SIDE
from jb_env.kernels.jit import inline_kernel
from jb_env.kernels.types import Array

Bits: TypeAlias = Any

_NONE, _ONE, _ALL = np.uint64(0), np.uint64(1), np.uint64(2**64 - 1)


@inline_kernel
def bit(column: int) -> Bits:
    return _ONE << np.uint64(column)


@inline_kernel
def whole_row(columns: int) -> Bits:
    return _ALL >> np.uint64(MAX_SIDE - columns)


@inline_kernel
def widen(bits: Bits) -> Bits:
    """The cells, and those to their left and right."""
    return bits | (bits << _ONE) | (bits >> _ONE)


@inline_kernel
def count(bits: Bits) -> int:
    total = 0
    while bits:  # LLVM turns this loop into one instruction.
        bits &= bits - _ONE
        total += 1
    return total


@inline_kernel
def has(cells: Array, row: int, column: int) -> bool:
    return bool(cells[np.uint64(row)] & bit(column))


@inline_kernel
def row_of(cells: Array, row: int) -> Bits:
    """One row of a set, which is empty beyond the edges."""
    return cells[np.uint64(row)] if 0 <= row < MAX_SIDE else _NONE
