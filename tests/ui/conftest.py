import contextlib

import pytest
from ui.desktop import Desktop
from ui.driver import Driver


@pytest.fixture
def desktop(tmp_path):
    with contextlib.closing(Desktop(tmp_path)) as desktop:
        yield desktop


@pytest.fixture
def driver(tmp_path, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    driver = Driver(tmp_path / "data")
    with driver.arcade:
        yield driver
