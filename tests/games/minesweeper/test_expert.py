import itertools
import math

import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, ID, cells, counts, layouts, start, to_text
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_agents
import jb_env
from jb_env.gamekit.level import shipped
from jb_env.games.minesweeper.probabilities import (
    CLOSED,
    IMPOSSIBLE,
    MAX_NODES,
    NODE_DTYPE,
    OUTSIDE,
    TOO_HARD,
    find_probabilities,
)

NODES = np.empty(MAX_NODES, NODE_DTYPE)


def solve(seen, mines, nodes=NODES):
    board, width = np.pad(seen, 1, constant_values=OUTSIDE).astype(np.int8), seen.shape[1] + 2
    around = np.array([y * width + x for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x])
    probabilities = np.empty(board.shape)
    log_layouts = find_probabilities(
        board.ravel(), around, int(mines), nodes, probabilities.ravel()
    )
    return log_layouts, probabilities[1:-1, 1:-1]


def fitting_layouts(seen, mines):
    choices = np.array(list(itertools.combinations(np.flatnonzero(seen == CLOSED), mines)))
    boards = np.zeros((len(choices), seen.size), bool)
    np.put_along_axis(boards, choices, True, axis=1)
    boards = boards.reshape(-1, *seen.shape)
    return boards[((counts(boards) == seen) | (seen == CLOSED)).all(axis=(1, 2))]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([(2, 9), (3, 6), (4, 5), (5, 5)]), st.booleans())
def test_probabilities_match_brute_force(seed, shape, tamper):
    rng = np.random.default_rng(seed)
    order, total = rng.permutation(math.prod(shape)), int(rng.integers(1, 8))
    mines = (order < total).reshape(shape)
    seen = np.where((order < rng.integers(9, 16)).reshape(shape), CLOSED, counts(mines))
    if tamper:  # The expert also asks about numbers that may turn out impossible.
        seen.flat[order.argmax()] = rng.integers(4)
    log_layouts, probabilities = solve(seen, total)
    fitting = fitting_layouts(seen, total)
    if len(fitting) == 0:
        assert log_layouts == IMPOSSIBLE
    else:
        assert math.exp(log_layouts) == pytest.approx(len(fitting))
        assert probabilities == pytest.approx(fitting.mean(axis=0))
        assert ((probabilities == 0) == ~fitting.any(axis=0)).all()


def test_counts_beyond_the_range_of_a_float():
    seen = np.full((63, 63), CLOSED)
    seen[1::3, 1::3] = 4
    log_layouts, probabilities = solve(seen, 4 * 21 * 21)
    assert log_layouts == pytest.approx(21 * 21 * math.log(math.comb(8, 4)))
    assert probabilities[seen == CLOSED] == pytest.approx(0.5)


@pytest.mark.parametrize(("side", "nodes"), [(64, NODES), (7, NODES[:16])])
def test_a_board_too_hard_to_count_gets_estimates_that_call_no_mine_safe(side, nodes):
    mines = np.random.default_rng(0).random((side, side)) < 0.4
    mines[::2, ::2] = False
    seen = np.full(mines.shape, CLOSED)
    seen[::2, ::2] = counts(mines)[::2, ::2]
    log_layouts, probabilities = solve(seen, mines.sum(), nodes)
    assert log_layouts == TOO_HARD
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    assert probabilities[mines].min() > 0


@settings(max_examples=25, deadline=None, derandomize=True)
@given(layouts(), st.randoms(use_true_random=False))
def test_it_picks_a_closed_cell_on_any_board(mines, random):
    env = start(to_text(mines))
    safe = np.flatnonzero(~mines)
    for _ in range(random.randrange(40)):
        env.step(random.choice(safe))
    before = env.state
    action = jb_agents.load("expert", env)(None)
    assert env.state == before
    assert before["outcome"] or env.action_masks()[action]


def test_hidden_mines_do_not_change_its_move():
    changed = 0
    for seed in range(40):
        env = start(rows=4, columns=4, mines=4, seed=seed)
        env.step(5)
        mines, opened = cells(env, "mines"), cells(env, "opened")
        others = fitting_layouts(np.where(opened, counts(mines), CLOSED), 4)
        for other in others[[0, -1]]:
            twin = start(to_text(other))
            twin.step(5)
            assert jb_agents.load("expert", twin)(None) == jb_agents.load("expert", env)(None)
            changed += (other != mines).any()
    assert changed > 40


def test_it_takes_a_wrong_flag_off_a_cell_that_it_needs():
    env = start(EXAMPLE, flags=True)
    env.step(3)
    for cell in (0, 4, 8, 9, 10, 11):
        env.step(12 + cell)
    expert = jb_agents.load("expert", env)
    assert sum(env.step(expert(None))[1] for _ in range(8)) == pytest.approx(1.4)


@pytest.mark.parametrize("path", sorted(shipped("minesweeper").glob("*.txt")), ids=lambda p: p.stem)
def test_it_wins_the_shipped_boards(path):
    env = start(level=path)
    expert = jb_agents.load("expert", env)
    assert sum(env.step(expert(None))[1] for _ in range(81)) == pytest.approx(2)


@pytest.mark.parametrize(
    ("preset", "games", "low", "high"),
    [("beginner", 1000, 0.89, 0.94), ("intermediate", 200, 0.7, 0.86), ("expert", 100, 0.3, 0.55)],
)
@pytest.mark.slow
def test_win_rate_is_near_the_best_published(preset, games, low, high):
    envs = jb_env.make_vec(ID, games, preset=preset, obs_type="pixels", screen_size=16)
    envs.reset(seed=0)
    expert = jb_agents.load("expert", envs)
    playing, wins = np.ones(games, bool), 0
    while playing.any():
        _, _, over, _, info = envs.step(expert(None))
        wins += info["is_success"][playing].sum()
        playing &= ~over
    assert low <= wins / games <= high
