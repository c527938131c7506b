"""`jb_agents.watch` and `jb_env.edit`, with the events that a browser sends."""

import runpy

import gymnasium
import numpy as np
import pytest
from kit import EXAMPLES
from ui.driver import GAME_IDS

import jb_agents
import jb_env
from jb_env.core.view import view_of
from jb_env.gamekit.tools.hand_play import Course
from jb_env.games.jumpyball import Level
from jb_env.ui import watching
from jb_env.ui.arcade import game_menu
from jb_env.ui.toolkit import hosts
from jb_env.ui.toolkit.keys import command_of
from jb_env.ui.toolkit.sdl import pygame

SHORT = Level(np.ones((40, 16), np.uint8), "sky", "a/b: short")


class Counting:
    """A user's agent with memory, probabilities and values."""

    def __init__(self, envs):
        self.steps = np.zeros(envs.num_envs)

    def start_episodes(self, starting):
        self.steps[starting] = 0

    def __call__(self, obs):
        self.steps += 1
        return np.full(len(obs), 3)

    def probabilities(self, obs):
        return np.eye(18)[[3]] * 0.82 + 0.01

    def values(self, obs):
        return self.steps + 0.25


def test_the_inspector_shows_what_a_users_agent_thought_at_each_step(browser, driver):
    def script():
        for _ in range(2):  # Its memory starts anew in the next episode.
            yield from browser.press("Home")
            yield from browser.press("ArrowRight", shift=True)
            yield from browser.press("ArrowLeft", "Escape")
            assert driver.title == "Counting on b: short, paused at step 9"
            assert {"83%", "9.25"} <= driver.texts.keys()
            yield from browser.press("n")

    browser.script = script()
    jb_agents.watch(Counting, "JB-Ice-v0", details=True, level=SHORT)


def test_a_person_can_play_first_and_sees_the_return(browser, driver):
    def script():
        yield from [None] * 3
        assert (driver.title, driver.frame.is_still) == ("Click to play", True)
        yield from browser.click(100, 100)
        browser.key("keydown", "ArrowUp")
        yield from driver.until("Victory")
        (line,) = [words for words in driver.texts if words.startswith("Your return is")]
        assert float(line.split()[-1]) == pytest.approx(expected, abs=0.1)
        yield from browser.press("Escape")
        assert driver.title == "random on b: short"

    env = jb_env.make("JB-Ice-v0", level=SHORT, max_episode_steps=200)
    expected = jb_agents.evaluate(lambda obs: 3, env, 1).mean_return
    before, driver.frame_seconds, browser.script = env.unwrapped.get_state(), 0.2, script()
    jb_agents.watch("random", env, take_over=True)
    assert env.unwrapped.get_state().to_json() == before.to_json()


def test_a_widget_keeps_a_replay_open_after_its_end(browser, driver, tmp_path):
    def script():
        yield from browser.press("End", "n", "ArrowRight")
        assert driver.title == "Replay, paused at step 1"

    jb_agents.record("expert", jb_env.make("JB-Minesweeper-v0")).save("a.replay")
    browser.script = script()
    jb_agents.watch("a.replay")


class Mirrored(gymnasium.Wrapper):
    def step(self, action):
        return self.env.step(17 - action)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: jb_agents.watch("ppo"), "say where ppo is to play"),
        (lambda: jb_agents.watch([], "JB-Ice-v0"), "list of agents is empty"),
        (lambda: jb_agents.watch("JB-Ice-v0"), "the agent comes first"),
        (lambda: jb_agents.watch("ppo", jb_env.make_vec("JB-Ice-v0")), "a single env"),
        (lambda: jb_agents.watch("ppo", jb_env.make("JB-Ice-v0"), lives=1), "give lives to"),
        (lambda: jb_agents.watch("ppo", Mirrored(jb_env.make("JB-Ice-v0"))), "wrapper changes"),
        (lambda: jb_agents.watch("ppo", "JB-Ice-v0", speed=0), "speed must be"),
        (lambda: jb_agents.watch("ppo", "JB-Ice-v0", envs=0), "envs must be"),
        (lambda: jb_agents.watch("ppo", "JB-Ice-v0", detail=True), "unknown option"),
        (lambda: jb_agents.train("JB-Ice-v0", fast=True, watch=True, seeds=2), "one run can be"),
        (lambda: jb_env.edit("new.txt"), 'add game="mario_bros" or'),
        (lambda: jb_env.edit("JB-Random-v0"), "no fixed level"),
        (lambda: jb_env.edit(SHORT, game="megamania"), "is not a level of megamania"),
        (lambda: jb_env.edit(3), "give a level's file"),
        (lambda: jb_env.edit(agent="nobody"), "unknown agent"),
        (lambda: jb_env.edit(game="minesweeper").level, "not a level yet"),
    ],
)
def test_a_mistake_is_named(browser, tmp_path, call, words):
    with pytest.raises(ValueError, match=words):
        call()
    assert not list(tmp_path.glob("runs/*"))


def test_a_run_does_not_force_its_observations_on_other_agents(tmp_path):
    options = {"obs_type": "pixels", "grayscale": True, "max_episode_steps": 9}
    run = jb_agents.train("JB-Ice-v0", 1, fast=True, folder=tmp_path / "run", **options)
    show = watching.plan_show([run, "ppo"], None, {}, envs=1, seed=0)
    seen = [[each.view.options[name] for name in list(options)[:2]] for each in next(show.rounds)]
    assert seen == [["pixels", True], ["grid", False]]


