"""Which keys work which controls."""

from collections.abc import Iterable, Mapping, Sequence

from jb_env.gamekit.tools.hand_play import Controls
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.hints import key_label
from jb_env.ui.toolkit.keys import Key, key_of
from jb_env.ui.toolkit.sdl import pygame
from jb_env.util.errors import UserError

ARCADE_KEYS = {
    "Pause, save or leave": ("escape", "p"),
    "Start again": ("r",),
    "Sound on or off": ("f9",),
    "Full screen": ("f11",),
}
_BUTTONS = {1: "left", 3: "right"}


def key_names(keys: Iterable[str]) -> str:
    return " or ".join(key_label(key) for key in keys)


class Bindings:
    def __init__(
        self,
        defaults: Mapping[str, Sequence[str]],
        chosen: Mapping[str, Sequence[str]],
        *,
        by_position: bool = True,
    ) -> None:
        """The first release stored keys by their labels, and those keep their meaning."""
        self.keys = {control: list(chosen.get(control, keys)) for control, keys in defaults.items()}
        self.by_position = by_position or not chosen

    def bind(self, control: str, key: Key) -> None:
        """Give a control one key. A control that loses its last key gets the freed ones."""
        if any(key.name in keys for keys in ARCADE_KEYS.values()):
            raise UserError(f"{key.name.title()} belongs to the arcade; choose another key")
        freed, name = self.keys[control], self._name(key)
        for other, keys in self.keys.items():
            self.keys[other] = [each for each in keys if each != name] or freed
        self.keys[control] = [name]

    def _name(self, key: Key) -> str:
        return key.position if self.by_position else key.label or key.position

    def _worked_by(self, keys: Iterable[Key]) -> list[str]:
        names = map(self._name, keys)
        return [control for name in names for control, own in self.keys.items() if name in own]

    def controls(
        self, events: Sequence[pygame.event.Event], down: Iterable[Key], frame: Area
    ) -> Controls:
        """One frame's input. `frame` is the area that the game fills."""
        presses = [key_of(e) for e in events if e.type == pygame.KEYDOWN and not e.repeat]
        pointer, click = None, None
        for event in events:
            is_mouse = event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN)
            if is_mouse and click is None and frame.holds(event.at):
                pointer = frame.share(event.at)
                click = _BUTTONS.get(getattr(event, "button", 0))
        return Controls(
            set(self._worked_by(down)),
            tuple(self._worked_by(presses)),
            pointer,
            click,  # type: ignore[arg-type]
        )
