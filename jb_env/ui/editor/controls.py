"""The editor's controls: what the mouse and the keys do to the document."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from jb_agents.policies.loading import AgentLike
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.tools.editing import Draft, Start
from jb_env.ui.editor import dialogs
from jb_env.ui.editor.canvas import LETTERS
from jb_env.ui.editor.checker import Checker
from jb_env.ui.editor.document import Document
from jb_env.ui.editor.rescue import Rescue
from jb_env.ui.editor.strokes import TOOLS, Stroke
from jb_env.ui.editor.workbench import Workbench
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.keys import command_of
from jb_env.ui.toolkit.screen import QuitError, Screen
from jb_env.ui.toolkit.sdl import pygame
from jb_env.util.errors import UserError

_HINTS = (
    Hint(["click"], "paint", clickable=False),
    Hint(["right-click"], "erase", clickable=False),
    Hint(["b", "l", "x"], "brush, line, box", clickable=False),
    Hint(["ctrl+z"], "undo", clickable=False),
    Hint(["p"], "play from the cursor", clickable=False),
    Hint(["a"], "let the agent play", clickable=False),
)
_LEAVE = Hint(["escape"], "leave")
_SCROLLS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_SCROLLS |= {"page up": (0, -8), "page down": (0, 8)}
_ZOOMS = {"=": 1, "+": 1, "[+]": 1, "-": -1, "[-]": -1, "0": 0}
_SCROLL = 60
_REPEATING = (*_SCROLLS, *_ZOOMS, "ctrl+z", "ctrl+y", "ctrl+shift+z")


class Trials(NamedTuple):
    """How a level is tried out."""

    play: Callable[[BaseLevel, Start], Awaitable[None]]
    watch: Callable[[BaseLevel, AgentLike], Awaitable[None]]
    agent: AgentLike = "ppo"


async def edit(
    screen: Screen, document: Document, trials: Trials, rescues: Path, first: Draft | None = None
) -> None:
    """Edit until the person leaves. `first` is a draft to begin with, in place of the file's."""
    if first:
        document.change(first)
    rescue = Rescue(rescues, document, screen.tell)
    with contextlib.closing(rescue), contextlib.closing(Checker()) as checker:
        with _telling_errors(screen):
            if screen.in_notebook:
                rescue.resume()
            elif not await dialogs.offer_rescue(screen, document, rescue):
                return
        screen.on_removal.append(checker.close)
        await Editor(screen, document, trials, checker, rescue).run()


@contextlib.contextmanager
def _telling_errors(screen: Screen) -> Iterator[None]:
    try:
        yield
    except (UserError, OSError) as error:
        screen.tell(str(error)[:1].upper() + str(error)[1:])


