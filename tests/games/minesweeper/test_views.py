import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, start

from jb_env.games.minesweeper.render.art import make_tiles
from jb_env.games.minesweeper.state import Tile

# The same but for what lies under closed cells, once cell 0 is open. Both have a mine on cell 4.
TWINS = ("..*.*\n....*", "....*\n..**.")


@pytest.mark.parametrize("obs_type", ["grid", "pixels"])
def test_mines_reach_no_observation_or_mask_and_frames_only_after_the_end(obs_type):
    envs = [start(text, flags=True, obs_type=obs_type, render_mode="rgb_array") for text in TWINS]
    for action in (0, 12, 4):  # an open, a flag that is right in one twin, and a mine
        first, second = (env.step(action) for env in envs)
        assert (first[0] == second[0]).all()
        assert (first[4]["action_mask"] == second[4]["action_mask"]).all()
        assert first[4]["action_mask"].any()
        assert (envs[0].render() == envs[1].render()).all() == (action != 4)


def test_text_shows_mines_the_one_hit_and_wrong_flags_after_a_loss():
    env = start("*...\n....\n*..*\n*...", flags=True, render_mode="ansi")
    for action in (3, 16, 16 + 9):
        env.step(action)
    assert env.render() == "mines 2  steps 3  playing\nF 1 . .\n# 2 1 1\n# F # #\n# # # #\n"
    env.step(11)
    assert env.render() == "mines 2  steps 4  you lost\nF 1 . .\n# 2 1 1\n* ! # X\n* # # #\n"


def test_a_win_shows_every_mine_flagged():
    env = start(EXAMPLE, render_mode="ansi")
    env.step(3)
    env.step(8)
    assert env.render() == "mines 0  steps 2  you won\nF 1 . .\n1 1 1 1\n. . 1 F\n"


@pytest.mark.parametrize("size", [(1, 1), (2, 4), (4, 4), (7, 7), (12, 12), (16, 30), (130, 130)])
def test_all_tiles_differ(size):
    tiles = make_tiles(*size)
    assert tiles.shape == (len({tile.tobytes() for tile in tiles}), *size) == (max(Tile) + 1, *size)


def test_one_pixel_tiles_differ_in_grey_too():
    tiles = make_tiles(1, 1)[: Tile.MINE].ravel().astype(int)
    greys = (77 * (tiles & 255) + 150 * (tiles >> 8 & 255) + 29 * (tiles >> 16 & 255)) >> 8
    assert np.diff(np.sort(greys)).min() >= 8


def test_each_cell_is_drawn_in_its_place():
    env = start(EXAMPLE, obs_type="pixels", screen_size=(48, 80))
    picture = env.step(3)[0]
    tiles = make_tiles(16, 20)[[[9, 1, 0, 0], [9, 1, 1, 1], [9, 9, 9, 9]]]
    expected = tiles.swapaxes(1, 2).reshape(48, 80, 1).view(np.uint8)[..., :3]
    assert (picture == expected).all()


@pytest.mark.parametrize("size", [(16, 16), (16, 700), (333, 17), (65, 127)])
@pytest.mark.parametrize("shape", [(2, 2), (2, 64), (64, 64)])
def test_any_board_fits_any_canvas(shape, size):
    env = start(rows=shape[0], columns=shape[1], mines=1, obs_type="pixels", screen_size=size)
    game, closed = env._engine.game, env.reset(seed=1)[0]
    corner = shape[0] * shape[1] - 1
    assert (env.step(corner)[0] != closed).any()
    frames = [np.full(size, garbage, np.uint32) for garbage in (0, 0x123456)]
    for frame in frames:
        game.annotate(frame, env.state, game.levels[0].packed[0])
    assert (frames[0] == frames[1]).all()
