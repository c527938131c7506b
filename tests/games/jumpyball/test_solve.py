import numpy as np
import pytest
from other_generator import other_level

import jb_env
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level, solve
from jb_env.games.jumpyball.simulate import trace
from jb_env.games.jumpyball.state import THEMES


def floor(rows, gap=slice(0)):
    tiles = np.ones((rows, 16))
    tiles[gap] = 0
    return Level(tiles)


def replay(level, actions):
    env = jb_env.make("JB-Ice-v0", level=level, sticky_actions=0)
    env.reset(seed=0)
    steps = [env.step(action) for action in actions]
    assert not any(terminated for _, _, terminated, _, _ in steps[:-1])
    return steps[-1][-1]


def assert_solved(level):
    solution = solve(level)
    info = replay(level, solution.actions)
    assert solution.found
    assert (info["is_success"], info["falls"]) == (True, 0)
    assert info["time"] == pytest.approx(solution.seconds)
    assert solution.furthest_row == len(level.tiles) + 3


@pytest.mark.parametrize("theme", THEMES)
def test_a_shipped_level_has_a_route(theme):
    assert_solved(load_level(shipped(f"jumpyball/{theme}.bmp")))


@pytest.mark.parametrize("seed", range(11))
def test_generated_levels_of_both_styles_have_a_route(seed):
    assert_solved(generate_level(seed, seed / 10))
    assert_solved(other_level(seed))


def test_the_shortest_level_has_a_route():
    assert_solved(floor(16))


def test_a_gap_longer_than_the_sight_is_crossed_with_a_run_up():
    assert_solved(floor(700, gap=slice(500, 570)))


def test_without_a_route_it_says_how_far_it_got():
    level = floor(300, gap=slice(60, 280))
    solution = solve(level)
    assert not solution.found
    assert str(solution) == "no route found; the search got as far as row 59"
    info = replay(level, solution.actions)
    assert (int(info["progress"] * 303), info["falls"]) == (59, 0)


def test_the_route_is_the_same_every_time():
    level = generate_level(1)
    assert np.array_equal(solve(level).actions, solve(level).actions)


def test_a_traced_route_touches_down_on_track_and_ends_at_the_finish():
    level = generate_level(2, 1)
    rows, columns, heights = trace(level.packed[0], solve(level).actions).T
    landings = np.flatnonzero((heights[1:] == 0) & (heights[:-1] > 0)) + 1
    assert len(landings) > 5
    assert level.tiles[rows[landings].astype(int), columns[landings - 1].astype(int)].all()
    assert rows[-1] >= 1023


def test_a_path_is_not_a_level():
    with pytest.raises(jb_env.LevelError, match="load_level"):
        solve("mine.bmp")
