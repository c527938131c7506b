import contextlib
import pickle

import pytest
from games.megamania.kit import ID, map_text, maps
from hypothesis import given, settings
from hypothesis import strategies as st
from kit import ROOT

import jb_env
from jb_env.games.megamania import Level, load_level

TEXT = "3\nB\n\nx   x\n\n  xx x\n"
ENEMIES = ((40, 100), (70, 100), (60, 200), (60, 200), (70, 200))


def load(tmp_path, data):
    path = tmp_path / "map_1.txt"
    path.write_bytes(data if isinstance(data, bytes) else data.encode())
    return load_level(path)


@pytest.mark.parametrize(
    "data",
    [
        TEXT,
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r\n", 3),
        TEXT.rstrip() + "\r\n",
        TEXT.rstrip(),
        TEXT.replace("\n", " \t\n") + "\n \n" * 9,
        "\n\n" + TEXT,
        TEXT.upper(),
        TEXT.lower(),
        TEXT.encode("utf-8-sig"),
        ("\ufeff" + TEXT).encode("utf-16-le"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        *(TEXT.replace("\n", separator, 1) for separator in (" ", "\t", ",", ", ", ".", "  ")),
    ],
)
def test_accepted_forms_give_one_map(tmp_path, data):
    level = load(tmp_path, data)
    assert (level.speed, level.mode, level.enemies) == (3, "B", ENEMIES)
    assert level == Level(TEXT)


def test_the_limits_themselves_are_allowed():
    level = Level("9 S" + "\n" * 6 + " " * 75 + "x" * 64)
    assert level.enemies == ((790, 300),) * 64
    assert level.describe() == {"speed": 9, "mode": "S", "enemies": 64}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", ": the file is empty"),
        (" \n\n", ": the file is empty"),
        *(
            (f"{speed}\nR\nx", ", line 1, column 1: the speed is")
            for speed in ("0", "10", "-1", "1.5", "1,5", "fast", "\u0663", "\0\0\0\0", "9" * 5000)
        ),
        ("R\nx", ", line 1, column 1: the speed is 'R'"),
        ("3B\nx", ", line 1, column 2: nothing separates"),
        ("3", ", line 2: the mode is missing"),
        ("3\n\nR\nx", ", line 2: the mode is missing"),
        ("3\n  x", ", line 2, column 3: unknown mode 'x'"),
        ("3 Q\nx", ", line 1, column 3: unknown mode 'Q'"),
        ("3\n\u017f\nx", ", line 2, column 1: unknown mode"),
        ("3\nRight\nx", ", line 2, column 2: 'ight' follows the mode"),
        ("3 R  x\nx", ", line 1, column 6: 'x' follows the mode"),
        ("3\nR\nx o", ", line 3, column 3: unknown character 'o'"),
        (b"3\nR\nx \xff", ", line 3, column 3: unknown character"),
        ("3\nR\n\nx\tx", ", line 4, column 2: a tab"),
        ("3\nR\nx" + " " * 76 + "x", ", line 3, column 78: this enemy is off the screen (x = 800)"),
        ("3\nR" + "\n" * 7 + " x", ", line 9, column 2: this enemy is too low (y = 350)"),
        ("3\nR\n\n", ", line 2: the map has no enemy"),
        ("3\nR\n" + "x" * 60 + "\nxxxxx", ", line 4, column 5: the map has more than 64"),
        ("3\nR\nx" + " " * 1_000_000, ": at 1,000,005 bytes it is above the limit"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_mistakes_name_the_file_the_place_and_the_cause(tmp_path, text, message):
    with pytest.raises(jb_env.LevelError) as caught:
        load(tmp_path, text)
    assert str(caught.value).startswith(f"{tmp_path / 'map_1.txt'}{message}")
    assert "\n" not in str(caught.value)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(maps)
def test_any_formation_reads_back(layout):
    enemies, speed, mode = layout
    level = Level(map_text(*layout))
    assert (level.speed, level.mode) == (speed, mode)
    assert list(level.enemies) == sorted(enemies, key=lambda place: place[::-1])
    assert pickle.loads(pickle.dumps(level)) == level


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, len(TEXT)), st.integers(0, 4), st.text(" \n\r\txR19.") | st.text())
def test_any_edit_gives_a_map_or_a_level_error(at, cut, inserted):
    with contextlib.suppress(jb_env.LevelError):
        level = Level(TEXT[:at] + inserted + TEXT[at + cut :])
        assert all(40 <= x < 800 and 50 <= y <= 300 for x, y in level.enemies)
        assert Level.from_json(level.to_json()) == level


@pytest.mark.parametrize(
    ("text", "resembles"),
    [(TEXT, True), ("0\nQ\n", True), ("3 B", True), ("fast\n x x", True),
     ("9000\n8000\n", False), ("read me", False), ("..*\n...", False)],
)  # fmt: skip
def test_a_map_is_recognised_despite_its_mistakes(tmp_path, text, resembles):
    (tmp_path / "a.txt").write_text(text)
    assert Level.resembles(tmp_path / "a.txt") is resembles


def test_a_folder_plays_in_numeric_order_and_reports_a_gap(tmp_path):
    for number, speed in ((1, 1), (2, 2), (10, 3)):
        Level(map_text([(40, 50)], speed)).save(tmp_path / f"map_{number}.txt")
    with pytest.warns(jb_env.LevelWarning, match="no file has the number 3"):
        env = jb_env.make(ID, level=tmp_path)
    assert [level.speed for level in env.unwrapped._engine.game.levels] == [1, 2, 3]


@pytest.mark.parametrize("header", ["B\n3", "b\n 3", "B 3", "B,3", "\nB3"])
def test_the_mode_may_come_before_the_speed(tmp_path, header):
    assert load(tmp_path, TEXT.replace("3\nB", header)) == Level(TEXT)
    assert Level.resembles(tmp_path / "map_1.txt")


def test_a_file_with_the_mode_first_loads():
    level = load_level(ROOT / "tests/fixtures/levels/mode_before_speed.txt")
    assert (level.speed, level.mode, level.enemies) == (3, "L", ((70, 50), (150, 50)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("L\n12\nx", "line 2, column 1: the speed is '12'"),
        ("L 3 x\nx", "line 1, column 5: 'x' follows the speed"),
    ],
)
def test_mistakes_after_a_leading_mode_keep_their_place(text, message):
    with pytest.raises(jb_env.LevelError, match=message):
        Level(text)
