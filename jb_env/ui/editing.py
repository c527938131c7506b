"""`jb_env.edit`. Every `import jb_env` loads this, so the screens are imported only when used."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jb_env.core.make import make
from jb_env.core.settings import check_settings
from jb_env.gamekit.game import Game
from jb_env.gamekit.level import BaseLevel, Note
from jb_env.gamekit.registry import find, game_named, names_id, one_entry_per_game
from jb_env.util.errors import LevelError, UserError, brief
from jb_env.util.files import PathLike

if TYPE_CHECKING:
    from jb_agents.policies.loading import AgentLike
    from jb_env.ui.arcade.menus import Arcade
    from jb_env.ui.editor.document import Document


class OpenEditor:
    """What `jb_env.edit` returns. Its `level` follows what you draw."""

    def __init__(self, document: "Document") -> None:
        self._document = document

    @property
    def level(self) -> Any:
        """The level as it now stands, saved or not. Later drawing does not change this object."""
        if isinstance(level := self._document.level(), Note):
            raise LevelError(f"the drawing is not a level yet, as {level.message}")
        return level

    def __repr__(self) -> str:
        return f"<editor of {self._document.path.name}; its drawing is in .level>"


def edit(
    level: PathLike | BaseLevel | None = None,
    *,
    game: str | None = None,
    agent: "AgentLike" = "ppo",
) -> OpenEditor:
    """Open the level editor, in a window from a script and in a widget in a notebook.

    A script waits until the window is closed. In a notebook the call returns at once, and later
    cells see what you have drawn by then. Running the cell again brings your drawing back, also
    after a restart. No level file is written until you press Save.

    Args:
        level: A level's file, which need not exist; a loaded level; or an id, for a copy of its
            level. If it is left out, you start a new level.
        game: The game of a new level: "jumpyball" (the default), "mario_bros", "megamania" or
            "minesweeper". A file whose content or suffix tells the game needs none.
        agent: Who plays the level when you press A. It is anything that `jb_agents.load` takes.

    Returns:
        The editor. `editor.level` is the level as it now stands, for `make`, `train` or `study`.

    Example:
        >>> editor = jb_env.edit("my-desert.bmp")
        >>> env = jb_env.make("JB-Ice-v0", level=editor.level)
    """
    from jb_env.ui.arcade.menus import in_arcade
    from jb_env.ui.arcade.storage import Storage
    from jb_env.ui.editor.opening import open_for_call
    from jb_env.ui.toolkit.hosts import open_screen

    edited, given = _game_and_level(level, game)
    check_agent(agent, [edited])
    document = open_for_call(edited, given, Storage(edited.name, None, print).drafts_folder)

    async def program(arcade: "Arcade") -> None:
        await arcade.menu(document.game).edit(document, agent=agent)

    open_screen(in_arcade(program))
    return OpenEditor(document)


def _game_and_level(level: object, name: str | None) -> tuple[type[Game], Path | BaseLevel | None]:
    from jb_env.ui.editor.document import games_for

    if level is None:
        return game_named(name or "jumpyball"), None
    if isinstance(level, str) and names_id(level):
        level = _level_of_id(level)
    if isinstance(level, BaseLevel):
        games = [game_named(name)] if name else [entry.game for entry in one_entry_per_game()]
        if game := next((each for each in games if isinstance(level, each.level_type)), None):
            return game, level
        raise UserError(f"{level!r} is not a level of {name or 'any registered game'}")
    if not isinstance(level, str | os.PathLike):
        raise UserError(f"give a level's file, a loaded level or an id, not {brief(level)}")
    game, *others = games = games_for(Path(level), name)
    if others:
        choices = " or ".join(f'game="{each.name}"' for each in games)
        raise UserError(f"{level} could be a level of several games; add {choices}")
    return game, Path(level).absolute()


def _level_of_id(env_id: str) -> BaseLevel:
    from jb_env.gamekit.tools import editing_of

    editing_of((entry := find(env_id)).game)
    settings = check_settings(entry.env_id, {})
    if not (entry.level or settings.has_users_level):
        raise UserError(f"{env_id} has no fixed level; give a level, or start a new one with game=")
    level: BaseLevel = settings.game.levels[0]
    return level


def check_agent(agent: "AgentLike", games: Sequence[type[Game]]) -> None:
    """Refuse now an agent that would be refused once it is asked to play."""
    from jb_agents.policies.loading import load, read_agent
    from jb_agents.policies.observing import options_for
    from jb_env.gamekit.tools import hand_play_of

    env_id = hand_play_of(games[0]).courses[0].env_id
    if games[1:]:
        read_agent(agent, make(env_id))
    else:
        load(agent, make(env_id, **options_for(agent, env_id, {})))
