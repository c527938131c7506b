import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, start

from jb_env.gamekit.tools.hand_play import Controls
from jb_env.games.minesweeper.game import Minesweeper
from jb_env.games.minesweeper.render.frame import frame_for

Play = Minesweeper.hand_play()


@pytest.fixture
def env():
    return start(EXAMPLE, **Play.options)


@pytest.fixture
def play(env):
    return Play(env._engine.level(0))


def tap(*controls):
    return Controls(frozenset(controls), controls)


def test_the_courses_are_the_presets():
    sizes = [start(**course.options).action_space.n for course in Play.courses]
    assert sizes == [208, 81, 256, 480]


def test_arrows_move_the_cursor_a_cell_at_a_time_and_stop_at_the_edge(env, play):
    path = []
    for control in ("up", "up", "right", "right", "down", "left"):
        assert play.action(tap(control), env.state) is None
        path.append(play.cursor)
    assert path == [(0, 2), (0, 2), (0, 3), (0, 3), (1, 3), (1, 2)]


def test_a_held_arrow_repeats_after_a_while(env, play):
    play.action(tap("left"), env.state)
    path = []
    for _ in range(30):
        play.action(Controls({"left"}), env.state)
        path.append(play.cursor)
    assert (path[10], path[-1]) == ((1, 1), (1, 0))


def test_keys_act_once_per_press_and_never_on_a_masked_cell(env, play):
    assert play.action(tap("open"), env.state) == 6
    assert play.action(tap("flag"), env.state) == 18
    assert play.action(Controls({"flag", "open"}), env.state) is None
    env.step(18)
    assert play.action(tap("open"), env.state) is None
    env.step(3)
    assert play.action(tap("flag"), env.state) is None


@pytest.mark.parametrize("size", [(160, 312), (401, 777)])
def test_the_mouse_hits_the_cell_that_is_drawn_under_it(env, play, size):
    play.decorate(np.zeros(size, np.uint32), env.state, 0)
    _, tops, lefts = frame_for(3, 4, *size).art
    for y, x in [(tops[2], lefts[1]), (tops[3] - 1, lefts[2] - 1)]:
        pointer = (x + 0.5) / size[1], (y + 0.5) / size[0]
        assert play.action(Controls(pointer=pointer), env.state) is None
        assert play.cursor == (2, 1)
        assert play.action(Controls(pointer=pointer, click="left"), env.state) == 9
        assert play.action(Controls(pointer=pointer, click="right"), env.state) == 21
    assert play.action(Controls(pointer=(0.5, 0.01), click="left"), env.state) is None


def test_the_clock_runs_from_the_first_open_and_only_a_win_is_ranked(env, play):
    canvases = np.zeros((3, *env._engine.game.frame_size), np.uint32)
    env.step(12)
    assert not play.clock_runs(env.state)
    env.step(3)
    assert play.clock_runs(env.state)
    for canvas, seconds in zip(canvases, (5, 5.9, 6.1), strict=True):
        play.decorate(canvas, env.state, seconds)
    assert (canvases[0] == canvases[1]).all()
    assert (canvases[1] != canvases[2]).any()
    assert play.result(env.state, 7) is None
    env.step(8)
    assert play.result(env.state, 12.5) == 12.5
