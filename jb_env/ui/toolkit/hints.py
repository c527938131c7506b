"""The line of key hints at the foot of a screen. A click on a key's picture presses it."""

from collections.abc import Sequence
from typing import NamedTuple

from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.painter import EDGE, FAINT, INK, RAISED, Painter

_ARROWS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SHORT_NAMES = {"escape": "Esc", "return": "Enter", "enter": "Keypad Enter"}
_SIZE, _CAP, _GAP = 14, 24, 22


class Hint(NamedTuple):
    keys: Sequence[str]
    words: str
    clickable: bool = True


def key_label(key: str) -> str:
    return _SHORT_NAMES.get(key, key.title()) + " arrow" * (key in _ARROWS)


def draw_hints(painter: Painter, area: Area, hints: Sequence[Hint]) -> None:
    size = next((s for s in range(_SIZE, 9, -1) if _width(hints, s) < area.width - 16), 9)
    x = area.x - _width(hints, size) / 2
    for hint in hints:
        for key in hint.keys:
            cap = Area(x, area.y - _CAP / 2, _cap_width(key, size), _CAP)
            _draw_cap(painter, cap, key, size)
            x = cap.right + 4
            if hint.clickable:
                words = texts.width(hint.words, size) + 8 if len(hint.keys) == 1 else 0
                painter.buttons.setdefault(key, cap._replace(width=cap.width + words))
        painter.text(hint.words, x + 3, area.y, size, FAINT)
        x += texts.width(hint.words, size) + _GAP


def _width(hints: Sequence[Hint], size: int) -> float:
    caps = sum(_cap_width(key, size) + 4 for hint in hints for key in hint.keys)
    return caps + sum(texts.width(hint.words, size) + _GAP for hint in hints) - _GAP


def _cap_width(key: str, size: int) -> float:
    return _CAP if key in _ARROWS else max(texts.width(key_label(key), size - 1) + 14, _CAP)


def _draw_cap(painter: Painter, cap: Area, key: str, size: int) -> None:
    painter.box(cap, RAISED, EDGE, 4, 1)
    if key not in _ARROWS:
        painter.text(key_label(key), cap.x, cap.y, size - 1, INK, "center")
        return
    across, down = _ARROWS[key]  # Drawn, as not every font has arrows.
    corners = [(5, 0), (-3, 5), (-3, -5)]
    painter.shape(
        [(cap.x + a * across + b * down, cap.y + a * down + b * across) for a, b in corners], INK
    )
