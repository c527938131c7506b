"""The optional adapters that fit a game to the studies, the viewer, the editor and the arcade.

A game offers an adapter with a class method of the name below, which returns the adapter's class.
That lets it import the adapter only when a tool asks. The engine knows none of them.
"""

from typing import Any

from jb_env.gamekit.game import Game
from jb_env.gamekit.registry import one_entry_per_game
from jb_env.gamekit.tools.analysis import Analyst
from jb_env.gamekit.tools.editing import Editing
from jb_env.gamekit.tools.hand_play import hand_play_of as hand_play_of
from jb_env.gamekit.tools.inspection import Inspector


def analyst_type_of(game: type[Game]) -> type[Analyst[Any]]:
    kind: type[Analyst[Any]] = getattr(game, "analyst", lambda: Analyst)()
    return kind


def analyst_of(game: Game) -> Analyst[Any]:
    return analyst_type_of(type(game))(game)


def playable_games() -> list[type[Game]]:
    """Those that the arcade's menu lists, as it needs levels and an editor."""
    return [entry.game for entry in one_entry_per_game() if hasattr(entry.game, "hand_play")]


def editing_of(game: type[Game]) -> Editing:
    editing: Editing = _adapter(game, "editing", "its levels cannot be opened in the editor")()
    return editing


def inspector_of(game: Game) -> Inspector:
    """Without an adapter of its own, a game is shown without labels."""
    inspector: Inspector = getattr(game, "inspector", lambda: Inspector)()()
    return inspector


def _adapter(game: type[Game], name: str, use: str) -> Any:
    if not hasattr(game, name):
        game.refuse(f"{name} adapter", use)
    return getattr(game, name)()


def has_expert(game: Game) -> bool:
    return type(game).expert is not Game.expert
