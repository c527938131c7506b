"""check, generate and difficulty, on every game."""

import functools
import json
from pathlib import Path

import numpy as np
import pytest
from kit import ROOT
from PIL import Image

from jb_agents.studies import review
from jb_agents.studies.hardness import measure_hardness
from jb_env.cli import main
from jb_env.games import jumpyball, mario_bros, megamania, minesweeper

LEVELS = ROOT / "tests/fixtures/levels"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(review, "review", functools.partial(review.review, effort=0.02))

    def run(line, *more, status=0):
        assert main([*line.split(), *map(str, more)]) == status
        out, err = capsys.readouterr()
        return err if status == 2 else json.loads(out) if "--json" in line else out

    return run


def test_check_warns_of_piled_up_enemies_and_of_a_blind_win(run):
    report = run("check", LEVELS / "piled_up.txt")
    assert "row 0, column 0: 12 enemies overlap" in report
    assert "at least 7 spaces" in report
    assert "a blind policy (always " in report


def test_check_judges_a_board_from_a_safe_first_click(run):
    (report,) = run("check --json", LEVELS / "corner_mine.txt")["levels"]
    assert (report["winnable"], report["expert_wins"], report["forced_guesses"]) == (True, 10, [])


def test_check_names_a_dead_end_which_the_expert_mostly_avoids(run):
    result = run("check --json", LEVELS / "one_way_down.txt")
    (report,) = result["levels"]
    assert report["expert_wins"] >= 5
    assert [note["row"] for note in report["notes"]] == [22, 23]
    assert result["warnings"][0].startswith("one_way_down: row 22, column 90: a dead end")
    assert Image.open(report["picture"]).width > 900


def test_check_and_difficulty_show_the_same_places_and_an_agent_gets_its_own(run, monkeypatch):
    monkeypatch.setattr(review, "review", review.review.func)
    (report,) = run("check --json --agent ppo", LEVELS / "drawn/bridges.png")["levels"]
    (row,) = run("difficulty --json", LEVELS / "drawn/bridges.png")
    assert (report["hardness"], report["places"]) == (row["hardness"], row["places"])
    assert report["places"][0]["cause"] == "a bridge one tile wide"
    assert Path(report["agents"]["ppo"]["picture"]).name == "bridges.ppo.check.png"
    assert report["agents"]["ppo"]["places"] != report["places"]


def test_check_gives_each_level_a_picture_of_its_own(run):
    for name in ("a.bmp", "a.png"):
        jumpyball.Level(np.ones((16 + 4 * name.endswith("g"), 16))).save(name)
    pictures = [each["picture"] for each in run("check a.bmp a.png --json")["levels"]]
    assert [Path(each).name for each in pictures] == ["a.check.png", "a-2.check.png"]
    assert len({Path(each).read_bytes() for each in pictures}) == 2
    for name in ("b.mbf", "B.txt", "b-2.txt"):
        minesweeper.Level("*..\n...").save(f"boards/{name}")
    run("check boards -o pictures")
    assert len({path.name.lower() for path in Path("pictures").iterdir()}) == 3


@pytest.mark.parametrize(
    ("game", "module", "name"),
    [
        ("mario-bros", mario_bros, "stage_2.txt"),
        ("megamania", megamania, "map_2.txt"),
        ("minesweeper", minesweeper, "board_2.txt"),
    ],
)
def test_generate_writes_each_games_files(run, game, module, name):
    written = run(f"generate pool --game {game} --count 2 --seed 5 --difficulty 0.2 --json")
    assert written[1] == {"path": str(Path("pool", name)), "seed": 6, "difficulty": 0.2}
    assert module.load_level(written[1]["path"]) == module.generate_level(6, 0.2)
    assert "already exists" in run(f"generate pool --game {game}", status=2)


def test_generate_finds_levels_of_a_hardness_which_difficulty_confirms(run):
    options = "-O rows=7 -O columns=7"
    written = run(f"generate pool --game minesweeper --hardness 0.3 --count 2 {options} --json")
    rows = run("difficulty pool --seed 1 --agent expert --episodes 5 --json")
    assert [row["hardness"] for row in rows] == pytest.approx([0.3, 0.3], abs=0.08)
    assert (
        rows[0]["hardness"] == measure_hardness(minesweeper.load_level(written[0]["path"]), 1).value
    )
    assert "expert wins" in run("difficulty pool --agent expert")


def test_generate_takes_the_game_from_a_suffix_that_only_one_has(run):
    run("generate a.mbf -O no_guess=true")
    assert minesweeper.load_level("a.mbf") == minesweeper.generate_level(0, no_guess=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("generate a.txt", "name another game with --game"),
        ("generate a.txt --game mario", "did you mean 'mario_bros'"),
        ("generate a.bmp --game megamania", "end a level's name in .txt"),
        ("generate a.bmp --hardness 0.5 --difficulty 0.5", "only one of the two"),
        ("generate a.bmp --hardness 2", "hardness must be"),
        ("generate a.mbf -O row=3", "did you mean 'rows'"),
        ("generate a.txt --game megamania -O rows=3", "has no options"),
        ("difficulty JB-Ice-v0 --level-seeds 3", "makes no levels from seeds"),
        ("check JB-Ice-v0 --panel nobody", "unknown agent"),
        ("difficulty JB-Minesweeper-v0", "no fixed level"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(run, line, message):
    (error,) = run(line, status=2).splitlines()
    assert message in error
    assert not list(Path().iterdir())
