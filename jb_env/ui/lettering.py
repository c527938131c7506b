"""Text in any script. pygame's own font covers few, so the system's fonts fill the gaps."""

import contextlib
import functools
import importlib
import itertools
import unicodedata
import warnings
from pathlib import Path
from typing import Any

from jb_env.core.window import load_pygame

pygame = load_pygame()
freetype = importlib.import_module("pygame.freetype")

_OWN_FONT = str(Path(pygame.__file__ or "").with_name(pygame.font.get_default_font()))
_WIDE_FONTS = ("notosanscjk", "microsoftyahei", "pingfang", "dejavusans", "notosans", "arial")
_SCRIPT_TAGS = {"ARABIC": "Arab", "HEBREW": "Hebr", "DEVANAGARI": "Deva", "THAI": "Thai"}
_RIGHT_TO_LEFT = ("Arab", "Hebr")
_FINER = 4  # Letters are set larger and scaled down, as whole-pixel spacing looks uneven.


def printable(text: str) -> str:
    return "".join(
        "?" if unicodedata.category(mark) in ("Cc", "Cs") else mark
        for mark in unicodedata.normalize("NFC", text)
    )


@functools.lru_cache(maxsize=512)
def render(text: str, size: int, colour: tuple[int, int, int]) -> Any:
    """One line as a surface of the own font's height, whatever fonts it needs."""
    size *= _FINER
    base = _font(_OWN_FONT, size, None)
    runs = [(_font(path, size, script), run) for path, script, run in _runs(printable(text))]
    line = pygame.Surface(
        (sum(font.size(run)[0] for font, run in runs), base.get_height() * 5 // 4), pygame.SRCALPHA
    )
    line.fill((*colour, 0))
    left = 0
    for font, run in runs:
        with contextlib.suppress(pygame.error):  # A run may have no width.
            top = base.get_height() // 8 + base.get_ascent() - font.get_ascent()
            line.blit(font.render(run, True, colour), (left, top))
        left += font.size(run)[0]
    return pygame.transform.smoothscale(line, [side // _FINER for side in line.get_size()])


def width(text: str, size: int) -> int:
    runs = _runs(printable(text))
    return int(
        sum(_font(path, size * _FINER, tag).size(run)[0] for path, tag, run in runs) // _FINER
    )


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
def shorten(text: str, size: int, room: int) -> str:
    """The text, or as much of its end as fits."""
    text = text[-200:]
    if width(text, size) <= room:
        return text
    while text and width(f"…{text}", size) > room:
        text = text[1:]
    return f"…{text}"


def _runs(text: str) -> list[tuple[str, str | None, str]]:
    styles: list[tuple[str, str | None]] = []
    for mark in text:
        follows = styles and (mark == " " or unicodedata.combining(mark))
        script = _SCRIPT_TAGS.get(unicodedata.name(mark, "?").split()[0])
        styles.append(styles[-1] if follows else (_font_for(mark), script))
    groups = itertools.groupby(zip(styles, text, strict=True), key=lambda pair: pair[0])
    return [(path, tag, "".join(mark for _, mark in group)) for (path, tag), group in groups]


@functools.lru_cache(maxsize=128)
def _font(path: str, size: int, script: str | None) -> Any:
    pygame.font.init()
    font = pygame.font.Font(path, max(size, 1))
    if script:
        with contextlib.suppress(AttributeError, pygame.error):  # Only pygame-ce shapes text.
            font.set_script(script)
            if script in _RIGHT_TO_LEFT:
                font.set_direction(pygame.DIRECTION_RTL)
    return font


@functools.cache
def _font_for(mark: str) -> str:
    if _covers(_OWN_FONT, mark) and unicodedata.name(mark, "?").split()[0] not in _SCRIPT_TAGS:
        return _OWN_FONT
    return next((path for path in _system_fonts() if _covers(path, mark)), _OWN_FONT)


def _covers(path: str, mark: str) -> bool:
    try:
        freetype.init()
        return freetype.Font(path, 12).get_metrics(mark)[0] is not None
    except (OSError, ValueError, pygame.error):
        return False


@functools.cache
def _system_fonts() -> list[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A system without fontconfig has no fonts to offer.
        names = sorted(
            pygame.font.get_fonts(), key=lambda name: (not name.startswith(_WIDE_FONTS), name)
        )
        paths = (pygame.font.match_font(name, bold=True) for name in names)
        return list(dict.fromkeys(path for path in paths if path))
