import warnings

import pytest

import jb_env
from jb_env.core.view import view_of
from jb_env.gamekit.level_folder import level_files


@pytest.mark.parametrize(
    "order",
    [
        "map_1_v3 map_2_v1 map_3_v2",
        "map_1_3 map_2_1 map_3_2",
        "1_intro_v3 2_boss_v1",
        "world1-1 world1-2 world2-1 world2-10",
        "stage1_20240105 stage3_20231201",
        "easy1 boss2 end3",
        "v2_stage1 v1_stage2",
        "2024_intro_1 2023_boss_2",
        "2024_intro_4 2023_boss_7",
        "fase1(2) fase2(1) fase10",
        "map_v1 map_v2 map_v10",
    ],
)
def test_stages_play_in_the_order_that_their_author_meant(order, tmp_path):
    for name in order.split():
        (tmp_path / f"{name}.txt").touch()
    with warnings.catch_warnings(action="ignore"):
        assert [
            path.stem for path in level_files(tmp_path, (".txt",), is_run=True)
        ] == order.split()


def test_a_read_me_in_a_folder_of_boards_is_skipped(tmp_path):
    (tmp_path / "README.txt").write_text("My boards, the easy ones first.")
    for name in ("corner", "board2"):
        (tmp_path / f"{name}.txt").write_text("*..\n...\n")
    with pytest.warns(jb_env.LevelWarning, match="README.txt: left out"):
        env = jb_env.make("JB-Minesweeper-v0", level=tmp_path)
    assert [level.name for level in view_of(env).pool] == ["board2", "corner"]
