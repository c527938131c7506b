"""A game from outside the package: the manual's maze."""

import json
import pickle
import runpy
import subprocess
import sys

import pytest
from edited_maze import MAZE, edited
from kit import ROOT, every_kind, run_python

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.testing import check_game


@pytest.fixture
def maze(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return runpy.run_path(str(MAZE))


def test_it_is_short_and_keeps_the_contracts(maze):
    assert len(MAZE.read_text().splitlines()) < 100
    check_game("Maze-v0")


@every_kind
def test_our_games_keep_them_too(env_id):
    check_game(env_id, steps=25)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("range(WALLS)", "range(WALLS + 1)", "the kernel begin fails .* out of bounds"),
        ('s["row"] + 2)', 's["row"] + 1)', "does not write all of the part view"),
        ("out[at] = is_open", "out[at] = 2 * is_open", "view reaches from 0 to 2"),
        ('"row", "i8", 0, HEIGHT - 1', '"row", "i8", 0, 0', "row is impossible"),
        ('return -config["bump_penalty"]', "return", "finite reward"),
        ('s["row"] += down', "s.row += down", r'write \["row"\], and not .row'),
        ("= MOVES[action]", "= [MOVES[action]][0]", "create no list or array"),
    ],
)
def test_check_game_names_a_fault_before_it_can_crash(old, new, message):
    edited(old, new)
    with pytest.raises(AssertionError, match=message):
        check_game("Maze-v0")


def test_a_kernel_that_is_changed_in_a_notebook_is_compiled_anew():
    for penalty in (2, 3):
        edited('-config["bump_penalty"]', f"-{penalty}.0")
        env = jb_env.make("Maze-v0")
        env.reset(seed=0)
        assert env.step(0)[1] == -penalty


def test_a_cached_kernel_does_not_hide_that_its_helper_lost_its_decorator():
    edited("", "")
    check_game("Maze-v0", steps=2)
    edited("@kernel\ndef is_open", "def is_open")
    with pytest.raises(AssertionError, match="Put @kernel above every function"):
        check_game("Maze-v0")


def test_it_has_text_frames_snapshots_and_replays(maze):
    env = jb_env.make("Maze-v0", render_mode="ansi")
    replay = jb_agents.record("random", env, seed=3)
    frame, snapshot = env.render(), pickle.dumps(env.unwrapped.get_state())
    assert (frame.count("@"), frame.count("#")) == (1, 32)
    replay.save("maze.replay")
    assert jb_env.load_replay("maze.replay") == replay
    env.reset(seed=4)
    env.unwrapped.set_state(pickle.loads(snapshot))
    assert env.render() == frame


@pytest.mark.slow
def test_it_trains_and_its_run_says_what_to_import(maze, tmp_path):
    run = jb_agents.train("Maze-v0", 300_000, fast=True, progress=False)
    envs = jb_env.make_vec("Maze-v0", 50)
    trained, random = (jb_agents.evaluate(each, envs).success_rate for each in (run, "random"))
    assert trained > 0.95 > 0.2 > random
    command = [sys.executable, "-m", "jb_env", "evaluate", str(run), "--json"]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2
    assert "--import MODULE" in refused.stderr
    code = f"from jb_env.cli import main; main(['--import', r'{MAZE}', *{command[3:]}])"
    assert json.loads(run_python(code, cwd=tmp_path))["success"]["mean"] == trained


@pytest.mark.slow
def test_it_trains_on_sb3(maze):
    assert (jb_agents.train("Maze-v0", 2048, progress=False) / "policy.npz").exists()


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("evaluate Maze-v0", "no shipped policy"),
        ("evaluate Maze-v0 --agent expert", "no expert"),
        ("evaluate Maze-v0 --agent random -O obs_type=pixels", "no draw kernel"),
        ("record Maze-v0 --agent random", "no draw kernel"),
        ("record Maze-v0 --agent random --details", "no draw kernel"),
        ("train Maze-v0 --fast --record a.gif", "no draw kernel"),
        ("play Maze-v0", "no draw kernel"),
        ("edit a.txt --game maze", "no editing adapter"),
        ("generate levels --game maze", "no level generator"),
    ],
)
def test_a_tool_says_what_the_game_lacks(command, reason, maze, capsys):
    assert main(command.split()) == 2
    assert f"Maze has {reason}" in capsys.readouterr().err


@pytest.mark.slow
def test_mypy_rejects_a_kernel_that_gets_its_state_and_level_swapped(tmp_path):
    (tmp_path / "swapped.py").write_text(
        "from jb_env.gamekit import Config, PackedLevel, State\n"
        "from jb_env.games.jumpyball.rules import tick\n"
        "def play(s: State, level: PackedLevel, config: Config) -> None:\n"
        "    tick(s, level, config)\n"
        "    tick(level, s, config)\n"
    )
    # Following every import would lead mypy through all of torch.
    modules = ["gamekit/__init__", "kernels/types", "kernels/jit", "games/jumpyball/rules"]
    command = [sys.executable, "-m", "mypy", "--follow-imports=skip", "--cache-dir", tmp_path]
    command += [tmp_path / "swapped.py", *(f"jb_env/{each}.py" for each in modules)]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    assert 'swapped.py:5: error: Argument 1 to "tick" has incompatible type "PackedLevel"' in output
    assert "swapped.py:4" not in output
