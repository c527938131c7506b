"""Which keys work which controls."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from jb_env.gamekit.hand_play import Controls
from jb_env.ui.toolkit.text import pygame
from jb_env.util.errors import UserError

ARCADE_KEYS = {"Pause, save or leave": ("escape", "p"), "Start again": ("r",)}
_BUTTONS = {1: "left", 3: "right"}


def key_names(keys: Iterable[str]) -> str:
    return " or ".join(key.title() for key in keys)


class Bindings:
    def __init__(
        self, defaults: Mapping[str, Sequence[str]], chosen: Mapping[str, Sequence[str]]
    ) -> None:
        self.keys = {control: list(chosen.get(control, keys)) for control, keys in defaults.items()}

    def bind(self, control: str, key: str) -> None:
        """Give a control one key. A control that loses its last key gets the freed ones."""
        if any(key in keys for keys in ARCADE_KEYS.values()):
            raise UserError(f"{key.title()} belongs to the arcade; choose another key")
        freed = self.keys[control]
        for other, keys in self.keys.items():
            self.keys[other] = [each for each in keys if each != key] or freed
        self.keys[control] = [key]

    def controls(self, events: Sequence[Any], down: set[str], frame: Any) -> Controls:
        """One frame's input. `frame` is the rectangle that the game fills in the window."""
        presses = [
            pygame.key.name(e.key) for e in events if e.type == pygame.KEYDOWN and not e.repeat
        ]
        pointer, click = None, None
        for event in events:
            is_mouse = event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN)
            if is_mouse and click is None and frame.collidepoint(event.pos):
                x, y = event.pos
                pointer = (x - frame.left) / frame.width, (y - frame.top) / frame.height
                click = _BUTTONS.get(getattr(event, "button", 0))
        return Controls(
            {control for control, keys in self.keys.items() if down.intersection(keys)},
            tuple(control for key in presses for control, keys in self.keys.items() if key in keys),
            pointer,
            click,  # type: ignore[arg-type]
        )
