"""The screens without a display, driven by events that a script posts between frames."""

import contextlib
import functools
import time
from unittest import mock

import numpy as np

from jb_env.gamekit.registry import lookup, one_entry_per_game
from jb_env.ui.arcade.menus import Arcade
from jb_env.ui.editor.checker import Checker
from jb_env.ui.toolkit import screen as screens
from jb_env.ui.toolkit.notebook.events import BrowserEvents
from jb_env.ui.toolkit.screen import QuitError, Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.widgets import LOADING

GAME_IDS = [entry.env_id for entry in one_entry_per_game()]
_MODIFIERS = {"ctrl": pygame.KMOD_CTRL, "shift": pygame.KMOD_SHIFT}
_MOST_FRAMES = 3000


def game_of(env_id):
    return lookup(env_id).game


class Idle(Checker):
    """A checker whose process is never started."""

    poll = close = lambda _: None


class Driver:
    """A script is a generator, which yields to let a frame be drawn. The clock is its own."""

    def __init__(self, folder):
        self.arcade = Arcade(Screen(), folder)
        self.screen, self.frame_seconds, self._now = self.arcade.screen, 1 / 60, 0.0
        self.texts, self.title = {}, ""  # each text of this frame, with its place
        self.frame = None  # as the screen handed it over

    def run(self, start, script):
        """Run a program and a script. Returns whether the program ended before the script did."""
        screen = self.screen

        def noting(draw, words, *rest, **options):
            self.texts[words] = rest[:2]
            draw(words, *rest, **options)

        clock = mock.Mock(time, perf_counter=lambda: self._now, monotonic=lambda: self._now)
        spies = {n: functools.partial(noting, getattr(screen, n)) for n in ("text", "lettering")}
        with (
            mock.patch.multiple(screen, **spies),
            mock.patch.object(screens, "time", clock),
            contextlib.closing(start()) as program,
        ):
            for _ in range(_MOST_FRAMES):
                self.texts = {}
                try:
                    self.frame = program.send(None)
                except (StopIteration, QuitError):
                    assert next(script, "over") == "over", "the program has ended early"
                    return True
                self._now, self.title = self._now + self.frame_seconds, self.frame.caption
                if self.title != LOADING and next(script, "over") == "over":
                    return False
                self.post(pygame.WINDOWEXPOSED)  # A screen at rest is then drawn again.
        raise AssertionError(f"stuck on {self.title}")

    def post(self, kind, **attributes):
        self.screen.post(pygame.event.Event(kind, **attributes))

    def shows(self, words):
        return words in " ".join(self.texts)

    def until(self, title):
        while self.title != title:
            yield

    def press(self, keys):
        for combination in keys.split():
            *held, name = combination.split("+")
            key, mod = pygame.key.key_code(name), sum(_MODIFIERS[each] for each in held)
            self.post(pygame.KEYDOWN, key=key, mod=mod)
            self.post(pygame.KEYUP, key=key, mod=mod)
            yield

    def type(self, text):
        self.post(pygame.TEXTINPUT, text=text)
        yield from self.press("return")

    def select(self, label):
        """Choose a menu's item by the mouse."""
        x, y = self.texts[label]
        yield from self.drag((x + 5, y))

    def drag(self, *points, button=1):
        pixels = np.rint(np.array(points) * self.screen.scale).astype(int).tolist()
        self.post(pygame.MOUSEBUTTONDOWN, pos=pixels[0], button=button)
        for pixel in pixels[1:]:
            self.post(pygame.MOUSEMOTION, pos=pixel, rel=(0, 0))
        self.post(pygame.MOUSEBUTTONUP, pos=pixels[-1], button=button)
        yield

    def click(self, command):
        yield from self.drag(self.screen.buttons[command].at(0.5, 0.5))


class Browser:
    """Stands in for a widget's host. `script` is what the person does in the next widget."""

    def __init__(self, driver):
        self.driver, self._events, self.script = driver, BrowserEvents(), iter(())
        driver.screen.in_notebook = True

    def open(self, start):
        has_ended = self.driver.run(lambda: start(self.driver.screen), self.script)
        assert not (has_ended and self.driver.screen.in_notebook)

    def send(self, kind, **details):
        for event in self._events.translate({"type": kind, **details}):
            self.driver.screen.post(event)

    def key(self, kind, key, **details):
        code = f"Key{key.upper()}" if len(key) == 1 else key
        self.send(kind, **{"key": key, "code": code, "repeat": False} | details)

    def press(self, *keys, **held):
        for key in keys:
            self.key("keydown", key, **held)
            self.key("keyup", key, **held)
            yield

    def click(self, x, y, button=1, clicks=1):
        for buttons in (button, 0):
            self.send("pointer", x=x, y=y, buttons=buttons, clicks=clicks)
        yield
