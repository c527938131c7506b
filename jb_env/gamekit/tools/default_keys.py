"""Keys for a game without an adapter, from the names of its actions."""

import re
import string
from collections.abc import Sequence

from jb_env.util.errors import UnsupportedError

_ARROWS = {
    "left": "left", "west": "left", "right": "right", "east": "right",
    "up": "up", "north": "up", "forward": "up", "down": "down", "south": "down", "back": "down",
}  # fmt: skip
_IDLE = {"noop", "no op", "none", "nothing", "do nothing", "idle", "wait", "stay", "stand", "coast"}
# P pauses, and R starts again.
_SPARE = [key for key in "1234567890" + string.ascii_lowercase if key not in "pr"]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def controls_of(names: Sequence[str], *, is_turn_based: bool) -> list[list[str]]:
    """The controls that make each action.

    In real time, an idle action needs none, and one such as "left + fire" needs two, if "left"
    and "fire" are actions too.
    """
    needs = [[name] for name in names]
    single = {" ".join(_words(name)): name for name in names}
    for action, name in enumerate(() if is_turn_based else names):
        parts = [" ".join(_words(part)) for part in name.split("+")] if "+" in name else None
        parts = parts or _words(name)
        if " ".join(parts) in _IDLE and [] not in needs:
            needs[action] = []
        elif len(parts) > 1 and all(part in single for part in parts):
            needs[action] = [single[part] for part in parts]
    return needs


def assign_keys(controls: Sequence[str]) -> dict[str, str]:
    """An arrow for a direction, Space for the first other control, and then their own letters."""
    keys: dict[str, str] = {}
    for control in sorted(controls, key=lambda name: len(_words(name))):
        arrows = [_ARROWS[word] for word in _words(control) if word in _ARROWS]
        if len(arrows) == 1 and arrows[0] not in keys.values():
            keys[control] = arrows[0]
    for control in (each for each in controls if each not in keys):
        wanted = ["space", *(mark for mark in control.lower() if mark in _SPARE), *_SPARE]
        if not (free := [key for key in wanted if key not in keys.values()]):
            raise UnsupportedError(
                f"this game has {len(controls)} actions, which is more than there are keys for, "
                f"so it cannot be played by hand"
            )
        keys[control] = free[0]
    return {control: keys[control] for control in controls}
