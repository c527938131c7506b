"""Showing a screen in a window on the desktop."""

import contextlib
import time
from collections.abc import Callable, Iterator

from jb_env.core.display.window import Window, display_surface
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.keys import key_of
from jb_env.ui.toolkit.painter import SIZE
from jb_env.ui.toolkit.screen import Frame, Program, QuitError, Screen
from jb_env.ui.toolkit.sdl import pygame

_NAP = 0.015  # seconds between two looks for input; pygame's own wait looks far more often


def run_in_window(start: Callable[[Screen], Program]) -> None:
    """Open a window, and run the program that `start` makes until it ends or is closed."""
    screen, held = Screen(), set[str]()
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
            _take_input(window, screen, held)
            while frame.is_still and not screen.has_input and time.monotonic() < until:
                time.sleep(_NAP)
                _take_input(window, screen, held)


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


def _take_input(window: Window, screen: Screen, held: set[str]) -> None:
    for event in _without_late_repeats(window.events(), held):
        if event.type == pygame.MOUSEWHEEL:
            event.mod = pygame.key.get_mods()
        screen.post(event)
    screen.target = display_surface()  # A resize or the full screen may have replaced it.


def _without_late_repeats(
    events: list[pygame.event.Event], held: set[str]
) -> Iterator[pygame.event.Event]:
    """During a slow frame pygame sees no release, so its timer would turn one tap into many."""
    released = {key_of(event).position for event in events if event.type == pygame.KEYUP}
    for event in events:
        if event.type == pygame.KEYUP:
            held.discard(key_of(event).position)
        elif event.type == pygame.KEYDOWN:
            if (key := key_of(event).position) in held & released:
                continue
            held.add(key)
        yield event
