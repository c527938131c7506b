"""The arcade: one window, in which games are played, watched and edited."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from jb_env.gamekit.game import Game
from jb_env.gamekit.tools import playable_games
from jb_env.ui.arcade.game_menu import GameMenu
from jb_env.ui.arcade.game_screens import GameScreens, open_speaker
from jb_env.ui.arcade.levels import cover
from jb_env.ui.arcade.play_screen import viewer_for
from jb_env.ui.toolkit.screen import QuitError, Screen
from jb_env.ui.toolkit.widgets import Item, Page, choose, show_loading
from jb_env.ui.viewer.playback import Viewer


class Arcade:
    def __init__(self, data_folder: Path | None = None) -> None:
        self._data_folder = data_folder
        self.screen = Screen()
        self._speaker = open_speaker(data_folder, self.screen.tell)

    def __enter__(self) -> "Arcade":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> bool:
        self._speaker.close()
        self.screen.close()
        return kind is QuitError

    def lobby(self) -> None:
        games = playable_games()
        game = None
        while game := self.choose_game(Page("Arcade", "Choose a game"), games, game):
            self.menu(game).run()

    def choose_game(
        self, page: Page, games: Sequence[type[Game]], first: type[Game] | None = None
    ) -> type[Game] | None:
        self.screen.scenery = cover(first or games[0])
        items = [Item(game.title, preview=functools.partial(cover, game)) for game in games]
        index = choose(self.screen, page, [*items, Item("Quit")], games.index(first or games[0]))
        return None if index is None or index == len(games) else games[index]

    def menu(self, game: type[Game]) -> GameMenu:
        return GameMenu(self._screens(game))

    def viewer(self, game: type[Game], title: str, **options: Any) -> Viewer:
        show_loading(self.screen)
        if hasattr(game, "hand_play"):
            return viewer_for(self._screens(game), title, **options)
        return Viewer(self.screen, title, None, **options)

    def _screens(self, game: type[Game]) -> GameScreens:
        return GameScreens(self.screen, self._speaker, game, self._data_folder)
