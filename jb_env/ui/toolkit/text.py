"""Text on screen, in a font of the system's, as pygame's own covers few scripts."""

import functools
import unicodedata
import warnings
from pathlib import Path

from jb_env.ui.toolkit.sdl import pygame

_OWN_FONT = str(Path(pygame.__file__ or "").with_name(pygame.font.get_default_font()))
# The first that the system has is used. Those that cover the most scripts come first.
_FONTS = [
    "notosanscjksc", "notosanscjkjp", "microsoftyahei", "pingfangsc", "arialunicodems",
    # On macOS, pygame names a font after its file, unless X11 is installed.
    "arialunicode", "pingfang", "hiraginosansgb",
    "notosans", "segoeui", "dejavusans", "arial",
]  # fmt: skip
_FINER = 4  # Letters are set larger and scaled down, as whole-pixel spacing looks uneven.


def printable(text: str) -> str:
    return "".join(
        "?" if unicodedata.category(mark) in ("Cc", "Cs") else mark
        for mark in unicodedata.normalize("NFC", text)
    )


@functools.lru_cache(maxsize=2048)
def render(
    text: str, size: float, colour: tuple[int, int, int], bold: bool = False
) -> pygame.Surface:
    """One line as a surface."""
    font, text = _font(round(size * _FINER), bold), printable(text)
    if font.size(text)[0] < _FINER:  # SDL refuses a text without width.
        return pygame.Surface((0, 0))
    line = font.render(text, True, colour)
    return pygame.transform.smoothscale(line, [side // _FINER for side in line.get_size()])


@functools.lru_cache(maxsize=2048)
def width(text: str, size: int, bold: bool = False) -> int:
    return int(_font(size * _FINER, bold).size(printable(text))[0] // _FINER)


@functools.lru_cache(maxsize=64)
def wrap(text: str, size: int, room: int) -> list[str]:
    """Lines that fit; a word that is too long, such as a path, is broken."""
    lines = [""]
    for word in text.split():
        if lines[-1] and width(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
            continue
        lines += [""] if lines[-1] else []
        for mark in word:
            if lines[-1] and width(lines[-1] + mark, size) > room:
                lines.append("")
            lines[-1] += mark
    return lines


@functools.lru_cache(maxsize=512)
def shorten(text: str, size: int, room: int, bold: bool = False) -> str:
    """The text, or as much of its end as fits."""
    text = text[-200:]
    if width(text, size, bold) <= room:
        return text
    while text and width(f"…{text}", size, bold) > room:
        text = text[1:]
    return f"…{text}"


@functools.lru_cache(maxsize=128)
def _font(size: int, bold: bool) -> pygame.font.Font:
    pygame.font.init()
    with warnings.catch_warnings(action="ignore"):  # Without any of them, pygame's own will do.
        return pygame.font.SysFont(
            _FONTS,
            size,
            bold,
            constructor=lambda path, *_: pygame.font.Font(path or _OWN_FONT, max(size, 1)),
        )
