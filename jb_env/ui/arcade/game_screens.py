"""One game's ranking, settings and help screens."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from jb_env.gamekit.game import Game
from jb_env.gamekit.tools import hand_play_of
from jb_env.gamekit.tools.hand_play import Course
from jb_env.ui.arcade.bindings import ARCADE_KEYS, Bindings, key_names
from jb_env.ui.arcade.levels import courses_of
from jb_env.ui.arcade.storage import NAME_LENGTH, PLACES, Ranked, Settings, Storage
from jb_env.ui.toolkit.hints import Hint
from jb_env.ui.toolkit.screen import Screen
from jb_env.ui.toolkit.sound import Speaker
from jb_env.ui.toolkit.widgets import Item, Page, Row, ask, ask_key, choose, pick_path, show
from jb_env.util import documents, files
from jb_env.util.errors import UserError

_NAMELESS = "Player"
_ALL_GAMES = "arcade"  # the folder of the settings that they share
_LARGEST_RANKING = 100_000


def open_speaker(data_folder: Path | None, tell: Callable[[str], None]) -> Speaker:
    switches = Storage(_ALL_GAMES, data_folder, tell).settings().switches
    return Speaker(muted=not switches.get("sound", True))


class GameScreens:
    def __init__(
        self, screen: Screen, speaker: Speaker, game: type[Game], data_folder: Path | None
    ) -> None:
        self.speaker, self._shared = speaker, Storage(_ALL_GAMES, data_folder, screen.tell)
        self.screen, self.game, self.hand_play = screen, game, hand_play_of(game)
        self.storage = Storage(game.name, data_folder, screen.tell)
        self._lowest_wins = self.hand_play.ranks_by == "time"
        self._last_name = ""

    @contextlib.contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.screen.tell(str(error))

    def courses(self) -> list[Course]:
        return courses_of(self.game, self.storage.levels_folder)

    def switch_sound(self) -> None:
        self.speaker.muted = not self.speaker.muted
        self.speaker.play(["coin"])
        self._shared.store_settings(Settings({}, {"sound": not self.speaker.muted}, []))

    def bindings(self) -> Bindings:
        settings = self.storage.settings()
        return Bindings(self.hand_play.keys, settings.keys, by_position=settings.keys_by_position)

    def switches(self) -> dict[str, Any]:
        """The env options that Settings controls."""
        chosen, defaults = self.storage.settings().switches, self.game.options
        return {
            o.name: chosen.get(o.name, o.default)
            for o in defaults
            if o.name in self.hand_play.switches
        }

    def describe(self, result: float) -> str:
        if not self._lowest_wins:
            return f"{result:,.0f} points"
        minutes, hundredths = divmod(round(result * 100), 6000)
        return f"{minutes}:{hundredths / 100:05.2f}"

    def note_finished(self, course: str) -> None:
        settings = self.storage.settings()
        if course not in settings.finished:
            self.storage.store_settings(replace(settings, finished=[*settings.finished, course]))

    async def enter_ranking(self, course: str, result: float, end: Page) -> None:
        """If the result takes a place, ask for a name, and put the ranking on the `end` page."""
        place = self.storage.place_for(course, result, lowest_wins=self._lowest_wins)
        if place is None or not (result or self._lowest_wins):
            return
        page = dataclasses.replace(end, subtitle=f"That takes place {place + 1} in {course}")
        name = None
        try:
            name = await ask(self.screen, page, self._last_name, NAME_LENGTH, "Your name")
        finally:  # The result stands even if the window is closed now.
            entry = Ranked(name or _NAMELESS, result)
            place = self.storage.rank(course, entry, lowest_wins=self._lowest_wins)
        self._last_name = name or ""
        end.table = self._ranking_page(course, place).table

    def _ranking_page(self, course: str, marked: int | None = None) -> Page:
        ranking = self.storage.rankings().get(course, [])[:PLACES]
        rows = [
            Row(f"{place + 1}.   {each.name}", self.describe(each.value), place == marked)
            for place, each in enumerate(ranking)
        ]
        rows += [Row(f"{place + 1}.", "-") for place in range(len(rows), PLACES)]
        return Page("Ranking", course, table=rows)

    async def ranking_screen(self) -> None:
        titles = [course.title for course in (*self.hand_play.courses, *self.courses())]
        titles, shown = list(dict.fromkeys([*titles, *self.storage.rankings()])), 0
        original = self.hand_play.original_ranking
        labels = ["Next table"] * (len(titles) > 1) + [f"Import {original}"] * bool(original)
        while True:
            page = self._ranking_page(titles[shown])
            index = await choose(self.screen, page, list(map(Item, [*labels, "Back"])))
            if index is None or index == len(labels):
                return
            if labels[index] == "Next table":
                shown = (shown + 1) % len(titles)
            elif path := await pick_path(
                self.screen, "Import", Path.cwd(), [Path(original or "").suffix]
            ):
                with self.telling_errors():
                    self.import_ranking(path)

    def import_ranking(self, path: Path) -> None:
        """Merge the original's ranking into ours. Importing it twice adds nothing."""
        with documents.naming(path):
            found = self.hand_play.read_original_ranking(files.read_bytes(path, _LARGEST_RANKING))
        course = self.hand_play.courses[0].title
        known, added = self.storage.rankings().get(course, []), 0
        for name, score in reversed(found):
            entry = Ranked(name or _NAMELESS, score)
            if entry in known:
                known.remove(entry)
            elif score > 0:
                added += self.storage.rank(course, entry, lowest_wins=False) is not None
        self.screen.tell(f"Imported {added} of the {len(found)} scores in {path.name}")

    async def settings_screen(self) -> None:
        index: int | None = 0
        while True:
            switches, bindings = self.switches(), self.bindings()
            items = [Item(_label(name), "on" if on else "off") for name, on in switches.items()]
            items += [
                Item(self._purpose(name), key_names(keys)) for name, keys in bindings.keys.items()
            ]
            items += [Item("Restore the default keys")]
            items += [Item("Sound", "off" if self.speaker.muted else "on"), Item("Back")]
            index = await choose(self.screen, Page("Settings", self.game.title), items, index or 0)
            if index is None or index == len(items) - 1:
                return
            with self.telling_errors():
                if index == len(items) - 2:
                    self.switch_sound()
                    continue
                name = [*switches, *bindings.keys, ""][index]
                if name in switches:
                    switches[name] = not switches[name]
                elif name and (
                    key := await ask_key(self.screen, Page("Press a key", self._purpose(name)))
                ):
                    bindings.bind(name, key)
                keys = bindings.keys if name else {}
                changed = replace(self.storage.settings(), keys=keys, switches=switches)
                self.storage.store_settings(replace(changed, keys_by_position=bindings.by_position))

    def key_hints(self, escape: str) -> list[Hint]:
        keys = self.bindings().keys
        hints = [
            Hint([key for control in controls for key in keys[control][:1]], words, clickable=False)
            for words, controls in self.hand_play.hints.items()
        ]
        sound = [] if self.screen.in_notebook else [Hint(["f9"], "sound")]
        return [*hints, Hint(["r"], "start again"), *sound, Hint(["escape"], escape)]

    def _purpose(self, control: str) -> str:
        """What a control does, such as "Steer left"."""
        for words, controls in self.hand_play.hints.items():
            if control in controls:
                return _label(words if len(controls) == 1 else f"{words} {control}")
        return control

    async def help_screen(self) -> None:
        keys = {**self.bindings().keys, **ARCADE_KEYS}
        rows = [Row(self._purpose(control), key_names(names)) for control, names in keys.items()]
        await show(self.screen, Page("Help", self.game.title, self.hand_play.help, rows))


def _label(name: str) -> str:
    return name.replace("_", "-").capitalize()
