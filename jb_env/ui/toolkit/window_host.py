"""Showing a screen in a window on the desktop."""

import contextlib
import time
from collections.abc import Callable

from jb_env.core.display.window import Window, display_surface
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.painter import SIZE
from jb_env.ui.toolkit.screen import Frame, Program, QuitError, Screen
from jb_env.ui.toolkit.sdl import pygame

_NAP = 0.015  # seconds between two looks for input; pygame's own wait looks far more often


def run_in_window(start: Callable[[Screen], Program]) -> None:
    """Open a window, and run the program that `start` makes until it ends or is closed."""
    screen = Screen()
    with (
        contextlib.closing(Window("jb_env")) as window,
        contextlib.closing(start(screen)) as program,
        contextlib.suppress(StopIteration, QuitError),
    ):
        screen.target = window.surface(*SIZE)
        pygame.key.set_repeat(350, 45)
        while True:
            frame = program.send(None)
            until = time.monotonic() + frame.seconds
            if frame.is_new:
                _show(window, screen, frame)
            _take_input(window, screen)
            while frame.is_still and not screen.has_input and time.monotonic() < until:
                time.sleep(_NAP)
                _take_input(window, screen)


def _show(window: Window, screen: Screen, frame: Frame) -> None:
    if frame.is_still:
        pygame.display.flip()
    else:
        window.flip(1 / frame.seconds)
    if (caption := f"{texts.printable(frame.caption)} - jb_env") != pygame.display.get_caption()[0]:
        pygame.display.set_caption(caption)
    if screen.text_field:
        pygame.key.start_text_input()
        pygame.key.set_text_input_rect(screen.rect(screen.text_field))


def _take_input(window: Window, screen: Screen) -> None:
    for event in window.events():
        if event.type == pygame.MOUSEWHEEL:
            event.mod = pygame.key.get_mods()
        screen.post(event)
    screen.target = display_surface()  # A resize or the full screen may have replaced it.
