import contextlib

import pytest
from ui.desktop import Desktop
from ui.driver import Driver

from jb_env.ui.toolkit.sdl import pygame


@pytest.fixture
def desktop(tmp_path):
    with contextlib.closing(Desktop(tmp_path)) as desktop:
        yield desktop


@pytest.fixture
def driver(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    driver = Driver(tmp_path / "data")
    pygame.display.init()  # Without it, pygame knows no key by its name.
    with contextlib.closing(driver.arcade):
        yield driver
    pygame.display.quit()
