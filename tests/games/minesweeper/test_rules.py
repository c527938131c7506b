import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, ID, cells, counts, flood, grid, layouts, start, to_text
from hypothesis import given, settings
from hypothesis import strategies as st

import jb_env
from jb_env.games.minesweeper import Level

FLAG = 12  # the first flag action on the example board


def first_opens(count, action, **options):
    """The mines of many games, and their first step, after the same first open."""
    envs = jb_env.make_vec(ID, count, **options)
    envs.reset(seed=0)
    step = envs.step(np.full(count, action))
    return grid(envs.unwrapped.state["mines"], options["rows"], options["columns"]), step


@pytest.mark.parametrize(
    ("options", "size"),
    [
        ({}, (13, 16, 32)),
        ({"preset": "beginner"}, (9, 9, 10)),
        ({"preset": "intermediate"}, (16, 16, 40)),
        ({"preset": "expert"}, (16, 30, 99)),
        ({"preset": "beginner", "mines": 20}, (9, 9, 20)),
        ({"rows": 2, "columns": 64, "mines": 127}, (2, 64, 127)),
        ({"rows": 64, "columns": 64, "mines": 4087, "first_click": "zero"}, (64, 64, 4087)),
    ],
)
def test_sizes(options, size):
    env = start(**options)
    assert env.action_space.n == size[0] * size[1]
    assert not env.state["mines"].any()
    env.step(size[1] + 1)
    assert (*cells(env, "mines").shape, cells(env, "mines").sum()) == size


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": 1}, "rows must be an integer from 2 to 64"),
        ({"columns": 65}, "columns must be an integer from 2 to 64"),
        ({"mines": 0}, "mines must be"),
        ({"preset": "beginner", "mines": 81}, "from 1 to 80 .* not 81"),
        ({"preset": "beginner", "mines": 81, "first_click": "any"}, "from 1 to 80 .* not 81"),
        ({"preset": "beginner", "mines": 73, "first_click": "zero"}, "from 1 to 72 .* not 73"),
        ({"rows": 3, "columns": 3, "mines": 1, "first_click": "zero"}, "at least 10 cells"),
        ({"preset": "hard"}, "'msx', 'beginner'"),
        ({"first_click": "corner"}, "'safe', 'zero', 'any'"),
        ({"level": Level(EXAMPLE), "mines": 3}, "mines is 3, but level has 2"),
        ({"level": [Level(EXAMPLE), Level("*.\n..")]}, "make an env for each size"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        jb_env.make(ID, **options)


@pytest.mark.parametrize(
    ("rule", "action", "clear"),
    [
        ("any", 6, []),
        ("safe", 6, [6]),
        ("zero", 6, [0, 1, 2, 5, 6, 7, 10, 11, 12]),
        ("zero", 0, [0, 1, 5, 6]),
        ("zero", 19, [13, 14, 18, 19]),
    ],
)
def test_mines_are_uniform_outside_what_the_first_click_keeps_clear(rule, action, clear):
    mines, _ = first_opens(4000, action, rows=4, columns=5, mines=4, first_click=rule)
    assert (mines.sum(axis=(1, 2)) == 4).all()
    shares = mines.mean(axis=0).ravel()
    assert not shares[clear].any()
    assert np.delete(shares, clear) == pytest.approx(4 / (20 - len(clear)), abs=0.03)


def test_every_layout_is_equally_likely():
    mines, _ = first_opens(5000, 0, rows=2, columns=3, mines=2)
    _, times = np.unique(mines, axis=0, return_counts=True)
    assert times == pytest.approx([500] * 10, abs=80)


def test_the_first_open_can_win_or_without_protection_lose():
    _, (_, rewards, over, _, info) = first_opens(50, 0, rows=2, columns=2, mines=3)
    assert (rewards == 2).all()
    assert (over & info["is_success"]).all()
    _, (_, rewards, over, *_) = first_opens(50, 0, rows=2, columns=2, mines=3, first_click="any")
    assert set(rewards) == {-1, 2}
    assert over.all()


def test_a_flag_lays_no_mines():
    env = start(flags=True)
    env.step(208)
    assert not env.state["laid"]


def test_a_board_file_is_used_as_written():
    assert start(EXAMPLE).step(0)[1:3] == (-1, True)


def test_chain_reveal_and_a_win_worth_two():
    env = start(EXAMPLE)
    _, reward, over, _, info = env.step(3)
    assert to_text(cells(env, "opened")) == ".***\n.***\n...."
    assert (reward, over, info["progress"], info["is_success"]) == (0.6, False, 0.6, False)
    _, reward, over, _, info = env.step(8)
    assert (reward, over, info["progress"], info["is_success"]) == (1.4, True, 1, True)


def test_a_number_opens_alone():
    env = start(EXAMPLE)
    assert env.step(5)[1] == 0.1
    assert cells(env, "opened").sum() == 1


def test_a_chain_crosses_between_zeros_that_touch_at_a_corner():
    env = start("...*\n....\n....\n*...")
    assert env.step(0)[4]["is_success"]


def test_a_mine_loses_and_later_moves_change_nothing():
    env = start(EXAMPLE, flags=True)
    _, reward, over, late, info = env.step(11)
    assert (reward, over, late, info["is_success"]) == (-1, True, False, False)
    assert env.state["exploded"] == 11
    before = env.state
    assert [env.step(action)[1] for action in (3, FLAG)] == [0, 0]
    assert env.state == before


def test_a_flag_toggles_and_guards_its_cell():
    env = start(EXAMPLE, flags=True)
    assert env.step(FLAG)[1] == 0
    assert env.step(0)[1:3] == (-0.01, False)
    assert env.step(FLAG)[1] == 0
    assert env.step(0)[1:3] == (-1, True)


@pytest.mark.parametrize("action", [5, FLAG + 5])
def test_an_open_cell_takes_no_action_but_the_step_counts(action):
    env = start(EXAMPLE, flags=True)
    before = env.step(5)[0]
    after, reward, *_ = env.step(action)
    assert (reward, env.state["steps"]) == (-0.01, 2)
    assert (before["board"] == after["board"]).all()


def test_flags_are_unlimited_and_win_nothing():
    env = start(EXAMPLE, flags=True)
    assert not any(env.step(FLAG + cell)[2] for cell in [0, 11, *range(1, 11)])
    assert cells(env, "flagged").all()


def test_a_chain_takes_off_a_wrong_flag_and_carries_on():
    env = start("....*\n.....", flags=True)
    for cell in (1, 6, 4):
        env.step(10 + cell)
    assert env.step(0)[1] == 8 / 9
    assert to_text(cells(env, "flagged")) == "....*\n....."


@pytest.mark.parametrize(("flags", "limit"), [(False, 24), (True, 48)])
def test_time_limit(flags, limit):
    env = start(EXAMPLE, flags=flags)
    ends = [env.step(5)[2:4] for _ in range(limit)]
    assert ends == [(False, False)] * (limit - 1) + [(False, True)]
    endless = start(EXAMPLE, flags=flags, time_limit=False)
    assert not any(endless.step(5)[3] for _ in range(limit + 1))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(layouts(), st.randoms(use_true_random=False))
def test_play_matches_a_plain_model(mines, random):
    env = start(to_text(mines), flags=True, time_limit=False)
    opened, flagged = np.zeros_like(mines), np.zeros_like(mines)
    for _ in range(25):
        cell = random.randrange(mines.size)
        at = divmod(cell, mines.shape[1])
        flagging, before = mines[at] or random.random() < 0.3, opened.sum()
        obs, reward, over, _, info = env.step(cell + mines.size * flagging)
        if opened[at] or (flagged[at] and not flagging):
            assert reward == -0.01
        elif flagging:
            flagged[at] ^= True
            assert reward == 0
        else:
            flood(mines, opened, *at)
            flagged &= ~opened
            assert reward == pytest.approx((opened.sum() - before) / (~mines).sum() + over)
        numbers = [opened & (counts(mines) == number) for number in range(9)]
        assert (obs["board"] == [~opened, flagged, *numbers]).all()
        assert obs["density"] == pytest.approx([mines.mean()])
        assert (info["action_mask"] == np.ravel([~opened & ~flagged, ~opened])).all()
        assert over == (opened | mines).all()
        if over:
            break
    env.set_state(env.get_state())


@pytest.mark.parametrize(
    ("field", "change", "message"),
    [
        ("flagged", lambda rows: np.roll(rows + (np.arange(64) == 0), 3), "beyond the board"),
        ("flagged", lambda rows: rows + 16 * (np.arange(64) == 0), "beyond the board"),
        ("flagged", lambda rows: rows + 8 * (np.arange(64) == 0), "a mine or a flag"),
        ("mines", lambda rows: rows * (np.arange(64) == 0), "not its level's"),
        ("laid", lambda _: False, "not its level's"),
        ("open_count", lambda count: count + 1, "count of open cells"),
        ("exploded", lambda _: 4000, "without a mine"),
        ("exploded", lambda _: 0, "outcome"),
        ("outcome", lambda _: 1, "outcome"),
    ],
)
def test_impossible_states_are_refused(field, change, message):
    env = start(EXAMPLE, flags=True)
    env.step(3)
    states = env._engine.states
    states[field][0] = change(states[field][0])
    with pytest.raises(jb_env.FormatError, match=message):
        env.set_state(env.get_state())


def test_snapshots_fit_only_the_same_size_and_options():
    env = start(preset="beginner", mines=75, flags=True)
    env.step(81)
    env.step(1)
    for options, message in [
        ({"flags": True}, "each size"),
        ({"preset": "beginner"}, "flags=True"),
        ({"preset": "beginner", "flags": True, "first_click": "zero"}, "from 1 to 72"),
    ]:
        with pytest.raises(ValueError, match=message):
            start(**options).set_state(env.get_state())
