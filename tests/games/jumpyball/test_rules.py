"""JumpyBall's rules, one by one."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jb_env
from jb_env.games.jumpyball import Level

NOTHING, LEFT, RIGHT, FORWARD, BRAKE, JUMP = 0, 1, 2, 3, 6, 9
A = np.float32(7) * np.float32(0.016)


class Ball:
    """An env that steps a tick at a time, with the ball at rest wherever it is put."""

    def __init__(self, tiles=None, at=(), **options):
        tiles = np.ones((1020, 16), np.uint8) if tiles is None else tiles
        options |= {"level": Level(tiles), "frame_skip": 1, "sticky_actions": 0}
        self.env = jb_env.make("JB-Ice-v0", **options).unwrapped
        self.env.reset(seed=0)
        self.live = self.env._engine.states[0]
        for name, value in {"y": 0, "vy": 0, **dict(at)}.items():
            self.live[name] = value
        self.live["last_x"] = dict(at).get("last_x", self.live["x"])

    def __getitem__(self, name):
        return self.live[name]

    def tick(self, action=NOTHING, times=1):
        return [self.env.step(action) for _ in range(times)][-1]

    def ticks_until(self, done, action=NOTHING):
        return next(n for n in range(1, 5000) if self.tick(action) and done(self))


def track(rows=200, holes=(), checkpoints=()):
    tiles = np.ones((rows, 16), np.uint8)
    for place in holes:
        tiles[place] = 0
    for place in checkpoints:
        tiles[place] = 2
    return tiles


def test_a_level_starts_as_a_respawn_at_row_0():
    env = jb_env.make("JB-Ice-v0")
    env.reset(seed=0)
    state = env.unwrapped.state
    assert [state[name] for name in ("row", "x", "y", "vx", "vy", "vz")] == [0, 0, 5, 0, -1, 0]


@pytest.mark.parametrize(
    ("key", "flag", "sign"), [(LEFT, "coast_left", 1), (RIGHT, "coast_right", -1)]
)
def test_steering_pushes_twice_as_hard_as_coasting_slows(key, flag, sign):
    ball = Ball()
    ball.tick(key)
    assert ball["vx"] == sign * 2 * A
    ball.tick()
    assert (ball["vx"], ball[flag]) == (sign * A, True)
    ball.tick()
    assert (ball["vx"], ball[flag]) == (0, False)


def test_pressing_a_key_again_ends_its_coasting():
    ball = Ball()
    ball.tick(LEFT, 5), ball.tick(), ball.tick(LEFT)
    assert not ball["coast_left"]


def test_there_is_no_friction_and_braking_is_weaker_in_reverse():
    ball = Ball(at={"row": 50})
    ball.tick(FORWARD), ball.tick(times=10)
    assert ball["vz"] == A
    ball.tick(BRAKE)
    assert ball["vz"] == -A
    ball.tick(BRAKE)
    assert ball["vz"] == -2 * A


def test_the_ball_cannot_roll_back_past_the_start():
    ball = Ball()
    ball.tick(BRAKE, 3)
    assert (ball["row"], ball["vz"]) == (0, 0)


def test_x_is_clamped_and_its_speed_left_alone():
    ball = Ball(at={"x": 15.99, "vx": 9, "y": 4, "vy": -1})
    ball.tick()
    assert (ball["x"], ball["vx"]) == (16, 9)


def flight(ball, first_action):
    heights = [ball.tick(first_action) and ball["y"]]
    while ball["y"] > 0:
        heights.append(ball.tick() and ball["y"])
    return len(heights), round(float(max(heights)), 2)


def test_a_pressed_jump_is_higher_than_a_queued_one():
    assert flight(Ball(), JUMP) == (64, 2.58)
    ball = Ball()
    ball.tick(JUMP, 2)
    assert ball["jump_queued"]
    ball.ticks_until(lambda ball: ball["y"] == 0)
    assert not ball["jump_queued"]
    assert flight(ball, NOTHING) == (62, 2.42)


def test_rolling_off_an_edge_jumps_and_only_a_landing_falls():
    ball = Ball(track(holes=[slice(10, 40)]), {"row": 9.4, "vz": 5})
    ball.tick()
    assert (ball["vy"] > 9, ball["falling"]) == (True, False)
    assert ball.ticks_until(lambda ball: ball["falling"]) == 62


def test_without_auto_jump_rolling_off_an_edge_falls_for_114_ticks():
    ball = Ball(
        track(holes=[slice(10, 40)]), {"row": 9.4, "vz": 5}, auto_jump=False, fall_penalty=2
    )
    _, reward, terminated, _, info = ball.tick()
    assert (reward, terminated, info["falls"]) == (pytest.approx(-2.0016), False, 1)
    assert ball.ticks_until(lambda ball: not ball["falling"]) == 114


@pytest.mark.parametrize(
    ("x", "column"),
    [(0, 8), (0.01, 7), (0.99, 7), (1, 6), (-0.99, 8), (-1, 9), (7.5, 0), (-7.5, 15)],
)
def test_the_column_under_the_ball_comes_from_last_x(x, column):
    for hole in range(16):
        ball = Ball(track(holes=[(5, hole)]), {"row": 5, "x": 3, "last_x": x}, auto_jump=False)
        ball.tick()
        assert ball["falling"] == (hole == column)


@pytest.mark.parametrize("at", [{"x": 8}, {"x": -8}, {"row": 199.5}])
def test_everything_outside_the_picture_is_a_hole(at):
    ball = Ball(track(), at, auto_jump=False)
    assert ball.tick()[4]["falls"] == 1


@pytest.mark.parametrize(("row", "falls"), [(4.4199996, False), (4.42, True)])
def test_the_ball_touches_the_track_a_little_ahead(row, falls):
    ball = Ball(track(holes=[5]), {"row": row}, auto_jump=False)
    ball.tick()
    assert ball["falling"] == falls


@pytest.mark.parametrize(
    ("fell_at", "row", "x"),
    [(70.9, 0, 0), (71, 29.8, 4.5), (120.9, 29.8, 4.5), (121, 99.8, -4.5)],
)
def test_a_respawn_takes_the_last_checkpoint_more_than_20_rows_back(fell_at, row, x):
    tiles = track(checkpoints=[(30, 3), (100, 2), (100, 12)])
    at = {"row": fell_at, "y": -19.9, "falling": True, "vx": 3, "vz": 9, "jump_queued": True}
    ball = Ball(tiles, at | {"left": True, "forward": True})
    ball.tick(LEFT + FORWARD)
    assert (ball["row"], ball["x"], ball["y"]) == pytest.approx((row, x, 4.984))
    assert (ball["vx"], ball["vz"]) == (0, 0)
    assert [ball[flag] for flag in ("left", "forward", "coast_left", "jump_queued")] == [0, 0, 0, 1]


def test_full_throttle_finishes_in_1069_ticks_with_the_best_return():
    ball, total = Ball(at={"y": 5, "vy": -1}), 0
    for ticks in itertools.count(1):  # noqa: B007
        _, reward, terminated, _, info = ball.tick(FORWARD)
        total += reward
        if terminated:
            break
    assert (ticks, info["is_success"], info["progress"]) == (1069, True, 1)
    assert (round(total, 1), round(info["time"], 1)) == (98.3, 17.1)


def test_the_last_life_ends_the_episode_unless_that_tick_finishes():
    landing = {"y": 0.01, "vy": -5, "vz": 10}
    _, _, terminated, _, info = Ball(track(), landing | {"row": 201}, lives=1).tick()
    assert (terminated, info["is_success"], info["falls"]) == (True, False, 1)
    _, _, terminated, _, info = Ball(track(), landing | {"row": 202.9}, lives=1).tick()
    assert (terminated, info["is_success"], info["falls"]) == (True, True, 1)
    assert not Ball(track(), landing | {"row": 201}, lives=2).tick()[2]


def test_a_leap_pays_on_landing_and_no_ground_pays_twice():
    ball = Ball(track(97), {"vz": 10}, time_penalty=0)
    rewards = [ball.tick(JUMP)[1], *(ball.tick()[1] for _ in range(63))]
    assert rewards[:-1] == [0] * 63
    assert rewards[-1] == pytest.approx(ball["row"])
    ball.live["row"] = 2
    assert ball.tick()[1] == 0


@given(
    st.integers(0, 2**32), st.floats(0.2, 1), st.lists(st.integers(0, 17), min_size=1, max_size=60)
)
def test_the_return_is_progress_less_penalties_and_the_grid_shows_the_tiles(seed, density, actions):
    tiles = (np.random.default_rng(seed).random((60, 16)) < density).astype(np.uint8)
    tiles[0, 8] = 1
    env = jb_env.make("JB-Ice-v0", level=Level(tiles), obs_type="grid_dict", frame_skip=16)
    env.reset(seed=seed)
    total, padded = 0, np.pad(tiles, ((0, 40), (20, 20)))
    for action in actions:
        obs, reward, terminated, _, info = env.step(action)
        total, state = total + reward, env.unwrapped.state
        assert obs in env.observation_space
        row, x = int(float(state["row"]) + 0.58), state["x"]
        column = 20 + 8 - int(x + 1 if x > 0 else x)
        assert np.array_equal(obs["tiles"], padded[row : row + 18, column - 7 : column + 8])
        if terminated:
            break
    assert total == pytest.approx(100 * info["progress"] - info["falls"] - 0.1 * info["time"])


@pytest.mark.parametrize(("vz", "vx"), [(8, 0), (12.3, -3.4), (6.1, 2.3)])
def test_the_landing_part_is_centred_where_a_jump_comes_down(vz, vx):
    at = {"row": 20.1, "x": 0.4, "vz": vz, "vx": vx}
    jumper = Ball(track(), at)
    flight(jumper, JUMP)
    hole = int(jumper["row"] + 0.58), 7 - int(np.floor(jumper["x"]))
    env = Ball(track(holes=[hole]), at, obs_type="grid_dict").env
    expected = np.ones((7, 5))
    expected[3, 2] = -1
    assert np.array_equal(env.set_state(env.get_state())["landing"], expected)


def test_the_landing_part_is_blank_out_of_sight_and_a_fall_has_no_landing():
    obs = Ball(at={"row": 20, "vz": 17}, obs_type="grid_dict").tick()[0]
    assert obs["landing"][:, 0].tolist() == [1, 1, 1, 0, 0, 0, 0]
    ball = Ball(at={"row": 20, "falling": True, "y": -9}, obs_type="grid_dict").tick()[0]["ball"]
    assert (ball[4], ball[10], ball[11]) == (0, 0, 1)
