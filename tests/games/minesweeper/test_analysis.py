"""Generated boards, forced guesses, and blunders."""

import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_agents.studies.episodes import play
from jb_agents.studies.players import play_expert
from jb_agents.studies.prepared_level import prepare
from jb_env.games.minesweeper import Level, generate_level
from jb_env.games.minesweeper.guesses import forced_guesses, safe_starts
from jb_env.games.minesweeper.openings import counts

FIFTY_FIFTY = Level("....*\n.....")


def test_generated_boards_never_change():
    boards = [generate_level(seed, seed / 11, no_guess=seed < 6) for seed in range(12)]
    texts = "".join(board.to_json()["text"] for board in boards)
    assert hashlib.sha256(texts.encode()).hexdigest()[:16] == "004e66e13a792fa5"


@settings(max_examples=30)
@given(st.integers(0, 2**63 - 1), st.floats(0, 1), st.integers(3, 64), st.integers(3, 64))
def test_a_generated_board_has_its_size_its_mines_and_a_zero_in_the_corner(
    seed, difficulty, rows, columns
):
    board = generate_level(seed, difficulty, rows=rows, columns=columns)
    assert board.mined.shape == (rows, columns)
    assert board.mines == pytest.approx(rows * columns * (0.08 + 0.16 * difficulty), abs=0.51)
    assert counts(board.mined)[0, 0] == 0


def test_a_coin_toss_is_a_forced_guess():
    assert forced_guesses(FIFTY_FIFTY, (0, 0)) == [(1, 4, 0.5)]


def test_a_board_without_a_zero_starts_on_its_lowest_number():
    assert safe_starts(Level("*.*\n...")) == [(1, 0), (1, 2)]


def test_the_expert_never_loses_a_board_that_needs_no_guess():
    for seed in range(5):
        board = generate_level(seed, 0.7, no_guess=True)
        assert all(each.success for each in play_expert(prepare(board), range(10)))


def test_forced_guesses_agree_with_ms_toollib():
    toollib, verdicts = pytest.importorskip("ms_toollib"), []
    for seed in range(200):
        board = generate_level(seed, 0.6, rows=9, columns=9)
        numbers = np.where(board.mined, -1, counts(board.mined)).tolist()
        verdicts.append((not forced_guesses(board, (0, 0)), toollib.is_solvable(numbers, 0, 0)))
    ours, theirs = np.transpose(verdicts)
    assert 0.2 < theirs.mean() < 0.8
    assert ours[theirs].all()
    assert (ours == theirs).mean() > 0.9  # Ours also counts the mines that are left.


@pytest.mark.parametrize(
    ("board", "mine", "cause", "risk"),
    [(FIFTY_FIFTY, 4, "forced guess", 0.5), (Level("..*.\n....\n...."), 2, "blunder", 1)],
)
def test_a_loss_is_a_forced_guess_or_a_blunder(board, mine, cause, risk):
    prepared = prepare(board)
    (episode,) = play(prepared, prepared.batch(1), lambda *_: np.array([mine]), range(1))
    (failure,) = episode.failures
    assert failure[:3] == (cause, 0, mine)
    assert failure.details["risk"] == pytest.approx(risk)
