"""A layout in its players' terms. `mined` is rows x columns, true where there is a mine."""

import numpy as np

from jb_env.kernels.types import Array


def to_grid(words: Array, rows: int, columns: int) -> Array:
    """A set of cells, as a state holds it, as rows x columns of bools."""
    return np.asarray(words[:rows, None] >> np.arange(columns, dtype=np.uint64) & 1, bool)


def counts(cells: Array) -> Array:
    """How many of these cells lie in the 3 x 3 square around each cell."""
    rimmed = np.zeros((cells.shape[0] + 2, cells.shape[1] + 2), np.int8)
    rimmed[1:-1, 1:-1] = cells
    down = rimmed[:-2] + rimmed[1:-1] + rimmed[2:]
    return np.asarray(down[:, :-2] + down[:, 1:-1] + down[:, 2:])


def openings(mined: Array) -> list[list[tuple[int, int]]]:
    """The regions of zeros, each of which one click opens, the largest first."""
    rows, columns = np.nonzero(counts(mined) == 0)
    zeros = dict.fromkeys(zip(rows.tolist(), columns.tolist(), strict=True))
    regions = []
    while zeros:
        region = [next(iter(zeros))]
        del zeros[region[0]]
        for row, column in region:
            near = [(row + down, column + right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
            for cell in filter(zeros.__contains__, near):
                del zeros[cell]
                region.append(cell)
        regions.append(region)
    return sorted(regions, key=len, reverse=True)


def three_bv(mined: Array) -> int:
    """The fewest clicks that clear the board: one an opening, and one a number beside none."""
    beside_zero = counts(counts(mined) == 0) > 0
    return len(openings(mined)) + int(np.count_nonzero(~mined & ~beside_zero))
