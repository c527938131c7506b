"""Panels that are shipped, trained or the user's, practice, and the study of a user's game."""

import json
from pathlib import Path

import numpy as np
import pytest
from formats import FORMATS
from kit import EXAMPLES, ROOT

import jb_agents
import jb_env
from jb_agents.policies.loading import WEIGHTS
from jb_agents.studies import hardness, learning
from jb_env.cli import main
from jb_env.games import minesweeper
from jb_env.games.jumpyball import generate_level
from jb_env.sb3 import make_vec_env
from jb_env.util.importing import import_source

QUICK = {"effort": 0.1, "episodes": 4, "progress": False}
LEVEL = generate_level(0, 0.9, rows=150)


@pytest.fixture
def frog(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jb_env.register(
        "Frog-v0",
        game=(game := import_source(str(ROOT / "tests/frog.py")).Frog),
        max_episode_steps=100,
    )
    return game


def panel_of(env_id, **arguments):
    return jb_agents.study(LEVEL, [], env_id=env_id, **QUICK, **arguments).conditions["panel"]


@pytest.mark.slow
def test_only_other_rules_get_a_panel_of_their_own_which_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("JB_ENV_PANELS", str(tmp_path))
    jb_env.register("Dear-v0", base="JB-Ice-v0", fall_penalty=9, lives=2, obs_type="pixels")
    assert panel_of("Dear-v0") == panel_of(None) == "jumpyball-1"
    assert not list(tmp_path.iterdir())

    jb_env.register("Moon-v0", base="JB-Ice-v0", gravity=0.4)
    trained, (folder,) = panel_of("Moon-v0"), tmp_path.iterdir()
    monkeypatch.setattr(learning, "train_players", lambda *_, **__: pytest.fail("it trained again"))
    assert panel_of("Moon-v0") == panel_of(None, panel=folder) == trained != "jumpyball-1"

    (folder / "player-1.npz").write_bytes(b"PK")
    with pytest.raises(jb_env.FormatError, match="To train a new panel, delete"):
        panel_of("Moon-v0")


def test_a_panel_that_cannot_be_kept_still_measures(frog, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("JB_ENV_PANELS", str(Path("file", "panels")))
    with pytest.warns(UserWarning, match="the panel was not kept"):
        assert (
            jb_agents.study([0], env_id="Frog-v0", **QUICK).levels[0]["panel"].startswith("frog-")
        )


@pytest.mark.parametrize("path", sorted(FORMATS.glob("*/panel")))
def test_a_stored_panel_opens(path):
    assert panel_of(None, panel=path) == "jumpyball-frozen"


@pytest.mark.slow
def test_a_users_panel_may_hold_any_agent():
    def hardness(*panel):
        return jb_agents.study(LEVEL, [], panel=list(panel), **QUICK).levels[0]["hardness"]

    assert (
        hardness("expert") < hardness("expert", "random") < hardness("random", lambda obs: 0) == 1
    )
    assert 0 < hardness(WEIGHTS / "JB-GauntletMemory-v0.npz", "ppo") < 1
    with pytest.raises(ValueError, match="the panel is empty"):
        hardness()
    with pytest.raises(ValueError, match="plays megamania"):
        hardness(WEIGHTS / "JB-Megamania-v0.npz")


@pytest.mark.parametrize("shape", [{}, {"rows": 3, "columns": 64}, {"rows": 21, "columns": 5}])
@pytest.mark.slow
def test_minesweepers_panel_plays_the_same_in_its_own_kernel(shape, monkeypatch):
    def failures():
        level = minesweeper.generate_level(1, 0.7, **shape)
        return jb_agents.study(level, [], **QUICK).failures

    monkeypatch.setattr(hardness, "actions_of", lambda *_, **__: pytest.fail("NumPy ran it"))
    in_kernel = failures()
    monkeypatch.undo()
    monkeypatch.setattr(hardness, "board_sampler", lambda *_: None)
    assert failures() == in_kernel
    assert sum(each["agent"] == "panel" for each in in_kernel) > 10


def test_frogs_hardness_rises_with_its_difficulty(frog, monkeypatch):
    monkeypatch.setenv("JB_ENV_PANELS", "panels")
    monkeypatch.setitem(learning.PLAYERS, "any", [(500_000, {"caution": 0})])
    results = [
        jb_agents.study(range(6), env_id="Frog-v0", options={"difficulty": each}, **QUICK)
        for each in (0.1, 0.5, 1)
    ]
    means = [np.mean([row["hardness"] for row in each.levels]) for each in results]
    assert means[0] < means[1] < means[2]
    assert len(list(Path("panels").iterdir())) == 1
    alone = jb_agents.study([4], env_id="Frog-v0", **QUICK)
    assert alone.levels == results[1].levels[4:5]
    assert alone.places[0]["where"].startswith("step")
    assert alone.failures[0]["step"] >= 1
    assert alone.frame(0).size == frog.frame_size[::-1]


def test_a_hook_gives_failures_a_position_and_a_cause(frog):
    class Described(frog):
        def describe_failure(self, state, level):
            return "a car", state["row"], None

    jb_env.register("Described-v0", game=Described, max_episode_steps=100)
    result = jb_agents.study([3], ["random"], env_id="Described-v0", **QUICK | {"episodes": 20})
    number, hit = next((n, f) for n, f in enumerate(result.failures) if f["cause"] == "a car")
    is_frog = (np.asarray(result.frame(number)) == (0, 255, 0)).all(axis=2)
    assert 9 - is_frog.nonzero()[0][0] // 20 == hit["row"]
    assert result.places[0]["where"] == f"row {result.places[0]['first_row']}"

    Described.describe_failure = lambda *_: "a car"
    with pytest.raises(ValueError, match="must return a cause, a row and a column"):
        jb_agents.study([3], env_id="Described-v0", **QUICK)


def test_the_commands_study_a_game_without_levels(frog, capsys):
    assert main(["difficulty", "Frog-v0", "--level-seeds=2,5-6", "--effort=0.1", "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)
    assert [row["name"] for row in rows] == ["seed 2", "seed 5", "seed 6"]
    main(["check", "Frog-v0", "--level-seeds", "2"])
    assert Path("checks/seed 2.check.png").exists()
    assert main(["difficulty", "Frog-v0", "--level-seeds", "5-2"]) == 2


def test_a_game_that_draws_nothing_has_frames_of_text():
    jb_env.register(
        "Maze-v0", game=import_source(str(EXAMPLES / "maze.py")).Maze, max_episode_steps=9
    )
    env = jb_env.make("Maze-v0", render_mode="ansi")
    env.reset(seed=7)
    frame = jb_agents.study([7], env_id="Maze-v0", **QUICK).frame(0)
    assert np.mean(np.array(list(frame)) == list(env.render())) > 0.95


def test_evaluate_takes_reset_seeds_as_levels(frog):
    def up(obs):
        return np.ones(len(obs), int)

    def steps(env, **arguments):
        return [each["steps"] for each in jb_agents.evaluate(up, env, **arguments).episodes]

    expected = np.repeat(steps(jb_env.make_vec("Frog-v0", 6), episodes=6, seed=10), 2).tolist()
    assert len(set(expected)) > 1
    for env in (jb_env.make_vec("Frog-v0", 5), make_vec_env("Frog-v0", 3)):
        assert steps(env, levels=range(10, 16), episodes_per_level=2) == expected


def test_seeds_of_a_generated_id_are_its_levels():
    result = jb_agents.study([5], [], env_id="JB-Gauntlet-v0", **QUICK | {"effort": 0.01})
    info = jb_env.make("JB-Gauntlet-v0").reset(options={"level_seed": 5})[1]
    assert result.levels[0]["difficulty"] == info["difficulty"]


def test_practice_masters_a_level_or_says_that_it_did_not():
    levels = [ROOT / f"tests/fixtures/levels/drawn/{name}.png" for name in ("trivial", "bridges")]
    trivial, bridges = jb_agents.study(levels, [], practice=1_500_000, **QUICK).levels
    assert trivial["practice_steps"] == 0 < bridges["practice_steps"] <= 1_500_000
    assert bridges["practised_win_rate"] >= 0.75
    assert jb_agents.study(levels[1], [], practice=99, **QUICK).levels[0]["practice_steps"] is None


def test_practice_on_a_seed_plays_only_that_seeds_level(frog):
    envs = learning._OneSeed(jb_env.make_vec("Frog-v0", 3), 5)
    envs.reset(seed=0)
    lanes, ends = envs.unwrapped.state["cars"][0].copy(), 0
    for _ in range(30):
        ends += envs.step(np.ones(3, int))[2].sum()
        assert (envs.unwrapped.state["cars"] == lanes).all()
    assert ends > 3
    row = jb_agents.study([5], env_id="Frog-v0", practice=3000, **QUICK).levels[0]
    assert row["practised_low"] <= row["practised_win_rate"] <= row["practised_high"]
