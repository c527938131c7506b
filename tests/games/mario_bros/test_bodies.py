"""Turtles, crabs and coins, and what holds on any stage."""

import numpy as np
import pytest
from games.mario_bros.kit import FLOOR, Sitting, stage, stages
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_env.games.mario_bros.physics import overlap
from jb_env.games.mario_bros.state import FIRST_COIN, LAYOUT, PX, Status

PERCH = ((1, 57, "pppppp"),)  # keeps Mario out of the way
COIN, OTHER_COIN = FIRST_COIN, FIRST_COIN + 1


def world(*marks, **rest):
    return Sitting(stage(*PERCH, *marks, **rest))


@pytest.mark.parametrize(("delay", "ticks"), [(2, [240, 360, 480]), (0, [240, 241, 242])])
def test_release_times(delay, ticks):
    game, seen = world(counts=f"2 1 {delay}"), []
    for tick in range(1, 650):
        game.run()
        seen += [tick] * (game.s["released"] - len(seen))
    assert seen == ticks


def test_each_kind_alternates_from_the_second_pipe():
    game = world(counts="3 2 1")
    game.run(180)
    firsts = []
    for slot in range(5):
        game.run(60)
        firsts.append(game.body(slot))
    right, left = (1000 - 52 - 1.96, -1.96), (200 + 1.96, 1.96)
    assert np.allclose(np.array(firsts)[:, ::2], [right, left, right, right, left])
    assert [y for _, y, _ in firsts] == [76, 76, 76, 78.5, 78.5]


def test_a_single_pipe_releases_everything_the_way_it_faces():
    game = world(counts="2 0 1", pipes=[(4, 99, "s")])
    game.run(300)
    assert game.body(0)[2] == game.body(1)[2] == -1.96


def test_a_coin_comes_every_801_ticks_ten_times():
    game = world()
    game.run(800)
    assert game.s["coins_released"] == 0
    game.run()
    assert game.body(COIN) == (978, 80, -2)
    game.run(801)
    assert game.body(OTHER_COIN) == (202, 80, 2)
    game.s["ticks"] = 15_000
    game.run(20)
    assert game.s["coins_released"] == 10


@pytest.mark.parametrize(("slot", "height"), [(0, 48), (2, 43), (COIN, 40)])
def test_walkers_fall_off_ledges_and_wrap(slot, height):
    game = world((20, 90, "p" * 10)).put(slot, 990, 500)
    game.run(120)
    x, y, vx = game.body(slot)
    assert (y, vx > 0) == (FLOOR - height, True)
    assert 0 < x < 40


def test_a_walker_falls_with_its_own_gravity():
    game = world().put(0, 100, 148)
    game.run(11)
    assert game.body(0)[1] == pytest.approx(100 + 0.22 * 55)


@pytest.mark.parametrize("slot", [0, COIN])
def test_a_wall_turns_a_walker_round_but_the_pow_block_does_not(slot):
    game = world((26, 30, "b"), (24, 50, "p")).put(slot, 200, FLOOR)
    game.run(150)
    x, _, vx = game.body(slot)
    assert x > 330
    assert vx < 0


@pytest.mark.parametrize(("slot", "status"), [(2, Status.ANGRY), (COIN, Status.WALKING)])
def test_a_return_leads_to_its_pipe_in_the_same_state(slot, status):
    game = world((23, 105, "1")).put(slot, 1045, FLOOR, status=status)
    game.s["body_vx"][slot] = -350
    game.run()
    assert (*game.body(slot)[::2], game.status(slot)) == (200, 3.5, status)


def test_mario_and_flipped_enemies_ignore_returns():
    game = world((23, 105, "1")).stand(1130).put(0, 1060, 580, heading=0, status=Status.FLIPPED)
    game.run(30)
    assert (game.place[0], game.body(0)[0]) == (1130, 1060)


def flip(game):
    game.put(0, 100, FLOOR, status=Status.FLIPPED).s["body_vy"][0] = -12 * PX
    path = []
    for _ in range(230):
        game.run()
        path.append(game.body(0))
    return np.array(path)


def test_a_flipped_enemy_rises_126_keeps_its_speed_until_it_lands_and_never_recovers():
    game = world()
    path = flip(game)
    assert path[:, 1].min() == 576 - 126
    assert tuple(path[-1]) == pytest.approx((100 + 41 * 1.96, 576, 0))
    assert game.status(0) == Status.LANDED


def test_a_ceiling_or_a_wall_stops_a_flipped_enemy():
    assert flip(world((20, 0, "p" * 40)))[:, 1].min() == 525
    assert flip(world(*[(row, 16, "p") for row in range(16, 21)]))[-1, 0] < 100 + 41 * 1.96


@pytest.mark.parametrize("other", [1, COIN])
def test_bodies_that_meet_head_away_from_each_other(other):
    game = world().put(0, 100, FLOOR).put(other, 170, FLOOR, heading=-1)
    game.run(10)
    assert game.body(0)[2] < 0 < game.body(other)[2]


def test_on_a_tie_the_first_goes_left():
    game = world().put(0, 100, FLOOR).put(1, 100, FLOOR)
    game.run()
    assert (game.body(0)[2], game.body(1)[2]) == (-1.96, 1.96)


def test_a_flipped_enemy_turns_walkers_and_a_dead_one_does_not():
    for status, vx in ((Status.LANDED, -1.96), (Status.DEAD, 1.96)):
        game = world().put(0, 100, FLOOR).put(1, 150, FLOOR, heading=0, status=status)
        game.run(3)
        assert (game.body(0)[2], game.body(1)[0]) == (vx, 150)


def test_coins_pass_through_coins():
    game = world().put(COIN, 100, FLOOR).put(OTHER_COIN, 130, FLOOR, heading=-1)
    game.run(30)
    assert (game.body(COIN)[0], game.body(OTHER_COIN)[0]) == (160, 70)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(stages(), st.integers(0, 2**32))
def test_play_on_any_stage_stays_lawful(level, seed):
    game = Sitting(level, frame_skip=8, coin_reward=1, clear_reward=0)
    batch, solids = game.env._engine, [*level.platforms, *filter(None, [level.pow])]
    total = 0
    for action in np.random.default_rng(seed).integers(6, size=40).repeat(4):
        total += game.run(1, action)
        s = game.s
        for field in LAYOUT.fields:
            assert np.all((field.low <= s[field.name]) & (s[field.name] <= field.high)), field.name
        batch.game.check_state(s, batch.level(0))
        assert game.obs in game.env.observation_space
        if s["entry"] == 0:
            assert not any(overlap((*game.place, 66, 84), solid) for solid in solids)
            assert game.place[1] + 84 <= level.floor_y
    assert total == pytest.approx(game.s["score"] / 800 - (3 - game.s["lives"]))
