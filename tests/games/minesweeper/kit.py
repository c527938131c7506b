"""Helpers for Minesweeper's tests, with a plain model of the rules to compare against."""

import numpy as np
from hypothesis import strategies as st

import jb_env
from jb_env.games.minesweeper import Level

ID = "JB-Minesweeper-v0"
EXAMPLE = "*...\n....\n...*"


def start(text=None, seed=0, **options):
    """An unwrapped env that has been reset, on a board given as text or on a random one."""
    level = {} if text is None else {"level": Level(text)}
    env = jb_env.make(ID, **{"obs_type": "grid_dict", **level, **options}).unwrapped
    env.reset(seed=seed)
    return env


def grid(bit_rows, rows, columns):
    """Rows of bits, of one env or of many, as (..., rows, columns) bools."""
    return (bit_rows[..., :rows, None] >> np.arange(columns, dtype=np.uint64)) & 1 == 1


def cells(env, field):
    game = env._engine.game
    return grid(env.state[field], game.rows, game.columns)


def to_text(mines):
    return "\n".join("".join(".*"[int(mine)] for mine in row) for row in mines)


def counts(mines):
    rows, columns = mines.shape[-2:]
    padded = np.pad(mines.astype(int), [(0, 0)] * (mines.ndim - 2) + [(1, 1)] * 2)
    return sum(padded[..., y : y + rows, x : x + columns] for y in range(3) for x in range(3))


def flood(mines, opened, row, column):
    """Open a safe cell, one cell at a time."""
    numbers, waiting = counts(mines), [(row, column)]
    while waiting:
        y, x = waiting.pop()
        if 0 <= y < mines.shape[0] and 0 <= x < mines.shape[1] and not opened[y, x]:
            opened[y, x] = True
            if numbers[y, x] == 0:
                waiting += [(y + down, x + right) for down in (-1, 0, 1) for right in (-1, 0, 1)]


@st.composite
def layouts(draw, sides=(2, 3, 5, 9, 33, 63, 64)):
    """Mines on a board of any shape, from nearly none to nearly all."""
    shape = draw(st.sampled_from(sides)), draw(st.sampled_from(sides))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    mines = rng.random(shape) < draw(st.sampled_from([0.01, 0.08, 0.2, 0.5, 0.9]))
    mines.flat[rng.choice(mines.size, 2, replace=False)] = True, False
    return mines
