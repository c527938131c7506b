"""Names for keys that work on every keyboard layout."""

import string
from typing import NamedTuple

from jb_env.ui.toolkit.sdl import pygame

BUTTON = pygame.event.custom_type()  # a click on a button; it has a `command`

_MARKS = {
    "MINUS": "-", "EQUALS": "=", "LEFTBRACKET": "[", "RIGHTBRACKET": "]", "BACKSLASH": "\\",
    "SEMICOLON": ";", "APOSTROPHE": "'", "GRAVE": "`", "COMMA": ",", "PERIOD": ".", "SLASH": "/",
    "NONUSBACKSLASH": "<",
}  # fmt: skip
# What a US keyboard prints on each key that other layouts change.
_POSITIONS = {
    getattr(pygame, f"KSCAN_{name}"): _MARKS.get(name, name.lower())
    for name in (*string.ascii_uppercase, *string.digits, *_MARKS)
}

# Layouts put these on different keys, with or without Shift, so what a key types is what counts.
_TYPED_COMMANDS = {*"+-=", *string.digits}


class Key(NamedTuple):
    position: str  # for game controls: the key's name on a US keyboard
    name: str  # for commands: the Latin letter on it, or without one its position
    label: str  # pygame's name for it in the present layout, often empty


def key_of(event: pygame.event.Event) -> Key:
    if known := getattr(event, "known_as", None):  # It comes from a browser.
        return Key(*known)
    label = str(pygame.key.name(event.key))
    scancode = getattr(event, "scancode", 0)
    position = _POSITIONS.get(scancode) or label or f"key {scancode}"
    return Key(position, label if len(label) == 1 and label.isalpha() else position, label)


def is_key(event: pygame.event.Event, *names: str, repeats: bool = False) -> bool:
    """Whether an event is a fresh press of one of these keys, or with `repeats` a held one."""
    if event.type == BUTTON:
        return event.command in names
    return bool(
        event.type == pygame.KEYDOWN
        and key_of(event).name in names
        and (repeats or not event.repeat)
    )


def command_of(event: pygame.event.Event) -> str:
    """A button's command, or a key with its modifiers, such as "ctrl+shift+z"; else ""."""
    if event.type != pygame.KEYDOWN:
        return str(event.command) if event.type == BUTTON else ""
    held = getattr(event, "mod", 0)
    control = "ctrl+" * bool(held & (pygame.KMOD_CTRL | pygame.KMOD_META))
    if (typed := getattr(event, "unicode", "")) in _TYPED_COMMANDS and not control:
        return typed
    return control + "shift+" * bool(held & pygame.KMOD_SHIFT) + key_of(event).name
