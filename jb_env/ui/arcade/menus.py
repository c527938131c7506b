"""The arcade: one screen, on which games are played, watched and edited."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from jb_env.gamekit.game import Game
from jb_env.gamekit.tools import playable_games
from jb_env.ui.arcade.game_menu import GameMenu
from jb_env.ui.arcade.game_screens import GameScreens, open_speaker
from jb_env.ui.arcade.levels import cover
from jb_env.ui.arcade.play_screen import viewer_for
from jb_env.ui.toolkit.screen import Program, Screen
from jb_env.ui.toolkit.sound import Speaker
from jb_env.ui.toolkit.widgets import Item, Page, choose
from jb_env.ui.viewer.playback import Viewer
from jb_env.util.errors import UnsupportedError


class Arcade:
    def __init__(self, screen: Screen, data_folder: Path | None = None) -> None:
        self.screen, self._data_folder = screen, data_folder
        # A notebook's kernel may be on another machine, where nobody would hear it.
        silent = Speaker(muted=True)
        self._speaker = silent if screen.in_notebook else open_speaker(data_folder, screen.tell)

    def close(self) -> None:
        self._speaker.close()

    async def lobby(self) -> None:
        games = playable_games()
        game = None
        while game := await self.choose_game(Page("Arcade", "Choose a game"), games, game):
            await self.menu(game).run()

    async def choose_game(
        self, page: Page, games: Sequence[type[Game]], first: type[Game] | None = None
    ) -> type[Game] | None:
        self.screen.scenery = cover(first or games[0])
        items = [Item(game.title, preview=functools.partial(cover, game)) for game in games]
        index = await choose(
            self.screen, page, [*items, Item("Quit")], games.index(first or games[0])
        )
        return None if index is None or index == len(games) else games[index]

    def menu(self, game: type[Game]) -> GameMenu:
        return GameMenu(self._screens(game))

    def viewer(self, game: type[Game], title: str, **options: Any) -> Viewer:
        try:
            return viewer_for(self._screens(game), title, **options)
        except UnsupportedError:  # It has more actions than there are keys.
            return Viewer(self.screen, title, None, **options)

    def _screens(self, game: type[Game]) -> GameScreens:
        return GameScreens(self.screen, self._speaker, game, self._data_folder)


def in_arcade(
    start: Callable[[Arcade], Program], data_folder: Path | None = None
) -> Callable[[Screen], Program]:
    """What a host needs to run one of the arcade's programs."""

    async def program(screen: Screen) -> None:
        with contextlib.closing(Arcade(screen, data_folder)) as arcade:
            await start(arcade)

    return program
