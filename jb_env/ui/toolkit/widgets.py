"""Menus and prompts, by keyboard and mouse. Each returns once the person has answered."""

import functools
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeAlias

from jb_env.kernels.types import Array
from jb_env.ui.toolkit import text as texts
from jb_env.ui.toolkit.area import Area
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.keys import Key, is_key, key_of
from jb_env.ui.toolkit.painter import DISABLED, EDGE, FAINT, GOLD, INK, NIGHT, PANEL, mix
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.ui.toolkit.text_field import TextField

# Gives a canvas, or None if there is nothing to show. It is called only once it is needed.
Preview: TypeAlias = Callable[[], Array | None]

LOADING = "Loading"
_ENTER = ("return", "enter")
_ROW, _LEAST_ROW, _LINE = 50, 38, 28
_BACK = Hint(["escape"], "back")
_MENU_HINTS = (Hint(["up", "down"], "choose"), Hint(["return"], "select"), _BACK)


class Item(NamedTuple):
    label: str
    note: str = ""
    enabled: bool = True
    preview: Preview | None = None  # shown beside the menu while this item is chosen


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
    result: str = ""  # in large letters under the title
    footnote: str = ""
    lists_names: bool = False  # The items are users' text, which the pixel font cannot write.

    def draw(self, screen: Screen, hints: Sequence[Hint], *, passing: bool = False) -> Area:
        """Returns the room that is left."""
        behind = screen.scenery if self.behind is None else self.behind
        whole = screen.begin("" if passing else self.title, hints, behind)
        title, room = whole.centred(1000, min(whole.height, 760) - 36).cut_top(70)
        screen.lettering(
            self.title, title.x, title.y, 5 if self.result else 7, GOLD, "center", NIGHT
        )
        if self.result:
            result, room = room.cut_top(76)
            screen.lettering(self.result, result.x, result.y - 6, 8, INK, "center", NIGHT)
        if self.subtitle:
            line, room = room.cut_top(30)
            screen.text(self.subtitle, line.x, line.y, 19, INK, "center", room=line.width)
        if self.footnote:
            line, room = room.cut_bottom(22, 6)
            screen.text(self.footnote, line.x, line.y, 14, INK, "center", room=line.width)
        return self._draw_box(screen, room.cut_top(12)[1])

    def _draw_box(self, screen: Screen, room: Area) -> Area:
        width = 880 if self.text else 560
        lines = [
            line for part in self.text.splitlines() for line in texts.wrap(part, 17, width - 56)
        ]
        if not (lines or self.table):
            return room
        heights = [25 if line else 10 for line in lines]
        gap = 12 * bool(lines and self.table)
        box, room = room.cut_top(sum(heights) + _LINE * len(self.table) + gap + 28, 14)
        box = box.centred(width, box.height)
        screen.box(box, PANEL, EDGE, 0)
        y = box.top + 14
        for line, height in zip(lines, heights, strict=True):
            screen.text(line, box.left + 28, y + height / 2, 17)
            y += height
        for number, row in enumerate(self.table):
            middle, paint = y + gap + _LINE * (number + 0.5), GOLD if row.marked else INK
            room_left = 480 - texts.width(row.right, 18)
            screen.text(row.left, box.x - 250, middle, 18, paint, bold=True, room=room_left)
            screen.text(row.right, box.x + 250, middle, 18, paint, "midright")
        return room


