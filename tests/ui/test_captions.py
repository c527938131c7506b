"""What the viewer writes, and whether there is room for it."""

import math
import re
import shutil

import numpy as np
import pytest
from kit import EXAMPLES

import jb_agents
import jb_env
from jb_agents.policies.loading import read_agent
from jb_agents.recipes.loading import load_recipe
from jb_env.cli import main
from jb_env.cli.commands.record import episodes_of
from jb_env.gamekit import Part
from jb_env.gamekit.level import shipped
from jb_env.gamekit.registry import lookup
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import NIGHT, PANEL, Painter
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.decision_panels import draw_actions
from jb_env.ui.viewer.episode import Episode
from jb_env.ui.viewer.learning import LearningScene, Progress, Training
from jb_env.ui.viewer.lineup import Lineup
from jb_env.ui.viewer.scene import Scene


def written(episode, size=(1280, 720), tick=0):
    painter, words = Painter.off_screen(size), []
    painter.text = lambda text, *_, **__: words.append(text)
    Scene("", [episode], details=True).draw(painter, painter.area, tick)
    return " ".join(words)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    level = shutil.copy(shipped("jumpyball/desert.bmp"), folder / "my-desert.bmp")
    settings = {"gamma": 0.9, "shaping.lives": 1, "n_envs": 8}
    return jb_agents.train(
        "JB-Ice-v0", 512, fast=True, folder=folder / "JB-Ice-v0-4", level=level,
        settings=settings, progress=False,
    )  # fmt: skip


def test_a_title_names_the_agent_and_the_level_once_each(run):
    def title(target, level=None):
        return episodes_of([str(target)], None, 1, 0, None, level, None)[0]

    assert title(run) == "JB-Ice-v0-4 on my-desert"
    assert title("JB-Ice-v0") == "ppo on JB-Ice-v0"
    assert title("JB-Ice-v0", run.parent / "my-desert.bmp") == "ppo on my-desert"
    assert title(shipped("mario_bros/stage_2.txt")) == "ppo on stage_2"


@pytest.mark.parametrize("size", [(1280, 720), (800, 600)])
@pytest.mark.parametrize("file", ["", "policy.npz"])
def test_the_value_panel_gives_the_runs_discount_and_shaping(run, file, size):
    (episode,) = next(Lineup("JB-Sky-v0", {}, [run / file]).rounds())
    words = written(episode, size)
    assert all(each in words for each in ("Discount 0.9.", "lives=1", "cost of a failure"))


def test_the_value_panel_of_a_shipped_policy_and_of_a_bare_file(run, tmp_path):
    bare = shutil.copy(run / "policy.npz", tmp_path / "bare.npz")
    ours, unknown = next(Lineup("JB-Sky-v0", {}, ["ppo", bare]).rounds())
    assert f"Discount {load_recipe('JB-Sky-v0').settings['gamma']}." in written(ours)
    assert "are not recorded" in written(unknown)


def test_the_count_of_falls_agrees_with_the_marks_on_the_timeline():
    episode = Episode("", jb_env.make("JB-Sky-v0"), [4] * 300, 0)
    episode.play_to(math.inf)
    assert f"falls: 0 of {len(episode.failures)} " in written(episode)
    assert f"falls: 1 of {len(episode.failures)} " in written(episode, tick=4 * episode.failures[1])


@pytest.mark.parametrize("count", [4, 9, 12, 16, 25, 64])
@pytest.mark.parametrize("frame", [(240, 320), (600, 350), (400, 300)])
def test_a_grid_fills_most_of_a_small_window(count, frame):
    room = Area(0, 0, 1056, 684)  # what 800 x 600 leaves it
    panes = room.tile(count, *frame, 22, 8)
    assert sum(pane.width * pane.height for pane in panes) > 0.5 * room.width * room.height


def test_a_narrow_panel_keeps_its_bars_long():
    (episode,) = next(Lineup("JB-Sky-v0", {}, ["expert"]).rounds())
    painter, moment = Painter.off_screen((800, 600)), episode.moment(0)
    painter.surface.fill(PANEL)
    draw_actions(painter, Area(0, 0, 250, 400), episode, moment._replace(action=None))
    assert (painter.rgb() == NIGHT).all(-1).sum(axis=1).max() > 120


