"""What `share` puts in a page, and what it refuses."""

import base64
import gzip
import html
import json
import math
import re

import numpy as np
import pytest

import jb_agents
import jb_env
from jb_env.cli import main
from jb_env.gamekit import Field, Game, Kernels, Layout, Part, kernel
from jb_env.gamekit.tools.default_keys import assign_keys, controls_of
from jb_env.gamekit.tools.hand_play import Controls, hand_play_of
from jb_env.games.jumpyball import Level
from jb_env.ui.arcade.playthrough import Playthrough

compiles = pytest.mark.slow


def plan_of(page):
    packed = re.search(r'id="plan">([^<]*)', page.html)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@kernel
def begin(s, level, config):
    s["x"] = 1


@kernel
def act(s, level, config, action):
    return 0.0


@kernel
def tick(s, level, config):
    while s["x"] > 5:
        s["x"] -= 1
    return 0.0


@kernel
def observe(s, level, config, out):
    out[0] = 0


@kernel
def draw(s, level, config, art, canvas):
    canvas[:] = int(100 + 100 * math.sin(s["x"]))


class Plain(Game):
    name, layout, parts = "plain", Layout(Field("x", "f8", -9, 9)), (Part("x", (1,), 0, 1),)
    action_names = ("noop", "left", "fire", "left_fire")
    kernels = Kernels(begin, act, observe, draw=draw, tick=tick)
    ticks_per_second = 30


@kernel
def swing(s, level, config, action):
    s["x"] = math.sin(s["x"])
    return 0.0


@kernel
def gamble(s, level, config, action):
    return np.random.random()


@pytest.mark.parametrize(
    ("names", "keys"),
    [
        (["wait", "up", "down", "left", "right"], ["space", "up", "down", "left", "right"]),
        (["turn left", "Move North", "left", "pick", "roll"], ["space", "up", "left", "i", "o"]),
        (["x", "x!", "上"], ["space", "x", "1"]),
    ],
)
def test_keys_come_from_the_action_names(names, keys):
    assert controls_of(names, is_turn_based=True) == [[name] for name in names]
    assert list(assign_keys(names).values()) == keys


def test_more_actions_than_keys_are_refused():
    with pytest.raises(ValueError, match="99 actions"):
        assign_keys([f"cell {n}" for n in range(99)])


def test_in_real_time_keys_combine_and_none_is_the_idle_action():
    jb_env.register("Plain-v0", game=Plain)
    player, state = hand_play_of(Plain)(None), {"executed_action": 2}
    held = [set(), {"left"}, {"fire"}, {"fire", "left"}]
    assert [player.action(Controls(each), state) for each in held] == [0, 1, 2, 3]


def test_the_arcade_plays_a_game_without_an_adapter():
    game = Playthrough.new("Frog-v0", {})
    for controls in (
        Controls({"left"}),
        Controls({"left"}, ("left",)),
        Controls(pressed=("wait",)),
    ):
        game.advance(controls, 0.1)
    assert game.replay.actions == [3, 0]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["JB-Ice-v0", "-o", "ice.bmp"], "must end in .html"),
        (["JB-Ice-v0", "-O", "frame_skip=2"], "no effect"),
        (["JB-Ice-v0", "-O", "patience=9"], "no effect"),
        (["JB-Ice-v0", "-O", "gravity=-1"], "gravity"),
        (["missing.bmp"], "no such file"),
    ],
)
def test_a_mistake_gets_one_line(arguments, words, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["share", *arguments]) == 2
    assert words in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@compiles
@pytest.mark.parametrize(
    ("rule", "words"), [(swing, "sin, which browsers round"), (gamble, "np.random")]
)
def test_a_kernel_that_a_browser_cannot_run_gets_a_clear_error(rule, words):
    kernels = Plain.kernels._replace(act=rule)
    jb_env.register("Odd-v0", game=type("Odd", (Plain,), {"name": "odd", "kernels": kernels}))
    with pytest.raises(
        ValueError, match=f"the rules of .* cannot be compiled for a browser.*{words}"
    ):
        jb_agents.share("Odd-v0")


@compiles
@pytest.mark.parametrize(
    ("env_id", "most", "levels"),
    [
        ("JB-Forest-v0", 1000, 1),
        ("JB-Random-v0", 1000, 10),
        ("JB-GauntletPixels-v0", 1000, 10),
        ("JB-MarioBros-v0", 300, 6),
        ("JB-Megamania-v0", 300, 7),
        ("JB-Minesweeper-v0", 300, 1),
    ],
)
def test_a_page_with_its_agent_is_small(env_id, most, levels):
    page = jb_agents.share(env_id, "ppo")
    assert len(page.html.encode()) <= 1000 * most
    assert [len(course["rivals"]) for course in plan_of(page)["courses"]] == [1] * levels


@compiles
def test_a_levels_name_stays_text():
    name = '</title><script>"{{script}}" &amp;'
    page = jb_agents.share(Level(np.ones((16, 16), np.uint8), name=name))
    assert page.html.count(html.escape(name)) == 2
    assert name not in page.html
    assert plan_of(page)["courses"][0]["title"] == name


@compiles
def test_a_run_brings_its_agent_its_rules_and_its_step_length(tmp_path, capsys):
    options = {"frame_skip": 2, "gravity": 2, "max_episode_steps": 50}
    run = jb_agents.train("JB-Ice-v0", 2048, folder=tmp_path / "mine", progress=False, **options)
    (course,) = plan_of(jb_agents.share(run))["courses"]
    assert [(name, game["skip"]) for name, game in course["rivals"]] == [("mine", 2)]
    played = json.loads(course["start"])["options"]
    assert (played["gravity"], played["frame_skip"]) == (2, 1)
    assert main(["share", str(run), "-o", str(tmp_path / "a.html"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["bytes"] == (tmp_path / "a.html").stat().st_size
