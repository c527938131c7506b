import contextlib

import pytest
from ui.desktop import Desktop
from ui.driver import Browser, Driver, Idle

from jb_env.ui import watching
from jb_env.ui.arcade import storage
from jb_env.ui.editor import controls
from jb_env.ui.toolkit import hosts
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


@pytest.fixture
def browser(driver, tmp_path, monkeypatch):
    browser = Browser(driver)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(storage.platformdirs, "user_data_path", lambda *_, **__: tmp_path / "data")
    monkeypatch.setattr(controls, "Checker", Idle)
    for module in (hosts, watching):
        monkeypatch.setattr(module, "open_screen", browser.open)
    return browser
