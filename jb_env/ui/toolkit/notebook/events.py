"""A browser's mouse and keys, as the pygame events that screens read."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from jb_env.ui.toolkit.keys import Key
from jb_env.ui.toolkit.sdl import pygame

Event = pygame.event.Event

_BUTTONS = {1: pygame.BUTTON_LEFT, 2: pygame.BUTTON_RIGHT, 4: pygame.BUTTON_MIDDLE}  # by their bits
_POSITIONS = {
    "Enter": "return", "NumpadEnter": "enter", "PageUp": "page up", "PageDown": "page down",
    "ShiftLeft": "left shift", "ShiftRight": "right shift", "ControlLeft": "left ctrl",
    "ControlRight": "right ctrl", "AltLeft": "left alt", "AltRight": "right alt",
    "Minus": "-", "Equal": "=", "BracketLeft": "[", "BracketRight": "]", "Backslash": "\\",
    "Semicolon": ";", "Quote": "'", "Backquote": "`", "Comma": ",", "Period": ".", "Slash": "/",
    "IntlBackslash": "<", **{f"Numpad{digit}": f"[{digit}]" for digit in range(10)},
}  # fmt: skip
_NOTCH = 100  # pixels that a browser scrolls for one notch of the wheel


class BrowserEvents:
    def __init__(self) -> None:
        self.size = (1, 1)  # the frame's
        self._pointer, self._buttons = (0.0, 0.0), 0
        self._keys: dict[str, Key] = {}  # those that are down
        self._turned = {"dx": 0.0, "dy": 0.0}  # A touchpad scrolls in parts of a notch.

    def translate(self, message: Mapping[str, Any]) -> Iterator[Event]:
        """`message` is one that view.js sends."""
        held = pygame.KMOD_SHIFT * message.get("shift", 0)
        held += pygame.KMOD_CTRL * message.get("control", 0)
        match message["type"]:
            case "keydown":
                yield from self._press(message, held)
            case "keyup":
                yield from self._release(message["code"])
            case "text":
                yield Event(pygame.TEXTINPUT, text=message["text"])
            case "wheel":
                across, down = (self._notches(axis, message[axis]) for axis in ("dx", "dy"))
                if across or down:
                    yield Event(pygame.MOUSEWHEEL, x=across, y=-down, mod=held)
            case "pointer":
                yield from self._move(message["x"] * self.size[0], message["y"] * self.size[1])
                yield from self._hold(message["buttons"], message["clicks"])
            case "release" | "removed":  # What is let go elsewhere would stay down.
                yield from self._release(*self._keys)
                yield from self._hold(0)

    def _press(self, message: Mapping[str, Any], held: int) -> Iterator[Event]:
        typed, code = message["key"], message["code"]
        if not message["repeat"]:  # macOS tells of no release while Command is down.
            yield from self._release(code)
        position = _POSITIONS.get(code) or re.sub("^(Key|Digit|Arrow)", "", code).lower()
        name = typed.lower() if re.fullmatch("[a-zA-Z]", typed) else position
        key = self._keys[code] = Key(position, name, name)
        yield Event(pygame.KEYDOWN, known_as=key, mod=held, unicode=typed)
        if len(typed) == 1 and not held & pygame.KMOD_CTRL:
            yield Event(pygame.TEXTINPUT, text=typed)

    def _release(self, *codes: str) -> Iterator[Event]:
        for code in codes:
            if key := self._keys.pop(code, None):
                yield Event(pygame.KEYUP, known_as=key)

    def _move(self, x: float, y: float) -> Iterator[Event]:
        moved, self._pointer = (x - self._pointer[0], y - self._pointer[1]), (x, y)
        if any(moved):
            yield Event(pygame.MOUSEMOTION, pos=self._pointer, rel=moved)

    def _hold(self, buttons: int, clicks: int = 1) -> Iterator[Event]:
        changed, self._buttons = buttons ^ self._buttons, buttons
        for bit, button in _BUTTONS.items():
            if changed & bit:
                kind = pygame.MOUSEBUTTONDOWN if buttons & bit else pygame.MOUSEBUTTONUP
                yield Event(kind, pos=self._pointer, button=button, clicks=clicks)

    def _notches(self, axis: str, pixels: float) -> int:
        notches = round((self._turned[axis] + pixels) / _NOTCH)
        self._turned[axis] += pixels - _NOTCH * notches
        return notches
