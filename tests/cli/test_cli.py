import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from kit import IDS, environment
from PIL import Image

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.cli.target import resolve_target
from jb_env.gamekit.level import shipped
from jb_env.games.jumpyball import Level, generate_level, load_level

COMMANDS = "list train evaluate gauntlet watch play check generate difficulty record bench"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, *more, status=0):
        assert main([*line.split(), *map(str, more)]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else err if status == 2 else out

    return run


@pytest.mark.parametrize("command", COMMANDS.split())
def test_help_has_an_example(run, command):
    assert f"Example: jb-env {command}" in run(f"{command} --help")


def test_list_and_version(run):
    assert jb_env.__version__ in run("--version")
    assert [row["id"] for row in run("list --json")] == IDS
    assert "sticky_actions" in run("list JB-Random-v0")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fly", "No such command"),
        ("evaluate", "Missing argument"),
        ("evaluate JB-Ise-v0", "did you mean 'JB-Ice-v0'"),
        ("evaluate JB-Ice-v0 --episodes 0", "--episodes"),
        ("evaluate JB-Ice-v0 -O lives", "NAME=VALUE"),
        ("evaluate JB-Ice-v0 -O lives=-1", "lives must be"),
        ("evaluate JB-Ice-v0 --agent best", "unknown agent"),
        ("train JB-Ice-v0 --resume", "no run of"),
        ("train JB-Ice-v0 --set gama=1", "gama"),
        ("train JB-Ice-v0 --recipe best", "unknown recipe"),
        ("train JB-Ice-v0 --recipe curriculum", "unknown recipe"),
        ("train JB-Ice-v0 --fast --set gama=1", "did you mean 'gamma'"),
        ("train JB-Ice-v0 --fast --recipe dqn", "is for the learner dqn"),
        ("train JB-Minesweeper-v0 --fast -O frame_stack=2", "one board at a time"),
        ("train JB-Ice-v0 --steps 1.5", "--steps"),
        ("train JB-Ice-v0 -O seed=1", "unknown option"),
        ("train JB-Ice-v0 --set ent_coef=0,01", "ent_coef must be"),
        ("train JB-Ice-v0 --set n_epochs=0", "n_epochs must be"),
        ("evaluate JB-Ice-v0 -O max_episode_steps=0", "max_episode_steps"),
        ("record JB-Ice-v0 -O max_episode_steps=abc", "max_episode_steps"),
        ("record JB-Ice-v0 -O id=3", "unknown option"),
        ("record JB-Ice-v0 -O time_limit=false", "unknown option"),
        ("record a.replay --agent expert", "leave out --agent"),
        ("check missing.bmp", "no such file"),
        ("check JB-Random-v0", "no fixed level"),
        ("generate a.bmp --difficulty 2", "from 0 to 1"),
        ("generate a.jpg", "end a level's name"),
        ("record JB-Ice-v0 -o a.avi", ".gif, .mp4 or .replay"),
        ("watch missing.replay", "no such file"),
        ("play JB-Ice-v0 --row 5000", "start_row must be"),
        ("play JB-Ice-v0", "no screen"),
        ("record JB-Ice-v0 --details --seconds inf", "seconds must be"),
        ("bench --envs 99999999", "number of envs"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(run, line, message):
    (error,) = run(line, status=2).splitlines()
    assert message in error
    assert not list(Path().iterdir())


def test_train_resume_and_evaluate_on_a_users_level(run):
    Level(np.ones((30, 16), np.uint8)).save("short.bmp")
    tiny = "--set n_envs=4 --set n_steps=8 --set batch_size=16 -O max_episode_steps=50"
    tiny += " -O num_threads=2"
    assert "jb-env watch runs/JB-Ice-v0-1" in run(f"train short.bmp --steps 32 {tiny}")
    assert "--resume" in run("train runs/JB-Ice-v0-1", status=2)
    resumed = run("train runs/JB-Ice-v0-1 --resume --steps 64 --json")
    assert resumed == run("evaluate runs/JB-Ice-v0-1 --json")
    assert resumed["episodes"] == 100
    run(f"train JB-Ice-v0 --steps 32 {tiny}")
    assert "jb-env watch runs/JB-Ice-v0-1" in run("train short.bmp --resume --steps 96")
    for _ in range(2):
        run("record runs/JB-Ice-v0-1 -o short.replay")
    assert run("evaluate short.bmp --episodes 5 --json")["success"]["mean"] == 1


def test_any_name_can_be_printed_and_no_escape_code_gets_through(tmp_path):
    Level(np.ones((30, 16), np.uint8)).save(tmp_path / (name := "关卡\x1b[2J.bmp"))
    for words, status in (([name, "--episodes", "1"], 0), ([f"no {name}"], 2)):
        done = subprocess.run(
            [sys.executable, "-m", "jb_env", "evaluate", *words],
            cwd=tmp_path,
            capture_output=True,
            env=environment(PYTHONIOENCODING="cp1252"),
        )
        assert done.returncode == status
        assert rb"\u5173\u5361\x1b[2J" in done.stdout + done.stderr


def test_typer_reads_the_command_line_itself_so_that_windows_expands_patterns(monkeypatch):
    given = []
    monkeypatch.setattr(sys, "argv", ["jb-env", "record", "*.replay"])
    monkeypatch.setattr(jb_env.cli, "app", lambda words, **_: given.append(words))
    main()
    assert given == [None]


def test_generate_never_overwrites_unasked(run):
    run("generate a.bmp --seed 7 --difficulty 0.8")
    assert "already exists" in run("generate a.bmp", status=2)
    assert np.array_equal(load_level("a.bmp").tiles, generate_level(7, 0.8).tiles)
    written = run("generate pool --count 3 --json")
    assert [load_level(each["path"]) for each in written] == [generate_level(n) for n in range(3)]


def test_check_warns_by_place_and_says_whether_a_route_was_found(run):
    picture = np.zeros((40, 16, 3), np.uint8)
    picture[12, 3] = (237, 28, 36)
    Image.fromarray(picture).save("mine.png")
    report = run("check mine.png")
    assert "row 12, column 3" in report
    assert "Winnable" in report
    assert Image.open("checks/mine.check.png").width > 100
    tiles = np.zeros((300, 16), np.uint8)
    tiles[:5] = tiles[-3:] = 1
    Level(tiles).save("gap.bmp")
    assert run("check gap.bmp --json", status=1)["levels"][0]["winnable"] is False


@pytest.mark.parametrize(
    "name", ["mario_bros/stage_1.txt", "megamania/map_1.txt", "minesweeper/patterns.txt"]
)
def test_check_finds_a_text_files_game(run, name):
    assert run("check --json", shipped(name))["levels"][0]["expert_wins"] > 5
    Path("wrong.txt").write_bytes(
        shipped(name).read_bytes()[:-12] + b"?" + shipped(name).read_bytes()[-12:]
    )
    assert "wrong.txt, line" in run("check wrong.txt", status=2)


def test_difficulty_of_a_folder_keeps_names_as_text(run):
    Level(generate_level(0, 1).tiles[:240]).save("pool/[red]2.bmp")
    Level(np.ones((60, 16), np.uint8)).save("pool/[red]10.bmp")
    hard, easy = run("difficulty pool --json")
    assert hard["hardness"] > easy["hardness"]
    assert "[red]10" in run("difficulty pool/[red]10.bmp")


def test_record_a_replay_and_watch_it_without_a_screen(run):
    result = run("record JB-Ice-v0 -o a.replay -O max_episode_steps=10 --json")
    assert result["steps"] == len(jb_env.load_replay("a.replay").actions) == 10
    Path("a.gif").write_text("mine")
    assert "a-1.gif" in run("watch a.replay")
    assert Image.open("a-1.gif").n_frames > 5
    assert "a-2.gif" in run("record a.replay")
    assert Path("a.gif").read_text() == "mine"


def test_record_a_dataset(run, tmp_path, monkeypatch):
    minari = pytest.importorskip("minari")
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    run("record JB-Random-v0 --dataset mine/b-v0 --episodes 2 -O level_seeds=range(5) -O lives=1")
    dataset = minari.load_dataset("mine/b-v0")
    assert len(dataset) == 2
    assert dataset.recover_environment().reset()[1]["level_seed"] < 5


def test_bench(run):
    results = run("bench JB-Ice-v0 --envs 4 --seconds 0.01 --json")["results"]
    assert {(each["obs_type"], each["envs"]) for each in results} == {
        ("grid", 1),
        ("grid", 4),
        ("pixels", 4),
    }


def test_a_minesweeper_run_is_evaluated_on_the_preset_that_is_asked_for(tmp_path):
    run = jb_agents.train("JB-Minesweeper-v0", 1, fast=True, folder=tmp_path / "run")
    env_id, options, _ = resolve_target(str(run), flags=["preset=expert"])
    assert jb_env.make(env_id, **options).action_space.n == 16 * 30


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as another error")
def test_a_table_ends_quietly_when_its_reader_has_left():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-u", "-m", "jb_env", "list"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert done.stderr == ""
