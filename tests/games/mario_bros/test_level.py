"""The stage reader."""

import contextlib

import pytest
from games.mario_bros.kit import stage, stage_text, stages
from hypothesis import given, settings
from hypothesis import strategies as st

from jb_env import LevelError
from jb_env.gamekit.level import gather, shipped
from jb_env.games.mario_bros import Level, load_level

MARKS = ((9, 3, "ppp"), (9, 7, "p"), (23, 14, "1"), (23, 105, "2"), (12, 60, "m"), (20, 60, "b"))
TEXT = stage_text(*MARKS, counts="2 1 5")
LINES = TEXT.split("\n")


def test_geometry():
    level = Level(TEXT)
    assert level.platforms == ((30, 225, 30, 25), (70, 225, 10, 25))
    assert level.pipes == ((200, 100, 1), (1000, 100, -1))
    assert level.returns == (((-10, 532, 150, 86), 1), ((1060, 532, 150, 86), 2))
    assert (level.start, level.pow, level.floor_y) == ((567, 258), (570, 425, 60, 60), 624)
    assert (level.turtles, level.crabs, level.delay) == (2, 1, 5)


def test_the_left_half_ends_with_column_59():
    assert stage(pipes=[(4, 59, "cc")]).pipes == ((590, 100, 1), (610, 100, -1))


def test_what_may_be_left_out():
    level = stage()
    assert (level.start, level.pow, level.returns, level.platforms) == ((567, 40), None, (), ())


def test_digits_may_repeat_and_count_round_the_pipes():
    assert [each.pipe for each in stage((23, 5, "22349")).returns] == [2, 2, 1, 2, 1]


def test_a_platform_in_row_21_lowers_the_floor():
    assert [stage((row, 0, "p")).floor_y for row in (20, 21, 22)] == [624, 649, 624]


@pytest.mark.parametrize(
    ("marks", "y"),
    [
        ([(8, 30, "m"), (9, 30, "p")], 141),
        ([(8, 30, "m"), (9, 30, "p"), (5, 30, "p")], 41),
        ([(8, 30, "m"), (10, 30, "b")], 91),
        ([(27, 30, "m")], 540),
        ([(4, 60, "p")], 16),
    ],
)
def test_a_start_inside_a_solid_is_lifted(marks, y):
    assert stage(*marks).start[1] == y


@pytest.mark.parametrize(
    "data",
    [
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.upper().encode(),
        TEXT.replace("c", "s").encode(),
        TEXT.replace("-", " ").encode(),
        "\n".join(line.rstrip("-") for line in LINES).encode(),
        (TEXT.replace("\n", "-- -\t \n") + " \n\n \n").encode(),
        TEXT.replace("2 1 5", " 02\t1   5").encode(),
    ],
    ids=range(11),
)
def test_accepted_forms(tmp_path, data):
    (tmp_path / "a.txt").write_bytes(data)
    assert load_level(tmp_path / "a.txt") == Level(TEXT)
    assert Level.resembles(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n".join(LINES[1:]), "line 28: the file ends here"),
        (stage_text((2, 6, "0")), "line 3, column 7: '0' is not a map character"),
        (stage_text((2, 6, "\t")), "line 3, column 7: .* is not a map character"),
        (stage_text((2, 6, "\u0663")), "line 3, column 7: .* is not a map character"),
        ("\n".join([LINES[0] + "- p", *LINES[1:]]), "line 1, column 123: 'p' lies beyond"),
        (stage_text((2, 6, "m"), (3, 0, "M")), "line 4, column 1: more than 1 start"),
        (stage_text((2, 6, "bb")), "line 3, column 8: more than 1 POW"),
        *(
            (stage_text(counts=counts), "line 29: .* three integers")
            for counts in (
                "1 1",
                "1 1 1 1",
                "1 -1 1",
                "1 1 0.5",
                "1 \u0663 1",
                "-" * 120 + "\n1 1 1",
            )
        ),
        (TEXT + "\n\nthe end", "line 31: a stage ends with line 29"),
        (stage_text(pipes=()), "no exit pipe"),
        (stage_text(counts="0 0 5"), "line 29: there is no enemy"),
        (stage_text(counts="16 17 5"), "line 29: more than 32 enemies"),
        (stage_text(counts="9" * 5000 + " 0 5"), "line 29: more than 32 enemies"),
        (stage_text(counts="1 0 601"), "line 29, column 5: the delay is above 600"),
        (stage_text((8, 0, "p-" * 60), (9, 0, "p-" * 5)), "line 10, column 9: more than 64 plat"),
        (stage_text((8, 0, "c" * 8)), "line 9, column 8: more than 9 exit pipes"),
        (stage_text((8, 0, "1" * 10)), "line 9, column 10: more than 9 return pipes"),
    ],
    ids=lambda value: value[:40],
)
def test_errors_name_the_file_the_place_and_the_cause(tmp_path, text, message):
    (tmp_path / "bad.txt").write_text(text, encoding="utf-8")
    with pytest.raises(LevelError, match=f"bad.txt.*{message}"):
        load_level(tmp_path / "bad.txt")


def test_every_limit_can_be_reached():
    marks = (8, 0, "p-" * 60), (9, 0, "p-" * 4), (10, 0, "c" * 7 + "1" * 9)
    level = stage(*marks, counts="16 16 600")
    assert (len(level.platforms), len(level.pipes), len(level.returns)) == (64, 9, 9)
    assert level.packed["enemies"] == 32


@settings(max_examples=40, deadline=None, derandomize=True)
@given(stages())
def test_a_stage_survives_json(level):
    assert Level.from_json(level.to_json()) == level


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, len(TEXT)), st.integers(0, 130), st.text(max_size=5) | st.text("pcmb10 \n"))
def test_any_edit_gives_a_stage_or_a_level_error(at, removed, added):
    with contextlib.suppress(LevelError):
        assert Level(TEXT[:at] + added + TEXT[at + removed :]).packed["pipe_count"] > 0


def test_shipped_stages_grow_and_use_the_whole_format():
    levels = gather(Level, shipped("mario_bros"), is_run=True)
    enemies = [level.turtles + level.crabs for level in levels]
    assert len(levels) >= 5
    assert enemies == sorted(set(enemies))
    assert {len(level.pipes) for level in levels} == {1, 2, 3, 4}
    assert {level.floor_y for level in levels} == {624, 649}
    assert {level.pow is None for level in levels} == {True, False}
    assert set("".join("".join(level.lines[:28]) for level in levels)) == set("-pcsmb1234")
