"""A browser's mouse and keys, as the pygame events that screens read."""

from collections.abc import Iterator, Mapping
from typing import Any

from jb_env.ui.toolkit.keys import Key
from jb_env.ui.toolkit.sdl import pygame

Event = pygame.event.Event

_BUTTONS = {1: pygame.BUTTON_LEFT, 2: pygame.BUTTON_RIGHT, 3: pygame.BUTTON_MIDDLE}
_CLICKS = {"pointer_down": pygame.MOUSEBUTTONDOWN, "pointer_up": pygame.MOUSEBUTTONUP}
_MODIFIERS = {"Shift": pygame.KMOD_SHIFT, "Control": pygame.KMOD_CTRL, "Meta": pygame.KMOD_META}
_KEY_NAMES = {" ": "space", "Enter": "return", "PageUp": "page up", "PageDown": "page down"}
_NOTCH = 100  # pixels that a browser scrolls for one notch of the wheel


class BrowserEvents:
    def __init__(self) -> None:
        self.scale = 1.0  # the frame's pixels to one of the page's
        self._pointer = (0.0, 0.0)
        self._turned = {"dx": 0.0, "dy": 0.0}  # A touchpad scrolls in parts of a notch.

    def translate(self, event: Mapping[str, Any]) -> Iterator[Event]:
        """`event` is one of jupyter-rfb's."""
        kind = event["type"]
        held = sum(_MODIFIERS.get(name, 0) for name in event.get("modifiers", ()))
        if kind in ("key_down", "key_up"):
            yield from _key_events(event["key"], held, is_down=kind == "key_down")
        elif kind == "wheel":
            across, down = (self._notches(axis, event[axis]) for axis in ("dx", "dy"))
            if across or down:
                yield Event(pygame.MOUSEWHEEL, x=across, y=-down, mod=held)
        elif kind in (*_CLICKS, "pointer_move"):
            (x, y), self._pointer = (
                self._pointer,
                (event["x"] * self.scale, event["y"] * self.scale),
            )
            if kind == "pointer_move":
                moved = self._pointer[0] - x, self._pointer[1] - y
                yield Event(pygame.MOUSEMOTION, pos=self._pointer, rel=moved)
            elif event["button"] in _BUTTONS:
                yield Event(_CLICKS[kind], pos=self._pointer, button=_BUTTONS[event["button"]])

    def _notches(self, axis: str, pixels: float) -> int:
        notches = round((self._turned[axis] + pixels) / _NOTCH)
        self._turned[axis] += pixels - _NOTCH * notches
        return notches


def _key_events(typed: str, held: int, *, is_down: bool) -> Iterator[Event]:
    """A browser tells what a key types, and not where it is."""
    name = _KEY_NAMES.get(typed, typed.removeprefix("Arrow").lower())
    key = {"known_as": Key(name, name, name), "mod": held}
    # Also before a press, as a release gets lost if Shift or the focus changed meanwhile.
    yield Event(pygame.KEYUP, key)
    if is_down:
        yield Event(pygame.KEYDOWN, key, unicode=typed)
        if len(typed) == 1 and not held & (pygame.KMOD_CTRL | pygame.KMOD_META):
            yield Event(pygame.TEXTINPUT, text=typed)
