"""The arcade's menus."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from jb_env import __version__
from jb_env.core.art import pack
from jb_env.core.errors import FormatError, UserError
from jb_env.core.game import Game
from jb_env.core.jit import Array
from jb_env.core.play import Course
from jb_env.core.registry import ENTRIES, lookup
from jb_env.core.replay import SUFFIX, Replay, load_replay
from jb_env.ui.cabinet import Cabinet
from jb_env.ui.playing import Playing
from jb_env.ui.reload import Reloader, telling_warnings
from jb_env.ui.sitting import Sitting
from jb_env.ui.stage import QuitError, Stage
from jb_env.ui.widgets import Item, Page, choose, pick_path, show, show_loading

# Plays the level and start of the given, still empty, replay.
Rival: TypeAlias = Callable[[Replay], Replay]

COVERS = Path(__file__).with_name("covers")
_ABOUT = (
    "jb_env is a suite of reinforcement-learning environments. What you play here is the very "
    "env that agents train on, one tick at a time, and each game that ends is kept as a replay.\n\n"
    "The rules follow the originals; the code, art and levels are this project's own, under the "
    "MIT licence.\n\nYour saves, rankings and replays are in {folder}"
)


class Arcade:
    def __init__(self, rivals: Mapping[str, Rival], data_folder: Path | None = None) -> None:
        self._rivals, self._data_folder = rivals, data_folder
        self._stage = Stage()

    def __enter__(self) -> "Arcade":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._stage.close()
        return kind is QuitError

    def lobby(self) -> None:
        games = list(dict.fromkeys(entry.game for entry in ENTRIES.values()))
        items = [*(Item(game.title, cover=_cover(game)) for game in games), Item("Quit")]
        page, index = Page("Arcade", "Choose a game"), 0
        while (chosen := choose(self._stage, page, items, index)) not in (None, len(games)):
            index = chosen or 0
            self.menu(games[index])

    def menu(self, game: type[Game]) -> None:
        cabinet = Cabinet(self._stage, game, self._data_folder)
        about = Page("About", f"jb_env {__version__}", _ABOUT.format(folder=cabinet.storage.folder))
        screens: dict[str, Callable[[], None]] = {
            "New game": lambda: self._new_game(cabinet),
            "Continue": lambda: self._continue(cabinet),
            "Race a ghost": lambda: self._race(cabinet),
            "Load map": lambda: self._load_map(cabinet),
            "Ranking": cabinet.ranking_screen,
            "Settings": cabinet.settings_screen,
            "Help": cabinet.help_screen,
            "About": lambda: show(self._stage, about),
        }
        if not cabinet.hands.has_ghosts:
            del screens["Race a ghost"]
        labels, index = [*screens, "Other games", "Quit"], 0
        while True:
            can_continue = cabinet.storage.has("save")
            items = [Item(s, "", can_continue or s != "Continue", _cover(game)) for s in labels]
            chosen = choose(self._stage, Page(game.title), items, index)
            if chosen is None or labels[chosen] == "Other games":
                return
            if labels[index := chosen] == "Quit":
                raise QuitError
            with cabinet.telling_errors():
                screens[labels[index]]()

    def play(
        self,
        env_id: str,
        options: Mapping[str, Any],
        start: Mapping[str, Any] | None = None,
        rival: Rival | None = None,
    ) -> None:
        """Start an unranked game at once. A level given by its path reloads when it is saved."""
        cabinet = Cabinet(self._stage, lookup(env_id).game, self._data_folder)

        def begin() -> Sitting:
            return self._sit(cabinet, Course("", env_id, options), start, rival)

        level = options.get("level")
        reloader = Reloader(level, begin, self._stage.tell) if isinstance(level, Path) else None
        with telling_warnings(self._stage.tell):
            sitting = begin()
            self._stage.tell(cabinet.key_hint(), 4)  # A warning takes its place.
        Playing(cabinet, sitting, reloader).run()

    def _sit(
        self,
        cabinet: Cabinet,
        course: Course,
        start: Mapping[str, Any] | None = None,
        rival: Rival | None = None,
    ) -> Sitting:
        if rival and not cabinet.hands.has_ghosts:
            raise UserError(f"{cabinet.game.title} has no ghosts to race; leave out the ghost")
        show_loading(self._stage)
        options = {**cabinet.switches(), **course.options}
        sitting = Sitting.new(course.env_id, options, start, course.title or None)
        if rival:
            sitting.race(rival(sitting.replay))
        return sitting

    def _choose_course(self, cabinet: Cabinet, index: int = 0) -> Course | None:
        courses, rankings = cabinet.hands.courses, cabinet.storage.rankings()
        finished, items = cabinet.storage.settings().finished, []
        for place, course in enumerate(courses):
            locked = (
                cabinet.hands.unlocks_in_order
                and place
                and courses[place - 1].title not in finished
            )
            best = [cabinet.describe(each.value) for each in rankings.get(course.title, [])]
            items.append(Item(course.title, "locked" if locked else "".join(best[:1]), not locked))
        all_open = all(item.enabled for item in items)
        page = Page(
            "New game", cabinet.game.title if all_open else "Finishing a level unlocks the next"
        )
        chosen = choose(self._stage, page, items, index)
        return None if chosen is None else courses[chosen]

    def _new_game(self, cabinet: Cabinet) -> None:
        courses, index = cabinet.hands.courses, 0
        if len(courses) == 1:
            Playing(cabinet, self._sit(cabinet, courses[0])).run()
            return
        while course := self._choose_course(cabinet, index):
            index = courses.index(course)
            Playing(cabinet, self._sit(cabinet, course)).run()

    def _continue(self, cabinet: Cabinet) -> None:
        def parse(document: dict[str, Any]) -> Sitting:
            sitting = Sitting.from_json(document)
            if type(sitting.batch.game) is not cabinet.game:
                raise FormatError("it is from another game")
            return sitting

        show_loading(self._stage)
        if sitting := cabinet.storage.read("save", parse):
            Playing(cabinet, sitting, is_saved=True).run()

    def _race(self, cabinet: Cabinet) -> None:
        labels = [*self._rivals, "A replay…"]
        index = choose(self._stage, Page("Race a ghost", "Against whom?"), list(map(Item, labels)))
        if index == len(self._rivals):
            replays = cabinet.storage.folder / "replays"
            folder = replays if replays.is_dir() else Path.cwd()
            if path := pick_path(self._stage, "Replay", folder, [SUFFIX]):
                self.race_replay(load_replay(path))
        elif index is not None and (course := self._choose_course(cabinet)):
            Playing(cabinet, self._sit(cabinet, course, rival=self._rivals[labels[index]])).run()

    def race_replay(self, replay: Replay) -> None:
        self.play(replay.env_id, replay.options, replay.reset_options, lambda _: replay)

    def _load_map(self, cabinet: Cabinet) -> None:
        game = cabinet.game
        suffixes, is_run = game.level_type.suffixes, game.levels_form_run
        if path := pick_path(self._stage, "Load map", Path.cwd(), suffixes, whole_folder=is_run):
            self.play(cabinet.hands.courses[0].env_id, {"level": path})


@functools.cache
def _cover(game: type[Game]) -> Array | None:
    with contextlib.suppress(FileNotFoundError), Image.open(COVERS / f"{game.name}.png") as picture:
        return pack(np.asarray(picture.convert("RGB")))
    return None
