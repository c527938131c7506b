"""Menus and prompts, by keyboard and mouse. Each runs until the person has answered."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jb_env.kernels.jit import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.keys import Key, is_key, key_of
from jb_env.ui.toolkit.screen import EDGE, FAINT, GOLD, INK, NIGHT, PANEL, WIDTH, Screen
from jb_env.ui.toolkit.text import pygame

_ENTER = ("return", "enter")
_ROW, _TOP, _BOTTOM = 48, 160, 660
_LINE = 29
_DISABLED = (92, 103, 148)
_MENU_HINT = "Arrows or mouse: choose      Enter: select      Esc: back"


class Item(NamedTuple):
    label: str
    note: str = ""
    enabled: bool = True
    cover: Array | None = None  # shown beside the menu while this item is chosen


class Row(NamedTuple):
    """A line of a table."""

    left: str
    right: str
    marked: bool = False


@dataclass
class Page:
    """What stands above a menu or a prompt."""

    title: str
    subtitle: str = ""
    text: str = ""
    table: Sequence[Row] = ()
    behind: Array | None = None  # a game's canvas

    def draw(self, screen: Screen, hint: str) -> float:
        """Returns the height at which the page's own content ends."""
        screen.clear(self.behind, veiled=True)
        screen.heading(self.title, 72)
        screen.text(texts.shorten(self.subtitle, 21, 860), WIDTH / 2, 127, 21, INK, "center")
        screen.text(hint, WIDTH / 2, 694, 15, FAINT, "center")
        lines = [line for part in self.text.splitlines() for line in texts.wrap(part, 19, 700)]
        if not (lines or self.table):
            return _TOP
        height = _LINE * (len(lines) + len(self.table)) + 36 + 12 * bool(lines and self.table)
        screen.box(screen.rect(100, _TOP, 760, height), PANEL, EDGE)
        y = _TOP + 18 + _LINE / 2
        for line in lines:
            screen.text(line, 130, y, 19)
            y += _LINE
        y += 12 * bool(lines)
        for row in self.table:
            paint = GOLD if row.marked else INK
            screen.text(texts.shorten(row.left, 21, 420), 200, y, 21, paint)
            screen.text(row.right, 760, y, 21, paint if row.marked else FAINT, "midright")
            y += _LINE
        return _TOP + height + 20