class Editor:
    def __init__(
        self, screen: Screen, document: Document, trials: Trials, checker: Checker, rescue: Rescue
    ) -> None:
        self._screen, self._document, self._editing = screen, document, document.editing
        self._trials, self._checker, self._rescue = trials, checker, rescue
        self.bench = Workbench(document, checker)
        self._stroke: Stroke | None = None
        self._drag = ""  # "overview" or "view", while the mouse moves the view
        self._shown = document.draft  # with the stroke that is under way
        self._known: tuple[Draft | None, Path, bool] = None, document.path, False
        self._is_done = False

    async def run(self) -> None:
        is_closing = False
        while not self._is_done:
            try:
                with _telling_errors(self._screen):
                    if is_closing:
                        await self._leave()
                    else:
                        await self.frame()
                is_closing = is_closing and self._is_done
            except QuitError:
                if is_closing:  # Closed twice: the rescue copy stays.
                    raise
                is_closing = True
        with contextlib.suppress(UserError, OSError):
            if self._document.caller:  # The script may fail before it has used the drawing.
                self._rescue.update()
            else:
                self._rescue.discard()
        if is_closing:
            raise QuitError

    async def frame(self) -> None:
        screen, document = self._screen, self._document
        with _telling_errors(self._screen):
            self._follow_changes()
        self._checker.poll()
        draft = self._shown if self._stroke else document.draft
        hints = _HINTS if screen.in_notebook else (*_HINTS, _LEAVE)
        self.bench.draw(screen, screen.begin("editor", hints), draft, screen.mouse)
        caption = f"Editing {document.path.name}" + ", unsaved" * document.is_changed
        await screen.rest(caption, news=self._checker.poll if self._checker.is_busy else None)
        for event in screen.events():
            if self._is_done:
                return
            with _telling_errors(self._screen):
                await self._handle(event)
                self._follow_changes()

    def _follow_changes(self) -> None:
        """Have a new draft checked, and keep its rescue copy."""
        document, draft = self._document, self._known[0]
        if self._known == (now := (document.draft, document.path, document.is_changed)):
            return
        self._known = now
        self.bench.viewport.lay(self.bench.viewport.area, document.draft.cells.shape)
        if draft is not document.draft:
            self._checker.ask(document.level(), document.warnings())
        self._rescue.update()

    async def _handle(self, event: pygame.event.Event) -> None:
        command = command_of(event)
        if event.type == pygame.MOUSEWHEEL:
            self._turn_wheel(event)
        elif hasattr(event, "at"):
            self._use_mouse(event)
        elif command in _SCROLLS:
            self.bench.viewport.scroll(*(_SCROLL * way for way in _SCROLLS[command]))
        elif self._stroke:
            self._stroke = None if command == "escape" else self._stroke
        elif command and (command in _REPEATING or not getattr(event, "repeat", False)):
            await self._obey(command)

    def _turn_wheel(self, event: pygame.event.Event) -> None:
        viewport, held = self.bench.viewport, getattr(event, "mod", 0)
        if viewport.is_long and not held & (pygame.KMOD_CTRL | pygame.KMOD_META):
            viewport.scroll(_SCROLL * event.x, -_SCROLL * event.y)
        elif event.y:
            viewport.zoom(event.y, self._screen.mouse)

    def _use_mouse(self, event: pygame.event.Event) -> None:
        viewport, canvas = self.bench.viewport, self.bench.canvas
        if event.type == pygame.MOUSEBUTTONDOWN and event.button <= pygame.BUTTON_RIGHT:
            if event.button == pygame.BUTTON_MIDDLE:
                self._drag = "view"
            elif canvas.is_in_overview(event.at):
                self._drag = "overview"
            elif not self._stroke and (cell := viewport.cell_at(event.at)):
                erases = event.button == pygame.BUTTON_RIGHT
                brush = self._editing.brushes[-1] if erases else self.bench.brush
                self._stroke = Stroke(self.bench.tool, brush, cell)
                self._paint(self._stroke)
        if self._drag == "overview":
            canvas.follow_overview(event.at)
        elif self._drag and event.type == pygame.MOUSEMOTION:
            viewport.scroll(*(-length for length in self._screen.point(event.rel)))
        if self._stroke and (end := viewport.nearest_cell(event.at)) != self._stroke.end:
            self._stroke.move_to(end)
            self._paint(self._stroke)
        if event.type == pygame.MOUSEBUTTONUP and event.button <= pygame.BUTTON_RIGHT:
            if self._stroke:
                self._document.change(self._shown)
            self._stroke, self._drag = None, ""

    def _paint(self, stroke: Stroke) -> None:
        self._shown = self._document.draft  # as it stays if the game refuses the stroke
        self._shown = self._editing.paint(self._shown, stroke.cells, stroke.brush)

    async def _obey(self, command: str) -> None:
        screen, document, bench = self._screen, self._document, self.bench
        verb, _, subject = command.partition(" ")
        brushes = {str(number): brush for number, brush in enumerate(self._editing.brushes, 1)}
        if command in brushes:
            bench.brush = brushes[command]
        elif command in TOOLS:
            bench.tool = TOOLS[command]
        elif command in _ZOOMS:
            bench.viewport.zoom(_ZOOMS[command], screen.mouse)
        elif command == "r":
            bench.shows_route = not bench.shows_route
        elif command == "ctrl+z":
            document.undo()
        elif command in ("ctrl+y", "ctrl+shift+z"):
            document.redo()
        elif command in ("ctrl+s", "ctrl+shift+s"):
            if await dialogs.save(screen, document, renaming="shift" in command):
                screen.tell(f"Saved {document.path.name}", 1.5)
        elif command == "ctrl+n":
            document.change(await dialogs.new_draft(screen, document) or document.draft)
        elif command == "p":
            await self._play()
        elif command in ("a", "e"):
            await self._trials.watch(
                self._level(), self._trials.agent if command == "a" else "expert"
            )
        elif command == "escape" and not screen.in_notebook:
            await self._leave()
        elif verb in ("less", "more", "set"):
            await self._change_setting(verb, subject)
        elif verb == "note":
            for note in self._checker.notes[int(subject) - 1 : int(subject)]:
                if place := bench.canvas.place_of(note):
                    bench.viewport.look_at(place)
        elif verb == "place" and (review := self._checker.review):
            for spot in review.places[LETTERS.index(subject) :][:1]:
                if corners := bench.canvas.corners_of(spot):
                    (top, left), (bottom, right) = corners
                    bench.viewport.look_at(((top + bottom) / 2, (left + right) / 2))

    async def _change_setting(self, verb: str, name: str) -> None:
        draft = self._document.draft
        setting = next(each for each in self._editing.settings if each.name == name)
        if verb == "set":
            value = await dialogs.ask_value(self._screen, setting, draft.settings[name])
        else:
            at = setting.values.index(draft.settings[name])
            at += setting.stride if verb == "more" else -setting.stride
            value = setting.values[min(max(at, 0), len(setting.values) - 1)]
        self._document.change(self._editing.change(draft, name, value))

    def _level(self) -> BaseLevel:
        if isinstance(level := self._document.level(), Note):
            raise UserError(f"This cannot be played yet, as {level.message}")
        return level

    async def _play(self) -> None:
        self._level()
        draft, cell = self._document.draft, self.bench.viewport.cell_at(self._screen.mouse)
        start = self._editing.start_at(draft, cell) if cell else Start(draft)
        await self._trials.play(self._editing.level_of(start.draft, self._document.name), start)

    async def _leave(self) -> None:
        self._stroke = None
        self._is_done = await dialogs.may_leave(self._screen, self._document)
