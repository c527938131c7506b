"""Input as people type it, and help that people can read."""

import gymnasium
import numpy as np
import pytest
from typer.main import get_command

import jb_agents
import jb_env
from jb_agents.studies import search
from jb_env.cli import app, main
from jb_env.cli.flags import parse_pairs
from jb_env.games import jumpyball, minesweeper
from jb_env.sb3 import make_vec_env


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "[islands,stairs]",
        "islands,stairs",
        "[islands, stairs]",
        "(islands stairs)",
        '["islands", stairs,]',
    ],
)
def test_a_list_is_read_however_it_is_typed(text):
    assert parse_pairs([f"obstacles={text}"]) == {"obstacles": ["islands", "stairs"]}


def test_numbers_and_file_names_keep_their_meaning(tmp_path):
    (tmp_path / "a,b.bmp").touch()
    pairs = parse_pairs(["a=[0.2 0.8]", "b=a,b.bmp", "c=level (1).bmp", "d=[sky]"])
    assert pairs == {"a": [0.2, 0.8], "b": "a,b.bmp", "c": "level (1).bmp", "d": ["sky"]}
    with pytest.warns(UserWarning, match="lives is given twice"):
        parse_pairs(["lives=1", "lives=2"])


def test_one_word_or_number_stands_for_a_list_of_one():
    assert main(["generate", "a.bmp", "-O", "obstacles=islands"]) == 0
    expected = jumpyball.generate_level(0, obstacles=["islands"])
    assert np.array_equal(jumpyball.load_level("a.bmp").tiles, expected.tiles)
    assert jb_env.make("JB-Random-v0", level_seeds=7).reset()[1]["level_seed"] == 7


def test_numpy_numbers_work_wherever_numbers_do():
    one, half = np.int64(1), np.float32(0.5)
    options = {"screen_size": (16 * one, 20 * one), "difficulty": [half, one], "gravity": half}
    env = gymnasium.make("JB-Random-v0", obs_type="pixels", grayscale=np.True_, **options)
    assert env.reset(seed=one)[0].shape == (16, 20, 1)
    jb_env.register("Mine-v0", base="JB-Gauntlet-v0", lives=one, max_episode_steps=3 * one)
    envs = jb_env.make_vec("Mine-v0", 2 * one)
    result = jb_agents.evaluate("random", envs, 2 * one, one, levels=np.arange(2))
    assert result.to_json()["seed"] == 1
    assert len(jb_agents.LevelReplay(envs, size=4 * one, replay=half, seed=one).levels) == 4
    jb_agents.record("random", jb_env.make("Mine-v0"), one).save("a.replay")
    board = minesweeper.generate_level(one, half, rows=4 * one, columns=4 * one)
    assert jb_agents.study(board, episodes=one, seed=one, effort=half / 8, progress=False).episodes


@pytest.mark.parametrize("folder", ["hard_0.8/", "hard_0.8", "old.levels/"])
def test_a_folder_may_have_a_dot_in_its_name(folder, tmp_path):
    assert main(["generate", folder, "--count", "2"]) == 0
    assert len(list((tmp_path / folder).glob("*.bmp"))) == 2


def test_older_levels_that_stay_are_named(capsys):
    words = ["generate", "maps", "--game", "megamania", "--difficulty", "0", "--count"]
    assert main([*words, "5"]) == main([*words, "2", "--force"]) == 0
    assert "map_3.txt, map_4.txt, map_5.txt" in capsys.readouterr().err


@pytest.mark.parametrize("words", ["a.bmp", "levels --count 2", "maps --game megamania --count 2"])
def test_files_that_exist_are_refused_before_a_search(words, monkeypatch, capsys):
    assert main(["generate", *words.split()]) == 0
    monkeypatch.setattr(search, "measure_hardness", lambda *_, **__: pytest.fail("it searched"))
    assert main(["generate", *words.split(), "--hardness", "0.4"]) == 2
    assert "already exists" in capsys.readouterr().err


@pytest.mark.parametrize("command", get_command(app).commands)
def test_help_has_an_example(command, capsys):
    assert main([command, "--help"]) == 0
    assert "Example: jb-env" in capsys.readouterr().out


def test_call_and_env_method_work_as_on_separate_envs():
    own, sync = (jb_env.make_vec("JB-Ice-v0", 2, vectorization_mode=m) for m in (None, "sync"))
    for envs in (own, sync):
        envs.reset(seed=5)
        envs.set_attr("double", lambda x=1: 2 * x)
    for call in [
        ("double", 4),
        ("get_wrapper_attr", "action_space"),
        ("has_wrapper_attr", "nothing"),
        ("has_wrapper_attr", "double"),
    ]:
        assert own.call(*call) == sync.call(*call)
    draws = [[each.random() for each in envs.get_attr("np_random")] for envs in (own, sync)]
    assert draws[0] == draws[1]
    venv = make_vec_env("JB-Ice-v0", 2)
    venv.set_attr("double", lambda x: 2 * x)
    assert venv.env_method("double", 4) == [8, 8]
    assert venv.env_method("get_wrapper_attr", "render_mode") == [None, None]
