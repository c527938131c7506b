"""One game's corner of the arcade: its files, and the screens that show and change them."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jb_env.core import files
from jb_env.core.errors import UserError
from jb_env.core.game import Game
from jb_env.core.jit import Array
from jb_env.ui.bindings import ARCADE_KEYS, Bindings, key_names
from jb_env.ui.stage import Stage
from jb_env.ui.storage import NAME_LENGTH, PLACES, Ranked, Storage
from jb_env.ui.widgets import Item, Page, Row, ask, ask_key, choose, pick_path, show

_NAMELESS = "Player"
_LARGEST_RANKING = 100_000


class Cabinet:
    def __init__(self, stage: Stage, game: type[Game], data_folder: Path | None) -> None:
        self.stage, self.game, self.hands = stage, game, game.hand_play()
        self.storage = Storage(game.name, data_folder, stage.tell)
        self._lowest_wins = self.hands.ranks_by == "time"
        self._last_name = ""

    @contextlib.contextmanager
    def telling_errors(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError) as error:
            self.stage.tell(str(error))

    def bindings(self) -> Bindings:
        return Bindings(self.hands.keys, self.storage.settings().keys)

    def switches(self) -> dict[str, Any]:
        """The env options that Settings rules."""
        chosen, defaults = self.storage.settings().switches, self.game.options
        return {
            o.name: chosen.get(o.name, o.default) for o in defaults if o.name in self.hands.switches
        }

    def describe(self, result: float) -> str:
        if not self._lowest_wins:
            return f"{result:,.0f} points"
        minutes, hundredths = divmod(round(result * 100), 6000)
        return f"{minutes}:{hundredths / 100:05.2f}"

    def note_finished(self, course: str) -> None:
        settings = self.storage.settings()
        if course not in settings.finished:
            self.storage.store_settings(settings._replace(finished=[*settings.finished, course]))

    def enter_ranking(self, course: str, result: float, behind: Array | None) -> None:
        place = self.storage.place_for(course, result, lowest_wins=self._lowest_wins)
        if place is None or not (result or self._lowest_wins):
            return
        page = Page("Your name", f"{self.describe(result)} takes place {place + 1}", behind=behind)
        name = None
        try:
            name = ask(self.stage, page, self._last_name, NAME_LENGTH)
        finally:  # The result stands even if the window is closed now.
            entry = Ranked(name or _NAMELESS, result)
            place = self.storage.rank(course, entry, lowest_wins=self._lowest_wins)
        self._last_name = name or ""
        choose(self.stage, self._ranking_page(course, place), [Item("Go on")])

    def _ranking_page(self, course: str, marked: int | None = None) -> Page:
        ranking = self.storage.rankings().get(course, [])[:PLACES]
        rows = [
            Row(f"{place + 1}.   {each.name}", self.describe(each.value), place == marked)
            for place, each in enumerate(ranking)
        ]
        rows += [Row(f"{place + 1}.", "-") for place in range(len(rows), PLACES)]
        return Page("Ranking", course, table=rows)

    def ranking_screen(self) -> None:
        titles, shown = [course.title for course in self.hands.courses], 0
        original = self.hands.original_ranking
        labels = ["Next table"] * (len(titles) > 1) + [f"Import {original}…"] * bool(original)
        while True:
            page = self._ranking_page(titles[shown])
            index = choose(self.stage, page, list(map(Item, [*labels, "Back"])))
            if index is None or index == len(labels):
                return
            if labels[index] == "Next table":
                shown = (shown + 1) % len(titles)
            elif path := pick_path(self.stage, "Import", Path.cwd(), [Path(original or "").suffix]):
                with self.telling_errors():
                    self.import_ranking(path)

    def import_ranking(self, path: Path) -> None:
        """Merge the original's ranking into ours. Importing it twice adds nothing."""
        with files.naming(path):
            found = self.hands.read_original_ranking(files.read_bytes(path, _LARGEST_RANKING))
        course = self.hands.courses[0].title
        known, added = self.storage.rankings().get(course, []), 0
        for name, score in reversed(found):
            entry = Ranked(name or _NAMELESS, score)
            if entry in known:
                known.remove(entry)
            elif score > 0:
                added += self.storage.rank(course, entry, lowest_wins=False) is not None
        self.stage.tell(f"Imported {added} of the {len(found)} scores in {path.name}")

    def settings_screen(self) -> None:
        index: int | None = 0
        while True:
            switches, bindings = self.switches(), self.bindings()
            items = [Item(_spoken(name), "on" if on else "off") for name, on in switches.items()]
            items += [Item(_spoken(name), key_names(keys)) for name, keys in bindings.keys.items()]
            items += [Item("Restore the default keys"), Item("Back")]
            index = choose(self.stage, Page("Settings", self.game.title), items, index or 0)
            if index is None or index == len(items) - 1:
                return
            name = [*switches, *bindings.keys, ""][index]
            with self.telling_errors():
                if name in switches:
                    switches[name] = not switches[name]
                elif name and (key := ask_key(self.stage, Page("Press a key", _spoken(name)))):
                    bindings.bind(name, key)
                keys = bindings.keys if name else {}
                changed = self.storage.settings()._replace(keys=keys, switches=switches)
                self.storage.store_settings(changed)

    def key_hint(self) -> str:
        keys = {**self.bindings().keys, "pause": ["escape"]}
        return "  ·  ".join(f"{key_names(names[:1])}: {name}" for name, names in keys.items())

    def help_screen(self) -> None:
        keys = {**self.bindings().keys, **ARCADE_KEYS}
        rows = [Row(_spoken(control), key_names(names)) for control, names in keys.items()]
        show(self.stage, Page("Help", self.game.title, self.hands.help, rows))


def _spoken(name: str) -> str:
    return name.replace("_", "-").capitalize()