async def choose(
    screen: Screen,
    page: Page,
    items: Sequence[Item],
    chosen: int = 0,
    back_keys: Sequence[str] = (),
) -> int | None:
    """The index of the item that the person selects, or None for Esc."""
    usable = [index for index, item in enumerate(items) if item.enabled]
    place, first = usable.index(chosen) if chosen in usable else 0, 0
    previews: dict[Preview, Array | None] = {}
    may_repeat = False  # An arrow key that is still held from a game must not move the choice.
    while True:
        room = page.draw(screen, _MENU_HINTS)
        if any(item.preview for item in items):
            side, room = room.cut_right(500, 30)
            if preview := items[usable[place]].preview:
                if preview not in previews:
                    previews[preview] = preview()
                _draw_preview(screen, previews[preview], side)
        count = max(int(room.height // _LEAST_ROW), 1)
        first = min(max(first, usable[place] - count + 1), usable[place])
        shown = range(first, min(first + count, len(items)))
        boxes = _draw_items(screen, page, items, shown, usable[place], room)
        await screen.rest(page.title)
        for event in screen.events():
            if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                under = [i for i, box in boxes.items() if box.holds(event.at) and i in usable]
                place = usable.index(under[0]) if under else place
                if under and event.type == pygame.MOUSEBUTTONDOWN and event.button == 1:
                    return under[0]
            elif event.type == pygame.MOUSEWHEEL:
                place = min(max(place - event.y, 0), len(usable) - 1)
            elif is_key(event, "up", "down", repeats=may_repeat):
                step = 1 if is_key(event, "down", repeats=True) else -1
                place, may_repeat = (place + step) % len(usable), True
            elif is_key(event, *_ENTER):
                return usable[place]
            elif is_key(event, "escape", *back_keys):
                return None


async def select(screen: Screen, page: Page, labels: Sequence[str], chosen: int = 0) -> str | None:
    """`choose`, for a menu of plain labels."""
    index = await choose(screen, page, [Item(label) for label in labels], chosen)
    return None if index is None else labels[index]


def _draw_preview(screen: Screen, canvas: Array | None, room: Area) -> None:
    if canvas is not None:
        frame = screen.picture(canvas, room.inset(4, 10))
        screen.box(frame.inset(-4), None, EDGE, 0, 4)


def _draw_items(
    screen: Screen, page: Page, items: Sequence[Item], shown: range, chosen: int, room: Area
) -> dict[int, Area]:
    is_wide = page.lists_names or any(len(item.label) + len(item.note) > 28 for item in items)
    pitch = min(room.height / len(shown), _ROW)
    column = room.centred(min(680 if is_wide else 440, room.width), pitch * len(shown))
    if page.text or page.table or page.lists_names:
        column = column._replace(top=room.top)
    boxes = {}
    for index, slot in zip(shown, column.split(len(shown), 1), strict=True):
        item, fill = items[index], GOLD if index == chosen else PANEL
        box = boxes[index] = slot._replace(height=pitch - 6)
        screen.box(box, mix(fill, NIGHT, 0.45), radius=0)
        screen.box(box._replace(height=box.height - 3), fill, radius=0)
        paint = NIGHT if index == chosen else INK if item.enabled else DISABLED
        x, y = box.left + 20, box.y - 1
        if page.lists_names:
            room_left = box.width - 52 - texts.width(item.note, 16)
            screen.text(item.label, x, y, 19, paint, bold=True, room=room_left)
        else:
            screen.lettering(item.label, x, y, 2, paint)
        screen.text(item.note, box.right - 20, y, 16, FAINT if paint == INK else paint, "midright")
    if len(shown) < len(items):
        share = column.height / len(items)
        bar = Area(column.right + 10, column.top + shown.start * share, 6, len(shown) * share)
        screen.box(bar, FAINT)
    return boxes


async def show(screen: Screen, page: Page) -> None:
    await select(screen, page, ["Back"])


async def show_loading(screen: Screen) -> None:
    page = Page("Loading", "The first start of a game compiles it, which takes a moment")
    page.draw(screen, (), passing=True)
    await screen.rest(LOADING, 0)


async def ask(
    screen: Screen, page: Page, answer: str = "", longest: int = 4096, prompt: str = ""
) -> str | None:
    """A line of text in any script, or None for Esc."""
    field = TextField(answer, longest)
    while True:
        room = page.draw(screen, (Hint(["return"], "done"), _BACK))
        label, rest = room.cut_top(room.height / 6)[1].cut_top(40)
        screen.text(prompt, label.x, label.y, 19, INK, "center")
        line, rest = rest.centred(680, rest.height).cut_top(56, 20)
        field.draw(screen, line)
        button = screen.buttons["enter"] = rest.cut_top(42)[0].centred(160, 42)
        screen.box(button, GOLD, radius=0)
        screen.lettering("OK", button.x, button.y, 2, NIGHT, "center")
        await screen.rest(prompt or page.title)
        for event in screen.events():
            if is_key(event, "escape", *_ENTER) and not field.composing:
                return None if is_key(event, "escape") else field.text.strip()
            field.handle(event)


async def ask_key(screen: Screen, page: Page) -> Key | None:
    """The next key that is pressed, or None for Esc."""
    while True:
        page.draw(screen, [Hint(["escape"], "keep it as it is")])
        await screen.rest(page.title)
        for event in screen.events():
            if is_key(event, "escape"):
                return None
            if event.type == pygame.KEYDOWN and not event.repeat:
                return key_of(event)


def typed_path(folder: Path, typed: str) -> Path:
    return folder / os.path.expanduser(typed.strip("\"'"))  # noqa: PTH111 (never raises)


async def pick_path(
    screen: Screen,
    title: str,
    folder: Path,
    suffixes: Sequence[str],
    *,
    whole_folder: bool = False,
    preview: Callable[[Path], Array | None] | None = None,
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
            if path.is_dir():
                choices.append((Item(path.name, "folder"), path))
            elif path.suffix.lower() in suffixes:
                picture = functools.partial(preview, path) if preview else None
                choices.append((Item(path.name, preview=picture), path))
        if whole_folder and any(not item.note for item, _ in choices[2:]):
            choices.insert(1, (Item("Play this whole folder"), folder))
        page = Page(title, str(folder), lists_names=True)
        index = await choose(screen, page, [item for item, _ in choices])
        if index is None:
            return None
        item, target = choices[index]
        if target is None:
            if typed := await ask(screen, Page("Path", "A file, or a folder of them")):
                return typed_path(folder, typed)
        elif item.note:
            folder = target
        else:
            return target