def test_one_memory_never_plays_two_games():
    class Mine:
        def start_episodes(self, starting): ...

        def __call__(self, obs):
            return np.zeros(len(obs), int)

    mine = Mine()
    loaded = jb_agents.load(mine, jb_env.make("JB-Ice-v0"))
    for agents, envs in ((mine, 2), (loaded, 2), ([mine, mine], 1), ([mine, loaded], 1)):
        with pytest.raises(ValueError, match="one memory, and cannot play 2 games"):
            jb_agents.watch(agents, "JB-Ice-v0", envs=envs)


@pytest.mark.parametrize("track", ["Wild", "Memory", "Pixels"])
def test_the_shipped_ghost_is_that_of_the_id(track):
    env = jb_env.make(env_id := f"JB-Gauntlet{track}-v0")
    expected = jb_agents.record("ppo", env, 1)
    assert game_menu._run_of("ppo", Course("", env_id, {}), expected).actions == expected.actions


def test_without_a_screen_a_script_is_told_so():
    for call in (jb_env.edit, lambda: jb_agents.watch("random", "JB-Minesweeper-v0")):
        with pytest.raises(ValueError, match="there is no screen"):
            call()


def test_a_users_game_is_shown_if_it_can_be_drawn_and_else_refused(browser, driver, monkeypatch):
    runpy.run_path(str(EXAMPLES / "maze.py"))
    for call, words in (
        (lambda: jb_agents.watch("random", "Maze-v0"), "draw"),
        (lambda: jb_agents.train("Maze-v0", fast=True, watch=True), "draw"),
        (lambda: jb_env.edit("Maze-v0"), "cannot be opened in the editor"),
    ):
        with pytest.raises(ValueError, match=words):
            call()
    monkeypatch.syspath_prepend(EXAMPLES)
    from ui.drawn_maze import DrawnMaze

    jb_env.register("Drawn-v0", game=DrawnMaze, max_episode_steps=20)
    jb_agents.watch("random", "Drawn-v0", details=True)
    assert (driver.title, driver.shows("take over")) == ("random on Drawn-v0", True)


@pytest.mark.parametrize("env_id", GAME_IDS)
def test_a_loaded_level_comes_back_from_the_editor_as_it_went_in(browser, env_id):
    level = view_of(jb_env.make(env_id)).game.generator().make(3, 0.5)
    assert jb_env.edit(level).level == level


def test_the_level_follows_the_drawing_and_needs_no_file(browser, driver, tmp_path):
    def script():
        for y in (500, 400):
            yield from browser.click(580, y, button=2)
        yield from browser.press("z", control=True)
        yield from browser.press("Escape")
        assert driver.title == "Editing sky-a-b-short.bmp, unsaved"

    browser.script = script()
    level = jb_env.edit(SHORT).level
    assert (level.theme, np.count_nonzero(level.tiles == 0)) == ("sky", 1)
    assert view_of(jb_env.make("JB-Ice-v0", level=level)).pool == [level]
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_a_window_can_be_left_with_an_unsaved_level_that_the_script_then_uses(
    driver, tmp_path, monkeypatch, browser
):
    def script():
        yield from driver.drag((580, 500), button=3)
        yield from driver.press("escape")
        yield from driver.select("Go on without saving")

    def in_window(start):
        assert driver.run(lambda: start(driver.screen), script())

    driver.screen.in_notebook = False
    monkeypatch.setattr(hosts, "open_screen", in_window)
    assert jb_env.edit("my-desert.bmp").level.describe()["track_tiles"] == 599
    assert not (tmp_path / "my-desert.bmp").exists()


def test_only_a_held_key_repeats_and_not_one_whose_release_was_lost(browser, driver):
    for repeat in (False, False, True):
        browser.key("keydown", "s", control=True, repeat=repeat)
    presses = [event for event in driver.screen.events() if event.type == pygame.KEYDOWN]
    assert [command_of(each) for each in presses] == ["ctrl+s"] * 3
    assert [each.repeat for each in presses] == [False, False, True]


@pytest.mark.parametrize(("typed", "command"), [("w", "w"), ("ц", "w"), ("z", "z")])
def test_a_browsers_keys_steer_by_position_on_any_layout(browser, driver, typed, command):
    browser.key("keydown", typed, code="KeyW")
    assert command_of(next(driver.screen.events())) == command
    assert [key.position for key in driver.screen.keys_down()] == ["w"]


def test_a_lost_focus_lets_go_of_keys_and_buttons(browser, driver):
    browser.key("keydown", "ArrowUp")
    browser.send("pointer", x=1, y=1, buttons=1, clicks=1)
    browser.send("release")
    assert [event.type for event in driver.screen.events()][-1] == pygame.MOUSEBUTTONUP
    assert driver.screen.keys_down() == []


def test_a_touchpads_small_moves_add_up_to_notches(browser, driver):
    for _ in range(30):
        browser.send("wheel", dx=0, dy=10)
    assert [event.y for event in driver.screen.events()] == [-1] * 3
