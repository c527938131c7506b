import json
import pickle

import pytest
from games.minesweeper.kit import EXAMPLE, cells, layouts, start, to_text
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_env import FormatError, LevelError
from jb_env.games.minesweeper import Level, load_level


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [EXAMPLE, "*...\r\n....\r\n...*\r\n", "*... \n....\t\n...*\n\n \n"]
)
def test_accepted_forms(tmp_path, text, encoding):
    (tmp_path / "board.txt").write_bytes(text.encode(encoding))
    level = load_level(tmp_path / "board.txt")
    assert level == Level(EXAMPLE)
    assert level.describe() == {"rows": 3, "columns": 4, "mines": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", ": the file is empty"),
        ("*..\n.x.", ", line 2, column 2: 'x' is not a cell"),
        (" *.\n...", ", line 1, column 1: ' ' is not a cell"),
        ("*..\n..", ", line 2, column 3: .* equally long"),
        ("*..\n....", ", line 2, column 4: .* equally long"),
        ("*.\n\n..", ", line 2, column 1: .* equally long"),
        ("*\n.", ", line 1: a board has 2 to 64 columns"),
        ("*" + "." * 64, ", line 1: a board has 2 to 64 columns, and this row has 65"),
        ("*.", ", line 1: a board has 2 to 64 rows"),
        ("*.\n" * 65, ", line 65: a board has 2 to 64 rows, and this one has 65"),
        ("..\n..", ": the board has no mine"),
        ("**\n**", ": the board has no safe cell"),
    ],
)
def test_errors_name_the_file_place_and_cause(tmp_path, text, message):
    (tmp_path / "board.txt").write_text(text)
    with pytest.raises(LevelError, match=r"board\.txt" + message):
        load_level(tmp_path / "board.txt")


@pytest.mark.parametrize(
    ("text", "expected"), [(EXAMPLE, True), ("*..x\n....", True), ("3 4\n10 20.5", False)]
)
def test_resembles(tmp_path, text, expected):
    (tmp_path / "board.txt").write_text(text)
    assert Level.resembles(tmp_path / "board.txt") == expected


@settings(max_examples=20, deadline=None, derandomize=True)
@given(layouts())
def test_a_layout_reaches_the_state_as_written(mines):
    assert (cells(start(to_text(mines)), "mines") == mines).all()


@settings(deadline=None, derandomize=True)
@given(st.text("*.\n\r \0x", max_size=12) | st.text())
def test_any_text_is_a_board_or_a_level_error(text):
    try:
        level = Level(text)
    except LevelError:
        return
    assert 0 < level.mines == text.count("*") < level.rows * level.columns


@pytest.mark.parametrize("text", [EXAMPLE, None])
def test_levels_survive_json_and_pickle(text):
    (level,) = start(text)._engine.game.levels
    assert Level.from_json(json.loads(json.dumps(level.to_json()))) == level
    assert pickle.loads(pickle.dumps(level)) == level


@pytest.mark.parametrize(
    "change", [{"rows": 65}, {"columns": True}, {"mines": 4}, {"mines": "1"}, {"rows": 10**5000}]
)
def test_a_damaged_random_level_is_refused(change):
    with pytest.raises((LevelError, FormatError)):
        Level.from_json({"rows": 2, "columns": 2, "mines": 1} | change)


def test_only_a_fixed_board_can_be_saved(tmp_path):
    Level(EXAMPLE).save(tmp_path / "board.txt")
    assert load_level(tmp_path / "board.txt") == Level(EXAMPLE)
    with pytest.raises(LevelError, match="no layout to save"):
        start()._engine.game.levels[0].save(tmp_path / "random.txt")
