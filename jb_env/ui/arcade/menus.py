"""The arcade's menus."""

import contextlib
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from PIL import Image

from jb_env import __version__
from jb_env.gamekit.game import Game
from jb_env.gamekit.hand_play import Course
from jb_env.gamekit.registry import lookup, one_entry_per_game
from jb_env.graphics.pixels import pack
from jb_env.kernels.jit import Array
from jb_env.recording.replay import SUFFIX, Replay, load_replay
from jb_env.ui.arcade.game_screens import GameScreens
from jb_env.ui.arcade.play_screen import PlayScreen
from jb_env.ui.arcade.playthrough import Playthrough
from jb_env.ui.arcade.reload import Reloader, telling_warnings
from jb_env.ui.toolkit.screen import QuitError, Screen
from jb_env.ui.toolkit.widgets import Item, Page, choose, pick_path, show, show_loading
from jb_env.util.errors import FormatError, UserError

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
        self._screen = Screen()

    def __enter__(self) -> "Arcade":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._screen.close()
        return kind is QuitError

    def lobby(self) -> None:
        games = [entry.game for entry in one_entry_per_game()]
        items = [*(Item(game.title, cover=_cover(game)) for game in games), Item("Quit")]
        page, index = Page("Arcade", "Choose a game"), 0
        while (chosen := choose(self._screen, page, items, index)) not in (None, len(games)):
            index = chosen or 0
            self.menu(games[index])

    def menu(self, game: type[Game]) -> None:
        screens = GameScreens(self._screen, game, self._data_folder)
        about = Page("About", f"jb_env {__version__}", _ABOUT.format(folder=screens.storage.folder))
        actions: dict[str, Callable[[], None]] = {
            "New game": lambda: self._new_game(screens),
            "Continue": lambda: self._continue(screens),
            "Race a ghost": lambda: self._race(screens),
            "Load map": lambda: self._load_map(screens),
            "Ranking": screens.ranking_screen,
            "Settings": screens.settings_screen,
            "Help": screens.help_screen,
            "About": lambda: show(self._screen, about),
        }
        if not screens.hand_play.has_ghosts:
            del actions["Race a ghost"]
        labels, index = [*actions, "Other games", "Quit"], 0
        while True:
            can_continue = screens.storage.has("save")
            items = [Item(s, "", can_continue or s != "Continue", _cover(game)) for s in labels]
            chosen = choose(self._screen, Page(game.title), items, index)
            if chosen is None or labels[chosen] == "Other games":
                return
            if labels[index := chosen] == "Quit":
                raise QuitError
            with screens.telling_errors():
                actions[labels[index]]()

    def play(
        self,
        env_id: str,
        options: Mapping[str, Any],
        start: Mapping[str, Any] | None = None,
        rival: Rival | None = None,
    ) -> None:
        """Start an unranked game at once. A level given by its path reloads when it is saved."""
        screens = GameScreens(self._screen, lookup(env_id).game, self._data_folder)

        def begin() -> Playthrough:
            return self._start(screens, Course("", env_id, options), start, rival)

        level = options.get("level")
        reloader = Reloader(level, begin, self._screen.tell) if isinstance(level, Path) else None
        with telling_warnings(self._screen.tell):
            playthrough = begin()
            self._screen.tell(screens.key_hint(), 4)  # A warning takes its place.
        PlayScreen(screens, playthrough, reloader).run()

    def _start(
        self,
        screens: GameScreens,
        course: Course,
        start: Mapping[str, Any] | None = None,
        rival: Rival | None = None,
    ) -> Playthrough:
        if rival and not screens.hand_play.has_ghosts:
            raise UserError(f"{screens.game.title} has no ghosts to race; leave out the ghost")
        show_loading(self._screen)
        options = {**screens.switches(), **course.options}
        playthrough = Playthrough.new(course.env_id, options, start, course.title or None)
        if rival:
            playthrough.race(rival(playthrough.replay))
        return playthrough

    def _choose_course(self, screens: GameScreens, index: int = 0) -> Course | None:
        courses, rankings = screens.hand_play.courses, screens.storage.rankings()
        finished, items = screens.storage.settings().finished, []
        for place, course in enumerate(courses):
            locked = (
                screens.hand_play.unlocks_in_order
                and place
                and courses[place - 1].title not in finished
            )
            best = [screens.describe(each.value) for each in rankings.get(course.title, [])]
            items.append(Item(course.title, "locked" if locked else "".join(best[:1]), not locked))
        all_open = all(item.enabled for item in items)
        page = Page(
            "New game", screens.game.title if all_open else "Finishing a level unlocks the next"
        )
        chosen = choose(self._screen, page, items, index)
        return None if chosen is None else courses[chosen]

    def _new_game(self, screens: GameScreens) -> None:
        courses, index = screens.hand_play.courses, 0
        if len(courses) == 1:
            PlayScreen(screens, self._start(screens, courses[0])).run()
            return
        while course := self._choose_course(screens, index):
            index = courses.index(course)
            PlayScreen(screens, self._start(screens, course)).run()

    def _continue(self, screens: GameScreens) -> None:
        def parse(document: dict[str, Any]) -> Playthrough:
            playthrough = Playthrough.from_json(document)
            if type(playthrough.view.game) is not screens.game:
                raise FormatError("it is from another game")
            return playthrough

        show_loading(self._screen)
        if playthrough := screens.storage.read("save", parse):
            PlayScreen(screens, playthrough, is_saved=True).run()

    def _race(self, screens: GameScreens) -> None:
        labels = [*self._rivals, "A replay…"]
        index = choose(self._screen, Page("Race a ghost", "Against whom?"), list(map(Item, labels)))
        if index == len(self._rivals):
            replays = screens.storage.folder / "replays"
            folder = replays if replays.is_dir() else Path.cwd()
            if path := pick_path(self._screen, "Replay", folder, [SUFFIX]):
                self.race_replay(load_replay(path))
        elif index is not None and (course := self._choose_course(screens)):
            PlayScreen(
                screens, self._start(screens, course, rival=self._rivals[labels[index]])
            ).run()

    def race_replay(self, replay: Replay) -> None:
        self.play(replay.env_id, replay.options, replay.reset_options, lambda _: replay)

    def _load_map(self, screens: GameScreens) -> None:
        game = screens.game
        suffixes, is_run = game.level_type.suffixes, game.levels_form_run
        if path := pick_path(self._screen, "Load map", Path.cwd(), suffixes, whole_folder=is_run):
            self.play(screens.hand_play.courses[0].env_id, {"level": path})


@functools.cache
def _cover(game: type[Game]) -> Array | None:
    with contextlib.suppress(FileNotFoundError), Image.open(COVERS / f"{game.name}.png") as picture:
        return pack(np.asarray(picture.convert("RGB")))
    return None
