"""A screen on which nothing changes is not drawn again."""

import contextlib
import math

import pytest
from ui.driver import game_of

from jb_env.ui.editor.document import Document
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.viewer.lineup import Lineup

GAME = game_of("JB-Minesweeper-v0")


def until_at_rest(driver):
    while not (driver.frame.is_still and driver.frame.seconds == math.inf):
        yield


def test_menus_wait_for_input(driver):
    assert not driver.run(driver.arcade.lobby, until_at_rest(driver))
    assert not driver.run(driver.arcade.menu(GAME).run, until_at_rest(driver))


def test_a_paused_viewer_rests_once_its_timeline_is_whole(driver):
    (episode,) = next(Lineup("JB-Ice-v0", {}, ["ppo"]).rounds())

    def script():
        assert not driver.frame.is_still
        yield from driver.press("space")
        yield from until_at_rest(driver)
        assert driver.shows(f"of {episode.steps:,} ")
        tick, driver.frame_seconds = viewer.tick, 60
        yield from driver.press("space")
        assert viewer.tick == tick  # The pause is not made up for.

    viewer = driver.arcade.viewer(game_of("JB-Ice-v0"), "Test")
    driver.run(lambda: viewer.watch([[episode]]), script())
    assert episode.ending


@pytest.mark.slow
def test_the_editor_draws_its_check_when_it_comes_and_then_rests(driver, tmp_path):
    document = Document(GAME, tmp_path / "mine.txt")
    first = document.editing.paint(document.draft, [(0, 0)], document.editing.brushes[0])
    with contextlib.closing(driver.arcade.menu(GAME).edit(document, first)) as program:
        drawn = 0
        while (frame := program.send(None)).seconds < math.inf:
            drawn += frame.is_new
            pygame.time.wait(int(1000 * frame.seconds))
        assert frame.is_new
        assert drawn <= 2  # the draft, and its warnings
        assert "r" in driver.screen.buttons  # It shows or hides the review's route.


def test_a_rest_ends_when_its_notice_is_due_to_go():
    screen = Screen()
    screen.tell("Saved", 30)
    screen.begin("menu")
    with contextlib.closing(screen.rest("")) as rest:
        assert rest.send(None).seconds == pytest.approx(30, abs=5)
        assert not rest.send(None).is_new