def test_the_fonts_of_macos_are_found_by_their_files():
    for file in ("Arial Unicode", "PingFang", "Hiragino Sans GB"):
        fonts = {}
        pygame.sysfont._parse_font_entry_darwin(file, "", fonts)
        assert texts._FONTS.index(*fonts) < texts._FONTS.index("arial")


@pytest.mark.parametrize("shape", [(51,), (3, 17), (3, 1, 17), (3, 1, 1, 17)])
def test_a_game_with_only_a_draw_kernel_can_be_inspected(shape, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from ui.drawn_maze import DrawnMaze

    monkeypatch.setattr(DrawnMaze, "parts", (Part("view", shape, 0, 1, "what it sees"),))
    jb_env.register("Drawn-v0", game=DrawnMaze, max_episode_steps=20)
    (episode,) = next(Lineup("Drawn-v0", {}, [lambda obs: np.ones(len(obs), int)]).rounds())
    assert all(each in written(episode) for each in ("view", "down", "step 0 of"))


@pytest.mark.parametrize(
    ("words", "flag"),
    [
        ("record JB-Minesweeper-v0 -o a.replay --seconds 3", "--seconds"),
        ("record JB-Minesweeper-v0 -o a.replay --episodes 3", "--episodes"),
        ("record JB-Minesweeper-v0 -o a.replay -O render_mode=human", "--option render_mode"),
        ("record game.replay -o a.replay --seed 3", "--seed"),
        ("record game.replay --details --seconds 0.1 --seed 3", "--seed"),
        ("watch game.replay --speed 2", "--speed"),
        ("watch game.replay --episodes 2", "--episodes"),
        ("watch game.replay --data here", "--data"),
        ("play JB-Ice-v0 -O frame_skip=8", "--option frame_skip"),
        ("play JB-Ice-v0 -O obs_type=pixels", "--option obs_type"),
    ],
)
def test_a_flag_without_an_effect_is_refused(words, flag, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jb_agents.record("random", jb_env.make("JB-Minesweeper-v0")).save("game.replay")
    assert main(words.split()) == 2
    assert f"error: {flag} has no effect" in capsys.readouterr().err


def test_watch_plays_just_the_episodes_that_were_asked_for():
    rounds = Lineup("JB-Minesweeper-v0", {}, ["random"], seed=10, envs=2).rounds(3)
    assert [[each.replay.seed for each in episodes] for episodes in rounds] == [[10, 11], [12]]


def test_the_inspector_shows_a_recurrent_pixel_agent_beside_one_that_reads_the_grid(tmp_path):
    run = jb_agents.train(
        "JB-Ice-v0", 512, fast=True, folder=tmp_path / "run", progress=False, obs_type="pixels",
        max_episode_steps=20, settings={"n_envs": 8, "memory": 16},
    )  # fmt: skip
    bare = shutil.copy(run / "policy.npz", tmp_path / "bare.npz")
    *seers, reader = next(Lineup("JB-Ice-v0", {}, [run, bare, "ppo"]).rounds())
    assert all("64 x 64 pixels" in written(each, tick=40) for each in seers)
    assert "landing" in written(reader)

    env = jb_env.make("JB-Ice-v0", obs_type="pixels")
    policy, obs = jb_agents.load(run, env), env.reset(seed=0)[0]
    for step in range(10):  # The viewer has been further, and comes back to these steps.
        np.testing.assert_equal(seers[0].moment(4 * step).probabilities, policy.probabilities(obs))
        obs = env.step(policy(obs))[0]

    scene = LearningScene(Training("", lookup("JB-Ice-v0"), {"obs_type": "pixels"}, 1))
    network = read_agent(run, env)
    scene.show(Progress(network, []))
    scene.advance(40)
    before = scene._policy.values(scene._rollout.obs)
    scene.show(Progress(network, []))  # A training's next policy keeps the memory.
    assert scene._policy.values(scene._rollout.obs) == before


def test_of_stacked_grids_the_inspector_shows_the_latest():
    def numbers(depth):
        (episode,) = next(Lineup("JB-Sky-v0", {"frame_stack": depth}, ["expert"]).rounds())
        return re.search("along its tile.*behind the furthest", written(episode, tick=200))[0]

    assert numbers(3) == numbers(1)