def choose(
    screen: Screen,
    page: Page,
    items: Sequence[Item],
    chosen: int = 0,
    back_keys: Sequence[str] = (),
) -> int | None:
    """The index of the item that the person selects, or None for Esc."""
    usable = [index for index, item in enumerate(items) if item.enabled]
    place, first = usable.index(chosen) if chosen in usable else 0, 0
    while True:
        top = page.draw(screen, _MENU_HINT)
        room = max(int((_BOTTOM - top) // _ROW), 1)
        first = min(max(first, usable[place] - room + 1), usable[place])
        shown = range(first, min(first + room, len(items)))
        if top == _TOP:
            top += (room - len(shown)) * _ROW / 2.6
        boxes = _draw_items(screen, items, shown, usable[place], top)
        screen.flip(page.title)
        for event in screen.events():
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                under = [
                    i for i, box in boxes.items() if box.collidepoint(event.pos) and i in usable
                ]
                place = usable.index(under[0]) if under else place
                if under and event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
                    return under[0]
            elif event.type == pygame.MOUSEWHEEL:
                place = min(max(place - event.y, 0), len(usable) - 1)
            elif event.type == pygame.KEYDOWN and event.key in (pygame.K_UP, pygame.K_DOWN):
                place = (place + (1 if event.key == pygame.K_DOWN else -1)) % len(usable)
            elif is_key(event, *_ENTER):
                return usable[place]
            elif is_key(event, "escape", *back_keys):
                return None


def _draw_items(
    screen: Screen, items: Sequence[Item], shown: range, chosen: int, top: float
) -> dict[int, Any]:
    has_covers = any(item.cover is not None for item in items)
    is_wide = any(len(item.label) + len(item.note) > 26 for item in items)
    left, width = (60, 360) if has_covers else (160, 640) if is_wide else (270, 420)
    boxes = {}
    for index in shown:
        item, y = items[index], top + (index - shown.start) * _ROW
        boxes[index] = screen.rect(left, y, width, _ROW - 6)
        screen.box(boxes[index], GOLD if index == chosen else PANEL)
        paint = NIGHT if index == chosen else INK if item.enabled else _DISABLED
        label = texts.shorten(item.label, 22, width - 52 - texts.width(item.note, 18))
        screen.text(label, left + 20, y + 21, 22, paint)
        note_paint = FAINT if paint == INK else paint
        screen.text(item.note, left + width - 20, y + 21, 18, note_paint, "midright")
    if len(shown) < len(items):
        share = len(shown) * _ROW / len(items)
        bar = screen.rect(left + width + 10, top + shown.start * share, 6, len(shown) * share)
        screen.box(bar, FAINT)
    if (cover := items[chosen].cover) is not None:
        frame = screen.window.place(cover, screen.rect(460, _TOP + 10, 440, 460))
        pygame.draw.rect(screen.surface, EDGE, frame.inflate(6, 6), 3, 4)
    return boxes


def show(screen: Screen, page: Page) -> None:
    choose(screen, page, [Item("Back")])


def show_loading(screen: Screen) -> None:
    Page("Loading", "The first start of a game compiles it, which takes a moment").draw(screen, "")
    screen.flip("Loading")


def ask(screen: Screen, page: Page, answer: str = "", longest: int = 4096) -> str | None:
    """A line of text in any script, or None for Esc."""
    pygame.key.start_text_input()
    composing = ""
    while True:
        top = max(page.draw(screen, "Type, then press Enter      Esc: back"), 300)
        field, button = screen.rect(160, top, 640, 56), screen.rect(400, top + 76, 160, 42)
        screen.box(field, PANEL, GOLD)
        screen.text(texts.shorten(f"{answer}{composing}_", 26, 600), 180, top + 28, 26)
        screen.box(button, GOLD)
        screen.text("OK", WIDTH / 2, top + 97, 22, NIGHT, "center")
        pygame.key.set_text_input_rect(field)
        screen.flip(page.title)
        for event in screen.events():
            if event.type == pygame.TEXTINPUT:
                answer, composing = (answer + event.text)[:longest], ""
            elif event.type == pygame.TEXTEDITING:
                composing = event.text
            elif composing:
                continue  # These keys belong to the input method.
            elif event.type == pygame.KEYDOWN and event.key == pygame.K_BACKSPACE:
                answer = answer[:-1]
            elif is_key(event, "escape"):
                return None
            elif is_key(event, *_ENTER) or (
                event.type == pygame.MOUSEBUTTONDOWN and button.collidepoint(event.pos)
            ):
                return answer.strip()


def ask_key(screen: Screen, page: Page) -> Key | None:
    """The next key that is pressed, or None for Esc."""
    while True:
        page.draw(screen, "Esc: keep it as it is")
        screen.flip(page.title)
        for event in screen.events():
            if event.type == pygame.KEYDOWN and not event.repeat:
                return None if event.key == pygame.K_ESCAPE else key_of(event)


def pick_path(
    screen: Screen, title: str, folder: Path, suffixes: Sequence[str], *, whole_folder: bool = False
) -> Path | None:
    """A file with one of these suffixes, from a picker or typed."""
    while True:
        try:
            found = sorted(
                folder.iterdir(), key=lambda path: (path.is_file(), path.name.casefold())
            )
        except OSError as error:
            screen.tell(f"{folder} cannot be opened: {error.strerror}")
            found = []
        choices: list[tuple[Item, Path | None]] = [(Item("Type a path…"), None)]
        choices.append((Item("..", "up one folder"), folder.parent))
        for path in (path for path in found if not path.name.startswith(".")):
            if path.is_dir() or path.suffix.lower() in suffixes:
                choices.append((Item(path.name, "folder" if path.is_dir() else ""), path))
        if whole_folder and any(not item.note for item, _ in choices[2:]):
            choices.insert(1, (Item("Play this whole folder"), folder))
        index = choose(screen, Page(title, str(folder)), [item for item, _ in choices])
        if index is None:
            return None
        item, target = choices[index]
        if target is None:
            if typed := ask(screen, Page("Path", "A file, or a folder of them")):
                return folder / os.path.expanduser(typed.strip("\"'"))  # noqa: PTH111 (never raises)
        elif item.note:
            folder = target
        else:
            return target
