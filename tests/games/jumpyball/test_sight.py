"""What the agent may see: the options visible_every, landing_hint and camera."""

import numpy as np
import pytest
from kit import rollout

import jb_env
from jb_env.core.view import view_of
from jb_env.games.jumpyball import Level
from jb_env.games.jumpyball.rules import row_under
from jb_env.games.jumpyball.state import THEMES
from jb_env.testing import check_game

FORWARD = 3


def observations(steps=60, **options):
    env = jb_env.make("JB-Sky-v0", **options)
    return [env.reset(seed=0)[0], *(result[0] for result in rollout(env, steps))]


def floor(theme="ice", gap=None):
    tiles = np.ones((200, 16), int)
    if gap is not None:
        tiles[gap] = 0
    return Level(tiles, theme)


def test_the_grid_is_dark_but_for_every_nth_step():
    pairs = zip(*(observations(obs_type="grid_dict", visible_every=n) for n in (1, 4)), strict=True)
    for step, (lit, seldom) in enumerate(pairs):
        assert np.array_equal(seldom["ball"], lit["ball"])
        assert lit["tiles"].any()
        for part in ("tiles", "landing"):
            assert np.array_equal(seldom[part], lit[part] * (step % 4 == 0))


@pytest.mark.parametrize("camera", ["behind", "above"])
def test_dark_pixels_say_nothing_of_the_track_but_people_see_it(camera):
    options = {
        "obs_type": "pixels",
        "camera": camera,
        "visible_every": 3,
        "render_mode": "rgb_array",
    }
    envs = [
        jb_env.make("JB-Ice-v0", level=floor(gap=gap), **options) for gap in (None, slice(3, 9))
    ]
    seen = [[env.reset(seed=0)[0], *(env.step(0)[0] for _ in range(8))] for env in envs]
    assert [np.array_equal(*pair) for pair in zip(*seen, strict=True)] == [False, True, True] * 3
    assert not np.array_equal(seen[0][7], seen[0][8])  # The ball is still shown as it drops.
    assert not np.array_equal(*(env.render() for env in envs))


def test_without_the_hint_only_the_predicted_landing_is_gone():
    pairs = zip(
        *(observations(obs_type="grid_dict", landing_hint=on) for on in (True, False)), strict=True
    )
    for hinted, plain in pairs:
        assert hinted["ball"][2:5].any()
        hinted["landing"][:] = hinted["ball"][2:5] = 0
        assert all(np.array_equal(hinted[part], plain[part]) for part in hinted)


@pytest.mark.parametrize("theme", THEMES)
def test_from_above_a_gap_shows_in_each_of_the_18_rows_and_no_further(theme):
    options = {"obs_type": "pixels", "camera": "above", "grayscale": True}
    env = jb_env.make("JB-Ice-v0", level=floor(theme), **options).unwrapped
    env.reset(seed=0)
    for _ in range(20):
        env.step(FORWARD)
    for _ in range(6):  # at several places within a row
        whole, snapshot = env.step(0)[0].astype(int), env.get_state()
        first, changes = row_under(env.state["row"]), []
        for ahead in range(20):
            stored = snapshot.to_json() | {"levels": [floor(theme, first + ahead).to_json()]}
            changes.append((abs(env.set_state(snapshot.from_json(stored)) - whole) > 15).sum())
        env.set_state(snapshot)
        assert min(changes[:18]) >= 100
        assert changes[18:] == [0, 0]


def test_from_above_the_balls_height_shows():
    env = jb_env.make("JB-Ice-v0", level=floor(), obs_type="pixels", camera="above", frame_skip=2)
    frames, heights = [env.reset(seed=0)[0]], [5]
    while heights[-1] > 0:
        frames.append(env.step(0)[0])
        heights.append(view_of(env).state()["y"])
    gauge = [(frame[:, 0, 0] == 255).mean() * 5 for frame in frames]
    assert gauge == pytest.approx(heights, abs=5 / 64)
    assert len({frame[:, 8:].tobytes() for frame in frames}) > 10


@pytest.mark.parametrize("size", [16, (17, 300), 129])
def test_the_picture_from_above_stays_within_its_arrays(size):
    check_game("JB-Random-v0", 5, obs_type="pixels", camera="above", screen_size=size, rows=80)
