import json
import pickle

import numpy as np
import pytest
from games.minesweeper.kit import EXAMPLE, cells, layouts, start, to_text
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import ROOT

from jb_env import FormatError, LevelError
from jb_env.cli import main
from jb_env.gamekit.registry import entry_for_level
from jb_env.games.minesweeper import Level, load_level
from jb_env.games.minesweeper.level import board_text

LEVELS = ROOT / "tests/fixtures/levels"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", [EXAMPLE, "*...\r\n....\r\n...*\r\n", "*... \n....\t\n...*\n\n \n"]
)
def test_accepted_forms(tmp_path, text, encoding):
    (tmp_path / "board.txt").write_bytes(text.encode(encoding))
    level = load_level(tmp_path / "board.txt")
    assert level == Level(EXAMPLE)
    assert level.describe() == {"rows": 3, "columns": 4, "mines": 2, "3bv": 2, "openings": 2}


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


@pytest.mark.parametrize("name", ["board_with_size_line.txt", "small.mbf"])
def test_the_formats_of_other_programs_load(name):
    level = load_level(LEVELS / name)
    assert level == Level("..*.\n....\n*...")
    assert level.name == name[:-4]
    assert entry_for_level(LEVELS / name).env_id == "JB-Minesweeper-v0"


@pytest.mark.parametrize("size", ["3 4", "4 3", "3x4", "3 x 4", "3,4", " 4 3 2", "4x3/2"])
def test_a_size_line_may_open_a_board(tmp_path, size):
    (tmp_path / "a.txt").write_text(f"{size}\n{EXAMPLE}")
    assert load_level(tmp_path / "a.txt") == Level(EXAMPLE)
    assert entry_for_level(tmp_path / "a.txt").env_id == "JB-Minesweeper-v0"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"3 5\n{EXAMPLE}", "line 1: the size is '3 5', but the board has 3 rows, 4 columns"),
        (f"3 4 9\n{EXAMPLE}", "line 1: .* and 2 mines"),
        ("2 2\n*.\n.x", "line 3, column 2: 'x' is not a cell"),
    ],
)
def test_mistakes_under_a_size_line_keep_their_place(text, message):
    with pytest.raises(LevelError, match=message):
        Level(text)


@given(layouts())
def test_any_board_survives_an_mbf_file(tmp_path, mines):
    Level(to_text(mines)).save(tmp_path / "a.MBF")
    assert (load_level(tmp_path / "a.MBF").mined == mines).all()


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\4\3", "ends before"),
        (b"\4\3\0\2\0\0", "2 mines take 8 bytes, and the file has 6"),
        (b"\x41\3\0\1\0\0", "not 3 and 65"),
        (b"\4\3\0\1\0\3", "row 3, column 0 is off the board"),
        (b"\4\3\0\2\1\1\1\1", "has two mines"),
        (b"\4\3\0\0", "at least one mine"),
    ],
)
def test_a_damaged_mbf_file_is_refused(tmp_path, data, message):
    (tmp_path / "a.mbf").write_bytes(data)
    with pytest.raises(LevelError, match=rf"a\.mbf: .*{message}"):
        load_level(tmp_path / "a.mbf")


@pytest.mark.parametrize("suffix", [".avf", ".mvf", ".rawvf", ".AVF"])
@pytest.mark.parametrize("data", [b"3\nB\n\0x", b"RawVF_Version: Rev5", b"1" * 2_000_000], ids=len)
def test_a_players_replay_is_named_as_unsupported(tmp_path, capsys, suffix, data):
    (tmp_path / f"game{suffix}").write_bytes(data)
    assert main(["check", str(tmp_path / f"game{suffix}")]) == 2
    assert f"a {suffix.lower()} file is a player's replay" in capsys.readouterr().err


def test_3bv_and_openings_equal_ms_toollibs():
    toollib, rng = pytest.importorskip("ms_toollib"), np.random.default_rng(0)
    for _ in range(1000):
        mined = rng.random(rng.integers(2, 31, 2)) < rng.uniform(0.02, 0.35)
        mined[0, 0], mined[-1, -1] = True, False
        board = toollib.cal_board_numbers(np.where(mined, -1, 0).tolist())
        facts = Level(board_text(mined)).describe()
        assert (facts["3bv"], facts["openings"]) == (toollib.cal_bbbv(board), toollib.cal_op(board))
